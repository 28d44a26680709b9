package graph

import (
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
)

// A loop whose host looks at a small result after each launch leaves the device idle
// from the kernel's end until the next one's start. Such results come by a device.SmallCopier.

const (
	// smallCopierAfter is the round trips after which a small copier's kernel is worth building.
	smallCopierAfter = 256
	// Of so many round trips, one is left to the driver, which tidies up when it is waited for.
	driverEvery = 64
	// flagPatience is how long a flag is watched. A failure is known only to the driver.
	flagPatience = 2 * time.Millisecond
)

// bySmallCopier enqueues an operation's copy through the stream's small copier, if it is a small
// download that somebody waits for. It reports whether it was.
func (g *Graph) bySmallCopier(op *Op, s *stream) (sent bool, err error) {
	dev := s.device
	// The driver must have seen the end of an operation to give its times.
	if op.step != downloadStep || !op.attended || !dev.eventless() || g.chain.Record || len(g.timed) > 0 || g.home != nil {
		return false, nil
	}
	transfer, ok := op.smallTransfer()
	if !ok {
		return false, nil
	}
	dev.roundTrips++
	if dev.roundTrips == smallCopierAfter {
		g.watchers.Go(dev.handle.BuildCopyKernels)
	}
	if s.smallCopier == nil {
		s.smallCopier = dev.handle.NewSmallCopier()
	}
	if s.smallCopier == nil || dev.roundTrips%driverEvery == 0 {
		return false, nil
	}
	op.copy.flag, err = s.smallCopier.Download(g.chain, transfer)
	return true, err
}

// smallTransfer returns the copy of an operation between a device and the host, and whether a
// small copier can make it.
func (op *Op) smallTransfer() (device.Transfer, bool) {
	c := &op.copy.hostCopy
	block := c.bounceBlock()
	t := c.transfer(c.strides[0], block)
	return t, (c.host.pinned || block != nil) && len(c.strides) == 1 && t.SuitsSmallCopier()
}

// deferUpload keeps a small upload of the launch in hand, which needs no event, so that it can
// go with the launch's others. It counts as started, and catchUp enqueues it.
func (g *Graph) deferUpload(op *Op, s *stream) bool {
	if op.step != uploadStep || s.smallCopier == nil || s != g.submission.queue || op.submission != g.submission.number || len(s.thread.pending) > 0 {
		return false
	}
	_, ok := op.smallTransfer()
	ok = ok && len(s.deferred) < device.MaxSmallUploads
	if ok {
		s.deferred = append(s.deferred, op)
	}
	return ok
}

// sendDeferred enqueues the deferred uploads. The driver is quicker with one alone.
func (g *Graph) sendDeferred(s *stream) error {
	c, err := g.chain, error(nil)
	c.Queue = s.queue
	c.After = nil
	c.Record = false
	if len(s.deferred) == 1 {
		err = s.deferred[0].copy.hostCopy.run(c, s)
	} else {
		var transfers [device.MaxSmallUploads]device.Transfer
		for i, op := range s.deferred {
			transfers[i], _ = op.smallTransfer()
		}
		err = s.smallCopier.Upload(c, transfers[:len(s.deferred)])
	}
	if err != nil {
		err = g.failed(s.deferred[0], err)
	}
	for i, op := range s.deferred {
		op.err, s.deferred[i] = err, nil
	}
	s.deferred = s.deferred[:0]
	return err
}

// completionFlag returns the flag of a download that went by the small copier, and has not failed.
func (op *Op) completionFlag() device.CompletionFlag {
	if op.copy == nil || op.err != nil {
		return device.CompletionFlag{}
	}
	return op.copy.flag
}

// arrives watches a flag for a while.
func arrives(flag device.CompletionFlag) bool {
	if flag == (device.CompletionFlag{}) {
		return false
	}
	for spins, start := 1, time.Now(); !flag.IsSet(); spins++ {
		if spins%256 == 0 && time.Since(start) > flagPatience {
			return false
		}
	}
	return true
}
