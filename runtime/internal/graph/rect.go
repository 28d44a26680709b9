package graph

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"
)

// A Rect is bytes as the user has described them; see hpart.Rect.
type Rect struct {
	Data                 unsafe.Pointer
	Width, Height, Depth int
	RowPitch, SlicePitch int
	OnHost               bool
}

// A box is a Rect that has been checked and found. It has no sizes or pitches of 0, unless it is empty.
type box struct {
	View
	width, height, depth int64
	rowPitch, slicePitch int64
}

func (g *Graph) findBox(r Rect) (b box, err error) {
	if min(r.Width, r.Height, r.Depth) < 0 {
		return b, errors.New("it has a negative size")
	}
	b.width = int64(r.Width)
	b.height = int64(max(r.Height, 1))
	b.depth = int64(max(r.Depth, 1))
	b.rowPitch = cmp.Or(int64(r.RowPitch), b.width)
	if b.rowPitch < b.width {
		return b, fmt.Errorf("rows of %d bytes cannot lie %d apart", b.width, b.rowPitch)
	}
	tooLarge := errors.New("it is too large")
	if b.rowPitch > maxSize/b.height {
		return b, tooLarge
	}
	slice := (b.height-1)*b.rowPitch + b.width
	b.slicePitch = cmp.Or(int64(r.SlicePitch), b.height*b.rowPitch)
	if b.slicePitch < slice {
		return b, fmt.Errorf("slices of %d bytes cannot lie %d apart", slice, b.slicePitch)
	}
	if b.slicePitch > maxSize/b.depth {
		return b, tooLarge
	}
	if b.width == 0 {
		return b, nil
	}
	size := (b.depth-1)*b.slicePitch + slice
	err = checkMemory(r.Data, size)
	if err == nil {
		b.View, err = g.Find(unsafe.Slice((*byte)(r.Data), size))
	}
	b.onHost = b.Buffer == nil || r.OnHost && b.Buffer.home == nil
	return b, err
}

func (b *box) String() string { return fmt.Sprintf("%dx%dx%d", b.width, b.height, b.depth) }

// markWritten notes that a submission replaces all of the box's bytes.
func (b *box) markWritten() {
	b.Written, b.overwritten = true, b.isContiguous()
}

func (b *box) isContiguous() bool { return b.width*b.height*b.depth == int64(len(b.Host)) }

// mappingOf returns the runs of a copy between two boxes of one size, with offsets from their starts.
func mappingOf(to, from *box) mapping {
	width, height, depth := to.width, to.height, to.depth
	if to.rowPitch == width && from.rowPitch == width {
		width, height = width*height, 1
	}
	if height == 1 && to.slicePitch == width && from.slicePitch == width {
		width, depth = width*depth, 1
	}
	m := make(mapping, 0, height*depth)
	for z := range depth {
		for y := range height {
			m = append(m, run{z*from.slicePitch + y*from.rowPitch, z*to.slicePitch + y*to.rowPitch, width})
		}
	}
	return m
}

func (m mapping) shift(to, from int64) {
	for i := range m {
		m[i].from += from
		m[i].to += to
	}
}
