package tune

import (
	"math"
	"slices"
)

// Standings compare mixes that ran at different times, on a machine whose pace wanders
// by more than the mixes differ. A call's log time is taken to be
//
//	the pace + the mix's rating + noise,
//
// where the pace drifts quickly and ratings slowly, and a Kalman filter tracks them all.
// Only differences of ratings mean anything. They rest on the calls around each change of
// mix, and add up over all such changes: if A takes 100 us, then B 110, and later B 150 and
// then A 136, B is 10% slower, and more surely so than after the first change.
type standings struct {
	// mixes[i] has the state at i+1. The pace is at 0.
	mixes      []*mix
	state      [maxRated + 1]float64
	covariance [maxRated + 1][maxRated + 1]float64
	// variance is that of the noise, known from so many calls.
	variance, calls float64
	// age counts all calls.
	age float64
}

const (
	maxRated = 10
	// With each call, the variance of the pace and of a rating grow by these parts of the noise's.
	paceDrift, ratingDrift = 0.1, 0.0004
	// The pace of fleeting calls changes most at first, as threads wake and caches fill.
	warmingUp = 0.05
	// wild is the standard deviations beyond which a time counts no more.
	wild = 1.5
	// unknown is the variance of a rating of which nothing is known.
	unknown = 4.0
)

// place returns where a mix's rating is, or 0 if it has none.
func (s *standings) place(m *mix) int { return slices.Index(s.mixes, m) + 1 }

// enter gives a mix a place, if need be that of the worst.
func (s *standings) enter(m *mix) int {
	if len(s.mixes) < maxRated {
		s.mixes = append(s.mixes, m)
		return len(s.mixes)
	}
	ratings := s.state[1:]
	worst := slices.Index(ratings, slices.Max(ratings))
	s.mixes[worst] = m
	return worst + 1
}

// restart forgets a rating, and starts it from a call.
func (s *standings) restart(i int, logTime float64) {
	for j := range s.covariance {
		s.covariance[i][j], s.covariance[j][i] = 0, 0
	}
	s.state[i], s.covariance[i][i] = logTime-s.state[0], unknown
}

// add takes in a call, which came after so many that were not timed.
func (s *standings) add(m *mix, seconds float64, untimed int) {
	if s.calls == 0 {
		s.variance, s.calls = usualNoise*usualNoise, 3
	}
	i, logTime, p := s.place(m), math.Log(seconds), &s.covariance
	if i == 0 {
		i = s.enter(m)
		s.restart(i, logTime)
	}
	n := len(s.mixes) + 1
	p[0][0] += paceDrift * s.variance * float64(1+min(untimed, 3))
	if s.age++; seconds < fleeting {
		p[0][0] += warmingUp / (s.age*s.age + 16)
	}
	for j := 1; j < n; j++ {
		p[j][j] += ratingDrift * s.variance
	}
	spread := func() float64 { return p[0][0] + 2*p[0][i] + p[i][i] + s.variance }
	// Disturbances only ever add time, so a much faster call overrules a lone slow one.
	if v := spread(); v > 1.9*s.variance && logTime-s.state[0]-s.state[i] < -2*wild*math.Sqrt(v) {
		s.restart(i, logTime)
	}
	total, surprise := spread(), logTime-s.state[0]-s.state[i]
	if total < 3*s.variance {
		s.calls = min(s.calls+1, window)
		s.variance = max(s.variance*(1+(min(surprise*surprise/total, 5)-0.9)/s.calls), minGain*minGain/16)
	}
	limit := wild * math.Sqrt(total)
	surprise = min(max(surprise, -limit), limit)
	var along [maxRated + 1]float64
	for j := range n {
		along[j] = p[j][0] + p[j][i]
	}
	for j := range n {
		gain := along[j] / total
		s.state[j] += gain * surprise
		for k := range n {
			p[j][k] -= gain * along[k]
		}
	}
}

// compare returns the logarithm of a's time over b's, and its standard error.
func (s *standings) compare(a, b *mix) (gap, doubt float64, ok bool) {
	i, j, p := s.place(a), s.place(b), &s.covariance
	return s.state[i] - s.state[j], math.Sqrt(max(p[i][i]+p[j][j]-2*p[i][j], 0)), i > 0 && j > 0
}

// rebalance allows for new shares, with which a mix's time should change by a factor.
// That is not believed before it is measured: most moves only follow noise.
func (s *standings) rebalance(m *mix, factor float64) {
	if i, change := s.place(m), math.Log(factor); i > 0 {
		s.covariance[i][i] += change * change
	}
}

// shake allows for a jump of the pace by a factor, which may not have hit all mixes alike.
func (s *standings) shake(factor float64) {
	const unlike = 0.005
	change := math.Log(factor)
	s.covariance[0][0] += change * change
	for i := range s.mixes {
		s.covariance[i+1][i+1] += unlike * change * change
	}
}

// distrust allows for the other mixes having run only while the launch was warming up.
func (s *standings) distrust(best *mix) {
	const doubt = 0.2
	for i, m := range s.mixes {
		if m != best {
			s.covariance[i+1][i+1] += doubt * doubt
		}
	}
}

// standing returns the time that a mix would take now, and its relative error beside the best's.
func (t *Tuner) standing(m *mix) (seconds, doubt float64) {
	if gap, doubt, ok := t.standings.compare(m, t.best); ok {
		return t.best.level * math.Exp(gap), doubt
	}
	return m.level, math.Hypot(m.doubt(), t.best.doubt())
}

// seconds returns the first result of standing.
func (t *Tuner) seconds(m *mix) float64 {
	seconds, _ := t.standing(m)
	return seconds
}
