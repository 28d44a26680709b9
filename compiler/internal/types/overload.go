package types

import "slices"

// Overloads are resolved as in C++: each argument's conversion has a cost, and
// the winner is no worse than any rival in every argument. So mad24(size_t, int,
// int) takes ints, and min(int, uint) is ambiguous.

// A candidate is one signature that a call might mean.
type candidate struct {
	fn       *Func // nil for a builtin
	result   *Type
	params   []*Type
	variadic bool
	costs    []cost // by argument
}

func funcCandidate(fn *Func) *candidate {
	return &candidate{fn: fn, result: fn.Result, params: fn.typ.sig.params, variadic: fn.Variadic}
}

type cost uint8

const (
	exact cost = iota
	addsQualifier
	promotion
	conversion
	splat
	dubious // clang warns: a pointer of another type, or an integer for a pointer
)

func conversionCost(x Expr, t *Type) cost {
	from := x.Type()
	switch {
	case Identical(from, t):
		return exact
	case t.Kind == Int && from.Kind < Int, t.Kind == Double && from.Kind == Float:
		return promotion
	case t.Kind == Vector:
		return splat
	case from.Kind != Pointer && t.Kind != Pointer, t.Kind == Bool, isNull(x):
		return conversion
	case from.Kind != t.Kind, from.Elem.Const && !t.Elem.Const, from.Elem.Volatile && !t.Elem.Volatile:
		return dubious
	case Identical(from.Elem, t.Elem) && from.Elem.Space == t.Elem.Space:
		return addsQualifier
	case Identical(from.Elem, t.Elem):
		return promotion
	case t.Elem.Kind == Void:
		return conversion
	}
	return dubious
}

// rank fills in the costs of k, and reports whether it can take args at all.
func (c *checker) rank(args []Expr, k *candidate) bool {
	if len(args) < len(k.params) || len(args) > len(k.params) && !k.variadic {
		return false
	}
	for i, t := range k.params {
		if !convertible(args[i], t) {
			return false
		}
	}
	k.costs = make([]cost, len(args))
	for i, arg := range args {
		k.costs[i] = splat
		if i < len(k.params) {
			k.costs[i] = conversionCost(arg, k.params[i])
		}
	}
	return true
}

// beats reports whether k is a better match than rival. In a tie the program's
// own function beats a builtin.
func (k *candidate) beats(rival *candidate) bool {
	better := k.fn != nil && rival.fn == nil
	for i, mine := range k.costs {
		if mine > rival.costs[i] {
			return false
		}
		better = better || mine < rival.costs[i]
	}
	return better
}

func winner(viable []*candidate) *candidate {
	if len(viable) == 0 {
		return nil
	}
	best := viable[0]
	for _, k := range viable[1:] {
		if k.beats(best) {
			best = k
		}
	}
	for _, k := range viable {
		if k != best && !best.beats(k) {
			return nil
		}
	}
	return best
}

// resolve returns the candidate that args select, or nil and whether several fit.
func (c *checker) resolve(all []*candidate, args []Expr) (best *candidate, ambiguous bool) {
	viable := slices.DeleteFunc(all, func(k *candidate) bool { return !c.rank(args, k) })
	isDubious := func(k *candidate) bool { return slices.Contains(k.costs, dubious) }
	if slices.ContainsFunc(viable, func(k *candidate) bool { return !isDubious(k) }) {
		viable = slices.DeleteFunc(viable, isDubious)
	}
	best = winner(viable)
	if best != nil || len(viable) == 0 {
		return best, false
	}
	// A device without half or double lacks those forms, and there sqrt(1) is clear.
	for _, optional := range []Kind{Half, Double} {
		if slices.ContainsFunc(args, func(x Expr) bool { return x.Type().Scalar().Kind == optional }) {
			continue
		}
		viable = slices.DeleteFunc(viable, func(k *candidate) bool {
			return k.fn == nil && slices.ContainsFunc(k.params, func(t *Type) bool { return t.Scalar().Kind == optional })
		})
	}
	best = winner(viable)
	return best, best == nil
}
