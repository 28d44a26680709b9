package fit

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hpart/hpart/internal/network"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// A trial is a launch that was also timed with some tactics.
type trial struct {
	inputs []float64
	// logRatios has, for each of those, the logarithm of its time over that without it.
	logRatios map[model.Tactic]float64
	// group is what it is held out with.
	group, program string
}

const (
	// tacticNoise is added to the inputs. Times that are paired have less to hide than others.
	tacticNoise = 0.5
	// A tactic that is this much slower, in log time, is as bad as any.
	wildestRatio = 0.5
	// hopelessRatio stands in for one that was not worth timing.
	hopelessRatio = 1
)

// trainTactician learns what the tactics of the examples gain. It keeps only those whose
// choice has gained on held-out programs, and returns nil if that leaves none.
func trainTactician(examples []Example, prior *model.Prior, opts Options) (*model.Tactician, error) {
	trials := trialsOf(examples, prior)
	tried := map[model.Tactic]bool{}
	for _, t := range trials {
		for tactic := range t.logRatios {
			tried[tactic] = true
		}
	}
	gainful, err := gainfulTactics(trials, slices.Sorted(maps.Keys(tried)), opts)
	if len(gainful) == 0 || err != nil {
		return nil, err
	}
	head, err := trainTactics(trials, gainful, opts)
	if err != nil {
		return nil, err
	}
	return &model.Tactician{Tactics: gainful, Head: *trusted(head, 1)}, nil
}

func trialsOf(examples []Example, prior *model.Prior) (trials []trial) {
	kinship := Kinship(examples)
	for i := range examples {
		e := &examples[i]
		logRatios := map[model.Tactic]float64{}
		for _, p := range e.Row.Varied {
			without := usualTime(e.Row, p.Only())
			if math.IsInf(without, 1) {
				continue
			}
			logRatio := math.Log(typical(&p) / without)
			if other, seen := logRatios[p.Tactic]; !seen || logRatio < other {
				logRatios[p.Tactic] = logRatio
			}
		}
		addHopeless(logRatios)
		group := e.Row.Program
		if kin, written := kinship[group]; written {
			group = kin.Family
		}
		if len(logRatios) > 0 {
			trials = append(trials, trial{prior.Inputs(&e.Features, e.Devices()), logRatios, group, e.Row.Program})
		}
	}
	return trials
}

// addHopeless counts the numbers of cores that a sweep left out, since more were already clearly too few.
func addHopeless(logRatios map[model.Tactic]float64) {
	tooFew := false
	for _, tactic := range model.CoreTactics(false) {
		if _, timed := logRatios[tactic]; tooFew && !timed {
			logRatios[tactic] = hopelessRatio
		}
		tooFew = tooFew || logRatios[tactic] > model.LeastGain
	}
}

// usualTime returns that of a device alone with no tactic, or for -1 that of the best mix.
func usualTime(row *sweepfile.Row, only int) float64 {
	least := math.Inf(1)
	for i := range row.Points {
		if p := &row.Points[i]; p.Only() == only {
			least = min(least, typical(p))
		}
	}
	return least
}

// gainfulTactics cross-validates. A tactic's gains, by program, must add up to twice the root of the sum of their squares.
func gainfulTactics(trials []trial, tactics []model.Tactic, opts Options) ([]model.Tactic, error) {
	groups := distinct(trials, func(t trial) string { return t.group })
	programs := distinct(trials, func(t trial) string { return t.program })
	if len(groups) < innerFolds {
		return nil, nil
	}
	gains := make([]float64, len(tactics)*len(programs))
	ratios := make([]float64, len(tactics))
	for fold := range innerFolds {
		isHeldOut := func(t trial) bool { return slices.Index(groups, t.group)%innerFolds == fold }
		head, err := trainTactics(slices.DeleteFunc(slices.Clone(trials), isHeldOut), tactics, opts)
		if err != nil {
			return nil, err
		}
		for _, t := range trials {
			if !isHeldOut(t) {
				continue
			}
			head.Factors(ratios, t.inputs)
			for k, tactic := range tactics {
				if math.Log(ratios[k]) < -model.LeastGain {
					gains[k*len(programs)+slices.Index(programs, t.program)] -= t.logRatios[tactic]
				}
			}
		}
	}
	var gainful []model.Tactic
	for k, byProgram := range slices.Collect(slices.Chunk(gains, len(programs))) {
		if floats.Sum(byProgram) > 2*floats.Norm(byProgram, 2) {
			gainful = append(gainful, tactics[k])
		}
	}
	return gainful, nil
}

func distinct(trials []trial, key func(trial) string) (keys []string) {
	for _, t := range trials {
		keys = append(keys, key(t))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func trainTactics(trials []trial, tactics []model.Tactic, opts Options) (*network.Head, error) {
	const variance, networks = 0.99, 2
	inputs := make([][]float64, len(trials))
	for i, t := range trials {
		inputs[i] = t.inputs
	}
	projection, components, err := Project(inputs, variance)
	if err != nil {
		return nil, err
	}
	gradient := func(i int, outputs, gradient []float64) {
		for k, tactic := range tactics {
			gradient[k] = 0
			if logRatio, timed := trials[i].logRatios[tactic]; timed {
				_, gradient[k] = robust(outputs[k] - min(logRatio, wildestRatio))
			}
		}
	}
	return trainEnsemble(projection, networks, opts, func() task {
		return task{inputs: components, hidden: hiddenWidths, outputs: len(tactics), gradient: gradient, noise: tacticNoise}
	})
}
