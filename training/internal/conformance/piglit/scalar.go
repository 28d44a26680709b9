package piglit

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/x448/float16"
)

// A scalar is one of OpenCL's number types.
type scalar struct {
	size  int
	float bool
}

var scalars = map[string]scalar{
	"char": {size: 1}, "uchar": {size: 1}, "short": {size: 2}, "ushort": {size: 2},
	"int": {size: 4}, "uint": {size: 4}, "long": {size: 8}, "ulong": {size: 8},
	"half": {2, true}, "float": {4, true}, "double": {8, true},
}

// put stores the number that text spells. An integer that is too large is cut, as in C.
func (s scalar) put(to []byte, text string) error {
	n, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		var signed int64
		signed, err = strconv.ParseInt(text, 0, 64)
		n = uint64(signed)
	}
	if s.float {
		f, floatErr := strconv.ParseFloat(text, 64)
		if floatErr == nil {
			err = nil
		} else {
			f = float64(int64(n)) // hexadecimal without an exponent
		}
		switch s.size {
		case 2:
			n = uint64(float16.Fromfloat32(float32(f)))
		case 4:
			n = uint64(math.Float32bits(float32(f)))
		default:
			n = math.Float64bits(f)
		}
	}
	copy(to[:s.size], binary.LittleEndian.AppendUint64(nil, n))
	return err
}

func bits(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

func (s scalar) value(bits uint64) float64 {
	switch s.size {
	case 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// near reports whether two numbers differ by no more than a tolerance. All NaNs are equal.
func (s scalar) near(got, want []byte, tolerance float64, ulps bool) bool {
	a, b := bits(got), bits(want)
	if s.float {
		x, y := s.value(a), s.value(b)
		if x == y || math.IsNaN(x) || math.IsNaN(y) || !ulps {
			return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance
		}
	}
	return float64(max(a, b)-min(a, b)) <= tolerance
}
