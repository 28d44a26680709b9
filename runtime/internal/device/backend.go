package device

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Backend is how a device holds data and runs kernels: through its OpenCL driver, or as
// native code. A CPU that has both is two Devices on the same memory, one for each.
//
// The engines give the same commands to either. A driver enqueues a command in the chain's
// queue, and the command ends later. A back end whose capabilities say Synchronous has no
// queues and no events: it ignores the chain, and a command has ended when it returns.
type Backend interface {
	// Limit describes at most so many of a device's compute units. It returns info
	// itself if the device has no more than that, or cannot be divided.
	Limit(info *opencl.DeviceInfo, units int) *opencl.DeviceInfo
	// Domains describes each of a device's NUMA domains, if it can be divided so.
	Domains(info *opencl.DeviceInfo) []*opencl.DeviceInfo
	// OpenSubDevice readies sub to run whole's kernels on whole's memory.
	OpenSubDevice(whole, sub *Device) error

	// Build makes a program of a source.
	Build(d *Device, source Source) (*Program, error)

	// Allocate returns a buffer or an image of any contents, from the device's free list if it can.
	Allocate(d *Device, format Format) (Memory, error)
	// CheckImage returns an error if the device cannot hold such an image.
	CheckImage(d *Device, image opencl.Image) error
	// Pin returns host memory that the device copies at full speed, and the function that frees it.
	Pin(d *Device, size int64) (memory []byte, free func(), err error)
	// Staging returns size bytes of a queue's pinned memory, and ends the use of any that it returned before.
	Staging(q *Queue, size int64) ([]byte, error)

	// Run starts a kernel, in work-groups of the size group unless that is zeros.
	// Strays come only from native code.
	Run(chain *opencl.Chain, in *Invocation, group [3]int64) (native.Strays, error)
	// Transfer starts a copy between the host and the device.
	Transfer(chain *opencl.Chain, t Transfer) error
	// CopyBuffer starts a copy from rows of one buffer to as many rows, as wide, of another.
	CopyBuffer(chain *opencl.Chain, from *Memory, source opencl.Rows, to *Memory, target opencl.Rows) error
	// Fill starts to give each byte of a span the pattern's value at its offset, modulo the
	// pattern's length, which is a power of two up to 128.
	Fill(chain *opencl.Chain, m *Memory, span region.Span, pattern []byte) error
	// Poison starts to set every byte of a buffer to PoisonByte.
	Poison(chain *opencl.Chain, m *Memory) error

	// Outcome returns the failure of a kernel, or of a pipeline's batch, that has been waited for.
	// events are its own, and are needed only if the wait may have missed a failure.
	Outcome(caller *opencl.Caller, events []opencl.Event) error
	// Drain waits, after a failure, for a queue to empty. Unless it succeeds, what was
	// enqueued may still write the host's memory.
	Drain(q *Queue) error
}

// A Transfer is a copy between rows of a device's memory and rows of the host's. In an
// image it is one row, of whole pixels counted row after row.
type Transfer struct {
	Direction opencl.Direction
	Memory    *Memory
	opencl.Rows
	// Host starts with the first row, and has the others HostPitch apart.
	Host      []byte
	HostPitch int64
	// Via, if not nil, makes the copy in place of the device's copy engine.
	Via Copier
}

// A Copier makes transfers with a kernel that addresses the host's memory: a [Queue] large
// ones, and a [SmallCopier] small ones.
type Copier interface {
	take(chain *opencl.Chain, t Transfer) error
}

// PoisonByte makes floats NaN and integers -1.
const PoisonByte = 0xFF

// PoisonBytes sets every byte to PoisonByte.
func PoisonBytes(memory []byte) {
	for i := range memory {
		memory[i] = PoisonByte
	}
}
