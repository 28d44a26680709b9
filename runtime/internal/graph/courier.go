package graph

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
	// The driver must have seen the end of an operation to give its times.
	if op.step != downloadStep || !op.attended || !n.eventless || g.chain.Record || len(g.timed) > 0 || g.home != nil {
		return false, nil
	}
	errand, ok := op.errand()
	if !ok {
		return false, nil
	}
	if n.roundTrips++; n.roundTrips == courierAfter {
		g.watchers.Go(n.device.BuildCopyKernels)
	}
	if s.courier == nil {
		s.courier = n.device.NewSmallCopier()
	}
	if s.courier == nil || n.roundTrips%driverEvery == 0 {
		return false, nil
	}
	op.freight.receipt, err = s.courier.Download(g.chain, errand)
	return true, err
}

// errand returns the copy of an operation between a device and the host, and whether a
// courier can make it.
func (op *Op) errand() (device.Transfer, bool) {
	c := &op.freight.hostCopy
	block := c.bounceBlock()
	t := c.transfer(c.strides[0], block)
	return t, (c.host.pinned || block != nil) && len(c.strides) == 1 && t.SuitsSmallCopier()
}

// setAside keeps a small upload of the launch in hand, which needs no event, so that it can
// go with the launch's others. It counts as started, and catchUp enqueues it.
func (g *Graph) setAside(op *Op, s *stream) bool {
	if op.step != uploadStep || s.courier == nil || s != g.submission.queue || op.submission != g.submission.number || len(s.feeder.fed) > 0 {
		return false
	}
	_, ok := op.errand()
	if ok = ok && len(s.aside) < device.MaxSmallUploads; ok {
		s.aside = append(s.aside, op)
	}
	return ok
}

// sendAside enqueues the uploads that were set aside. The driver is quicker with one alone.
func (g *Graph) sendAside(s *stream) error {
	c, err := g.chain, error(nil)
	c.Queue, c.After, c.Record = s.queue, nil, false
	if len(s.aside) == 1 {
		err = s.aside[0].freight.hostCopy.run(c, s)
	} else {
		var errands [device.MaxSmallUploads]device.Transfer
		for i, op := range s.aside {
			errands[i], _ = op.errand()
		}
		err = s.courier.Upload(c, errands[:len(s.aside)])
	}
	if err != nil {
		err = g.failed(s.aside[0], err)
	}
	for i, op := range s.aside {
		op.err, s.aside[i] = err, nil
	}
	s.aside = s.aside[:0]
	return err
}

// receipt returns the operation's, if it went by courier and has not failed.
func (op *Op) receipt() device.CompletionFlag {
	if op.freight == nil || op.err != nil {
		return device.CompletionFlag{}
	}
	return op.freight.receipt
}

// arrives watches a receipt for a while.
func arrives(r device.CompletionFlag) bool {
	if r == (device.CompletionFlag{}) {
		return false
	}
	for turn, start := 1, time.Now(); !r.IsSet(); turn++ {
		if turn%256 == 0 && time.Since(start) > receiptPatience {
			return false
		}
	}
	return true
}
