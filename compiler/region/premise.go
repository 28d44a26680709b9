package region

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// No size can prove anything about an address that the data gives. What the proof takes
// for granted there is such that a program which leans on a warp gains nothing by breaking it.

// dataPremise returns what is taken for granted about the addresses of a meeting.
func (p *prover) dataPremise(m meeting, scopes [2][]*scope) *clause {
	a, b := m.steps[0], m.steps[1]
	s, t := scopes[0][len(a.loops)], scopes[1][len(b.loops)]
	premise := allOf(s.keepsStride(a.Offset), t.keepsStride(b.Offset))
	if !p.mayBeOwn(a, b) || !p.updatesInPlace(a, b) && !p.walksOneRow(a, b) {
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
			// Rows are not taken to be apart if they overlap within one iteration, as a[lid + j] does.
			ahead := p.sum(scopes[0][depth+1].counter, -1, scopes[1][depth+1].counter)
			premise = allOf(premise, p.below(ahead, constant(2)), p.below(constant(-2), ahead))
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

// mayBeOwn reports whether two steps are where the data says in a buffer, with no sign
// that work-items take turns there or that one writes for others.
func (p *prover) mayBeOwn(a, b *step) bool {
	if !usesData(a.Offset) && !a.reachesAsFarAsDataSays() || !p.isPlain(a) || !p.isPlain(b) || a.place != b.place {
		return false
	}
	if slices.ContainsFunc(a.conditions, p.picksTurn) || slices.ContainsFunc(b.conditions, p.picksTurn) {
		return false
	}
	if a.Kind == artifact.Read && b.Kind != artifact.Read {
		a, b = b, a
	}
	// Of a write and a read, the write must be made by all who read, as it is not in
	// "if (lid == 0) a[k] = x; y = a[k]". Two writes take turns if each picks others.
	return !p.picksFewer(a, b) || b.Kind != artifact.Read && !p.picksFewer(b, a)
}

// picksTurn reports whether a condition lets other work-items through in each
// iteration, as lid == i and colour[id] == i do.
func (p *prover) picksTurn(c *sym.Expr) bool {
	if c.Op != sym.Equal || c.Uses&sym.UsesIter == 0 || p.uniform.Holds(c) {
		return false
	}
	isTurn := func(x, other *sym.Expr) bool { return !usesData(x) && other.Uses&sym.UsesIter == 0 }
	return !usesData(c) || isTurn(c.X, c.Y) || isTurn(c.Y, c.X)
}

// picksFewer reports whether a step picks work-items by a test of their index that another step lacks.
func (p *prover) picksFewer(s, other *step) bool {
	return slices.ContainsFunc(s.conditions, func(c *sym.Expr) bool {
		return c.Op != sym.Reached && !usesData(c) && c.Uses&sym.UsesIter == 0 && !p.uniform.Holds(c) && !slices.Contains(other.conditions, c)
	})
}

// walksOneRow reports whether two steps go through a row that starts at one loaded value
// and ends where the data says, as two loops from row[i] to row[i + 1] do.
func (p *prover) walksOneRow(a, b *step) bool {
	isOneStart := func(x, y *sym.Expr) bool {
		return x.Op == sym.Load && y.Op == sym.Load && x.Index == y.Index && x.X == y.X && x.X.Uses&sym.UsesIter == 0
	}
	starts := dataIn(a.Offset)
	if len(starts) != 1 || !slices.EqualFunc(starts, dataIn(b.Offset), isOneStart) {
		return false
	}
	return a.reachesAsFarAsDataSays() && b.reachesAsFarAsDataSays() && !p.hasPitchFromData(a.Offset)
}

// updatesInPlace reports whether two steps overlap for any one work-item, as in a[index[i]] += x.
func (p *prover) updatesInPlace(a, b *step) bool {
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
		return usesData(x) && x.Op != sym.Unknown
	})
	return data
}

// keepsStride says that an index such as 3*id + 1 leaves the remainder 1 by 3, whatever
// id is. It would not if it wrapped around, and landed in the buffer again.
func (s *scope) keepsStride(offset *sym.Expr) *clause {
	const vast = 1 << 30
	s.work--
	if s.work < 0 {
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
			stride = arith.GCD(stride, t.coefficient)
		} else if t.coefficient != 0 {
			rest.terms = append(rest.terms, t)
		}
	}
	if offset.Type.Bits != 32 || stride&(stride-1) == 0 {
		return always
	}
	return s.equal(s.value(offset), s.sum(rest, stride, s.some(everything)))
}
