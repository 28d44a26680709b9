package region

import "github.com/hpart/hpart/internal/arith"

// A linear is a constant plus multiples of a state's variables. Its constant and
// coefficients are finite, its terms are sorted by variable, and it is immutable.
type linear struct {
	constant int64
	terms    []term
}

type term struct {
	variable    int
	coefficient int64
}

func constant(c int64) linear { return linear{constant: c} }

func (l linear) isConstant() bool { return len(l.terms) == 0 }

// combine returns a*x + b*y, unless that is not finite.
func combine(a int64, x linear, b int64, y linear) (sum linear, ok bool) {
	ok = true
	mix := func(u, v int64) int64 {
		u, v = product(a, u), product(b, v)
		ok = ok && finite(u) && finite(v) && finite(u+v)
		return u + v
	}
	sum.constant = mix(x.constant, y.constant)
	xs, ys := x.terms, y.terms
	switch {
	case len(ys) == 0 && (a == 1 || len(xs) == 0):
		sum.terms = xs
		return sum, ok
	case len(xs) == 0 && b == 1:
		sum.terms = ys
		return sum, ok
	}
	sum.terms = make([]term, 0, len(xs)+len(ys))
	for len(xs) > 0 || len(ys) > 0 {
		var t term
		switch {
		case len(ys) == 0 || len(xs) > 0 && xs[0].variable < ys[0].variable:
			t, xs = term{xs[0].variable, mix(xs[0].coefficient, 0)}, xs[1:]
		case len(xs) == 0 || ys[0].variable < xs[0].variable:
			t, ys = term{ys[0].variable, mix(0, ys[0].coefficient)}, ys[1:]
		default:
			t = term{xs[0].variable, mix(xs[0].coefficient, ys[0].coefficient)}
			xs = xs[1:]
			ys = ys[1:]
		}
		if t.coefficient != 0 {
			sum.terms = append(sum.terms, t)
		}
	}
	return sum, ok
}

// plus returns l + c for a small c.
func (l linear) plus(c int64) linear { return linear{l.constant + c, l.terms} }

// negated returns -l.
func (l linear) negated() linear {
	n := linear{-l.constant, make([]term, len(l.terms))}
	for i, t := range l.terms {
		n.terms[i] = term{t.variable, -t.coefficient}
	}
	return n
}

// opposite returns the form that is at most 0 exactly where l is not.
func (l linear) opposite() linear { return l.negated().plus(1) }

func (l linear) coefficient(variable int) int64 {
	for _, t := range l.terms {
		if t.variable == variable {
			return t.coefficient
		}
	}
	return 0
}

// without returns l less its term in a variable.
func (l linear) without(variable int) linear {
	rest := linear{constant: l.constant}
	for _, t := range l.terms {
		if t.variable != variable {
			rest.terms = append(rest.terms, t)
		}
	}
	return rest
}

// step returns the greatest common divisor of the coefficients: all values of l
// are congruent modulo it. That of a constant is 0.
func (l linear) step() int64 {
	var g int64
	for _, t := range l.terms {
		g = arith.GCD(g, t.coefficient)
	}
	return g
}

// top returns the term with the largest coefficient.
func (l linear) top() term {
	var top term
	for _, t := range l.terms {
		if abs(t.coefficient) > abs(top.coefficient) {
			top = t
		}
	}
	return top
}

// atMost returns the form that is at most 0 where a variable is at most bound.
func atMost(variable int, bound int64) linear {
	return linear{-bound, alone(variable)}
}

var firstVariables = [...]term{{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 1}, {5, 1}, {6, 1}, {7, 1}}

// alone returns the terms of a form that is one variable.
func alone(variable int) []term {
	if variable < len(firstVariables) {
		return firstVariables[variable : variable+1 : variable+1]
	}
	return []term{{variable, 1}}
}
