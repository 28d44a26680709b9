package features

import (
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// usualLanes is the width of a vector, where the features depend on it.
const usualLanes = 16

// addNative counts the instructions of the native code, by how often the launch runs each part of it.
func (v *Vector) addNative(code *artifact.Native, l *region.Launch, edges map[artifact.Origin]region.Frequency) {
	row := l.Global
	if code.Grouped && v[GroupSize] > 1 {
		row = l.Local
	}
	c := counter{Vector: v, edges: edges, gang: 1}
	v[NativeRow] = 1
	if code.Scalar == nil && code.Dim >= 0 && code.Dim < len(row) {
		v[NativeRow] = float64(max(row[code.Dim], 1))
		v[NativeVectors] = float64(code.Registers)
		c.gang = min(usualLanes*v[NativeVectors], v[NativeRow])
	}
	c.add(&code.Census, visit{times: 1})
	v[NativeMasked] /= c.total
	v[NativeUneven] /= c.total
}

type counter struct {
	*Vector
	edges map[artifact.Origin]region.Frequency
	// gang is how many work-items run at once.
	gang  float64
	total float64
}

// A visit is how often a gang comes to a part, and whether the data may have kept it away, or kept it longer.
type visit struct {
	times          float64
	masked, uneven bool
}

func (c *counter) add(part *artifact.Part, at visit) {
	sum := 0.0
	for i, n := range part.Counts {
		n *= at.times
		c.Vector[Native(artifact.Instruction(i))] += n
		if artifact.Instruction(i).IsByLane() {
			n *= c.gang
		}
		sum += n
	}
	c.total += sum
	if at.masked {
		c.Vector[NativeMasked] += sum
	}
	if at.uneven {
		c.Vector[NativeUneven] += sum
	}
	for i := range part.Parts {
		c.add(&part.Parts[i], c.enter(&part.Parts[i], at))
	}
}

// enter returns the visit to a part, from that to the part around it.
func (c *counter) enter(part *artifact.Part, at visit) visit {
	edge, known := c.edges[part.Origin]
	guessed := edge.Guess != region.NoGuess
	if guessed && !part.Else {
		c.Vector[NativeGuesses] += at.times / max(c.Vector[NativeVectors], 1)
	}
	entries := edge.Entries / edge.Arrivals
	if part.Steps > 0 {
		if !known {
			entries = region.UnknownTrips
		}
		if edge.Guess == region.Halfway { // a large bound is a safeguard, and seldom near
			entries = min(entries, math.Sqrt(32*entries))
		}
		at.times *= entries / float64(part.Steps)
		at.uneven = at.uneven || guessed && part.Lanes != artifact.AllLanes
		return at
	}
	if !known {
		entries = 0.5
	}
	if part.Else {
		entries = 1 - entries
	}
	straddling := c.gang / c.Vector[NativeRow]
	switch {
	case part.Lanes == artifact.ScatteredLanes:
		entries = entries*c.gang + straddling
		at.masked = at.masked || guessed
	case part.Lanes == artifact.LeadingLanes && !known:
		entries = 1
	case part.Lanes == artifact.LeadingLanes:
		entries += straddling
	}
	at.times *= min(max(entries, 0), 1)
	return at
}
