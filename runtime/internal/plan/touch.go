package plan

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
)

// A touch is what one piece does to one buffer, through all its members.
type touch struct {
	region.Footprint
	atomic   region.Set // of all Atomics
	volatile region.Set // may be read through a volatile pointer
}

// touches returns a touch for each buffer. With variants it holds for them all;
// mixing variants is safe only if they agree on what the slice writes.
func (r *Request) touches(slice region.Slice) (all []touch, agree bool) {
	all = make([]touch, len(r.Buffers))
	agree = true
	for variant, evaluator := range r.Evaluators {
		footprints := evaluator.Footprints(slice)
		for b := range r.Buffers {
			t := r.Buffers[b].touch(footprints)
			if variant > 0 {
				agree = agree && slices.Equal(t.Write, all[b].Write) && slices.Equal(t.atomic, all[b].atomic)
				must := t.MustWrite.Intersect(all[b].MustWrite)
				t.add(&r.Buffers[b], &all[b].Footprint, 0)
				t.MustWrite = must
			}
			all[b] = t
		}
	}
	return all, agree
}

// wholeTouches is touches for a kernel about which nothing is known.
func (r *Request) wholeTouches() []touch {
	touches := make([]touch, len(r.Buffers))
	for i, buffer := range r.Buffers {
		touches[i].Read = region.Set{{End: buffer.Size}}
		for _, m := range buffer.Members {
			if !r.Kernel.Params[m.Param].ReadOnly {
				touches[i].Write = touches[i].Read
			}
		}
	}
	return touches
}

// touch joins the footprints of a buffer's members. An image is touched in whole pixels.
func (b *Buffer) touch(footprints []region.Footprint) (t touch) {
	for _, m := range b.Members {
		t.add(b, &footprints[m.Param], m.Offset)
	}
	if b.PixelSize != 0 {
		t.Read = widen(t.Read, b.PixelSize)
		t.Write = widen(t.Write, b.PixelSize)
		t.MustWrite = narrow(t.MustWrite, b.PixelSize)
		t.Stores = []region.Store{{Period: b.PixelSize, Size: b.PixelSize}}
	}
	return t
}

// add joins in the footprint of a parameter that points at offset.
func (t *touch) add(b *Buffer, f *region.Footprint, offset int64) {
	t.Read = t.Read.Union(f.Read.Shift(offset))
	t.Write = t.Write.Union(f.Write.Shift(offset))
	t.MustWrite = t.MustWrite.Union(f.MustWrite.Shift(offset))
	for _, s := range f.Stores {
		s.Phase += offset
		t.Stores = append(t.Stores, s)
	}
	for _, a := range f.Atomics {
		// Atomics are aligned. Widening to whole elements keeps an element from being only partly shared.
		size := max(a.Size, 1)
		a.Bytes = widen(a.Bytes.Shift(offset-b.Anchor), size).Shift(b.Anchor).Intersect(region.Set{{End: b.Size}})
		t.Atomics = append(t.Atomics, a)
		t.atomic = t.atomic.Union(a.Bytes)
		t.Stores = append(t.Stores, region.Store{Period: size, Phase: b.Anchor, Size: size})
	}
	if f.Volatile != nil {
		t.Volatile = f.Volatile
		t.volatile = t.volatile.Union(f.Read.Shift(offset))
	}
}

// widen grows each span to multiples of size.
func widen(set region.Set, size int64) region.Set {
	spans := make([]region.Span, len(set))
	for i, s := range set {
		spans[i] = region.Span{Start: s.Start - mod(s.Start, size), End: s.End + mod(-s.End, size)}
	}
	return region.NewSet(spans...)
}

// narrow shrinks each span to multiples of size.
func narrow(set region.Set, size int64) (whole region.Set) {
	for _, s := range set {
		s.Start += mod(-s.Start, size)
		s.End -= mod(s.End, size)
		if s.Len() > 0 {
			whole = append(whole, s)
		}
	}
	return whole
}

func mod(a, m int64) int64 { return (a%m + m) % m }
