package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hpart/hpart/model"
)

const constants = len(model.Prior{})

// A priorFit fits the prior's constants to the samples' log times, by
// Levenberg-Marquardt steps on the robust loss.
//
// It works on the logarithm of each constant over its nominal value, and charges
// Stiffness times the square of that. So constants stay positive, and one that the
// sweep says nothing about (the cost of an image access, if no program has an
// image) stays nominal.
type priorFit struct {
	samples []sample
	nominal model.Prior
	// position is where the last fit ended, and the next one starts.
	position *mat.VecDense
	// used lists the constants that each sample depends on. Most kernels lack most
	// operations, so that is about half of them.
	used [][]int

	settings Settings
}

func newPriorFit(samples []sample) *priorFit {
	f := &priorFit{samples: samples, position: mat.NewVecDense(constants, nil), used: make([][]int, len(samples))}
	var devices []model.Device
	for _, s := range samples {
		for _, d := range s.Row.Machine.Devices {
			if !slices.Contains(devices, d.Device) {
				devices = append(devices, d.Device)
			}
		}
	}
	f.nominal = model.NominalPrior()
	f.nominal.Expect(devices)
	return f
}

func (f *priorFit) fit(settings Settings) model.Prior {
	const rounds, tries, enough = 12, 6, 0.003
	f.settings = settings
	loss, damping := f.loss(f.position), 3.0
	for range rounds {
		curvature, gradient := f.linearise()
		before := loss
		for range tries {
			next, ok := descend(f.position, curvature, gradient, damping)
			nextLoss := loss
			if ok {
				nextLoss = f.loss(next)
			}
			if nextLoss < loss {
				f.position = next
				loss = nextLoss
				damping /= 4
				break
			}
			damping *= 6
		}
		if loss > before*(1-enough) {
			break
		}
	}
	return f.priorAt(f.position)
}

// descend returns the position after one damped Newton step.
func descend(position *mat.VecDense, curvature *mat.SymDense, gradient *mat.VecDense, damping float64) (*mat.VecDense, bool) {
	damped := mat.NewSymDense(constants, nil)
	damped.CopySym(curvature)
	for i := range constants {
		damped.SetSym(i, i, damped.At(i, i)+damping)
	}
	var factors mat.Cholesky
	var next mat.VecDense
	if !factors.Factorize(damped) || factors.SolveVecTo(&next, gradient) != nil {
		return nil, false
	}
	next.SubVec(position, &next)
	return &next, true
}

func (f *priorFit) priorAt(position *mat.VecDense) model.Prior {
	const reach = 12 // keeps every constant within what a model file accepts
	p := f.nominal
	for i := range constants {
		p[i] *= math.Exp(min(max(position.AtVec(i), -reach), reach))
	}
	return p
}

// stiffness leaves the guesses of rates nearly free. A sweep without a calibration
// then moves those, and not the constants that would multiply measured rates too.
func (f *priorFit) stiffness(constant int) float64 {
	if f.nominal.StandsIn(constant) {
		return f.settings.Stiffness / 10
	}
	return f.settings.Stiffness
}

func (f *priorFit) loss(position *mat.VecDense) (total float64) {
	p := f.priorAt(position)
	for k := range constants {
		total += f.stiffness(k) * position.AtVec(k) * position.AtVec(k)
	}
	var forecast model.Forecast
	for i := range f.samples {
		s := &f.samples[i]
		p.Predict(&forecast, &s.Features, s.devices)
		for _, sp := range s.splits {
			loss, _ := robust(math.Log(forecast.Seconds(sp.shares)) - sp.logTime)
			total += f.settings.weight(s) * sp.weight * loss
		}
	}
	return total
}

// linearise returns the reweighted Gauss-Newton estimate of the loss's curvature, and its gradient.
func (f *priorFit) linearise() (*mat.SymDense, *mat.VecDense) {
	curvature := make([]float64, constants*constants)
	gradient := make([]float64, constants)
	j := jacobian{prior: f.priorAt(f.position)}
	for i := range f.samples {
		s := &f.samples[i]
		j.byTerms(s, f.settings.weight(s))
		f.used[i] = j.byConstants(s, f.used[i])
		used := f.used[i]
		for a, k := range used {
			gradient[k] += floats.Dot(j.row(a), j.residuals)
			for b := a; b < len(used); b++ {
				curvature[k*constants+used[b]] += floats.Dot(j.row(a), j.row(b))
			}
		}
	}
	for k := range gradient {
		gradient[k] += 2 * f.stiffness(k) * f.position.AtVec(k)
		curvature[k*constants+k] += 2 * f.stiffness(k)
	}
	return mat.NewSymDense(constants, curvature), mat.NewVecDense(constants, gradient)
}
