package device

import (
	"encoding/binary"
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/cl"
)

// A Courier brings a few bytes to pinned memory with a kernel, which then sets a flag
// there. A host that watches the flag has them 5 us sooner than from the copy engine and
// the driver's wait. It serves one queue, and one goroutine at a time.
type Courier struct {
	lane   *Lane // for its anchor, and its staging, which has the flag
	kernel *Kernel
	flag   *atomic.Int64
	sent   int64
}

// A Receipt tells when a courier's bytes are home. The zero Receipt is of none.
type Receipt struct {
	flag  *atomic.Int64
	stamp int64
}

// Arrived reports whether the bytes are home, and so all before them in the queue has run.
func (r Receipt) Arrived() bool { return r.flag.Load() >= r.stamp }

// NewCourier returns nil if the device can have none, or BuildMover has not ended.
func (d *Device) NewCourier() *Courier {
	kernel := d.mover.courier.Load()
	if kernel == nil {
		return nil
	}
	lane, err := d.Lane()
	if err != nil {
		return nil
	}
	staging, err := lane.Staging(8)
	if err != nil {
		lane.Release()
		return nil
	}
	c := &Courier{lane: lane, kernel: kernel, flag: (*atomic.Int64)(unsafe.Pointer(&staging[0]))}
	c.flag.Store(0)
	return c
}

// Release frees a courier all of whose deliveries have ended.
func (c *Courier) Release() { c.lane.Release() }

// Suits reports whether a courier takes the bytes from an offset of a buffer to host.
func Suits(offset int64, host []byte) bool {
	const mostBytes = 8 << 10
	return len(host) <= mostBytes && (offset|int64(len(host))|int64(addressOf(host)))%4 == 0
}

// Send enqueues a copy that Suits, to memory from the device's Pin.
func (c *Courier) Send(chain *cl.Chain, mem cl.Mem, offset int64, host []byte) (Receipt, error) {
	anchor, address, err := c.lane.Anchor()
	if err != nil {
		return Receipt{}, err
	}
	instance, err := c.kernel.Get()
	if err != nil {
		return Receipt{}, err
	}
	defer c.kernel.Put(instance)
	c.sent++
	var values [40]byte
	for i, v := range [...]int64{offset, int64(addressOf(host) - address), int64(uintptr(unsafe.Pointer(c.flag)) - address), int64(len(host) / 4), c.sent} {
		binary.LittleEndian.PutUint64(values[8*i:], uint64(v))
	}
	caller, group := &chain.Caller, [3]int64{tileCells}
	err = errors.Join(instance.SetMem(caller, 0, mem), instance.SetMem(caller, 1, anchor),
		instance.SetValue(caller, 2, values[:32]), instance.SetValue(caller, 3, values[32:]))
	if err == nil {
		err = chain.Kernel(instance.Handle, 1, [3]int64{}, group, group)
	}
	return Receipt{c.flag, c.sent}, err
}
