package graph

import (
	"cmp"
	"slices"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/pipeline"
)

// A native operation joins no queue. It is a call, which begins once all that it follows
// has ended, on the goroutine that has it soonest:
//
//	a brief one            whichever finds it ready, without leaving the lock
//	one that is awaited    the one that waits
//	any other              the device's own, in order

// A callable is a command that the host can carry out itself. It needs no lock.
type callable interface {
	call(g *Graph, n *node) (native.Strays, error)
}

// briefCall is the work that takes less time than handing it over would.
const briefCall = 20 * time.Microsecond

func (op *Op) isBrief() bool {
	if c, ok := op.command.(*kernelCommand); ok {
		return c.Built.Native.Work(c.slice.Items()) <= briefCall
	}
	return op.amount <= quickBytes
}

// startCall starts a native operation, all of whose predecessors have ended.
func (g *Graph) startCall(op *Op) {
	op.state = started
	if op.isBrief() {
		g.call(op, false)
		return
	}
	if op.attended && op.step == kernelStep {
		return
	}
	n := op.node
	n.calls = append(n.calls, op)
	if n.calling {
		return
	}
	n.calling = true
	if n.caller == nil {
		n.caller = func() { g.makeCalls(n) }
	}
	g.watchers.Add(1)
	g.Pool.Go(&n.caller)
}

// makeCalls runs a device's calls until none is left.
func (g *Graph) makeCalls(n *node) {
	defer g.watchers.Done()
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(n.calls) > 0 {
		op := n.calls[0]
		n.calls = slices.Delete(n.calls, 0, 1)
		g.takeCall(op)
	}
	n.calling = false
}

// takeCall releases the lock while it runs a started operation. It reports false, and does
// nothing, if that is no call or another goroutine has taken it.
func (g *Graph) takeCall(op *Op) bool {
	if !op.native || op.state != started || op.taken {
		return false
	}
	g.call(op, true)
	clearIfOver(op)
	g.drain()
	return true
}

// call runs a native operation and ends it.
func (g *Graph) call(op *Op, unlock bool) {
	command, n := op.command.(callable), op.node
	timed := g.wantsTimes(op)
	op.taken = true
	if unlock {
		g.mu.Unlock()
	}
	start := g.clockFor(op)
	strays, err := command.call(g, n)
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
		n.strikes = 0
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

func (c *kernelCommand) call(g *Graph, n *node) (native.Strays, error) {
	c.windows = c.windows[:0]
	for i := range c.uses {
		c.windows = append(c.windows, c.uses[i].nativeWindow())
	}
	defer clear(c.windows)
	strays, err := c.Call(g.Pool, c.threads, c.windows, c.slice)
	return strays, cmp.Or(err, n.device.Try(device.Finish))
}

func (u *use) nativeWindow() pipeline.Window {
	switch {
	case u.window != nil:
		return pipeline.Window{Bytes: u.window.memory.Bytes, Origin: u.window.origin - u.offset}
	case u.at == nowhere: // the piece touches none of it, but can tell it from null
		return pipeline.Window{Bytes: u.buffer.Host[:0], Origin: -u.offset}
	}
	return pipeline.Window{Bytes: u.buffer.Host, Origin: -u.offset}
}

// The rest serve a native device with memory of its own.

func (c *hostCopy) call(_ *Graph, n *node) (native.Strays, error) {
	if err := n.device.Try(c.step()); err != nil {
		return native.Strays{}, err
	}
	w, host := c.window, c.part.buffer.Host
	if c.step() == device.Upload {
		copySet(w.memory.Bytes, -w.origin, host, 0, c.part.set)
	} else {
		copySet(host, 0, w.memory.Bytes, -w.origin, c.part.set)
	}
	return native.Strays{}, nil
}

func (c *windowCopy) call(*Graph, *node) (native.Strays, error) {
	copySet(c.to.memory.Bytes, -c.to.origin, c.from.memory.Bytes, -c.from.origin, c.part.set)
	return native.Strays{}, nil
}

// call poisons the window.
func (w *window) call(*Graph, *node) (native.Strays, error) {
	for i := range w.memory.Bytes {
		w.memory.Bytes[i] = 0xFF
	}
	return native.Strays{}, nil
}
