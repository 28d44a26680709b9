package cost

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/hpart/hpart/internal/quantity"
)

// A measure is a kind of number in the text forms, with the units in which it is printed.
type measure struct {
	*quantity.Kind
	// printed and binary are in rising order. A binary unit is used only for a whole number of it.
	printed, binary []unit
}

// A unit is factor times 10 to the power of exponent. Keeping the two apart lets
// the number 1e-4 be printed as exactly 100us.
type unit struct {
	name     string
	exponent int
	factor   float64
}

func decimal(name string) (units []unit) {
	for i, prefix := range []string{"", "k", "M", "G", "T", "P"} {
		units = append(units, unit{prefix + name, 3 * i, 1})
	}
	return units
}

var (
	duration  = &measure{quantity.Time, []unit{{"ns", -9, 1}, {"us", -6, 1}, {"ms", -3, 1}, {"s", 0, 1}}, nil}
	size      = &measure{quantity.Size, decimal("B"), []unit{{"KiB", 0, 1 << 10}, {"MiB", 0, 1 << 20}, {"GiB", 0, 1 << 30}, {"TiB", 0, 1 << 40}}}
	work      = &measure{quantity.Work, decimal("op"), nil}
	speed     = &measure{quantity.Speed, decimal("op/s"), nil}
	bandwidth = &measure{quantity.Bandwidth, decimal("B/s"), nil}
)

// value returns a numeral and what follows it as an amount, which is infinite if it is out of
// range. It reports whether they spell one, as 4MiB, 2^20 and 1m30s do.
func (q *measure) value(digits, rest string) (float64, bool) {
	switch {
	case digits == "":
		return 0, false
	case q.Has(rest):
		if x, ok := q.Of(digits, rest); ok {
			return x, true
		}
		return math.Inf(1), true
	case q == size:
		bytes, err := quantity.Bytes(digits+rest, 0)
		return float64(bytes), err == nil && strings.IndexAny(rest, "^*") == 0
	case q == duration:
		time, err := quantity.Duration(digits + rest)
		return time.Seconds(), err == nil && strings.IndexFunc(rest, unicode.IsLetter) == 0
	}
	return 0, false
}

// of returns x units.
func (u unit) of(x float64) float64 { return shift(x, u.exponent) * u.factor }

// shift moves the decimal point of x's shortest form.
func shift(x float64, places int) float64 {
	text := strconv.FormatFloat(x, 'f', -1, 64) + "e" + strconv.Itoa(places)
	x, _ = strconv.ParseFloat(text, 64) // out of range gives infinity
	return x
}

// format returns x with a unit, to twelve digits.
func (q *measure) format(x float64) string {
	best := q.printed[0]
	for _, u := range q.printed {
		if x >= u.of(1) || x == 0 && u.exponent == 0 {
			best = u
		}
	}
	for _, u := range q.binary {
		n := x / u.factor
		if n >= 1 && n < 1e4 && n == math.Trunc(n) {
			best = u
		}
	}
	return strconv.FormatFloat(shift(x/best.factor, -best.exponent), 'g', 12, 64) + best.name
}
