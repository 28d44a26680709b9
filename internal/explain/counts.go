package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// A Count is how often a work-item does something, if it takes every branch.
type Count struct {
	Name    string `json:"name"`
	Formula string `json:"formula"`
}

// A polynomial is a sum of multiples of products of trip counts.
type polynomial []monomial

type monomial struct {
	trips string
	times float64
}

func (s polynomial) add(trips string, times float64) polynomial {
	if times == 0 {
		return s
	}
	if i := slices.IndexFunc(s, func(m monomial) bool { return m.trips == trips }); i >= 0 {
		s[i].times += times
		return s
	}
	return append(s, monomial{trips, times})
}

func (s polynomial) String() string {
	const shown = 6
	var terms []string
	for _, m := range s[:min(len(s), shown)] {
		term := strconv.FormatFloat(m.times, 'g', 6, 64) + m.trips
		terms = append(terms, strings.TrimPrefix(term, "1*"))
	}
	if len(s) > shown {
		terms = append(terms, "...")
	}
	return strings.Join(terms, " + ")
}

// operationCounts lists a kernel's operations and its accesses to global memory.
func (p *printer) operationCounts() []Count {
	var operations [len(artifact.Counts{})]polynomial
	for _, b := range p.kernel.Blocks {
		trips, times := p.repeats(b.Guard)
		for op, n := range b.Counts {
			operations[op] = operations[op].add(trips, n*times)
		}
	}
	var loads, stores polynomial
	for _, a := range p.kernel.Accesses {
		switch trips, times := p.repeats(a.Guard); a.Kind {
		case artifact.Read:
			loads = loads.add(trips, times*float64(a.Times))
		case artifact.Write:
			stores = stores.add(trips, times*float64(a.Times))
		}
	}
	counts := []Count{}
	add := func(name string, s polynomial) {
		if len(s) > 0 {
			counts = append(counts, Count{name, s.String()})
		}
	}
	for op, s := range operations {
		add(artifact.Operation(op).String(), s)
	}
	add("global_load", loads)
	add("global_store", stores)
	return counts
}

// repeats returns the product of the trip counts in a guard: the factors that are
// formulas, each after a star, and those that are numbers.
func (p *printer) repeats(guard *sym.Expr) (formulas string, number float64) {
	number = 1
	for _, c := range p.plain(guard).Conjuncts() {
		if c.Op != sym.Reached {
			continue
		}
		if trips := p.trips(c.X, c.Y); trips.Op == sym.Const {
			number *= float64(max(trips.Value, 0))
		} else {
			formulas += "*" + p.text(trips, operand)
		}
	}
	return formulas, number
}

// trips solves one of a loop's tests that are linear in its counter, rounding aside: the
// first that comes to a number, or else the first.
func (p *printer) trips(iter, again *sym.Expr) *sym.Expr {
	var first *sym.Expr
	for _, test := range again.Conjuncts() {
		low, high, extra := test.X, test.Y, int64(0)
		if test.Op == sym.Not && test.X.Op == sym.Less {
			low = test.X.Y
			high = test.X.X
			extra = 1
		} else if test.Op != sym.Less {
			continue
		}
		start, step, ok := p.line(p.Op(sym.Sub, low, high), iter)
		if !ok || step.Is(0) {
			continue
		}
		distance := p.Op(sym.Sub, p.Const(extra), start)
		if start.Op == sym.Sub && start.X.Is(0) {
			distance = p.Op(sym.Add, start.Y, p.Const(extra))
		}
		if n, isNumber := p.total(distance); isNumber && step.Op == sym.Const {
			return p.Op(sym.Div, p.Const(n+step.Value-1), step)
		}
		first = cmp.Or(first, p.Op(sym.Div, distance, step))
	}
	return cmp.Or(first, p.Op(sym.Trips, iter, again))
}

// line writes x as start + step*iter.
func (p *printer) line(x, iter *sym.Expr) (start, step *sym.Expr, ok bool) {
	const deep = 16
	switch {
	case x == iter:
		return p.Const(0), p.Const(1), true
	case x.Newest < iter.Serial, x.Op == sym.Load && x.X.Newest < iter.Serial:
		return x, p.Const(0), true
	case x.Op != sym.Add && x.Op != sym.Sub && x.Op != sym.Mul, x.Depth > deep:
		return nil, nil, false
	}
	a, da, aOK := p.line(x.X, iter)
	b, db, bOK := p.line(x.Y, iter)
	switch {
	case !aOK || !bOK:
		return nil, nil, false
	case x.Op != sym.Mul:
		return p.Op(x.Op, a, b), p.Op(x.Op, da, db), true
	}
	return p.Op(sym.Mul, a, b), p.Op(sym.Add, p.Op(sym.Mul, da, b), p.Op(sym.Mul, a, db)), da.Is(0) || db.Is(0)
}
