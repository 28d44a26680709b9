package dropin

import "github.com/hpart/hpart/cmd/internal/dropin/cl"

func newQueue(contextHandle, device handle, flags uint64, properties []uint64) (handle, error) {
	c, err := find[*context](contextHandle)
	switch {
	case err != nil:
		return 0, err
	case device != theDevice():
		return 0, cl.InvalidDevice
	case flags&^(queueProperties|cl.QueueOnDevice|cl.QueueOnDeviceDefault) != 0:
		return 0, cl.InvalidValue
	case flags&^queueProperties != 0:
		return 0, cl.InvalidQueueProperties
	}
	q := &queue{context: hold(c), flags: flags, properties: properties}
	order.Lock()
	queues[q] = true
	order.Unlock()
	return publish(q), nil
}

func createCommandQueue(a struct {
	context, device handle
	flags           uint64
}) (handle, error) {
	return newQueue(a.context, a.device, a.flags, []uint64{})
}

func createCommandQueueWithProperties(a struct {
	context, device handle
	properties      *uint64
}) (handle, error) {
	properties := readProperties(a.properties)
	values := byName(properties, cl.QueueProperties, cl.QueueSize)
	if values == nil {
		return 0, cl.InvalidValue
	}
	return newQueue(a.context, a.device, values[cl.QueueProperties], properties)
}

func getCommandQueueInfo(q query) error {
	asked, err := find[*queue](q.object)
	if err != nil {
		return err
	}
	switch q.name {
	case cl.QueueContext:
		return q.answer(asked.context.handle)
	case cl.QueueDevice:
		return q.answer(theDevice())
	case cl.QueueReferenceCount:
		return q.answer(asked.referenceCount())
	case cl.QueueProperties:
		return q.answer(asked.flags)
	case cl.QueuePropertiesArray:
		return q.answer(asked.properties)
	case cl.QueueDeviceDefault:
		return q.answer(handle(0))
	case cl.QueueSize:
		return cl.InvalidCommandQueue // it is not on the device
	}
	return cl.InvalidValue
}

// flush has nothing to do, since commands are issued as they are enqueued.
func flush(h handle) error {
	_, err := find[*queue](h)
	return err
}

func finish(h handle) error {
	q, err := find[*queue](h)
	if err != nil {
		return err
	}
	order.Lock()
	last := q.last()
	order.Unlock()
	for _, e := range last {
		_ = e.settle() // a command's own failure is in q.failure
	}
	awaitCallbacks()
	if q.failure.Swap(0) != 0 {
		return cl.OutOfResources
	}
	return nil
}

// A bareCommand has nothing but its place in a queue.
type bareCommand struct {
	queue handle
	waits
}

func (a bareCommand) enqueue(kind uint32) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	return c.enqueue(kind, false, work{})
}

func enqueueMarkerWithWaitList(a bareCommand) error { return a.enqueue(cl.CommandMarker) }

func enqueueBarrierWithWaitList(a bareCommand) error { return a.enqueue(cl.CommandBarrier) }

func enqueueBarrier(h handle) error { return bareCommand{queue: h}.enqueue(cl.CommandBarrier) }

func enqueueMarker(a struct {
	queue handle
	event *handle
}) error {
	if a.event == nil {
		return cl.InvalidValue
	}
	return bareCommand{a.queue, waits{event: a.event}}.enqueue(cl.CommandMarker)
}

func enqueueWaitForEvents(a struct {
	queue handle
	after list[handle]
}) error {
	if !a.after.isFilled() {
		return cl.InvalidValue
	}
	err := bareCommand{a.queue, waits{after: a.after}}.enqueue(cl.CommandBarrier)
	if err == cl.InvalidEventWaitList {
		return cl.InvalidEvent
	}
	return err
}
