package dropin

import (
	"time"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

func createUserEvent(h handle) (handle, error) {
	c, err := find[*context](h)
	if err != nil {
		return 0, err
	}
	return publish(newEvent(hold(c), cl.CommandUser, cl.Submitted)), nil
}

func setUserEventStatus(a struct {
	event  handle
	status cl.Status
}) error {
	e, err := find[*event](a.event)
	switch {
	case err != nil || e.queue != nil:
		return cl.InvalidEvent
	case a.status > cl.Complete:
		return cl.InvalidValue
	case !e.status.CompareAndSwap(cl.Submitted, int32(a.status)):
		return cl.InvalidOperation
	case a.status != cl.Complete:
		e.err = a.status
	}
	issue(e.unblock()...)
	return nil
}

// findEvents returns the events of a list, which must all be of one context.
func findEvents(handles []handle, invalid cl.Status) ([]*event, error) {
	var events []*event
	for _, h := range handles {
		e, err := find[*event](h)
		if err != nil {
			return nil, invalid
		}
		if events = append(events, e); e.context != events[0].context {
			return nil, cl.InvalidContext
		}
	}
	return events, nil
}

func waitForEvents(handles list[handle]) error {
	if !handles.isFilled() {
		return cl.InvalidValue
	}
	events, err := findEvents(handles.items(), cl.InvalidEvent)
	for _, e := range events {
		if e.settle() != nil {
			err = cl.ExecStatusErrorForEventsInWaitList
		}
	}
	awaitCallbacks()
	return err
}

// pollStatus returns the status, and makes sure that asking again will see it change.
func (e *event) pollStatus() int32 {
	status := e.status.Load()
	if e.queue != nil {
		e.watch()
	}
	return status
}

func getEventInfo(q query) error {
	e, err := find[*event](q.object)
	if err != nil {
		return err
	}
	switch q.name {
	case cl.EventCommandQueue:
		if e.queue == nil {
			return q.answer(handle(0))
		}
		return q.answer(e.queue.handle)
	case cl.EventContext:
		return q.answer(e.context.handle)
	case cl.EventCommandType:
		return q.answer(e.kind)
	case cl.EventCommandExecutionStatus:
		return q.answer(e.pollStatus())
	case cl.EventReferenceCount:
		return q.answer(e.referenceCount())
	}
	return cl.InvalidValue
}

// epoch is the zero of profiling's clock.
var epoch = time.Now()

func getEventProfilingInfo(q query) error {
	e, err := find[*event](q.object)
	switch {
	case err != nil:
		return err
	case q.name < cl.ProfilingCommandQueued || q.name > cl.ProfilingCommandComplete:
		return cl.InvalidValue
	case e.queue == nil || !e.queue.isProfiled() || e.pollStatus() != cl.Complete:
		return cl.ProfilingInfoNotAvailable
	}
	at := e.times[min(q.name, cl.ProfilingCommandEnd)-cl.ProfilingCommandQueued]
	return q.answer(uint64(at))
}
