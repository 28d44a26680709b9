package workload

import (
	"math/bits"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

// PageBytes is the alignment of an Arena's buffers.
const PageBytes = 4096

// An Arena is memory that one launch after another uses for its buffers. Touching and
// pinning fresh pages would take longer than the launches. The zero Arena is ordinary memory.
type Arena struct {
	// Allocate, if not nil, frees what it returned before and returns size bytes.
	Allocate func(size int) ([]byte, error)
	memory   []byte
}

// PinnedArena returns an arena of memory that ctx pins.
func PinnedArena(ctx *hpart.Context) Arena {
	var memory []byte
	return Arena{Allocate: func(size int) (_ []byte, err error) {
		if memory != nil {
			err = hpart.Free(ctx, memory)
			memory = nil
		}
		if err == nil {
			memory, err = hpart.Alloc[byte](ctx, size)
		}
		return memory, err
	}}
}

// Reserve returns size bytes that start on a page.
func (a *Arena) Reserve(size int) ([]byte, error) {
	if size+PageBytes > len(a.memory) {
		if err := a.grow(size + PageBytes); err != nil {
			return nil, err
		}
	}
	return a.memory[-uintptr(unsafe.Pointer(&a.memory[0]))%PageBytes:][:size], nil
}

func (a *Arena) grow(size int) (err error) {
	if size < 1<<29 {
		size = 1 << bits.Len(uint(size))
	}
	if a.Allocate == nil {
		a.memory = make([]byte, size)
		return nil
	}
	a.memory, err = a.Allocate(size)
	return err
}

// Buffers has an entry for each argument of a launch. Some are nil.
type Buffers [][]byte

// Carve returns room for the launch's buffers and images, or for its outputs only.
func (a *Arena) Carve(launch *Launch, outputsOnly bool) (Buffers, error) {
	wanted := func(arg *Arg) bool { return arg.IsOutput() || arg.HasContents() && !outputsOnly }
	starts := make([]int, len(launch.Args))
	total := 0
	for i := range launch.Args {
		if arg := &launch.Args[i]; wanted(arg) {
			starts[i] = total
			total += (int(arg.Bytes) + PageBytes - 1) / PageBytes * PageBytes
		}
	}
	memory, err := a.Reserve(total)
	if err != nil {
		return nil, err
	}
	carved := make(Buffers, len(launch.Args))
	for i := range launch.Args {
		if arg := &launch.Args[i]; wanted(arg) {
			carved[i] = memory[starts[i]:][:arg.Bytes:arg.Bytes]
		}
	}
	return carved, nil
}

// CopyFrom copies the buffers that both have.
func (b Buffers) CopyFrom(from Buffers) {
	for i := range b {
		if b[i] != nil && from[i] != nil {
			Copy(b[i], from[i])
		}
	}
}

// CompareAll is Compare for each buffer that want has.
func (w *Workload) CompareAll(launch *Launch, got, want Buffers) error {
	for i := range want {
		if want[i] == nil {
			continue
		}
		if err := w.Compare(&launch.Args[i], got[i], want[i]); err != nil {
			return err
		}
	}
	return nil
}

// On returns the range and the arguments with which hpart runs the launch on buffers.
func (l *Launch) On(buffers Buffers) (r hpart.Range, args []hpart.Arg) {
	for d, items := range l.Global {
		r.Global[d] = int(items)
	}
	for d, items := range l.Local {
		r.Local[d] = int(items)
	}
	for i, a := range l.Args {
		switch a.Param.Kind {
		case artifact.Value:
			args = append(args, hpart.RawValue(a.Data))
		case artifact.Local:
			args = append(args, hpart.Local(int(a.Bytes)))
		case artifact.Image:
			args = append(args, hpart.Image(*a.Image, buffers[i]))
		default:
			args = append(args, hpart.Buffer(buffers[i]))
		}
	}
	return r, args
}
