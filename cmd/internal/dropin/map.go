package dropin

import (
	"slices"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	hpart "github.com/hpart/hpart/runtime"
)

// A mapping is managed bytes, and where the program sees them: as a rule, in place.
type mapping struct {
	managed, host hpart.Rect
	written       bool
}

// mapPlace enqueues a map. host is where the place lies behind the memory's host pointer, if it has one.
func (c command) mapPlace(kind, blocking uint32, flags uint64, p place, host hpart.Rect) (mapping, error) {
	const writing = cl.MapWrite | cl.MapWriteInvalidateRegion
	discards := flags&cl.MapWriteInvalidateRegion != 0
	// Drivers take no flags to mean both ways.
	m := mapping{managed: p.rect, host: host, written: flags != cl.MapRead}
	switch {
	case flags&^(cl.MapRead|writing) != 0 || discards && flags != cl.MapWriteInvalidateRegion:
		return m, cl.InvalidValue
	case flags&cl.MapRead != 0 && !p.hostMay(toHost) || flags&writing != 0 && !p.hostMay(toDevice):
		return m, cl.InvalidOperation
	}
	var w work
	if p.host != nil && p.host != p.data {
		w = p.transfer(m.host, toHost)
	} else {
		m.host = m.managed
		expose(p.root())
		w.start = func(ctx *hpart.Context) *hpart.Job {
			if discards {
				p.recall(hpart.Overwrite)
				return claimRows(ctx, m.managed, toDevice)
			}
			p.recall(accessFor(m.written))
			return m.claim(ctx)
		}
	}
	w.holds = []resource{p.memory}
	if err := c.enqueue(kind, blocking != 0, w); err != nil {
		return m, err
	}
	p.mapping.Lock()
	defer p.mapping.Unlock()
	p.maps = append(p.maps, m)
	return m, nil
}

func (m *mapping) claim(ctx *hpart.Context) *hpart.Job {
	if m.written {
		return claim(ctx, hpart.Writes(hull(m.managed)))
	}
	return claim(ctx, hpart.Reads(hull(m.managed)))
}

func enqueueMapBuffer(a struct {
	queue, buffer handle
	blocking      uint32
	flags         uint64
	offset, size  int
	waits
}) (handle, error) {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return 0, err
	}
	p, err := c.inBuffer(a.buffer, run(a.offset, a.size))
	if err != nil {
		return 0, err
	}
	var host hpart.Rect
	if p.host != nil {
		host = row(unsafe.Add(p.host, a.offset), a.size)
	}
	m, err := c.mapPlace(cl.CommandMapBuffer, a.blocking, a.flags, p, host)
	if err != nil {
		return 0, err
	}
	return pointerTo(m.host.Data), nil
}

func enqueueMapImage(a struct {
	queue, image         handle
	blocking             uint32
	flags                uint64
	origin, extent       *[3]int
	rowPitch, slicePitch *int
	waits
}) (handle, error) {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return 0, err
	}
	p, err := c.inImage(a.image, a.origin, a.extent)
	if err != nil {
		return 0, err
	}
	if a.rowPitch == nil || a.slicePitch == nil && p.hasSlices() {
		return 0, cl.InvalidValue
	}
	var host hpart.Rect
	if p.host != nil {
		host, _ = p.pixels(*a.origin, *a.extent, p.hostPitch).inHost(p.host) // it lies within the image
	}
	m, err := c.mapPlace(cl.CommandMapImage, a.blocking, a.flags, p, host)
	if err != nil {
		return 0, err
	}
	rowPitch, slicePitch := p.reportedPitches()
	store(a.rowPitch, rowPitch)
	store(a.slicePitch, slicePitch)
	return pointerTo(m.host.Data), nil
}

// unmap removes the latest mapping at an address.
func (m *memory) unmap(address unsafe.Pointer) (mapping, error) {
	m.mapping.Lock()
	defer m.mapping.Unlock()
	for i, found := range slices.Backward(m.maps) {
		if found.host.Data == address {
			m.maps = slices.Delete(m.maps, i, i+1)
			return found, nil
		}
	}
	return mapping{}, cl.InvalidValue
}

func enqueueUnmapMemObject(a struct {
	queue, memory handle
	address       unsafe.Pointer
	waits
}) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	mapped, err := c.memory(a.memory)
	if err != nil {
		return err
	}
	m, err := mapped.unmap(a.address)
	if err != nil {
		return err
	}
	var w work
	switch p := (place{mapped, m.managed}); {
	case !m.written:
	case m.host != m.managed:
		w = p.transfer(m.host, toDevice)
	default:
		w.start = func(ctx *hpart.Context) *hpart.Job { // a launch may have copied the bytes while they were mapped
			p.recall(hpart.Overwrite)
			return m.claim(ctx)
		}
	}
	w.holds = []resource{mapped}
	return c.enqueue(cl.CommandUnmapMemObject, false, w)
}
