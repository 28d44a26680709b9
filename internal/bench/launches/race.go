package launches

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	minRounds, maxRounds = 3, 15
	// A turn times up to maxBurst calls, as many as fit into burstTime.
	maxBurst, burstTime = 5, 2 * time.Millisecond
	// A call shorter than briefCall feels what ran before it, in caches and in
	// sleeping threads, so its turn begins with a call that is not timed.
	briefCall = 20 * time.Millisecond
	// A contender with longer calls that is farBehind times slower than the fastest
	// leaves after minRounds.
	farBehind = 4
	// learningCalls are made before Auto is timed, as the others are tuned before they are.
	learningCalls = 12
)

var errWrong = errors.New("wrong result")

// A runner is a contender that is ready to run one row.
type runner struct {
	name Contender
	// call runs once and checks the result. It may take longer if asked to explain.
	call   func(explain bool) (time.Duration, error)
	timing Timing
	// typical is the least time so far.
	typical time.Duration
	// A runner that failed or overran takes no more turns.
	failed, overran bool
}

func failedRunner(name Contender, err error) *runner {
	return &runner{name: name, failed: true, timing: Timing{Error: err.Error()}}
}

// once makes a call. After a wrong result the runner goes on, since its times may
// help to find the fault; after any other error it does not.
func (r *runner) once(explain bool) time.Duration {
	if r.failed {
		return 0
	}
	elapsed, err := r.call(explain)
	if err != nil && r.timing.Error == "" {
		r.timing.Error = err.Error()
	}
	if r.failed = err != nil && !errors.Is(err, errWrong); r.typical == 0 || elapsed < r.typical {
		r.typical = elapsed
	}
	return elapsed
}

func (r *runner) sample() {
	if elapsed := r.once(false); !r.failed {
		r.timing.Samples = append(r.timing.Samples, elapsed.Seconds())
	}
}

// begin makes the first call. A runner that needs more than longest gets one sample
// only. A slow first call may be a driver's compiling, so a second decides, unless
// the CPU's share of cpuAlone explains the first.
func (r *runner) begin(longest, cpuAlone time.Duration) {
	elapsed := r.once(true)
	if elapsed <= longest {
		return
	}
	if report := r.timing.Report; report == nil || len(report.Devices) == 0 ||
		report.Devices[cpu].Share/100*cpuAlone.Seconds() < 0.7*elapsed.Seconds() {
		elapsed = r.once(false)
	}
	if r.overran = !r.failed && elapsed > longest; r.overran {
		r.timing.Samples = []float64{elapsed.Seconds()}
	}
}

// race gives every runner a turn in each round, in a new order, so that a machine
// that drifts or is disturbed treats them alike.
func race(runners []*runner, allowance time.Duration, announce func(Contender)) {
	deadline := time.Now().Add(allowance)
	random := rand.New(rand.NewPCG(1, 2))
	runners = slices.Clone(runners)
	for round := 0; round < minRounds || round < maxRounds && time.Now().Before(deadline); round++ {
		fastest := time.Hour
		for _, r := range runners {
			if !r.failed {
				fastest = min(fastest, r.typical)
			}
		}
		random.Shuffle(len(runners), func(i, j int) { runners[i], runners[j] = runners[j], runners[i] })
		for _, r := range runners {
			brief := r.typical < briefCall
			if r.failed || r.overran || round >= minRounds && !brief && r.typical > farBehind*fastest {
				continue
			}
			announce(r.name)
			if brief {
				r.once(true)
			}
			for range min(max(int(burstTime/(r.typical+1)), 1), maxBurst) {
				r.sample()
			}
		}
	}
	for _, r := range runners {
		r.timing.settle()
	}
}

// least returns the least time of a few calls, for tuning. The first is not
// counted. The briefer the calls, the more it makes.
func least(call func() (time.Duration, error)) (time.Duration, error) {
	best, err := call()
	if err != nil {
		return 0, err
	}
	var spent time.Duration
	for i := 0; i < 9 && spent < 5*time.Millisecond; i++ {
		elapsed, err := call()
		if err != nil {
			return 0, err
		}
		if spent += elapsed; i == 0 || elapsed < best {
			best = elapsed
		}
	}
	return best, nil
}

// stopwatch turns an action into a call for least.
func stopwatch(action func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		start := time.Now()
		err := action()
		return time.Since(start), err
	}
}
