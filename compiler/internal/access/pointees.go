package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// A loop may point a pointer at another object in each iteration:
//
//	for (...) { ...; t = from; from = to; to = t; }
//
// The loop is then followed again, with the pointer as two integers: an offset, and a
// selector that numbers one of the objects seen so far. The invariant is that a loop is
// accepted only if every pointer comes round to those objects again, or is wild.

// A loopVariable names a variable whose pointers a loop moves between objects.
type loopVariable struct {
	loop     *types.Loop
	variable *types.Var
}

// A pointeeSet lists the objects that a loopVariable has been seen to point into.
type pointeeSet struct {
	objects []*object
	wild    bool
}

// maxPointees is the most objects between which a pointer is followed.
const maxPointees = 8

// admit adds the targets of p, and reports whether all were there already.
func (r *pointeeSet) admit(p *pointer) bool {
	if p == nil {
		r.wild = true
		return false
	}
	known := len(r.objects)
	for _, t := range p.targets {
		if !slices.Contains(r.objects, t.object) {
			r.objects = append(r.objects, t.object)
			r.wild = r.wild || t.object.param < 0 && t.object.space != types.Local
		}
	}
	r.wild = r.wild || len(r.objects) > maxPointees
	return len(r.objects) == known
}

// numberOf returns the value of a selector that picks an object. That for none is 0.
func (a *analysis) numberOf(o *object) *sym.Expr {
	if o.number == 0 {
		a.numbered++
		o.number = a.numbered
	}
	return a.Const(o.number)
}

// anyPointee returns a pointer to any of some objects, made of new placeholders.
func (a *analysis) anyPointee(r *pointeeSet) *pointer {
	selector, offset := a.unknown(sym.Long), a.unknown(sym.Long)
	a.selectors[selector] = len(r.objects)
	p := new(pointer)
	for _, o := range r.objects {
		p.targets = append(p.targets, target{o, offset, a.Op(sym.Equal, selector, a.numberOf(o))})
	}
	return p
}

// takeApart returns the selector and the offset of a pointer that is not wild.
func (a *analysis) takeApart(p *pointer) (selector, offset *sym.Expr) {
	if len(p.targets) == 0 {
		return a.Const(0), a.Const(0)
	}
	first := p.targets[0].when
	selector, offset = a.Const(0), p.targets[0].offset
	retargeted := first.Op == sym.Equal && a.selectors[first.X] == len(p.targets)
	for _, t := range p.targets {
		retargeted = retargeted && t.when == a.Op(sym.Equal, first.X, a.numberOf(t.object))
		selector = a.Select(t.when, a.numberOf(t.object), selector)
		offset = a.Select(t.when, t.offset, offset)
	}
	if retargeted {
		selector = first.X
	}
	return selector, offset
}
