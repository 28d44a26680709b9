package pipeline

import (
	"bytes"
	"encoding/binary"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// An Invocation is a launch's kernel and arguments, on one device.
type Invocation struct {
	Kernel *artifact.Kernel
	Range  *region.Launch
	Local  LocalChoice
	Args   []Arg
	// Group, unless it is zeros, is a local size for a slice that is the whole range. It
	// is tried first, though the driver may not have promised to run it.
	Group [3]int64

	Device *device.Device
	// Info describes the device, or the part of it that will run the kernel.
	Info     *opencl.DeviceInfo
	Built    *device.Kernel
	Instance *device.Instance
	Caller   *opencl.Caller
}

// A Site is a queue, and the memory in which an invocation finds its buffers.
type Site interface {
	// Locate returns the object that holds a buffer or an image, and the distance
	// from its start to where the buffer's first byte would be.
	Locate(buffer int) (mem opencl.Mem, distance int64, err error)
	// Start enqueues a kernel whose arguments are set.
	Start(kernel opencl.Kernel, size, local [3]int64) error
}

// Enqueue sets the arguments and starts a slice, as one box or as two.
func (in *Invocation) Enqueue(at Site, slice region.Slice) error {
	if err := in.setArgs(at); err != nil {
		return err
	}
	if in.Built.MayRun(in.Group) {
		err := in.enqueueBox(at, slice, in.Group)
		if !opencl.RefusesGroup(err) {
			return err
		}
		in.Built.Refuse(in.Group)
	}
	local := in.Range.Local
	if in.Local == Fixed || in.Local == Preferred && Fits(in.Info, local, in.Built.MaxGroup) {
		return in.enqueueBox(at, slice, local)
	}
	local, tail := OwnLocal(in.Kernel, in.Info, in.Built.MaxGroup, slice)
	rest := slice
	slice.Hi[0] -= tail
	if err := in.enqueueBox(at, slice, local); err != nil || tail == 0 {
		return err
	}
	rest.Lo[0], local = slice.Hi[0], [3]int64{}
	if in.Info.Type == "cpu" {
		local = [3]int64{1, 1, 1} // any other would be one more variant to compile
	}
	return in.enqueueBox(at, rest, local)
}

// enqueueBox runs a box of work-items.
func (in *Invocation) enqueueBox(at Site, box region.Slice, local [3]int64) error {
	var hidden [artifact.SliceArgSize]byte
	var size [3]int64
	for dim := range size {
		size[dim] = box.Hi[dim] - box.Lo[dim]
		outside, group := in.Range.Global[dim]-size[dim], in.Range.Local[dim]
		for field, value := range [...]int64{box.Lo[dim], outside, box.Lo[dim] / group, outside / group} {
			binary.LittleEndian.PutUint64(hidden[8*(3*field+dim):], uint64(value))
		}
	}
	if err := in.prime(at, local); err != nil {
		return err
	}
	if err := in.Instance.SetValue(in.Caller, len(in.Args), hidden[:]); err != nil {
		return err
	}
	if err := in.Device.Try(device.Run); err != nil {
		return err
	}
	return at.Start(in.Instance.Handle, size, local)
}

// prime makes sure that a node gets the arguments of a kernel that has no buffer. PoCL-Remote
// sends arguments only if they differ from the last, and takes those to be zeros at first.
// So a launch of no work-items, with a slice that is not zeros, goes before the first.
func (in *Invocation) prime(at Site, local [3]int64) error {
	if !in.Info.Remote || in.Instance.Primed || in.hasBuffer() {
		return nil
	}
	if local[0] == 0 {
		local = [3]int64{1, 1, 1}
	}
	err := in.Instance.SetValue(in.Caller, len(in.Args), bytes.Repeat([]byte{1}, artifact.SliceArgSize))
	if err == nil {
		err = at.Start(in.Instance.Handle, [3]int64{}, local)
	}
	in.Instance.Primed = err == nil
	return err
}

func (in *Invocation) hasBuffer() bool {
	for i, arg := range in.Args {
		kind := in.Kernel.Params[i].Kind
		if kind != artifact.Value && kind != artifact.Local && kind != artifact.Sampler && arg.Buffer >= 0 {
			return true
		}
	}
	return false
}

func (in *Invocation) setArgs(at Site) (err error) {
	caller, kernel := in.Caller, in.Instance
	hidden := len(in.Args) + 1
	for i := 0; i < len(in.Args) && err == nil; i++ {
		switch arg := &in.Args[i]; in.Kernel.Params[i].Kind {
		case artifact.Value:
			err = kernel.SetValue(caller, i, in.Range.Args[i].Data)
		case artifact.Local:
			err = caller.SetLocal(kernel.Handle, i, in.Range.Args[i].Size)
		case artifact.Sampler:
			var sampler opencl.Sampler
			if sampler, err = in.Device.Sampler(arg.Sampler); err == nil {
				err = caller.SetHandle(kernel.Handle, i, uintptr(sampler))
			}
		case artifact.Image:
			var image opencl.Mem
			if image, _, err = at.Locate(arg.Buffer); err == nil {
				err = kernel.SetMem(caller, i, image)
			}
		default:
			err = in.setPointer(at, i, hidden, arg)
			hidden++
		}
	}
	return err
}

// setPointer passes a buffer, and the distance from its start to where the
// user's code believes the argument begins.
func (in *Invocation) setPointer(at Site, index, hidden int, arg *Arg) (err error) {
	var mem opencl.Mem
	var distance int64
	if arg.Buffer >= 0 {
		if mem, distance, err = at.Locate(arg.Buffer); err != nil {
			return err
		}
		distance += arg.Offset
	}
	if err := in.Instance.SetMem(in.Caller, index, mem); err != nil {
		return err
	}
	var value [8]byte
	binary.LittleEndian.PutUint64(value[:], uint64(distance))
	return in.Instance.SetValue(in.Caller, hidden, value[:])
}
