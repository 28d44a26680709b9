package dropin

import (
	"iter"
	"math"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	hpart "github.com/hpart/hpart/runtime"
)

// The rectangles here have no zero fields, and their rows lie in order of address.

func row(data unsafe.Pointer, size int) hpart.Rect {
	return hpart.Rect{Data: data, Width: size, Height: 1, Depth: 1, RowPitch: size, SlicePitch: size}
}

// span returns the distance from a rectangle's first byte to the end of its last.
func span(r hpart.Rect) int { return (r.Depth-1)*r.SlicePitch + (r.Height-1)*r.RowPitch + r.Width }

// within reports whether size bytes at an offset lie inside a total.
func within(offset, size, total int) bool {
	return offset >= 0 && size >= 0 && size <= total && offset <= total-size
}

// maxBytes is more than any memory, and keeps sums of sizes far from overflow.
const maxBytes = 1 << 52

// A box is the part of some memory that a command names. Its first dimension is in bytes.
type box struct {
	origin, extent [3]int
	// A pitch of 0 means that rows or slices are packed.
	rowPitch, slicePitch int
}

// in returns the box's bytes in memory of a size.
func (b box) in(data unsafe.Pointer, size int) (hpart.Rect, error) {
	r := hpart.Rect{Width: b.extent[0], Height: b.extent[1], Depth: b.extent[2], RowPitch: b.rowPitch, SlicePitch: b.slicePitch}
	if min(r.Width, r.Height, r.Depth) <= 0 || min(b.origin[0], b.origin[1], b.origin[2], b.rowPitch, b.slicePitch) < 0 {
		return r, cl.InvalidValue
	}
	if r.RowPitch == 0 {
		r.RowPitch = r.Width
	}
	if r.RowPitch < r.Width || float64(r.RowPitch)*float64(r.Height) > maxBytes {
		return r, cl.InvalidValue
	}
	if r.SlicePitch == 0 {
		r.SlicePitch = r.RowPitch * r.Height
	}
	// Floats cannot overflow, and are exact up to maxBytes.
	start := float64(b.origin[0]) + float64(b.origin[1])*float64(r.RowPitch) + float64(b.origin[2])*float64(r.SlicePitch)
	end := start + float64(r.Depth-1)*float64(r.SlicePitch) + float64((r.Height-1)*r.RowPitch+r.Width)
	if r.SlicePitch < r.RowPitch*r.Height || end > math.Min(float64(size), maxBytes) {
		return r, cl.InvalidValue
	}
	r.Data = unsafe.Add(data, int(start))
	return r, nil
}

// inHost is in for the program's memory, whose size is unknown.
func (b box) inHost(data unsafe.Pointer) (hpart.Rect, error) {
	if data == nil {
		return hpart.Rect{}, cl.InvalidValue
	}
	return b.in(data, maxBytes)
}

// rowAt returns a row, counting through all slices.
func rowAt(r hpart.Rect, i int) []byte {
	return bytesAt(unsafe.Add(r.Data, i/r.Height*r.SlicePitch+i%r.Height*r.RowPitch), r.Width)
}

func rows(r hpart.Rect) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := 0; i < r.Height*r.Depth && yield(i, rowAt(r, i)); i++ {
		}
	}
}

func pointerOf(bytes []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(bytes)) }

func start(bytes []byte) uintptr { return uintptr(pointerOf(bytes)) }

// shared returns the bytes that are in both slices.
func shared(a, b []byte) []byte {
	from := max(start(a), start(b))
	to := min(start(a)+uintptr(len(a)), start(b)+uintptr(len(b)))
	if from >= to {
		return nil
	}
	return a[from-start(a) : to-start(a)]
}

// hull returns a rectangle's bytes and those between its rows.
func hull(r hpart.Rect) []byte { return bytesAt(r.Data, span(r)) }

// overlap reports whether two rectangles of one extent have a byte in common.
func overlap(a, b hpart.Rect) bool {
	if shared(hull(a), hull(b)) == nil {
		return false
	}
	for i, j, n := 0, 0, a.Height*a.Depth; i < n && j < n; {
		switch first, second := rowAt(a, i), rowAt(b, j); {
		case shared(first, second) != nil:
			return true
		case start(first) < start(second):
			i++
		default:
			j++
		}
	}
	return false
}
