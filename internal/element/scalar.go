// Package element reads and writes values of a kernel's types as the bytes that
// a little-endian device holds.
package element

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/quantity"
)

// Class is the kind of number that a Scalar holds. Its values are NumPy's letters.
type Class byte

// The classes.
const (
	Signed   Class = 'i'
	Unsigned Class = 'u'
	Float    Class = 'f'
)

// A Scalar is a type of number.
type Scalar struct {
	Class Class
	Size  int
}

// Byte is the scalar that stands for data of no known type.
var Byte = Scalar{Unsigned, 1}

var scalars = map[string]Scalar{
	"char": {Signed, 1}, "short": {Signed, 2}, "int": {Signed, 4}, "long": {Signed, 8},
	"uchar": Byte, "ushort": {Unsigned, 2}, "uint": {Unsigned, 4}, "ulong": {Unsigned, 8},
	"half": {Float, 2}, "float": {Float, 4}, "double": {Float, 8},
}

// Named returns the scalar that has a name in OpenCL C, such as "uint".
func Named(name string) (s Scalar, ok bool) {
	s, ok = scalars[name]
	return s, ok
}

// ScalarOf returns the scalar of a scalar type. One of no known name counts as unsigned.
func ScalarOf(t *artifact.Type) Scalar {
	if s, ok := scalars[t.Name]; ok {
		return s
	}
	return Scalar{Unsigned, int(t.Size)}
}

// String returns the scalar's name in OpenCL C.
func (s Scalar) String() string {
	for name, other := range scalars {
		if s == other {
			return name
		}
	}
	return fmt.Sprintf("%c%d", s.Class, s.Size)
}

// Type returns the type of a vector of so many lanes, or of one scalar.
func (s Scalar) Type(lanes int) *artifact.Type {
	size := int64(s.Size)
	t := &artifact.Type{Kind: artifact.Scalar, Name: s.String(), Size: size, Align: size}
	if lanes == 1 {
		return t
	}
	size *= int64(lanes)
	return &artifact.Type{Kind: artifact.Vector, Name: t.Name + strconv.Itoa(lanes),
		Size: size, Align: size, Elem: t, Len: int64(lanes)}
}

// Parse stores the number that text spells at the start of b. A hexadecimal
// integer gives the bits, whatever the sign of the type.
func (s Scalar) Parse(b []byte, text string) error {
	var err error
	var bits uint64
	digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x")
	switch {
	case s.Class == Float:
		return s.parseFloat(b, text)
	case isHex:
		bits, err = strconv.ParseUint(strings.TrimRight(digits, "ul"), 16, 8*s.Size)
	default:
		bits, err = s.parseInteger(text)
	}
	if err != nil {
		return s.refuse(text, err)
	}
	s.SetBits(b, bits)
	return nil
}

func (s Scalar) parseInteger(text string) (bits uint64, err error) {
	n, err := quantity.BigInt(strings.TrimRight(text, "uUlL")) // C's suffixes
	if err != nil {
		return 0, err
	}
	if s.Class == Unsigned {
		if n.Sign() < 0 || n.BitLen() > 8*s.Size {
			return 0, strconv.ErrRange
		}
		return n.Uint64(), nil
	}
	signed, err := strconv.ParseInt(n.String(), 10, 8*s.Size)
	return uint64(signed), err
}

func (s Scalar) parseFloat(b []byte, text string) error {
	precision := max(8*s.Size, 32)
	x, err := strconv.ParseFloat(text, precision)
	if errors.Is(err, strconv.ErrSyntax) {
		x, err = strconv.ParseFloat(strings.TrimSuffix(text, "f"), precision)
	}
	if errors.Is(err, strconv.ErrSyntax) { // ParseFloat goes first, since it has nan, and rounds only once
		x, err = quantity.Float(text)
	}
	if err != nil {
		return s.refuse(text, err)
	}
	s.SetFloat(b, x)
	if math.IsInf(s.Float(b), 0) && !math.IsInf(x, 0) {
		return s.refuse(text, strconv.ErrRange)
	}
	return nil
}

func (s Scalar) refuse(text string, err error) error {
	if errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("%s is out of range for %s", text, s)
	}
	return fmt.Errorf("%q is not a valid %s", text, s)
}

// Bits returns the scalar at the start of b, extended with zeros.
func (s Scalar) Bits(b []byte) uint64 {
	switch s.Size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	default:
		return binary.LittleEndian.Uint64(b)
	}
}

// SetBits stores the low bits at the start of b.
func (s Scalar) SetBits(b []byte, bits uint64) {
	switch s.Size {
	case 1:
		b[0] = byte(bits)
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(bits))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(bits))
	default:
		binary.LittleEndian.PutUint64(b, bits)
	}
}

// Float returns the floating-point scalar at the start of b.
func (s Scalar) Float(b []byte) float64 {
	switch bits := s.Bits(b); s.Size {
	case 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// SetFloat rounds x to the floating-point scalar and stores it at the start of b.
func (s Scalar) SetFloat(b []byte, x float64) {
	switch s.Size {
	case 2:
		s.SetBits(b, uint64(float16.Fromfloat32(float32(x)).Bits()))
	case 4:
		s.SetBits(b, uint64(math.Float32bits(float32(x))))
	default:
		s.SetBits(b, math.Float64bits(x))
	}
}

// Int returns the integer at the start of b, extended as its sign requires.
func (s Scalar) Int(b []byte) int64 {
	if s.Class != Signed {
		return int64(s.Bits(b))
	}
	spare := 64 - 8*s.Size
	return int64(s.Bits(b)) << spare >> spare
}

// Format spells the scalar at the start of b, so that Parse gives it back.
func (s Scalar) Format(b []byte) string {
	switch s.Class {
	case Float:
		return strconv.FormatFloat(s.Float(b), 'g', -1, max(8*s.Size, 32))
	case Signed:
		return strconv.FormatInt(s.Int(b), 10)
	default:
		return strconv.FormatUint(s.Bits(b), 10)
	}
}
