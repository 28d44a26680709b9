package fit

import (
	"encoding/json"
	"math"

	"github.com/hpart/hpart/model"
)

// Parameters is everything that training produces, under the keys of the model
// file. That format is all that the trainer and inference share of a network.
type Parameters struct {
	Origin model.Origin `json:"origin"`
	Prior  model.Draft  `json:"-"`
	// Caution is the least share of the time that a mix must be predicted to save.
	Caution float64 `json:"caution"`
	// Head is nil in a model that is the prior alone.
	Head *Head `json:"head,omitempty"`
}

// Model returns the model that has these parameters.
func (p Parameters) Model() (*model.Model, error) {
	rest, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return p.Prior.Model(rest)
}

// logLimit bounds a network's outputs where a model file is read.
const logLimit = 4.0

// A Head is a projection, and networks whose outputs are averaged.
type Head struct {
	Projection Projection `json:"projection"`
	Networks   []Network  `json:"networks"`
}

// A Projection holds each input between Low and High, makes it (input - Mean) * Scale,
// and takes principal components.
type Projection struct {
	Low        []float32 `json:"low"`
	High       []float32 `json:"high"`
	Mean       []float32 `json:"mean"`
	Scale      []float32 `json:"scale"`
	Components Layer     `json:"components"`
}

// Apply returns the components of the inputs.
func (p *Projection) Apply(inputs []float64) []float64 {
	scaled := make([]float64, len(inputs))
	for i, x := range inputs {
		scaled[i] = (min(max(x, float64(p.Low[i])), float64(p.High[i])) - float64(p.Mean[i])) * float64(p.Scale[i])
	}
	return p.Components.apply(scaled)
}

// A Network is a list of layers with tanh between them.
type Network []Layer

// Apply returns the network's outputs.
func (n Network) Apply(x []float64) []float64 {
	for i := range n {
		x = n[i].apply(x)
		for j := 0; j < len(x) && i < len(n)-1; j++ {
			x[j] = math.Tanh(x[j])
		}
	}
	return x
}

// A Layer has one row of Weights for each element of Bias.
type Layer struct {
	Weights []float32 `json:"weights"`
	Bias    []float32 `json:"bias"`
}

func (l *Layer) apply(in []float64) []float64 {
	out := make([]float64, len(l.Bias))
	for i, bias := range l.Bias {
		var sum float32
		for j, x := range in {
			sum += l.Weights[i*len(in)+j] * float32(x)
		}
		out[i] = float64(sum) + float64(bias)
	}
	return out
}
