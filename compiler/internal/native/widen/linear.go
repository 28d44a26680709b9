package widen

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// A Term is a value times a constant. If the value is an I32, it is extended first.
type Term struct {
	Value  *ir.Value
	Signed bool
	Scale  int64
}

// A sum is an address, taken apart.
type sum struct {
	terms    []Term
	constant int64
	budget   int // of operations to look through
}

func takeApart(address *ir.Value) *sum {
	s := &sum{budget: 48}
	s.add(address, 1)
	return s
}

func (s *sum) add(v *ir.Value, scale int64) {
	s.budget--
	byConstant := len(v.Args) == 2 && v.Args[1].Op == ir.Const
	switch {
	case v.Op == ir.Const:
		s.constant += v.Int() * scale
	case v.Word() != nil:
		s.addTerm(Term{v.Word(), v.Op == ir.ConvertS, scale})
	case s.budget < 0:
		s.addTerm(Term{v, false, scale})
	case v.Op == ir.Foreign:
		s.add(v.Args[0], scale)
	case v.Op == ir.Add:
		s.add(v.Args[0], scale)
		s.add(v.Args[1], scale)
	case v.Op == ir.Sub:
		s.add(v.Args[0], scale)
		s.add(v.Args[1], -scale)
	case v.Op == ir.Mul && byConstant:
		s.add(v.Args[0], scale*v.Args[1].Int())
	case v.Op == ir.Shl && byConstant:
		s.add(v.Args[0], scale<<v.Args[1].Aux)
	default:
		s.addTerm(Term{v, false, scale})
	}
}

// addTerm keeps terms in the order in which they become known, so that partial sums leave loops.
func (s *sum) addTerm(t Term) {
	i, found := slices.BinarySearchFunc(s.terms, t, func(a, b Term) int {
		return cmp.Or(cmp.Compare(a.Value.Pin, b.Value.Pin), cmp.Compare(a.Value.ID, b.Value.ID), compareBools(a.Signed, b.Signed))
	})
	if !found {
		s.terms = slices.Insert(s.terms, i, Term{t.Value, t.Signed, 0})
	}
	s.terms[i].Scale += t.Scale
	if s.terms[i].Scale == 0 {
		s.terms = slices.Delete(s.terms, i, i+1)
	}
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// withoutAddends moves constants out of the extended words, as if those did not wrap.
// Of two accesses that are neighbours only by this reckoning, one is gigabytes out of bounds.
func (s *sum) withoutAddends() *sum {
	plain := &sum{constant: s.constant}
	for _, t := range s.terms {
		if rest, addend := t.Value.SplitConstant(); t.Value.Type == ir.I32 && addend > -1<<20 && addend < 1<<20 && (t.Signed || addend > 0) {
			t.Value = rest
			plain.constant += addend * t.Scale
		}
		plain.addTerm(t)
	}
	return plain
}
