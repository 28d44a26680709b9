package opencl

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/address"
)

// A transfer to or from another node goes through packed memory of its own, for two
// reasons. If the node is lost, the engine may touch that memory at any later time.
// And PoCL-Remote 6.0 ignores the host's pitch when it reads a rectangle.
//
// An upload is packed when it is enqueued. A download is unpacked by the first call
// that could tell its caller that it has ended.
type transfer struct {
	event         uintptr
	packed        []byte
	toHost, ended bool
	host          hostBox
}

// transfers are those of a site that have not been seen to end. A lost site keeps
// them for ever.
type transfers struct {
	mu      sync.Mutex
	pending []*transfer
	spare   [][]byte
}

// A site keeps so much packed memory, since fresh pages cost more than the copy into them.
const maxSpares, maxSpareBytes = 32, 64 << 20

// A hostBox is rows of bytes in the caller's memory.
type hostBox struct {
	start                uintptr
	size                 [3]uintptr // bytes, rows and slices
	rowPitch, slicePitch uintptr
}

func (b *hostBox) bytes() int { return int(b.size[0] * b.size[1] * b.size[2]) }

func (b *hostBox) end() uintptr {
	return b.start + (b.size[2]-1)*b.slicePitch + (b.size[1]-1)*b.rowPitch + b.size[0]
}

func (b *hostBox) exchange(packed []byte, toHost bool) {
	for z := range b.size[2] {
		for y := range b.size[1] {
			row := unsafe.Slice((*byte)(address.Pointer(b.start+z*b.slicePitch+y*b.rowPitch)), b.size[0])
			if toHost {
				copy(row, packed)
			} else {
				copy(packed, row)
			}
			packed = packed[len(row):]
		}
	}
}

// The arguments of the functions that transfer, counted from the end.
const (
	blockingArg   = 2 // from the start
	eventArg      = 1
	hostArg       = 4
	sizeArg       = 5 // of a plain transfer
	slicePitchArg = 5
	rowPitchArg   = 6
	// Of a rectangle, from the start:
	hostOriginArg, regionArg = 4, 5
	// Of an image, from the start:
	extentArg = 4
)

var noOrigin = address.Stable[uintptr](3)

// repack finds the host's side of a transfer, and changes its arguments to say
// that it is packed.
func (c *cluster) repack(kind callKind, args []uintptr) hostBox {
	last := len(args)
	box := hostBox{start: args[last-hostArg], size: [3]uintptr{args[last-sizeArg], 1, 1}}
	if kind == reads || kind == writes {
		return box
	}
	var origin [3]uintptr
	if kind == readsRows || kind == writesRows {
		origin, box.size = *(*[3]uintptr)(address.Pointer(args[hostOriginArg])), *(*[3]uintptr)(address.Pointer(args[regionArg]))
		args[hostOriginArg] = address.Of(noOrigin)
	} else {
		const elementSize = 0x1111
		box.size = *(*[3]uintptr)(address.Pointer(args[extentArg]))
		box.size[0] *= uintptr(number(query(c.getImageInfo, args[1], elementSize)))
	}
	if box.rowPitch = args[last-rowPitchArg]; box.rowPitch == 0 {
		box.rowPitch = box.size[0]
	}
	if box.slicePitch = args[last-slicePitchArg]; box.slicePitch == 0 {
		box.slicePitch = box.rowPitch * box.size[1]
	}
	args[last-rowPitchArg], args[last-slicePitchArg] = 0, 0
	box.start += origin[0] + origin[1]*box.rowPitch + origin[2]*box.slicePitch
	return box
}

func (c *cluster) transfer(s *site, kind callKind, function uintptr, given []uintptr) uintptr {
	if s.Err() != nil {
		return s.status
	}
	args := slices.Clone(given)
	t := &transfer{host: c.repack(kind, args), toHost: kind == reads || kind == readsRows || kind == readsPixels}
	t.packed = s.transfers.take(t.host.bytes())
	if !t.toHost {
		if status := c.awaitDownloads(s, &t.host); status != 0 {
			return status
		}
		t.host.exchange(t.packed, false)
	}
	args[blockingArg], args[len(args)-hostArg] = 0, address.Of(t.packed)
	event, status := s.enqueue(function, args, true, t.packed)
	if status != 0 {
		return status
	}
	if wanted := given[len(given)-eventArg]; wanted != 0 {
		direct(c.retainEvent, event)
		c.count(s, event, 1)
		store(wanted, event)
	}
	blocking := uint32(given[blockingArg]) != 0
	if blocking {
		direct(c.retainEvent, event)
	}
	t.event = event
	s.transfers.mu.Lock()
	s.transfers.pending = append(s.transfers.pending, t)
	s.transfers.mu.Unlock()
	if blocking {
		return s.await([]uintptr{event})
	}
	return 0
}

// awaitDownloads waits for those that are to land in a box.
func (c *cluster) awaitDownloads(s *site, box *hostBox) uintptr {
	var events []uintptr
	s.transfers.mu.Lock()
	for _, t := range s.transfers.pending {
		if t.toHost && t.host.start < box.end() && box.start < t.host.end() {
			direct(c.retainEvent, t.event)
			events = append(events, t.event)
		}
	}
	s.transfers.mu.Unlock()
	if len(events) == 0 {
		return 0
	}
	return s.await(events)
}

// await waits for events, and gives up a reference to each.
func (s *site) await(events []uintptr) uintptr {
	status, ok := s.run(api.waitForEvents, []uintptr{uintptr(len(events)), address.Of(events)}, events)
	for i := 0; ok && i < len(events); i++ {
		direct(api.releaseEvent, events[i])
	}
	return s.settle(status)
}

// settle completes the transfers that have ended, and returns the status of the
// call that waited for them. Once it has said that the site is lost, no transfer
// of the site's touches the host's memory.
func (s *site) settle(status uintptr) uintptr {
	const executionStatus, complete = 0x11D3, 0
	all := &s.transfers
	all.mu.Lock()
	defer all.mu.Unlock()
	var ended []*transfer
	state := address.Stable[int32](1)
	for i := 0; i < len(all.pending) && s.Err() == nil; i++ {
		t := all.pending[i]
		direct(api.getEventInfo, t.event, executionStatus, unsafe.Sizeof(state[0]), uintptr(unsafe.Pointer(&state[0])), 0)
		if t.ended = state[0] == complete; t.ended {
			ended = append(ended, t)
		} else if state[0] < complete {
			s.nodes[0].Lose("a transfer failed") // whoever waits for it may be another caller
		}
	}
	if s.checkRefusals(); s.Err() != nil {
		return s.status
	}
	kept := 0
	for _, spare := range all.spare {
		kept += cap(spare)
	}
	for _, t := range ended {
		if direct(api.releaseEvent, t.event); t.toHost {
			t.host.exchange(t.packed, true)
		}
		if len(all.spare) < maxSpares && kept+cap(t.packed) <= maxSpareBytes {
			all.spare, kept = append(all.spare, t.packed), kept+cap(t.packed)
		}
	}
	all.pending = slices.DeleteFunc(all.pending, func(t *transfer) bool { return t.ended })
	return status
}

// take returns size bytes, of any contents.
func (all *transfers) take(size int) []byte {
	all.mu.Lock()
	defer all.mu.Unlock()
	best := -1
	for i, spare := range all.spare {
		if cap(spare) >= size && (best < 0 || cap(spare) < cap(all.spare[best])) {
			best = i
		}
	}
	if best < 0 {
		if len(all.spare) > 0 {
			all.spare = slices.Delete(all.spare, 0, 1) // make room for one of a size in use
		}
		return address.Stable[byte](size)
	}
	packed := all.spare[best][:size]
	all.spare = slices.Delete(all.spare, best, best+1)
	return packed
}
