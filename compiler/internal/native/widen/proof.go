package widen

// The accesses for which a launch's proof of bounds counts. The region analysis, which
// makes the proof, takes a kernel to use no null pointer and no variable that was never
// set. A kernel that does must still be caught:
//
//	global int *p = wanted ? out : 0;
//	p[i] = 1;                            // the analysis sees only out[i]

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// provable returns the accesses that reach only what the region analysis expects.
func provable(f *ir.Func) map[*ir.Stmt]bool {
	var accesses []*ir.Stmt
	var steering []*ir.Value
	f.Body.Walk(func(s *ir.Stmt) {
		if s.Access != nil {
			accesses = append(accesses, s)
		}
		if s.Access != nil || s.Kind == ir.If {
			steering = append(steering, s.Args[0])
		}
	})
	values := withOperands(steering...)
	if slices.ContainsFunc(values, mayBeUnset) {
		return nil
	}
	loose := unanchored(values)
	found := map[*ir.Stmt]bool{}
	for _, s := range accesses {
		found[s] = !loose[s.Args[0]]
	}
	return found
}

func operands(v *ir.Value) []*ir.Value {
	if v.IsPhi() {
		return v.Inputs()
	}
	return v.Args
}

// withOperands returns some values and all that they are computed from, in the order of their IDs.
func withOperands(roots ...*ir.Value) (values []*ir.Value) {
	pending := slices.Clone(roots)
	seen := map[*ir.Value]bool{}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !seen[v] {
			seen[v] = true
			values = append(values, v)
			pending = append(pending, operands(v)...)
		}
	}
	slices.SortFunc(values, func(a, b *ir.Value) int { return a.ID - b.ID })
	return values
}

// mayBeUnset reports whether v is an integer or a pointer that only some paths set.
func mayBeUnset(v *ir.Value) bool {
	return v.IsPhi() && !v.Type.IsFloat() && slices.ContainsFunc(v.Inputs(), func(input *ir.Value) bool { return input.Op == ir.Undef })
}

// unanchored returns the values that on some path are not an object's address plus an offset.
func unanchored(values []*ir.Value) map[*ir.Value]bool {
	loose := map[*ir.Value]bool{}
	isLoose := func(v *ir.Value) bool {
		switch {
		case v.Op == ir.Add:
			return loose[v.Args[0]] && loose[v.Args[1]]
		case v.Op == ir.Select, v.Op == ir.MinU, v.Op == ir.MaxU:
			return loose[v.Args[len(v.Args)-2]] || loose[v.Args[len(v.Args)-1]]
		case v.IsPhi():
			return slices.ContainsFunc(v.Inputs(), func(input *ir.Value) bool { return loose[input] })
		}
		return v.Op != ir.Address
	}
	for before := -1; len(loose) > before; {
		before = len(loose)
		for _, v := range values {
			if isLoose(v) {
				loose[v] = true
			}
		}
	}
	return loose
}
