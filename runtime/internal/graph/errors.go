package graph

import (
	"errors"
	"fmt"
)

// ErrDataLost is wrapped by the error of whatever needs bytes that a failed operation
// should have written.
var ErrDataLost = errors.New("the buffers that the kernel writes are left incomplete")

// A DeviceError is a failure of one device.
type DeviceError struct {
	Device int
	Name   string
	Err    error
}

func (e *DeviceError) Error() string { return e.Name + ": " + e.Err.Error() }
func (e *DeviceError) Unwrap() error { return e.Err }

// A StrayError is the failure of a kernel that has tried to write outside its memory.
type StrayError struct {
	Kernel string
	Err    error
}

func (e *StrayError) Error() string { return fmt.Sprintf("%s: %v", e.Kernel, e.Err) }

// Lost makes an error, unless it is nil, wrap ErrDataLost.
func Lost(err error) error {
	if err == nil || errors.Is(err, ErrDataLost) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDataLost, err)
}

// lostOnDevice is Lost for a device's failure or a kernel's, and leaves a task's own as it is.
func lostOnDevice(err error) error {
	if err == nil {
		return nil
	}
	var stray *StrayError
	if FailedDevice(err) >= 0 || errors.As(err, &stray) {
		return Lost(err)
	}
	return err
}

// FailedDevice returns the device that an error blames, or -1.
func FailedDevice(err error) int {
	if err == nil {
		return -1
	}
	var failure *DeviceError
	if errors.As(err, &failure) {
		return failure.Device
	}
	return -1
}
