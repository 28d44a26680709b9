package opencl

import (
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/internal/signals"
	"github.com/hpart/hpart/runtime/internal/address"
)

// Handles of OpenCL objects. Releasing the zero handle does nothing.
type (
	Context uintptr
	Queue   uintptr
	Mem     uintptr
	Sampler uintptr
	Program uintptr
	Kernel  uintptr
	Event   uintptr
)

// Release drops the context.
func (c Context) Release() { release(api.releaseContext, uintptr(c)) }

// Release drops the queue.
func (q Queue) Release() { release(api.releaseQueue, uintptr(q)) }

// Release drops the buffer or image.
func (m Mem) Release() {
	if m != 0 {
		memEpoch.Add(1)
	}
	release(api.releaseMem, uintptr(m))
}

var memEpoch atomic.Uint64

// MemEpoch changes whenever a buffer or an image is released. While it does not, equal
// handles are the same object.
func MemEpoch() uint64 { return memEpoch.Load() }

// Release drops the sampler.
func (s Sampler) Release() { release(api.releaseSampler, uintptr(s)) }

// Release drops the program.
func (p Program) Release() { release(api.releaseProgram, uintptr(p)) }

// Release drops the kernel.
func (k Kernel) Release() { release(api.releaseKernel, uintptr(k)) }

// Release drops the event.
func (e Event) Release() { release(api.releaseEvent, uintptr(e)) }

// NewContext returns a context for the device, and for any others of its platform.
func (d *DeviceInfo) NewContext(others ...*DeviceInfo) (Context, error) {
	const contextPlatform = 0x1084
	members := slices.Concat([]*DeviceInfo{d}, others)
	if d.PartsJoinContext {
		members = append(members, d.parts()...)
	}
	ids := address.Stable[uintptr](len(members) + 1)[:0]
	for _, member := range members {
		member.prepare()
		if !slices.Contains(ids, member.id) {
			ids = append(ids, member.id)
		}
	}
	if d.PartsJoinContext && !slices.Contains(ids, d.root) {
		ids = append(ids, d.root)
	}
	properties := [3]uintptr{contextPlatform, d.platform}
	var status int32
	var handle uintptr
	signals.Preserve(func() {
		handle = call(api.createContext, uintptr(unsafe.Pointer(&properties)), uintptr(len(ids)), uintptr(unsafe.Pointer(&ids[0])), 0, 0, uintptr(unsafe.Pointer(&status)))
	})
	return created[Context]("clCreateContext", handle, status)
}

// prepare readies the process for calls that concern the device.
func (d *DeviceInfo) prepare() {
	if d.OneCallAtATime {
		serial.Store(true)
	}
	if d.KernelsOnCaller {
		kernelsOnCaller.Store(true)
	}
	d.noteManner()
}

// NewQueue returns an in-order queue.
func (c Context) NewQueue(d *DeviceInfo) (Queue, error) { return c.newQueue(d, 0) }

// NewTimedQueue returns an in-order queue whose events have times.
func (c Context) NewTimedQueue(d *DeviceInfo) (Queue, error) { return c.newQueue(d, queueProfiling) }

const (
	queueOutOfOrder = 1 << 0
	queueProfiling  = 1 << 1

	queueDevice = 0x1091 // a name for clGetCommandQueueInfo
)

func (c Context) newQueue(d *DeviceInfo, properties uintptr) (Queue, error) {
	d.prepare()
	var status int32
	handle := call(api.createQueue, uintptr(c), d.id, properties, uintptr(unsafe.Pointer(&status)))
	return created[Queue]("clCreateCommandQueue", handle, status)
}

const (
	memReadWrite    = 1 << 0
	memWriteOnly    = 1 << 1
	memReadOnly     = 1 << 2
	memUseHostPtr   = 1 << 3
	memAllocHostPtr = 1 << 4
)

func (c Context) newBuffer(flags uintptr, size int64, host unsafe.Pointer) (Mem, error) {
	var status int32
	handle := call(api.createBuffer, uintptr(c), flags, uintptr(size), uintptr(host), uintptr(unsafe.Pointer(&status)))
	return created[Mem]("clCreateBuffer", handle, status)
}

// NewBuffer returns a buffer in the device's memory.
func (c Context) NewBuffer(size int64) (Mem, error) { return c.newBuffer(memReadWrite, size, nil) }

// WrapBuffer returns a buffer over host, which must not be Go memory.
func (c Context) WrapBuffer(host []byte) (Mem, error) {
	return c.newBuffer(memReadWrite|memUseHostPtr, int64(len(host)), unsafe.Pointer(unsafe.SliceData(host)))
}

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

func cString(s string) []byte {
	data := address.Stable[byte](len(s) + 1)
	copy(data, s)
	return data
}

// NewProgram returns an unbuilt program.
func (c Context) NewProgram(source string) (Program, error) {
	data := cString(source)
	defer runtime.KeepAlive(data)
	start := address.Of(data)
	var status int32
	handle := call(api.createProgram, uintptr(c), 1, uintptr(unsafe.Pointer(&start)), 0, uintptr(unsafe.Pointer(&status)))
	return created[Program]("clCreateProgramWithSource", handle, status)
}

// NewProgramFromBinary returns an unbuilt program.
func (c Context) NewProgramFromBinary(d *DeviceInfo, binary []byte) (Program, error) {
	data := address.Stable[byte](len(binary))
	copy(data, binary)
	defer runtime.KeepAlive(data)
	start, size := address.Of(data), uintptr(len(data))
	const contextDevices = 0x1081
	target := d.buildTarget(api.getContextInfo, uintptr(c), contextDevices)
	var status int32
	handle := call(api.createProgramWithBinary, uintptr(c), 1, uintptr(unsafe.Pointer(&target)), uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&start)), 0, uintptr(unsafe.Pointer(&status)))
	return created[Program]("clCreateProgramWithBinary", handle, status)
}

// Build compiles the program. On failure it also returns the compiler's log.
func (p Program) Build(d *DeviceInfo, options string) (log string, err error) {
	const buildLog, programDevices, programSource = 0x1183, 0x1163, 0x1164
	target := d.buildTarget(api.getProgramInfo, uintptr(p), programDevices)
	source := func() string { return text(query(api.getProgramInfo, uintptr(p), programSource)) }
	data := cString(d.buildOptions(options, source))
	var status uintptr
	signals.Preserve(func() {
		status = call(api.buildProgram, uintptr(p), 1, uintptr(unsafe.Pointer(&target)), uintptr(unsafe.Pointer(&data[0])), 0, 0)
	})
	if err = check("clBuildProgram", status); err != nil {
		log = text(query(api.getBuildInfo, uintptr(p), target, buildLog))
	}
	return log, err
}

// Binary returns a built program in the driver's own form. Of its context's
// devices, it must have been built for one alone.
func (p Program) Binary() ([]byte, error) {
	const binarySizes, binaries = 0x1165, 0x1166
	const word = int(unsafe.Sizeof(uintptr(0)))
	sizes := query(api.getProgramInfo, uintptr(p), binarySizes)
	starts, all := address.Stable[uintptr](len(sizes)/word), make([][]byte, len(sizes)/word)
	for i := range all {
		all[i] = address.Stable[byte](int(number(sizes[i*word:][:word])))
		starts[i] = address.Of(all[i])
	}
	built := slices.IndexFunc(all, func(data []byte) bool { return len(data) > 0 })
	if built < 0 {
		return nil, &Error{Call: "clGetProgramInfo", Status: -42}
	}
	status := call(api.getProgramInfo, uintptr(p), binaries, uintptr(len(sizes)), uintptr(unsafe.Pointer(&starts[0])), 0)
	return all[built], check("clGetProgramInfo", status)
}

// NewKernel returns a kernel object, which one thread at a time may use.
func (p Program) NewKernel(name string) (Kernel, error) {
	const invalidName = -46
	var status int32
	var handle uintptr
	// PoCL renames its builtins by macros, which also catch a kernel named step or dot.
	for _, prefix := range [...]string{"", "_cl_"} {
		data := cString(prefix + name)
		handle = call(api.createKernel, uintptr(p), uintptr(unsafe.Pointer(&data[0])), uintptr(unsafe.Pointer(&status)))
		if status != invalidName {
			break
		}
	}
	return created[Kernel]("clCreateKernel", handle, status)
}

// MaxGroup returns the largest work-group that the driver promises to run the
// kernel in, or 0 if it does not say.
func (k Kernel) MaxGroup(d *DeviceInfo) int64 {
	const workGroupSize = 0x11B0
	return number(query(api.getKernelGroupInfo, uintptr(k), d.id, workGroupSize))
}
