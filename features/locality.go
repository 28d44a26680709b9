package features

import (
	"encoding/binary"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// Contents returns some bytes of a buffer argument, or nil if they are unknown.
type Contents func(param int, offset, size int64) []byte

// nearBytes stay in a core's own cache, so that it does not matter where they are read.
const nearBytes = 256 << 10

// Localise narrows GatherBytes by a look at the indices that a gather goes by. The
// code of a banded matrix and of a random graph is the same, yet a CPU takes five
// times as long over the graph. The arguments are those given to Extract.
//
// Two random places in a stretch lie a third of it apart on average. So if
// neighbouring indices into floats differ by 1,000, the gather works in 12 kB.
func (v *Vector) Localise(k *artifact.Kernel, l *region.Launch, e *region.Evaluator, contents Contents) {
	if v[GatherBytes] <= nearBytes {
		return
	}
	distances := make([]float64, len(k.Params)) // 0 if unknown
	for i, p := range k.Params {
		if len(p.Indexes) == 0 || !p.IsBuffer() {
			continue
		}
		distance, known := meanDistance(p.Type, l.Args[i].Size, func(offset, size int64) []byte { return contents(i, offset, size) })
		if !known {
			return
		}
		for _, indexed := range p.Indexes {
			distances[indexed] = max(distances[indexed], distance, 1)
		}
	}
	stretches := 0.0
	for i, flow := range e.Profile().Flows {
		if size := float64(l.Args[i].Size); flow.Worst == region.Irregular && distances[i] > 0 && k.Params[i].IsBuffer() {
			stretches += min(size, 3*distances[i]*float64(k.Params[i].Type.Size))
		} else if flow.Worst == region.Irregular {
			stretches += size
		}
	}
	v[GatherBytes] = min(v[GatherBytes], stretches)
}

// meanDistance samples the difference between neighbouring integers of a buffer.
func meanDistance(element *artifact.Type, bytes int64, read func(offset, size int64) []byte) (distance float64, known bool) {
	const samples, golden = 16, 0.6180339887
	if element.Elem != nil || element.Fields != nil || element.Size < 1 || element.Size > 8 || bytes < 2*element.Size {
		return 0, false
	}
	size, place := element.Size, 0.0
	for range samples {
		// Steps of the golden ratio fall in with no period of the data.
		place += golden
		if place >= 1 {
			place--
		}
		pair := read(int64(place*float64(bytes/size-1))*size, 2*size)
		if int64(len(pair)) != 2*size {
			return 0, false
		}
		var a, b [8]byte
		copy(a[:], pair[:size])
		copy(b[:], pair[size:])
		// Shifting drops what a negative index would wrap into.
		unused := 64 - 8*size
		difference := int64(binary.LittleEndian.Uint64(a[:])-binary.LittleEndian.Uint64(b[:])) << unused >> unused
		distance += max(float64(difference), -float64(difference)) / samples
	}
	return distance, true
}
