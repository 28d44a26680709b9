package timing

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// String returns a table's cell: the median in ms, and half the distance between the quartiles.
func (t *Timing) String() string {
	switch {
	case t == nil:
		return "-"
	case t.Error != "":
		return "FAILED"
	case t.Median <= 0 && t.Estimate > 0:
		return "~" + Digits(1e3*t.Estimate)
	case t.Median <= 0:
		return "-"
	case len(t.Samples) == 1:
		return Digits(1e3*t.Median) + " once"
	}
	return fmt.Sprintf("%s ±%.0f%%", Digits(1e3*t.Median), 50*(t.High-t.Low)/t.Median)
}

// Digits writes three significant digits, with no exponent, or a dash for what is not positive.
func Digits(v float64) string {
	if !(v > 0) {
		return "-"
	}
	return fmt.Sprintf("%.*f", min(max(2-int(math.Floor(math.Log10(v))), 0), 4), v)
}

// Ratio writes two decimals, or a dash for what is not positive.
func Ratio(v float64) string {
	if !(v > 0) {
		return "-"
	}
	return fmt.Sprintf("%.2f", v)
}

// Verdict says whether a target is met.
func Verdict(met bool) string {
	if met {
		return "meets"
	}
	return "MISSES"
}

// Table lines up rows of cells.
func Table(rows [][]string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, "\t") + "\n")
	}
	return Align(text.String())
}

// Align lines up text at its tabs.
func Align(text string) string {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = w.Write([]byte(text)) // a Builder does not fail
	_ = w.Flush()
	return aligned.String()
}

// CheckNames refuses a chosen name that is not among all. What says what they name.
func CheckNames[T ~string](what string, chosen, all []T) error {
	for _, name := range chosen {
		if slices.Contains(all, name) {
			continue
		}
		var names []string
		for _, name := range all {
			names = append(names, string(name))
		}
		return fmt.Errorf("unknown %s %q: use %s", what, name, strings.Join(names, ", "))
	}
	return nil
}
