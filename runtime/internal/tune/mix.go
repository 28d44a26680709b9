package tune

import (
	"math"
	"slices"
)

// window is how many calls a mix remembers.
const window = 32

// A mix is a set of devices, with what was measured while just those ran. Devices
// slow each other, so times from one mix are only a first guess for another.
type mix struct {
	devices []int // ascending
	step    *Step // the latest, or nil
	// proposed has a share for each device: those that are being priced, and that adopt would
	// make a step of. Whoever reads it has set it just before.
	proposed []float64

	// The last count calls, in a ring whose next slot is next. shares and times have
	// len(devices) numbers a call.
	totals, shares, times []float64
	next, count           int
	// everTimed counts forgotten calls too.
	everTimed int

	// These are set by fit. seconds is the typical time of a call at the latest shares, and
	// noise its relative spread. Both rest on so many samples.
	lines          []line
	seconds, noise float64
	samples        int

	drifts []drift
	record record

	// losses counts the trials that the mix has lost, as challenger or as the best, since
	// relearn. lostAt is the call at which it lost the last.
	losses, lostAt int
	// balancedRatio is the factor on its time that balanced shares should have given then.
	balancedRatio float64
	// refused says that the mix has no plan.
	refused bool
	// interrupted says that a trial of the mix was ended so that one of its devices could run alone.
	interrupted bool

	// neighbours caches Tuner.neighboursOf, and price caches Config.Price.
	neighbours     []*mix
	price          float64
	chosenBySearch bool
}

func newMix(devices []int) *mix {
	n := len(devices)
	return &mix{
		devices:       devices,
		proposed:      make([]float64, n),
		lines:         make([]line, n),
		drifts:        make([]drift, n),
		record:        record{seconds: math.Inf(1)},
		balancedRatio: 1,
	}
}

func (m *mix) add(s *Sample) {
	const leastTime = 1e-9 // so that times can be divided by
	n := len(m.devices)
	if m.totals == nil {
		m.totals = make([]float64, window)
		m.shares = make([]float64, window*n)
		m.times = make([]float64, window*n)
	}
	m.totals[m.next] = s.Seconds
	for i, d := range m.devices {
		m.shares[m.next*n+i] = s.Shares[d]
		m.times[m.next*n+i] = max(s.Times[d], leastTime)
	}
	m.everTimed++
	m.next = (m.next + 1) % window
	m.count = min(m.count+1, window)
}

// A call is one that a mix remembers. shares and times have a number for each device of the mix.
type call struct {
	seconds       float64
	shares, times []float64
}

// past returns the call so many before the latest.
func (m *mix) past(age int) call {
	slot := m.slot(age)
	n := len(m.devices)
	return call{m.totals[slot], m.shares[slot*n : (slot+1)*n], m.times[slot*n : (slot+1)*n]}
}

// pastOf returns the share and the time of the mix's i-th device, in the call so many before the latest.
func (m *mix) pastOf(i, age int) (share, seconds float64) {
	at := m.slot(age)*len(m.devices) + i
	return m.shares[at], m.times[at]
}

func (m *mix) slot(age int) int { return (m.next - 1 - age + window) % window }

// forget keeps only so many of the latest calls.
func (m *mix) forget(keep int) {
	m.count = min(m.count, keep)
	clear(m.drifts)
}

// fit draws each device's line through its latest share, and finds the mix's typical time.
func (m *mix) fit(predicted []Device) {
	// Calls whose shares change the time by less than similar count too, corrected for that.
	const similar = 0.12
	for i, d := range m.devices {
		m.fitLine(i, &predicted[d])
	}
	now := finishTime(m.lines, m.past(0).shares)
	totals := make([]float64, 0, window)
	for age := range m.count {
		c := m.past(age)
		ratio := now / finishTime(m.lines, c.shares)
		if math.Abs(ratio-1) < similar {
			totals = append(totals, c.seconds*ratio)
		}
	}
	m.samples = len(totals)
	m.seconds, m.noise = summarise(totals)
}

// fitLine takes the i-th line's height from calls with about the latest share. Its slope is a
// weighted mean of the model's and of what calls with other shares show.
func (m *mix) fitLine(i int, predicted *Device) {
	// A time is off the line by callNoise of itself, and by curvature of its distance from the line's height.
	const callNoise, curvature = 0.12, 0.2
	l := &m.lines[i]
	for age := range m.count {
		share, seconds := m.pastOf(i, age)
		if share > 0 {
			l.share = share
			l.seconds = seconds
			l.measured = true
			break
		}
	}
	// The model's fixed cost is believed, unless the device beat even that.
	prior := max(1-predicted.Fixed/l.seconds, (1-predicted.Fixed/predicted.at(l.share))/2)
	l.elasticity = max(prior, minElasticity*l.share)
	m.fitHeight(i)
	sum := prior / (elasticityError * elasticityError)
	weight := 1 / (elasticityError * elasticityError)
	for age := range m.count {
		share, seconds := m.pastOf(i, age)
		if share <= 0 || near(share, l.share) {
			continue
		}
		x := share/l.share - 1
		y := seconds/l.seconds - 1
		spread := callNoise*max(1+y, 1) + curvature*math.Abs(y)
		sum += x * y / (spread * spread)
		weight += x * x / (spread * spread)
	}
	l.elasticity = min(max(sum/weight, minElasticity*l.share), 1)
	m.fitHeight(i)
}

// fitHeight sets the i-th line's seconds and noise, from the calls with about its share.
func (m *mix) fitHeight(i int) {
	l := &m.lines[i]
	heights := make([]float64, 0, window)
	for age := range m.count {
		share, seconds := m.pastOf(i, age)
		if near(share, l.share) {
			heights = append(heights, seconds*l.seconds/l.at(share))
		}
	}
	if len(heights) == 0 {
		return
	}
	// Caches take many calls to fill, so a young line is no higher than its last two calls.
	ceiling := math.Inf(1)
	if len(heights) >= 3 && m.everTimed <= settlingCalls {
		ceiling = max(heights[0], heights[1])
	}
	l.seconds, l.noise = summarise(heights)
	l.seconds = min(l.seconds, ceiling)
}

// near reports whether two shares, or two times, are about the same.
func near(a, b float64) bool {
	const factor = 1.3
	return a < factor*b && b < factor*a
}

// usualNoise stands in for the relative spread of times until there are enough to show it.
const usualNoise = 0.07

// summarise returns the median of some times, and their relative spread. It reorders them.
// Disturbances only ever add time, so of two times it returns the less.
func summarise(times []float64) (median, noise float64) {
	const (
		quartileRange = 1.35 // of a normal distribution, in standard deviations
		usualWeight   = 2
	)
	slices.Sort(times)
	n := len(times)
	median = times[(n-1)/2]
	if n > 2 {
		median = (median + times[n/2]) / 2
	}
	if n >= 4 {
		noise = (times[n-1-n/4] - times[n/4]) / median / quartileRange
	}
	weight := float64(max(n-3, 0))
	return median, (noise*weight + usualNoise*usualWeight) / (weight + usualWeight)
}

// standardError is the relative one of the mix's seconds.
func (m *mix) standardError() float64 {
	const ofMedian = 1.2 // over that of a mean
	return ofMedian * m.noise / math.Sqrt(float64(max(m.samples, 1)))
}

// joinSeconds returns what a call takes beyond its last device, as for merging.
func (m *mix) joinSeconds() float64 { return m.seconds - finishTime(m.lines, m.past(0).shares) }

// isNegligibleShare reports whether one of so many devices does too little to matter.
func isNegligibleShare(share float64, devices int) bool {
	return devices > 1 && share*float64(devices-1) < minGain
}

// isMinorShare reports whether one of so many devices has under half of an even share.
func isMinorShare(share float64, devices int) bool { return share*float64(devices) < 0.5 }

// hasIdleDevice reports whether a device's latest share is negligible.
func (m *mix) hasIdleDevice() bool {
	return slices.ContainsFunc(m.lines, func(l line) bool { return isNegligibleShare(l.share, len(m.lines)) })
}

// hasUnderusedDevice reports whether a device with a minor share would be early with half as much again. Its
// share should then grow, whatever the gain seems to be: a small share shows little but fixed costs.
func (m *mix) hasUnderusedDevice() bool {
	const more, early = 1.5, 0.9
	last := m.seconds - m.joinSeconds()
	return slices.ContainsFunc(m.lines, func(l line) bool {
		return isMinorShare(l.share, len(m.lines)) && l.at(more*l.share) < early*last
	})
}
