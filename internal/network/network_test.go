package network

import (
	"math"
	"testing"
)

func TestTanh(t *testing.T) {
	for x := -8.0; x < 8; x += 0.003 {
		if math.Abs(tanh(x)-math.Tanh(x)) > 1e-4 {
			t.Fatalf("tanh(%g) = %g, want %g", x, tanh(x), math.Tanh(x))
		}
	}
}

func TestLayerOfAnyHeight(t *testing.T) {
	var l Layer
	for rows := 1; rows < 10; rows++ {
		l.Weights, l.Bias = append(l.Weights, float32(rows), 1), append(l.Bias, 0.5)
		for i, got := range l.apply(make([]float64, rows), []float64{10, 3}) {
			if want := float64(10*(i+1)) + 3.5; got != want {
				t.Errorf("row %d of %d gives %g, want %g", i, rows, got, want)
			}
		}
	}
}
