package sweep

import (
	"fmt"
	"math/bits"
	"time"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/training/workload"
	hpart "github.com/hpart/hpart/runtime"
)

const pageBytes = 4096

// An arena is memory that one launch after another uses for its buffers. Touching
// and pinning fresh pages would take longer than the launches themselves.
type arena struct {
	// pinner is the context that pins the memory, or nil for ordinary memory.
	pinner *hpart.Context
	memory []byte
}

// carve returns page-aligned room for each buffer of the launch, or for its outputs only.
func (a *arena) carve(launch *workload.Launch, outputsOnly bool) ([][]byte, error) {
	offsets := make([]int64, len(launch.Args))
	wanted := func(arg *workload.Arg) bool { return arg.IsOutput() || !outputsOnly && arg.HasContents() }
	var total int64
	for i := range launch.Args {
		if arg := &launch.Args[i]; wanted(arg) {
			offsets[i] = total
			total += (arg.Bytes + pageBytes - 1) / pageBytes * pageBytes
		}
	}
	if err := a.reserve(total + pageBytes); err != nil {
		return nil, err
	}
	aligned := a.memory[-uintptr(unsafe.Pointer(&a.memory[0]))%pageBytes:]
	buffers := make([][]byte, len(launch.Args))
	for i := range launch.Args {
		if arg := &launch.Args[i]; wanted(arg) {
			buffers[i] = aligned[offsets[i]:][:arg.Bytes:arg.Bytes]
		}
	}
	return buffers, nil
}

func (a *arena) reserve(size int64) (err error) {
	if size <= int64(len(a.memory)) {
		return nil
	}
	if size < 1<<29 {
		size = 1 << bits.Len64(uint64(size))
	}
	if a.pinner == nil {
		a.memory = make([]byte, size)
		return nil
	}
	if old := a.memory; old != nil {
		a.memory = nil
		if err := hpart.Free(a.pinner, old); err != nil {
			return err
		}
	}
	a.memory, err = hpart.Alloc[byte](a.pinner, int(size))
	return err
}

// A call is a launch with its data: the subject of a real survey.
type call struct {
	ctx      *hpart.Context
	program  *program
	launch   *workload.Launch
	progress func()

	// Each of these has an entry for each argument. Only outputs have initial
	// contents and a reference result.
	buffers, initial, reference [][]byte
	hasReference                bool

	args   []hpart.Arg
	report hpart.Report
}

// use makes the call run on the given buffers.
func (c *call) use(buffers [][]byte) {
	c.buffers, c.args = buffers, nil
	for i, a := range c.launch.Args {
		switch a.Param.Kind {
		case artifact.Value:
			c.args = append(c.args, hpart.RawValue(a.Data))
		case artifact.Local:
			c.args = append(c.args, hpart.Local(int(a.Bytes)))
		case artifact.Image:
			c.args = append(c.args, hpart.Image(*a.Image, buffers[i]))
		default:
			c.args = append(c.args, hpart.Buffer(buffers[i]))
		}
	}
}

func (c *call) run(split []int) (time.Duration, *hpart.Report, error) {
	c.progress()
	var r hpart.Range
	for d, items := range c.launch.Global {
		r.Global[d] = int(items)
	}
	for d, items := range c.launch.Local {
		r.Local[d] = int(items)
	}
	shares := make([]float64, len(split))
	for d, percent := range split {
		shares[d] = float64(percent)
	}
	ctx := c.ctx.With(hpart.Overrides{Split: shares, Scheduler: hpart.Static, Report: &c.report})

	start := time.Now()
	err := ctx.Run(c.program.runnable, r, c.args...)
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

func (c *call) reset() { copyBuffers(c.buffers, c.initial) }

func (c *call) check() error {
	if !c.hasReference {
		c.hasReference = true
		copyBuffers(c.reference, c.buffers)
		return nil
	}
	for i, want := range c.reference {
		if want == nil {
			continue
		}
		if err := c.program.workload.Compare(&c.launch.Args[i], c.buffers[i], want); err != nil {
			return err
		}
	}
	return nil
}

// copyBuffers copies the buffers that both lists have.
func copyBuffers(to, from [][]byte) {
	for i := range to {
		if to[i] != nil && from[i] != nil {
			workload.Copy(to[i], from[i])
		}
	}
}
