package access

import (
	"maps"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// The steps of a kernel are its records in the order of the source, with barriers and
// local memory among them. Package region proves from them that no work-item relies on
// another running in step. The invariant is that every access to shared memory has a
// step, and that every barrier's step is a barrier whenever its guard holds.

// barrier follows a call that all work-items of a group make together.
func (a *analysis) barrier(tok int) {
	a.seesGroups = true
	a.count(artifact.Barrier, 1)
	a.wait(tok)
}

// wait records that no work-item goes on until all have come. An unstructured region's statements
// have no known order, so a barrier there orders nothing.
func (a *analysis) wait(tok int) {
	if a.unstructuredDepth == 0 {
		nothing := a.Const(0)
		where := sym.Formulas{Offset: nothing, Size: nothing, Guard: a.guard}
		a.records = append(a.records, record{Access: artifact.Access{Kind: artifact.Wait, Formulas: where}, tok: tok})
	}
}

// A stepList gathers steps.
type stepList struct {
	*analysis
	steps  []artifact.Step
	locals []*object
	// repeats counts the steps since the last barrier.
	repeats map[artifact.Step]int
}

// stepsOf turns the records of a kernel, as it was followed, into steps.
func (a *analysis) stepsOf(f *types.Func, records []record) (steps []artifact.Step, locals []string) {
	l := &stepList{analysis: a, repeats: make(map[artifact.Step]int)}
	escaped := a.escapedMemory(f)
	for _, r := range records {
		switch {
		case r.Guard.Is(0):
		case r.Kind == artifact.Wait:
			l.steps = append(l.steps, artifact.Step{Kind: r.Kind, Pos: a.position(r.tok), Formulas: r.Formulas})
			clear(l.repeats)
		case r.object != nil:
			l.add(r)
		default:
			for _, r.object = range escaped {
				if a.mayReach(f, r, r.object) {
					l.add(r)
				}
			}
		}
	}
	for _, o := range l.locals {
		locals = append(locals, o.variable.Name)
	}
	return l.steps, locals
}

// escapedMemory returns the buffers and the local memory to which a wild pointer may point.
func (a *analysis) escapedMemory(f *types.Func) []*object {
	objects := slices.Clone(a.params)
	for _, v := range f.Locals {
		if v.Type.Space == types.Local {
			objects = append(objects, a.objects[v])
		}
	}
	return slices.DeleteFunc(objects, func(o *object) bool { return o == nil || !o.escaped })
}

func (l *stepList) add(r record) {
	o := r.object
	// Without a fence, a work-item cannot count on reading even the pixels that it wrote itself.
	if r.Size.Is(0) || o.variable.Type.Kind == types.Image && !l.fences {
		return
	}
	s := artifact.Step{Kind: r.Kind, Memory: o.param, Commutes: r.commutes, Formulas: r.Formulas}
	s.Ordered = r.Volatile && r.Kind != artifact.Atomic || l.fences
	s.Guard = l.Op(sym.And, s.Guard, l.asStated(r))
	if o.param < 0 {
		if !slices.Contains(l.locals, o) {
			l.locals = append(l.locals, o)
		}
		s.Memory = len(l.params) + slices.Index(l.locals, o)
	}
	// One repeat of a write may undo another work-item's, and more add nothing.
	l.repeats[s]++
	if l.repeats[s] > 2 || r.Kind == artifact.Read && l.hasRead(s) {
		return
	}
	s.Pos = l.position(r.tok)
	l.steps = append(l.steps, s)
}

// hasRead reports whether the same place has been read since the last barrier,
// in the same iteration and under no more conditions.
func (l *stepList) hasRead(s artifact.Step) bool {
	const links = 8
	if l.repeats[s] > 1 {
		return true
	}
	for range links {
		switch {
		case s.Guard.Is(1), s.Guard.Op == sym.Reached, s.Guard.Op == sym.And && s.Guard.Y.Op == sym.Reached:
			return false
		case s.Guard.Op == sym.And:
			s.Guard = s.Guard.X
		default:
			s.Guard = l.Const(1)
		}
		if l.repeats[s] > 0 {
			return true
		}
	}
	return false
}

// asStated returns the condition that an access keeps to the regions of its pragmas.
func (a *analysis) asStated(r record) *sym.Expr {
	var inside *sym.Expr
	for _, s := range r.object.stated {
		if s.kind != r.Kind {
			continue
		}
		end := a.Op(sym.Add, r.Offset, r.Size)
		overlaps := a.Op(sym.And, a.Op(sym.Less, s.start, end), a.Op(sym.Less, r.Offset, s.end))
		if inside != nil {
			overlaps = a.Op(sym.Or, inside, overlaps)
		}
		inside = overlaps
	}
	if inside == nil {
		return a.Const(1)
	}
	return inside
}

// A derivation says that an Unknown is computed from some expressions and nothing else.
type derivation struct {
	unknown *sym.Expr
	from    []*sym.Expr
}

func (a *analysis) derive(unknown *sym.Expr, from ...*sym.Expr) {
	if a.unstructuredDepth == 0 {
		a.derivations = append(a.derivations, derivation{unknown, from})
	}
}

// derivedUniform returns the Serials of the Unknowns that a whole work-group shares.
// It takes all that are derived to be uniform, and drops those that turn out not to be.
func (a *analysis) derivedUniform() map[int32]bool {
	uniform := make(map[int32]bool)
	for _, d := range a.derivations {
		uniform[d.unknown.Serial] = true
	}
	const rounds = 16
	for round, dropped := 0, true; dropped; round++ {
		if round == rounds {
			return nil
		}
		dropped = false
		u := sym.Uniformity{Unknowns: uniform}
		for _, d := range a.derivations {
			if uniform[d.unknown.Serial] && slices.ContainsFunc(d.from, func(x *sym.Expr) bool { return !u.Holds(x) }) {
				delete(uniform, d.unknown.Serial)
				dropped = true
			}
		}
	}
	return uniform
}

// uniformUnknowns returns those of derivedUniform that are in steps.
func (a *analysis) uniformUnknowns(steps []artifact.Step) []int32 {
	uniform := a.derivedUniform()
	used, seen := make(map[int32]bool), make(map[*sym.Expr]bool)
	for _, s := range steps {
		s.Walk(seen, func(x *sym.Expr) bool {
			if x.Op == sym.Unknown && uniform[x.Serial] {
				used[x.Serial] = true
			}
			return x.Uses&sym.UsesUnknown != 0
		})
	}
	return slices.Sorted(maps.Keys(used))
}
