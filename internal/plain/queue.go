package plain

import (
	"cmp"
	"unsafe"
)

// An Event marks the end of a kernel. The zero Event has always passed.
type Event uintptr

// Release frees the event, and makes it zero.
func (e *Event) Release() error {
	id := uintptr(*e)
	if id == 0 {
		return nil
	}
	*e = 0
	return releaseEvent.call(id)
}

// A Queue runs commands in order. After an error it ignores them until Finish,
// which returns that error.
type Queue struct {
	id    uintptr
	err   error
	waits []Event
}

// NewQueue makes another queue for the device. It lasts until the process ends.
func (d *Device) NewQueue() (*Queue, error) {
	id, err := createQueue.create(d.context, d.id, 0)
	return &Queue{id: id}, err
}

// After makes the next command wait for an event.
func (q *Queue) After(e Event) {
	if e != 0 {
		q.waits = append(q.waits, e)
	}
}

// takeWaits returns the wait list of the next command.
func (q *Queue) takeWaits() (count uintptr, first *Event) {
	waits := q.waits
	if len(waits) == 0 {
		return 0, nil
	}
	q.waits = waits[:0]
	return uintptr(len(waits)), &waits[0]
}

// Upload starts to copy a buffer from the host, unless it lies there.
func (q *Queue) Upload(b *Buffer) { q.transfer(enqueueWrite, enqueueWriteImage, b, false) }

// Download starts to copy a buffer to the host, unless it lies there.
func (q *Queue) Download(b *Buffer) { q.transfer(enqueueRead, enqueueReadImage, b, false) }

// origin is the corner of every image.
var origin [3]int

func (q *Queue) transfer(ofBuffer, ofImage *function, b *Buffer, blocking bool) {
	count, waits := q.takeWaits()
	var block uintptr
	if blocking {
		block = 1
	}
	switch {
	case q.err != nil || b.inPlace:
	case b.pixels[0] > 0:
		q.err = ofImage.call(q.id, b.id, block, uintptr(unsafe.Pointer(&origin)), uintptr(unsafe.Pointer(&b.pixels)), 0, 0,
			uintptr(unsafe.Pointer(&b.host[0])), count, uintptr(unsafe.Pointer(waits)), 0)
	default:
		q.err = ofBuffer.call(q.id, b.id, block, 0, uintptr(len(b.host)),
			uintptr(unsafe.Pointer(&b.host[0])), count, uintptr(unsafe.Pointer(waits)), 0)
	}
}

// Copy starts to copy one buffer to another of its size, on the device.
func (q *Queue) Copy(to, from *Buffer) {
	count, waits := q.takeWaits()
	if q.err == nil {
		q.err = enqueueCopy.call(q.id, from.id, to.id, 0, 0, uintptr(len(to.host)), count, uintptr(unsafe.Pointer(waits)), 0)
	}
}

// Fill starts to repeat a pattern over a buffer, on the device.
func (q *Queue) Fill(b *Buffer, pattern []byte) {
	count, waits := q.takeWaits()
	if q.err == nil {
		q.err = enqueueFill.call(q.id, b.id, uintptr(unsafe.Pointer(&pattern[0])), uintptr(len(pattern)), 0, uintptr(len(b.host)),
			count, uintptr(unsafe.Pointer(waits)), 0)
	}
}

// Set sets a kernel's arguments from the given index on, for the next Run.
func (q *Queue) Set(k *Kernel, first int, buffers ...*Buffer) {
	for i := 0; i < len(buffers) && q.err == nil; i++ {
		q.err = k.setHandle(first+i, &buffers[i].id)
	}
}

// Run enqueues a kernel. If done is not nil, it gets an event that other queues
// may wait for.
func (q *Queue) Run(k *Kernel, r *Range, done *Event) {
	offset, local := &r.Offset, &r.Local
	if r.Offset == [3]int{} {
		offset = nil
	}
	if r.Local[0] == 0 {
		local = nil
	}
	count, waits := q.takeWaits()
	if q.err == nil {
		q.err = enqueueKernel.call(q.id, k.id, uintptr(r.Dims), uintptr(unsafe.Pointer(offset)), uintptr(unsafe.Pointer(&r.Global)),
			uintptr(unsafe.Pointer(local)), count, uintptr(unsafe.Pointer(waits)), uintptr(unsafe.Pointer(done)))
	}
	if q.err == nil && done != nil {
		q.err = flush.call(q.id)
	}
}

// Finish waits for all commands, and returns the first error since it last did.
func (q *Queue) Finish() error {
	err := cmp.Or(q.err, finish.call(q.id))
	q.err = nil
	return err
}
