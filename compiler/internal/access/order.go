package access

// C leaves open the order in which the operands of most operators are evaluated,
// and compilers differ. The analysis follows them from left to right. If one
// changes a variable that another reads or changes, it starts again, and does
// not follow that variable:
//
//	out[next(&i)] = in[next(&i)];    // either call may come first: i is unknown

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
)

// A use is a read or a change of some bytes of a private variable.
type use struct {
	object     *object
	start, end int64
	gone       *frame // the object's at the time; it differs once the variable has ended
}

// An order holds the uses made inside the operators that are being evaluated.
type order struct {
	frame          *frame // of the innermost operator; nil if there is none
	reads, changes []use
	// contested has, for each operator, the variables whose values depend on the order of its operands.
	contested map[types.Node][]*object
}

// A boundary is the length of each list of an order at the start of an operand.
type boundary struct{ reads, changes int }

func (o *order) boundary() boundary { return boundary{len(o.reads), len(o.changes)} }

// noteUse adds a use to list, if another operand could reach the same variable.
func (a *analysis) noteUse(list *[]use, o *object, start, end int64) {
	if a.order.frame != nil && o.frozen == 0 && (o.variable.AddrTaken || a.frame == a.order.frame) {
		*list = append(*list, use{o, start, end, o.gone})
	}
}

// evalOperands follows the operands of the operator at, which may run in any order.
func (a *analysis) evalOperands(at types.Node, operands ...types.Expr) []value {
	values := make([]value, len(operands))
	a.inAnyOrder(at, len(operands), func(i int) { values[i] = a.eval(operands[i]) })
	return values
}

// evalInits is evalOperands for the entries of an initialiser.
func (a *analysis) evalInits(inits []types.Init) []value {
	values := make([]value, len(inits))
	if len(inits) > 0 {
		a.inAnyOrder(inits[0].Value, len(inits), func(i int) { values[i] = a.eval(inits[i].Value) })
	}
	return values
}

// inAnyOrder calls operand for each of the n operands of at, perhaps more than once.
func (a *analysis) inAnyOrder(at types.Node, n int, operand func(i int)) {
	if n == 1 {
		operand(0)
		return
	}
	outer := a.order.frame
	a.order.frame = a.frame
	for !a.tryOperands(at, n, operand) {
	}
	a.order.frame = outer
	if outer == nil {
		a.order.reads = a.order.reads[:0]
		a.order.changes = a.order.changes[:0]
	}
}

// tryOperands follows the operands from left to right. If it finds more contested
// variables, it takes back what it has followed and returns false.
func (a *analysis) tryOperands(at types.Node, n int, operand func(i int)) bool {
	contested := a.order.contested[at]
	for _, o := range contested {
		a.forget(o)
		o.frozen++
	}
	e, mark, records := a.enter(), len(a.trail), len(a.records)
	boundaries := make([]boundary, 0, 4)
	jumps, accesses := -1, -1 // the operand that does so, or n if several do
	for i := range n {
		boundaries = append(boundaries, a.order.boundary())
		jumpsBefore, recordsBefore := len(a.jumps), len(a.records)
		operand(i)
		if len(a.jumps) > jumpsBefore {
			jumps = soleOperand(jumps, i, n)
		}
		if len(a.records) > recordsBefore {
			accesses = soleOperand(accesses, i, n)
		}
	}
	for _, o := range contested {
		o.frozen--
	}
	if jumps >= 0 && (accesses >= 0 && accesses != jumps || jumps == n || a.guard.Is(0)) {
		a.refuse(at.Range().Start, "a jump out of an operand, which may come before or after the other operands")
	}
	found := a.findContested(append(boundaries, a.order.boundary()))
	if len(found) == 0 {
		return true
	}
	if a.order.contested == nil {
		a.order.contested = make(map[types.Node][]*object)
	}
	a.order.contested[at] = append(contested, found...)
	a.undo(mark)
	a.guard = e.guard
	a.jumps = a.jumps[:e.jumps]
	a.records = a.records[:records]
	return false
}

func soleOperand(earlier, i, n int) int {
	if earlier >= 0 {
		return n
	}
	return i
}

// findContested returns the variables that one operand changes and another uses.
// Operand i made the uses from boundaries[i] to boundaries[i+1].
func (a *analysis) findContested(boundaries []boundary) (found []*object) {
	first, last := boundaries[0], boundaries[len(boundaries)-1]
	if first.changes == last.changes {
		return nil
	}
	type change struct {
		start, end int64
		operand    int
	}
	changes := make(map[*object][]change)
	check := func(uses []use, operand int) {
		for _, u := range uses {
			overlaps := func(c change) bool { return c.operand != operand && c.start < u.end && u.start < c.end }
			if slices.ContainsFunc(changes[u.object], overlaps) {
				found = append(found, u.object)
				delete(changes, u.object)
			}
		}
	}
	for i, end := range boundaries[1:] {
		for _, u := range a.order.changes[boundaries[i].changes:end.changes] {
			c := change{u.start, u.end, i}
			if u.gone == u.object.gone && !slices.Contains(changes[u.object], c) {
				changes[u.object] = append(changes[u.object], c)
			}
		}
	}
	for i, end := range boundaries[1:] {
		check(a.order.reads[boundaries[i].reads:end.reads], i)
		check(a.order.changes[boundaries[i].changes:end.changes], i)
	}
	return found
}
