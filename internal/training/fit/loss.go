package fit

import (
	"math"
	"slices"

	"github.com/hpart/hpart/internal/network"
	"github.com/hpart/hpart/model"
)

// tolerance is the error in log time below which an error counts as its square,
// and above which it counts as its size: a few wild times must not steer a fit.
const tolerance = 0.1

// robust returns the loss of an error in log time, and its derivative.
func robust(err float64) (loss, slope float64) {
	root := math.Sqrt(err*err + tolerance*tolerance)
	return root - tolerance, err / root
}

// timeLoss scores a network's correction by what it does to a launch. It is the sum of
//
//   - the time lost: the log of each split's measured time over the best one's,
//     weighted by how nearly the predicted times would choose that split;
//   - the error of the predicted log times, which schedulers and `explain` use, and
//     which guides the network while it would still choose far from the best split;
//   - a pull towards no correction;
//   - how unlikely each device's error is by the doubt predicted for it, which moves only that doubt.
//
// So confusing two splits that are equally fast costs nothing, and where a mix
// gains 5% if right and loses half if wrong, the network learns to avoid it.
type timeLoss struct {
	samples   []sample
	estimates []model.Forecast // of the prior alone
	settings  Settings

	forecast                      model.Forecast
	times, choice, slope, factors []float64
	// curves and doubtSlope have an entry for each device.
	curves     []model.Curve
	doubtSlope []float64
}

// evaluate returns the loss of a correction, without the pull and the doubts. It leaves the
// predicted times in l.times, and the loss's derivative by the log of each in l.slope.
func (l *timeLoss) evaluate(i int, factors []float64) float64 {
	s := &l.samples[i]
	n := len(s.splits)
	l.times = resize(l.times, n)
	l.choice = resize(l.choice, n)
	l.slope = resize(l.slope, n)
	l.forecast.Correct(&l.estimates[i], factors)
	total := 0.0
	for j := range s.splits {
		sp := &s.splits[j]
		l.times[j] = l.forecast.Seconds(sp.shares)
		predicted := math.Log(l.times[j])
		loss, slope := robust(predicted - sp.logTime)
		total += sp.weight * loss
		l.slope[j] = sp.weight * slope
		l.choice[j] = -predicted / temperature
	}
	if s.Row.Partial { // its best split is unknown
		return total
	}
	softmax(l.choice)
	lost := 0.0
	for j, p := range l.choice {
		lost += p * s.splits[j].regret
	}
	for j, p := range l.choice {
		l.slope[j] -= p * (s.splits[j].regret - lost) / temperature
	}
	return total + lost
}

// gradient stores the loss's derivative by each of the network's outputs. That of
// the predicted times is taken by differences, so that training runs the very
// formulas that the planner does and not a copy of them.
func (l *timeLoss) gradient(i int, outputs, gradient []float64) {
	s := &l.samples[i]
	l.factors = resize(l.factors, len(outputs))
	c := l.factors
	for k, x := range outputs {
		c[k] = network.Factor(x)
	}
	l.evaluate(i, c)
	l.curves = append(l.curves[:0], l.forecast.Devices...)
	join := l.forecast.Join
	l.weighDoubts(s)
	for k := range outputs {
		factor := c[k]
		c[k] *= 1 + differenceStep
		l.forecast.Correct(&l.estimates[i], c)
		c[k] = factor
		sum := 0.0
		movesTimes := l.forecast.Join != join
		for d, curve := range l.forecast.Devices {
			sum += l.doubtSlope[d] * (curve.Doubt/l.curves[d].Doubt - 1)
			curve.Doubt = l.curves[d].Doubt
			movesTimes = movesTimes || curve != l.curves[d]
		}
		for j := 0; j < len(s.splits) && movesTimes; j++ {
			sum += l.slope[j] * (l.forecast.Seconds(s.splits[j].shares)/l.times[j] - 1)
		}
		gradient[k] = l.settings.weight(s) * (sum/differenceStep + 2*l.settings.Penalty*outputs[k])
	}
}

const (
	// doubtWeight keeps the doubts from taking much of a network.
	doubtWeight = 0.1
	// An error counts as at most wildestDoubts times its doubt.
	wildestDoubts = 5
)

// weighDoubts follows evaluate. It stores in l.doubtSlope the derivative, by the logarithm of each
// device's doubt, of the negative log-likelihood of its error under a Laplace distribution.
func (l *timeLoss) weighDoubts(s *sample) {
	l.doubtSlope = resize(l.doubtSlope, len(s.devices))
	clear(l.doubtSlope)
	for j, sp := range s.splits {
		if d := slices.Index(sp.shares, 1); d >= 0 && sp.measured {
			doubts := math.Abs(math.Log(l.times[j])-sp.logTime) / l.curves[d].Doubt
			l.doubtSlope[d] = doubtWeight * (1 - min(doubts, wildestDoubts))
		}
	}
}

func resize(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }
