package explain

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/internal/sym"
)

// A summand is a multiple of an expression.
type summand struct {
	x     *sym.Expr
	times int64
}

// total returns the value of a sum whose other terms cancel.
func (p *printer) total(x *sym.Expr) (n int64, isNumber bool) {
	const nodes = 16
	p.room = nodes
	terms, constant := p.summands(x)
	return constant, !slices.ContainsFunc(terms, func(s summand) bool { return s.times != 0 })
}

// summands collects the like terms of a chain of additions and subtractions.
func (p *printer) summands(x *sym.Expr) (terms []summand, constant int64) {
	var collect func(x *sym.Expr, times int64)
	collect = func(x *sym.Expr, times int64) {
		switch i := slices.IndexFunc(terms, func(s summand) bool { return s.x == x }); {
		case x.Op == sym.Const:
			constant += times * x.Value
		case i >= 0:
			terms[i].times += times
		case (x.Op == sym.Add || x.Op == sym.Sub) && p.name(x) == "" && p.room >= 0:
			p.room--
			collect(x.X, times)
			if x.Op == sym.Sub {
				times = -times
			}
			collect(x.Y, times)
		default:
			terms = append(terms, summand{x, times})
		}
	}
	collect(x, 1)
	return terms, constant
}

// sum writes a chain of additions and subtractions with like terms collected:
// 0 - r + k + r is k.
func (p *printer) sum(x *sym.Expr) (text string, precedence int) {
	terms, constant := p.summands(x)
	var added, subtracted []string
	put := func(times int64, factor string) {
		text := strings.TrimPrefix(strings.TrimPrefix(strconv.FormatInt(times, 10), "-")+factor, "1*")
		if times > 0 {
			added = append(added, text)
		} else if times < 0 {
			subtracted = append(subtracted, text)
		}
	}
	elided := false
	for _, term := range terms {
		factor := p.write(term.x, product)
		if factor == "..." {
			elided = true
			continue
		}
		put(term.times, "*"+factor)
	}
	if elided {
		added = append(added, "...")
	}
	put(constant, "")
	switch {
	case len(added) == 1 && len(subtracted) == 0:
		return added[0], product
	case len(subtracted) == 0 && len(added) == 0:
		return "0", operand
	case len(added) == 0:
		return "-" + strings.Join(subtracted, " - "), sum
	}
	return strings.Join(append([]string{strings.Join(added, " + ")}, subtracted...), " - "), sum
}
