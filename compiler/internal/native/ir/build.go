package ir

import "math"

// A Builder makes values, simplified and without duplicates. The zero Builder is ready.
type Builder struct {
	// Values has every value, by ID.
	Values []*Value
	// Seq is that of the last statement made.
	Seq   int
	known map[identity]*Value
}

type identity struct {
	op     Op
	typ    Type
	size   uint8
	aux    uint64
	args   [3]*Value
	object *Object
}

func (b *Builder) intern(id identity) *Value {
	if v := b.known[id]; v != nil {
		return v
	}
	v := b.add(&Value{Op: id.op, Type: id.typ, Size: id.size, Aux: id.aux, Object: id.object})
	for _, arg := range id.args {
		if arg != nil {
			v.Args = append(v.Args, arg)
			v.Pin = max(v.Pin, arg.Pin)
		}
	}
	if b.known == nil {
		b.known = map[identity]*Value{}
	}
	b.known[id] = v
	return v
}

func (b *Builder) add(v *Value) *Value {
	v.ID, v.Seq = len(b.Values), b.Seq
	b.Values = append(b.Values, v)
	return v
}

// Stmt makes a statement, which the caller puts in a body.
func (b *Builder) Stmt(kind Kind, args ...*Value) *Stmt {
	b.Seq++
	return &Stmt{Kind: kind, Seq: b.Seq, Args: args}
}

// Result gives s one more result.
func (b *Builder) Result(s *Stmt, t Type) *Value {
	v := b.add(&Value{Op: Result, Type: t, Aux: uint64(len(s.Results)), Def: s, Pin: s.Seq})
	s.Results = append(s.Results, v)
	return v
}

// Leaf returns an operation that has no arguments.
func (b *Builder) Leaf(op Op, t Type, aux uint64) *Value {
	return b.intern(identity{op: op, typ: t, aux: aux})
}

// Of returns the Address or Start of an object.
func (b *Builder) Of(op Op, o *Object) *Value {
	return b.intern(identity{op: op, typ: I64, object: o})
}

// Argument returns size bytes of a parameter that is passed by value.
func (b *Builder) Argument(param *Object, t Type, offset, size int64) *Value {
	return b.intern(identity{op: Argument, typ: t, size: uint8(size), aux: uint64(offset), object: param})
}

// Const returns the constant with the low bits of bits.
func (b *Builder) Const(t Type, bits uint64) *Value { return b.Leaf(Const, t, bits&t.Ones()) }

// Int returns an integer constant.
func (b *Builder) Int(t Type, n int64) *Value { return b.Const(t, uint64(n)) }

// Bool returns a constant truth value.
func (b *Builder) Bool(holds bool) *Value {
	if holds {
		return b.Const(Bool, 1)
	}
	return b.Const(Bool, 0)
}

// Float returns the floating constant nearest to x.
func (b *Builder) Float(t Type, x float64) *Value {
	if t == F32 {
		return b.Const(t, uint64(math.Float32bits(float32(x))))
	}
	return b.Const(t, math.Float64bits(x))
}

// Op returns an operation whose type follows from its arguments.
func (b *Builder) Op(op Op, args ...*Value) *Value {
	t := args[len(args)-1].Type
	switch {
	case op.IsComparison():
		t = Bool
	case op == Pack:
		t = I64
	}
	return b.Typed(op, t, args...)
}

// OpInt returns an operation on x and a constant of its type.
func (b *Builder) OpInt(op Op, x *Value, n int64) *Value { return b.Op(op, x, b.Int(x.Type, n)) }

// Typed returns an operation that gives type t.
func (b *Builder) Typed(op Op, t Type, args ...*Value) *Value {
	id := identity{op: op, typ: t}
	copy(id.args[:], args)
	x, y := id.args[0], id.args[1]
	if commutes(op, x.Type) && y.Op != Const && (x.Op == Const || x.ID > y.ID) {
		id.args[0], id.args[1] = y, x
	}
	if v := b.fold(op, t, id.args[:len(args)]); v != nil {
		return v
	}
	if v := b.simplify(op, t, id.args[0], id.args[1], id.args[2]); v != nil {
		return v
	}
	return b.intern(id)
}

func commutes(op Op, t Type) bool {
	switch op {
	case Add, Mul, And, Or, Xor, Eq, Ne, MulHigh:
		return true
	case MinS, MinU, MaxS, MaxU:
		return !t.IsFloat()
	}
	return false
}
