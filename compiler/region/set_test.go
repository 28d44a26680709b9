package region

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Sets of bytes below 64 are checked against bit masks.

func maskOf(t *testing.T, s Set) (mask uint64) {
	for i, span := range s {
		if span.Len() <= 0 || i > 0 && span.Start <= s[i-1].End {
			t.Fatalf("%v is not in normal form", s)
		}
		mask |= (1<<span.Len() - 1) << span.Start
	}
	return mask
}

func randomSet(r *rand.Rand) (Set, uint64) {
	var spans []Span
	var mask uint64
	for range r.IntN(6) {
		start, n := r.Int64N(52), r.Int64N(12)
		spans, mask = append(spans, Span{start, start + n}), mask|(1<<n-1)<<start
	}
	return NewSet(spans...), mask
}

func TestSetAlgebra(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		s, a := randomSet(r)
		u, b := randomSet(r)
		got := []uint64{maskOf(t, s.Union(u)), maskOf(t, s.Intersect(u)), maskOf(t, s.Subtract(u)), maskOf(t, s.Shift(1)), maskOf(t, s.Coalesce(1)), maskOf(t, s)}
		if want := []uint64{a | b, a & b, a &^ b, a << 1, a | a<<1&(a>>1), a}; !slices.Equal(got, want) || s.Overlaps(u) != (a&b != 0) {
			t.Fatalf("%v and %v give %x, want %x", s, u, got, want)
		}
	}
}

// Fusing, clipping and listing boxes must give just the bytes of their accesses.
func TestBoxesAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		s, limit := new(state), 1+r.Int64N(63)
		var terms []term
		for v := range r.IntN(4) {
			lo := r.Int64N(3)
			s.add(name{}, interval{lo, lo + r.Int64N(4)}, true)
			terms = append(terms, term{v, (1 + r.Int64N(12)) * (1 - 2*r.Int64N(2))})
		}
		var boxes []box
		var want uint64
		for range 1 + r.IntN(3) {
			offset, size := linear{r.Int64N(40), terms}, 1+r.Int64N(4)
			b := newBox(s, offset, size)
			b.exact = true
			boxes = append(boxes, b)
			var mark func(at int64, terms []term)
			mark = func(at int64, terms []term) {
				if len(terms) == 0 {
					for i := max(at, 0); i < min(at+size, limit); i++ {
						want |= 1 << i
					}
					return
				}
				for v := s.variables[terms[0].variable]; v.lo <= v.hi; v.lo++ {
					mark(at+v.lo*terms[0].coefficient, terms[1:])
				}
			}
			mark(offset.constant, terms)
		}
		var got uint64
		for _, b := range prepare(slices.Clone(boxes), limit) {
			got |= maskOf(t, b.set())
		}
		if got != want {
			t.Fatalf("%+v within %d: got %b, want %b", boxes, limit, got, want)
		}
	}
}

func TestCoarseBoxIsNotExact(t *testing.T) {
	b := box{length: 4, dims: []dim{{12, 1 << 24}}, clip: Span{0, 12<<24 - 8}, exact: true}
	b.coarsen(false)
	if got := b.set(); b.exact || !slices.Equal(got, Set{b.clip}) {
		t.Errorf("got %d spans, exact: %t", len(got), b.exact)
	}
}
