package device

import (
	"runtime"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

var nativeCalls = sync.Pool{New: func() any { return new(native.Call) }}

// Run has run nothing if it fails.
func (nativeBackend) Run(_ *opencl.Chain, in *Invocation, _ [3]int64) (native.Strays, error) {
	c := nativeCalls.Get().(*native.Call)
	defer nativeCalls.Put(c)
	c.Begin(in.Built.Native, in.Range)
	for i := range in.Args {
		arg, given := &in.Args[i], &in.Range.Args[i]
		kind := in.Kernel.Params[i].Kind
		switch {
		case kind == artifact.Value:
			c.Set(i, abi.Arg{Pointer: address.Of(given.Data)})
		case kind == artifact.Local:
			c.Set(i, abi.Arg{Size: uint64(given.Size)})
		case kind == artifact.Sampler:
			c.Set(i, abi.Arg{Pointer: abi.Sampler(arg.Sampler[0] != 0, arg.Sampler[1], arg.Sampler[2])})
		case kind == artifact.Image:
			c.SetImage(i, in.Windows[arg.Buffer].imageArg(given.Size))
		case arg.Buffer < 0:
			c.Set(i, abi.Arg{})
		default:
			c.Set(i, in.Windows[arg.Buffer].pointerArg(arg.Offset, given.Size))
		}
	}
	err := c.Execute(in.Pool, in.Threads, in.Slice)
	return c.Strays(), err
}

// pointerArg returns where an argument of size bytes at an offset of the buffer starts, or
// would start, and which of its bytes the window holds.
func (w *Window) pointerArg(offset, size int64) abi.Arg {
	base := address.Of(w.Bytes) - uintptr(w.Origin)
	start := max(offset, w.Origin)
	end := min(offset+size, w.Origin+int64(len(w.Bytes)))
	return abi.Arg{Pointer: base + uintptr(offset), Start: base + uintptr(start), Size: uint64(max(end-start, 0))}
}

func (w *Window) imageArg(size int64) abi.Image {
	pixels, im := w.pointerArg(0, size), w.Image
	return abi.Image{
		Pixels: pixels.Pointer, Start: pixels.Start, Size: pixels.Size,
		Width: int32(im.Extent[0]), Height: int32(im.Extent[1]), Depth: int32(im.Extent[2]),
		Order: im.Order, Type: im.Type, PixelSize: uint32(im.PixelSize),
	}
}

// BesideDriver returns how many of so many threads native code should have while a
// driver works on the same launch. The thread that waits for a driver keeps a core busy.
func BesideDriver(threads int) int { return min(threads, max(runtime.GOMAXPROCS(0)-1, 1)) }
