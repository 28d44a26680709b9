package opencl

import "sync/atomic"

// An Interceptor stands between this package and a driver whose devices are on other machines.
type Interceptor interface {
	// Call makes a call if that concerns one of those devices, and reports whether it did.
	Call(function uintptr, args []uintptr) (result uintptr, made bool)
	// Node returns the node of a device, or nil for one in this machine.
	Node(device uintptr) Node
	// Owns reports whether an object is on a node.
	Owns(object uintptr) bool
	// StatusError returns the cause behind a status that the interceptor made up, or nil for any other.
	StatusError(status int32) error
}

// A Node is another machine.
type Node interface {
	Name() string
	// Lost is closed when the node is lost, which is for good. Err then says why.
	Lost() <-chan struct{}
	Err() error
}

var interceptor atomic.Pointer[Interceptor]

// Intercept gives i every later call. It may be called once.
func Intercept(i Interceptor) { interceptor.Store(&i) }

// Function returns what stands for an OpenCL function in the calls that an Interceptor is
// given. It must be called through package icd.
func Function(name string) (uintptr, error) {
	find, err := openFunctions()
	if err != nil {
		return 0, err
	}
	return find(name)
}

// ID returns the device's cl_device_id.
func (d *DeviceInfo) ID() uintptr { return d.id }

// Health returns the device's node, which tells when it is lost. It is nil for a device in this machine.
func (d *DeviceInfo) Health() Node {
	if i := interceptor.Load(); i != nil {
		return (*i).Node(d.id)
	}
	return nil
}

// Node returns the name of the device's node, or "" if the device is in this machine.
func (d *DeviceInfo) Node() string {
	if n := d.Health(); n != nil {
		return n.Name()
	}
	return ""
}

// isRemote reports whether the context's devices are on other machines.
func (c Context) isRemote() bool {
	i := interceptor.Load()
	return i != nil && (*i).Owns(uintptr(c))
}

// interceptedError returns the cause behind a status of the Interceptor's, or nil for any other.
func interceptedError(status int32) error {
	if i := interceptor.Load(); i != nil {
		return (*i).StatusError(status)
	}
	return nil
}
