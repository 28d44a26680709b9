package device

import (
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Queue is a driver's in-order command queue with pinned staging memory, for one goroutine at a time.
type Queue struct {
	// Chain enqueues commands in the queue.
	Chain *opencl.Chain
	// Number tells a device's queues apart, from 1.
	Number int

	device  *Device
	context opencl.Context
	staging opencl.Pinned
	// hostBuffers says that the queue pins memory of the kind that a GPU's kernels address.
	hostBuffers bool
	// The anchor is pinnedAnchor if hostBuffers is set, and otherwise plainAnchor over anchorPage.
	pinnedAnchor opencl.Pinned
	plainAnchor  opencl.Mem
	anchorPage   []byte
	strips       stripBatch
}

// These bound what a device keeps between launches.
const (
	maxIdleQueues  = 32
	maxIdleStaging = 64 << 20 // bytes of each queue
)

// Queue returns an idle queue or a new one.
func (d *Device) Queue() (*Queue, error) {
	if q := d.idleQueue(); q != nil {
		return q, nil
	}
	d.allocations.Add(1)
	context, err := d.Context()
	if err != nil {
		return nil, err
	}
	chain := opencl.NewChain()
	chain.Queue, err = context.NewQueue(d.Info)
	if err != nil {
		return nil, err
	}
	return &Queue{
		Chain: chain, Number: int(d.queueCount.Add(1)), device: d, context: context,
		hostBuffers: d.HostAccess != NoHostAccess && d.Info.HasHostBuffers(),
	}, nil
}

func (d *Device) idleQueue() *Queue {
	d.mu.Lock()
	defer d.mu.Unlock()
	last := len(d.idleQueues) - 1
	if last < 0 {
		return nil
	}
	q := d.idleQueues[last]
	d.idleQueues = d.idleQueues[:last]
	return q
}

// Release gives back a queue that is empty.
func (q *Queue) Release() {
	d := q.device
	d.mu.Lock()
	keep := len(d.idleQueues) < maxIdleQueues && len(q.staging.Bytes) <= maxIdleStaging
	if keep {
		d.idleQueues = append(d.idleQueues, q)
	}
	d.mu.Unlock()
	if !keep {
		q.Discard()
	}
}

// Discard frees a queue, as after a failure, which can leave a queue unusable.
func (q *Queue) Discard() {
	handle := q.Chain.Queue
	q.staging.Release(handle)
	q.pinnedAnchor.Release(handle)
	q.plainAnchor.Release()
	handle.Release()
	if q.anchorPage != nil {
		FreePages(q.anchorPage)
	}
}

// Flush makes sure that the queue's commands will start.
func (q *Queue) Flush() error { return q.Chain.Flush(q.Chain.Queue) }

// Finish waits for all of the queue's commands.
func (q *Queue) Finish() error { return q.Chain.Finish(q.Chain.Queue) }

// Staging returns size bytes of pinned memory. It ends the use of what an earlier call returned.
func (q *Queue) Staging(size int64) ([]byte, error) { return q.device.Backend.Staging(q, size) }

// growStaging replaces the staging. Pinning is slow, so it grows in few steps.
func (q *Queue) growStaging(size int64) (err error) {
	const leastStaging = 256 << 10
	q.staging.Release(q.Chain.Queue)
	q.device.allocations.Add(1)
	q.staging, err = q.pin(max(leastStaging, powerOfTwo(size)))
	return err
}

func (q *Queue) pin(size int64) (opencl.Pinned, error) {
	if q.hostBuffers {
		return q.context.NewHostBuffer(q.device.Info, q.Chain.Queue, size)
	}
	return q.context.NewPinned(q.Chain.Queue, size)
}

// HostWindow returns the window through which a driver's kernel finds a buffer in the host's
// memory. host has the buffer from the offset origin on. The device must be InPlace, or host
// be memory that its HostAccess covers.
//
// The window's Mem is the queue's anchor: a small buffer at a known host address. A rewritten
// kernel adds a hidden distance to each pointer, so that one buffer leads to any memory, and a
// launch neither creates buffers nor leaves the driver holding the caller's addresses.
func (q *Queue) HostWindow(host []byte, origin int64) (Window, error) {
	a, err := q.anchor()
	return Window{Mem: a.mem, Origin: origin - a.distanceTo(host)}, err
}

// An anchor is a buffer, and the host address at which it lies.
type anchor struct {
	mem     opencl.Mem
	address uintptr
}

func (a anchor) distanceTo(host []byte) int64 { return int64(address.Of(host) - a.address) }

func (q *Queue) anchor() (_ anchor, err error) {
	if q.hostBuffers {
		if q.pinnedAnchor.Bytes == nil {
			q.pinnedAnchor, err = q.pin(pageBytes)
		}
		return anchor{q.pinnedAnchor.Mem(), address.Of(q.pinnedAnchor.Bytes)}, err
	}
	if q.anchorPage == nil {
		q.anchorPage, err = AllocatePages(pageBytes)
	}
	if err == nil && q.plainAnchor == 0 {
		q.plainAnchor, err = q.context.WrapBuffer(q.anchorPage)
	}
	return anchor{q.plainAnchor, address.Of(q.anchorPage)}, err
}

// runProbe enqueues one work-item of a program's kernel, once setArgs has set its arguments.
func (q *Queue) runProbe(program *Program, name string, setArgs func(*Instance, *opencl.Caller) error) error {
	kernel, err := program.Kernel(name)
	if err != nil {
		return err
	}
	return kernel.enqueue(q.Chain, 1, 1, func(k *Instance) error { return setArgs(k, &q.Chain.Caller) })
}
