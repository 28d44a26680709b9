package fit

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/simulated"
	"github.com/hpart/hpart/model"
)

func simulatedExamples(seed uint64, programs int) []Example {
	rows, vectors := simulated.Sweep(seed, programs, "family")
	examples := make([]Example, len(rows))
	for i := range rows {
		examples[i] = Example{Row: &rows[i], Features: vectors[i]}
	}
	return examples
}

func mustModel(t *testing.T, p model.Parameters) *model.Model {
	t.Helper()
	m, err := model.New(p)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mustTrain(t *testing.T, examples []Example, opts Options) model.Parameters {
	t.Helper()
	p, err := Train(examples, opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// timeError returns the mean error of a model's log times.
func timeError(m *model.Model, examples []Example) float64 {
	sum := 0.0
	for _, s := range newSamples(examples) {
		f := m.Predict(&s.Features, s.devices)
		for _, sp := range s.splits {
			sum += sp.weight * math.Abs(math.Log(f.Seconds(sp.shares))-sp.logTime)
		}
	}
	return sum / float64(len(examples))
}

func TestEachStageLearns(t *testing.T) {
	p := mustTrain(t, simulatedExamples(1, 40), Options{Steps: 300})
	unseen := simulatedExamples(2, 15)
	full := timeError(mustModel(t, p), unseen)
	p.Head = nil
	prior, nominal := timeError(mustModel(t, p), unseen), timeError(mustModel(t, model.Parameters{Prior: model.NominalPrior()}), unseen)
	t.Logf("error in log time: nominal %.3f, fitted prior %.3f, with the network %.3f", nominal, prior, full)
	if prior > nominal/3 || full > prior*0.9 {
		t.Error("a stage of training does not lower the error on unseen programs")
	}
}

func TestDoubtFollowsTheErrors(t *testing.T) {
	// Nothing that the model sees explains the CPU's time on pinned memory.
	examples := simulatedExamples(1, 20)
	random := rand.New(rand.NewPCG(1, 1))
	for _, e := range examples {
		if e.Row.Memory == sweepfile.Pinned {
			floats.Scale(math.Exp(random.NormFloat64()), e.Row.Points[0].Seconds)
		}
	}
	m := mustModel(t, mustTrain(t, examples, Options{Steps: 150}))
	doubts := map[sweepfile.Memory]float64{}
	for _, e := range simulatedExamples(2, 5) {
		doubts[e.Row.Memory] += m.Predict(&e.Features, e.Devices()).Devices[0].Doubt
	}
	if doubts[sweepfile.Pinned] < 1.5*doubts[sweepfile.Ordinary] {
		t.Errorf("the doubts add up to %v", doubts)
	}
}

func TestSeedDecidesTheModel(t *testing.T) {
	examples := simulatedExamples(1, 4)
	head := func(seed uint64) []byte {
		p := mustTrain(t, examples, Options{Seed: seed, Steps: 20})
		p.Origin.Seed = 0
		data, err := mustModel(t, p).Encode()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	first := head(7)
	if !bytes.Equal(first, head(7)) {
		t.Error("one seed gave two models")
	}
	if bytes.Equal(first, head(8)) {
		t.Error("two seeds gave one model")
	}
}

func TestTinySweeps(t *testing.T) {
	examples := simulatedExamples(1, 1)
	oneDevice := *examples[0].Row
	oneDevice.Machine.Devices = oneDevice.Machine.Devices[:1]
	oneDevice.Points = []sweepfile.Point{{Split: []int{100}, Seconds: []float64{1e-3}, Devices: []sweepfile.Use{{Share: 1}}}}
	for name, examples := range map[string][]Example{
		"one launch":        examples[:1],
		"two launches":      examples[:2],
		"constant features": {examples[0], examples[0], examples[0]},
		"one device":        {{Row: &oneDevice, Features: examples[0].Features}},
	} {
		m := mustModel(t, mustTrain(t, examples, Options{Steps: 20}))
		if err := timeError(m, examples); !(err < timeError(mustModel(t, model.Parameters{Prior: model.NominalPrior()}), examples)) {
			t.Errorf("%s: training left an error of %g", name, err)
		}
	}
	if _, err := Train(nil, Options{}); err == nil {
		t.Error("no examples: no error")
	}
}

func TestLaunchesWithAFaultAreLeftOut(t *testing.T) {
	good := *simulatedExamples(1, 1)[0].Row
	good.Kernel, good.Source = "k", "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"
	good.Args = []sweepfile.Arg{{Name: "x", Bytes: 4 * good.Size}}
	bad := good
	bad.Points = append([]sweepfile.Point{{Split: []int{5, 95}, Skipped: sweepfile.Failed}}, good.Points...)
	examples, err := Examples([]sweepfile.Row{bad, good})
	if err != nil || len(examples) != 1 || examples[0].Features[features.OutSplit] != float64(4*good.Size) {
		t.Errorf("got %v, %v", examples, err)
	}
	if _, err := Examples([]sweepfile.Row{bad}); err == nil {
		t.Error("only faults: no error")
	}
}

func TestGradientMatchesLoss(t *testing.T) {
	samples := newSamples(simulatedExamples(3, 3))
	prior := model.NominalPrior()
	l := timeLoss{samples: samples, estimates: make([]model.Forecast, len(samples)), settings: untuned()}
	l.settings.Contested = 1
	random := rand.New(rand.NewPCG(1, 1))
	for i, s := range samples {
		prior.Predict(&l.estimates[i], &s.Features, s.devices)
		outputs, gradient := make([]float64, model.NumFactors), make([]float64, model.NumFactors)
		for k := range outputs {
			outputs[k] = random.NormFloat64() / 2
		}
		l.gradient(i, outputs, gradient)
		// A doubt answers for the error as it stands, and must not move the times.
		errors := map[int]float64{}
		for j, sp := range s.splits {
			if d := slices.Index(sp.shares, 1); d >= 0 {
				errors[d] = min(math.Abs(math.Log(l.times[j])-sp.logTime), wildestDoubts*l.curves[d].Doubt)
			}
		}
		loss := func(k int, step float64) (total float64) {
			c := make([]float64, len(outputs))
			for j, x := range outputs {
				if j == k {
					x += step
				}
				c[j] = math.Exp(x)
				total += l.settings.Penalty * x * x
			}
			total += l.evaluate(i, c)
			for d, logError := range errors {
				doubt := l.forecast.Devices[d].Doubt
				total += doubtWeight * (logError/doubt + math.Log(doubt))
			}
			return total
		}
		for k, got := range gradient {
			if want := (loss(k, 1e-6) - loss(k, -1e-6)) / 2e-6; math.Abs(got-want) > 1e-3 {
				t.Fatalf("launch %d, output %d: gradient %g, but the loss changes by %g", i, k, got, want)
			}
		}
	}
}

func TestProjectDropsRedundantInputs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var inputs [][]float64
	for range 100 {
		a, b := random.NormFloat64(), random.NormFloat64()
		inputs = append(inputs, []float64{a, 1000 * b, 5, a - b, 3 * a})
	}
	p, components, err := Project(inputs, 0.99)
	if err != nil {
		t.Fatal(err)
	}
	if n := len(components[0]); n != 2 {
		t.Errorf("kept %d components of a plane", n)
	}
	// Far outside training, an input counts as the largest that was seen.
	if got := p.Apply([]float64{1e9, 0, 1e9, 0, 0}); math.Hypot(got[0], got[1]) > 5 {
		t.Errorf("an extreme input projects to %v", got)
	}
}

func TestClassifierLearnsQuadrants(t *testing.T) {
	inputs, labels := [][]float64{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}}, []int{0, 1, 1, 2}
	n, err := Classifier(inputs, labels, 3, 0.1, Options{Steps: 100})
	if err != nil {
		t.Fatal(err)
	}
	for i, x := range inputs {
		scores := n.Apply(x)
		if softmax(scores); scores[labels[i]] < 0.8 {
			t.Errorf("%v: probabilities %v, want class %d", x, scores, labels[i])
		}
	}
}

func BenchmarkTrain(b *testing.B) {
	examples := simulatedExamples(1, 100)
	for b.Loop() {
		if _, err := Train(examples, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
