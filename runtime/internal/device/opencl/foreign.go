package opencl

import (
	"errors"
	"unsafe"
)

// Retain adds a reference to a context, which Release removes.
func (c Context) Retain() { retain(api.retainContext, uintptr(c)) }

// Retain adds a reference to a queue, which Release removes.
func (q Queue) Retain() { retain(api.retainQueue, uintptr(q)) }

// Retain adds a reference to a buffer, which Release removes.
func (m Mem) Retain() { retain(api.retainMem, uintptr(m)) }

func retain(function, handle uintptr) {
	call(function, handle)
	live.Add(1)
}

// QueueInfo describes a queue that the user's program made.
type QueueInfo struct {
	Context Context
	// DeviceInfo is the queue's own. Root is the one of Devices that it is, or is part of.
	Device, Root *DeviceInfo
	InOrder      bool
}

// Describe asks a queue what it belongs to.
func (q Queue) Describe() (info QueueInfo, err error) {
	const queueContext, queueProperties, parentDevice = 0x1090, 0x1093, 0x1042
	devices, err := Devices()
	if err != nil {
		return info, err
	}
	ask := func(name uintptr) uintptr { return uintptr(number(query(api.getQueueInfo, uintptr(q), name))) }
	if q == 0 || ask(queueContext) == 0 {
		return info, errors.New("it is not a command queue")
	}
	info.Context, info.InOrder = Context(ask(queueContext)), ask(queueProperties)&queueOutOfOrder == 0
	own := ask(queueDevice)
	for id := own; id != 0; id = uintptr(number(query(api.getDeviceInfo, id, parentDevice))) {
		for _, d := range devices {
			if d.id != id {
				continue
			}
			if info.Device, info.Root = d, d; id != own {
				info.Device = describe(d.platform, own)
			}
			info.Device.prepare()
			return info, nil
		}
	}
	return info, errors.New("its device is not among those that the OpenCL loader lists")
}

// MemInfo describes a buffer that the user's program made.
type MemInfo struct {
	Context Context
	Size    int64
	// Parent is the buffer of which it is a part, from Offset on; or itself.
	Parent Mem
	Offset int64
	// ReadOnly says that kernels must not write it.
	ReadOnly bool
	// HostLimited says that the host must not read it, or not write it.
	HostLimited bool
}

// Describe asks a buffer what it is.
func (m Mem) Describe() (MemInfo, error) {
	const memType, memFlags, memSize, memContext, memParent, memOffset, typeBuffer = 0x1100, 0x1101, 0x1102, 0x1106, 0x1107, 0x1108, 0x10F0
	const hostLimits = 1<<7 | 1<<8 | 1<<9 // write only, read only, no access
	ask := func(name uintptr) int64 { return number(query(api.getMemInfo, uintptr(m), name)) }
	if m == 0 || ask(memType) != typeBuffer {
		return MemInfo{}, errors.New("it is not a buffer")
	}
	info := MemInfo{Context: Context(ask(memContext)), Size: ask(memSize), Parent: Mem(ask(memParent)), Offset: ask(memOffset)}
	info.ReadOnly, info.HostLimited = ask(memFlags)&memReadOnly != 0, ask(memFlags)&hostLimits != 0
	if info.Parent == 0 {
		info.Parent = m
	}
	return info, nil
}

// NewEvent returns a user event, which Conclude must end.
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
