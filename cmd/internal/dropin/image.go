package dropin

import (
	"slices"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	hpart "github.com/hpart/hpart/runtime"
)

// An imageDesc is a cl_image_desc.
type imageDesc struct {
	kind                            uint32
	width, height, depth, arraySize int
	rowPitch, slicePitch            int
	levels, samples                 uint32
	buffer                          handle
}

// extent returns the image's dimensions, with an array's length as the last, and their limits.
// Both are nil for an unknown kind.
func (d *imageDesc) extent() (extent, limits []int) {
	l := &machine.limits
	switch d.kind {
	case cl.MemObjectImage1D:
		return []int{d.width}, l.image2D[:1]
	case cl.MemObjectImage1DBuffer:
		return []int{d.width}, []int{l.imageBuffer}
	case cl.MemObjectImage1DArray:
		return []int{d.width, d.arraySize}, []int{l.image2D[0], l.imageArray}
	case cl.MemObjectImage2D:
		return []int{d.width, d.height}, l.image2D[:]
	case cl.MemObjectImage2DArray:
		return []int{d.width, d.height, d.arraySize}, []int{l.image2D[0], l.image2D[1], l.imageArray}
	case cl.MemObjectImage3D:
		return []int{d.width, d.height, d.depth}, l.image3D[:]
	}
	return nil, nil
}

// layout checks the description of an image in a format.
func (d *imageDesc) layout(f *imageFormat) (hpart.ImageLayout, error) {
	if f == nil || !f.isValid() {
		return hpart.ImageLayout{}, cl.InvalidImageFormatDescriptor
	}
	if d == nil || d.levels != 0 || d.samples != 0 || (d.buffer != 0) != (d.kind == cl.MemObjectImage1DBuffer) {
		return hpart.ImageLayout{}, cl.InvalidImageDescriptor
	}
	extent, limits := d.extent()
	if extent == nil {
		return hpart.ImageLayout{}, cl.InvalidImageDescriptor
	}
	for dim, n := range extent {
		if n <= 0 || n > limits[dim] {
			return hpart.ImageLayout{}, cl.InvalidImageSize
		}
	}
	if !slices.Contains(supportedFormats(d.kind), *f) {
		return hpart.ImageLayout{}, cl.ImageFormatNotSupported
	}
	extent = append(extent, 0, 0)
	return hpart.ImageLayout{Order: f.order, Type: f.channel, Width: extent[0], Height: extent[1], Depth: extent[2]}, nil
}

// image returns what a driver must know of an image, or nil for a buffer.
func (m *memory) image() *driver.Image {
	if m.kind == cl.MemObjectBuffer {
		return nil
	}
	return &driver.Image{Kind: m.kind, Layout: m.layout}
}

func (m *memory) extent() [3]int {
	return [3]int{m.layout.Width, max(m.layout.Height, 1), max(m.layout.Depth, 1)}
}

// hasSlices reports whether OpenCL gives the image a slice pitch.
func (m *memory) hasSlices() bool { return m.layout.Depth > 0 || m.kind == cl.MemObjectImage1DArray }

// pitches turns OpenCL's pitches into a box's. The images of a 1-D array are its slices there, and rows here.
func (m *memory) pitches(rowPitch, slicePitch int) [2]int {
	switch {
	case m.kind == cl.MemObjectImage1DArray && slicePitch != 0:
		return [2]int{slicePitch, 0}
	case m.layout.Depth == 0:
		return [2]int{rowPitch, 0}
	}
	return [2]int{rowPitch, slicePitch}
}

// reportedPitches returns OpenCL's pitches of the pixels that the host sees.
func (m *memory) reportedPitches() (rowPitch, slicePitch int) {
	switch {
	case m.kind == cl.MemObjectImage1DArray:
		return m.hostPitch[0], m.hostPitch[0]
	case m.layout.Depth == 0:
		return m.hostPitch[0], 0
	}
	return m.hostPitch[0], m.hostPitch[1]
}

// pixels returns the box of some pixels, in memory that has the given pitches.
func (m *memory) pixels(origin, extent [3]int, pitches [2]int) box {
	origin[0] *= m.layout.PixelSize()
	extent[0] *= m.layout.PixelSize()
	return box{origin, extent, pitches[0], pitches[1]}
}

// packedPitches returns those of the image's own bytes.
func (m *memory) packedPitches() [2]int {
	rowPitch := m.layout.Width * m.layout.PixelSize()
	return [2]int{rowPitch, rowPitch * max(m.layout.Height, 1)}
}

type imageArgs struct {
	flags  uint64
	format *imageFormat
	desc   *imageDesc
	host   unsafe.Pointer
}

func (a imageArgs) create(contextHandle handle, properties *uint64) (handle, error) {
	m, err := newMemory(contextHandle, properties, a.flags, a.host)
	if err != nil {
		return 0, err
	}
	if !machine.limits.images {
		return 0, cl.InvalidOperation
	}
	layout, err := a.desc.layout(a.format)
	if err != nil {
		return 0, err
	}
	size := layout.PixelSize() * layout.Width * max(layout.Height, 1) * max(layout.Depth, 1)
	if a.desc.buffer != 0 {
		buffer, err := find[*memory](a.desc.buffer)
		if err != nil || buffer.kind != cl.MemObjectBuffer || buffer.context != m.context || size > buffer.size {
			return 0, cl.InvalidImageDescriptor
		}
		m, err = buffer.part(a.flags, 0, size)
		if err != nil {
			return 0, err
		}
	}
	m.kind, m.layout, m.size = a.desc.kind, layout, size
	m.hostPitch = m.packedPitches()
	if m.parent == nil {
		err = m.allocatePixels(a.desc, a.host)
	}
	if err != nil {
		return 0, err
	}
	return m.publish(), nil
}

func (m *memory) allocatePixels(d *imageDesc, host unsafe.Pointer) error {
	if m.size > machine.limits.allocation {
		return cl.InvalidImageSize
	}
	whole := hpart.Rect{Width: m.hostPitch[0], Height: m.extent()[1], Depth: m.extent()[2], RowPitch: m.hostPitch[0], SlicePitch: m.hostPitch[1]}
	if host == nil {
		return m.allocate(hpart.Rect{}, whole)
	}
	contents, err := m.pixels([3]int{}, m.extent(), m.pitches(d.rowPitch, d.slicePitch)).inHost(host)
	if err != nil || contents.RowPitch%m.layout.PixelSize() != 0 {
		return cl.InvalidImageDescriptor
	}
	if m.flags&cl.MemUseHostPtr != 0 {
		m.hostPitch = [2]int{contents.RowPitch, contents.SlicePitch}
	}
	return m.allocate(contents, whole)
}

func createImage(a struct {
	context handle
	imageArgs
}) (handle, error) {
	return a.create(a.context, nil)
}

func createImageWithProperties(a struct {
	context    handle
	properties *uint64
	imageArgs
}) (handle, error) {
	return a.create(a.context, a.properties)
}

func createImage2D(a struct {
	context                 handle
	flags                   uint64
	format                  *imageFormat
	width, height, rowPitch int
	host                    unsafe.Pointer
}) (handle, error) {
	desc := imageDesc{kind: cl.MemObjectImage2D, width: a.width, height: a.height, rowPitch: a.rowPitch}
	return imageArgs{a.flags, a.format, &desc, a.host}.create(a.context, nil)
}

func createImage3D(a struct {
	context              handle
	flags                uint64
	format               *imageFormat
	width, height, depth int
	rowPitch, slicePitch int
	host                 unsafe.Pointer
}) (handle, error) {
	desc := imageDesc{kind: cl.MemObjectImage3D, width: a.width, height: a.height, depth: a.depth, rowPitch: a.rowPitch, slicePitch: a.slicePitch}
	return imageArgs{a.flags, a.format, &desc, a.host}.create(a.context, nil)
}

func getImageInfo(q query) error {
	m, err := find[*memory](q.object)
	if err != nil || m.kind == cl.MemObjectBuffer {
		return cl.InvalidMemObject
	}
	rowPitch, slicePitch := m.reportedPitches()
	height, depth, arraySize := m.layout.Height, m.layout.Depth, 0
	switch m.kind {
	case cl.MemObjectImage1DArray:
		height, arraySize = 0, height
	case cl.MemObjectImage2DArray:
		depth, arraySize = 0, depth
	}
	return q.answer(map[uint32]any{
		cl.ImageFormat:       [2]uint32{uint32(m.layout.Order), uint32(m.layout.Type)},
		cl.ImageElementSize:  m.layout.PixelSize(),
		cl.ImageRowPitch:     rowPitch,
		cl.ImageSlicePitch:   slicePitch,
		cl.ImageWidth:        m.layout.Width,
		cl.ImageHeight:       height,
		cl.ImageDepth:        depth,
		cl.ImageArraySize:    arraySize,
		cl.ImageBuffer:       m.parentHandle(),
		cl.ImageNumMipLevels: uint32(0),
		cl.ImageNumSamples:   uint32(0),
	}[q.name])
}
