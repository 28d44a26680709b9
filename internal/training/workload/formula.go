package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	hpart "github.com/hpart/hpart/runtime"
)

// maxCount bounds sizes and counts, so that their products with the size of an
// element cannot overflow.
const maxCount = 1 << 40

// commaHint is for a list that is longer than it should be.
const commaHint = "; a comma separates numbers, so write 0.5 and 65536"

// A scope holds the variables that formulas can use.
type scope map[string]any

// list evaluates formulas separated by commas. Each gives an int, a float64 or a pattern.
func (s scope) list(formulas string) ([]any, error) { return s.evaluate(formulas, false) }

func (s scope) evaluate(formulas string, isRange bool) ([]any, error) {
	var result any
	compiled, err := parse(formulas, isRange)
	if err == nil {
		result, err = compiled(s)
	}
	if err != nil {
		return nil, fmt.Errorf("in %q: %w", formulas, err)
	}
	values := flatten(result)
	if len(values) == 0 {
		return nil, errors.New("the value is missing")
	}
	for i, v := range values {
		if n, ok := asInt(v); ok { // powers and quotients are floats
			values[i] = n
		}
	}
	return values, nil
}

// flatten returns the members of a list, and of the lists in it.
func flatten(value any) []any {
	list, ok := value.([]any)
	if !ok {
		return []any{value}
	}
	var flat []any
	for _, member := range list {
		flat = append(flat, flatten(member)...)
	}
	return flat
}

func (s scope) one(formula string) (any, error) {
	values, err := s.list(formula)
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, fmt.Errorf("want one value, not %q%s", formula, commaHint)
	}
	return values[0], nil
}

// counts evaluates a list of positive whole numbers. In a range, x may stand for the comma.
func (s scope) counts(formulas string, isRange bool) ([]int64, error) {
	values, err := s.evaluate(formulas, isRange)
	if err != nil {
		return nil, err
	}
	counts := make([]int64, len(values))
	for i, v := range values {
		f, ok := asFloat(v)
		if !ok {
			return nil, fmt.Errorf("in %q: want numbers, separated by commas", formulas)
		}
		counts[i], err = asCount(f)
		if err != nil {
			return nil, fmt.Errorf("in %q: %w", formulas, err)
		}
	}
	return counts, nil
}

func asFloat(value any) (float64, bool) {
	switch v := value.(type) {
	case int:
		return float64(v), true
	case float64:
		return v, !math.IsNaN(v)
	}
	return 0, false
}

func asInt(value any) (int, bool) {
	if f, ok := value.(float64); ok && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return int(f), true
	}
	n, ok := value.(int)
	return n, ok
}

func asCount(f float64) (int64, error) {
	switch {
	case f != math.Trunc(f):
		return 0, fmt.Errorf("%v is not a whole number; round it with floor, ceil or roundup", f)
	case f < 1 || f > maxCount:
		return 0, fmt.Errorf("%v is not between 1 and 2^40", f)
	}
	return int64(f), nil
}

// A function is one that formulas can call.
type function struct {
	usage string
	// counts is how many leading arguments must be positive whole numbers.
	counts int
	// defaults are the values of the last arguments, which may be left out.
	defaults []float64
	apply    func(args []float64) any
}

var functions = []function{
	{"abs(x)", 0, nil, func(a []float64) any { return math.Abs(a[0]) }},
	{"ceil(x)", 0, nil, func(a []float64) any { return math.Ceil(a[0]) }},
	{"floor(x)", 0, nil, func(a []float64) any { return math.Floor(a[0]) }},
	{"round(x)", 0, nil, func(a []float64) any { return math.Round(a[0]) }},
	{"min(x...)", 0, nil, func(a []float64) any { return slices.Min(a) }},
	{"max(x...)", 0, nil, func(a []float64) any { return slices.Max(a) }},
	{"sqrt(x)", 0, nil, func(a []float64) any { return math.Sqrt(a[0]) }},
	{"log2(x)", 0, nil, func(a []float64) any { return math.Log2(a[0]) }},
	{"roundup(x, multiple)", 0, nil, func(a []float64) any { return math.Ceil(a[0]/a[1]) * a[1] }},
	{"local(count)", 1, nil, func(a []float64) any { return pattern{count: int64(a[0]), local: true} }},
	{"zeros(count)", 1, nil, func(a []float64) any { return pattern{count: int64(a[0])} }},
	{"constant(count, value)", 1, nil, func(a []float64) any { return ramp(int64(a[0]), a[1], 0) }},
	{"ramp(count, start, step)", 1, []float64{0, 1}, func(a []float64) any { return ramp(int64(a[0]), a[1], a[2]) }},
	{"uniform(count, low, high)", 1, []float64{0, 1}, func(a []float64) any { return uniform(int64(a[0]), a[1], a[2]) }},
	{"permutation(count)", 1, nil, func(a []float64) any { return permutation(int64(a[0])) }},
	{"lattice(count, jitter)", 1, []float64{0}, func(a []float64) any { return lattice(int64(a[0]), a[1]) }},
	{"csr_offsets(rows, mean, skew)", 3, []float64{1}, func(a []float64) any {
		return csrOffsets(int64(a[0]), int64(a[1]), int(min(a[2], 16)))
	}},
	{"csr_columns(rows, mean, band)", 3, nil, func(a []float64) any {
		return columns(int64(a[0]), int64(a[1]), int64(a[2]), false)
	}},
	{"ell_columns(rows, slots, band)", 3, nil, func(a []float64) any {
		return columns(int64(a[0]), int64(a[1]), int64(a[2]), true)
	}},
	{"float_image(width, height, depth)", 3, []float64{1, 1}, randomImage(hpart.OrderR, hpart.Float)},
	{"rgba_float_image(width, height, depth)", 3, []float64{1, 1}, randomImage(hpart.OrderRGBA, hpart.Float)},
	{"rgba8_image(width, height, depth)", 3, []float64{1, 1}, randomImage(hpart.OrderRGBA, hpart.UNormInt8)},
}

func (f function) name() string { return f.usage[:strings.Index(f.usage, "(")] }

// findFunction takes a name in any case.
func findFunction(name string) (function, error) {
	var known []string
	for _, f := range functions {
		if strings.EqualFold(f.name(), name) {
			return f, nil
		}
		known = append(known, f.name())
	}
	return function{}, fmt.Errorf("unknown name %s: the functions are %s", name, strings.Join(known, ", "))
}

func (f function) call(values []any) (any, error) {
	missing := strings.Count(f.usage, ",") + 1 - len(values)
	if strings.HasSuffix(f.usage, "...)") {
		missing = max(missing, 0)
	}
	if missing < 0 || missing > len(f.defaults) {
		return nil, fmt.Errorf("want %s", f.usage)
	}
	args := make([]float64, len(values))
	for i, v := range values {
		var ok bool
		args[i], ok = asFloat(v)
		if !ok {
			return nil, fmt.Errorf("%s takes numbers", f.usage)
		}
	}
	args = append(args, f.defaults[len(f.defaults)-missing:]...)
	product := 1.0
	for _, count := range args[:f.counts] {
		if _, err := asCount(count); err != nil {
			return nil, fmt.Errorf("%s: %w", f.usage, err)
		}
	}
	for _, count := range args[:min(f.counts, 2)] {
		product *= count
	}
	if product > maxCount {
		return nil, fmt.Errorf("%s: more than 2^40 entries", f.usage)
	}
	return f.apply(args), nil
}
