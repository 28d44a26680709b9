package dropin

import (
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// A context only says which objects belong together.
type context struct {
	object
	properties []uint64
	notify     callback
}

func (*context) invalid() cl.Status { return cl.InvalidContext }

func (c *context) destroy() { c.callDestructors() }

func (c *context) abandon() { watchQueues() }

// notifyOf tells the program why a command has failed.
func (c *context) notifyOf(err error) {
	message := append([]byte(err.Error()), 0)
	c.notify.call(uintptr(unsafe.Pointer(&message[0])), 0, 0)
}

func newContext(first *uint64, notify callback) (handle, error) {
	c := &context{properties: readProperties(first), notify: notify}
	values := byName(c.properties, cl.ContextPlatform, cl.ContextInteropUserSync)
	if values == nil {
		return 0, cl.InvalidProperty
	}
	if platform, given := values[cl.ContextPlatform]; given && checkPlatform(handle(platform)) != nil {
		return 0, cl.InvalidPlatform
	}
	if !notify.isSound() {
		return 0, cl.InvalidValue
	}
	shim.Guard()
	return publish(c), nil
}

func createContext(a struct {
	properties *uint64
	devices    list[handle]
	notify     callback
}) (handle, error) {
	if !a.devices.isFilled() {
		return 0, cl.InvalidValue
	}
	if err := checkDevices(a.devices); err != nil {
		return 0, err
	}
	return newContext(a.properties, a.notify)
}

func createContextFromType(a struct {
	properties *uint64
	kind       uint64
	notify     callback
}) (handle, error) {
	switch {
	case a.kind == 0 || a.kind >= 2*cl.DeviceTypeCustom && uint32(a.kind) != cl.DeviceTypeAll:
		return 0, cl.InvalidDeviceType
	case a.kind == cl.DeviceTypeCustom:
		return 0, cl.DeviceNotFound
	}
	return newContext(a.properties, a.notify)
}

func getContextInfo(q query) error {
	c, err := find[*context](q.object)
	if err != nil {
		return err
	}
	switch q.name {
	case cl.ContextReferenceCount:
		return q.answer(c.referenceCount())
	case cl.ContextNumDevices:
		return q.answer(uint32(1))
	case cl.ContextDevices:
		return q.answer(theDevice())
	case cl.ContextProperties:
		return q.answer(c.properties)
	}
	return cl.InvalidValue
}
