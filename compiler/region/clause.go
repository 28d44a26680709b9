package region

import (
	"encoding/binary"
	"slices"
)

// A theory is a set of integer symbols, over which it builds clauses and tells
// whether they can hold together. What is not linear becomes a new symbol, which a
// clause defines as far as one can: q = x/8 is 0 <= x - 8q <= 7.
type theory struct {
	symbols []symbol
	// work is what may still be spent. When it runs out, nothing more is proved.
	work int
}

// A symbol is an integer in a range.
type symbol struct {
	interval
	definition *clause // or nil
	// operands are what it is computed from. If nonlinear is set, the definition says
	// less than it could if they were constants.
	operands  []linear
	nonlinear bool
}

// A clause says that a form is at most 0, or that all or some of its parts hold.
type clause struct {
	kind  clauseKind
	form  linear
	parts []*clause
}

type clauseKind uint8

const (
	inequality clauseKind = iota
	conjunction
	disjunction
)

var always, never = &clause{kind: conjunction}, &clause{kind: disjunction}

func allOf(parts ...*clause) *clause { return joined(conjunction, always, never, parts) }

func anyOf(parts ...*clause) *clause { return joined(disjunction, never, always, parts) }

func joined(kind clauseKind, neutral, absorbing *clause, parts []*clause) *clause {
	var kept []*clause
	for _, part := range parts {
		if part == absorbing {
			return absorbing
		}
		if part != neutral {
			kept = append(kept, part)
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return &clause{kind: kind, parts: kept}
}

// declare adds a symbol, and returns its number and its form.
func (t *theory) declare(r interval, operands ...linear) (int, linear) {
	i := len(t.symbols)
	t.symbols = append(t.symbols, symbol{interval: r, operands: operands})
	return i, linear{terms: alone(i)}
}

// some returns a value of which only the range is known.
func (t *theory) some(r interval) linear {
	if r.point() {
		return constant(r.lo)
	}
	_, form := t.declare(r)
	return form
}

func (t *theory) rangeOf(l linear) interval {
	r := interval{l.constant, l.constant}
	for _, term := range l.terms {
		r = r.add(t.symbols[term.variable].scale(term.coefficient))
	}
	return r
}

// sum returns a + c*b.
func (t *theory) sum(a linear, c int64, b linear) linear {
	if l, ok := combine(1, a, c, b); ok {
		return l
	}
	return t.some(everything)
}

// notAbove says that a <= b.
func (t *theory) notAbove(a, b linear) *clause {
	d := t.sum(a, -1, b)
	switch r := t.rangeOf(d); {
	case r.hi <= 0:
		return always
	case r.lo > 0:
		return never
	}
	return &clause{form: d}
}

func (t *theory) below(a, b linear) *clause { return t.notAbove(a.plus(1), b) }

func (t *theory) equal(a, b linear) *clause { return allOf(t.notAbove(a, b), t.notAbove(b, a)) }

func (t *theory) unequal(a, b linear) *clause { return anyOf(t.below(a, b), t.below(b, a)) }

// key returns a text that is the same for equal forms only.
func (l linear) key() string {
	key := binary.AppendVarint(make([]byte, 0, 64), l.constant)
	for _, t := range l.terms {
		key = binary.AppendVarint(binary.AppendUvarint(key, uint64(t.variable)), t.coefficient)
	}
	return string(key)
}

// symbols lists the symbols of a form.
func (l linear) symbols() []int {
	symbols := make([]int, len(l.terms))
	for i, t := range l.terms {
		symbols[i] = t.variable
	}
	return symbols
}

// A problem is what has been assumed on the way to one case.
type problem struct {
	*theory
	used  []int // the symbols that appear, each with its definition assumed
	forms []linear
	open  []*clause // disjunctions
}

// consistent reports whether some clauses may hold together, as far as so much work can
// tell. If so, it returns the symbols of the case in which they may.
func (t *theory) consistent(budget int, clauses ...*clause) (used []int, may bool) {
	all := allOf(clauses...)
	if all == never {
		return nil, false
	}
	reserve := max(0, t.work-budget)
	t.work -= reserve
	p := problem{theory: t}
	p.assume(all)
	used, may = p.search()
	t.work += reserve
	return used, may
}

func (p *problem) assume(c *clause) {
	p.work--
	if p.work < 0 {
		return
	}
	switch c.kind {
	case disjunction:
		if !slices.Contains(p.open, c) {
			p.open = append(p.open, c)
		}
	case conjunction:
		for _, part := range c.parts {
			p.assume(part)
		}
	default:
		p.forms = append(p.forms, c.form)
		for _, t := range c.form.terms {
			if slices.Contains(p.used, t.variable) {
				continue
			}
			p.used = append(p.used, t.variable)
			if definition := p.symbols[t.variable].definition; definition != nil {
				p.assume(definition)
			}
		}
	}
}

// with returns the problem with the i-th disjunction replaced by one of its parts.
func (p *problem) with(i int, part *clause) *problem {
	q := &problem{p.theory, slices.Clip(p.used), slices.Clip(p.forms), slices.Concat(p.open[:i], p.open[i+1:])}
	q.assume(part)
	return q
}

// solvable asks about the inequalities alone.
func (p *problem) solvable() bool {
	n := len(p.used)
	p.work -= len(p.forms) * n / 8
	if p.work < 0 {
		return true
	}
	s := system{bounds: make([]interval, n), rows: make([]row, len(p.forms)), work: &p.work}
	for i, v := range p.used {
		s.bounds[i] = p.symbols[v].interval
	}
	factors := make([]int64, n*len(p.forms))
	for i, form := range p.forms {
		s.rows[i] = row{-form.constant, factors[i*n:][:n]}
		for _, t := range form.terms {
			s.rows[i].factors[slices.Index(p.used, t.variable)] = -t.coefficient
		}
	}
	return s.solvable()
}

// search takes apart the disjunction that leaves the fewest cases, so that those which
// have no bearing on a contradiction do not multiply the work.
func (p *problem) search() (used []int, may bool) {
	if len(p.open) == 0 || p.work < 0 {
		return p.used, p.solvable()
	}
	var fewest []*problem
	for i, c := range p.open {
		var cases []*problem
		for _, part := range c.parts {
			if q := p.with(i, part); q.solvable() {
				cases = append(cases, q)
			}
		}
		if i == 0 || len(cases) < len(fewest) {
			fewest = cases
		}
		if len(fewest) <= 1 || p.work < 0 {
			break
		}
	}
	for _, q := range fewest {
		used, may = q.search()
		if may {
			return used, true
		}
	}
	return nil, false
}

// dependsNonlinearly reports whether some symbols are computed from the symbol v by way of a nonlinear one.
func (t *theory) dependsNonlinearly(symbols []int, v int) bool {
	type visit struct {
		symbol    int
		nonlinear bool
	}
	seen := make(map[visit]bool)
	var leads func(at visit) bool
	leads = func(at visit) bool {
		if at.symbol <= v || seen[at] {
			return at == visit{v, true}
		}
		seen[at] = true
		s := &t.symbols[at.symbol]
		return slices.ContainsFunc(s.operands, func(l linear) bool {
			return slices.ContainsFunc(l.terms, func(t term) bool { return leads(visit{t.variable, at.nonlinear || s.nonlinear}) })
		})
	}
	return slices.ContainsFunc(symbols, func(i int) bool { return leads(visit{symbol: i}) })
}
