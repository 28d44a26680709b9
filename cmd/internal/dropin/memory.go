package dropin

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/internal/background"
	hpart "github.com/hpart/hpart/runtime"
)

// A memory is a buffer or an image. Its bytes are managed memory, and an image's are packed.
type memory struct {
	object
	context    *context
	kind       uint32
	flags      uint64
	properties []uint64

	data unsafe.Pointer
	size int
	// slack is how many bytes after those a kernel may touch without harm.
	slack int
	// parent is the buffer of which a sub-buffer or an image is a part, from offset on.
	parent *memory
	offset int
	// host is the pointer that came with CL_MEM_USE_HOST_PTR. If it is not data, maps copy between the two.
	host unsafe.Pointer
	// hostPitch has the distances between the rows and the slices of an image there.
	hostPitch [2]int
	layout    hpart.ImageLayout

	// mirror is nil until a launch that is passed through needs one. mirroring guards it.
	mirror *mirror

	mapping sync.Mutex
	maps    []mapping
}

// bufferSlack serves kernels that read a little beyond their buffers, as with a vload4 of the last
// pixel of three channels. Drivers let them, since they round their allocations up.
// loneSlack also serves a range that is rounded up to whole work-groups, where no driver can take such a launch.
const bufferSlack, loneSlack = 128, 16 << 10

// slackFor never takes a buffer over a limit that it is within.
func slackFor(size int) int {
	slack := bufferSlack
	if machine.best == nil {
		slack = loneSlack
	}
	for _, limit := range []int{machine.limits.constant, machine.limits.allocation} {
		if size <= limit {
			slack = min(slack, limit-size)
		}
	}
	return slack
}

func (*memory) invalid() cl.Status { return cl.InvalidMemObject }

func (m *memory) abandon() { watchQueues() }

func (m *memory) destroy() {
	if m.parent == nil {
		m.free()
	}
	m.callDestructors()
	if m.parent != nil {
		drop(m.parent)
	}
	drop(m.context)
}

func (m *memory) root() *memory {
	for m.parent != nil {
		m = m.parent
	}
	return m
}

// allocate gives a new memory its bytes. contents has the program's, if any, and whole lays them out in data.
func (m *memory) allocate(contents, whole hpart.Rect) error {
	if m.flags&cl.MemUseHostPtr != 0 {
		m.host = contents.Data
		if span(contents) == m.size && manage(bytesAt(m.host, m.size)) {
			m.data = m.host
			expose(m)
			return nil
		}
		// It is padded, or another buffer has some of it.
	}
	if m.kind == cl.MemObjectBuffer {
		m.slack = slackFor(m.size)
	}
	own, err := newBlock(m.size+m.slack, m.isPinned())
	if err != nil {
		return cl.MemObjectAllocationFailure
	}
	m.data, whole.Data = own.data, own.data
	if contents.Data == nil {
		return nil
	}
	err = place{m, whole}.initialize(contents)
	if err != nil {
		m.free()
	}
	return err
}

func (m *memory) isPinned() bool { return m.flags&cl.MemAllocHostPtr != 0 }

func (m *memory) free() {
	conceal(m)
	if m.mirror != nil {
		background.Go(m.mirror.release)
	}
	if m.data != m.host {
		block{m.data, m.size + m.slack, m.isPinned()}.release()
		return
	}
	// Programs often free their pointer before its buffer, so nothing may be brought home.
	_ = machine.untimed.Acquire(hpart.Overwrites(m.bytes())) // freeManaged fails for the same causes
	freeManaged(m.data)
}

const (
	deviceAccess = cl.MemReadWrite | cl.MemWriteOnly | cl.MemReadOnly
	hostPointer  = cl.MemUseHostPtr | cl.MemAllocHostPtr | cl.MemCopyHostPtr
	hostAccess   = cl.MemHostWriteOnly | cl.MemHostReadOnly | cl.MemHostNoAccess
)

func validFlags(flags uint64) bool {
	return flags&^(deviceAccess|hostPointer|hostAccess) == 0 && atMostOne(flags, deviceAccess) && atMostOne(flags, hostAccess) &&
		(flags&cl.MemUseHostPtr == 0 || flags&hostPointer == cl.MemUseHostPtr)
}

// newMemory checks what the makers of buffers and images have in common.
func newMemory(contextHandle handle, properties *uint64, flags uint64, host unsafe.Pointer) (*memory, error) {
	c, err := find[*context](contextHandle)
	switch {
	case err != nil:
		return nil, err
	case properties != nil && *properties != 0:
		return nil, cl.InvalidProperty
	case !validFlags(flags):
		return nil, cl.InvalidValue
	case (host != nil) != (flags&(cl.MemUseHostPtr|cl.MemCopyHostPtr) != 0):
		return nil, cl.InvalidHostPtr
	case flags == 0:
		flags = cl.MemReadWrite
	}
	return &memory{context: c, kind: cl.MemObjectBuffer, flags: flags, properties: readProperties(properties)}, nil
}

func (m *memory) publish() handle {
	hold(m.context)
	if m.parent != nil {
		hold(m.parent)
	}
	return publish(m)
}

// mayAllocate is as lenient as any of the drivers. A launch runs where its buffers have room.
func mayAllocate(size int) bool {
	return size <= machine.limits.allocation || slices.ContainsFunc(machine.drivers, func(d *driver.Device) bool { return d.TakesBuffer(size) })
}

type bufferArgs struct {
	flags uint64
	size  int
	host  unsafe.Pointer
}

func (a bufferArgs) create(contextHandle handle, properties *uint64) (handle, error) {
	m, err := newMemory(contextHandle, properties, a.flags, a.host)
	if err != nil {
		return 0, err
	}
	if a.size <= 0 || !mayAllocate(a.size) {
		return 0, cl.InvalidBufferSize
	}
	m.size = a.size
	if err := m.allocate(row(a.host, a.size), row(nil, a.size)); err != nil {
		return 0, err
	}
	return m.publish(), nil
}

func createBuffer(a struct {
	context handle
	bufferArgs
}) (handle, error) {
	return a.create(a.context, nil)
}

func createBufferWithProperties(a struct {
	context    handle
	properties *uint64
	bufferArgs
}) (handle, error) {
	return a.create(a.context, a.properties)
}

// part returns a memory for some of a buffer's bytes. Its flags may narrow the buffer's.
func (m *memory) part(flags uint64, offset, size int) (*memory, error) {
	widens := func(mask, widest, narrowest uint64) bool {
		own, given := m.flags&mask, flags&mask
		return own != 0 && own != widest && given != 0 && given != own && given != narrowest
	}
	if !validFlags(flags) || flags&hostPointer != 0 || widens(deviceAccess, cl.MemReadWrite, 0) || widens(hostAccess, 0, cl.MemHostNoAccess) {
		return nil, cl.InvalidValue
	}
	for _, mask := range []uint64{deviceAccess, hostPointer, hostAccess} {
		if flags&mask == 0 {
			flags |= m.flags & mask
		}
	}
	p := &memory{context: m.context, kind: cl.MemObjectBuffer, flags: flags, properties: []uint64{}, parent: m, offset: offset, size: size}
	p.data = unsafe.Add(m.data, offset)
	if m.host != nil {
		p.host = unsafe.Add(m.host, offset)
	}
	return p, nil
}

// maySubBufferStart is as lenient as the best device's driver. NVIDIA's takes any origin, and so does the runtime.
func maySubBufferStart(origin int) bool {
	beyond := origin % machine.limits.alignment
	return beyond == 0 || machine.best != nil && machine.best.TakesSubBufferAt(beyond)
}

func createSubBuffer(a struct {
	buffer handle
	flags  uint64
	kind   uint32
	region *struct{ origin, size int }
}) (handle, error) {
	m, err := find[*memory](a.buffer)
	switch {
	case err != nil || m.kind != cl.MemObjectBuffer || m.parent != nil:
		return 0, cl.InvalidMemObject
	case a.kind != cl.BufferCreateTypeRegion || a.region == nil:
		return 0, cl.InvalidValue
	case a.region.size == 0:
		return 0, cl.InvalidBufferSize
	case !within(a.region.origin, a.region.size, m.size):
		return 0, cl.InvalidValue
	case !maySubBufferStart(a.region.origin):
		return 0, cl.MisalignedSubBufferOffset
	}
	sub, err := m.part(a.flags, a.region.origin, a.region.size)
	if err != nil {
		return 0, err
	}
	if sub.offset+sub.size == m.size {
		sub.slack = m.slack
	}
	return sub.publish(), nil
}

func getMemObjectInfo(q query) error {
	m, err := find[*memory](q.object)
	if err != nil {
		return err
	}
	switch q.name {
	case cl.MemType:
		return q.answer(m.kind)
	case cl.MemFlags:
		return q.answer(m.flags)
	case cl.MemSize:
		return q.answer(m.size)
	case cl.MemHostPtr:
		return q.answer(pointerTo(m.host))
	case cl.MemMapCount:
		m.mapping.Lock()
		defer m.mapping.Unlock()
		return q.answer(uint32(len(m.maps)))
	case cl.MemReferenceCount:
		return q.answer(m.referenceCount())
	case cl.MemContext:
		return q.answer(m.context.handle)
	case cl.MemAssociatedMemobject:
		return q.answer(m.parentHandle())
	case cl.MemOffset:
		return q.answer(m.offset)
	case cl.MemUsesSvmPointer:
		return q.answer(isShared(m.host))
	case cl.MemProperties:
		return q.answer(m.properties)
	}
	return cl.InvalidValue
}

func (m *memory) parentHandle() handle {
	if m.parent == nil {
		return 0
	}
	return m.parent.handle
}

// memory returns one of the command's context.
func (c command) memory(h handle) (*memory, error) {
	m, err := find[*memory](h)
	if err == nil && m.context != c.context {
		err = cl.InvalidContext
	}
	return m, err
}

// enqueueMigrateMemObjects moves nothing, since each launch decides where its bytes go.
func enqueueMigrateMemObjects(a struct {
	queue    handle
	memories list[handle]
	flags    uint64
	waits
}) error {
	c, err := newCommand(a.queue, a.waits)
	if err != nil {
		return err
	}
	if !a.memories.isFilled() || a.flags&^(cl.MigrateMemObjectHost|cl.MigrateMemObjectContentUndefined) != 0 {
		return cl.InvalidValue
	}
	for _, h := range a.memories.items() {
		if _, err := c.memory(h); err != nil {
			return err
		}
	}
	return c.enqueue(cl.CommandMigrateMemObjects, false, work{})
}
