package opencl

import (
	"errors"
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
	// DeviceInfo is the queue's own. Root is the one of Devices that it is, or is a sub-device of.
	Device, Root *DeviceInfo
	InOrder      bool
}

// Describe asks a queue what it belongs to.
func (q Queue) Describe() (info QueueInfo, err error) {
	const queueContext, queueProperties = 0x1090, 0x1093
	devices, err := Devices()
	if err != nil {
		return info, err
	}
	ask := func(name uintptr) uintptr { return uintptr(number(query(api.getQueueInfo, uintptr(q), name))) }
	if q == 0 || ask(queueContext) == 0 {
		return info, errors.New("it is not a command queue")
	}
	info.Context = Context(ask(queueContext))
	info.InOrder = ask(queueProperties)&queueOutOfOrder == 0
	own := ask(queueDevice)
	for id := own; id != 0; id = uintptr(number(query(api.getDeviceInfo, id, deviceParent))) {
		for _, d := range devices {
			if d.id != id {
				continue
			}
			info.Root = d
			info.Device = d
			if id != own {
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
	const (
		memType    = 0x1100
		memFlags   = 0x1101
		memSize    = 0x1102
		memContext = 0x1106
		memParent  = 0x1107
		memOffset  = 0x1108

		typeBuffer = 0x10F0
		hostLimits = 1<<7 | 1<<8 | 1<<9 // write only, read only, no access
	)
	ask := func(name uintptr) int64 { return number(query(api.getMemInfo, uintptr(m), name)) }
	if m == 0 || ask(memType) != typeBuffer {
		return MemInfo{}, errors.New("it is not a buffer")
	}
	info := MemInfo{Context: Context(ask(memContext)), Size: ask(memSize), Parent: Mem(ask(memParent)), Offset: ask(memOffset)}
	info.ReadOnly = ask(memFlags)&memReadOnly != 0
	info.HostLimited = ask(memFlags)&hostLimits != 0
	if info.Parent == 0 {
		info.Parent = m
	}
	return info, nil
}
