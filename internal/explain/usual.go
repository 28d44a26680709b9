package explain

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/sym"
)

// Whether a kernel needs a warp is decided for each launch. Without one, the verdict
// is that of launches as people make them: it needs a warp if all of those do.

// usualGroups has the usual work-groups in 1, 2 and 3 dimensions. Each is at least a
// wavefront, since many a kernel that needs one is race-free in a smaller group.
var usualGroups = [...][][3]int64{
	{{256, 1, 1}, {64, 1, 1}},
	{{16, 16, 1}, {8, 8, 1}, {32, 8, 1}},
	{{8, 8, 4}, {4, 4, 4}},
}

// usualSize stands for the global size, and for an image's.
const usualSize = 1024

// usualArguments has series of values that the integer arguments take in turn: all alike,
// then falling and rising, as sizes and pitches do.
var usualArguments = [...][]uint64{{usualSize}, {1 << 14, 1 << 10, 1 << 6}, {1 << 6, 1 << 10, 1 << 14}}

// findRace returns where the kernel needs a warp in a launch or, if that is nil, in every usual one.
func findRace(k *artifact.Kernel, launch *region.Launch) *artifact.Note {
	if launch != nil {
		return region.Race(k, launch)
	}
	dims := dimensions(k)
	var first *artifact.Note
	for _, values := range argumentsFor(k) {
		for _, group := range groupsFor(k, dims) {
			race := region.Race(k, usualLaunch(k, dims, group, values))
			if race == nil {
				return nil
			}
			first = cmp.Or(first, race)
		}
	}
	first.Remedy += "; or give a launch, whose sizes may prove it harmless"
	return first
}

// withGroups gives a launch that leaves its local size open, of a kernel that can see
// it, the groups that the runtime aims at.
func withGroups(k *artifact.Kernel, launch *region.Launch) *region.Launch {
	if !k.SeesGroups || launch.Local != [3]int64{1, 1, 1} || k.RequiredLocal != [3]int64{} {
		return launch
	}
	grouped, room := *launch, int64(256)
	for d, global := range launch.Global {
		size := min(room, global)
		for global%size != 0 {
			size--
		}
		grouped.Local[d] = size
		room /= size
	}
	return &grouped
}

// argumentsFor returns the series of usualArguments that can make a difference to a kernel.
func argumentsFor(k *artifact.Kernel) [][]uint64 {
	if !slices.Contains(k.Shaping(), true) {
		return usualArguments[:1]
	}
	return usualArguments[:]
}

func groupsFor(k *artifact.Kernel, dims int) [][3]int64 {
	switch {
	case k.RequiredLocal != [3]int64{}:
		return [][3]int64{k.RequiredLocal}
	case dims == 0:
		return [][3]int64{{1, 1, 1}}
	}
	return usualGroups[dims-1]
}

// dimensions returns how many dimensions of its index the kernel uses. One that uses
// none is meant for a single work-item.
func dimensions(k *artifact.Kernel) int {
	var uses sym.Uses
	for _, s := range k.Steps {
		uses |= s.Uses()
	}
	return bits.Len(uint(uses & sym.UsesItems))
}

func usualLaunch(k *artifact.Kernel, dims int, group [3]int64, values []uint64) *region.Launch {
	l := &region.Launch{Dims: max(dims, 1), Global: group, Local: group, Args: make([]region.Arg, len(k.Params))}
	for d := range dims {
		l.Global[d] *= max(1, usualSize/group[d])
	}
	taken := 0
	for i, p := range k.Params {
		arg := &l.Args[i]
		arg.Size = 1 << 40
		arg.Image = [4]int64{usualSize, usualSize, 1, 4}
		if p.Kind == artifact.Value {
			arg.Data = usualValue(p.Type, values[taken%len(values)])
			taken++
		}
	}
	return l
}

// usualValue returns the bytes of an argument whose members of 32 bits or more are all v.
func usualValue(t *artifact.Type, v uint64) []byte {
	const largest = 1 << 12
	width := min(max(t.Align, 4), 8)
	if t.Kind == artifact.Vector {
		width = max(t.Elem.Size, 4)
	}
	word := binary.LittleEndian.AppendUint64(nil, v)[:width]
	return bytes.Repeat(word, int(min(t.Size, largest)/width+1))
}
