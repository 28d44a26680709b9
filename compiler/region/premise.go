package region

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/sym"
)

// No size can prove anything about an address that the data gives. What the proof takes
// for granted there is such that a program which leans on a warp gains nothing by breaking it.

// dataPremise returns what is taken for granted about the addresses of a meeting.
func (p *prover) dataPremise(m meeting, scopes [2][]*scope) *clause {
	a, b := m.steps[0], m.steps[1]
	s, t := scopes[0][len(a.loops)], scopes[1][len(b.loops)]
	premise := allOf(s.keepsStride(a.Offset), t.keepsStride(b.Offset))
	if !p.updatesInPlace(a, b) {
		return premise
	}
	// Work-items in step that update one element lose all updates but one. So those
	// that take their elements from different data are taken to have different elements,
	// and a pitch or a length that is read from a buffer to keep rows apart.
	if p.hasPitchFromData(a.Offset) {
		return never
	}
	for depth, loop := range a.loops {
		if usesData(loop.Y) && b.isIn(loop) && !usesData(a.Offset) {
			premise = allOf(premise, p.equal(scopes[0][depth+1].counter, scopes[1][depth+1].counter))
		}
	}
	here, there := dataIn(a.Offset), dataIn(b.Offset)
	if len(here) != len(there) {
		return premise
	}
	for i, x := range here {
		switch y := there[i]; {
		case x.Op == sym.Load && y.Op == sym.Load:
			premise = allOf(premise, p.equal(s.value(x.X), t.value(y.X)), p.equal(s.value(x), t.value(y)))
		case !p.uniform.Holds(x):
			return never
		}
	}
	return premise
}

// updatesInPlace reports whether two steps overlap for any one work-item, as
// in a[index[i]] += x, in a buffer, and with no sign that work-items take turns.
func (p *prover) updatesInPlace(a, b *step) bool {
	if !usesData(a.Offset) && !a.reachesAsFarAsDataSays() || !p.isPlain(a) || !p.isPlain(b) || a.place != b.place {
		return false
	}
	picksTurn := func(c *sym.Expr) bool {
		return c.Op == sym.Equal && c.Uses&sym.UsesIter != 0 && !usesData(c) && !p.uniform.Holds(c)
	}
	// So do two steps that each pick other work-items, as lid%2 == 0 and lid%2 == 1 do.
	picksOthers := func(s, other *step) bool {
		return slices.ContainsFunc(s.conditions, func(c *sym.Expr) bool {
			return c.Op != sym.Reached && !usesData(c) && c.Uses&sym.UsesIter == 0 && !p.uniform.Holds(c) && !slices.Contains(other.conditions, c)
		})
	}
	if slices.ContainsFunc(a.conditions, picksTurn) || slices.ContainsFunc(b.conditions, picksTurn) || picksOthers(a, b) && picksOthers(b, a) {
		return false
	}
	own := func(s *step) (offset, size linear) {
		scopes, _ := p.enter(meeting{steps: [2]*step{s, s}}, nil)
		inner := scopes[0][len(s.loops)]
		return inner.value(s.Offset), inner.value(s.Size)
	}
	aStart, aSize := own(a)
	bStart, bSize := own(b)
	return a.Offset == b.Offset || p.overlap(p.sum(aStart, -1, bStart), aSize, bSize) == always
}

// reachesAsFarAsDataSays reports whether a step's address moves in a loop that data ends.
func (s *step) reachesAsFarAsDataSays() bool {
	return slices.ContainsFunc(s.loops, func(loop *sym.Expr) bool { return usesData(loop.Y) && s.Offset.Newest >= loop.X.Serial })
}

// hasPitchFromData reports whether an address multiplies what differs between work-items
// by a value from a buffer that is the same for all.
func (p *prover) hasPitchFromData(offset *sym.Expr) (found bool) {
	isPitch := func(pitch, row *sym.Expr) bool {
		return pitch.Uses&sym.UsesLoad != 0 && p.uniform.Holds(pitch) && !p.uniform.Holds(row)
	}
	offset.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
		found = found || x.Op == sym.Mul && (isPitch(x.X, x.Y) || isPitch(x.Y, x.X))
		return x.Op != sym.Load && !x.IsCondition()
	})
	return found
}

// dataIn lists the loaded and unknown values of which an address is made.
func dataIn(offset *sym.Expr) []*sym.Expr {
	var data []*sym.Expr
	offset.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
		if x.IsCondition() || x.Op == sym.Trips {
			return false
		}
		if x.Op == sym.Load || x.Op == sym.Unknown {
			data = append(data, x)
		}
		return usesData(x)
	})
	return data
}

// keepsStride says that an index such as 3*id + 1 leaves the remainder 1 by 3, whatever
// id is. It would not if it wrapped around, and landed in the buffer again.
func (s *scope) keepsStride(offset *sym.Expr) *clause {
	const vast = 1 << 30
	if s.work--; s.work < 0 {
		return always
	}
	switch offset.Op {
	case sym.Add, sym.Mul:
		return allOf(s.keepsStride(offset.X), s.keepsStride(offset.Y))
	case sym.Wrap:
	default:
		return always
	}
	index := s.value(offset.X)
	rest := constant(int64(int32(index.constant)))
	var stride int64
	for _, t := range index.terms {
		t.coefficient = int64(int32(t.coefficient))
		if r := s.symbols[t.variable].interval; r.hi-r.lo >= vast {
			stride = gcd(stride, t.coefficient)
		} else if t.coefficient != 0 {
			rest.terms = append(rest.terms, t)
		}
	}
	if offset.Type.Bits != 32 || stride&(stride-1) == 0 {
		return always
	}
	return s.equal(s.value(offset), s.sum(rest, stride, s.some(everything)))
}
