package calibrate

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/model/cost"
)

func TestATableKeepsBendsAndDropsNoise(t *testing.T) {
	table := func(numbers ...float64) (t cost.Table) {
		for pair := range slices.Chunk(numbers, 2) {
			t = append(t, cost.Point{Size: pair[0], Seconds: pair[1]})
		}
		return t
	}
	for name, c := range map[string]struct{ timings, want cost.Table }{
		"a device that fills up": {table(1, 10, 2, 11, 4, 10, 8, 10, 16, 20, 32, 40), table(0, 0, 8, 0, 32, 30)},
		"a cache":                {table(1, 1, 10, 11, 20, 21, 40, 101, 80, 261), table(0, 0, 20, 20, 80, 260)},
		"a noisy line":           {table(1, 1, 10, 11.4, 20, 20.3, 40, 42, 80, 81), table(0, 0, 80, 80)},
		"one late timing":        {table(1, 500, 2, 100, 100, 200), table(0, 0, 100, 100)},
		"only noise":             {table(1, 10, 2, 12, 4, 11), nil},
		"one size":               {table(1, 10), nil},
	} {
		if got := tidy(c.timings); !slices.Equal(got, c.want) || got.Check() != nil {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
