package sweep

import (
	"fmt"
	"time"

	"github.com/hpart/hpart/internal/training/workload"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// A call is a launch with its data: the subject of a real survey.
type call struct {
	ctx      *hpart.Context
	program  *program
	launch   *workload.Launch
	progress func()

	// Each of these has an entry for each argument. Only outputs have initial
	// contents and a reference result.
	buffers, initial, reference workload.Buffers
	hasReference                bool

	shape  hpart.Range
	args   []hpart.Arg
	report hpart.Report
}

// use makes the call run on the given buffers.
func (c *call) use(buffers workload.Buffers) {
	c.buffers = buffers
	c.shape, c.args = c.launch.On(buffers)
}

func (c *call) run(split []int, tactic model.Tactic) (time.Duration, *hpart.Report, error) {
	c.progress()
	shares := make([]float64, len(split))
	for d, percent := range split {
		shares[d] = float64(percent)
	}
	ctx := c.ctx.With(hpart.Overrides{Split: shares, Scheduler: hpart.Static, Tactic: tactic, Report: &c.report})

	start := time.Now()
	err := ctx.Run(c.program.runnable, c.shape, c.args...)
	elapsed := time.Since(start)
	if err == nil {
		err = c.checkBackends()
	}
	return elapsed, &c.report, err
}

// checkBackends refuses a call that ran on another back end than the row's machine names.
func (c *call) checkBackends() error {
	for d, device := range c.ctx.Devices() {
		if used := &c.report.Devices[d]; used.Share > 0 && used.Backend != device.Backend {
			return fmt.Errorf("%s did not run it natively: %s", device.Name, used.NotNative)
		}
	}
	return nil
}

func (c *call) reset() { c.buffers.CopyFrom(c.initial) }

func (c *call) check() error {
	if !c.hasReference {
		c.hasReference = true
		c.reference.CopyFrom(c.buffers)
		return nil
	}
	return c.program.workload.CompareAll(c.launch, c.buffers, c.reference)
}
