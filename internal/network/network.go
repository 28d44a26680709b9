// Package network holds the learnt part of a model, as its file stores it: a projection
// onto principal components, and small networks. Inference and the trainer share it.
package network

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxWidth bounds a layer, so that inference needs no heap.
const MaxWidth = 128

// A Layer is an affine map. Weights has one row of inputs for each element of Bias.
type Layer struct {
	Weights []float32 `json:"weights"`
	Bias    []float32 `json:"bias"`
}

func (l *Layer) apply(out, in []float64) []float64 {
	out = out[:len(l.Bias)]
	n := len(in)
	i := 0
	// Four rows at a time, since each sum has to wait for its last addition.
	for ; i+4 <= len(out); i += 4 {
		w0 := l.Weights[i*n:][:n]
		w1 := l.Weights[(i+1)*n:][:n]
		w2 := l.Weights[(i+2)*n:][:n]
		w3 := l.Weights[(i+3)*n:][:n]
		var s0, s1, s2, s3 float32
		for j, wide := range in {
			x := float32(wide)
			s0 += w0[j] * x
			s1 += w1[j] * x
			s2 += w2[j] * x
			s3 += w3[j] * x
		}
		out[i] = float64(s0)
		out[i+1] = float64(s1)
		out[i+2] = float64(s2)
		out[i+3] = float64(s3)
	}
	for ; i < len(out); i++ {
		var sum float32
		for j, w := range l.Weights[i*n:][:n] {
			sum += w * float32(in[j])
		}
		out[i] = float64(sum)
	}
	for i, b := range l.Bias {
		out[i] += float64(b)
	}
	return out
}

// tanh is within 1e-4 of math.Tanh, and several times quicker: it is Lambert's
// continued fraction to the seventh power, up to where that reaches 1.
func tanh(x float64) float64 {
	if math.Abs(x) > 4.97 {
		return math.Copysign(1, x)
	}
	y := x * x
	return x * (135135 + y*(17325+y*(378+y))) / (135135 + y*(62370+y*(3150+28*y)))
}

// check returns the number of the layer's outputs.
func (l *Layer) check(inputs int) (int, error) {
	n := len(l.Bias)
	if n == 0 || n > MaxWidth || len(l.Weights) != n*inputs {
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

// AddInputs makes a projection of so many inputs take more after them, which it ignores.
func (p *Projection) AddInputs(had, more int) {
	zeros := make([]float32, more)
	var weights []float32
	for row := range slices.Chunk(p.Components.Weights, had) {
		weights = append(append(weights, row...), zeros...)
	}
	p.Components.Weights = weights
	for _, values := range []*[]float32{&p.Low, &p.High, &p.Mean, &p.Scale} {
		*values = slices.Concat(*values, zeros)
	}
}

// Apply returns the components of the inputs.
func (p *Projection) Apply(inputs []float64) []float64 {
	return p.apply(make([]float64, len(p.Components.Bias)), inputs)
}

func (p *Projection) apply(out, inputs []float64) []float64 {
	var scaled [MaxWidth]float64
	for i, x := range inputs {
		x = min(max(x, float64(p.Low[i])), float64(p.High[i]))
		scaled[i] = (x - float64(p.Mean[i])) * float64(p.Scale[i])
	}
	return p.Components.apply(out, scaled[:len(inputs)])
}

// A Network is a list of layers with tanh between them.
type Network []Layer

// Apply returns the network's outputs.
func (n Network) Apply(inputs []float64) []float64 {
	return n.apply(inputs, new([2][MaxWidth]float64))
}

// apply is Apply with its layers' outputs stored in each of the buffers in turn.
func (n Network) apply(x []float64, buffers *[2][MaxWidth]float64) []float64 {
	for i := range n {
		x = n[i].apply(buffers[i%2][:], x)
		if i == len(n)-1 {
			break
		}
		for j := range x {
			x[j] = tanh(x[j])
		}
	}
	return x
}

// A Head is a projection, and networks whose outputs are averaged.
type Head struct {
	Projection Projection `json:"projection"`
	Networks   []Network  `json:"networks"`
}

// Factors stores in factors the Factor of each of the networks' mean outputs.
func (h *Head) Factors(factors, inputs []float64) {
	var projected [MaxWidth]float64
	var buffers [2][MaxWidth]float64
	components := h.Projection.apply(projected[:], inputs)
	clear(factors)
	for _, n := range h.Networks {
		for i, x := range n.apply(components, &buffers) {
			factors[i] += x
		}
	}
	for i, sum := range factors {
		factors[i] = Factor(sum / float64(len(h.Networks)))
	}
}

// Factor returns the factor whose logarithm a network has predicted, held within bounds.
func Factor(output float64) float64 {
	const limit = 4
	return math.Exp(min(max(output, -limit), limit))
}

// Check returns an error unless the head maps that many inputs to that many outputs.
func (h *Head) Check(inputs, outputs int) error {
	p := &h.Projection
	for _, values := range [][]float32{p.Low, p.High, p.Mean, p.Scale} {
		if len(values) != inputs {
			return fmt.Errorf("the scaling has %d inputs, not %d", len(values), inputs)
		}
	}
	components, err := p.Components.check(inputs)
	if err != nil {
		return err
	}
	if len(h.Networks) == 0 {
		return errors.New("there is no network")
	}
	for _, n := range h.Networks {
		width := components
		for i := range n {
			width, err = n[i].check(width)
			if err != nil {
				return err
			}
		}
		if len(n) == 0 || width != outputs {
			return fmt.Errorf("a network does not end in %d outputs", outputs)
		}
	}
	return nil
}
