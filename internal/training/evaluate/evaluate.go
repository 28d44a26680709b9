// Package evaluate scores the model on programs that its training never saw.
//
// Whole families of programs are held out in turn. Everything that is learnt (the
// settings of training, the prior's constants, scaling, principal components, networks,
// and each baseline's choices) is learnt again from the rest. Synthetic kernels are only trained on.
// Some families are sealed: no other family's fold trains on them, and they are
// reported apart, so that tuning against the other folds cannot flatter them.
package evaluate

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// Options says how to evaluate.
type Options struct {
	// Seed starts the random numbers of every fit.
	Seed uint64
	// Test, if not empty, names the sweeps to score, which are never trained on. It is
	// for a machine left out of training; its families are held out all the same.
	Test []string
	// Folds is the most groups into which the families that are not sealed are dealt.
	// The default is usualFolds.
	Folds int
	// Ablations also trains without principal components and without synthetic kernels.
	Ablations bool
	// Tuning leaves the sealed families out altogether.
	Tuning bool
	// Progress, if not nil, is called as each fold ends, from any goroutine.
	Progress func(folds int)
}

// A protocol is Options with its sweeps read.
type protocol struct {
	Options
	training fit.Options
	test     []fit.Example
}

// A fold is one division of the launches.
type fold struct {
	train    []fit.Example
	test     []*launch
	settings fit.Settings
}

// A launch is a held-out example and the points that each method chose for it.
type launch struct {
	*fit.Example
	// family is what the launch is held out with, and resampled with.
	family string
	sealed bool
	// simulated names the composition that the launch is on, or is "" if it was measured.
	simulated string
	model     *model.Model
	forecast  model.Forecast
	chosen    int
	// byPrior is the forecast of the model's prior alone, for a launch on a lone device.
	byPrior model.Forecast
	// others has a choice for each setting of each baseline and ablation.
	others map[method][]int

	secondCalls [secondCallKinds]*secondCall
}

// Run cross-validates the model and the baselines on the named sweep files.
func Run(sweeps []string, opts Options) (*Result, error) {
	examples, err := fit.Read(sweeps)
	if err != nil {
		return nil, err
	}
	test, err := fit.Read(opts.Test)
	if err != nil {
		return nil, err
	}
	result, err := crossValidate(examples, protocol{opts, fit.Options{Seed: opts.Seed}, test})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(slices.Concat(sweeps, opts.Test), ", "), err)
	}
	return result, nil
}

func crossValidate(examples []fit.Example, opts protocol) (*Result, error) {
	folds, heldOut, err := divide(examples, opts)
	if err != nil {
		return nil, err
	}
	for _, f := range folds {
		f.test = append(f.test, compose(f.test, slices.Concat(examples, opts.test))...)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range folds {
		group.Go(func() error {
			if opts.Progress != nil {
				defer opts.Progress(len(folds))
			}
			return f.run(opts)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var launches []*launch
	var tuned []json.RawMessage
	for _, f := range folds {
		settings, err := json.Marshal(f.settings)
		if err != nil {
			return nil, err
		}
		launches = append(launches, f.test...)
		tuned = append(tuned, settings)
	}
	result := summariseAll(launches)
	result.HeldOut = heldOut
	result.Folds = len(folds)
	result.Settings = tuned
	for _, e := range examples {
		if id := e.Row.Machine.ID(); !slices.Contains(result.TrainedOn, id) {
			result.TrainedOn = append(result.TrainedOn, id)
		}
	}
	return result, nil
}

// run trains every method on the fold and records its choices.
func (f *fold) run(opts protocol) error {
	var err error
	f.settings, err = fit.Tune(f.train, opts.training)
	if err != nil {
		return err
	}
	trained, err := fit.TrainWith(f.train, f.settings, opts.training)
	if err != nil {
		return err
	}
	m, err := model.New(trained)
	if err != nil {
		return err
	}
	f.choose(m)
	prior, err := model.New(model.Parameters{Prior: trained.Prior})
	if err != nil {
		return err
	}
	for _, l := range filter(f.test, isLone) {
		l.byPrior = prior.Predict(&l.Features, l.Devices())
	}
	if err := f.ablate(trained, opts); err != nil {
		return err
	}
	if err := f.formulaBaselines(trained.Prior, opts.training); err != nil {
		return err
	}
	return f.splitBaselines(opts.training)
}

// choose records the choices of the model that is being evaluated.
func (f *fold) choose(m *model.Model) {
	for _, l := range f.test {
		l.model = m
		l.forecast = m.Predict(&l.Features, l.Devices())
		l.chosen = l.pick(&l.forecast)
	}
	f.chooseSecondCalls(m)
}

// record notes the choices of another model, as the next setting of a method.
func (f *fold) record(name method, parameters model.Parameters) error {
	m, err := model.New(parameters)
	if err != nil {
		return err
	}
	for _, l := range f.test {
		forecast := m.Predict(&l.Features, l.Devices())
		l.note(name, l.pick(&forecast))
		if slices.Contains(timedMethods, name) && l.simulated == "" {
			l.noteSecondCalls(name, m)
		}
	}
	return nil
}

func (l *launch) note(name method, point int) {
	if l.others == nil {
		l.others = map[method][]int{}
	}
	l.others[name] = append(l.others[name], point)
}
