// Package timing is what all benchmarks share: the loop that times rival calls, the
// statistics of their samples, and tables.
package timing

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
)

const (
	// MinRounds is the usual least number of rounds in a race.
	MinRounds = 3
	// A turn times up to maxBurst calls, as many as fit into burstTime.
	maxBurst, burstTime = 5, 2 * time.Millisecond
	// A call shorter than briefCall feels what ran before it, in caches and in
	// sleeping threads, so its turn opens with a call that is not a sample.
	briefCall = 20 * time.Millisecond
	// A runner with longer calls that is farBehind times slower than the fastest
	// leaves after the least number of rounds.
	farBehind = 4
)

// ErrWrong is wrapped by the error of a call whose result was wrong.
var ErrWrong = errors.New("wrong result")

// A Runner is one of the rivals in a race. Its calls fill in its Timing.
type Runner struct {
	Name string
	// Call runs once, checks the result, and returns the time without the check.
	// A call that is not a sample may take longer, such as to make a report.
	Call func(sample bool) (time.Duration, error)
	Timing
	// Least is the least time of any call so far.
	Least time.Duration
	// Retired says that the runner takes no more turns.
	Retired bool
}

// Failed returns a runner that could not be made ready.
func Failed(name string, err error) *Runner {
	return &Runner{Name: name, Retired: true, Timing: Timing{Error: err.Error()}}
}

// Once makes a call and returns its time, or 0 if the runner has retired. After a wrong
// result the runner goes on, since its times may help to find the fault. After any
// other error it retires.
func (r *Runner) Once(sample bool) time.Duration {
	if r.Retired {
		return 0
	}
	elapsed, err := r.Call(sample)
	if err != nil && r.Error == "" {
		r.Error = err.Error()
	}
	if err != nil && !errors.Is(err, ErrWrong) {
		r.Retired = true
		return 0
	}
	if r.Least == 0 || elapsed < r.Least {
		r.Least = elapsed
	}
	return elapsed
}

// Sample makes so many calls in a row, and adds their times to the samples.
func (r *Runner) Sample(calls int) {
	for range calls {
		elapsed := r.Once(true)
		if r.Retired {
			return
		}
		r.Samples = append(r.Samples, elapsed.Seconds())
	}
}

// A Race gives every runner a turn in each round, in a new order, so that a machine
// that drifts or is disturbed treats them alike.
type Race struct {
	// Rounds after MinRounds begin only before the Deadline.
	MinRounds, MaxRounds int
	Deadline             time.Time
	// Burst, if not zero, is the samples in a turn, which then always opens with another call.
	// By default brief calls come in bursts, and long ones alone.
	Burst int
	// Turn, if not nil, is called before each turn. The race ends if it returns false.
	Turn func(*Runner) bool
}

// Run adds to the runners' samples, and settles their statistics.
func (race Race) Run(runners ...*Runner) {
	race.rounds(slices.Clone(runners))
	for _, r := range runners {
		r.Settle()
	}
}

func (race Race) rounds(runners []*Runner) {
	if race.Burst == 0 {
		runtime.GC() // now, and not in the middle
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := 0; round < race.MinRounds || round < race.MaxRounds && time.Now().Before(race.Deadline); round++ {
		slowest := max(farBehind*fastest(runners), briefCall)
		random.Shuffle(len(runners), func(i, j int) { runners[i], runners[j] = runners[j], runners[i] })
		for _, r := range runners {
			if r.Retired || round >= race.MinRounds && r.Least > slowest {
				continue
			}
			if race.Turn != nil && !race.Turn(r) {
				return
			}
			race.turn(r)
		}
	}
}

func (race Race) turn(r *Runner) {
	if race.Burst > 0 || r.Least < briefCall {
		elapsed := r.Once(false)
		if !r.Retired {
			r.Openers = append(r.Openers, elapsed.Seconds())
		}
	}
	burst := race.Burst
	if burst == 0 {
		burst = min(max(int(burstTime/(r.Least+1)), 1), maxBurst)
	}
	r.Sample(burst)
}

func fastest(runners []*Runner) time.Duration {
	least := time.Hour
	for _, r := range runners {
		if !r.Retired {
			least = min(least, r.Least)
		}
	}
	return least
}

// Least returns the least time of a few calls, for tuning. The briefer the calls, the
// more it makes. The caller warms up first.
func Least(call func() (time.Duration, error)) (time.Duration, error) {
	const mostCalls, enough = 9, 10 * time.Millisecond
	var times []time.Duration
	for spent := time.Duration(0); len(times) < mostCalls && spent < enough; {
		elapsed, err := call()
		if err != nil {
			return 0, err
		}
		times = append(times, elapsed)
		spent += elapsed
	}
	return slices.Min(times), nil
}

// WarmLeast is Least after a call that does not count.
func WarmLeast(call func() (time.Duration, error)) (time.Duration, error) {
	if _, err := call(); err != nil {
		return 0, err
	}
	return Least(call)
}

// Time returns how long an action takes.
func Time(action func() error) (time.Duration, error) {
	start := time.Now()
	err := action()
	return time.Since(start), err
}

// Stopwatch turns an action into a call for Least.
func Stopwatch(action func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) { return Time(action) }
}

// Repeat calls action for at least the given time, and returns how often it did.
func Repeat(duration time.Duration, action func() error) (calls int, err error) {
	for start := time.Now(); err == nil && time.Since(start) < duration; calls++ {
		err = action()
	}
	return calls, err
}
