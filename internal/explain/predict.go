package explain

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model"
)

// A Prediction is what the model expects of a launch on one kind of host memory.
type Prediction struct {
	Memory string `json:"memory"`
	// Chosen is the split that the model would pick, and Splits some others.
	Chosen Split   `json:"chosen"`
	Splits []Split `json:"splits"`
	// Weightiest names the features that move the predicted times most.
	Weightiest []string `json:"weightiest"`
}

// A Split has a percentage for each device, and the predicted time of the call.
type Split struct {
	Percent []float64 `json:"percent"`
	Seconds float64   `json:"seconds"`
}

// Predict asks a model about a launch on ordinary and on pinned memory.
func Predict(k *artifact.Kernel, launch *region.Launch, contents features.Contents, splittable bool, m *model.Model, devices []model.Device) []Prediction {
	const weightiest = 5
	var predictions []Prediction
	for memory, name := range [...]string{features.Ordinary: "ordinary", features.Pinned: "pinned"} {
		kinds := slices.Repeat([]features.Memory{features.Memory(memory)}, len(k.Params))
		evaluator := region.New(k, launch)
		vector := features.Extract(k, launch, evaluator, kinds)
		vector.Localise(k, launch, evaluator, contents)
		forecast := m.Predict(&vector, devices)
		timed := func(shares []float64) Split {
			s := Split{Seconds: forecast.Seconds(shares)}
			for _, share := range shares {
				s.Percent = append(s.Percent, 100*share)
			}
			return s
		}
		p := Prediction{Memory: name, Chosen: timed(alone(forecast.Fastest(), len(devices)))}
		if splittable {
			p.Chosen = timed(forecast.Shares())
		}
		for _, shares := range candidates(len(devices), splittable) {
			p.Splits = append(p.Splits, timed(shares))
		}
		influences := m.Influences(&vector, devices)
		for _, influence := range influences[:min(len(influences), weightiest)] {
			p.Weightiest = append(p.Weightiest, influence.Feature.String())
		}
		predictions = append(predictions, p)
	}
	return predictions
}

// candidates lists the splits worth showing: every tenth for two devices, and
// otherwise each device alone.
func candidates(devices int, splittable bool) (splits [][]float64) {
	if devices == 2 && splittable {
		for tenths := range 11 {
			splits = append(splits, []float64{float64(10-tenths) / 10, float64(tenths) / 10})
		}
		return splits
	}
	for d := range devices {
		splits = append(splits, alone(d, devices))
	}
	return splits
}

func alone(device, devices int) []float64 {
	shares := make([]float64, devices)
	shares[device] = 1
	return shares
}
