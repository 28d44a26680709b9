package random

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"
)

// A Mixed kernel is meant to mislead a compiler that runs work-items in vectors. It
// mixes floats, doubles, integers and their vectors, under control flow on which
// work-items disagree. Unlike a Kernel, it always has a defined result: it has no
// races, stays in bounds, and uses only floating operations that are exactly rounded.
type Mixed struct {
	Name, Source string
	// Launch has a value or a buffer for each parameter.
	Launch *Launch

	outputs []output // the last parameters
}

// An output is a buffer that a Mixed kernel writes.
type output struct {
	name string
	typ  numeric
}

// MixedHeader starts a program of Mixed kernels.
const MixedHeader = `#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL FP_CONTRACT OFF
#define SHARED_PARAMS global const uchar *bytes, global const float *floats, global const double *doubles, int n, float f
#define SHARED_ARGS bytes, floats, doubles, n, f
`

const (
	mostItems  = 128
	mostLocal  = 64
	indexLimit = 256 // above every index into the inputs
	inputBytes = indexLimit * 16 * 8
	counters   = 16
)

// A mixer writes one Mixed kernel.
type mixer struct {
	dice
	kernel  *Mixed
	helpers strings.Builder
	namer
	// barriers says that the kernel may have some, and so may not return early.
	barriers bool
	// extra is 1 in a large kernel, and else 0. Most are small, since the C compiler takes most of a check's time.
	extra int
	*routine
}

// A routine is the state of the kernel or helper being written.
type routine struct {
	listing
	isHelper bool
	reach
}

// reach is what a statement can name and do. A block restores it at its end.
type reach struct {
	places   []place
	counts   []string // ints from 0 to 9
	jumps    []string
	loops    int
	together bool // all of a work-group's work-items come here
	uniform  bool // expressions avoid what differs between work-items
}

// A place can be read and assigned. Its text may differ from one use to the next.
type place struct {
	typ     numeric
	text    func() string
	uniform bool // its first value is the same for all work-items
}

// NewMixed returns the kernel for a seed.
func NewMixed(seed uint64) *Mixed {
	k := &Mixed{Name: fmt.Sprintf("m%d", seed)}
	m := &mixer{dice: newDice(seed, 0), kernel: k, routine: &routine{}}
	m.barriers = m.chance(25)
	m.together = true
	m.extra = pick(m.dice, 0, 0, 0, 0, 0, 1)
	m.shape()

	m.linef("const int x = get_global_id(0) - get_global_offset(0), slots = get_global_size(0) * get_global_size(1) * get_global_size(2);")
	m.linef("const %s slot = x + get_global_size(0) * (get_global_id(1) - get_global_offset(1) + get_global_size(1) * (get_global_id(2) - get_global_offset(2)));",
		pick(m.dice, "int", "int", "uint", "size_t", "long"))
	if k.Launch.Dims == 1 && k.Launch.Offset[0] == 0 && m.chance(70) {
		m.lines[1] = fmt.Sprintf("  const %s slot = get_global_id(0);", pick(m.dice, "int", "int", "uint", "size_t"))
	}
	for range m.between(1, 2) + 2*m.extra {
		m.declaration()
	}
	m.statements(m.between(2, 3) + m.extra)
	for _, p := range m.places {
		m.store(p.typ, p.text())
	}

	params := "SHARED_PARAMS, global uint *counters"
	for _, o := range k.outputs[1:] {
		params += fmt.Sprintf(", global %s *%s", o.typ, o.name)
	}
	k.Source = m.helpers.String() + m.definition(fmt.Sprintf("kernel void %s(%s)", k.Name, params))
	m.fillArguments()
	return k
}

func (m *mixer) shape() {
	l := &Launch{Dims: pick(m.dice, 1, 1, 1, 2, 2, 3), Global: [3]int{1, 1, 1}, Local: [3]int{1, 1, 1}, LocalGiven: true}
	offsets := m.chance(25)
	for d := range l.Dims {
		room := mostItems / l.Items()
		size := pick(m.dice, 1, 2, 3, 4)
		if d == 0 {
			room >>= l.Dims - 1
			size = pick(m.dice, 1, 3, 4, 7, 8, 16, 16, 20, 32, 64)
		}
		l.Local[d] = min(size, room, mostLocal/(l.Local[0]*l.Local[1]))
		l.Global[d] = l.Local[d] * m.between(1, room/l.Local[d])
		if offsets {
			l.Offset[d] = m.IntN(40)
		}
	}
	m.kernel.Launch = l
	m.kernel.outputs = []output{{name: "counters", typ: numeric{uintLane, counters}}}
}

func (m *mixer) fillArguments() {
	l := m.kernel.Launch
	buffer := func(data []byte) {
		l.Args = append(l.Args, Arg{Start: len(l.Memory), Size: len(data)})
		l.Memory = append(l.Memory, data...)
	}
	var floats, doubles []byte
	for range inputBytes / 8 {
		floats = binary.LittleEndian.AppendUint32(floats, math.Float32bits(float32(m.real())))
		doubles = binary.LittleEndian.AppendUint64(doubles, math.Float64bits(m.real()))
	}
	buffer(noisePool()[m.IntN(largeRoom):][:inputBytes])
	buffer(floats)
	buffer(doubles)
	l.Args = append(l.Args, Arg{Value: intType.bytes(m.IntN(10))}, Arg{Value: slices.Clone(floats[:4])})
	for _, o := range m.kernel.outputs {
		buffer(make([]byte, 2*l.Items()*o.typ.size()))
	}
}

func (m *mixer) real() float64 {
	switch m.IntN(40) {
	case 0:
		return pick(m.dice, 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), 1e-40, 3e38, 0x1p31, -0x1p63)
	case 1, 2, 3, 4:
		return float64(m.between(-20, 20)) / 2
	case 5, 6, 7:
		return math.Ldexp(m.NormFloat64(), m.between(-10, 40))
	}
	return 8 * m.NormFloat64()
}

func (m *mixer) block(head string, body func()) { writeBlock(&m.listing, &m.reach, head, body) }

// Compare returns an error for the first element of an output that differs between two copies of the launch's memory.
// One NaN is as good as another.
func (k *Mixed) Compare(got, want []byte) error {
	args := k.Launch.Args[len(k.Launch.Args)-len(k.outputs):]
	for i, o := range k.outputs {
		size := o.typ.bytes
		for at := args[i].Start; at < args[i].Start+args[i].Size; at += size {
			a, b := got[at:at+size], want[at:at+size]
			if !slices.Equal(a, b) && (!o.typ.real || !isNaN(a) || !isNaN(b)) {
				element := (at - args[i].Start) / size
				return fmt.Errorf("%s %d of %s has the bytes %x, not %x", o.typ.name, element, o.name, a, b)
			}
		}
	}
	return nil
}

// Digest returns a checksum of the outputs in a copy of the launch's memory, in which all NaNs count as one.
func (k *Mixed) Digest(memory []byte) string {
	sum := fnv.New64a()
	args := k.Launch.Args[len(k.Launch.Args)-len(k.outputs):]
	for i, o := range k.outputs {
		for element := range slices.Chunk(memory[args[i].Start:][:args[i].Size], o.typ.bytes) {
			if o.typ.real && isNaN(element) {
				element = []byte("NaN")
			}
			sum.Write(element)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func isNaN(data []byte) bool {
	if len(data) == 4 {
		return binary.LittleEndian.Uint32(data)<<1 > 0xff<<24
	}
	return math.IsNaN(math.Float64frombits(binary.LittleEndian.Uint64(data)))
}
