package evaluate

import (
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// OneTiming compares the model with the priors when each has timed one earlier call of
// the kernel, at the split that it chose for that call.
type OneTiming struct {
	// In SameSize that call was of the same launch. The repeat that stands for it is not scored.
	SameSize Comparison `json:"same_size"`
	// In OtherSize it was of the next smaller size, or for the smallest of the next larger.
	OtherSize Comparison `json:"other_size"`
}

// The kinds of second call.
const (
	sameSize = iota
	otherSize
	secondCallKinds
)

// A secondCall is a launch whose choices were made after one call of an earlier launch.
type secondCall struct {
	launch
	// earlier is nil if the sweep has no such launch. Choices are then those of a first call.
	earlier *launch
}

// addSecondCalls gives each of the launches its second calls.
func addSecondCalls(launches []*launch) {
	for _, l := range launches {
		unseen := *l.Example
		unseen.Row = withoutLastRepeat(l.Row)
		l.secondCalls[sameSize] = &secondCall{launch{Example: &unseen, family: l.family}, l}
		l.secondCalls[otherSize] = &secondCall{launch{Example: l.Example, family: l.family}, neighbourInSize(l, launches)}
	}
}

func withoutLastRepeat(row *sweepfile.Row) *sweepfile.Row {
	shorter := *row
	shorter.Points = slices.Clone(row.Points)
	for i := range shorter.Points {
		if p := &shorter.Points[i]; len(p.Seconds) > 1 {
			p.Seconds = p.Seconds[:len(p.Seconds)-1]
		}
	}
	return &shorter
}

// neighbourInSize returns the launch that differs from l only in having the next smaller
// size, or else the next larger, or else nil.
func neighbourInSize(l *launch, launches []*launch) *launch {
	var smaller, larger *launch
	for _, other := range launches {
		if other.Row.Program != l.Row.Program || other.Row.Memory != l.Row.Memory || other.Row.Machine.ID() != l.Row.Machine.ID() {
			continue
		}
		switch size := other.Row.Size; {
		case size < l.Row.Size && (smaller == nil || size > smaller.Row.Size):
			smaller = other
		case size > l.Row.Size && (larger == nil || size < larger.Row.Size):
			larger = other
		}
	}
	if smaller != nil {
		return smaller
	}
	return larger
}

// gains are the settings of learning from a timing. The first is the runtime's.
var gains = []model.Gain{
	model.UsualGain, {Noise: 0.2}, {Noise: 0.2, Others: 0.5},
	{}, {Others: 0.5},
	{Noise: 0.35}, {Noise: 0.35, Others: 0.5},
}

// choices returns the point that a model picks for the call, with each of the gains. If it
// picked a point that the sweep skipped for the earlier launch, there is no timing to learn from.
func (c *secondCall) choices(m *model.Model) []int {
	forecast := m.Predict(&c.Features, c.Devices())
	points := slices.Repeat([]int{c.pick(&forecast)}, len(gains))
	if c.earlier == nil {
		return points
	}
	first := m.Predict(&c.earlier.Features, c.earlier.Devices())
	ran := &c.earlier.Row.Points[c.earlier.pick(&first)]
	if !ran.Measured() {
		return points
	}
	for i, gain := range gains {
		after := forecast.AfterTiming(&first, fit.Shares(ran), lastTimes(ran), gain)
		points[i] = c.pick(&after)
	}
	return points
}

// chooseSecondCalls records the second choices of the model that is being evaluated. Unlike
// a baseline, it has only the runtime's gain.
func (f *fold) chooseSecondCalls(m *model.Model) {
	measured := filter(f.test, func(l *launch) bool { return l.simulated == "" })
	addSecondCalls(measured)
	for _, l := range measured {
		for _, c := range l.secondCalls {
			c.chosen = c.choices(m)[0]
		}
	}
}

// noteSecondCalls notes a baseline's second choices, as a setting for each gain.
func (l *launch) noteSecondCalls(name method, m *model.Model) {
	for _, c := range l.secondCalls {
		for _, point := range c.choices(m) {
			c.note(name, point)
		}
	}
}

// lastTimes returns each device's time in the last repeat of a measured point, or 0 if it has none.
func lastTimes(p *sweepfile.Point) []float64 {
	times := make([]float64, len(p.Split))
	if only := p.Only(); only >= 0 {
		times[only] = p.Seconds[len(p.Seconds)-1]
		return times
	}
	for d, use := range p.Devices[:min(len(p.Devices), len(times))] {
		if len(use.Seconds) > 0 {
			times[d] = use.Seconds[len(use.Seconds)-1]
		}
	}
	return times
}

func compareAfterTiming(launches []*launch) *OneTiming {
	var same, other []*launch
	for _, l := range launches {
		same = append(same, &l.secondCalls[sameSize].launch)
		other = append(other, &l.secondCalls[otherSize].launch)
	}
	return &OneTiming{SameSize: compare(same), OtherSize: compare(other)}
}
