package resident

import (
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
)

// A loop whose host looks at a small result after each launch leaves the device idle
// from the kernel's end until the next one's start. Such results come by a device.Courier.

const (
	// courierAfter is the round trips after which a courier's kernel is worth building.
	courierAfter = 256
	// Of so many round trips, one is left to the driver, which tidies up when it is waited for.
	driverEvery = 64
	// receiptPatience is how long a receipt is watched. A failure is known only to the driver.
	receiptPatience = 2 * time.Millisecond
)

// byCourier enqueues an operation's copy through the stream's courier, if it is a small
// download that somebody waits for. It reports whether it was.
func (g *Graph) byCourier(op *Op, s *stream) (sent bool, err error) {
	n := s.node
	c, ok := op.command.(*hostCopy)
	// The driver must have seen the end of an operation to give its times.
	if !ok || op.step != downloadStep || !op.attended || !n.eventless || g.chain.Record || len(g.timed) > 0 || g.home != nil {
		return false, nil
	}
	b, span := c.part.buffer, c.part.set[0]
	offset, host := span.Start-c.window.origin, b.Host[span.Start:span.End]
	if !b.Pinned || len(c.part.set) > 1 || !device.Suits(offset, host) {
		return false, nil
	}
	if n.roundTrips++; n.roundTrips == courierAfter {
		g.watchers.Go(n.device.BuildMover)
	}
	if s.courier == nil {
		s.courier = n.device.NewCourier()
	}
	if s.courier == nil || n.roundTrips%driverEvery == 0 {
		return false, nil
	}
	if err := n.device.Try(device.Download); err != nil {
		return true, err
	}
	op.freight.receipt, err = s.courier.Send(g.chain, c.window.memory.Mem, offset, host)
	return true, err
}

// receipt returns the operation's, if it went by courier and has not failed.
func (op *Op) receipt() device.Receipt {
	if op.freight == nil || op.err != nil {
		return device.Receipt{}
	}
	return op.freight.receipt
}

// arrives watches a receipt for a while.
func arrives(r device.Receipt) bool {
	if r == (device.Receipt{}) {
		return false
	}
	for turn, start := 1, time.Now(); !r.Arrived(); turn++ {
		if turn%256 == 0 && time.Since(start) > receiptPatience {
			return false
		}
	}
	return true
}
