package resident

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
)

// Which queue an operation joins changes only how long it waits. Within a queue, order
// costs nothing, so a chain of launches stays in one. Independent launches spread over
// several, but those of one kernel over few: a wave of them must not fill every queue
// ahead of the one launch on which the next wave depends.
//
//	queue 0   factor  solve   update update
//	queue 1           solve   update update
//	queue 2                          factor     (follows only the first update)

const (
	// gpuQueues is how many kernels a GPU may run at once, and queuesPerKernel how many
	// of one name.
	gpuQueues       = 16
	queuesPerKernel = 7
	// smallCopy is the bytes below which a copy takes less than a change of queue.
	smallCopy = 1<<20 + 1
)

// ImitateGPU treats local devices as a GPU is treated, with several queues and few
// events, so that a machine without one tests that.
func (g *Graph) ImitateGPU() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, n := range g.nodes {
		if n.sideBySide {
			n.maxCompute, n.eventless, n.imitates = gpuQueues, true, true
		}
	}
}

// A kernel is what a device has learned of one.
type kernel struct {
	// demand rises when another queue or the host needs the event of one of its launches,
	// and falls with each launch. While it is positive, launches get events.
	demand int
	// due is when the device would have finished its launches, if it had no others.
	due float64
}

const demandStep, maxDemand = 2, 64

func (n *node) kernel(k *artifact.Kernel) *kernel {
	if k != nil && n.kernels[k] == nil {
		n.kernels[k] = new(kernel)
	}
	return n.kernels[k]
}

// demanded notes that an operation's event is needed.
func (op *Op) demanded() {
	if op.step == kernelStep && !op.sought {
		op.sought, op.kernel.demand = true, min(op.kernel.demand+demandStep, maxDemand)
	}
}

// streamFor chooses an operation's queue, which keeps times if timed says so.
func (n *node) streamFor(op *Op, timed bool) (_ *stream, err error) {
	if op.cores > 0 && op.cores < n.device.Info.ComputeUnits {
		if _, tried := n.parts[op.cores]; !tried {
			// A driver that wants a context of its own for the part runs on all cores.
			n.parts[op.cores], _ = n.addStream(n.device.Info.Limit(op.cores), true)
		}
		if s := n.parts[op.cores]; s != nil {
			return s, nil
		}
	}
	var own **stream
	parcel, _ := op.command.(*parcelCopy)
	switch large, remote := op.amount >= smallCopy, n.device.Info.Node() != ""; {
	case remote && parcel != nil && parcel.pack:
		own = &n.down
	case remote && parcel != nil:
		// A parcel crosses the network in its receiver's queue. In one queue with the
		// packing, all parcels of all nodes would travel one after another.
		own, n.parcels = &n.arrivals[n.parcels%len(n.arrivals)], n.parcels+1
	case op.step == uploadStep && large && n.sideBySide && n.isBusy(op):
		own = &n.up
	case op.step == downloadStep && (large && (!op.attended || op.staged) || n.behind(op, true) == nil):
		own = &n.down
	default:
		return n.computeStream(op, timed && n.eventless)
	}
	if *own == nil {
		*own, err = n.addStream(n.device.Info, timed)
	}
	return *own, err
}

// isBusy reports whether the device has work other than for an operation's launch, which a
// copy could overlap.
func (n *node) isBusy(op *Op) bool {
	return slices.ContainsFunc(n.streams, func(s *stream) bool { return s.first != nil && s.first.submission != op.submission })
}

func (n *node) computeStream(op *Op, timed bool) (*stream, error) {
	next := n.behind(op, op.step == kernelStep)
	if op.step != kernelStep && next != nil {
		return next, nil
	} else if next != nil && next.timed != timed {
		next = nil
	} else if next != nil && next.kernel == op.kernel {
		return next, nil
	}
	if p := op.previous; p != nil && p.state == started && p.kernel == op.kernel && p.stream.timed == timed && slices.Contains(n.compute, p.stream) {
		return p.stream, nil
	}
	var oldest, oldestAlike *stream
	all, alike := 0, 0
	for _, s := range n.compute {
		if s.timed != timed {
			continue
		} else if op.step != kernelStep && s.last != nil && s.last.submission == op.submission {
			return s, nil // the launch's kernel will follow both
		}
		if all++; oldest == nil || s.age() < oldest.age() {
			oldest = s
		}
		if s.last != nil && s.kernel == op.kernel {
			if alike++; oldestAlike == nil || s.age() < oldestAlike.age() {
				oldestAlike = s
			}
		}
	}
	switch {
	case alike >= queuesPerKernel:
		return oldestAlike, nil
	case next != nil:
		return next, nil
	case oldest != nil && (oldest.last == nil || all >= n.maxCompute):
		return oldest, nil
	}
	s, err := n.addStream(n.device.Info, timed)
	if err == nil {
		n.compute = append(n.compute, s)
	}
	return s, err
}

// age is least for an empty queue, and then for the one that was used longest ago.
func (s *stream) age() int64 {
	if s.last == nil {
		return 0
	}
	return s.last.id
}

// isLastFor reports whether nothing follows an operation in its queue, but for another's submission.
func (op *Op) isLastFor(other *Op) bool {
	return op.later == nil || op.later.submission == other.submission
}

// behind returns the queue for kernels that has the latest operation that op follows;
// with directly, of those that are last in their queues.
func (n *node) behind(op *Op, directly bool) (s *stream) {
	var latest int64
	for _, earlier := range op.after {
		if earlier.state == started && earlier.id > latest && (!directly || earlier.isLastFor(op)) && slices.Contains(n.compute, earlier.stream) {
			s, latest = earlier.stream, earlier.id
		}
	}
	return s
}
