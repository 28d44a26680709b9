package programs

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/hpart/hpart/internal/bench/pair"
	hpart "github.com/hpart/hpart/runtime"
)

const minRounds, maxRounds = 3, 21

// briefRace is time that a row's rounds get however long its tuning took.
const briefRace = 500 * time.Millisecond

// A trial is one row while it is measured.
type trial struct {
	*session
	problem
	// stopped returns an error once the run is interrupted.
	stopped func() error
	program *built
	row     *Row
	start   [][]byte
	check   func(host [][]byte) error
	// ordinary, pinned and managed are the problem's arrays in each kind of memory.
	ordinary, pinnedArrays, managed [][]byte
	contenders                      []contender
	cleanups                        []func() error
}

// A contender makes one timed run from the input, and can check the result.
type contender struct {
	name   string
	timing *Timing
	run    func(checked bool) (time.Duration, error)
}

// enter adds a contender to the race.
func (t *trial) enter(name, setting string, run func(checked bool) (time.Duration, error)) {
	t.row.Timings[name] = &Timing{Setting: setting}
	t.contenders = append(t.contenders, contender{name, t.row.Timings[name], run})
}

func (s *session) measure(ctx context.Context, p *built, row *Row, deadline time.Time) (err error) {
	t := &trial{session: s, problem: p.problems[row.Size], stopped: ctx.Err, program: p, row: row}
	defer func() {
		for _, cleanup := range t.cleanups {
			err = errors.Join(err, cleanup())
		}
	}()
	t.start = t.input()
	t.check = t.checker(t.start)
	if err := t.allocate(); err != nil {
		return err
	}
	settings, err := t.enterPlain()
	if err != nil {
		return err
	}
	t.enterHpart(settings[pair.GPU])
	if c, ok := t.problem.(cholesky); ok && s.StarPU != "" {
		if err := t.enterStarPU(c, settings); err != nil && t.stopped() == nil {
			row.Timings[starPU] = &Timing{Error: err.Error()}
		}
	}
	if row.Size != "large" || len(s.Context.Meter().Read().Counters) == 0 {
		t.race(deadline)
	} else {
		t.race(deadline.Add(-2 * meterTime))
		t.meter(hpartDefault, plainGPU)
	}
	if j, ok := t.problem.(jacobi); ok {
		row.Halo, err = j.halo(s.Context, p.compiled, t.managed)
	}
	return err
}

const pageBytes = 4096

func (t *trial) allocate() (err error) {
	total := pageBytes
	for _, size := range t.arrays() {
		total += size + pageBytes
		array, err := hpart.AllocManaged[byte](t.Context, size)
		if err != nil {
			return err
		}
		t.managed = append(t.managed, array)
		t.cleanups = append(t.cleanups, func() error { return hpart.Free(t.Context, array) })
	}
	if len(t.pinned) < total {
		if t.pinned, err = t.Plain[pair.GPU].Pin(total); err != nil {
			return err
		}
	}
	t.ordinary, t.pinnedArrays = t.carve(make([]byte, total)), t.carve(t.pinned)
	return nil
}

// carve cuts memory into the problem's arrays, each at the start of a page.
func (t *trial) carve(memory []byte) (arrays [][]byte) {
	for _, size := range t.arrays() {
		memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%pageBytes:]
		arrays, memory = append(arrays, memory[:size:size]), memory[size:]
	}
	return arrays
}

// timed puts the input in host, times run, and checks the result if asked to.
func (t *trial) timed(host [][]byte, checked bool, run func() error) (time.Duration, error) {
	for i, array := range host {
		_ = inParallel(len(array), func(from, to int) error { // it cannot fail
			if i < len(t.start) {
				copy(array[from:to], t.start[i][from:to])
			} else if checked {
				clear(array[from:to])
			}
			return nil
		})
	}
	start := time.Now()
	err := run()
	elapsed := time.Since(start)
	if err == nil && checked {
		err = t.check(host)
	}
	return elapsed, err
}

func (t *trial) enterHpart(tuned setting) {
	var everything []hpart.Use
	for _, array := range t.managed {
		everything = append(everything, hpart.Overwrites(array))
	}
	enter := func(name string, ctx *hpart.Context, s setting) {
		t.enter(name, "", func(checked bool) (time.Duration, error) {
			if err := ctx.Acquire(everything...); err != nil {
				return 0, err
			}
			ctx.Forget()
			before := ctx.Traffic()
			elapsed, err := t.timed(t.managed, checked, func() error { return t.onHpart(ctx, t.program.compiled, t.managed, s) })
			t.row.Timings[name].Setting = describeTraffic(before, ctx.Traffic())
			return elapsed, errors.Join(err, ctx.Wait())
		})
	}
	enter(hpartDefault, t.Context, nil)
	enter(hpartTuned, t.Context, tuned)
	enter(hpartGPU, t.Context.With(hpart.Overrides{Split: []float64{0, 100}}), nil)
}

func describeTraffic(before, after []hpart.Traffic) string {
	const mebibyte = 1 << 20
	cpu, gpu := pair.CPU, pair.GPU
	return fmt.Sprintf("%d kernels on the CPU and %d on the GPU, with %.1f MiB up and %.1f down",
		after[cpu].Kernels-before[cpu].Kernels, after[gpu].Kernels-before[gpu].Kernels,
		float64(after[gpu].BytesIn-before[gpu].BytesIn)/mebibyte, float64(after[gpu].BytesOut-before[gpu].BytesOut)/mebibyte)
}

// race gives every contender a run in each round, in a new order. The first round
// is not counted, since drivers compile in it.
func (t *trial) race(deadline time.Time) {
	runtime.GC() // of the row before
	random, start := rand.New(rand.NewPCG(1, 2)), time.Now()
	allowance := max(deadline.Sub(start), briefRace)
	for round := 0; round <= minRounds || round <= maxRounds && time.Since(start) < allowance; round++ {
		for _, c := range t.contenders {
			if c.timing.Error != "" || t.stopped() != nil {
				continue
			}
			if elapsed, err := c.run(true); err != nil {
				c.timing.Error = err.Error()
			} else if round > 0 {
				c.timing.Samples = append(c.timing.Samples, elapsed.Seconds())
			}
		}
		random.Shuffle(len(t.contenders), func(i, j int) { t.contenders[i], t.contenders[j] = t.contenders[j], t.contenders[i] })
	}
	for _, c := range t.contenders {
		if sorted := slices.Sorted(slices.Values(c.timing.Samples)); len(sorted) > 0 {
			last := len(sorted) - 1
			c.timing.Median = (sorted[last/2] + sorted[last-last/2]) / 2
			c.timing.Low, c.timing.High = sorted[last/4], sorted[last-last/4]
		}
	}
}

// meterTime spans many steps of an energy counter.
const meterTime = time.Second

// meter measures the energy of the named contenders, over runs that follow each other.
func (t *trial) meter(names ...string) {
	for _, c := range t.contenders {
		if !slices.Contains(names, c.name) || c.timing.Error != "" || t.stopped() != nil {
			continue
		}
		meter, runs := t.Context.Meter(), 0.0
		for start := time.Now(); time.Since(start) < meterTime; runs++ {
			if _, err := c.run(false); err != nil {
				c.timing.Error = err.Error()
				return
			}
		}
		energy := meter.Read()
		c.timing.Joules, t.row.NotCounted = energy.Joules/runs, energy.NotCounted
	}
}
