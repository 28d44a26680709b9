package plain

import "unsafe"

// A Buffer is a device's copy of some host memory, or that memory itself.
type Buffer struct {
	id      uintptr
	host    []byte
	inPlace bool
	// pixels is an image's width, height and depth. It is zero for other buffers.
	pixels [3]int
}

// NewBuffer makes a buffer for host, and copies nothing.
func (d *Device) NewBuffer(host []byte, inPlace bool) (*Buffer, error) {
	b := &Buffer{host: host, inPlace: inPlace}
	flags, data := b.placement()
	var err error
	b.id, err = createBuffer.create(d.context, flags, uintptr(len(host)), uintptr(unsafe.Pointer(data)))
	return b, err
}

// An Image has packed rows, and zero for the dimensions that it lacks.
// Order and Type are OpenCL's constants.
type Image struct {
	Order, Type          uint32
	Width, Height, Depth int
	Pixels               []byte
}

func (image *Image) kind() uintptr {
	switch {
	case image.Depth > 0:
		return image3D
	case image.Height > 0:
		return image2D
	}
	return image1D
}

// NewImage makes an image for image.Pixels, and copies nothing.
func (d *Device) NewImage(image *Image, inPlace bool) (*Buffer, error) {
	b := &Buffer{host: image.Pixels, inPlace: inPlace, pixels: [3]int{image.Width, max(image.Height, 1), max(image.Depth, 1)}}
	flags, data := b.placement()
	format := [2]uint32{image.Order, image.Type}
	description := [9]uintptr{image.kind(), uintptr(image.Width), uintptr(image.Height), uintptr(image.Depth)}
	var err error
	b.id, err = createImage.create(d.context, flags, uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&description)), uintptr(unsafe.Pointer(data)))
	return b, err
}

// placement returns the flags and the host pointer with which to create b.
func (b *Buffer) placement() (flags uintptr, data *byte) {
	if b.inPlace {
		return readWrite | useHostPtr, &b.host[0]
	}
	return readWrite, nil
}

// Release frees the buffer.
func (b *Buffer) Release() error { return releaseMemObject.call(b.id) }
