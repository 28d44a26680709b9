package tune

import (
	"math"
	"slices"
)

// Estimates compare mixes that ran at different times, on a machine whose pace wanders
// by more than the mixes differ. A call's log time is taken to be
//
//	the pace + the mix's offset + noise,
//
// where the pace drifts quickly and offsets slowly, and a Kalman filter tracks them all.
// Only differences of offsets mean anything. They rest on the calls around each change of
// mix, and add up over all such changes: if A takes 100 us, then B 110, and later B 150 and
// then A 136, B is 10% slower, and more surely so than after the first change.
type estimates struct {
	// state has the pace at 0, and the offset of mixes[i] at i+1.
	mixes      []*mix
	state      [maxEstimated + 1]float64
	covariance [maxEstimated + 1][maxEstimated + 1]float64
	// noiseVariance is a running mean over noiseCalls.
	noiseVariance, noiseCalls float64
	// calls counts all calls.
	calls float64
}

const (
	maxEstimated = 10
	// outlier is the standard deviations beyond which a time counts no more.
	outlier = 1.5
)

// index returns where in state a mix's offset is, or 0 if it has none.
func (e *estimates) index(m *mix) int { return slices.Index(e.mixes, m) + 1 }

// insert gives a mix an index, if need be that of the slowest.
func (e *estimates) insert(m *mix) int {
	if len(e.mixes) < maxEstimated {
		e.mixes = append(e.mixes, m)
		return len(e.mixes)
	}
	offsets := e.state[1:]
	slowest := slices.Index(offsets, slices.Max(offsets))
	e.mixes[slowest] = m
	return slowest + 1
}

// restart forgets the offset at index i, and starts it from a call.
func (e *estimates) restart(i int, logTime float64) {
	const unknownVariance = 4.0
	for j := range e.covariance {
		e.covariance[i][j] = 0
		e.covariance[j][i] = 0
	}
	e.state[i] = logTime - e.state[0]
	e.covariance[i][i] = unknownVariance
}

// forget makes a mix's offset unknown, so that its next call alone sets it.
func (e *estimates) forget(m *mix) {
	i := e.index(m)
	if i > 0 {
		e.restart(i, e.state[0]+e.state[i])
	}
}

// add takes in a call, which came after so many that were not timed.
func (e *estimates) add(m *mix, seconds float64, untimed int) {
	const (
		priorCalls = 3 // the weight of usualNoise
		// A prediction with over uncertain times the noise's variance rests on about one call.
		uncertain = 1.9
	)
	if e.noiseCalls == 0 {
		e.noiseVariance = usualNoise * usualNoise
		e.noiseCalls = priorCalls
	}
	logTime := math.Log(seconds)
	i := e.index(m)
	if i == 0 {
		i = e.insert(m)
		e.restart(i, logTime)
	}
	e.drift(seconds, untimed)
	residual, variance := e.residual(i, logTime)
	// Disturbances only ever add time, so a much faster call overrules a lone slow one.
	if variance > uncertain*e.noiseVariance && residual < -2*outlier*math.Sqrt(variance) {
		e.restart(i, logTime)
		residual, variance = e.residual(i, logTime)
	}
	e.learnNoise(residual, variance)
	limit := outlier * math.Sqrt(variance)
	e.correct(i, min(max(residual, -limit), limit), variance)
}

// drift is the filter's prediction step: it adds what the state may have changed by since the last call.
func (e *estimates) drift(seconds float64, untimed int) {
	const (
		// With each call, the variance of the pace and of an offset grow by these parts of the noise's.
		paceDrift, offsetDrift = 0.1, 0.0004
		maxUntimed             = 3
		// The pace of brief calls changes most in the first warmUpCalls, as threads wake and caches fill.
		warmUpDrift, warmUpCalls = 0.05, 4
	)
	e.calls++
	e.covariance[0][0] += paceDrift * e.noiseVariance * float64(1+min(untimed, maxUntimed))
	if seconds < briefCall {
		e.covariance[0][0] += warmUpDrift / (e.calls*e.calls + warmUpCalls*warmUpCalls)
	}
	for i := range e.mixes {
		e.covariance[i+1][i+1] += offsetDrift * e.noiseVariance
	}
}

// residual returns how much a log time exceeds the prediction for the mix at index i, and the variance of that.
func (e *estimates) residual(i int, logTime float64) (residual, variance float64) {
	p := &e.covariance
	return logTime - e.state[0] - e.state[i], p[0][0] + 2*p[0][i] + p[i][i] + e.noiseVariance
}

// learnNoise moves noiseVariance towards what a residual shows, if its variance is largely noise.
func (e *estimates) learnNoise(residual, variance float64) {
	const (
		largelyNoise = 3
		// A squared residual counts up to maxSquare variances, and so averages meanSquare of them.
		maxSquare, meanSquare = 5, 0.9
		leastVariance         = minGain * minGain / 16
	)
	if variance >= largelyNoise*e.noiseVariance {
		return
	}
	e.noiseCalls = min(e.noiseCalls+1, window)
	square := min(residual*residual/variance, maxSquare)
	e.noiseVariance = max(e.noiseVariance*(1+(square-meanSquare)/e.noiseCalls), leastVariance)
}

// correct is the filter's update step, for a call of the mix at index i.
func (e *estimates) correct(i int, residual, variance float64) {
	n := len(e.mixes) + 1
	var withCall [maxEstimated + 1]float64 // each state's covariance with the call's log time
	for j := range n {
		withCall[j] = e.covariance[j][0] + e.covariance[j][i]
	}
	for j := range n {
		gain := withCall[j] / variance
		e.state[j] += gain * residual
		for k := range n {
			e.covariance[j][k] -= gain * withCall[k]
		}
	}
}

// compare returns the logarithm of a's time over b's, and its standard error.
func (e *estimates) compare(a, b *mix) (logRatio, standardError float64, ok bool) {
	i, j := e.index(a), e.index(b)
	p := &e.covariance
	variance := max(p[i][i]+p[j][j]-2*p[i][j], 0)
	return e.state[i] - e.state[j], math.Sqrt(variance), i > 0 && j > 0
}

// allowForNewShares makes a mix's offset less sure, since new shares should change its time by a
// factor. The factor is not believed before it is measured: most changes only follow noise.
func (e *estimates) allowForNewShares(m *mix, factor float64) {
	i := e.index(m)
	if i > 0 {
		change := math.Log(factor)
		e.covariance[i][i] += change * change
	}
}

// allowForShift makes the pace less sure, since it has jumped by a factor; and the offsets a
// little, since the jump may not have hit all mixes alike.
func (e *estimates) allowForShift(factor float64) {
	const unevenPart = 0.005
	change := math.Log(factor)
	e.covariance[0][0] += change * change
	for i := range e.mixes {
		e.covariance[i+1][i+1] += unevenPart * change * change
	}
}

// allowForWarmUp makes all offsets but the best mix's less sure, since those mixes ran only while
// the launch was warming up.
func (e *estimates) allowForWarmUp(best *mix) {
	const standardError = 0.2
	for i, m := range e.mixes {
		if m != best {
			e.covariance[i+1][i+1] += standardError * standardError
		}
	}
}

// estimate returns the time that a mix would take now, and the standard error of its ratio to the best mix's.
func (t *Tuner) estimate(m *mix) (seconds, standardError float64) {
	logRatio, standardError, ok := t.estimates.compare(m, t.best)
	if !ok {
		return m.seconds, math.Hypot(m.standardError(), t.best.standardError())
	}
	return t.best.seconds * math.Exp(logRatio), standardError
}

func (t *Tuner) estimatedSeconds(m *mix) float64 {
	seconds, _ := t.estimate(m)
	return seconds
}
