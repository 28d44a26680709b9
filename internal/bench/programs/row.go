package programs

import (
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

const maxRounds = 21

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
	runners                         []*timing.Runner
	cleanups                        []func() error
	// metering says that runs go unchecked, so that the energy is theirs alone.
	metering bool
	// mostMoved is the most bytes that a run with the default options copied.
	mostMoved int64
}

// enter adds a contender to the race. Its run starts from the input, and can check the result.
func (t *trial) enter(name, setting string, run func(checked bool) (time.Duration, error)) {
	r := &timing.Runner{Name: name, Call: func(bool) (time.Duration, error) { return run(!t.metering) }}
	r.Setting = setting
	t.row.Timings[name] = &r.Timing
	t.runners = append(t.runners, r)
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
			row.Timings[starPU] = &timing.Timing{Error: err.Error()}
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
	if problem, ok := t.problem.(sliceable); ok && t.stopped() == nil {
		row.Traffic, err = t.traffic(problem)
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
		t.pinned, err = t.Plain[pair.GPU].Pin(total)
		if err != nil {
			return err
		}
	}
	t.ordinary = t.carve(make([]byte, total))
	t.pinnedArrays = t.carve(t.pinned)
	return nil
}

// carve cuts memory into the problem's arrays, each at the start of a page.
func (t *trial) carve(memory []byte) (arrays [][]byte) {
	for _, size := range t.arrays() {
		memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%pageBytes:]
		arrays = append(arrays, memory[:size:size])
		memory = memory[size:]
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
	elapsed, err := timing.Time(run)
	if err == nil && checked {
		err = t.check(host)
	}
	return elapsed, err
}

func (t *trial) enterHpart(tuned setting) {
	enter := func(name string, ctx *hpart.Context, s setting) {
		t.enter(name, "", func(checked bool) (time.Duration, error) {
			elapsed, used, err := t.runHpart(ctx, s, checked)
			t.row.Timings[name].Setting = used.String()
			if name == hpartDefault {
				t.mostMoved = max(t.mostMoved, used.bytes())
			}
			return elapsed, err
		})
	}
	enter(hpartDefault, t.Context, nil)
	enter(hpartTuned, t.Context, tuned)
	enter(hpartGPU, t.Context.With(hpart.Overrides{Split: []float64{0, 100}}), nil)
}

// race times the contenders, after a run of each in which drivers compile.
func (t *trial) race(deadline time.Time) {
	race := timing.Race{MinRounds: timing.MinRounds, MaxRounds: maxRounds}
	race.Deadline = time.Now().Add(max(time.Until(deadline), briefRace))
	race.Turn = func(*timing.Runner) bool { return t.stopped() == nil }
	for _, r := range t.runners {
		if t.stopped() == nil {
			r.Learning = []float64{r.Once(false).Seconds()}
		}
	}
	race.Run(t.runners...)
}

// meterTime spans many steps of an energy counter.
const meterTime = time.Second

// meter measures the energy of the named contenders, over runs that follow each other.
func (t *trial) meter(names ...string) {
	t.metering = true
	for _, r := range t.runners {
		if !slices.Contains(names, r.Name) || r.Error != "" || t.stopped() != nil {
			continue
		}
		meter := t.Context.Meter()
		runs, err := timing.Repeat(meterTime, func() error {
			_, err := r.Call(false)
			return err
		})
		if err != nil {
			r.Error = err.Error()
			return
		}
		energy := meter.Read()
		r.Joules = energy.Joules / float64(runs)
		t.row.NotCounted = energy.NotCounted
	}
}
