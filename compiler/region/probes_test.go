package region

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/sym"
)

// Reading overlapping probes in shared pieces must answer as reading each alone does.
func TestProbesHoldExactlyWhileTheirRangesDo(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	held := 0
	const rounds = 400
	for round := range rounds {
		size := int64(256)
		if round%100 == 0 {
			size = 16 * pieceLength
		}
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(r.Uint32())
		}
		e := &Evaluator{scans: scanner{found: make(map[probe]interval)}}
		for range 1 + r.IntN(8) {
			at := probe{typ: []sym.Type{sym.Int, {Bits: 8}}[r.IntN(2)], start: r.Int64N(size / 2), stride: 4 << r.IntN(2)}
			at.count = 1 + r.Int64N(size/2/at.stride-1)
			e.scans.found[at] = at.scan(data)
		}
		changed, want := slices.Clone(data), true
		for range 8 {
			changed[r.Int64N(size)] = 0x80
		}
		for at, found := range e.scans.found {
			want = want && at.scan(changed) == found
		}
		if probes := e.Probes(); !probes.Hold([]Arg{{Data: data}}) || probes.Hold([]Arg{{Data: changed}}) != want {
			t.Fatalf("round %d: wrong answer for %v", round, e.scans.found)
		}
		if want {
			held++
		}
	}
	if held == 0 || held == rounds {
		t.Errorf("%d of %d rounds held", held, rounds)
	}
}
