package hpart

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/graph"
)

// A Rect is Depth slices of Height rows of Width bytes, the first of which is at Data.
// A Height or Depth of 0 counts as 1. The pitches are in bytes, and 0 means packed.
type Rect struct {
	Data                 unsafe.Pointer
	Width, Height, Depth int
	RowPitch, SlicePitch int
	// OnHost has a Copy treat managed memory as it does ordinary: once the copy has ended, the host
	// has these bytes and no device does, so they need no [Context.Acquire].
	OnHost bool
}

// RectOf returns all of s, as one row.
func RectOf[T any](s []T) Rect {
	return Rect{Data: unsafe.Pointer(unsafe.SliceData(s)), Width: len(s) * sizeOf[T]()}
}

// RectOfRows returns the first width of every pitch elements of s, for as many rows as it has whole.
func RectOfRows[T any](s []T, width, pitch int) Rect {
	r := RectOf(s)
	switch {
	case width < 0 || pitch < max(width, 1):
		r.Width, r.RowPitch = width*sizeOf[T](), -1 // Copy and Fill refuse it
	case width > len(s):
		r.Width = 0
	default:
		r.Width, r.RowPitch = width*sizeOf[T](), pitch*sizeOf[T]()
		r.Height = (len(s)-width)/pitch + 1
	}
	return r
}

// Copy queues a copy between two rectangles of one size that share no byte. Either may be
// managed or ordinary memory, so it also reads and writes managed memory. Between managed
// ones, bytes that are on a device stay there. Ordinary memory must be left alone until
// the job has ended.
//
// A wrong rectangle is known at once, from [Job.Refusal]. That failure, or a later one,
// also reaches [Context.Wait], unless the job has returned it before.
func (c *Context) Copy(dst, src Rect) *Job {
	return c.queue(func(g *graph.Graph) *graph.Op { return g.Copy(graph.Rect(dst), graph.Rect(src), c.order) })
}

// Fill queues the repetition of a pattern over dst. Its length is a power of two up to 128,
// and divides dst's width and pitches. In managed memory, each device that comes to need
// the bytes makes them itself, so none are moved. It fails as Copy does.
func (c *Context) Fill(dst Rect, pattern []byte) *Job {
	return c.queue(func(g *graph.Graph) *graph.Op { return g.Fill(graph.Rect(dst), pattern, c.order) })
}
