package driver

import (
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/compiler/region"
	hpart "github.com/hpart/hpart/runtime"
)

// An Image says how packed pixels lie.
type Image struct {
	// Kind is a cl_mem_object_type.
	Kind   uint32
	Layout hpart.ImageLayout
}

// An imageDesc is a cl_image_desc.
type imageDesc struct {
	kind                            uint32
	width, height, depth, arraySize int
	_                               [3]uintptr // pitches, levels and samples
	buffer                          uintptr
}

// create is clCreateImage.
func (im *Image) create(d *Device, flags, host, buffer uintptr) (uintptr, error) {
	layout := im.Layout
	desc := imageDesc{kind: im.Kind, width: layout.Width, height: layout.Height, depth: layout.Depth, buffer: buffer}
	switch desc.kind {
	case cl.MemObjectImage1DArray:
		desc.arraySize, desc.height = layout.Height, 0
	case cl.MemObjectImage2DArray:
		desc.arraySize, desc.depth = layout.Depth, 0
	}
	format := [2]uint32{uint32(layout.Order), uint32(layout.Type)}
	return create("clCreateImage", d.context, flags, uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&desc)), host)
}

// A box is some pixels that lie packed, from an offset in bytes on.
type box struct {
	origin, extent [3]int64
	offset         int64
}

// boxes cuts a span of the packed bytes into parts of rows, whole rows and whole slices.
func (im *Image) boxes(span region.Span) (all []box) {
	pixel, width, height := int64(im.Layout.PixelSize()), int64(im.Layout.Width), int64(max(im.Layout.Height, 1))
	for at, end := span.Start/pixel, span.End/pixel; at < end; {
		x, y, left := at%width, at/width%height, end-at
		b := box{origin: [3]int64{x, y, at / width / height}, offset: at * pixel}
		switch {
		case x > 0 || left < width:
			b.extent = [3]int64{min(width-x, left), 1, 1}
		case y > 0 || left < width*height:
			b.extent = [3]int64{width, min(height-y, left/width), 1}
		default:
			b.extent = [3]int64{width, height, left / width / height}
		}
		all = append(all, b)
		at += b.extent[0] * b.extent[1] * b.extent[2]
	}
	return all
}
