package merge

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// Three pieces store to random elements, often the same ones, and change only some
// of their bytes. Each element must end as the last piece to change it left it.
func TestChangesTakeWholeElements(t *testing.T) {
	const size = 1000
	layouts := map[string][]region.Store{
		"bytes":          {{Period: 1, Size: 1}},
		"shorts":         {{Period: 2, Size: 2}},
		"shifted ints":   {{Period: 4, Phase: 3, Size: 4}},
		"pairs of ints":  {{Period: 8, Size: 4}, {Period: 8, Phase: 4, Size: 4}},
		"longs":          {{Period: 8, Size: 8}},
		"vectors":        {{Period: 16, Size: 16}},
		"struct":         {{Period: 12, Size: 1}, {Period: 12, Phase: 2, Size: 2}, {Period: 12, Phase: 4, Size: 8}},
		"flags":          {{Phase: 4, Size: 4}, {Phase: 8, Size: 8}},
		"flag and array": {{Phase: 5, Size: 2}, {Period: 8, Size: 4}},
		"long periods":   {{Period: 8 * 601, Size: 4}, {Period: 8 * 607, Phase: 4, Size: 4}},
	}
	for name, stores := range layouts {
		random := rand.New(rand.NewPCG(1, 1))
		var elements []region.Span
		for _, s := range stores {
			for at := s.Phase; at+s.Size <= size && (s.Period != 0 || at == s.Phase); at += max(s.Period, 1) {
				elements = append(elements, region.Span{Start: at, End: at + s.Size})
			}
		}
		for range 50 {
			host := make([]byte, size)
			for i := range host {
				host[i] = byte(random.Uint32())
			}
			want, whole := slices.Clone(host), region.Set{{End: size}}
			var sources []Source
			for range 3 {
				data := slices.Clone(host)
				for _, e := range elements {
					if random.IntN(2) == 0 {
						data[e.Start+random.Int64N(e.Len())] ^= 1 << random.IntN(8)
						copy(want[e.Start:e.End], data[e.Start:])
					}
				}
				sources = append(sources, Source{Data: data, Valid: whole})
			}
			e := NewElements(stores)
			for _, block := range e.Blocks(whole, 1+random.Int64N(200)) {
				e.Changes(host, block, sources, nil)
			}
			if !bytes.Equal(host, want) {
				t.Fatalf("%s: the merge is wrong", name)
			}
		}
	}
}

func TestChangesIgnoreWhatASourceDoesNotHold(t *testing.T) {
	host := []byte{1, 1, 1, 1}
	source := Source{Data: []byte{9, 2, 9}, Origin: 1, Valid: region.Set{{Start: 2, End: 3}}}
	if NewElements(nil).Changes(host, region.Span{End: 4}, []Source{source}, nil); !bytes.Equal(host, []byte{1, 1, 2, 1}) {
		t.Errorf("got %v", host)
	}
}

func TestOperators(t *testing.T) {
	for _, size := range []int64{4, 8} {
		encode := func(values ...int64) (data []byte) {
			for _, v := range values {
				data = binary.LittleEndian.AppendUint64(data, uint64(v))[:len(data)+int(size)]
			}
			return data
		}
		for _, test := range []struct {
			op   Operator
			want int64 // of -3 and 6
		}{
			{Operator{Combiner: artifact.Sum}, 3}, {Operator{Combiner: artifact.And}, 4},
			{Operator{Combiner: artifact.Or}, -1}, {Operator{Combiner: artifact.Xor}, -5},
			{Operator{Combiner: artifact.Min}, 6}, {Operator{Combiner: artifact.Min, Signed: true}, -3},
			{Operator{Combiner: artifact.Max}, -3}, {Operator{Combiner: artifact.Max, Signed: true}, 6},
		} {
			op, total := test.op, encode(-3)
			op.Size = size
			if op.Combine(total, encode(6)); !bytes.Equal(total, encode(test.want)) {
				t.Errorf("%+v gives %v, want %d", op, total, test.want)
			}
			extremes := []int64{0, -1, 7, math.MinInt32, math.MaxInt32, math.MinInt64, math.MaxInt64}
			total, identity := encode(extremes...), encode(extremes...)
			op.Reset(identity)
			if op.Combine(total, identity); !bytes.Equal(total, encode(extremes...)) {
				t.Errorf("%+v: %v is not its identity", op, identity[:size])
			}
		}
	}
}
