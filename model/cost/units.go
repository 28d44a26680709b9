package cost

import (
	"math"
	"strconv"

	"github.com/hpart/hpart/internal/quantity"
)

// A measure is a kind of number in the text forms, with the units in which it is printed.
type measure struct {
	*quantity.Kind
	// printed rise. A binary one is used only for a whole number of it.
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
		if n := x / u.factor; n >= 1 && n < 1e4 && n == math.Trunc(n) {
			best = u
		}
	}
	return strconv.FormatFloat(shift(x/best.factor, -best.exponent), 'g', 12, 64) + best.name
}
