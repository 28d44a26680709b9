package graph

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRunsInAPatternTakeAStrideEach(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var record, m mapping
		size := int64(0)
		for range 1 + dice.IntN(9) {
			length := 4 * (1 + dice.Int64N(2))
			record = append(record, run{size, size, length})
			size += length + 4*(1+dice.Int64N(2))
		}
		for row := range int64(100) {
			for _, r := range record {
				m = append(m, run{r.from + row*size, r.to + row*(size+8), r.length})
			}
		}
		m = m[dice.IntN(len(record)):]

		strides := m.strides()
		var copied mapping
		for _, s := range strides {
			for row := range s.from.Count {
				copied = append(copied, run{s.from.Offset + row*s.from.Pitch, s.to.Offset + row*s.to.Pitch, s.to.Width})
			}
		}
		slices.SortFunc(copied, func(a, b run) int { return cmp.Compare(a.from, b.from) })
		if !slices.Equal(copied, m) || len(strides) >= 2*len(record) {
			t.Fatalf("%d strides for a record %v, which copy %d of %d runs", len(strides), record, len(copied), len(m))
		}
	}
}
