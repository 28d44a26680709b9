package guard

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/runtime/internal/address"
)

// A transfer to or from another node goes through packed memory of its own, for two
// reasons. If the node is lost, PoCL may touch that memory at any later time.
// And PoCL-Remote 6.0 ignores the host's pitch when it reads a rectangle.
//
// An upload is packed when it is enqueued. A download is unpacked by the first call
// that could tell its caller that the download has ended.
type transfer struct {
	event         uintptr
	packed        []byte
	toHost, ended bool
	host          hostBox
}

// transfers are those of a domain that have not been seen to end. A lost domain keeps
// them for ever.
type transfers struct {
	mu      sync.Mutex
	pending []*transfer
	// idle is packed memory to use again, since fresh pages cost more than the copy into them.
	idle [][]byte
}

const (
	maxIdleBuffers = 32
	maxIdleBytes   = 64 << 20
)

// transfer makes a call that reads or writes a buffer or an image.
func (g *guard) transfer(d *domain, kind callKind, function uintptr, given []uintptr) uintptr {
	if d.Err() != nil {
		return d.lostStatus
	}
	args := slices.Clone(given)
	t := &transfer{host: takeHostBox(kind, args), toHost: kind == reads || kind == readsRows || kind == readsPixels}
	t.packed = d.transfers.takeMemory(t.host.bytes())
	if !t.toHost {
		status := d.awaitDownloads(&t.host)
		if status != 0 {
			return status
		}
		t.host.pack(t.packed)
	}
	args[blockingArg] = 0
	args[len(args)-hostArgFromEnd] = address.Of(t.packed)
	event, status := d.enqueue(function, args, true, t.packed)
	if status != 0 {
		return status
	}
	if wanted := given[len(given)-eventArgFromEnd]; wanted != 0 {
		icd.Call(api.retainEvent, event)
		g.count(d, event, 1)
		store(wanted, event)
	}
	blocking := uint32(given[blockingArg]) != 0
	if blocking {
		icd.Call(api.retainEvent, event)
	}
	t.event = event
	d.transfers.mu.Lock()
	d.transfers.pending = append(d.transfers.pending, t)
	d.transfers.mu.Unlock()
	if blocking {
		return d.await([]uintptr{event})
	}
	return 0
}

// awaitDownloads waits for those that are to land in a box.
func (d *domain) awaitDownloads(box *hostBox) uintptr {
	var events []uintptr
	d.transfers.mu.Lock()
	for _, t := range d.transfers.pending {
		if t.toHost && t.host.overlaps(box) {
			icd.Call(api.retainEvent, t.event)
			events = append(events, t.event)
		}
	}
	d.transfers.mu.Unlock()
	if len(events) == 0 {
		return 0
	}
	return d.await(events)
}

// await waits for events, and gives up a reference to each.
func (d *domain) await(events []uintptr) uintptr {
	status, ok := d.run(api.waitForEvents, []uintptr{uintptr(len(events)), address.Of(events)}, events)
	if ok {
		for _, event := range events {
			icd.Call(api.releaseEvent, event)
		}
	}
	return d.completeTransfers(status)
}

// completeTransfers unpacks the downloads that have ended. It returns the status that it is
// given, of a call that waited for them, unless the domain is lost. Once it has returned the
// lostStatus, no transfer of the domain's touches the caller's memory.
func (d *domain) completeTransfers(status uintptr) uintptr {
	all := &d.transfers
	all.mu.Lock()
	defer all.mu.Unlock()
	d.markEnded()
	d.checkRefusals()
	if d.Err() != nil {
		return d.lostStatus
	}
	for _, t := range all.pending {
		if !t.ended {
			continue
		}
		icd.Call(api.releaseEvent, t.event)
		if t.toHost {
			t.host.unpack(t.packed)
		}
		all.keepMemoryLocked(t.packed)
	}
	all.pending = slices.DeleteFunc(all.pending, func(t *transfer) bool { return t.ended })
	return status
}

// markEnded finds which pending transfers have ended. A failed one loses the domain, since
// whoever waits for it may be another caller.
func (d *domain) markEnded() {
	const executionStatus, complete = 0x11D3, 0
	state := address.Stable[int32](1)
	for _, t := range d.transfers.pending {
		if d.Err() != nil {
			return
		}
		icd.Call(api.getEventInfo, t.event, executionStatus, unsafe.Sizeof(state[0]), address.Of(state), 0)
		t.ended = state[0] == complete
		if state[0] < complete {
			d.nodes[0].Lose("a transfer failed")
		}
	}
}

// takeMemory returns size bytes, of any contents: the smallest idle buffer that is large enough, or a new one.
func (all *transfers) takeMemory(size int) []byte {
	all.mu.Lock()
	defer all.mu.Unlock()
	best := -1
	for i, idle := range all.idle {
		if cap(idle) >= size && (best < 0 || cap(idle) < cap(all.idle[best])) {
			best = i
		}
	}
	if best < 0 {
		if len(all.idle) > 0 {
			all.idle = slices.Delete(all.idle, 0, 1) // make room for one of a size in use
		}
		return address.Stable[byte](size)
	}
	packed := all.idle[best][:size]
	all.idle = slices.Delete(all.idle, best, best+1)
	return packed
}

func (all *transfers) keepMemoryLocked(packed []byte) {
	total := cap(packed)
	for _, idle := range all.idle {
		total += cap(idle)
	}
	if len(all.idle) < maxIdleBuffers && total <= maxIdleBytes {
		all.idle = append(all.idle, packed)
	}
}
