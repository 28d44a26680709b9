package model

import (
	"errors"
	"fmt"
	"math"
)

// maxWidth bounds a layer, so that inference needs no heap.
const maxWidth = 128

// A Layer is an affine map. Weights has one row of inputs for each element of Bias.
type Layer struct {
	Weights []float32 `json:"weights"`
	Bias    []float32 `json:"bias"`
}

func (l *Layer) apply(out, in []float64) []float64 {
	out = out[:len(l.Bias)]
	for i, b := range l.Bias {
		sum := float64(b)
		for j, w := range l.Weights[i*len(in):][:len(in)] {
			sum += float64(w) * in[j]
		}
		out[i] = sum
	}
	return out
}

// check returns the number of the layer's outputs.
func (l *Layer) check(inputs int) (int, error) {
	n := len(l.Bias)
	if n == 0 || n > maxWidth || len(l.Weights) != n*inputs {
		return 0, fmt.Errorf("a layer with %d inputs has %d weights and %d outputs", inputs, len(l.Weights), n)
	}
	for _, values := range [][]float32{l.Weights, l.Bias} {
		for _, w := range values {
			if !(math.Abs(float64(w)) < 1e6) {
				return 0, fmt.Errorf("a weight is out of range (%g)", w)
			}
		}
	}
	return n, nil
}

// A Projection scales inputs and takes their principal components.
type Projection struct {
	// Each input is held between Low and High, the range seen in training, and then
	// becomes (input - Mean) * Scale.
	Low        []float32 `json:"low"`
	High       []float32 `json:"high"`
	Mean       []float32 `json:"mean"`
	Scale      []float32 `json:"scale"`
	Components Layer     `json:"components"`
}

// Apply returns the components of the inputs, stored in out.
func (p *Projection) Apply(out, inputs []float64) []float64 {
	var scaled [maxWidth]float64
	for i, x := range inputs {
		x = min(max(x, float64(p.Low[i])), float64(p.High[i]))
		scaled[i] = (x - float64(p.Mean[i])) * float64(p.Scale[i])
	}
	return p.Components.apply(out, scaled[:len(inputs)])
}

// A Network is a list of layers with tanh between them.
type Network []Layer

// Apply stores the network's outputs in out.
func (n Network) Apply(out, inputs []float64) {
	var buffers [2][maxWidth]float64
	x := inputs
	for i := range n[:len(n)-1] {
		x = n[i].apply(buffers[i%2][:], x)
		for j := range x {
			x[j] = math.Tanh(x[j])
		}
	}
	n[len(n)-1].apply(out, x)
}

// A Head is the learnt part of a model: a projection, and networks whose outputs
// are averaged.
type Head struct {
	Projection Projection `json:"projection"`
	Networks   []Network  `json:"networks"`
}

// LogLimit bounds the logarithm of each factor of a Correction.
const LogLimit = 4.0

func (h *Head) correction(inputs *[Inputs]float64) Correction {
	var buffer [maxWidth]float64
	components := h.Projection.Apply(buffer[:], inputs[:])
	var sum, out Correction
	for _, n := range h.Networks {
		n.Apply(out[:], components)
		for i, x := range out {
			sum[i] += x
		}
	}
	for i, x := range sum {
		sum[i] = math.Exp(min(max(x/float64(len(h.Networks)), -LogLimit), LogLimit))
	}
	return sum
}

func (h *Head) check() error {
	p := &h.Projection
	for _, values := range [][]float32{p.Low, p.High, p.Mean, p.Scale} {
		if len(values) != Inputs {
			return fmt.Errorf("the scaling has %d inputs, not %d", len(values), Inputs)
		}
	}
	components, err := p.Components.check(Inputs)
	if err != nil {
		return err
	}
	if len(h.Networks) == 0 {
		return errors.New("there is no network")
	}
	for _, n := range h.Networks {
		width := components
		for i := range n {
			if width, err = n[i].check(width); err != nil {
				return err
			}
		}
		if len(n) == 0 || width != Outputs {
			return fmt.Errorf("a network does not end in %d outputs", Outputs)
		}
	}
	return nil
}
