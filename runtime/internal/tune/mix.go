package tune

import "math"

// window is how many calls a mix remembers.
const window = 32

// A mix is a set of devices, with what was measured while just those ran. Devices
// slow each other, so times from one mix are only a first guess for another.
type mix struct {
	devices []int // ascending
	step    *Step // its latest, or nil

	// The last calls, in a ring. shares and times have len(devices) numbers a call.
	totals, shares, times []float64
	next, count           int
	// timed counts all its calls, forgotten ones too.
	timed int

	// What fit made of them:
	lines []line
	// level is the time of a call at the latest shares, known from support calls.
	level, noise float64
	support      int

	drifts []drift
	record record
	// balanced is the factor on its time that better shares should have given in its last trial.
	balanced float64
	// It has lost so many trials in a row, the last at this call.
	losses, lostAt int
	// paused says that it has once made way for one of its devices.
	impossible, paused bool
	// What searches keep: the sets near it, its price, and whether one chose it.
	steps    []*mix
	price    float64
	proposed bool
	// spare has a number for each device, for whoever needs one.
	spare []float64
}

func newMix(devices []int) *mix {
	n := len(devices)
	return &mix{devices: devices, lines: make([]line, n), drifts: make([]drift, n), spare: make([]float64, n), balanced: 1, record: record{seconds: math.Inf(1)}}
}

func (m *mix) add(s *Sample) {
	n := len(m.devices)
	if m.totals == nil {
		m.totals, m.shares, m.times = make([]float64, window), make([]float64, window*n), make([]float64, window*n)
	}
	m.totals[m.next] = s.Seconds
	for i, d := range m.devices {
		m.shares[m.next*n+i], m.times[m.next*n+i] = s.Shares[d], max(s.Times[d], tick)
	}
	m.timed++
	m.next, m.count = (m.next+1)%window, min(m.count+1, window)
}

// tick is the least time that a call can take.
const tick = 1e-9

func (m *mix) slot(age int) int { return (m.next - 1 - age + window) % window }

// past returns the call so many before the latest.
func (m *mix) past(age int) (total float64, shares, times []float64) {
	at, n := m.slot(age), len(m.devices)
	return m.totals[at], m.shares[at*n : (at+1)*n], m.times[at*n : (at+1)*n]
}

// forget keeps only the latest calls.
func (m *mix) forget(keep int) {
	m.count = min(m.count, keep)
	clear(m.drifts)
}

// fit draws each device's line through its latest share, and finds the level.
func (m *mix) fit(priors []Device) {
	for i, d := range m.devices {
		m.fitLine(i, &priors[d])
	}
	// Calls with slightly other shares count too, corrected for the difference.
	_, latest, _ := m.past(0)
	now := finish(m.lines, latest)
	var store [window]float64
	totals := store[:0]
	for age := range m.count {
		total, shares, _ := m.past(age)
		if ratio := now / finish(m.lines, shares); math.Abs(ratio-1) < 0.12 {
			totals = append(totals, total*ratio)
		}
	}
	m.support = len(totals)
	m.level, m.noise = summarise(totals)
}

// fitLine takes the line's height from calls with about the latest share, and its
// slope from the others, starting from the model's.
func (m *mix) fitLine(i int, prior *Device) {
	l := &m.lines[i]
	for age := range m.count {
		if _, shares, times := m.past(age); shares[i] > 0 {
			l.share, l.seconds, l.measured = shares[i], times[i], true
			break
		}
	}
	// The model's fixed cost is believed, unless the device beat even that.
	guess := max(1-prior.Fixed/l.seconds, (1-prior.Fixed/prior.at(l.share))/2)
	l.elasticity = max(guess, minElasticity*l.share)
	m.fitHeight(i)
	const doubt = 0.3 // of the model's elasticity
	sum, weight := guess/(doubt*doubt), 1/(doubt*doubt)
	for age := range m.count {
		_, shares, times := m.past(age)
		if x, y := shares[i]/l.share-1, times[i]/l.seconds-1; shares[i] > 0 && !near(shares[i], l.share) {
			spread := 0.12*max(1+y, 1) + 0.2*math.Abs(y) // noise, and a curve's bend
			sum, weight = sum+x*y/(spread*spread), weight+x*x/(spread*spread)
		}
	}
	l.elasticity = min(max(sum/weight, minElasticity*l.share), 1)
	m.fitHeight(i)
}

func near(a, b float64) bool { return a < 1.3*b && b < 1.3*a }

func (m *mix) fitHeight(i int) {
	l := &m.lines[i]
	var store [window]float64
	heights := store[:0]
	for age := range m.count {
		if _, shares, times := m.past(age); near(shares[i], l.share) {
			heights = append(heights, times[i]*l.seconds/l.at(shares[i]))
		}
	}
	if len(heights) > 0 {
		// Caches take many calls to fill, so a young line follows times that keep falling.
		falling := math.Inf(1)
		if len(heights) >= 3 && m.timed <= settling {
			falling = max(heights[0], heights[1])
		}
		l.seconds, l.noise = summarise(heights)
		l.seconds = min(l.seconds, falling)
	}
}

// shifted reports whether, with the latest call, a device's speed has changed.
func (m *mix) shifted() (shifted bool) {
	_, shares, times := m.past(0)
	for i := range m.lines {
		l := &m.lines[i]
		if expected := l.at(shares[i]); l.measured && near(shares[i], l.share) && max(expected, times[i]) > (m.level-m.join())/2 {
			shifted = m.drifts[i].add(times[i], expected, l.noise, m.level < fleeting) || shifted
		}
	}
	return shifted
}

// doubt is the relative standard error of the level.
func (m *mix) doubt() float64 { return 1.2 * m.noise / math.Sqrt(float64(max(m.support, 1))) }

// join returns what a call takes beyond its last device, as for merging.
func (m *mix) join() float64 {
	_, latest, _ := m.past(0)
	return m.level - finish(m.lines, latest)
}

// planned returns the shares of the mix's step, in spare.
func (m *mix) planned() []float64 {
	for i, d := range m.devices {
		m.spare[i] = m.step.Shares[d]
	}
	return m.spare
}

// damp halves a move to the shares in spare if it would undo most of the last one.
// Where devices fight over memory, times are steeper than any line.
func (m *mix) damp() {
	if m.count < 2 {
		return
	}
	_, now, _ := m.past(0)
	_, before, _ := m.past(1)
	var undone, last float64
	for i := range now {
		undone, last = undone+(now[i]-m.spare[i])*(now[i]-before[i]), last+(now[i]-before[i])*(now[i]-before[i])
	}
	if last == 0 || undone < 0.7*last || undone > 1.5*last {
		return
	}
	sum := 0.0
	for i := range now {
		m.spare[i] = (m.spare[i] + max(now[i], min(m.spare[i], ProbeShare))) / 2
		sum += m.spare[i]
	}
	for i := range now {
		m.spare[i] /= sum
	}
}
