package fit

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hpart/hpart/internal/network"
)

// leastSpread is the least standard deviation by which an input is divided. Inputs
// are shares and logarithms: one that hardly varies in training is not blown up,
// and a constant one becomes zero.
const leastSpread = 0.15

// Project scales the inputs and, unless variance is 0, keeps the principal components
// that hold that share of their variance. It returns the projection and the
// inputs after it.
func Project(inputs [][]float64, variance float64) (network.Projection, [][]float64, error) {
	return projectWeighted(inputs, variance, func(int) float64 { return 1 })
}

// projectWeighted is Project with a standard deviation for each scaled input.
func projectWeighted(inputs [][]float64, variance float64, weight func(input int) float64) (network.Projection, [][]float64, error) {
	var p network.Projection
	if len(inputs) == 0 {
		return p, nil, errors.New("there are no inputs to project")
	}
	width := len(inputs[0])
	scaled := mat.NewDense(len(inputs), width, nil)
	column := make([]float64, len(inputs))
	for j := range width {
		for i := range inputs {
			column[i] = inputs[i][j]
		}
		mean, spread := stat.PopMeanStdDev(column, nil)
		if !(spread > leastSpread) {
			spread = leastSpread
		}
		spread /= weight(j)
		p.Low = append(p.Low, float32(floats.Min(column)))
		p.High = append(p.High, float32(floats.Max(column)))
		p.Mean = append(p.Mean, float32(mean))
		p.Scale = append(p.Scale, float32(1/spread))
		for i, x := range column {
			scaled.Set(i, j, (x-mean)/spread)
		}
	}

	var axes mat.Matrix = mat.NewDiagDense(width, slices.Repeat([]float64{1}, width))
	kept := width
	if variance > 0 && len(inputs) > 1 {
		var analysis stat.PC
		if !analysis.PrincipalComponents(scaled, nil) {
			return p, nil, errors.New("the features have no principal components")
		}
		var vectors mat.Dense
		analysis.VectorsTo(&vectors)
		axes = &vectors
		kept = componentsToKeep(analysis.VarsTo(nil), variance)
	}
	p.Components.Bias = make([]float32, kept)
	for k := range kept {
		axis := mat.Col(nil, k, axes)
		// An axis's sign is arbitrary; fix it, so that like sweeps give like maps.
		sign := math.Copysign(1, floats.Max(axis)+floats.Min(axis))
		for _, w := range axis {
			p.Components.Weights = append(p.Components.Weights, float32(sign*w))
		}
	}

	components := make([][]float64, len(inputs))
	for i := range inputs {
		components[i] = p.Apply(inputs[i])
	}
	return p, components, nil
}

func componentsToKeep(variances []float64, share float64) int {
	left := share * floats.Sum(variances)
	for i, v := range variances {
		left -= v
		if left <= 0 {
			return i + 1
		}
	}
	return len(variances)
}
