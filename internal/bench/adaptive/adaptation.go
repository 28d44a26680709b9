package adaptive

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// An Adaptation is the result of [RunAdaptation].
type Adaptation struct {
	Devices [2]hpart.Device `json:"devices"`
	// Wrong has the launches from a wrong model. Loaded has those during a load, and
	// Unloaded those after it.
	Wrong    []Recovery `json:"wrong_model"`
	Loaded   []Recovery `json:"load_starts"`
	Unloaded []Recovery `json:"load_stops"`
	// Skipped counts the cases for which there was no time.
	Skipped int `json:"skipped"`
}

// A Recovery compares the way that the runtime had reached after some calls with the
// best that a search found. All three ways were timed afresh, in turn.
type Recovery struct {
	Case
	// Favours is the device that a wrong model overrates.
	Favours string `json:"favours,omitempty"`
	// Load is how many processes spin.
	Load   int   `json:"load,omitempty"`
	Before Timed `json:"before"`
	After  Timed `json:"after"`
	Oracle Timed `json:"oracle"`
	// Calls led from the one way to the other.
	Calls []Call `json:"calls"`
}

// Timed is a way with its median seconds.
type Timed struct {
	Way
	Seconds float64 `json:"seconds"`
}

const (
	wrongCalls, loadCalls = 10, 20
	// A wrong model has one device so many times too fast, and the other as many too slow.
	wrongFactor = 4
)

// RunAdaptation measures how soon the split recovers from a wrong model, and follows a
// load on the CPU. It returns what it has measured even with an error.
func RunAdaptation(ctx context.Context, o Options) (result *Adaptation, err error) {
	start := time.Now()
	devices, options, err := o.machine()
	if err != nil {
		return nil, err
	}
	result = &Adaptation{Devices: devices}
	options.Adapt = hpart.AdaptRank
	benches, err := openWrong(options)
	defer func() {
		for _, b := range benches {
			err = errors.Join(err, b.ctx.Close())
		}
	}()
	if err != nil {
		return nil, err
	}
	inTime := func(part float64) bool {
		ok := ctx.Err() == nil && (o.Budget == 0 || time.Since(start).Seconds() < part*o.Budget.Seconds())
		if !ok {
			result.Skipped++
		}
		return ok
	}
	for _, c := range o.wrongCases() {
		if inTime(0.4) {
			o.progress("%v from a wrong model", c)
			if err := result.recover(benches, c); err != nil {
				return result, fmt.Errorf("%v: %w", c, err)
			}
		}
	}
	alone, err := openBench(hpart.Options{Devices: fmt.Sprint(devices[pair.CPU].Number), Adapt: options.Adapt})
	if err != nil {
		return result, err
	}
	benches = append(benches, alone)
	for _, c := range o.loadCases() {
		if b := []*bench{alone, benches[rightModel]}[c.devices-1]; inTime(0.9) {
			o.progress("%v under a load", c.Case)
			processes := int(math.Ceil(c.load * float64(devices[pair.CPU].ComputeUnits)))
			if err := result.follow(ctx, b.launch(c.Case), processes); err != nil {
				return result, fmt.Errorf("%v: %w", c.Case, err)
			}
		}
	}
	return result, nil
}

// rightModel follows the benches whose model favours each device.
const rightModel = 2

// openWrong returns benches whose profile favours the CPU, the GPU, and neither.
func openWrong(options hpart.Options) (benches []*bench, err error) {
	right, err := openBench(options)
	if err != nil {
		return nil, err
	}
	defer func() { benches = append(benches, right) }()
	dir, err := os.MkdirTemp("", "hpart-bench")
	if err != nil {
		return nil, err
	}
	const variable = "HPART_PROFILE"
	old := os.Getenv(variable)
	defer func() { err = errors.Join(err, os.Setenv(variable, old), os.RemoveAll(dir)) }()
	for favoured := range rightModel {
		text, err := wrongProfile(right.ctx.ModelDevices(), favoured).Encode()
		path := filepath.Join(dir, "profile.json")
		err = errors.Join(err, os.WriteFile(path, text, 0o666), os.Setenv(variable, path))
		if err != nil {
			return benches, err
		}
		b, err := openBench(options)
		if err != nil {
			return benches, err
		}
		benches = append(benches, b)
	}
	return benches, nil
}

func wrongProfile(devices []model.Calibration, favoured int) *model.Profile {
	for d := range devices {
		factor := 1.0 / wrongFactor
		if d == favoured {
			factor = wrongFactor
		}
		r := devices[d].Guessed()
		for _, rate := range []*float64{
			&r.Flops, &r.FlatFlops, &r.Specials, &r.Memory, &r.Pinned, &r.Ordinary, &r.PinnedDown, &r.OrdinaryDown, &r.PinnedBoth, &r.OrdinaryBoth,
		} {
			*rate *= factor
		}
		devices[d].Rates = r
	}
	return &model.Profile{Devices: devices}
}

// oracle searches the splits: in steps of 20%, and then of 10%, 5% and 2.5%. It does so on
// all cores, and on those that a load leaves. Without a GPU it searches the numbers of cores.
func (l *launch) oracle(load int) Way {
	var ways []Way
	idleCores := l.ctx.Devices()[pair.CPU].ComputeUnits - load
	switch {
	case len(l.ctx.Devices()) == 1:
		for _, cores := range l.coreCounts() {
			ways = append(ways, Way{100, cores})
		}
	case load > 0 && idleCores > 0:
		ways = []Way{l.bestSplit(0), l.bestSplit(idleCores)}
	default:
		return l.bestSplit(0)
	}
	best, _ := l.fastest(ways, 3, 3)
	return best
}

func (l *launch) bestSplit(cores int) Way {
	best, _ := l.fastest([]Way{{}, {20, cores}, {40, cores}, {60, cores}, {80, cores}, {100, cores}}, 1, 3)
	for step := 10.0; step > 2; step /= 2 {
		best, _ = l.fastest(slices.Compact([]Way{{max(best.CPU-step, 0), cores}, {best.CPU, cores}, {min(best.CPU+step, 100), cores}}), 2, 3)
	}
	if best.CPU == 0 {
		return Way{}
	}
	return best
}

// compare times the ways of a recovery. If the runtime's turns out faster than the one
// that the search found, it is the oracle.
func (l *launch) compare(before, after, oracle Way) Recovery {
	times := l.race(slices.Compact([]Way{after, oracle}), 12, 4)
	r := Recovery{Case: l.Case, After: Timed{after, times[0]}, Oracle: Timed{oracle, times[len(times)-1]}}
	r.Calls, l.calls = l.calls, nil
	if r.After.Seconds < r.Oracle.Seconds {
		r.Oracle = r.After
	}
	r.Before = r.After
	if before != after {
		r.Before = Timed{before, l.race([]Way{before}, 1, 3)[0]}
	}
	return r
}

// recover runs a case from each wrong model.
func (a *Adaptation) recover(benches []*bench, c Case) error {
	var oracle Way
	for favoured, name := range []string{pair.CPU: "cpu", pair.GPU: "gpu"} {
		l := benches[favoured].launch(c)
		l.ctx.Forget()
		_, before := l.adapt(1)
		_, after := l.adapt(wrongCalls - 1)
		after = l.settled(after)
		if favoured == 0 {
			oracle = l.oracle(0)
		}
		r := l.compare(before, after, oracle)
		l.check(hpart.Overrides{})
		if l.err != nil {
			return l.err
		}
		r.Favours = name
		a.Wrong = append(a.Wrong, r)
	}
	return nil
}

// follow runs a case before, during and after a load.
func (a *Adaptation) follow(ctx context.Context, l *launch, processes int) error {
	l.ctx.Forget()
	idle := l.oracle(0)
	_, before := l.adapt(2 * loadCalls)
	stop, err := startLoad(ctx, processes)
	if err != nil {
		return err
	}
	_, during := l.adapt(loadCalls)
	loaded := l.compare(before, l.settled(during), l.oracle(processes))
	_, during = l.adapt(loadCalls)
	stop()
	_, after := l.adapt(loadCalls)
	unloaded := l.compare(during, l.settled(after), idle)
	l.check(hpart.Overrides{})
	if l.err == nil {
		loaded.Load, unloaded.Load = processes, processes
		a.Loaded = append(a.Loaded, loaded)
		a.Unloaded = append(a.Unloaded, unloaded)
	}
	return l.err
}

// startLoad starts processes that each keep a core busy. They end by themselves if
// this one dies.
func startLoad(ctx context.Context, processes int) (stop func(), err error) {
	var running []*exec.Cmd
	stop = func() {
		for _, p := range running {
			_ = p.Process.Kill() // it may have been interrupted already
		}
		for _, p := range running {
			_ = p.Wait()
		}
	}
	for range processes {
		p := exec.CommandContext(ctx, "sh", "-c", `while kill -0 "$0"; do :; done`, fmt.Sprint(os.Getpid()))
		if err := p.Start(); err != nil {
			stop()
			return nil, fmt.Errorf("starting a load: %w", err)
		}
		running = append(running, p)
	}
	return stop, nil
}
