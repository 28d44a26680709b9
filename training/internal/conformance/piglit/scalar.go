package piglit

import (
	"math"
	"strconv"

	"github.com/hpart/hpart/internal/element"
)

// put stores the number that text spells as piglit reads it: an integer may be octal, and
// one that is too large is cut, as in C.
func put(s element.Scalar, to []byte, text string) error {
	bits, err := parseInteger(text)
	if s.Class != element.Float {
		s.SetBits(to, bits)
		return err
	}
	x, floatErr := strconv.ParseFloat(text, 64)
	if floatErr != nil {
		s.SetFloat(to, float64(int64(bits))) // hexadecimal without an exponent
		return err
	}
	s.SetFloat(to, x)
	return nil
}

func parseInteger(text string) (bits uint64, err error) {
	bits, err = strconv.ParseUint(text, 0, 64)
	if err == nil {
		return bits, nil
	}
	signed, err := strconv.ParseInt(text, 0, 64)
	return uint64(signed), err
}

// near reports whether two numbers differ by no more than a tolerance. All NaNs are equal.
func near(s element.Scalar, got, want []byte, tolerance float64, ulps bool) bool {
	if s.Class == element.Float {
		x, y := s.Float(got), s.Float(want)
		if x == y || math.IsNaN(x) || math.IsNaN(y) || !ulps {
			return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance
		}
	}
	a, b := s.Bits(got), s.Bits(want)
	return float64(max(a, b)-min(a, b)) <= tolerance
}
