package types

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// Kind classifies a type.
type Kind uint8

// The kinds of type. Plain char is signed, size_t and uintptr_t are ULong,
// ptrdiff_t and intptr_t are Long, and an enum has the kind of its underlying
// integer.
const (
	Invalid Kind = iota // follows an error; never in a program that checked
	Void
	Bool
	Char
	UChar
	Short
	UShort
	Int
	UInt
	Long
	ULong
	Half
	Float
	Double
	Vector
	Pointer
	Array
	Struct
	Union
	Image
	Sampler
	Event    // event_t
	Opaque   // queue_t, clk_event_t, ndrange_t, reserve_id_t
	Pipe     // Elem is the packet type
	BlockPtr // Elem is the Function type
	Function
)

// Space is an address space.
type Space uint8

// The address spaces.
const (
	Private Space = iota
	Global
	Constant
	Local
	Generic
)

func (s Space) String() string {
	return [...]string{"private", "global", "constant", "local", "generic"}[s]
}

// Access says whether something is read, written or both.
type Access uint8

// The kinds of access.
const (
	Read Access = 1 << iota
	Write
	ReadWrite = Read | Write
)

// A Type is an OpenCL C type with its qualifiers. Types are immutable and not
// interned: compare them with [Identical].
//
// The type of an lvalue carries the address space and qualifiers of the object;
// so does the Elem of a pointer. An array and its Elem carry the same ones. The
// type of any other expression is unqualified.
type Type struct {
	Kind     Kind
	Space    Space
	Const    bool
	Volatile bool
	Restrict bool
	Atomic   bool   // atomic_int and its kin, which otherwise look like the plain type
	Access   Access // of an Image or Pipe

	spaceSet bool   // the source named Space; otherwise it is still to be deduced
	wide     bool   // see UsesWideTypes
	depth    int16  // levels of pointer, array and record inside it
	align    int32  // from an aligned attribute on a typedef; 0 if none
	sized    string // size_t or one of its kin, if it is that under any name
	plain    *Type  // the same without qualifiers; nil if it has none

	Elem   *Type      // of a Vector, Pointer, Array, Pipe or BlockPtr; the result of a Function
	Len    int64      // lanes of a Vector; elements of an Array, or -1 if unknown
	Record *Record    // of a Struct or Union
	Enum   *Enum      // set if this integer type is an enum
	Image  *ImageType // of an Image
	Name   string     // the typedef name it was written with (size_t too), or the name of an Opaque type

	sig *signature // of a Function
}

// A Record is the definition of a struct or union. All mentions share one.
type Record struct {
	Tag      string // "" if it has none
	Typedef  string // the first typedef name given to it; "" if none
	Fields   []*Field
	Size     int64
	Align    int64
	Complete bool
	Packed   bool

	members  map[string]int // for each name, the field that has it or anonymously holds it
	uses     Feature
	defining bool
	depth    int16
	hasConst bool

	hasPointer bool
	hostless   string        // see Type.hostless
	attrs      []syntax.Attr // of its declarations so far
}

// A Field is a member of a struct or union.
type Field struct {
	Name   string // "" for an anonymous struct or union
	Type   *Type
	Offset int64 // in bytes, from the start of its record

	align int64
}

// An Enum is the definition of an enumeration.
type Enum struct {
	Tag    string
	Values []Enumerator

	early []*Type // typedefs and qualified forms made before the values, which decide the sign

	complete bool
	align    int64         // from an attribute; 0 if none
	attrs    []syntax.Attr // of its declarations so far
}

// copied notes that t is a new form of its enum, if it is one.
func (t *Type) copied() *Type {
	if t.Enum != nil && !t.Enum.complete {
		t.Enum.early = append(t.Enum.early, t)
	}
	return t
}

// An Enumerator is one named value of an enumeration.
type Enumerator struct {
	Name  string
	Value int64
}

// An ImageType describes one of the image types.
type ImageType struct {
	Name   string // such as "image2d_array_t"
	Dims   int    // 1 to 3, not counting the array index
	Array  bool
	Buffer bool
	Depth  bool
	MSAA   bool
}

type signature struct {
	params   []*Type // unqualified
	vars     []*Var
	variadic bool
}

var basics = [...]Type{
	Invalid: {Kind: Invalid}, Void: {Kind: Void}, Bool: {Kind: Bool},
	Char: {Kind: Char}, UChar: {Kind: UChar}, Short: {Kind: Short}, UShort: {Kind: UShort},
	Int: {Kind: Int}, UInt: {Kind: UInt}, Long: {Kind: Long}, ULong: {Kind: ULong},
	Half: {Kind: Half}, Float: {Kind: Float}, Double: {Kind: Double},
}

var basicNames = [...]string{
	"invalid type", "void", "bool", "char", "uchar", "short", "ushort",
	"int", "uint", "long", "ulong", "half", "float", "double",
}

var basicSizes = [...]int64{
	Invalid: 1, Void: 1, Bool: 1, Char: 1, UChar: 1, Short: 2, UShort: 2,
	Int: 4, UInt: 4, Long: 8, ULong: 8, Half: 2, Float: 4, Double: 8,
}

// Basic returns the unqualified type of a kind from Void to Double.
func Basic(k Kind) *Type { return &basics[k] }

// IsInteger reports whether t is bool, an enum or another scalar integer type.
func (t *Type) IsInteger() bool { return t.Kind >= Bool && t.Kind <= ULong }

// IsFloat reports whether t is half, float or double.
func (t *Type) IsFloat() bool { return t.Kind >= Half && t.Kind <= Double }

// IsArithmetic reports whether t is a scalar integer or floating type.
func (t *Type) IsArithmetic() bool { return t.Kind >= Bool && t.Kind <= Double }

// IsSigned reports whether t is a signed scalar integer type.
func (t *Type) IsSigned() bool {
	return t.Kind == Char || t.Kind == Short || t.Kind == Int || t.Kind == Long
}

// IsRecord reports whether t is a struct or union.
func (t *Type) IsRecord() bool { return t.Kind == Struct || t.Kind == Union }

// Scalar returns the lane type of a vector, and any other type unchanged.
func (t *Type) Scalar() *Type {
	if t.Kind == Vector {
		return t.Elem
	}
	return t
}

// Lanes returns the number of lanes of a vector, and 1 for any other type.
func (t *Type) Lanes() int {
	if t.Kind == Vector {
		return int(t.Len)
	}
	return 1
}

// Size returns sizeof(t) on a device with 64-bit addresses. It is 1 for void,
// as pointer arithmetic has it, and 0 for an incomplete type.
func (t *Type) Size() int64 {
	switch t.Kind {
	case Vector:
		return t.Elem.Size() << bits.Len64(uint64(t.Len-1))
	case Array:
		return roundUp(max(t.Len, 0)*t.Elem.Size(), t.Elem.Align())
	case Struct, Union:
		return t.Record.Size
	}
	if t.Kind <= Double {
		return basicSizes[t.Kind]
	}
	return 8
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// Align returns the alignment of t in bytes.
func (t *Type) Align() int64 {
	switch {
	case t.align != 0:
		return int64(t.align)
	case t.Enum != nil && t.Enum.align != 0:
		return t.Enum.align
	case t.Kind == Array:
		return t.Elem.Align()
	case t.IsRecord():
		return max(t.Record.Align, 1)
	}
	return t.Size()
}

// Wrap reduces v to the range of the integer type t, as a conversion does. The
// result is sign-extended if t is signed and zero-extended if not; a ulong of
// 2^63 or more reads as negative.
func (t *Type) Wrap(v int64) int64 {
	if t.Kind == Bool {
		if v != 0 {
			return 1
		}
		return 0
	}
	shift := 64 - 8*t.Size()
	if t.IsSigned() {
		return v << shift >> shift
	}
	return int64(uint64(v) << shift >> shift)
}

// Identical reports whether a and b are the same type, apart from their own
// qualifiers, address spaces and typedef names. Those of what they point to count.
func Identical(a, b *Type) bool {
	if a == b {
		return true
	}
	if a.Kind != b.Kind {
		return false
	}
	switch a.Kind {
	case Vector, Array:
		return a.Len == b.Len && Identical(a.Elem, b.Elem)
	case Pointer:
		x, y := a.Elem, b.Elem
		return x.Space == y.Space && x.Const == y.Const && x.Volatile == y.Volatile && Identical(x, y)
	case Struct, Union:
		return a.Record == b.Record
	case Image:
		return a.Image == b.Image && a.Access == b.Access
	case Opaque:
		return a.Name == b.Name
	case Pipe, BlockPtr:
		return Identical(a.Elem, b.Elem)
	case Function:
		return Identical(a.Elem, b.Elem) && sameParams(a.sig, b.sig)
	}
	return a.Atomic == b.Atomic
}

func sameParams(a, b *signature) bool {
	if a == b {
		return true
	}
	if len(a.params) != len(b.params) || a.variadic != b.variadic {
		return false
	}
	for i, p := range a.params {
		if !Identical(p, b.params[i]) {
			return false
		}
	}
	return true
}

// String spells t for a person, as in "global const float4 *". It sees through
// typedefs, except the name of a struct or union without a tag.
func (t *Type) String() string {
	switch t.Kind {
	case Pointer:
		s := t.Elem.String()
		if !strings.HasSuffix(s, "*") {
			s += " "
		}
		return strings.TrimSpace(s + "*" + t.qualifiers())
	case Array:
		dims := ""
		for ; t.Kind == Array; t = t.Elem {
			if t.Len < 0 {
				dims += "[]"
			} else {
				dims += fmt.Sprintf("[%d]", t.Len)
			}
		}
		return t.String() + dims
	}
	return t.qualifiers() + t.baseName()
}

func (t *Type) qualifiers() string {
	s := ""
	if t.Space != Private {
		s = t.Space.String() + " "
	}
	if t.Const {
		s += "const "
	}
	if t.Volatile {
		s += "volatile "
	}
	return s
}

func (t *Type) baseName() string {
	switch t.Kind {
	case Vector:
		return t.Elem.baseName() + strconv.Itoa(int(t.Len))
	case Struct, Union:
		keyword := "struct"
		if t.Kind == Union {
			keyword = "union"
		}
		if t.Record.Tag != "" {
			return keyword + " " + t.Record.Tag
		}
		if t.Record.Typedef != "" {
			return t.Record.Typedef
		}
		return "unnamed " + keyword
	case Image:
		return [...]string{"", "read_only ", "write_only ", "read_write "}[t.Access] + t.Image.Name
	case Sampler:
		return "sampler_t"
	case Event:
		return "event_t"
	case Opaque:
		return t.Name
	case Pipe:
		return "pipe " + t.Elem.String()
	case BlockPtr:
		return "block returning " + t.Elem.Elem.String()
	case Function:
		return "function returning " + t.Elem.String()
	}
	if t.Atomic {
		return "atomic_" + basicNames[t.Kind]
	}
	return basicNames[t.Kind]
}
