package opencl

import (
	"time"
	"unsafe"
)

// Mark returns an event, which the caller must release, for all that is in the queue.
func (c *Caller) Mark(q Queue) (Event, error) {
	if err := c.call("clEnqueueMarkerWithWaitList", api.marker, uintptr(q), 0, 0, c.wordAddress()); err != nil {
		return 0, err
	}
	live.Add(1)
	return Event(c.word), nil
}

// Flush makes sure that a queue's commands will start.
func (c *Caller) Flush(q Queue) error { return c.call("clFlush", api.flush, uintptr(q)) }

// Ended reports whether an event's command is over, and if so whether it failed.
func (c *Caller) Ended(e Event) (bool, error) {
	const executionStatus = 0x11D3
	err := c.call("clGetEventInfo", api.getEventInfo, uintptr(e), executionStatus, unsafe.Sizeof(c.status), uintptr(unsafe.Pointer(&c.status)), 0)
	if err == nil && c.status < 0 {
		err = &Error{Call: "running a command", Status: c.status}
	}
	return err != nil || c.status == 0, err
}

// RetainEvent adds a reference to an event, which ReleaseEvent removes.
func (c *Caller) RetainEvent(e Event) {
	_ = c.call("clRetainEvent", api.retainEvent, uintptr(e)) // it fails only for what is no event
	live.Add(1)
}

// ReleaseEvent releases an event without allocating.
func (c *Caller) ReleaseEvent(e Event) {
	_ = c.call("clReleaseEvent", api.releaseEvent, uintptr(e)) // see release
	live.Add(-1)
}

// GiveAway returns a reference to an event that the user's program will release.
func (c *Caller) GiveAway(e Event) uintptr {
	c.RetainEvent(e)
	live.Add(-1)
	return uintptr(e)
}

// Times returns how long after the first event's command was enqueued it started,
// and the last one's ended. It fails unless their queue is a timed one.
func (c *Caller) Times(first, last Event) (start, end time.Duration, err error) {
	const queuedAt, startedAt, endedAt = 0x1280, 0x1282, 0x1283
	read := func(e Event, name uintptr) time.Duration {
		into := unsafe.Pointer(&c.sizes)
		if err == nil {
			err = c.call("clGetEventProfilingInfo", api.getProfile, uintptr(e), name, 8, uintptr(into), 0)
		}
		return *(*time.Duration)(into)
	}
	queued := read(first, queuedAt)
	start = read(first, startedAt) - queued
	end = read(last, endedAt) - queued
	return start, end, err
}

// NewEvent returns a user event, which SetUserEvent must end.
func (c Context) NewEvent() (Event, error) {
	var status int32
	handle := call(api.createUserEvent, uintptr(c), uintptr(unsafe.Pointer(&status)))
	return created[Event]("clCreateUserEvent", handle, status)
}

// Context returns the context of an event that the user's program made, or 0 if it is none.
func (e Event) Context() Context {
	const eventContext = 0x11D4
	return Context(number(query(api.getEventInfo, uintptr(e), eventContext)))
}

// MayFail reports whether an event has failed, or is a user event that has not been set.
func (c *Caller) MayFail(e Event) bool {
	const commandType, userCommand = 0x11D1, 0x1204
	ended, err := c.Ended(e)
	return err != nil || !ended && number(query(api.getEventInfo, uintptr(e), commandType)) == userCommand
}

// SetUserEvent sets and releases a user event, unless it is 0.
func (c *Caller) SetUserEvent(e Event, succeeded bool) {
	if e == 0 {
		return
	}
	status := int32(0)
	if !succeeded {
		status = failedEvent
	}
	_ = c.call("clSetUserEventStatus", api.setUserEventStatus, uintptr(e), uintptr(status)) // it fails only if set before
	c.ReleaseEvent(e)
}
