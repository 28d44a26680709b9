package launches

import (
	"unsafe"

	"github.com/hpart/hpart/internal/training/workload"
)

const pageBytes = 4096

// An arena is memory that one launch after another uses for its buffers. Touching
// and pinning fresh pages would take longer than the calls themselves.
type arena struct {
	// allocate frees the memory and returns more. It is nil for ordinary memory.
	allocate func(size int) ([]byte, error)
	memory   []byte
}

// reserve returns size bytes that start on a page.
func (a *arena) reserve(size int) (_ []byte, err error) {
	if size+pageBytes > len(a.memory) {
		room := size + size/4 + pageBytes
		if a.allocate == nil {
			a.memory = make([]byte, room)
		} else if a.memory, err = a.allocate(room); err != nil {
			return nil, err
		}
	}
	return a.memory[-uintptr(unsafe.Pointer(&a.memory[0]))%pageBytes:][:size], nil
}

// buffers has an entry for each argument of a launch; some are nil.
type buffers [][]byte

// carve returns room for the launch's buffers, or for its outputs only.
func (a *arena) carve(launch *workload.Launch, outputsOnly bool) (buffers, error) {
	starts := make([]int, len(launch.Args)+1)
	for i, arg := range launch.Args {
		starts[i+1] = starts[i]
		if arg.IsOutput() || arg.Param.IsBuffer() && !outputsOnly {
			starts[i+1] += (int(arg.Bytes) + pageBytes - 1) / pageBytes * pageBytes
		}
	}
	memory, err := a.reserve(starts[len(launch.Args)])
	if err != nil {
		return nil, err
	}
	carved := make(buffers, len(launch.Args))
	for i, arg := range launch.Args {
		if starts[i+1] > starts[i] {
			carved[i] = memory[starts[i]:][:arg.Bytes:arg.Bytes]
		}
	}
	return carved, nil
}

// copyFrom copies the buffers that both have.
func (b buffers) copyFrom(from buffers) {
	for i := range b {
		if b[i] != nil && from[i] != nil {
			workload.Copy(b[i], from[i])
		}
	}
}
