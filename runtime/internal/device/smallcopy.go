package device

import (
	"errors"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// A SmallCopier copies a few bytes between a buffer and memory from the device's Pin, with
// kernels. A download then sets a flag in pinned memory, which the host can poll without
// calling the driver. A few uploads go in one command.
//
// A SmallCopier serves one queue, and one goroutine at a time.
type SmallCopier struct {
	*smallCopyKernels
	// memory is never given a command. It lends its anchor, and its staging holds the flag.
	memory *Queue
	flag   []byte
	// downloads counts those enqueued. Each sets the flag to its own number.
	downloads int64
	// uploads are those that Upload is about to enqueue.
	uploads []Transfer
}

type smallCopyKernels struct{ download, upload *Kernel }

// A CompletionFlag tells when a small download has ended. The zero CompletionFlag is of no download.
type CompletionFlag struct {
	flag   *atomic.Int64
	number int64
}

// IsSet reports whether the download has ended, and so all commands before it in the queue.
func (f CompletionFlag) IsSet() bool { return f.flag.Load() >= f.number }

// NewSmallCopier returns nil if the device can have none, or BuildCopyKernels has not ended.
func (d *Device) NewSmallCopier() *SmallCopier {
	kernels := d.copyKernels.small.Load()
	if kernels == nil {
		return nil
	}
	q, err := d.Queue()
	if err != nil {
		return nil
	}
	flag, err := q.Staging(8)
	if err != nil {
		q.Release()
		return nil
	}
	clear(flag)
	return &SmallCopier{smallCopyKernels: kernels, memory: q, flag: flag}
}

// Release frees a copier all of whose copies have ended.
func (c *SmallCopier) Release() { c.memory.Release() }

// MaxSmallUploads is how many transfers Upload takes.
const MaxSmallUploads = 3

// wordBytes is what the small kernels copy at a time.
const wordBytes = 4

// SuitsSmallCopier reports whether a SmallCopier takes the transfer, if its Host is pinned.
func (t *Transfer) SuitsSmallCopier() bool {
	aligned := (t.Offset|t.Width|int64(address.Of(t.Host)))%wordBytes == 0
	return t.Count == 1 && t.Width <= measured.SmallCopyBytes && aligned
}

// Download enqueues a transfer to the host.
func (c *SmallCopier) Download(chain *opencl.Chain, t Transfer) (CompletionFlag, error) {
	t.Via = c
	err := c.memory.device.Backend.Transfer(chain, t)
	if err != nil {
		return CompletionFlag{}, err
	}
	return CompletionFlag{(*atomic.Int64)(address.Pointer(address.Of(c.flag))), c.downloads}, nil
}

// Upload enqueues transfers to the device as one command.
func (c *SmallCopier) Upload(chain *opencl.Chain, transfers []Transfer) error {
	defer c.dropUploads()
	for _, t := range transfers {
		t.Via = c
		err := c.memory.device.Backend.Transfer(chain, t)
		if err != nil {
			return err
		}
	}
	return c.enqueue(chain, c.upload, len(c.uploads), func(k *Instance, a anchor) (err error) {
		for i := range MaxSmallUploads {
			t := &c.uploads[min(i, len(c.uploads)-1)] // no work-group reads a spare argument
			err = errors.Join(err,
				k.setMem(&chain.Caller, 1+2*i, t.Memory.Mem),
				k.setLongs(&chain.Caller, 2+2*i, t.Offset, a.distanceTo(t.Host), t.Width/wordBytes, 0))
		}
		return err
	})
}

func (c *SmallCopier) dropUploads() {
	clear(c.uploads)
	c.uploads = c.uploads[:0]
}

// take enqueues a download, or adds an upload to those that Upload will enqueue.
func (c *SmallCopier) take(chain *opencl.Chain, t Transfer) error {
	if t.Direction == opencl.ToDevice {
		c.uploads = append(c.uploads, t)
		return nil
	}
	c.downloads++
	return c.enqueue(chain, c.download, 1, func(k *Instance, a anchor) error {
		return errors.Join(
			k.setMem(&chain.Caller, 1, t.Memory.Mem),
			k.setLongs(&chain.Caller, 2, t.Offset, a.distanceTo(t.Host), a.distanceTo(c.flag), t.Width/wordBytes),
			k.setLongs(&chain.Caller, 3, c.downloads))
	})
}

// enqueue runs a kernel whose first argument is the anchor, once setOthers has set the rest.
func (c *SmallCopier) enqueue(chain *opencl.Chain, kernel *Kernel, groups int, setOthers func(*Instance, anchor) error) error {
	a, err := c.memory.anchor()
	if err != nil {
		return err
	}
	return kernel.enqueue(chain, int64(groups), tileCells, func(k *Instance) error {
		return errors.Join(k.setMem(&chain.Caller, 0, a.mem), setOthers(k, a))
	})
}
