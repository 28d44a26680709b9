package device

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// An Invocation is a slice of a launch with its arguments, ready for one device to run. It
// may be run again as it is, but must be assigned afresh to run anything else.
type Invocation struct {
	Kernel *artifact.Kernel
	Built  *Kernel
	// Range has the sizes of the whole launch, and the data of its value arguments.
	Range *region.Launch
	Slice region.Slice
	Args  []launch.Slot
	// Windows has an entry for each buffer that Args refer to.
	Windows []Window
	Local   launch.LocalChoice
	// Group, unless it is zeros, is a local size that divides the Slice. It is
	// tried first, though the driver may not have promised to run it.
	Group [3]int64

	// Info describes the device, or the sub-device, to which a driver's queue belongs.
	Info *opencl.DeviceInfo
	// Instance is the cl_kernel for a driver to use. If it is nil, each run borrows one from Built.
	Instance *Instance

	// Pool lends native code up to Threads threads, the caller's among them.
	Pool    *pool.Pool
	Threads int

	last enqueued
}

// A Window is where a kernel finds a buffer or an image: in Mem if a driver runs the kernel,
// and in Bytes if native code does.
type Window struct {
	Mem   opencl.Mem
	Bytes []byte
	// Origin is the offset in the buffer at which Mem or Bytes starts. It may be negative.
	Origin int64
	// Image describes the buffer to native code, if it is an image.
	Image *opencl.Image
}

// Run starts the invocation, on the back end for which its kernel was built. A Group that the
// driver refuses is not tried again.
func (in *Invocation) Run(chain *opencl.Chain) (native.Strays, error) {
	backend := in.Built.program.device.Backend
	if in.Built.MayRun(in.Group) {
		strays, err := backend.Run(chain, in, in.Group)
		if !opencl.RefusesGroup(err) {
			return strays, err
		}
		in.Built.Refuse(in.Group)
	}
	return backend.Run(chain, in, [3]int64{})
}

// Enqueued reports whether the last Run gave a driver any of the slice, even if it then failed.
func (in *Invocation) Enqueued() bool { return in.last.commands > 0 }

// WorkGroups counts the slice's work-groups, in the launch's local size.
func (in *Invocation) WorkGroups() int64 {
	local := in.Range.Local
	return max(in.Slice.Items()/(local[0]*local[1]*local[2]), 1)
}
