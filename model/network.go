package model

import (
	"errors"
	"fmt"
	"math"
)

// maxWidth bounds a layer, so that inference needs no heap.
const maxWidth = 128

// A layer is an affine map. Weights has one row of inputs for each element of Bias.
type layer struct {
	Weights []float32 `json:"weights"`
	Bias    []float32 `json:"bias"`
}

func (l *layer) apply(out, in []float64) []float64 {
	out = out[:len(l.Bias)]
	n, i := len(in), 0
	// Four rows at a time, since each sum has to wait for its last addition.
	for ; i+4 <= len(out); i += 4 {
		w := l.Weights[i*n:]
		w0, w1, w2, w3 := w[:n], w[n:][:n], w[2*n:][:n], w[3*n:][:n]
		var s0, s1, s2, s3 float32
		for j, wide := range in {
			x := float32(wide)
			s0, s1, s2, s3 = s0+w0[j]*x, s1+w1[j]*x, s2+w2[j]*x, s3+w3[j]*x
		}
		out[i], out[i+1], out[i+2], out[i+3] = float64(s0), float64(s1), float64(s2), float64(s3)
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
func (l *layer) check(inputs int) (int, error) {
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

// A projection scales inputs and takes their principal components.
type projection struct {
	// Each input is held between Low and High, the range seen in training, and then
	// becomes (input - Mean) * Scale.
	Low        []float32 `json:"low"`
	High       []float32 `json:"high"`
	Mean       []float32 `json:"mean"`
	Scale      []float32 `json:"scale"`
	Components layer     `json:"components"`
}

// Apply returns the components of the inputs, stored in out.
func (p *projection) Apply(out, inputs []float64) []float64 {
	var scaled [maxWidth]float64
	for i, x := range inputs {
		x = min(max(x, float64(p.Low[i])), float64(p.High[i]))
		scaled[i] = (x - float64(p.Mean[i])) * float64(p.Scale[i])
	}
	return p.Components.apply(out, scaled[:len(inputs)])
}

// A network is a list of layers with tanh between them.
type network []layer

// Apply stores the network's outputs in out.
func (n network) Apply(out, inputs []float64) {
	var buffers [2][maxWidth]float64
	n.apply(out, inputs, &buffers)
}

func (n network) apply(out, inputs []float64, buffers *[2][maxWidth]float64) {
	x := inputs
	for i := range n[:len(n)-1] {
		x = n[i].apply(buffers[i%2][:], x)
		for j := range x {
			x[j] = tanh(x[j])
		}
	}
	n[len(n)-1].apply(out, x)
}

// A head is the learnt part of a model: a projection, and networks whose outputs
// are averaged.
type head struct {
	Projection projection `json:"projection"`
	Networks   []network  `json:"networks"`
}

// logLimit bounds the logarithm of each factor of a correction.
const logLimit = 4.0

func (h *head) correction(inputs *[numInputs]float64) correction {
	var buffer [maxWidth]float64
	components := h.Projection.Apply(buffer[:], inputs[:])
	var sum, out correction
	var buffers [2][maxWidth]float64
	for _, n := range h.Networks {
		n.apply(out[:], components, &buffers)
		for i, x := range out {
			sum[i] += x
		}
	}
	for i, x := range sum {
		sum[i] = math.Exp(min(max(x/float64(len(h.Networks)), -logLimit), logLimit))
	}
	return sum
}

func (h *head) check() error {
	p := &h.Projection
	for _, values := range [][]float32{p.Low, p.High, p.Mean, p.Scale} {
		if len(values) != numInputs {
			return fmt.Errorf("the scaling has %d inputs, not %d", len(values), numInputs)
		}
	}
	components, err := p.Components.check(numInputs)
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
		if len(n) == 0 || width != numOutputs {
			return fmt.Errorf("a network does not end in %d outputs", numOutputs)
		}
	}
	return nil
}
