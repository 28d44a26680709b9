package pipeline

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A Window is where native code finds a buffer: some of its bytes, from an offset on.
type Window struct {
	Bytes  []byte
	Origin int64
	// Image describes the buffer, if it is one.
	Image *opencl.Image
}

// locate returns where an argument of size bytes at an offset of the buffer starts, or
// would, and the part of it that the window holds.
func (w *Window) locate(offset, size int64) abi.Arg {
	base := uintptr(unsafe.Pointer(unsafe.SliceData(w.Bytes))) - uintptr(w.Origin)
	start, end := max(offset, w.Origin), min(offset+size, w.Origin+int64(len(w.Bytes)))
	return abi.Arg{Pointer: base + uintptr(offset), Start: base + uintptr(start), Size: uint64(max(end-start, 0))}
}

var calls = sync.Pool{New: func() any { return new(native.Call) }}

// Call is Enqueue for native code: it runs a slice on up to so many threads, and waits
// for it. It needs no Info, Instance or Caller. If it fails, it has run nothing.
func (in *Invocation) Call(pool *pool.Pool, threads int, windows []Window, slice region.Slice) (native.Strays, error) {
	if err := in.Device.Try(device.Run); err != nil {
		return native.Strays{}, err
	}
	c := calls.Get().(*native.Call)
	defer calls.Put(c)
	c.Begin(in.Built.Native, in.Range)
	for i := range in.Args {
		arg, given := &in.Args[i], &in.Range.Args[i]
		switch kind := in.Kernel.Params[i].Kind; {
		case kind == artifact.Value:
			c.Set(i, abi.Arg{Pointer: uintptr(unsafe.Pointer(unsafe.SliceData(given.Data)))})
		case kind == artifact.Local:
			c.Set(i, abi.Arg{Size: uint64(given.Size)})
		case kind == artifact.Sampler:
			c.Set(i, abi.Arg{Pointer: abi.Sampler(arg.Sampler[0] != 0, arg.Sampler[1], arg.Sampler[2])})
		case kind == artifact.Image:
			c.SetImage(i, windows[arg.Buffer].image(given.Size))
		case arg.Buffer < 0:
			c.Set(i, abi.Arg{})
		default:
			c.Set(i, windows[arg.Buffer].locate(arg.Offset, given.Size))
		}
	}
	err := c.Execute(pool, threads, slice)
	return c.Strays(), err
}

func (w *Window) image(size int64) abi.Image {
	at, im := w.locate(0, size), w.Image
	return abi.Image{
		Pixels: at.Pointer, Start: at.Start, Size: at.Size,
		Width: int32(im.Extent[0]), Height: int32(im.Extent[1]), Depth: int32(im.Extent[2]),
		Order: im.Order, Type: im.Type, PixelSize: uint32(im.PixelSize),
	}
}

// BesideDriver returns how many of so many threads native code should have while a
// driver works on the same launch. The thread that waits for a driver keeps a core busy.
func BesideDriver(threads int) int { return min(threads, max(runtime.GOMAXPROCS(0)-1, 1)) }
