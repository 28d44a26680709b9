package fit

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/internal/network"
	"github.com/hpart/hpart/model"
)

// Settings are the choices of training that Tune makes.
type Settings struct {
	// Stiffness is the pull of the prior's constants towards their nominal values.
	Stiffness float64 `json:"stiffness"`
	// Synthetic is the weight of a generated kernel's launch beside a real program's,
	// and Contested that of a launch which devices might share beside any other.
	Synthetic float64 `json:"synthetic"`
	Contested float64 `json:"contested"`

	// Variance is the share of the inputs' variance that the principal components keep.
	Variance float64 `json:"variance"`
	// Detail is the weight of the inputs that tell kernels apart, or 0 for 1. The others, such as
	// sizes and the prior's terms, vary within each program, and so have far more examples.
	Detail float64 `json:"detail"`
	// Noise is added to the networks' inputs, in standard deviations.
	Noise float64 `json:"noise"`
	// Penalty is the pull of the networks' outputs towards no correction.
	Penalty float64 `json:"penalty"`

	// Trust scales the networks' outputs, and Caution and DoubtScale are as in Parameters.
	Trust      float64 `json:"trust"`
	Caution    float64 `json:"caution"`
	DoubtScale float64 `json:"doubt_scale"`
}

func (s *Settings) weight(example *sample) float64 {
	weight := 1.0
	if example.Row.Synthetic {
		weight = s.Synthetic
	}
	if example.contested {
		weight *= s.Contested
	}
	return weight
}

func (s *Settings) inputWeight(input int) float64 {
	if model.IsKernelDetail(input) {
		return cmp.Or(s.Detail, 1)
	}
	return 1
}

// A hyperparameter is a setting and the values to try. The search starts from the first of each.
type hyperparameter struct {
	of     func(*Settings) *float64
	values []float64
}

// The hyperparameters, by what has to be trained again when one changes.
var (
	priorSearch = []hyperparameter{
		{func(s *Settings) *float64 { return &s.Contested }, []float64{3, 1}},
		{func(s *Settings) *float64 { return &s.Synthetic }, []float64{1, 0.3, 0.1}},
		{func(s *Settings) *float64 { return &s.Stiffness }, []float64{1, 4, 0.25}},
	}
	headSearch = []hyperparameter{
		{func(s *Settings) *float64 { return &s.Detail }, []float64{0.2, 1}},
		{func(s *Settings) *float64 { return &s.Noise }, []float64{0.3, 0.8}},
		{func(s *Settings) *float64 { return &s.Penalty }, []float64{0.05, 0.25}},
		{func(s *Settings) *float64 { return &s.Variance }, []float64{0.99, 0.9}},
	}
	freeSearch = []hyperparameter{
		{func(s *Settings) *float64 { return &s.Trust }, []float64{1, 0.5, 0.25}},
		{func(s *Settings) *float64 { return &s.Caution }, []float64{0, 0.03, 0.06, 0.1}},
	}
)

// untuned returns the settings from which the search starts.
func untuned() Settings {
	var s Settings
	for _, k := range slices.Concat(priorSearch, headSearch, freeSearch) {
		*k.of(&s) = k.values[0]
	}
	return s
}

const (
	innerFolds = 3
	// clearGain is the share of the loss that a value must save. Less is noise.
	clearGain = 0.03
)

// An innerFold is one division of the training examples.
type innerFold struct {
	fit        *priorFit
	test       []sample
	parameters model.Parameters
}

// Tune chooses the settings by cross-validation within the examples, whose families
// it deals into three folds. It varies one setting at a time, and keeps a value if the
// held-out families lose clearly less time. With fewer than three families it returns untuned.
func Tune(examples []Example, opts Options) (Settings, error) {
	t := tuner{best: untuned(), folds: divide(examples)}
	if t.folds == nil {
		return t.best, nil
	}
	err := t.search(priorSearch, func(f *innerFold, s Settings) error {
		f.parameters.Prior = f.fit.fit(s)
		return nil
	})
	if err == nil {
		err = t.search(headSearch, func(f *innerFold, s Settings) (err error) {
			f.parameters.Head, err = trainHead(f.fit.samples, &f.parameters.Prior, s, opts, 1)
			return err
		})
	}
	if err == nil {
		err = t.search(freeSearch, func(*innerFold, Settings) error { return nil })
	}
	if err == nil {
		t.best.DoubtScale, err = t.doubtScale()
	}
	return t.best, err
}

// doubtScale returns the errors in the held-out times of single devices, over the doubts of them.
func (t *tuner) doubtScale() (float64, error) {
	const least, most = 0.1, 10
	var errors, doubts float64
	for _, f := range t.folds {
		m, err := model.New(t.best.Finish(f.parameters))
		if err != nil {
			return 0, err
		}
		for _, s := range f.test {
			forecast := m.Predict(&s.Features, s.devices)
			for _, sp := range s.splits {
				if d := slices.Index(sp.shares, 1); d >= 0 && sp.measured {
					errors += math.Abs(math.Log(forecast.Seconds(sp.shares)) - sp.logTime)
					doubts += forecast.Devices[d].Doubt
				}
			}
		}
	}
	if doubts == 0 {
		return 1, nil
	}
	return min(max(errors/doubts, least), most), nil
}

func divide(examples []Example) []innerFold {
	samples, kinship := newSamples(examples), Kinship(examples)
	scored := func(s *sample) bool { return !s.Row.Synthetic && !s.Row.Partial }
	var families []string
	for i := range samples {
		if s := &samples[i]; scored(s) {
			families = append(families, kinship[s.Row.Program].Family)
		}
	}
	families = slices.Compact(slices.Sorted(slices.Values(families)))
	if len(families) < innerFolds {
		return nil
	}
	folds := make([]innerFold, innerFolds)
	for i := range folds {
		var train []sample
		for _, s := range samples {
			if kin, ok := kinship[s.Row.Program]; !ok || slices.Index(families, kin.Family)%innerFolds != i {
				train = append(train, s)
			} else if scored(&s) {
				folds[i].test = append(folds[i].test, s)
			}
		}
		folds[i].fit = newPriorFit(train)
	}
	return folds
}

type tuner struct {
	best  Settings
	folds []innerFold
}

// search varies some hyperparameters. It leaves the folds trained with the best settings.
func (t *tuner) search(hyperparameters []hyperparameter, train func(*innerFold, Settings) error) error {
	least := math.Inf(1)
	try := func(s Settings) error {
		folds := slices.Clone(t.folds)
		losses := make([]float64, len(t.folds))
		var group errgroup.Group
		for i := range folds {
			group.Go(func() (err error) {
				err = train(&folds[i], s)
				if err == nil {
					losses[i], err = folds[i].loss(s)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if loss := losses[0] + losses[1] + losses[2]; loss < (1-clearGain)*least {
			t.best = s
			t.folds = folds
			least = loss
		}
		return nil
	}
	err := try(t.best)
	for _, k := range hyperparameters {
		for _, value := range k.values[1:] {
			if s := t.best; err == nil {
				*k.of(&s) = value
				err = try(s)
			}
		}
	}
	return err
}

// loss returns the log time that the fold's model loses on its held-out launches.
// Choices are softened, so that a near miss counts and not only a miss.
func (f *innerFold) loss(settings Settings) (total float64, err error) {
	const softness = temperature / 2
	m, err := model.New(settings.Finish(f.parameters))
	if err != nil {
		return 0, err
	}
	var choice []float64
	for i := range f.test {
		s := &f.test[i]
		forecast := m.Predict(&s.Features, s.devices)
		choice = resize(choice, len(s.splits))
		for j, sp := range s.splits {
			choice[j] = -math.Log(forecast.WithMargin(sp.shares)) / softness
		}
		softmax(choice)
		for j, p := range choice {
			total += p * s.splits[j].regret
		}
	}
	return total, nil
}

// Finish applies the settings that need no training. It leaves p's own head as it is.
func (s *Settings) Finish(p model.Parameters) model.Parameters {
	p.Caution = s.Caution
	p.DoubtScale = s.DoubtScale
	if p.Head != nil {
		p.Head = trusted(p.Head, s.Trust)
	}
	return p
}

// trusted returns a rounded copy of a head, with its outputs multiplied by trust.
func trusted(original *network.Head, trust float64) *network.Head {
	head := &network.Head{Projection: original.Projection}
	head.Projection.Components = scaled(head.Projection.Components, 1)
	for _, n := range original.Networks {
		n = slices.Clone(n)
		for i := range len(n) - 1 {
			n[i] = scaled(n[i], 1)
		}
		n[len(n)-1] = scaled(n[len(n)-1], trust)
		head.Networks = append(head.Networks, n)
	}
	return head
}

// scaled returns a multiple of a layer, to four decimal places. More would only make a model slower to read.
func scaled(l network.Layer, factor float64) network.Layer {
	scale := func(values []float32) []float32 {
		values = slices.Clone(values)
		for i, x := range values {
			values[i] = float32(math.Round(float64(x)*factor*1e4) / 1e4)
		}
		return values
	}
	return network.Layer{Weights: scale(l.Weights), Bias: scale(l.Bias)}
}
