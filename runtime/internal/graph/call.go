package graph

import (
	"cmp"
	"slices"
	"time"

	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// A synchronous operation joins no queue. It is a call, which begins once all that it follows
// has ended, on the goroutine that has it soonest:
//
//	a brief one            whichever finds it ready, without leaving the lock
//	one that is awaited    the one that waits
//	any other              the device's own, or the host's, in order

// briefCall is the work that takes less time than handing it over would.
const briefCall = 20 * time.Microsecond

func (op *Op) isBrief() bool {
	if c, ok := op.command.(*kernelCommand); ok {
		return c.Built.Native.Work(c.Slice.Items()) <= briefCall
	}
	return op.amount <= measured.SoloCopyBytes
}

// startCall starts a synchronous operation, all of whose predecessors have ended.
func (g *Graph) startCall(op *Op) {
	op.state = started
	if op.isStaged() {
		g.stage(op)
		return
	}
	if op.isBrief() {
		g.call(op, false)
		return
	}
	if op.attended && op.step == kernelStep {
		return
	}
	q := &g.hostCalls
	if op.step == downloadStep {
		q = &op.device.calls[1]
	} else if op.device != nil {
		q = &op.device.calls[0]
	}
	q.ready = append(q.ready, op)
	if q.running {
		return
	}
	q.running = true
	if q.run == nil {
		q.run = func() { g.makeCalls(q) }
	}
	g.watchers.Add(1)
	g.Pool.Go(&q.run)
}

// A callQueue has operations that are ready, and says whether a goroutine is making their calls.
type callQueue struct {
	ready   []*Op
	running bool
	run     func()
}

// makeCalls runs a queue's calls until none is left.
func (g *Graph) makeCalls(q *callQueue) {
	defer g.watchers.Done()
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(q.ready) > 0 {
		op := q.ready[0]
		q.ready = slices.Delete(q.ready, 0, 1)
		g.takeCall(op)
	}
	q.running = false
}

// takeCall releases the lock while it runs a started operation. It reports false, and does
// nothing, if that is no call or another goroutine has taken it.
func (g *Graph) takeCall(op *Op) bool {
	if !op.synchronous || op.state != started || op.taken {
		return false
	}
	if op.isStaged() {
		return g.drive(&op.device.stager, op)
	}
	g.call(op, true)
	clearIfOver(op)
	g.drain()
	return true
}

// call runs a synchronous operation and ends it.
func (g *Graph) call(op *Op, unlock bool) {
	command, dev := op.command, op.device
	timed := g.wantsTimes(op)
	op.taken = true
	if unlock {
		g.mu.Unlock()
	}
	start := g.clockFor(op)
	err := command.run(nil, nil)
	var strays native.Strays
	if k, ok := command.(*kernelCommand); ok {
		strays = k.strays
		err = cmp.Or(err, dev.handle.Backend.Outcome(nil, nil))
	}
	end := g.clockFor(op)
	if unlock {
		g.mu.Lock()
	}
	switch {
	case err != nil:
		op.err = g.failed(op, err)
	case strays.Write != nil: // the kernel is to blame, and would do the same on any device
		op.err = &StrayError{Kernel: op.name, Err: strays.Err()}
	case op.step == kernelStep:
		dev.succeed()
	}
	op.warning = strays.Warning()
	if op.warning != "" {
		g.Logf("warning: %s: %s", op.name, op.warning)
	}
	if timed && op.err == nil {
		g.record(op, 0, start, end)
	}
	g.finish(op)
}

// Warning returns one that the kernels of a launch that has ended gave, or "".
func (a *Attempt) Warning() (warning string) {
	for _, op := range a.kernels {
		warning = cmp.Or(warning, op.warning)
	}
	return warning
}
