package device

import (
	"bytes"
	"encoding/binary"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// A kernel that a driver runs has been rewritten to take hidden arguments after the user's:
// the slice's place in the whole range, and then for each pointer the distance from the start
// of its cl_mem to where the user's code believes that the argument begins.

// enqueued is what an invocation's last run gave the driver.
type enqueued struct {
	commands    int
	size, local [3]int64 // of the last command
	// instance is set if the run succeeded, and uses is that instance's count during the run.
	instance *Instance
	uses     int64
}

// repeatsOn reports whether the run was one command, whose arguments are still set in instance.
func (e *enqueued) repeatsOn(instance *Instance) bool {
	return e.commands == 1 && e.instance == instance && e.uses == instance.uses-1
}

// A driverRun is one run of an invocation by a driver.
type driverRun struct {
	*Invocation
	chain    *opencl.Chain
	instance *Instance
}

func (driverBackend) Run(chain *opencl.Chain, in *Invocation, group [3]int64) (_ native.Strays, err error) {
	r := driverRun{Invocation: in, chain: chain, instance: in.Instance}
	last := in.last
	in.last = enqueued{}
	if r.instance == nil {
		r.instance, err = in.Built.getFor(in.argumentKey())
		if err != nil {
			return native.Strays{}, err
		}
		defer in.Built.Put(r.instance)
	}
	if last.repeatsOn(r.instance) {
		err = r.enqueue(last.size, last.local)
	} else {
		err = r.enqueueSlice(group)
	}
	if err == nil {
		in.last.instance = r.instance
		in.last.uses = r.instance.uses
	}
	return native.Strays{}, err
}

// argumentKey hashes what differs between the launches of a loop: the slice and the buffers. It is never 0.
func (in *Invocation) argumentKey() uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	key := uint64(in.Slice.Lo[0] + in.Slice.Lo[1] + in.Slice.Lo[2])
	for i := range in.Windows {
		w := &in.Windows[i]
		key = (key + uint64(w.Mem) - uint64(w.Origin)) * goldenRatio
	}
	return key | 1
}

// enqueueSlice sets the arguments and enqueues the slice, as one box or as two.
func (r *driverRun) enqueueSlice(group [3]int64) error {
	err := r.setArgs()
	if err != nil {
		return err
	}
	switch {
	case group[0] != 0:
		return r.enqueueBox(r.Slice, group)
	case r.Local == launch.Fixed, r.Local == launch.Preferred && Fits(r.Info, r.Range.Local, r.Built.MaxGroup):
		return r.enqueueBox(r.Slice, r.Range.Local)
	}
	local, tailWidth := OwnLocal(r.Kernel, r.Info, r.Built.MaxGroup, r.Slice)
	body, tail := r.Slice, r.Slice
	body.Hi[0] -= tailWidth
	tail.Lo[0] = body.Hi[0]
	err = r.enqueueBox(body, local)
	if err != nil || tailWidth == 0 {
		return err
	}
	if r.Info.Type == "cpu" {
		return r.enqueueBox(tail, [3]int64{1, 1, 1}) // any other size would be one more variant to compile
	}
	return r.enqueueBox(tail, [3]int64{})
}

// enqueueBox sets the hidden argument that places a box of work-items, and enqueues the box.
func (r *driverRun) enqueueBox(box region.Slice, local [3]int64) error {
	var hidden [artifact.SliceArgSize]byte
	var size [3]int64
	for dim := range size {
		size[dim] = box.Hi[dim] - box.Lo[dim]
		outside := r.Range.Global[dim] - size[dim]
		group := r.Range.Local[dim]
		for field, value := range [...]int64{box.Lo[dim], outside, box.Lo[dim] / group, outside / group} {
			binary.LittleEndian.PutUint64(hidden[8*(3*field+dim):], uint64(value))
		}
	}
	if r.Info.SkipsZeroArguments && !r.instance.primed && !r.hasBuffer() {
		err := r.prime(local)
		if err != nil {
			return err
		}
	}
	err := r.instance.setValue(&r.chain.Caller, len(r.Args), hidden[:])
	if err != nil {
		return err
	}
	return r.enqueue(size, local)
}

func (r *driverRun) enqueue(size, local [3]int64) error {
	err := r.chain.Kernel(r.instance.handle, r.Range.Dims, r.Range.Offset, size, local)
	if err != nil {
		return err
	}
	r.last.commands++
	r.last.size = size
	r.last.local = local
	return nil
}

// prime makes a driver that SkipsZeroArguments send the arguments of a kernel that has no
// buffer: it enqueues no work-items, with a hidden argument that is not zeros.
func (r *driverRun) prime(local [3]int64) error {
	if local[0] == 0 {
		local = [3]int64{1, 1, 1}
	}
	err := r.instance.setValue(&r.chain.Caller, len(r.Args), bytes.Repeat([]byte{1}, artifact.SliceArgSize))
	if err == nil {
		err = r.enqueue([3]int64{}, local)
	}
	r.instance.primed = err == nil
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

// setArgs sets all arguments but the one that places the slice.
func (r *driverRun) setArgs() (err error) {
	caller := &r.chain.Caller
	distanceIndex := len(r.Args) + 1
	for i := 0; i < len(r.Args) && err == nil; i++ {
		arg := &r.Args[i]
		switch r.Kernel.Params[i].Kind {
		case artifact.Value:
			err = r.instance.setValue(caller, i, r.Range.Args[i].Data)
		case artifact.Local:
			err = caller.SetLocal(r.instance.handle, i, r.Range.Args[i].Size)
		case artifact.Sampler:
			err = r.setSampler(i, arg.Sampler)
		case artifact.Image:
			err = r.instance.setMem(caller, i, r.Windows[arg.Buffer].Mem)
		default:
			err = r.setPointer(i, distanceIndex, arg)
			distanceIndex++
		}
	}
	return err
}

func (r *driverRun) setSampler(index int, settings [3]uint32) error {
	sampler, err := r.Built.program.device.sampler(settings)
	if err != nil {
		return err
	}
	return r.chain.SetHandle(r.instance.handle, index, uintptr(sampler))
}

// setPointer sets a pointer argument, and the hidden one that has its distance.
func (r *driverRun) setPointer(index, distanceIndex int, arg *launch.Slot) error {
	var mem opencl.Mem
	var distance int64
	if arg.Buffer >= 0 {
		w := &r.Windows[arg.Buffer]
		mem = w.Mem
		distance = arg.Offset - w.Origin
	}
	err := r.instance.setMem(&r.chain.Caller, index, mem)
	if err != nil {
		return err
	}
	return r.instance.setLongs(&r.chain.Caller, distanceIndex, distance)
}
