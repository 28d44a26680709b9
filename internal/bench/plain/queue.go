package plain

import "unsafe"

// This file serves programs of many launches, which spell out each command.

var (
	flush        = declare("clFlush")
	releaseEvent = declare("clReleaseEvent")
)

// A Buffer is a device's copy of some host memory, or that memory itself.
type Buffer struct {
	id      uintptr
	host    []byte
	inPlace bool
}

// NewBuffer makes a buffer for host, and copies nothing.
func (d *Device) NewBuffer(host []byte, inPlace bool) (b *Buffer, err error) {
	b = &Buffer{host: host, inPlace: inPlace}
	if inPlace {
		b.id, err = createBuffer.create(d.context, readWrite|useHostPtr, uintptr(len(host)), uintptr(unsafe.Pointer(&host[0])))
	} else {
		b.id, err = createBuffer.create(d.context, readWrite, uintptr(len(host)), 0)
	}
	return b, err
}

// Release frees the buffer.
func (b *Buffer) Release() error { return releaseMemObject.call(b.id) }

// SetInts sets the kernel's first arguments.
func (k *Kernel) SetInts(values ...int32) error {
	for i := range values {
		if err := setKernelArg.call(k.id, uintptr(i), unsafe.Sizeof(values[i]), uintptr(unsafe.Pointer(&values[i]))); err != nil {
			return err
		}
	}
	return nil
}

// An Event marks the end of a kernel. The zero Event has always passed.
type Event uintptr

// Release frees the event, and makes it zero.
func (e *Event) Release() error {
	id := uintptr(*e)
	if *e = 0; id == 0 {
		return nil
	}
	return releaseEvent.call(id)
}

// A Queue runs commands in order. After an error it ignores them until Finish,
// which returns that error.
type Queue struct {
	id    uintptr
	err   error
	waits []Event
}

// NewQueue makes another queue for the device.
func (d *Device) NewQueue() (*Queue, error) {
	id, err := createQueue.create(d.context, d.id, 0)
	return &Queue{id: id}, err
}

// Upload starts to copy a buffer from the host, unless it lies there.
func (q *Queue) Upload(b *Buffer) { q.copy(enqueueWrite, b) }

// Download starts to copy a buffer to the host, unless it lies there.
func (q *Queue) Download(b *Buffer) { q.copy(enqueueRead, b) }

func (q *Queue) copy(f *function, b *Buffer) {
	if count, waits := q.takeWaits(); q.err == nil && !b.inPlace {
		q.err = f.call(q.id, b.id, 0, 0, uintptr(len(b.host)), uintptr(unsafe.Pointer(&b.host[0])), count, uintptr(unsafe.Pointer(waits)), 0)
	}
}

func (q *Queue) takeWaits() (count uintptr, first *Event) {
	if count = uintptr(len(q.waits)); count > 0 {
		first, q.waits = &q.waits[0], q.waits[:0]
	}
	return count, first
}

// Set sets a kernel's arguments from the given index on, for the next Run.
func (q *Queue) Set(k *Kernel, first int, buffers ...*Buffer) {
	for i := 0; i < len(buffers) && q.err == nil; i++ {
		q.err = setKernelArg.call(k.id, uintptr(first+i), unsafe.Sizeof(buffers[i].id), uintptr(unsafe.Pointer(&buffers[i].id)))
	}
}

// After makes the next command wait for an event.
func (q *Queue) After(e Event) {
	if e != 0 {
		q.waits = append(q.waits, e)
	}
}

// Run enqueues a kernel. If done is not nil, it gets an event that other queues
// may wait for.
func (q *Queue) Run(k *Kernel, r *Range, done *Event) {
	local := &r.Local
	if r.Local[0] == 0 {
		local = nil
	}
	if count, waits := q.takeWaits(); q.err == nil {
		q.err = enqueueKernel.call(q.id, k.id, uintptr(r.Dims), 0, uintptr(unsafe.Pointer(&r.Global)), uintptr(unsafe.Pointer(local)),
			count, uintptr(unsafe.Pointer(waits)), uintptr(unsafe.Pointer(done)))
	}
	if q.err == nil && done != nil {
		q.err = flush.call(q.id)
	}
}

// Finish waits for all commands, and returns the first error since it last did.
func (q *Queue) Finish() error {
	err, finished := q.err, finish.call(q.id)
	if q.err = nil; err != nil {
		return err
	}
	return finished
}
