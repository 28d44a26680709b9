package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/compiler/region"
)

// randomSet returns rows of some pitch below an offset, a few of which are left out.
func randomSet(r *rand.Rand, size int64) region.Set {
	pitch := []int64{3, 7, 64, 100, 1000}[r.IntN(5)]
	width, count := 1+r.Int64N(1+r.Int64N(pitch)), 1+r.IntN(1<<r.IntN(9))
	var spans []region.Span
	for at := r.Int64N(size); len(spans) < count && at < size; at += pitch {
		if len(spans) == 0 || r.IntN(10) > 0 {
			spans = append(spans, region.Span{Start: at, End: min(at+width, size)})
		}
	}
	return region.NewSet(spans...)
}

func TestALedgerIsASet(t *testing.T) {
	const size = 30000
	r, mostChunks := rand.New(rand.NewPCG(1, 2)), 0
	var l ledger
	var want region.Set
	for step := range 3000 {
		set := randomSet(r, size)
		if step%500 == 499 {
			set = region.Set{{Start: r.Int64N(100), End: size - r.Int64N(2)*9000}}
		}
		if !slices.Equal(l.common(set), set.Intersect(want)) || !slices.Equal(l.missing(set), set.Subtract(want)) {
			t.Fatalf("step %d: of %v it has %v, and lacks %v", step, set, l.common(set), l.missing(set))
		}
		if r.IntN(2) == 0 {
			l.add(set)
			want = want.Union(set)
		} else {
			l.remove(set)
			want = want.Subtract(set)
		}
		if got := slices.Concat(l.chunks...); !slices.Equal(got, want) {
			t.Fatalf("step %d: after %v it is %v, want %v", step, set, got, want)
		}
		mostChunks = max(mostChunks, len(l.chunks))
	}
	if mostChunks < 4 {
		t.Errorf("it never had more than %d chunks", mostChunks)
	}
}
