package lower

// Calls: of the program's functions, of the library's, and of the library's primitives.

import (
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/library"
	"github.com/hpart/hpart/compiler/internal/types"
)

func (l *lowering) call(c *types.Call) []*ir.Value {
	switch {
	case c.Block != nil:
		l.refuse("a block needs an OpenCL driver")
	case c.Builtin != nil && c.Builtin.Class == types.ClassPrintf:
		return l.printf(c)
	}
	args := make([][]*ir.Value, len(c.Args))
	for i, arg := range c.Args {
		args[i] = l.value(arg)
	}
	l.at(c)
	switch {
	case c.Builtin != nil:
		return l.builtin(c, args)
	case l.inLibrary && !c.Func.Defined():
		return []*ir.Value{l.primitive(c, args)}
	}
	path := l.path
	l.path = (path ^ uint64(c.NameTok)) * 1099511628211
	result := l.inline(c.Func, args)
	l.path = path
	l.at(c)
	return result
}

func (l *lowering) inlineLibrary(f *types.Func, args [][]*ir.Value) []*ir.Value {
	outer, indexed := l.inLibrary, l.indexed
	l.inLibrary = true
	result := l.inline(f, args)
	l.inLibrary, l.indexed = outer, indexed
	return result
}

// A typed value is a scalar argument.
type typed struct {
	value *ir.Value
	typ   *types.Type
}

// library calls a function of the library on scalars.
func (l *lowering) library(name string, args ...typed) *ir.Value {
	var kinds []*types.Type
	var values [][]*ir.Value
	for _, arg := range args {
		kinds = append(kinds, arg.typ)
		values = append(values, []*ir.Value{arg.value})
	}
	return l.inlineLibrary(l.find(name, kinds), values)[0]
}

func (l *lowering) find(name string, kinds []*types.Type) *types.Func {
	f := library.Find(name, kinds)
	if f == nil {
		l.refuse("%s needs an OpenCL driver", name)
	}
	return f
}

// withoutHalf returns a scalar, vector or pointer type with float in place of half.
func withoutHalf(t *types.Type) *types.Type {
	switch t.Kind {
	case types.Half:
		return types.Basic(types.Float)
	case types.Pointer, types.Vector:
		return &types.Type{Kind: t.Kind, Elem: withoutHalf(t.Elem), Len: t.Len}
	}
	return t
}

// fromLibrary calls the library's form of a builtin for whole vectors, or else for each lane.
func (l *lowering) fromLibrary(c *types.Call, args [][]*ir.Value) []*ir.Value {
	t := c.Type()
	kinds := make([]*types.Type, len(args))
	out := -1 // the pointer through which a second result goes
	for i, arg := range c.Args {
		kinds[i] = arg.Type()
		if kinds[i].Kind == types.Pointer {
			out = i
		}
	}
	if c.Builtin.Class == types.ClassGeometric && t.Scalar().Kind == types.Half {
		return l.inFloats(c, kinds, args)
	}
	if out < 0 && (c.Builtin.Class == types.ClassGeometric || kinds[0].Kind == types.Vector) {
		if f := library.Find(c.Builtin.Name, kinds); f != nil {
			return l.inlineLibrary(f, args)
		}
	}
	if c.Builtin.Class == types.ClassGeometric || t.Lanes() < kinds[0].Lanes() || t.Kind == types.Void || out == 0 {
		l.refuse("%s of %s needs an OpenCL driver", c.Builtin.Name, kinds[0])
	}
	for i, kind := range kinds {
		kinds[i] = kind.Scalar()
	}
	if out >= 0 {
		kinds[out] = &types.Type{Kind: types.Pointer, Elem: types.Basic(kinds[out].Elem.Scalar().Kind)}
	}
	if library.Find(c.Builtin.Name, kinds) == nil {
		for i, kind := range kinds {
			kinds[i] = withoutHalf(kind)
		}
	}
	if out >= 0 {
		return l.withSecondResult(c, kinds, args, out)
	}
	f := l.find(c.Builtin.Name, kinds)
	return lanewise(t, func(i int) *ir.Value {
		result := l.inlineLibrary(f, lanesOf(args, i))[0]
		if c.Builtin.Class == types.ClassRelational {
			return l.truth(l.isTrue(result), t)
		}
		return l.convert(result, f.Result, t.Scalar())
	})
}

// inFloats calls the library's form for whole vectors of floats on halves, and rounds its result.
func (l *lowering) inFloats(c *types.Call, kinds []*types.Type, args [][]*ir.Value) []*ir.Value {
	for i, kind := range kinds {
		kinds[i] = withoutHalf(kind)
	}
	f := l.find(c.Builtin.Name, kinds)
	return l.convertAll(l.inlineLibrary(f, args), f.Result, c.Type())
}

func lanesOf(args [][]*ir.Value, i int) [][]*ir.Value {
	lanes := make([][]*ir.Value, len(args))
	for n, arg := range args {
		lanes[n] = []*ir.Value{lane(arg, i)}
	}
	return lanes
}

// withSecondResult calls a builtin such as sincos, which writes through argument out.
func (l *lowering) withSecondResult(c *types.Call, kinds []*types.Type, args [][]*ir.Value, out int) []*ir.Value {
	written := c.Args[out].Type().Elem
	if l.outputs[c] == nil {
		l.outputs[c] = &types.Var{Name: "second", Type: kinds[out].Elem}
	}
	output := l.outputs[c]
	f := l.find(c.Builtin.Name, kinds)
	var seconds []*ir.Value
	results := lanewise(c.Type(), func(i int) *ir.Value {
		l.declare(output)
		lanes := lanesOf(args, i)
		lanes[out][0] = l.variablePlace(output).address
		result := l.inlineLibrary(f, lanes)[0]
		seconds = append(seconds, l.convert(l.load(l.variablePlace(output))[0], output.Type, written.Scalar()))
		l.forget(output)
		return l.convert(result, f.Result, c.Type().Scalar())
	})
	l.store(l.pointee(c.Args[out], args[out][0], written), seconds)
	return results
}

var primitives = map[string]ir.Op{
	"__sqrt": ir.Sqrt, "__fma": ir.Fma, "__mad": ir.Mad, "__floor": ir.Floor, "__ceil": ir.Ceil, "__trunc": ir.Trunc,
	"__rough_rsqrt": ir.RoughRsqrt, "__rint": ir.Rint, "__fabs": ir.Abs, "__min": ir.MinS, "__max": ir.MaxS, "__clz": ir.Clz, "__popcount": ir.Popcount,
	"__mul_high": ir.MulHigh,
}

// primitive is a function that the library declares and does not define.
func (l *lowering) primitive(c *types.Call, args [][]*ir.Value) *ir.Value {
	var scalars []*ir.Value
	for _, arg := range args {
		scalars = append(scalars, arg[0])
	}
	if name, ok := strings.CutPrefix(c.Func.Name, "__libm_"); ok {
		call := l.emit(ir.Call, scalars...)
		call.Name = name
		return l.Result(call, heldType(c.Type()))
	}
	op, ok := primitives[c.Func.Name]
	if !ok {
		l.refuse("%s needs an OpenCL driver", c.Func.Name)
	}
	if op == ir.MinS || op == ir.MaxS {
		op = signedOp(c.Type(), op)
	}
	return l.Typed(ir.ConvertU, heldType(c.Type()), l.Op(op, scalars...))
}
