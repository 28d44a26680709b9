package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/compiler/region"
)

func TestAPartKnowsExactlyThoseThatItOverlaps(t *testing.T) {
	const size = 30000
	r, b := rand.New(rand.NewPCG(3, 4)), new(Graph).newBuffer(make([]byte, size))
	for range 800 {
		b.part(randomSet(r, size))
	}
	for _, p := range b.named {
		count := 0
		for _, other := range b.named {
			if p.set.Overlaps(other.set) {
				count++
			}
		}
		if len(p.near) != count || slices.ContainsFunc(p.near, func(other *part) bool { return !p.set.Overlaps(other.set) }) {
			t.Fatalf("%v has %d neighbours, want %d", p.set, len(p.near), count)
		}
	}
}

func TestANewColumnOrRowIsComparedWithFewOthers(t *testing.T) {
	const side, pitch = 300, 4 * 300
	for name, line := range map[string]func(i, j int64) int64{
		"columns": func(i, j int64) int64 { return j*pitch + 4*i },
		"rows":    func(i, j int64) int64 { return i*pitch + 4*j },
	} {
		b := new(Graph).newBuffer(make([]byte, side*pitch))
		for i := range int64(side) {
			var cells []region.Span
			for j := range int64(side) {
				cells = append(cells, region.Span{Start: line(i, j), End: line(i, j) + 4})
			}
			if n := len(slices.Collect(b.index.candidates(b.part(region.NewSet(cells...))))); n > 4 {
				t.Fatalf("%s: number %d has %d candidates", name, i, n)
			}
		}
	}
}
