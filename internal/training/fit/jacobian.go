package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hpart/hpart/model"
)

// differenceStep is the relative change by which derivatives are taken.
const differenceStep = 1e-5

// A jacobian has the derivatives of one sample's residuals by the logarithm of each of the
// prior's constants. It takes them by differences, in two steps: of the splits' times by the
// forecast's few terms, and of those terms by the many constants. Its storage serves one
// sample after another.
type jacobian struct {
	prior    model.Prior
	forecast model.Forecast
	// terms points at the numbers that make up forecast, and base has their undisturbed values.
	terms []*float64
	base  []float64
	// times has each split's predicted time, and residuals its error in log time, times the root of its weight.
	times, residuals []float64
	// termRows and constantRows have a row of derivatives for each term and each constant used.
	termRows, constantRows []float64
}

// row returns the derivatives by the i-th constant that byConstants returned.
func (j *jacobian) row(i int) []float64 {
	n := len(j.residuals)
	return j.constantRows[i*n:][:n]
}

// byTerms predicts a sample of some weight, and stores its residuals and termRows.
func (j *jacobian) byTerms(s *sample, weight float64) {
	n := len(s.splits)
	j.prior.Predict(&j.forecast, &s.Features, s.devices)
	j.terms = j.terms[:0]
	for i := range j.forecast.Devices {
		c := &j.forecast.Devices[i]
		j.terms = append(j.terms, &c.Fixed, &c.Work, &c.Load, &c.Sensitivity)
	}
	j.terms = append(j.terms, &j.forecast.Join)

	j.times = resize(j.times, n)
	for i := range s.splits {
		j.times[i] = j.forecast.Seconds(s.splits[i].shares)
	}
	j.base = resize(j.base, len(j.terms))
	j.termRows = resize(j.termRows, len(j.terms)*n)
	for t, term := range j.terms {
		j.base[t] = *term
		*term *= 1 + differenceStep
		for i := range s.splits {
			j.termRows[t*n+i] = (j.forecast.Seconds(s.splits[i].shares)/j.times[i] - 1) / differenceStep
		}
		*term = j.base[t]
	}

	j.residuals = resize(j.residuals, n)
	for i, sp := range s.splits {
		logError := math.Log(j.times[i]) - sp.logTime
		root := math.Sqrt(weight * sp.weight / math.Hypot(logError, tolerance))
		j.residuals[i] = logError * root
		for t := range j.terms {
			j.termRows[t*n+i] *= root
		}
	}
}

// byConstants follows byTerms. It stores a row for each constant of used, and returns that
// list. If used is nil, it tries every constant, and returns those that the sample depends on.
func (j *jacobian) byConstants(s *sample, used []int) []int {
	j.constantRows = resize(j.constantRows, constants*len(j.residuals))
	if used != nil {
		for i, constant := range used {
			j.differentiate(j.row(i), s, constant)
		}
		return used
	}
	for constant := range constants {
		if j.differentiate(j.row(len(used)), s, constant) {
			used = append(used, constant)
		}
	}
	return used
}

// differentiate stores the derivatives by one constant in row, and reports whether any term depends on it.
func (j *jacobian) differentiate(row []float64, s *sample, constant int) (depends bool) {
	value := j.prior[constant]
	j.prior[constant] *= 1 + differenceStep
	j.prior.Predict(&j.forecast, &s.Features, s.devices) // reuses the storage that j.terms points at
	j.prior[constant] = value
	clear(row)
	for t, term := range j.terms {
		if *term != j.base[t] && j.base[t] != 0 {
			floats.AddScaled(row, (*term/j.base[t]-1)/differenceStep, j.termRows[t*len(row):][:len(row)])
			depends = true
		}
	}
	return depends
}
