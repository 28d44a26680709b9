// Package uniform says of each value whether it is the same for all of a gang's
// work-items, steps evenly from one to the next, or varies; and of each branch
// whether they all take it together.
//
// A shape holds for the lanes that are active where the value is made. So in
//
//	for (k = 0; k < a[i]; k++) sum += b[k];
//
// k is uniform inside the loop, and varies once lanes that left at different times meet again.
package uniform

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// Lanes says which work-items a gang holds: 0 to 2 for neighbours along that dimension.
type Lanes int

// The other gangs.
const (
	One        Lanes = -1 // a single work-item
	WholeGroup Lanes = -2
	Stretch    Lanes = -3 // neighbours that differ only in ir.Along
)

// Info is the result of the analysis.
type Info struct {
	Lanes    Lanes
	shapes   []Shape // by the value's ID
	diverges map[*ir.Stmt]bool
}

// Analyze starts from the hope that everything is uniform, and gives up what it must.
// live says which results ir.Prune has left. Every pure value gets a shape, since a later pass may make it again.
func Analyze(f *ir.Func, live []bool, lanes Lanes) *Info {
	in := &Info{Lanes: lanes, shapes: make([]Shape, len(f.Values)), diverges: map[*ir.Stmt]bool{}}
	for round, changed := 0, true; changed; round++ {
		changed = round == 0
		for id, v := range f.Values {
			if live != nil && !live[id] && v.Op == ir.Result {
				continue
			}
			shape := in.compute(v, round)
			if round > 0 && v.IsPhi() {
				shape = meet(shape, in.shapes[id])
			}
			changed = changed || shape != in.shapes[id]
			in.shapes[id] = shape
		}
		before := len(in.diverges)
		in.findDivergence(f.Body, nil)
		changed = changed || len(in.diverges) > before
	}
	return in
}

// Extend analyses the values that were made since.
func (in *Info) Extend(f *ir.Func) {
	for _, v := range f.Values[len(in.shapes):] {
		in.shapes = append(in.shapes, in.compute(v, 1))
	}
}

// Of returns the shape of a value.
func (in *Info) Of(v *ir.Value) Shape { return in.shapes[v.ID] }

// Diverges reports whether lanes may disagree on an If, or arrive at the end of a Block apart.
func (in *Info) Diverges(s *ir.Stmt) bool { return in.diverges[s] }

// IsUneven reports whether lanes may leave a loop at different times.
func (in *Info) IsUneven(loop *ir.Stmt) bool {
	return slices.ContainsFunc(loop.Exits(), func(jump *ir.Stmt) bool { return in.Diverges(jump.Target) })
}

func (in *Info) compute(v *ir.Value, round int) Shape {
	switch {
	case in.Lanes == One:
		return Shape{}
	case v.Op == ir.Lane, v.Op == ir.Along, (v.Op == ir.Item || v.Op == ir.LocalID) && v.Aux == uint64(in.Lanes):
		return Shape{Stride: 1}
	case (v.Op == ir.Item || v.Op == ir.LocalID) && in.Lanes == WholeGroup:
		return varies
	case v.IsPhi() && v.Def.Kind == ir.Loop && round == 0:
		return in.Of(v.Def.Args[v.Aux])
	case v.IsPhi():
		return in.merge(v)
	case v.Op == ir.Result:
		for _, arg := range v.Def.Args {
			if !in.Of(arg).Uniform() {
				return varies
			}
		}
		if v.Def.Kind == ir.Atomic || v.Def.Kind == ir.ReadImage {
			return varies
		}
		return Shape{}
	}
	var args [3]Shape
	for i, arg := range v.Args {
		args[i] = in.Of(arg)
	}
	return transfer(v, args[:len(v.Args)])
}

// merge returns the shape of a result of a Block or Loop.
func (in *Info) merge(v *ir.Value) (shape Shape) {
	var first *ir.Value
	apart := false // lanes bring different values, or one value at different times
	for i, input := range v.Inputs() {
		if input.Op == ir.Undef {
			continue
		}
		if first == nil {
			first, shape = input, in.Of(input)
		}
		shape = meet(shape, in.Of(input))
		apart = apart || in.diverges[v.Def] && (input != first || LeavesLoop(v.Def.Jumps[i]))
	}
	switch {
	case !apart:
		return shape
	case v.Type == ir.I32 || v.Type == ir.I64:
		return meet(shape, Shape{Mostly, shape.Stride})
	}
	return varies
}

// LeavesLoop reports whether there is a Loop between a Jump and its target.
func LeavesLoop(jump *ir.Stmt) bool {
	for s := jump.Parent; s != jump.Target; s = s.Parent {
		if s.Kind == ir.Loop {
			return true
		}
	}
	return false
}

// findDivergence marks a Block if a jump to it passes a place where other lanes may
// be waiting. Inner Blocks come first, since lanes may wait at their ends.
func (in *Info) findDivergence(s, parent *ir.Stmt) {
	s.Parent = parent
	if s.Kind == ir.If && !in.Of(s.Args[0]).Uniform() {
		in.diverges[s] = true
	}
	for _, inner := range s.Body {
		in.findDivergence(inner, s)
	}
	for _, jump := range s.Jumps {
		for passed := jump.Parent; passed != s && !in.diverges[s]; passed = passed.Parent {
			if in.diverges[passed] {
				in.diverges[s] = true
			}
		}
	}
}
