package device

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// HostAccess says which of the host's memory a device's kernels can address over its link.
type HostAccess int

// The degrees of access.
const (
	NoHostAccess  HostAccess = iota
	StagingAccess            // the staging of the device's queues
	PinnedAccess             // and the caller's pinned memory, which came from the device's Pin
)

//go:embed copykernel.cl
var copyKernelSource string

// copyKernels copy between the host and a device that has HostAccess, in place of the device's
// copy engine. The engine slows to a third or less on memory that a core has just used; a kernel does not.
type copyKernels struct {
	once    sync.Once
	program *Program
	// strips is hpart_copy_strips. It is nil unless a test has confirmed the device's HostAccess.
	strips atomic.Pointer[Kernel]
	// small is nil unless the device also has PinnedAccess, and a fence that the host can trust.
	small atomic.Pointer[smallCopyKernels]
}

func (k *copyKernels) release() {
	if k.program != nil {
		k.program.Release()
	}
}

// HostAccess returns the device's, once a test has shown that the device's kernels see the
// queue's anchor at its host address. The first call on a device builds the copy kernels.
func (q *Queue) HostAccess() HostAccess {
	d := q.device
	if d.HostAccess == NoHostAccess {
		return NoHostAccess
	}
	d.copyKernels.once.Do(q.buildCopyKernels)
	if !d.HasCopyKernel() {
		return NoHostAccess
	}
	return d.HostAccess
}

// HasCopyKernel reports whether transfers can go Via the device's queues. It waits for no build.
func (d *Device) HasCopyKernel() bool { return d.copyKernels.strips.Load() != nil }

// BuildCopyKernels does now what the first call of [Queue.HostAccess] would.
func (d *Device) BuildCopyKernels() {
	if d.HostAccess == NoHostAccess {
		return
	}
	q, err := d.Queue()
	if err != nil {
		return // the launch will meet the same error
	}
	q.HostAccess()
	q.Release()
}

// buildCopyKernels ignores failures, which leave all copies to the copy engine.
func (q *Queue) buildCopyKernels() {
	d := q.device
	k := &d.copyKernels
	if d.Info.InlinePTX {
		k.program, _ = d.Build(Source{Text: copyKernelSource, Options: "-DNVIDIA"})
	}
	fenced := k.program != nil || d.Info.Type == "cpu"
	if k.program == nil {
		k.program, _ = d.Build(Source{Text: copyKernelSource})
	}
	if k.program == nil || q.checkAnchorAddress(k.program) != nil {
		return
	}
	strips, _ := k.program.Kernel("hpart_copy_strips")
	k.strips.Store(strips)
	if !fenced || d.HostAccess != PinnedAccess {
		return
	}
	download, _ := k.program.Kernel("hpart_small_download")
	upload, _ := k.program.Kernel("hpart_small_uploads")
	if download != nil && upload != nil {
		k.small.Store(&smallCopyKernels{download, upload})
	}
}

// checkAnchorAddress returns an error unless a kernel sees the queue's anchor at its host address.
func (q *Queue) checkAnchorAddress(program *Program) error {
	a, err := q.anchor()
	if err != nil {
		return err
	}
	seen, err := q.Staging(8)
	if err != nil {
		return err
	}
	result, err := q.context.NewBuffer(8)
	if err != nil {
		return err
	}
	defer result.Release()
	err = q.runProbe(program, "hpart_locate", func(k *Instance, caller *opencl.Caller) error {
		return errors.Join(k.setMem(caller, 0, a.mem), k.setMem(caller, 1, result))
	})
	err = errors.Join(err, q.Chain.Copy(opencl.ToHost, result, 0, seen), q.Finish())
	if err != nil {
		return err
	}
	if binary.LittleEndian.Uint64(seen) != uint64(a.address) {
		return errors.New("the device has addresses of its own for the host's memory")
	}
	return nil
}
