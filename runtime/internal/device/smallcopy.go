package device

import (
	"encoding/binary"
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A SmallCopier brings a few bytes to pinned memory with a kernel, which then sets a flag
// there. A host that watches the flag has them 5 us sooner than from the copy engine and
// the driver's wait. It also takes a few small uploads in one command.
// It serves one queue, and one goroutine at a time.
type SmallCopier struct {
	lane *Queue // for its anchor, and its staging, which has the flag
	*courierKernels
	flag *atomic.Int64
	sent int64
}

type courierKernels struct{ deliver, fetch *Kernel }

// A CompletionFlag tells when a courier's bytes are home. The zero Receipt is of none.
type CompletionFlag struct {
	flag  *atomic.Int64
	stamp int64
}

// IsSet reports whether the bytes are home, and so all before them in the queue has run.
func (r CompletionFlag) IsSet() bool { return r.flag.Load() >= r.stamp }

// NewSmallCopier returns nil if the device can have none, or BuildMover has not ended.
func (d *Device) NewSmallCopier() *SmallCopier {
	kernels := d.mover.courier.Load()
	if kernels == nil {
		return nil
	}
	lane, err := d.Queue()
	if err != nil {
		return nil
	}
	staging, err := lane.Staging(8)
	if err != nil {
		lane.Release()
		return nil
	}
	c := &SmallCopier{lane: lane, courierKernels: kernels, flag: (*atomic.Int64)(unsafe.Pointer(&staging[0]))}
	c.flag.Store(0)
	return c
}

// Release frees a courier all of whose deliveries have ended.
func (c *SmallCopier) Release() { c.lane.Release() }

// An SmallCopy is a copy between a buffer, from an offset on, and memory from the device's Pin.
type SmallCopy struct {
	Mem    opencl.Mem
	Offset int64
	Host   []byte
}

// MaxSmallUploads is how many Fetch takes.
const MaxSmallUploads = 3

// Fits reports whether a courier takes the errand.
func (e SmallCopy) Fits() bool {
	const mostBytes = 8 << 10
	return len(e.Host) <= mostBytes && (e.Offset|int64(len(e.Host))|int64(addressOf(e.Host)))%4 == 0
}

// Download enqueues a download.
func (c *SmallCopier) Download(chain *opencl.Chain, e SmallCopy) (CompletionFlag, error) {
	c.sent++
	err := c.run(chain, c.deliver, 1, func(k *Instance, anchor uintptr) error {
		flag, caller := uintptr(unsafe.Pointer(c.flag)), &chain.Caller
		return errors.Join(k.SetMem(caller, 1, e.Mem), setLongs(k, caller, 3, c.sent),
			setLongs(k, caller, 2, e.Offset, int64(addressOf(e.Host)-anchor), int64(flag-anchor), int64(len(e.Host)/4)))
	})
	return CompletionFlag{c.flag, c.sent}, err
}

// Upload enqueues uploads, which run at once.
func (c *SmallCopier) Upload(chain *opencl.Chain, errands []SmallCopy) error {
	return c.run(chain, c.fetch, len(errands), func(k *Instance, anchor uintptr) (err error) {
		for i := range MaxSmallUploads {
			e := &errands[min(i, len(errands)-1)]
			err = errors.Join(err, k.SetMem(&chain.Caller, 1+2*i, e.Mem),
				setLongs(k, &chain.Caller, 2+2*i, e.Offset, int64(addressOf(e.Host)-anchor), int64(len(e.Host)/4), 0))
		}
		return err
	})
}

// run enqueues a kernel whose first argument is the anchor, once set has set the others.
func (c *SmallCopier) run(chain *opencl.Chain, kernel *Kernel, groups int, set func(k *Instance, anchor uintptr) error) error {
	anchor, address, err := c.lane.Anchor()
	if err != nil {
		return err
	}
	instance, err := kernel.Get()
	if err != nil {
		return err
	}
	defer kernel.Put(instance)
	if err := errors.Join(instance.SetMem(&chain.Caller, 0, anchor), set(instance, address)); err != nil {
		return err
	}
	return chain.Kernel(instance.Handle, 1, [3]int64{}, [3]int64{int64(groups) * tileCells}, [3]int64{tileCells})
}

// setLongs sets an argument to up to eight longs.
func setLongs(k *Instance, caller *opencl.Caller, index int, fields ...int64) error {
	var value [64]byte
	for i, field := range fields {
		binary.LittleEndian.PutUint64(value[8*i:], uint64(field))
	}
	return k.SetValue(caller, index, value[:8*len(fields)])
}
