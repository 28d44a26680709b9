package dropin

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/internal/background"
)

// Many programs make and release their buffers for each operation. New pages cost more than a
// light kernel, and so does a GPU's memory, so released memory is kept for the next of its size.

// A block is the managed memory of a buffer or an image.
type block struct {
	data unsafe.Pointer
	size int
	// pinned is what programs use CL_MEM_ALLOC_HOST_PTR to get.
	pinned bool
}

// freeList has the released blocks, oldest first.
var freeList struct {
	sync.Mutex
	blocks []block
	bytes  int
}

const maxFreeBlocks, maxFreeBytes = 64, 256 << 20

// newBlock returns zeroed memory.
func newBlock(size int, pinned bool) (b block, err error) {
	b = takeBlock(size, pinned)
	if b.data != nil {
		return b, nil
	}
	ctx := machine.untimed
	b = block{size: size, pinned: pinned}
	if pinned {
		b.data, err = ctx.RawAlloc(size)
	} else {
		b.data, err = ctx.RawAllocManaged(size)
	}
	if err == nil && pinned {
		err = ctx.RawManage(b.data, size)
	}
	if err == nil && !machine.limits.hostMemory {
		b.clear() // or a GPU would be sent the zeros
	}
	return b, err
}

func takeBlock(size int, pinned bool) block {
	f := &freeList
	f.Lock()
	defer f.Unlock()
	for i, b := range slices.Backward(f.blocks) {
		if b.size == size && b.pinned == pinned {
			f.blocks = slices.Delete(f.blocks, i, i+1)
			f.bytes -= size
			return b
		}
	}
	return block{}
}

// clear writes nothing: the runtime makes the zeros where they come to be needed.
func (b block) clear() { machine.untimed.Fill(row(b.data, b.size), []byte{0}) }

func (b block) release() {
	if b.size > maxFreeBytes {
		b.free()
		return
	}
	b.clear()
	f := &freeList
	f.Lock()
	defer f.Unlock()
	f.blocks = append(f.blocks, b)
	f.bytes += b.size
	for len(f.blocks) > maxFreeBlocks || f.bytes > maxFreeBytes {
		f.blocks[0].free()
		f.bytes -= f.blocks[0].size
		f.blocks = slices.Delete(f.blocks, 0, 1)
	}
}

// free does not wait, since a GPU may first have to finish its queue.
func (b block) free() { background.Go(func() { freeManaged(b.data) }) }

func freeManaged(data unsafe.Pointer) {
	if err := machine.untimed.RawFree(data); err != nil {
		complain(fmt.Errorf("releasing a buffer: %w", err))
	}
}
