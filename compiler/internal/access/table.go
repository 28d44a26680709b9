package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// A short loop that walks a table is taken apart, as if it had been written out:
//
//	int cell[3] = {i, left, right};
//	for (k = 0; k < 3; k++) to[k*n + cell[k]] = ...;    // to[i], to[n + left], to[2*n + right]
//
// An element at a counter's index is a choice among the table's, and a record with such a
// choice becomes one for each iteration. The operations are counted as the loop has them.

const (
	shortLoop  = 32      // iterations
	maxCopies  = 512     // records into which one loop is taken apart
	fillBudget = 100_000 // work that one kernel spends on loops that fill tables
)

// element returns the value of type t at an offset of a table, which is not constant.
func (a *analysis) element(table *object, offset *sym.Expr, t *types.Type) value {
	const widest = 4
	byCounter := a.depth > 0 && isCounted(offset)
	switch {
	case t.Kind == types.Pointer:
		return value{pointer: a.pointerAt(table, offset)}
	case byCounter && len(table.parts) > 0 && t.Scalar().IsFloat():
		return a.floatLanes(t, func(i int) *sym.Expr {
			lane := t.Scalar()
			return a.lookUp(table, a.Op(sym.Add, offset, a.Const(int64(i)*lane.Size())), floatType(lane), t.Align()%lane.Size() == 0)
		})
	case byCounter && len(table.parts) > 0 && t.Lanes() <= widest:
		return build(t, widest, func(member int64, typ sym.Type) *sym.Expr {
			return a.lookUp(table, a.Op(sym.Add, offset, a.Const(member)), typ, t.Align()%int64(max(1, typ.Bits/8)) == 0)
		})
	case t.IsInteger():
		return value{x: a.oneOf(table, t)}
	}
	return a.anything(t)
}

// isCounted reports whether an offset is made of counters, among which work-items and data only choose.
func isCounted(offset *sym.Expr) bool {
	counted := true
	offset.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
		counted = counted && x.Op != sym.Item && x.Op != sym.Load
		return x.Uses&(sym.UsesItems|sym.UsesLoad) != 0 && !x.IsCondition()
	})
	return counted
}

// lookUp returns the number at an offset of a table, as a choice among those that are known.
func (a *analysis) lookUp(table *object, offset *sym.Expr, t sym.Type, aligned bool) *sym.Expr {
	a.spend(len(table.parts))
	known := slices.DeleteFunc(slices.Clone(table.parts), func(p part) bool { return p.x == nil || p.typ != t })
	x := a.unknown(t)
	if last := len(known) - 1; aligned && last >= 0 && int64(len(known))*int64(t.Bits) == 8*table.variable.Type.Size() {
		x, known = known[last].x, known[:last]
	}
	for _, p := range slices.Backward(known) {
		x = a.Select(a.Op(sym.Equal, a.Wrap(sym.Long, offset), a.Const(p.offset)), p.x, x)
	}
	return a.shallow(x, t)
}

// pointerAt returns an element of a table of pointers, if all are known.
func (a *analysis) pointerAt(table *object, offset *sym.Expr) *pointer {
	parts := table.parts
	if len(parts) == 0 || 8*int64(len(parts)) != table.variable.Type.Size() ||
		slices.ContainsFunc(parts, func(p part) bool { return p.pointer == nil }) {
		return nil
	}
	chosen := parts[0].pointer
	for _, p := range parts[1:] {
		chosen = a.choosePointer(a.Op(sym.Equal, a.Wrap(sym.Long, offset), a.Const(p.offset)), p.pointer, chosen)
	}
	return chosen
}

// oneOf returns some element of a table, all of whose elements may be known.
func (a *analysis) oneOf(table *object, t *types.Type) *sym.Expr {
	typ, parts := intType(t), table.parts
	x := a.unknown(typ)
	unlike := func(p part) bool { return p.x == nil || p.typ != typ || p.x.Uses&sym.UsesLoad != 0 }
	if len(parts) == 0 || int64(len(parts))*t.Size() != table.variable.Type.Size() || t.Align() != t.Size() ||
		slices.ContainsFunc(parts, unlike) {
		return x
	}
	lo, hi := parts[0].x, parts[0].x
	for _, p := range parts {
		lo, hi = a.Op(sym.Min, lo, p.x), a.Op(sym.Max, hi, p.x)
	}
	return a.shallow(a.Op(sym.Min, a.Op(sym.Max, x, lo), hi), typ)
}

// unrollRecords replaces the records of a short loop, from the first on, that choose by its counter.
func (a *analysis) unrollRecords(reached *sym.Expr, first int) {
	iter, records := reached.X, a.records[first:]
	chooses := make(map[*sym.Expr]bool)
	var choosesBy func(x *sym.Expr) bool
	choosesBy = func(x *sym.Expr) bool {
		if x == nil || x.Newest < iter.Serial {
			return false
		}
		found, ok := chooses[x]
		if !ok {
			onCounter := x.Op == sym.Select && x.X.Op == sym.Equal && x.X.Uses == sym.UsesIter && slices.Contains(varying(x.X, iter), iter)
			found = onCounter || choosesBy(x.X) || choosesBy(x.Y) || choosesBy(x.Z)
			chooses[x] = found
		}
		return found
	}
	count := 0
	for _, r := range records {
		if r.Kind == artifact.Wait {
			return // the records' order would no longer tell which side of the barrier each is on
		}
		if choosesBy(r.Offset) {
			count++
		}
	}
	a.spend(len(chooses))
	if count == 0 {
		return
	}
	trips := a.fixedTrips(reached)
	if trips < 0 || count*trips > maxCopies {
		return
	}
	var written []record
	for _, r := range records {
		if !choosesBy(r.Offset) {
			written = append(written, r)
			continue
		}
		guard := a.Replace(r.Guard, iter.Serial, map[*sym.Expr]*sym.Expr{reached: a.Const(1)})
		for k := range int64(trips) + 1 {
			copied, f := r, a.inIteration(iter, a.Const(k), r.Offset, r.Size, guard)
			copied.Formulas = sym.Formulas{Offset: f[0], Size: f[1], Guard: f[2]}
			if !copied.Guard.Is(0) {
				written = append(written, copied)
			}
		}
	}
	a.records = append(a.records[:first], written...)
}

// fixedTrips returns how often a short loop comes round in every launch, or -1.
func (a *analysis) fixedTrips(reached *sym.Expr) int {
	for k := range shortLoop + 1 {
		again := a.Replace(reached.Y, reached.X.Serial, map[*sym.Expr]*sym.Expr{reached.X: a.Const(int64(k))})
		if again.Is(0) {
			return k
		}
		if !again.Is(1) {
			break
		}
	}
	return -1
}

// fillsTable reports whether a loop runs straight through, and stores in a small private array of indices.
func fillsTable(s *types.Loop) bool {
	fills, straight := false, s.Cond != nil && !s.DoWhile
	types.Inspect(s, func(n types.Node) bool {
		switch n := n.(type) {
		case *types.Break, *types.Continue, *types.Return, *types.Goto, *types.Label:
			straight = false
		case *types.Assign:
			t := n.LHS.Type()
			fills = fills || t.Space == types.Private && variable(n.LHS) == nil && (t.Scalar().IsInteger() || t.Kind == types.Pointer)
		}
		return straight
	})
	return fills && straight
}

// fill runs a short loop that fills a table, one iteration after another, and returns
// the variables as it leaves them; or nil. It leaves no other trace.
func (a *analysis) fill(s *types.Loop) []change {
	if a.fillWork <= 0 || a.unstructuredDepth > 0 || a.guard.Is(0) || !fillsTable(s) {
		return nil
	}
	mark := len(a.trail)
	guard := a.guard
	records := len(a.records)
	inline := a.inline
	a.uncounted++
	var changes []change
	for k := 0; k <= shortLoop && a.fillWork > 0; k++ {
		work := a.work
		cond := a.test(s.Cond)
		if cond.Is(0) {
			changes = a.fork(nil, mark, guard).changes
		}
		if !cond.Is(1) {
			break
		}
		a.exec(s.Body)
		if a.guard != guard {
			break
		}
		if s.Post != nil {
			a.discard(s.Post)
		}
		a.fillWork -= work - a.work
	}
	a.uncounted--
	a.undo(mark)
	a.guard = guard
	a.records = a.records[:records]
	a.inline = inline
	return changes
}
