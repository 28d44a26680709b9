// Package launch checks a kernel's range and arguments, and binds them into a Launch:
// the one description of a call that the policy and both engines read.
package launch

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A Launch is one call of a kernel. It does not change between Bind and Release, and can
// then be bound again without allocating.
type Launch struct {
	Kernel *Kernel
	// Range has the sizes of the range and of the arguments, and the data of values. Its
	// Dims is 0 if the range is empty.
	Range       region.Launch
	LocalChoice LocalChoice
	// Ragged says that the local size does not divide the global size.
	Ragged bool

	// Args and Slots have an entry for each parameter.
	Args  []Arg
	Slots []Slot
	// Buffers and Memory have an entry for each stretch of memory: an image, or the
	// buffer arguments that overlap.
	Buffers []plan.Buffer
	Memory  []Memory
	// ImageAlias says that an image overlaps another argument, and one of them is written.
	ImageAlias bool

	members []plan.Member
	pinner  runtime.Pinner
}

// Options are those of a context that change what a launch means.
type Options struct {
	// FixLocal keeps a given local size even for a kernel that cannot see it.
	FixLocal bool
	// Blind takes every buffer that is not read-only to be written.
	Blind bool
}

// Bind checks a call and fills in the launch. Release must follow, even after an error.
func (l *Launch) Bind(k *Kernel, r *Range, args []Arg, o Options, memory Locator) error {
	l.Kernel = k
	l.Args = args
	if err := l.bindRange(r, o); err != nil {
		return err
	}
	if err := l.bindArgs(); err != nil {
		return err
	}
	return l.bindBuffers(o, memory)
}

// Release drops every reference to the caller's memory.
func (l *Launch) Release() {
	l.pinner.Unpin()
	clear(l.Args)
	clear(l.Range.Args)
	clear(l.Memory)
	l.Kernel = nil
}

// Bytes returns the total size of the buffers and images.
func (l *Launch) Bytes() (total int64) {
	for b := range l.Buffers {
		total += l.Buffers[b].Size
	}
	return total
}

// AppendKey appends the launch's shape: everything on which a plan depends, other than
// the contents of buffers. It holds no address, and no value that changes no region.
func (l *Launch) AppendKey(key []byte) []byte {
	key = appendNumbers(key, int64(l.Range.Dims), int64(l.LocalChoice), bit(l.ImageAlias))
	key = appendNumbers(key, l.Range.Global[:]...)
	key = appendNumbers(key, l.Range.Local[:]...)
	key = appendNumbers(key, l.Range.Offset[:]...)
	for i := range l.Args {
		arg := &l.Args[i]
		slot := &l.Slots[i]
		switch {
		case arg.Kind == ValueArg && l.Kernel.Shapes(i):
			key = append(key, arg.Bytes()...)
		case arg.Kind == ImageArg:
			key = appendNumbers(key, int64(arg.Inline[0]), int64(arg.Inline[1]), int64(arg.Inline[2]), int64(arg.Inline[3]), int64(slot.Buffer))
		case arg.Kind == SamplerArg:
			key = appendNumbers(key, int64(arg.Inline[0]), int64(arg.Inline[1]), int64(arg.Inline[2]))
		case arg.Kind == BufferArg || arg.Kind == LocalArg:
			key = appendNumbers(key, arg.Size, int64(slot.Buffer), slot.Offset)
		}
	}
	for b := range l.Buffers {
		buffer := &l.Buffers[b]
		key = appendNumbers(key, buffer.Anchor, bit(buffer.Pinned), bit(buffer.Aligned), int64(l.Memory[b].Kind))
	}
	return key
}

func appendNumbers(key []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		key = binary.LittleEndian.AppendUint64(key, uint64(n))
	}
	return key
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// SizeText returns the first dims numbers of a size, as in 1024x768.
func SizeText(size [3]int64, dims int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(size[:dims]), "[]"), " ", "x")
}
