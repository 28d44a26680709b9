// Package quantity reads numbers, sizes, durations, percentages and switches as
// people type them. Flags, variables, workloads and platform files all use it, so
// a spelling means the same everywhere. docs/commands.md gives the syntax.
package quantity

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/hpart/hpart/internal/plaintext"
)

var (
	numeral = regexp.MustCompile(`^(?:0[xX][[:xdigit:]][[:xdigit:]_]*|0b[01][01_]*|0o[0-7][0-7_]*|` +
		`(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:[eE][-+]?\d+)?)`)
	power = regexp.MustCompile(`^(\d{1,4})(?:\^|\*\*)(\d{1,2})$`)
)

// Cut splits text after the unsigned numeral that it starts with. digits is empty
// if there is none.
func Cut(text string) (digits, rest string) {
	digits = numeral.FindString(text)
	return digits, text[len(digits):]
}

// exact returns the value of a numeral from Cut, or nil if it is out of range.
func exact(digits string) *big.Rat {
	digits = strings.ReplaceAll(digits, "_", "")
	// A long exponent would take minutes to multiply out.
	_, exponent, _ := strings.Cut(strings.ToLower(digits), "e")
	isHex := strings.ContainsAny(digits, "xX")
	if n, _ := strconv.Atoi(exponent); len(digits) > 400 || !isHex && (n > 400 || n < -400) {
		return nil
	}
	x, _ := new(big.Rat).SetString(digits)
	return x
}

func tidy(text string) string { return strings.TrimSpace(plaintext.Untypeset(text)) }

// parse reads a signed number with a unit of one of the kinds. The first kind names
// what is wanted.
func parse(text string, kinds ...*Kind) (*big.Rat, error) {
	text = tidy(text)
	if m := power.FindStringSubmatch(text); m != nil {
		base, exponent := exact(m[1]).Num(), exact(m[2]).Num()
		return new(big.Rat).SetInt(base.Exp(base, exponent, nil)), nil
	}
	unsigned, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	digits, unit := Cut(unsigned)
	for _, kind := range kinds {
		factor := kind.factor(strings.TrimSpace(unit))
		if digits == "" || factor == nil {
			continue
		}
		x := exact(digits)
		if x == nil {
			return nil, outOfRange(text)
		}
		if negative {
			x.Neg(x)
		}
		return x.Mul(x, factor), nil
	}
	if thousands.MatchString(unsigned) {
		return nil, Separators(text)
	}
	return nil, fmt.Errorf("%q is not %s", text, kinds[0].Example)
}

func outOfRange(text string) error { return fmt.Errorf("%s is out of range", tidy(text)) }

// Float reads a finite number, such as 0.5, 1e-3, 4K or 30%.
func Float(text string) (float64, error) {
	x, err := parse(text, Number, percentage)
	if err != nil {
		return 0, err
	}
	f, _ := x.Float64()
	if math.IsInf(f, 0) {
		return 0, outOfRange(text)
	}
	return f, nil
}

// BigInt reads a whole number of any magnitude, such as -7, 0xff, 1e6, 1M or 2^20.
func BigInt(text string) (*big.Int, error) { return whole(text, wholeNumber) }

func whole(text string, kind *Kind) (*big.Int, error) {
	x, err := parse(text, kind)
	switch {
	case err != nil:
		return nil, err
	case DottedThousands(tidy(text)):
		return nil, Separators(tidy(text))
	case !x.IsInt() && kind != Size:
		return nil, fmt.Errorf("%q is not %s", tidy(text), kind.Example)
	case !x.IsInt() && tidy(text) == numeral.FindString(tidy(text)):
		return nil, fmt.Errorf("%q is not a whole number of bytes", tidy(text))
	}
	return new(big.Int).Quo(x.Num(), x.Denom()), nil // 0.1GiB is not whole either
}

func bounded(text string, kind *Kind, least int64) (int64, error) {
	n, err := whole(text, kind)
	switch {
	case err != nil:
		return 0, err
	case !n.IsInt64():
		return 0, outOfRange(text)
	case n.Int64() < least:
		return 0, fmt.Errorf("%s is less than %d", tidy(text), least)
	}
	return n.Int64(), nil
}

// Int reads a whole number that is no less than least.
func Int(text string, least int64) (int64, error) { return bounded(text, wholeNumber, least) }

// Bytes reads a size that is no less than least, such as 4096, 4G, 4GiB or 4GB.
func Bytes(text string, least int64) (int64, error) { return bounded(text, Size, least) }

// IsBytes reports whether text is a size with a unit that says so, as 4GiB is and 4G is not.
func IsBytes(text string) bool {
	digits, unit := Cut(tidy(text))
	unit = strings.TrimSpace(unit)
	return digits != "" && Size.Has(unit) && !Number.Has(unit)
}
