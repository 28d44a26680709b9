package device

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// driverBackend is a device's OpenCL driver.
type driverBackend struct{}

func (driverBackend) Limit(info *opencl.DeviceInfo, units int) *opencl.DeviceInfo {
	return info.Limit(units)
}

func (driverBackend) Domains(info *opencl.DeviceInfo) []*opencl.DeviceInfo { return info.Domains() }

func (driverBackend) newMemory(d *Device, key memoryKey) (Memory, error) {
	context, err := d.open()
	if err != nil {
		return Memory{}, err
	}
	m := Memory{key: key}
	if key.image.Kind == 0 {
		m.Mem, err = context.NewBuffer(key.size)
		return m, err
	}
	if key.image.Kind == opencl.Image1DBuffer {
		if m.store, err = context.NewBuffer(key.size); err != nil {
			return Memory{}, err
		}
	}
	if m.Mem, err = context.NewImage(key.image, m.store); err != nil {
		m.Free()
		return Memory{}, err
	}
	return m, nil
}

func (driverBackend) pin(d *Device, size int64) (memory []byte, free func(), err error) {
	lane, err := d.Queue()
	if err != nil {
		return nil, nil, err
	}
	defer lane.Release()
	pinned, err := lane.pin(size)
	return pinned.Bytes, func() {
		// Without a queue the memory stays mapped, and goes with the context.
		if lane, err := d.Queue(); err == nil {
			pinned.Release(lane.Handle)
			lane.Release()
		}
	}, err
}

func (driverBackend) checkImage(d *Device, image opencl.Image) error {
	if image.Kind == opencl.Image1DBuffer && d.Info.CutsBufferImages {
		return errors.New("its driver reads only the start of an image1d_buffer_t")
	}
	context, err := d.open()
	if err == nil && !context.Supports(image) {
		err = fmt.Errorf("it has no images of channel order %#x and type %#x", image.Order, image.Type)
	}
	return err
}

// openPart gives the part lanes of its own in the whole's context.
func (driverBackend) openPart(whole, part *Device) error {
	context, err := whole.open()
	if err != nil {
		return err
	}
	part.UseContext(context)
	lane, err := part.Queue()
	if err != nil {
		return err
	}
	lane.Release()
	return nil
}
