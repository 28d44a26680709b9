package region

import "github.com/hpart/hpart/internal/sym"

// Possible reports whether a condition may hold for a work-item of some
// launch. False is a proof.
func Possible(condition *sym.Expr) bool {
	const budget = 1 << 16
	p := &prover{results: make(map[operation]linear)}
	p.work = budget
	s := &scope{prover: p}
	s.common = s
	_, may := p.consistent(budget, s.test(condition, true))
	return may
}

// inAnyLaunch returns the value of x where that depends on the launch, when none is given.
func (s *scope) inAnyLaunch(x *sym.Expr) (linear, bool) {
	switch {
	case x.Op == sym.Const:
	case x.Op == sym.Arg, x.Op == sym.Load:
		return s.some(typeRange(x.Type)), true
	case x.IsLocalID():
		return s.some(interval{0, sym.LargestGroup - 1}), true
	case x.Op <= sym.Item, x.IsGroupID():
		return s.some(interval{0, infinity}), true
	case x.CanOverflow():
		return s.keptWithin(s.value(x.X), typeRange(x.Type), s.some(everything)), true
	}
	return linear{}, false
}
