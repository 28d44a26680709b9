package opencl

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/address"
)

// ImageKind is a cl_mem_object_type.
type ImageKind uint32

// The kinds of image.
const (
	Image2D ImageKind = 0x10F1 + iota
	Image3D
	Image2DArray
	Image1D
	Image1DArray
	Image1DBuffer
)

// An Image describes an image object.
type Image struct {
	Kind        ImageKind
	Order, Type uint32
	// Extent is as clEnqueueReadImage takes it: an array's length is the
	// dimension after its images' last, and unused dimensions are 1.
	Extent    [3]int64
	PixelSize int64
	// Read and Written say what kernels do to it.
	Read, Written bool
}

func (im *Image) flags() uintptr {
	switch {
	case !im.Written:
		return memReadOnly
	case !im.Read:
		return memWriteOnly
	}
	return memReadWrite
}

// NewImage returns an image. An Image1DBuffer keeps its pixels in store.
func (c Context) NewImage(im Image, store Mem) (Mem, error) {
	format := [2]uint32{im.Order, im.Type}
	desc := struct {
		kind                                               ImageKind
		width, height, depth, length, rowPitch, slicePitch uintptr
		mipLevels, samples                                 uint32
		buffer                                             Mem
	}{kind: im.Kind, width: uintptr(im.Extent[0]), buffer: store}
	switch im.Kind {
	case Image1DArray:
		desc.length = uintptr(im.Extent[1])
	case Image2D:
		desc.height = uintptr(im.Extent[1])
	case Image2DArray:
		desc.height, desc.length = uintptr(im.Extent[1]), uintptr(im.Extent[2])
	case Image3D:
		desc.height, desc.depth = uintptr(im.Extent[1]), uintptr(im.Extent[2])
	}
	var status int32
	handle := call(api.createImage, uintptr(c), im.flags(), uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&desc)), 0, uintptr(unsafe.Pointer(&status)))
	return created[Mem]("clCreateImage", handle, status)
}

// Supports reports whether the context's device has the image's format.
func (c Context) Supports(im Image) bool {
	var formats [512][2]uint32
	var count uint32
	status := call(api.getImageFormats, uintptr(c), im.flags(), uintptr(im.Kind), uintptr(len(formats)), uintptr(unsafe.Pointer(&formats)), uintptr(unsafe.Pointer(&count)))
	return int32(status) == 0 && slices.Contains(formats[:min(int(count), len(formats))], [2]uint32{im.Order, im.Type})
}

// NewSampler takes OpenCL's values for the three settings.
func (c Context) NewSampler(normalized, addressing, filter uint32) (Sampler, error) {
	var status int32
	handle := call(api.createSampler, uintptr(c), uintptr(normalized), uintptr(addressing), uintptr(filter), uintptr(unsafe.Pointer(&status)))
	return created[Sampler]("clCreateSampler", handle, status)
}

// TransferPixels enqueues a copy between a box of an image and packed pixels.
func (c *Chain) TransferPixels(dir Direction, image Mem, origin, extent [3]int64, host []byte) error {
	name, function := "clEnqueueWriteImage", api.writeImage
	if dir == ToHost {
		name, function = "clEnqueueReadImage", api.readImage
	}
	return c.enqueueOnImage(name, function, uintptr(image), 0, c.triple(0, origin), c.triple(1, extent), 0, 0, address.Of(host))
}

// enqueueOnImage is enqueue for a command that copies to or from an image.
func (c *Chain) enqueueOnImage(name string, function uintptr, args ...uintptr) error {
	device := c.ask(api.getQueueInfo, uintptr(c.Queue), queueDevice)
	if c.ask(api.getDeviceInfo, device, deviceParent) == 0 {
		return c.enqueue(name, function, args...)
	}
	info, err := c.Queue.Describe()
	if err != nil {
		return err
	}
	if !info.Root.SubDevicesLackImages {
		return c.enqueue(name, function, args...)
	}
	whole, err := info.Context.NewQueue(info.Root)
	if err != nil {
		return err
	}
	defer whole.Release() // the driver keeps it for its command
	return c.enqueueAside(whole, name, function, args)
}

// enqueueAside puts a command in another queue of the context, between two barriers in the
// chain's own, so that the command takes its turn as if it were there.
func (c *Chain) enqueueAside(other Queue, name string, function uintptr, args []uintptr) error {
	aside := NewChain()
	defer func() {
		for _, e := range aside.Events {
			aside.ReleaseEvent(e)
		}
	}()
	aside.Queue = c.Queue
	aside.After = c.After
	aside.Record = true
	if err := cmp.Or(aside.Barrier(), aside.Flush(c.Queue)); err != nil {
		return err
	}
	aside.Queue = other
	aside.After = []Event{aside.Events[0]}
	if err := aside.enqueue(name, function, args...); err != nil {
		return err
	}
	c.After = []Event{aside.Events[1]}
	err := cmp.Or(aside.Flush(other), c.Barrier())
	if err != nil {
		c.After = nil
		_ = aside.Finish(other) // draining the chain's queue would not wait for the command
	}
	return err
}
