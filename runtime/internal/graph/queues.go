package graph

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// Which queue an operation joins changes only how long it waits. Within a queue, order
// costs nothing, and between two it costs an event. So bytes belong to the queue that last
// wrote them, and a chain of launches stays in one. Bytes that none has go to an idle
// queue, or else to that of their latest input, unless it is far longer than the others.
//
//	queue 0   factor 0,0  solve 1,0  update 1,1              factor 1,1
//	queue 1               solve 2,0  update 2,1  update 2,2              solve 2,1

// smallCopy is the bytes below which a copy takes less than a change of queue.
const smallCopy = 1<<20 + 1

// A kernel is what a device has learned of one.
type kernel struct {
	// demand rises when another queue or the host needs the event of one of its launches,
	// and falls with each launch. While it is positive, launches get events.
	demand int
	// due is when the device would have finished its launches, if it had no others.
	due float64
}

const demandStep, maxDemand = 2, 64

func (dev *deviceState) kernel(k *artifact.Kernel) *kernel {
	known := dev.kernels[k]
	if known == nil && k != nil {
		known = new(kernel)
		dev.kernels[k] = known
	}
	return known
}

// demanded notes that an operation's event is needed.
func (op *Op) demanded() {
	if op.step == kernelStep && !op.eventRequested {
		op.eventRequested, op.kernel.demand = true, min(op.kernel.demand+demandStep, maxDemand)
	}
}

// streamFor chooses an operation's queue, which keeps times if timed says so.
func (dev *deviceState) streamFor(op *Op, timed bool) (_ *stream, err error) {
	if op.cores > 0 && op.cores < dev.handle.Info.ComputeUnits {
		if _, tried := dev.subDeviceStreams[op.cores]; !tried {
			// A driver that wants a context of its own for the part runs on all cores.
			dev.subDeviceStreams[op.cores], _ = dev.addStream(dev.handle.Info.Limit(op.cores), true)
		}
		if s := dev.subDeviceStreams[op.cores]; s != nil {
			return s, nil
		}
	}
	var own **stream
	packed, _ := op.command.(*packedCopy)
	switch large, remote := op.amount >= smallCopy, dev.handle.Info.Node() != ""; {
	case remote && packed != nil && packed.pack:
		own = &dev.down
	case remote && packed != nil:
		// A packed copy crosses the network in its receiver's queue. In one queue with the
		// packing, those of all nodes would travel one after another.
		own, dev.arrivalCount = &dev.arrivals[dev.arrivalCount%len(dev.arrivals)], dev.arrivalCount+1
	case op.profile != nil && dev.eventless(): // the queues for copies may keep no times
		return dev.computeStream(op, true)
	case op.step == uploadStep && large && dev.handle.Info.WritesSideBySide && (op.isStage || dev.isBusy(op)):
		own = &dev.up
	case op.step == downloadStep && (large && (!op.attended || op.isStage) || dev.behind(op, true) == nil):
		own = &dev.down
	default:
		return dev.computeStream(op, timed && dev.eventless())
	}
	if *own == nil {
		*own, err = dev.addStream(dev.handle.Info, timed)
	}
	return *own, err
}

// isBusy reports whether the device has work other than for an operation's launch, which a
// copy could overlap.
func (dev *deviceState) isBusy(op *Op) bool {
	return slices.ContainsFunc(dev.streams, func(s *stream) bool { return s.first != nil && s.first.submission != op.submission })
}

// queueFor chooses the queue for a launch of one piece, and its small copies, or returns nil.
func (dev *deviceState) queueFor(uses []use, items int64, timed bool) *stream {
	fillsDevice := items > measured.FillingItems*int64(dev.handle.Info.ComputeUnits)
	if fillsDevice { // it would overlap nothing, and waiting for another queue's event is slow
		if s := dev.latestQueue(timed); s != nil {
			return s
		}
	}
	var previous, latest *Op // that wrote what it writes, and what it reads
	later := func(a, b *Op) *Op {
		if s := b.queue(); s != nil && s.device == dev && s.computes && s.timed == timed && (a == nil || b.id > a.id) {
			return b
		}
		return a
	}
	for i := range uses {
		u := &uses[i]
		if u.out != nil {
			previous = later(previous, u.out.in[u.at].writer)
		}
		if u.in != nil {
			for _, p := range u.in.near {
				latest = later(latest, p.in[u.at].writer)
			}
		}
	}
	switch direct := latest != nil && latest.id == latest.queue().latestID; {
	case direct && (previous == nil || latest.kernel == previous.kernel):
		return latest.queue()
	case previous != nil:
		return previous.queue()
	}
	var shortest *stream
	count, total := 0, int64(0)
	for _, s := range dev.compute {
		if s.timed != timed {
			continue
		} else if s.length() == 0 {
			return s
		}
		count, total = count+1, total+s.length()
		if shortest == nil || s.length() < shortest.length() {
			shortest = s
		}
	}
	if count < dev.maxCompute() {
		s, _ := dev.addCompute(timed) // the operation will meet the same error
		return s
	}
	if latest != nil && latest.queue().length() <= 2*total/int64(count)+2 {
		return latest.queue()
	}
	return shortest
}

// latestQueue returns the queue for kernels that has the latest unfinished operation, or nil.
func (dev *deviceState) latestQueue(timed bool) (latest *stream) {
	for _, s := range dev.compute {
		if s.timed == timed && s.length() > 0 && (latest == nil || s.age() > latest.age()) {
			latest = s
		}
	}
	return latest
}

// length counts the unfinished operations that are in the queue, or booked for it.
func (s *stream) length() int64 {
	if s.first == nil {
		return s.booked
	}
	return s.booked + s.sequence - s.first.sequence + 1
}

// book counts a kernel that is held up in the queue that it will join. Otherwise all the launches
// behind one host task would find the same queue idle.
func (s *stream) book(op *Op) {
	op.booked = true
	s.booked++
	s.latestID = op.id
}

// unbook ends an operation's booking, if it has one.
func (op *Op) unbook() {
	if op.booked {
		op.booked = false
		op.preferred.booked--
	}
}

// queue returns the stream that an unfinished operation is in or is booked for, or nil.
func (op *Op) queue() *stream {
	switch {
	case !op.isOpen():
		return nil
	case op.booked:
		return op.preferred
	}
	return op.stream
}

func (dev *deviceState) addCompute(timed bool) (*stream, error) {
	s, err := dev.addStream(dev.handle.Info, timed)
	if err == nil {
		s.computes, dev.compute = true, append(dev.compute, s)
	}
	return s, err
}

// computeStream chooses one of the queues for kernels, unless the operation's launch has.
func (dev *deviceState) computeStream(op *Op, timed bool) (*stream, error) {
	if op.preferred != nil && op.preferred.device == dev {
		return op.preferred, nil
	}
	if next := dev.behind(op, op.step == kernelStep); next != nil && (op.step != kernelStep && op.profile == nil || next.timed == timed) {
		return next, nil
	}
	var oldest *stream
	count := 0
	for _, s := range dev.compute {
		if s.timed != timed {
			continue
		} else if op.step != kernelStep && s.last != nil && s.last.submission == op.submission {
			return s, nil // the launch's kernel will follow both
		}
		count++
		if oldest == nil || s.age() < oldest.age() {
			oldest = s
		}
	}
	if oldest != nil && (oldest.length() == 0 || count >= dev.maxCompute()) {
		return oldest, nil
	}
	return dev.addCompute(timed)
}

// age is least for an empty queue, and then for the one that was used longest ago.
func (s *stream) age() int64 {
	if s.length() == 0 {
		return 0
	}
	return s.latestID
}

// isLastFor reports whether nothing follows an operation in its queue, but for another's submission.
func (op *Op) isLastFor(other *Op) bool {
	return op.later == nil || op.later.submission == other.submission
}

// behind returns the queue for kernels that has the latest operation that op follows;
// with directly, of those that are last in their queues.
func (dev *deviceState) behind(op *Op, directly bool) (s *stream) {
	var latest int64
	for _, earlier := range op.after {
		if earlier.state == started && earlier.id > latest && (!directly || earlier.isLastFor(op)) && earlier.device == dev && earlier.stream.computes {
			s, latest = earlier.stream, earlier.id
		}
	}
	return s
}
