// Package ir is the form in which a kernel becomes native code: one function, with
// every call inlined and every vector and struct taken apart into scalars.
//
// Statements are structured, and values are in SSA form. A pure value belongs to no
// statement, and equal ones are one Value; a later pass chooses where to compute it.
// No operation traps. "for (i = 0; i < n; i++) a[i] = 0" is
//
//	block b1
//	  loop i = 0, next add(i, 1)
//	    if le(n, i): jump b1
//	    store add(a, mul(sext(i), 4)), 0
package ir

import "math"

// Type is how a value is held. Chars and shorts are I32s, extended as their sign
// demands; pointers are I64s; and halves are F32s.
type Type uint8

// The types.
const (
	Bool Type = iota
	I32
	I64
	F32
	F64
)

func (t Type) String() string { return [...]string{"bool", "u32", "u64", "f32", "f64"}[t] }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t >= F32 }

// Bits returns the width of a type.
func (t Type) Bits() uint64 { return [...]uint64{1, 32, 64, 32, 64}[t] }

// Ones returns the constant of an integer type that has every bit set.
func (t Type) Ones() uint64 { return math.MaxUint64 >> (64 - t.Bits()) }

// Op is what a Value computes.
type Op uint8

// The operations. Those that end in S take integers as signed; they also serve for
// floats. Shift counts are below the width.
const (
	Const  Op = iota // Aux is its bits
	Undef            // any value will do
	Result           // result Aux of the statement Def

	Argument // the bytes of parameter Object.Param from offset Aux; Size of them
	Handle   // the image or sampler that is parameter Aux
	Address  // where the kernel sees Object
	Start    // the first address of Object that may be touched
	Frame    // where the words of the gang's Private objects lie
	Apart    // whether no two buffers overlap
	Halves   // whether the processor has FromHalf and ToHalf
	Dims
	GlobalOffset // this and the next six are for dimension Aux
	GlobalSize
	EnqueuedSize // the launch's local size
	LocalSize    // that of this work-group, which is less at the end of a ragged launch
	Item         // the global id without the offset
	LocalID
	GroupID
	Gang  // how many work-items run at once
	Lane  // a work-item's place among them
	Along // its place in a stretch of the interior

	Add
	Sub
	Mul
	DivS
	DivU
	MulHigh // the high word of an unsigned product
	And
	Or
	Xor
	Shl
	ShrS
	ShrU
	MinS
	MinU
	MaxS
	MaxU
	MinBytes // of each of a word's bytes, without a sign
	MaxBytes
	AddBytes
	SubBytes
	EqBytes      // all ones in each byte that is equal
	PermuteBytes // byte k is that of the first word which byte k of the second, a constant, numbers
	Eq
	Ne
	LtS
	LtU
	LeS
	LeU
	Not
	Select
	Clz
	Popcount

	Neg
	Abs
	Sqrt
	Floor
	Ceil
	Trunc
	Rint
	RoughRsqrt // 1 / sqrt of an F32, to 11 bits or more; a subnormal may count as zero
	FromHalf   // the F32 whose half has these bits
	ToHalf     // the bits of the half that is nearest to an F32
	Fma
	Mad // fused if the processor can

	ConvertS // between any two numeric types
	ConvertU
	Bitcast
	Pack    // an I64 from its low and high words
	Foreign // its argument, as a pointer that may point into any object
)

var opNames = [...]string{
	"const", "undef", "result", "argument", "handle", "address", "start", "frame", "apart", "halves", "dims", "global_offset", "global_size",
	"enqueued_size", "local_size", "item", "local_id", "group_id", "gang", "lane", "along", "add", "sub", "mul", "div_s", "div_u", "mulhi",
	"and", "or", "xor", "shl", "shr_s", "shr_u", "min_s", "min_u", "max_s", "max_u", "minbytes", "maxbytes",
	"addbytes", "subbytes", "eqbytes", "permutebytes", "eq", "ne", "lt_s", "lt_u",
	"le_s", "le_u", "not", "select", "clz", "popcount", "neg", "abs", "sqrt", "floor", "ceil", "trunc", "rint",
	"roughrsqrt", "fromhalf", "tohalf", "fma", "mad", "convert_s", "convert_u", "bitcast", "pack", "foreign",
}

func (o Op) String() string { return opNames[o] }

// IsComparison reports whether o compares two numbers.
func (o Op) IsComparison() bool { return o >= Eq && o <= LeU }

// A Value is one scalar of one work-item.
type Value struct {
	ID     int // greater than those of its Args
	Op     Op
	Type   Type
	Size   uint8
	Aux    uint64
	Args   []*Value
	Object *Object
	Def    *Stmt
	// Name is that of the first variable that held it.
	Name string
	// Seq is the Seq of the last statement that was made before it, and Pin is that
	// of the last one on whose results it depends.
	Seq, Pin int
}

// IsConst reports whether v is the constant with these bits.
func (v *Value) IsConst(bits uint64) bool { return v.Op == Const && v.Aux == bits }

// Int returns an integer constant, taken as signed.
func (v *Value) Int() int64 { return Signed(v.Type, v.Aux) }

// Float returns a floating constant.
func (v *Value) Float() float64 {
	if v.Type == F32 {
		return float64(math.Float32frombits(uint32(v.Aux)))
	}
	return math.Float64frombits(v.Aux)
}

// Signed extends the sign of an integer of type t.
func Signed(t Type, bits uint64) int64 {
	if t == I32 {
		return int64(int32(bits))
	}
	return int64(bits)
}

// Space is where an Object lies.
type Space uint8

// The spaces.
const (
	Buffer  Space = iota // a parameter in global or constant memory
	Table                // constant data of the program
	Local                // an array or a parameter
	Private              // a variable; word k of all of a gang's work-items lies together
)

// FrameStart is the lowest Private address, which keeps them away from null.
const FrameStart = 128

// An Object is memory that pointers point into.
type Object struct {
	Name  string
	Space Space
	// Param is the parameter that it is, or -1.
	Param int
	// Size and Align are in bytes, and are those of one work-item's if it is Private.
	// A parameter's size is not known.
	Size, Align int64
	// Data is the contents of a Table.
	Data []byte
	// Pointers says, by their offsets, into which Tables the addresses in Data point. Data has the offsets into those.
	Pointers map[int64]*Object
	// Offset is the address that the kernel sees for a Private object.
	Offset int64
}

// IsOwn reports whether only one thread touches the object.
func (o *Object) IsOwn() bool { return o.Space == Local || o.Space == Private }
