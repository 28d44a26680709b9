package launch

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// Memory is the data behind a plan.Buffer.
type Memory struct {
	Place
	Host  []byte
	Image Image
	// Written says that the kernel may write it.
	Written bool
	// SuitsNative says that native code can use Host as it lies, even if a driver cannot.
	SuitsNative bool
}

// IsImage reports whether the memory holds an image.
func (m *Memory) IsImage() bool { return m.Image.TypeName != "" }

// A MemoryKind says who keeps track of some memory.
type MemoryKind uint8

// The kinds of memory.
const (
	Ordinary MemoryKind = iota // on the host before and after each launch
	Managed                    // wherever launches leave it
	Adopted                    // a cl_mem of the caller's, on the device Home
)

// A Place says what a context knows of some memory.
type Place struct {
	Kind   MemoryKind
	Pinned bool
	// Allocation tells managed and adopted buffers apart, and Offset is the memory's
	// distance from the start of its own.
	Allocation uintptr
	Offset     int64
	Home       int
}

// A Locator finds a launch's buffers among a context's allocations. Bind asks it about
// each in order.
type Locator interface {
	Locate(host []byte) (Place, error)
}

// bindBuffers joins arguments that overlap into one buffer, so that a device sees
// through one what it wrote through another. Buffers are numbered by their first
// parameter, which makes the result independent of where they lie.
func (l *Launch) bindBuffers(o Options, memory Locator) error {
	l.members = l.members[:0]
	for i := range l.Args {
		if arg := &l.Args[i]; arg.IsMemory() && arg.Size > 0 {
			l.members = append(l.members, plan.Member{Param: i})
			l.pinner.Pin(arg.Data)
		}
	}
	l.joinOverlaps()
	l.Memory = append(l.Memory[:0], make([]Memory, len(l.Buffers))...)
	for b := range l.Buffers {
		if err := l.bindBuffer(b, o, memory); err != nil {
			return err
		}
	}
	return l.findImageAliases()
}

func (l *Launch) joinOverlaps() {
	start := func(m plan.Member) uintptr { return uintptr(l.Args[m.Param].Data) }
	kind := func(m plan.Member) ArgKind { return l.Args[m.Param].Kind }
	l.Buffers = l.Buffers[:0]
	if l.liesApart() {
		for i, m := range l.members {
			l.Buffers = append(l.Buffers, plan.Buffer{Size: l.Args[m.Param].Size, Members: l.members[i : i+1]})
		}
		return
	}
	slices.SortFunc(l.members, func(a, b plan.Member) int {
		return cmp.Or(cmp.Compare(kind(a), kind(b)), cmp.Compare(start(a), start(b)), a.Param-b.Param)
	})
	for rest := l.members; len(rest) > 0; {
		first := rest[0]
		size := l.Args[first.Param].Size
		n := 1
		for ; n < len(rest) && kind(rest[n]) == BufferArg && start(rest[n]) < start(first)+uintptr(size); n++ {
			rest[n].Offset = int64(start(rest[n]) - start(first))
			size = max(size, rest[n].Offset+l.Args[rest[n].Param].Size)
		}
		l.Buffers = append(l.Buffers, plan.Buffer{Size: size, Members: rest[:n]})
		rest = rest[n:]
	}
	slices.SortFunc(l.Buffers, func(a, b plan.Buffer) int { return a.Members[0].Param - b.Members[0].Param })
}

// liesApart reports whether no two arguments overlap, as in most launches, which then need no sorting.
func (l *Launch) liesApart() bool {
	for i, m := range l.members {
		own := l.Args[m.Param].Bytes()
		for _, earlier := range l.members[:i] {
			if overlap(own, l.Args[earlier.Param].Bytes()) {
				return false
			}
		}
	}
	return true
}

func (l *Launch) bindBuffer(b int, o Options, locator Locator) (err error) {
	buffer := &l.Buffers[b]
	memory := &l.Memory[b]
	first := buffer.Members[0].Param
	memory.Host = unsafe.Slice((*byte)(l.Args[first].Data), buffer.Size)
	memory.Place, err = locator.Locate(memory.Host)
	if err != nil {
		return fmt.Errorf("argument %s: %w", l.name(b), err)
	}
	buffer.Pinned = memory.Pinned
	for _, m := range buffer.Members {
		l.Slots[m.Param] = Slot{Buffer: b, Offset: m.Offset}
		memory.Written = memory.Written || l.Kernel.params[m.Param].written || o.Blind && !l.Kernel.Params[m.Param].ReadOnly
	}
	memory.SuitsNative = true
	if l.Args[first].Kind == BufferArg {
		return l.align(buffer, memory)
	}
	memory.Image, _ = l.image(first) // bindArg has checked it
	buffer.PixelSize = memory.Image.PixelSize
	return nil
}

// align says whether kernels can use a buffer where it lies, and how to align a copy.
func (l *Launch) align(buffer *plan.Buffer, memory *Memory) error {
	// Native code aligns no vector, but an atomic needs its own alignment, and a kernel
	// whose accesses are not all known may look at an address.
	const widestAtomic = 8
	facts := l.Kernel.params
	strictest := buffer.Members[0]
	buffer.Aligned = true
	for _, m := range buffer.Members {
		at := uintptr(l.Args[m.Param].Data)
		align := uintptr(facts[m.Param].align)
		buffer.Aligned = buffer.Aligned && at%align == 0
		memory.SuitsNative = memory.SuitsNative && !l.Kernel.Params[m.Param].Whole && at%min(align, widestAtomic) == 0
		if facts[m.Param].align > facts[strictest.Param].align {
			strictest = m
		}
	}
	// A copy keeps the members' distances, so it can align only those that agree.
	for _, anchor := range [...]int64{strictest.Offset, -int64(address.Of(memory.Host) % maxAlign)} {
		misaligned := func(m plan.Member) bool { return (m.Offset-anchor)%max(l.Kernel.Params[m.Param].Type.Align, 1) != 0 }
		if !slices.ContainsFunc(buffer.Members, misaligned) {
			buffer.Anchor = anchor
			return nil
		}
	}
	return fmt.Errorf("argument %s overlaps another at a distance that its type's alignment does not allow", l.Kernel.Params[strictest.Param].Name)
}

// name returns that of a buffer's first parameter.
func (l *Launch) name(b int) string { return l.Kernel.Params[l.Buffers[b].Members[0].Param].Name }

// Places says which of the arguments overlap.
func (l *Launch) Places() []region.Place {
	places := make([]region.Place, len(l.Args))
	for i := range places {
		places[i].Buffer = i
	}
	for _, buffer := range l.Buffers {
		for _, m := range buffer.Members {
			places[m.Param] = region.Place{Buffer: buffer.Members[0].Param, Offset: m.Offset}
		}
	}
	return places
}

// Aliased reports whether the kernel may write one argument through another.
func (l *Launch) Aliased() bool {
	for b := range l.Buffers {
		if len(l.Buffers[b].Members) > 1 && l.Memory[b].Written {
			return true
		}
	}
	return l.ImageAlias
}

// Home returns the device that has the launch's adopted buffers, or -1.
func (l *Launch) Home() int {
	for b := range l.Memory {
		if l.Memory[b].Kind == Adopted {
			return l.Memory[b].Home
		}
	}
	return -1
}

func overlap(a, b []byte) bool {
	return address.Of(a) < address.Of(b)+uintptr(len(b)) && address.Of(b) < address.Of(a)+uintptr(len(a))
}
