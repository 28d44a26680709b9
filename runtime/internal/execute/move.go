package execute

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/cl"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/merge"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A move is a planned copy, bound to memory at both ends.
type move struct {
	*transfer.Copy
	place *place
	image *cl.Image
	// host starts at offset origin of the buffer. It is the caller's memory,
	// unless it is private.
	host    []byte
	origin  int64
	private bool
	// direct says that the device reaches host as fast as it does staging.
	direct bool
}

func (m *move) staged() bool { return !m.direct || m.Runs != nil }

// stagingBytes keeps each move's staging aligned for the copy engine.
func (m *move) stagingBytes() int64 {
	if !m.staged() {
		return 0
	}
	return (m.Bytes() + 255) &^ 255
}

func stagedBytes(moves []move) (total int64) {
	for i := range moves {
		total += moves[i].stagingBytes()
	}
	return total
}

// enqueue starts the move, through staging if it is staged.
func (m *move) enqueue(d *device.Device, caller *cl.Caller, queue cl.Queue, dir cl.Direction, staging []byte) error {
	step := device.Upload
	if dir == cl.ToHost {
		step = device.Download
	}
	if err := d.Try(step); err != nil {
		return err
	}
	host, pitch, mem := staging, m.Width, m.place.memory.Mem
	if !m.staged() {
		host, pitch = m.host[m.Offset-m.origin:], m.Pitch
	}
	switch offset := m.Offset - m.place.origin; {
	case m.image.Kind != 0:
		size := m.image.PixelSize
		for done := int64(0); done < m.Width; {
			origin, extent := transfer.Box(m.image.Extent, (offset+done)/size, (m.Width-done)/size)
			if err := caller.CopyPixels(queue, dir, mem, origin, extent, host[done:]); err != nil {
				return err
			}
			done += extent[0] * extent[1] * extent[2] * size
		}
		return nil
	case m.Rows > 1:
		return caller.CopyRows(queue, dir, mem, m.place.memory.Size(), cl.Rows{Offset: offset, Width: m.Width, Count: m.Rows, Pitch: m.Pitch}, host, pitch)
	default:
		return caller.Copy(queue, dir, mem, offset, host[:m.Width])
	}
}

// runInOneTrip enqueues all of a piece and waits once. The queue is in order, so
// the results can land in the staging that the inputs left.
func (w *worker) runInOneTrip(slice region.Slice, staged int64) error {
	staging, err := w.lane.Staging(staged)
	if err != nil {
		return err
	}
	d, rest := w.target.Device, staging
	for i := range w.in {
		m := &w.in[i]
		if m.staged() {
			m.Pack(rest, m.host, m.origin)
		}
		if err := m.enqueue(d, w.lane.Caller, w.lane.Queue, cl.ToDevice, rest); err != nil {
			return err
		}
		rest = rest[m.stagingBytes():]
	}
	if err := w.enqueueKernel(slice); err != nil {
		return err
	}
	rest = staging
	for i := range w.out {
		m := &w.out[i]
		if err := m.enqueue(d, w.lane.Caller, w.lane.Queue, cl.ToHost, rest); err != nil {
			return err
		}
		w.exposed = w.exposed || !m.staged()
		rest = rest[m.stagingBytes():]
	}
	if err := w.finish(); err != nil {
		return err
	}
	for i := range w.out {
		if m := &w.out[i]; m.staged() {
			w.wrote = w.wrote || !m.private
			m.Unpack(staging, m.host, m.origin)
			staging = staging[m.stagingBytes():]
		}
	}
	return nil
}

// runInChunks is for a piece that is too large for one lane's staging.
func (w *worker) runInChunks(slice region.Slice) error {
	if err := w.moveInChunks(cl.ToDevice, w.in); err != nil {
		return err
	}
	if err := w.enqueueKernel(slice); err != nil {
		return err
	}
	if err := w.finish(); err != nil {
		return err
	}
	if err := w.moveInChunks(cl.ToHost, w.out); err != nil {
		return err
	}
	return w.finish()
}

// moveInChunks shares staged moves out among threads, each with the staging of a
// lane of its own. Uploads all go through the worker's queue, since two queues
// must not write one buffer. Direct moves are left running.
func (w *worker) moveInChunks(dir cl.Direction, moves []move) error {
	d := w.target.Device
	var staged []*move
	for i := range moves {
		m := &moves[i]
		if m.staged() {
			staged = append(staged, m)
			continue
		}
		if err := m.enqueue(d, w.lane.Caller, w.lane.Queue, dir, nil); err != nil {
			return err
		}
		w.exposed = w.exposed || dir == cl.ToHost
	}

	lanes, wrote := make([]*device.Lane, w.threads), make([]bool, w.threads)
	lanes[0] = w.lane
	err := parallel(w.threads, len(staged), func(thread, i int) (err error) {
		if lanes[thread] == nil {
			if lanes[thread], err = d.Lane(); err != nil {
				return err
			}
		}
		lane, m := lanes[thread], staged[i]
		staging, err := lane.Staging(m.Bytes())
		if err != nil {
			return err
		}
		queue := lane.Queue
		if dir == cl.ToDevice {
			queue = w.lane.Queue
			m.Pack(staging, m.host, m.origin)
		}
		err = m.enqueue(d, lane.Caller, queue, dir, staging)
		if waited := lane.Finish(queue); err == nil {
			err = waited
		}
		if err == nil && dir == cl.ToHost {
			wrote[thread] = wrote[thread] || !m.private
			m.Unpack(staging, m.host, m.origin)
		}
		return err
	})
	for thread, lane := range lanes {
		w.wrote = w.wrote || wrote[thread]
		switch {
		case thread == 0 || lane == nil:
		case err == nil:
			lane.Release()
		default:
			lane.Discard()
		}
	}
	return err
}

// hostChunk is the bytes that a thread takes at a time when it copies or merges
// within the host's memory: enough to be worth waking it, and within its cache.
const hostChunk = 256 << 10

// copySet copies the bytes of a buffer that are in set. The two slices start at
// the given offsets of the buffer.
func copySet(threads int, to []byte, toOrigin int64, from []byte, fromOrigin int64, set region.Set) {
	eachSpan(threads, set, func(span region.Span) {
		copy(to[span.Start-toOrigin:span.End-toOrigin], from[span.Start-fromOrigin:])
	})
}

// eachSpan calls do, in parallel, for spans that make up set. It cuts them only
// at multiples of hostChunk from the set's start.
func eachSpan(threads int, set region.Set, do func(region.Span)) {
	hull := set.Hull()
	each(min(threads, int(set.Bytes()/hostChunk)), int((hull.Len()+hostChunk-1)/hostChunk), func(_, i int) {
		chunk := region.Span{Start: hull.Start + int64(i)*hostChunk, End: hull.Start + int64(i+1)*hostChunk}
		for _, span := range merge.Within(set, chunk) {
			do(region.Span{Start: max(span.Start, chunk.Start), End: min(span.End, chunk.End)})
		}
	})
}
