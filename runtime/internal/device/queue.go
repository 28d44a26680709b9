package device

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Handle is a queue with pinned staging memory, for one goroutine at a time.
type Queue struct {
	*opencl.Caller
	Handle opencl.Queue
	// Number tells a device's lanes apart, from 1.
	Number int

	device     *Device
	context    opencl.Context
	staging    opencl.Pinned
	anchor     opencl.Mem
	anchorPage []byte
	// hostBuffers says that pinned memory is of the kind that kernels address, and
	// that hostAnchor takes the place of anchor.
	hostBuffers bool
	hostAnchor  opencl.Pinned
	batch       batch
}

// The steps of a lane that can fail.
const (
	Stage Step = "stage"
	Drain Step = "drain"
)

// These bound the queues and the staging that a device keeps.
const (
	maxIdleLanes   = 32
	maxIdleStaging = 64 << 20 // of each
)

// Handle returns an idle lane or a new one.
func (d *Device) Queue() (*Queue, error) {
	d.mu.Lock()
	if n := len(d.lanes); n > 0 {
		lane := d.lanes[n-1]
		d.lanes = d.lanes[:n-1]
		d.mu.Unlock()
		return lane, nil
	}
	d.mu.Unlock()
	d.allocations.Add(1)
	context, err := d.open()
	if err != nil {
		return nil, err
	}
	queue, err := context.NewQueue(d.Info)
	if err != nil {
		return nil, err
	}
	return &Queue{
		Caller: opencl.NewCaller(), Handle: queue, Number: int(d.laneCount.Add(1)),
		device: d, context: context, hostBuffers: d.HostAccess != NoHostAccess && d.Info.HasHostBuffers(),
	}, nil
}

// Release gives back a lane whose queue is empty.
func (l *Queue) Release() {
	d := l.device
	d.mu.Lock()
	keep := len(d.lanes) < maxIdleLanes && len(l.staging.Bytes) <= maxIdleStaging
	if keep {
		d.lanes = append(d.lanes, l)
	}
	d.mu.Unlock()
	if !keep {
		l.Discard()
	}
}

// Drain waits, after a failure, for the queue to empty. Unless it succeeds, what was
// enqueued may still write the host's memory.
func (l *Queue) Drain() error { return cmp.Or(l.Finish(l.Handle), l.device.Try(Drain)) }

// Discard frees a lane, as after a failure, which can leave a queue unusable.
func (l *Queue) Discard() {
	l.staging.Release(l.Handle)
	l.hostAnchor.Release(l.Handle)
	l.anchor.Release()
	l.Handle.Release()
	if l.anchorPage != nil {
		FreePages(l.anchorPage)
	}
}

// Staging returns size bytes of pinned memory. It ends the use of what an
// earlier call returned.
func (l *Queue) Staging(size int64) (_ []byte, err error) {
	if err := l.device.Try(Stage); err != nil {
		return nil, err
	}
	if size > int64(len(l.staging.Bytes)) {
		l.staging.Release(l.Handle)
		l.device.allocations.Add(1)
		// Pinning is slow, so grow in few steps.
		l.staging, err = l.pin(max(256<<10, int64(1)<<bits.Len64(uint64(size-1))))
		if err != nil {
			return nil, err
		}
	}
	return l.staging.Bytes[:size], nil
}

func (l *Queue) pin(size int64) (opencl.Pinned, error) {
	if l.hostBuffers {
		return l.context.NewHostBuffer(l.device.Info, l.Handle, size)
	}
	return l.context.NewPinned(l.Handle, size)
}

// Anchor returns a buffer and the host address at which it lies. A rewritten
// kernel adds a hidden distance to each pointer, so on a device in the host's
// address space this one buffer reaches any memory, and a launch neither creates
// buffers nor leaves the driver holding the caller's addresses. On a device that
// Reaches, it leads to pinned memory only.
func (l *Queue) Anchor() (_ opencl.Mem, address uintptr, err error) {
	if l.hostBuffers {
		if l.hostAnchor.Bytes == nil {
			l.hostAnchor, err = l.pin(4096)
		}
		return l.hostAnchor.Mem(), addressOf(l.hostAnchor.Bytes), err
	}
	if l.anchorPage == nil {
		if l.anchorPage, err = AllocatePages(4096); err != nil {
			return 0, 0, err
		}
	}
	if l.anchor == 0 {
		l.anchor, err = l.context.WrapBuffer(l.anchorPage)
	}
	return l.anchor, addressOf(l.anchorPage), err
}

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }
