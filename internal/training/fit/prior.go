package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hpart/hpart/model"
)

var constants = len(model.Prior{})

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
	forecast model.Forecast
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
			if next, ok := descend(f.position, curvature, gradient, damping); ok {
				if l := f.loss(next); l < loss {
					f.position, loss, damping = next, l, damping/4
					break
				}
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

func (f *priorFit) predict(p *model.Prior, s *sample) {
	p.Predict(&f.forecast, &s.Features, s.devices)
}

// errors stores the error of the forecast's log time for each split.
func (f *priorFit) errors(out []float64, s *sample) []float64 {
	out = resize(out, len(s.splits))
	for j := range s.splits {
		out[j] = math.Log(f.forecast.Seconds(s.splits[j].shares)) - s.splits[j].logTime
	}
	return out
}

func (f *priorFit) loss(position *mat.VecDense) (total float64) {
	p := f.priorAt(position)
	for k := range constants {
		total += f.stiffness(k) * position.AtVec(k) * position.AtVec(k)
	}
	var errs []float64
	for i := range f.samples {
		s := &f.samples[i]
		f.predict(&p, s)
		errs = f.errors(errs, s)
		for j, err := range errs {
			loss, _ := robust(err)
			total += f.settings.weight(s) * s.splits[j].weight * loss
		}
	}
	return total
}

// terms appends the places of the numbers that make up a forecast.
func terms(out []*float64, f *model.Forecast) []*float64 {
	for i := range f.Devices {
		c := &f.Devices[i]
		out = append(out, &c.Fixed, &c.Work, &c.Load, &c.Sensitivity)
	}
	return append(out, &f.Join)
}

// linearise returns the loss's gradient and the reweighted Gauss-Newton estimate
// of its curvature. Derivatives are taken by differences, in two steps: of the times
// by the forecast's few terms, and of those by the many constants.
func (f *priorFit) linearise() (*mat.SymDense, *mat.VecDense) {
	const step = 1e-5
	p := f.priorAt(f.position)
	values := p[:]
	curvature, gradient := make([]float64, constants*constants), make([]float64, constants)
	all := make([]int, constants)
	for k := range all {
		all[k] = k
	}
	var errs, times, base, byTerm, rows []float64
	var places []*float64
	for i := range f.samples {
		s := &f.samples[i]
		n := len(s.splits)
		f.predict(&p, s)
		errs, times, places = f.errors(errs, s), resize(times, n), terms(places[:0], &f.forecast)
		for j := range times {
			times[j] = f.forecast.Seconds(s.splits[j].shares)
		}
		base, byTerm = resize(base, len(places)), resize(byTerm, len(places)*n)
		for t, place := range places {
			base[t] = *place
			*place *= 1 + step
			for j := range times {
				byTerm[t*n+j] = (f.forecast.Seconds(s.splits[j].shares)/times[j] - 1) / step
			}
			*place = base[t]
		}

		// rows has the derivatives of the errors, times the root of their weights, by each constant.
		for j, err := range errs {
			root := math.Sqrt(f.settings.weight(s) * s.splits[j].weight / math.Hypot(err, tolerance))
			errs[j] *= root
			for t := range places {
				byTerm[t*n+j] *= root
			}
		}
		candidates := f.used[i]
		if candidates == nil {
			candidates = all
		}
		used := f.used[i][:0]
		rows = resize(rows, constants*n)
		for _, k := range candidates {
			x := values[k]
			values[k] *= 1 + step
			f.predict(&p, s) // into the same places
			values[k] = x
			row, matters := rows[len(used)*n:][:n], false
			clear(row)
			for t, place := range places {
				if *place != base[t] && base[t] != 0 {
					floats.AddScaled(row, (*place/base[t]-1)/step, byTerm[t*n:][:n])
					matters = true
				}
			}
			if matters || f.used[i] != nil {
				used = append(used, k)
			}
		}
		f.used[i] = used
		for a, k := range used {
			row := rows[a*n:][:n]
			gradient[k] += floats.Dot(row, errs)
			for b := a; b < len(used); b++ {
				curvature[k*constants+used[b]] += floats.Dot(row, rows[b*n:][:n])
			}
		}
	}
	for k := range gradient {
		gradient[k] += 2 * f.stiffness(k) * f.position.AtVec(k)
		curvature[k*constants+k] += 2 * f.stiffness(k)
	}
	return mat.NewSymDense(constants, curvature), mat.NewVecDense(constants, gradient)
}
