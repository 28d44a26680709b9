// Package widen decides how a gang of work-items reaches memory: along which
// dimension it lies, which accesses go together, and which are plain vector moves.
package widen

import (
	"fmt"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// maxStride is the widest step between lanes that counts as even. It keeps a gang within abi.MaxProvedSize's margin.
const maxStride = 4096

// Way is how an access is made.
type Way uint8

// The ways.
const (
	Once   Way = iota // one scalar access serves the gang
	Even              // lanes lie Stride apart
	Uneven            // a gather or scatter, unless a test finds lanes Stride apart
)

// A Route is the address of an access: Base, plus Terms that differ between lanes.
type Route struct {
	Way Way
	// Base counts from the start of the access's object if it has only one, and else from zero.
	Base   *ir.Value
	Terms  []Term
	Stride int64
	// Index, if set, is a last term that is the only one to change in the loop around a Once.
	Index *Term
	// Nudge is a small constant in the offset, without which neighbouring accesses have the same one.
	Nudge int64
	// Prefetch goes with an Even access.
	Prefetch Prefetch
	// Near says that the lanes of an Uneven access may well lie close together. Hasten sets it, and Prefetch.
	Near bool
	// Safe says that the address cannot leave its object.
	Safe bool
	// Provable says that it needs no check if the launch has proved its buffer's bounds.
	Provable bool
}

func (r *Route) String() string {
	switch {
	case r.Way == Once:
		return "once for the gang"
	case r.Way == Even:
		return fmt.Sprintf("lanes %d bytes apart", r.Stride)
	case r.Stride != 0:
		return fmt.Sprintf("by lane, unless they are %d bytes apart", r.Stride)
	}
	return "by lane"
}

// Routes returns the route of each access.
func Routes(f *ir.Func, shapes *uniform.Info) map[*ir.Stmt]*Route {
	routes := map[*ir.Stmt]*Route{}
	covered := provable(f)
	f.Body.Walk(func(s *ir.Stmt) {
		if s.Access != nil {
			routes[s] = route(f, shapes, s)
			routes[s].Provable = covered[s] && !s.Access.Speculative
		}
	})
	shapes.Extend(f)
	return routes
}

// Start returns the address of an object's first byte.
func Start(f *ir.Func, o *ir.Object) *ir.Value {
	switch o.Space {
	case ir.Buffer:
		return f.Of(ir.Start, o)
	case ir.Private:
		gang := f.Typed(ir.ConvertU, ir.I64, f.Leaf(ir.Gang, ir.I32, 0))
		return f.Op(ir.Add, f.Leaf(ir.Frame, ir.I64, 0), f.OpInt(ir.Mul, gang, o.Offset))
	}
	return f.Of(ir.Address, o)
}

func route(f *ir.Func, shapes *uniform.Info, s *ir.Stmt) *Route {
	address := takeApart(s.Args[0])
	if len(s.Access.Objects) == 1 {
		address.budget = 8
		address.add(Start(f, s.Access.Objects[0]), -1)
		shapes.Extend(f)
	}
	r := &Route{Base: f.Int(ir.I64, address.constant)}
	shape := shapeOf(shapes, address)
	shared := shapes.Of(s.Args[0]).Uniform() // also if its terms step, and cancel
	if shared && s.Kind == ir.Load && len(s.Access.Objects) == 1 && hasOwnBase(s) {
		r.Index = loopIndex(s, address.terms)
	}
	for _, t := range address.terms {
		if r.Index != nil && t == *r.Index {
			continue
		}
		if !shared && !shapes.Of(t.Value).Uniform() {
			r.Terms = append(r.Terms, t)
			continue
		}
		extension := ir.ConvertU
		if t.Signed {
			extension = ir.ConvertS
		}
		r.Base = f.Op(ir.Add, r.Base, f.OpInt(ir.Mul, f.Typed(extension, ir.I64, t.Value), t.Scale))
	}
	if nudge := address.withoutAddends().constant; nudge > -maxStride && nudge < maxStride {
		r.Nudge = nudge
	}
	r.Safe = isSafe(address, s.Access)
	if isEven(shape, s) {
		r.Stride = shape.Stride
	}
	switch {
	case shared && (s.Kind != ir.Store || shapes.Of(s.Args[1]).Uniform()):
		r.Way = Once
	case shape.Kind == uniform.Steps && r.Stride != 0:
		r.Way = Even
	default:
		r.Way = Uneven
		for i, t := range r.Terms {
			if t.Value.Type == ir.I64 && ir.Bound(t.Value) <= math.MaxInt32 {
				r.Terms[i].Value = f.Typed(ir.ConvertU, ir.I32, t.Value)
			}
		}
	}
	return r
}

// Hasten adds to routes what makes them quicker to run, but slower to build.
func Hasten(f *ir.Func, shapes *uniform.Info, routes map[*ir.Stmt]*Route) {
	addPrefetches(f, routes)
	for s, r := range routes {
		r.Near = r.Way == Uneven && followsPlace(shapes, s.Args[0])
	}
}

// followsPlace reports whether an address differs between lanes only by a formula of their places, and not by data or by their past.
func followsPlace(shapes *uniform.Info, address *ir.Value) bool {
	return !slices.ContainsFunc(withOperands(address), func(v *ir.Value) bool {
		return v.Op == ir.Result && v.Def.Kind != ir.Block && shapes.Of(v).Kind == uniform.Varies
	})
}

// hasOwnBase reports whether an access adds to its object's address, and not to a pointer that a loop moves on.
func hasOwnBase(s *ir.Stmt) bool {
	return slices.ContainsFunc(takeApart(s.Args[0]).terms, func(t Term) bool { return t.Value.Op == ir.Address })
}

// loopIndex returns the last of the terms, if it alone changes in the loop around an access.
func loopIndex(s *ir.Stmt, terms []Term) *Term {
	loop := s.Loop()
	changes := func(t Term) bool { return t.Value.Pin >= loop.Seq }
	if last := len(terms) - 1; loop != nil && last >= 0 && slices.IndexFunc(terms, changes) == last && terms[last].Scale > 0 {
		return &terms[last]
	}
	return nil
}

// isEven reports whether an access whose address has that shape can do without an offset for each lane.
// A stride that only mostly holds costs a test, which must buy whole vector moves.
func isEven(shape uniform.Shape, s *ir.Stmt) bool {
	bytes := s.Access.Bytes()
	switch {
	case shape.Kind == uniform.Varies, shape.Stride == 0, shape.Stride < -maxStride, shape.Stride > maxStride:
		return false
	case shape.Kind == uniform.Mostly:
		return shape.Stride == bytes || bytes == quadBytes
	}
	return true
}

// shapeOf returns the shape of an address, if its words do not wrap.
func shapeOf(shapes *uniform.Info, address *sum) (shape uniform.Shape) {
	for _, t := range address.terms {
		term := shapes.Of(t.Value)
		if term.Stride < -maxStride*maxStride || term.Stride > maxStride*maxStride {
			term.Kind = uniform.Varies
		}
		shape.Kind = max(shape.Kind, term.Kind)
		shape.Stride += term.Stride * t.Scale
	}
	return shape
}

// isSafe recognises the likes of table[i & 255].
func isSafe(address *sum, a *ir.Access) bool {
	if len(a.Objects) != 1 || a.Objects[0].Param >= 0 || a.Objects[0].Space == ir.Private || address.constant < 0 {
		return false
	}
	room := a.Objects[0].Size - a.Bytes() - address.constant
	for _, t := range address.terms {
		most := ir.Bound(t.Value)
		if t.Scale < 0 || t.Scale >= 1<<31 || most >= 1<<31 || room < 0 {
			return false
		}
		room -= int64(most) * t.Scale
	}
	return room >= 0
}
