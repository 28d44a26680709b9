package graph

import (
	"slices"
)

// Wait returns once an operation has ended, with its failure as it is. Unlike Op.Wait it ends no loss.
func (g *Graph) Wait(op *Op) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wait(op, over)
	return op.err
}

// wait releases the lock until an operation has reached a state. The caller's own
// goroutine waits for the devices, which saves waking another.
func (g *Graph) wait(op *Op, state opState) {
	for op.state < state {
		g.await(op.obstacle())
	}
}

// obstacle returns an operation that op is waiting for, and that waits for no other
// on the host. It prefers the latest, whose end implies most.
func (op *Op) obstacle() *Op {
	for op.state == held {
		var latest *Op
		for _, earlier := range op.after[op.cleared:] {
			inQueue := op.queuesBehind(earlier) && earlier != op.after[op.cleared]
			if earlier.state != over && !inQueue && (latest == nil || earlier.id > latest.id) {
				latest = earlier
			}
		}
		if latest == nil {
			break
		}
		op = latest
	}
	return op
}

// manyOpen operations take longer to end than a wait for an event does.
const manyOpen = 32

// await releases the lock until an operation has moved on.
func (g *Graph) await(op *Op) {
	if op.state == started && op.stream != nil {
		// The end of a queue needs no event to wait for.
		s := op.stream
		if g.open > manyOpen && s.device.eventless() && s != s.device.adopted {
			// What ends meanwhile is put away while the device works, and not after it.
			g.collect(s)
			for earlier := s.first; earlier != op; earlier = earlier.later {
				if len(earlier.events) > 0 {
					op = earlier
					break
				}
			}
		}
		if op == s.last {
			g.catchUp(s)
		}
		if op != s.last || !s.device.eventless() || s == s.device.adopted {
			op = g.fence(op)
		}
		g.awaitFence(op)
		return
	}
	if g.takeCall(op) {
		return
	}
	op.awaited = true
	g.progress.Wait()
}

// WaitAll waits for all that has been submitted. It returns the first failure since
// the last call of an operation that was submitted as unheld. Afterwards no ordinary
// or adopted memory counts as lost.
func (g *Graph) WaitAll() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.quiesce()
	g.ordinary.forgive(nil)
	forgive(g.registry.adoptedBuffers())
	failures := g.failures
	g.failures = nil
	if len(failures) == 0 {
		return nil
	}
	return lostOnDevice(failures[0].err)
}

// keepFailure keeps a failed operation for WaitAll, unless it could never be the first.
func (g *Graph) keepFailure(op *Op) {
	const maxFailures = 1024
	kept := len(g.failures)
	if kept > 0 && !g.failures[kept-1].reportedOnce {
		return
	}
	if kept == maxFailures { // it stands for all that follow
		op.reportedOnce = false
	}
	g.failures = append(g.failures, op)
}

// refuse is Refused for an unheld submission.
func (g *Graph) refuse(err error, order *Order) *Op {
	g.mu.Lock()
	defer g.mu.Unlock()
	op := Refused(err)
	op.graph, op.reportedOnce = g, order.reportedOnce
	g.keepFailure(op)
	return op
}

// IsIdle reports whether all that has been submitted is known to have ended.
func (g *Graph) IsIdle() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.open == 0
}

// Quiesce waits for all that has been submitted, and leaves failures for WaitAll.
func (g *Graph) Quiesce() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.quiesce()
	for _, dev := range g.devices {
		clear(dev.kernels) // some may be about to be unloaded
	}
}

func (g *Graph) quiesce() {
	for _, op := range slices.Backward(slices.Clone(g.ops)) {
		g.wait(op, over)
	}
}

// A submitter that is lookAhead operations ahead waits for the devices. It waits for
// host tasks too only at maxOpen, since a task may be waiting for the submitter.
const (
	lookAhead = 2048
	maxOpen   = 1 << 16
	// maxOrdinary bounds the open jobs on ordinary memory, each of which a new one is compared with.
	maxOrdinary = 1024
)

// Throttle bounds how far the caller runs ahead.
func (g *Graph) Throttle() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := g.lastHandedOver; s != nil && len(s.thread.pending) > collectEvery && s.sequence%fenceEvery == fenceEvery/2 {
		g.poll(s.device) // the submitter has time now, and will not at the chain's end
	}
	g.yieldToThread()
	if len(g.ordinary.jobs) > maxOrdinary && len(g.userOps) == 0 { // the submitter may be the one to end those
		g.wait(g.ordinary.jobs[0].last, over)
	}
	if g.open < lookAhead {
		return
	}
	for g.open > lookAhead-fenceEvery {
		g.prune()
		var next *Op
		for i, op := range g.ops {
			if next != nil && i >= fenceEvery {
				break
			} else if len(op.events) > 0 || op.synchronous && op.state == started || next == nil && g.open >= maxOpen {
				next = op
			}
		}
		if next == nil {
			return
		}
		g.wait(next, over)
	}
}

func (g *Graph) prune() {
	g.ops = slices.DeleteFunc(g.ops, (*Op).isOver)
}
