package guard

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/runtime/internal/address"
)

func (g *guard) Call(function uintptr, args []uintptr) (result uintptr, made bool) {
	kind := g.kinds[function]
	d := g.domainOfCall(kind, args)
	if d == nil {
		return 0, false
	}
	return g.call(d, kind, function, args), true
}

// domainOfCall returns nil for a call that concerns this machine.
func (g *guard) domainOfCall(kind callKind, args []uintptr) *domain {
	switch kind {
	case createsContext:
		if n := g.devices[load[uintptr](args[2])]; n != nil {
			return n.domain
		}
		return nil
	case awaitsEvents:
		if args[0] == 0 {
			return nil
		}
		return g.domainOf(load[uintptr](args[1]))
	}
	return g.domainOf(args[0])
}

func (g *guard) call(d *domain, kind callKind, function uintptr, args []uintptr) uintptr {
	last := args[len(args)-1]
	switch kind {
	case createsContext:
		store[int32](last, 0)
		return d.context
	case countsContext:
		return 0
	case createsQueue:
		return g.createQueue(d, function, args)
	case retainsQueue:
		g.count(d, args[0], 1)
		return 0
	case releasesQueue:
		if g.count(d, args[0], -1) == 0 {
			d.queues.put(args[0])
		}
		return 0
	case creates:
		return g.create(d, function, args)
	case enqueues:
		event, status := d.enqueue(function, args, last != 0)
		if event != 0 {
			g.count(d, event, 1)
			store(last, event)
		}
		return status
	case reads, writes, readsRows, writesRows, readsPixels, writesPixels:
		return g.transfer(d, kind, function, args)
	case retains:
		g.count(d, args[0], 1)
		return d.ask(function, args)
	case asks:
		return d.ask(function, args)
	case asksEvent:
		d.polls.Add(1)
		return d.completeTransfers(d.ask(function, args))
	case releasesEvent:
		g.count(d, args[0], -1)
		if d.Err() != nil {
			return d.lostStatus
		}
		return icd.Call(function, args...)
	case awaitsEvents:
		own := slices.Clone(args)
		status, _ := d.run(function, own, copyEvents(own))
		return d.completeTransfers(status)
	case finishes:
		status, _ := d.run(function, slices.Clone(args))
		return d.completeTransfers(status)
	case builds:
		return d.build(function, args)
	case releases:
		g.count(d, args[0], -1)
	}
	status, _ := d.run(function, slices.Clone(args))
	return status
}

// ask makes a call that waits for no node.
func (d *domain) ask(function uintptr, args []uintptr) uintptr {
	if d.Err() != nil {
		return d.completeTransfers(d.lostStatus)
	}
	return icd.Call(function, args...)
}

func (d *domain) build(function uintptr, args []uintptr) uintptr {
	d.building.Add(1)
	defer d.building.Add(-1)
	before := d.refusals()
	status, _ := d.run(function, slices.Clone(args))
	if int32(status) != 0 {
		d.explainRefusal(before)
	}
	return status
}

// create makes a call that returns an object, and a status through its last argument.
func (g *guard) create(d *domain, function uintptr, args []uintptr) uintptr {
	last := len(args) - 1
	status := address.Stable[int32](1)
	own := slices.Clone(args)
	own[last] = address.Of(status)
	before := d.refusals()
	handle, ok := d.run(function, own, status)
	if !ok {
		store(args[last], int32(d.lostStatus))
		return 0
	}
	store(args[last], status[0])
	if status[0] == 0 {
		g.count(d, handle, 1)
	} else {
		d.explainRefusal(before)
	}
	return handle
}

// enqueue makes a call whose last three arguments are the events to wait for, counted and
// listed, and where to return one.
func (d *domain) enqueue(function uintptr, args []uintptr, wantEvent bool, used ...any) (event, status uintptr) {
	own := slices.Clone(args)
	result := address.Stable[uintptr](1)
	if wantEvent {
		own[len(own)-1] = address.Of(result)
	}
	waits := copyEvents(own[len(own)-3:])
	before := d.refusals()
	status, _ = d.run(function, own, result, waits, used)
	if int32(status) != 0 {
		d.explainRefusal(before) // a buffer is allocated at its first use
		return 0, status
	}
	return result[0], 0
}

// run makes a call, unless the domain is lost before the call ends. It keeps the memory
// in used alive for as long as the call lasts.
func (d *domain) run(function uintptr, args []uintptr, used ...any) (result uintptr, ok bool) {
	if d.Err() != nil {
		return d.lostStatus, false
	}
	d.waiting.Add(1)
	defer d.waiting.Add(-1)
	done := make(chan uintptr, 1)
	go func() {
		d.Call(func() { done <- icd.Call(function, args...) })
		runtime.KeepAlive(used)
	}()
	select {
	case result := <-done:
		return result, true
	case <-d.Lost():
		return d.lostStatus, false
	}
}

// copyEvents makes two arguments, a count and a list of events, refer to a copy of the
// list, which it returns.
func copyEvents(args []uintptr) []uintptr {
	events := address.Stable[uintptr](int(args[0]))
	if len(events) > 0 {
		copy(events, unsafe.Slice((*uintptr)(address.Pointer(args[1])), len(events)))
		args[1] = address.Of(events)
	}
	return events
}

// load returns what an argument points to.
func load[T any](at uintptr) T { return *(*T)(address.Pointer(at)) }

// store writes a result where the caller asked for it, if it did.
func store[T any](at uintptr, value T) {
	if at != 0 {
		*(*T)(address.Pointer(at)) = value
	}
}
