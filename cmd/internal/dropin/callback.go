package dropin

import (
	"sync"
	"time"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// A notice is a callback on an event, until it has returned.
type notice struct {
	event    *event
	returned chan struct{}
}

var notices struct {
	sync.Mutex
	open map[*notice]bool
}

func setEventCallback(a struct {
	event  handle
	status int32
	notify callback
}) error {
	e, err := find[*event](a.event)
	if err != nil {
		return err
	}
	if a.notify.function == 0 || a.status < cl.Complete || a.status > cl.Submitted {
		return cl.InvalidValue
	}
	n := &notice{event: hold(e), returned: make(chan struct{})}
	notices.Lock()
	defer notices.Unlock()
	if notices.open == nil {
		notices.open = map[*notice]bool{}
	}
	notices.open[n] = true
	go n.deliver(a.status, a.notify)
	return nil
}

// deliver calls back once the event has a status or a later one. Nothing tells when a
// command begins to run, so that is reported when it has ended.
func (n *notice) deliver(status int32, notify callback) {
	e := n.event
	switch {
	case status != cl.Submitted:
		_ = e.settle() // its status has the error
	case e.queue != nil:
		e.issuing.Wait()
	}
	if now := e.status.Load(); now < cl.Complete {
		status = now
	}
	notify.call(uintptr(e.handle), uintptr(status))
	drop(e)
	notices.Lock()
	defer notices.Unlock()
	delete(notices.open, n)
	close(n.returned)
}

// callbackGrace bounds the wait in awaitCallbacks.
const callbackGrace = 100 * time.Millisecond

// awaitCallbacks gives the callbacks on settled events time to return. OpenCL does not promise
// that they have when a wait ends. Some drivers see to it and programs rely on that; on others,
// programs wait while they hold a lock that a callback needs. So the wait is bounded.
func awaitCallbacks() {
	var due []*notice
	notices.Lock()
	for n := range notices.open {
		if n.event.isSettled() {
			due = append(due, n)
		}
	}
	notices.Unlock()
	if len(due) == 0 {
		return
	}
	deadline := time.After(callbackGrace)
	for _, n := range due {
		select {
		case <-n.returned:
		case <-deadline:
			return
		}
	}
}
