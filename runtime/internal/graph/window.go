package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A window is a device's memory for a stretch of a buffer.
type window struct {
	buffer *Buffer
	device *deviceState
	span   region.Span
	// origin is the offset in the buffer at which the memory starts. It is a little
	// before the span, so that bytes are aligned as they are on the host.
	origin int64
	memory device.Memory
	// images has those within it, oldest first.
	images []*image
	// used is the last submission that needed it.
	used int64
}

// at returns the number of the window's memory. The host's window is nil.
func (w *window) at() int {
	if w == nil {
		return host
	}
	return w.device.index + 1
}

// windowAlign is the alignment of a cl_mem that kernels may count on: a long16's.
const windowAlign = 128

func (b *Buffer) originFor(span region.Span) int64 {
	return span.Start - int64((b.address()+uintptr(span.Start))%windowAlign)
}

func (b *Buffer) sizeFor(span region.Span) int64 { return span.End - b.originFor(span) }

// windowsIn returns a device's windows that share a byte with span.
func (b *Buffer) windowsIn(d int, span region.Span) []*window {
	all := b.windows[d]
	if len(all) > 1 {
		all = all[sort.Search(len(all), func(i int) bool { return all[i].span.End > span.Start }):]
	}
	count := 0
	for count < len(all) && meet(all[count].span, span) {
		count++
	}
	return all[:count]
}

// windowOver returns the window that holds all of span, or nil.
func (b *Buffer) windowOver(d int, span region.Span) *window {
	if in := b.windowsIn(d, span); len(in) == 1 && in[0].span.Start <= span.Start && span.End <= in[0].span.End {
		return in[0]
	}
	return nil
}

// allocated returns the bytes that devices hold for the buffer.
func (b *Buffer) allocated() (bytes int64) {
	for _, w := range slices.Concat(b.windows...) {
		bytes += w.memory.Size()
	}
	return bytes
}

// A need is a stretch of a buffer that a device must hold in one piece.
type need struct {
	device *deviceState
	buffer *Buffer
	span   region.Span
}

// ErrNoRoom is wrapped by the error for a device that cannot hold its part of a launch.
var ErrNoRoom = errors.New("it has no room")

// reserve gives a device a window for each of its needs.
func (g *Graph) reserve(dev *deviceState, needs []need) error {
	var own []need
	for _, next := range needs {
		if next.device != dev {
			continue
		}
		for i := 0; i < len(own); i++ {
			if own[i].buffer == next.buffer && meet(own[i].span, next.span) {
				next.span = hull(own[i].span, next.span)
				own, i = slices.Delete(own, i, i+1), -1
			}
		}
		own = append(own, next)
	}
	total := int64(0)
	for _, need := range own {
		size := need.buffer.sizeFor(need.span)
		if need.buffer.home == dev {
			continue
		} else if total += size; size > dev.handle.Info.MaxAllocation || total > dev.capacity {
			return fmt.Errorf("%w for %d bytes at once", ErrNoRoom, total)
		}
	}
	if !slices.ContainsFunc(own, func(need need) bool { return g.widen(need) != nil }) {
		return nil
	}
	// The windows that it has do not suit, so it starts afresh.
	g.quiesce()
	for slices.ContainsFunc(dev.windows, (*window).evictable) {
		g.evict(dev.windows[slices.IndexFunc(dev.windows, (*window).evictable)])
	}
	for _, need := range own {
		if need.buffer.windowOver(dev.index, need.span) != nil {
			continue
		}
		g.discard(need.buffer, dev, need.span)
		w, err := g.allocate(need.buffer, dev, need.span)
		if err != nil {
			return err
		}
		g.install(w, nil)
	}
	return nil
}

// discard frees windows of the launch in hand, which hold nothing yet.
func (g *Graph) discard(b *Buffer, dev *deviceState, span region.Span) {
	for _, w := range slices.Clone(b.windowsIn(dev.index, span)) {
		g.settle(b, w.span, dev.index+1)
		w.remove(false)
	}
}

func (w *window) evictable() bool { return !w.buffer.transient }

// smallShare is the part of a device's capacity up to which a buffer gets one window
// for all of it, which never has to grow.
const smallShare = 8

// widen meets a need with a new window, which takes in those that it overlaps.
func (g *Graph) widen(need need) error {
	dev, b, span := need.device, need.buffer, need.span
	if w := b.windowOver(dev.index, span); w != nil {
		w.used = g.submission.number
		return nil
	}
	if size := b.sizeFor(b.all()); !b.transient && size <= min(dev.capacity/smallShare, dev.capacity-dev.Held, dev.handle.Info.MaxAllocation) {
		span = b.all()
	}
	grown := func() region.Span {
		if old := b.windowsIn(dev.index, span); len(old) > 0 {
			return hull(span, hull(old[0].span, old[len(old)-1].span))
		}
		return span
	}
	// While a window grows, the device holds it twice.
	if b.sizeFor(grown()) > min(dev.capacity/2, dev.handle.Info.MaxAllocation) {
		for _, w := range slices.Clone(b.windowsIn(dev.index, span)) {
			if w.used != g.submission.number {
				g.evict(w)
			}
		}
	}
	err := g.makeRoom(dev, func() int64 { return b.sizeFor(grown()) })
	if err != nil {
		return err
	}
	w, err := g.allocate(b, dev, grown())
	if err == nil {
		g.install(w, slices.Clone(b.windowsIn(dev.index, span)))
	}
	return err
}

// makeRoom evicts the windows that were used longest ago, until a device can take some
// more bytes. How many it needs may depend on what it holds.
func (g *Graph) makeRoom(dev *deviceState, bytes func() int64) error {
	for dev.Held+bytes() > dev.capacity {
		var oldest *window
		for _, w := range dev.windows {
			if w.evictable() && w.used != g.submission.number && (oldest == nil || w.used < oldest.used) {
				oldest = w
			}
		}
		if oldest == nil {
			return ErrNoRoom
		}
		g.evict(oldest)
	}
	return nil
}

func (g *Graph) allocate(b *Buffer, dev *deviceState, span region.Span) (w *window, err error) {
	w = &window{buffer: b, device: dev, span: span, origin: b.originFor(span), used: g.submission.number}
	size := span.End - w.origin
	if size > dev.handle.Info.MaxAllocation {
		return nil, ErrNoRoom
	}
	w.memory, err = dev.handle.ExactBuffer(size)
	if err != nil {
		return nil, err
	}
	dev.Held += size
	return w, nil
}

// install puts a window in the place of those within it.
func (g *Graph) install(w *window, old []*window) {
	b, dev, at := w.buffer, w.device, w.device.index+1
	if dev.handle.Poison {
		fill := g.newOp(dev, copyStep)
		fill.name, fill.command = "poison", w
		g.submit(fill)
		g.wait(fill, over)
	}
	for _, from := range old {
		for len(from.images) > 0 {
			g.dropImage(from.images[0])
		}
		g.settle(b, from.span, at)
		if p := b.part(b.valid[at].common(region.Set{from.span})); p != nil {
			op := g.newOp(dev, copyStep)
			op.name = "grow"
			op.amount = p.set.Bytes()
			op.command = &windowCopy{p.strides(), from, w}
			g.submit(op)
			g.wait(op, over)
			if op.err != nil {
				b.written(at, p.set, op.err)
			}
		}
		from.remove(false)
	}
	i, _ := slices.BinarySearchFunc(b.windows[dev.index], w, func(a, b *window) int { return cmp.Compare(a.span.Start, b.span.Start) })
	b.windows[dev.index], dev.windows = slices.Insert(b.windows[dev.index], i, w), append(dev.windows, w)
}

// run poisons the window.
func (w *window) run(chain *opencl.Chain, _ *stream) error {
	return w.device.handle.Backend.Poison(chain, &w.memory)
}

// evict brings home what only a window holds, waits for that, and frees it.
func (g *Graph) evict(w *window) {
	b, at := w.buffer, w.device.index+1
	held := b.valid[at].common(region.Set{w.span})
	alone := b.withoutPatterns(held)
	for m := range b.valid {
		if m != at {
			alone = b.valid[m].missing(alone)
		}
	}
	g.copy(b, alone, at, host)
	// If the copy fails, the bytes are lost on the host, and not nowhere.
	b.valid[host].add(alone)
	b.part(region.Set{w.span}).invalidate(held, at)
	g.settle(b, w.span, at)
	b.written(at, region.Set{w.span}, nil)
	w.device.Evictions++
	w.remove(false)
}

// remove frees a window that no operation uses.
func (w *window) remove(reuse bool) {
	dev, b := w.device, w.buffer
	drop := func(all []*window) []*window {
		return slices.DeleteFunc(all, func(other *window) bool { return other == w })
	}
	b.windows[dev.index] = drop(b.windows[dev.index])
	for _, im := range w.images {
		dev.freeMemory(im.memory, reuse)
	}
	if b.home == dev {
		w.memory.Free()
		return
	}
	dev.windows = drop(dev.windows)
	dev.freeMemory(w.memory, reuse)
}

// freeMemory frees a window's or an image's memory, or keeps it for another.
func (dev *deviceState) freeMemory(m device.Memory, reuse bool) {
	dev.Held -= m.Size()
	if reuse && !dev.failing {
		dev.handle.Recycle(m)
	} else {
		m.Free()
	}
}

// release frees the windows of a buffer that no operation uses.
func (g *Graph) release(b *Buffer) {
	for d := range b.windows {
		for len(b.windows[d]) > 0 {
			b.windows[d][0].remove(true)
		}
	}
}
