package programs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/starpu"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/internal/plain"
)

// hopeless is how many times slower than the GPU a CPU must seem to be left untuned
// and untimed.
const hopeless = 4

// A version is the hand-written program on one device and one kind of memory.
type version struct {
	*trial
	device  *byHand
	host    [][]byte
	buffers []*plain.Buffer
}

func (t *trial) newVersion(device int, host [][]byte) (*version, error) {
	buffers, err := t.buffers(t.Plain[device], host, device == pair.CPU)
	for _, buffer := range buffers {
		t.cleanups = append(t.cleanups, buffer.Release)
	}
	return &version{trial: t, device: &t.program.byHand[device], host: host, buffers: buffers}, err
}

func (v *version) run(p problem, s setting, checked bool) (time.Duration, error) {
	return v.timed(v.host, checked, func() error { return p.byHand(v.device, v.buffers, v.host, s) })
}

// least returns the least time of a few runs of p, after a sample in which the driver
// may compile.
func (v *version) least(p problem, s setting) (time.Duration, error) {
	if err := v.stopped(); err != nil {
		return 0, err
	}
	sample, _ := v.sample()
	if _, err := v.run(sample, s, false); err != nil {
		return 0, err
	}
	return timing.Least(func() (time.Duration, error) { return v.run(p, s, false) })
}

func (t *trial) likeliest() (s setting) {
	for _, k := range t.knobs() {
		s = append(s, k.choices[0])
	}
	return s
}

// tune turns one knob after another to its best, and enters the version in the race.
// A choice that the device refuses is passed over.
func (v *version) tune(name string) (setting, time.Duration, error) {
	best := v.likeliest()
	least, err := v.least(v.problem, best)
	for i, k := range v.knobs() {
		if v.row.Size == "tiny" { // a driver may compile for each choice
			k.choices = k.choices[:2]
		}
		for _, choice := range k.choices[1:] {
			tried := slices.Clone(best)
			tried[i] = choice
			if elapsed, refused := v.least(v.problem, tried); refused == nil && (err != nil || elapsed < least) {
				best, least, err = tried, elapsed, nil
			}
		}
	}
	if err == nil {
		v.enterWith(name, best)
	}
	return best, least, err
}

func (v *version) enterWith(name string, s setting) {
	var words []string
	for i, k := range v.knobs() {
		value := fmt.Sprint(s[i][0])
		if s[i][0] == 0 {
			value = "open"
		} else if s[i][1] > 1 {
			value += fmt.Sprint("x", s[i][1])
		}
		words = append(words, k.name+" "+value)
	}
	v.enter(name, strings.Join(words, ", "), func(checked bool) (time.Duration, error) { return v.run(v.problem, s, checked) })
}

// enterPlain enters the hand-written versions, and returns each device's setting.
func (t *trial) enterPlain() (settings [2]setting, err error) {
	gpu, gpuErr := t.newVersion(pair.GPU, t.pinnedArrays)
	unpinned, unpinnedErr := t.newVersion(pair.GPU, t.ordinary)
	if err := errors.Join(gpuErr, unpinnedErr); err != nil {
		return settings, err
	}
	var gpuTime time.Duration
	settings[pair.GPU], gpuTime, err = gpu.tune(plainGPU)
	if err != nil {
		return settings, err
	}
	unpinned.enterWith(plainUnpinned, settings[pair.GPU])

	settings[pair.CPU] = t.likeliest()
	if icd.Bypassed() { // the CPU's version never maps its buffers, which only a CPU's driver forgives
		return settings, nil
	}
	cpu, err := t.newVersion(pair.CPU, t.ordinary)
	if err != nil {
		return settings, err
	}
	sample, scale := t.sample()
	elapsed, err := cpu.least(sample, settings[pair.CPU])
	if estimate := scale * elapsed.Seconds(); err == nil && estimate > max(hopeless*gpuTime.Seconds(), 0.05) && t.Pair.Devices[pair.GPU].Type != "cpu" {
		t.row.Timings[plainCPU] = &timing.Timing{Estimate: estimate}
		return settings, nil
	}
	settings[pair.CPU], _, err = cpu.tune(plainCPU)
	return settings, err
}

func (s *session) startHarness() (err error) {
	if s.harness != nil && !s.harness.Dead() {
		return nil
	}
	if s.scratch == "" {
		s.scratch, err = os.MkdirTemp("", "hpart-bench")
		if err != nil {
			return err
		}
	}
	// The deepest pipeline keeps the GPU busy between short tasks.
	s.harness, err = starpu.Start(s.StarPU, s.scratch, s.Pair.Devices[pair.CPU].Name, s.Pair.Devices[pair.GPU].Name, "STARPU_OPENCL_PIPELINE=4")
	return err
}

// enterStarPU enters StarPU, on pinned memory, with the hand-written versions' local
// sizes and the best of its schedules.
func (t *trial) enterStarPU(c cholesky, settings [2]setting) error {
	if err := t.startHarness(); err != nil {
		return err
	}
	matrix := starpu.Matrix{Source: t.program.source, Pinned: true, Side: c.side, Count: c.count, Tiles: t.start[0]}
	for d, s := range settings {
		matrix.Solve[d] = s[solveKnob]
		matrix.Update[d] = s[updateKnob]
	}
	if err := t.harness.LoadMatrix(matrix); err != nil {
		return err
	}
	best, err := t.bestSchedule()
	if err != nil {
		return err
	}
	t.enter(starPU, "", func(bool) (time.Duration, error) {
		elapsed, onGPU, err := t.harness.Factor(best, t.ordinary[0])
		if err != nil {
			return 0, err
		}
		t.row.Timings[starPU].Setting = fmt.Sprintf("%s, early fetches %t, %d of %d tasks on the GPU", best.Policy, best.FetchEarly, onGPU, c.tasks())
		return elapsed, t.check(t.ordinary)
	})
	return nil
}

// bestSchedule tries each policy on the GPU alone, the two that predict times on both
// devices, and then the winner with late fetches.
func (t *trial) bestSchedule() (best starpu.Schedule, err error) {
	var least time.Duration
	try := func(s starpu.Schedule) {
		err = cmp.Or(err, t.stopped())
		if err != nil {
			return
		}
		var elapsed time.Duration
		elapsed, err = timing.Least(func() (time.Duration, error) {
			elapsed, _, err := t.harness.Factor(s, nil)
			return elapsed, err
		})
		if least == 0 || elapsed < least {
			best, least = s, elapsed
		}
	}
	_, _, err = t.harness.Factor(starpu.Schedule{Policy: starpu.Policies[0]}, nil) // it allocates the GPU's tiles
	for _, policy := range starpu.Policies {
		try(starpu.Schedule{Policy: policy, FetchEarly: true})
		if strings.HasPrefix(policy, "dmda") {
			try(starpu.Schedule{Policy: policy, FetchEarly: true, UseCPU: true})
		}
	}
	try(starpu.Schedule{Policy: best.Policy, UseCPU: best.UseCPU})
	return best, err
}
