package device

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// driverBackend is a device's OpenCL driver. Its Run is in driver_run.go.
type driverBackend struct{}

func (driverBackend) Limit(info *opencl.DeviceInfo, units int) *opencl.DeviceInfo {
	return info.Limit(units)
}

func (driverBackend) Domains(info *opencl.DeviceInfo) []*opencl.DeviceInfo { return info.Domains() }

// OpenSubDevice gives sub queues of its own in whole's context.
func (driverBackend) OpenSubDevice(whole, sub *Device) error {
	context, err := whole.Context()
	if err != nil {
		return err
	}
	sub.UseContext(context)
	q, err := sub.Queue()
	if err != nil {
		return err
	}
	q.Release()
	return nil
}

// Build takes a program from the device's Cache if it can. An entry that is damaged, or that
// the driver no longer takes, is built again and replaced.
func (driverBackend) Build(d *Device, source Source) (*Program, error) {
	if source.Binary != nil || d.Cache == nil {
		return buildWithDriver(d, source)
	}
	entry := d.Cache.entry(cacheKey(d.Info, source))
	if binary := entry.read(); binary != nil {
		p, err := buildWithDriver(d, Source{Binary: binary, Options: source.Options})
		if err == nil {
			return p, nil
		}
	}
	p, err := buildWithDriver(d, source)
	if err != nil {
		return nil, err
	}
	binary, err := p.Binary()
	if err == nil {
		entry.write(binary)
	}
	return p, nil
}

func buildWithDriver(d *Device, source Source) (*Program, error) {
	context, err := d.Context()
	if err != nil {
		return nil, err
	}
	var handle opencl.Program
	if source.Binary != nil {
		handle, err = context.NewProgramFromBinary(d.Info, source.Binary)
	} else {
		handle, err = context.NewProgram(source.Text)
	}
	var log string
	if err == nil {
		log, err = handle.Build(d.Info, source.Options)
	}
	if err != nil {
		handle.Release()
		return nil, &BuildError{Cause: err, Log: log, Obstacle: d.Info.BuildObstacle()}
	}
	return &Program{device: d, handle: handle, kernels: map[string]*Kernel{}}, nil
}

func (driverBackend) Allocate(d *Device, format Format) (Memory, error) {
	if m, ok := d.reuse(format); ok {
		return m, nil
	}
	context, err := d.Context()
	if err != nil {
		return Memory{}, err
	}
	m := Memory{format: format}
	switch format.image.Kind {
	case 0:
		m.Mem, err = context.NewBuffer(format.size)
		return m, err
	case opencl.Image1DBuffer:
		m.store, err = context.NewBuffer(format.size)
		if err != nil {
			return Memory{}, err
		}
	}
	m.Mem, err = context.NewImage(format.image, m.store)
	if err != nil {
		m.Free()
		return Memory{}, err
	}
	return m, nil
}

func (driverBackend) CheckImage(d *Device, image opencl.Image) error {
	if image.Kind == opencl.Image1DBuffer && d.Info.CutsBufferImages {
		return errors.New("its driver reads only the start of an image1d_buffer_t")
	}
	context, err := d.Context()
	if err == nil && !context.Supports(image) {
		err = fmt.Errorf("it has no images of channel order %#x and type %#x", image.Order, image.Type)
	}
	return err
}

func (driverBackend) Pin(d *Device, size int64) (memory []byte, free func(), err error) {
	q, err := d.Queue()
	if err != nil {
		return nil, nil, err
	}
	defer q.Release()
	pinned, err := q.pin(size)
	free = func() {
		q, err := d.Queue()
		if err != nil {
			return // the memory stays mapped, and goes with the context
		}
		pinned.Release(q.Chain.Queue)
		q.Release()
	}
	return pinned.Bytes, free, err
}

func (driverBackend) Staging(q *Queue, size int64) ([]byte, error) {
	if size > int64(len(q.staging.Bytes)) {
		err := q.growStaging(size)
		if err != nil {
			return nil, err
		}
	}
	return q.staging.Bytes[:size], nil
}

func (driverBackend) Transfer(chain *opencl.Chain, t Transfer) error {
	switch {
	case t.Via != nil:
		return t.Via.take(chain, t)
	case t.Memory.IsImage():
		return transferPixels(chain, t)
	}
	return chain.Transfer(t.Direction, t.Memory.Mem, t.Memory.Size(), t.Rows, t.Host, t.HostPitch)
}

// transferPixels copies a run of an image's pixels, in as few boxes as cover it.
func transferPixels(chain *opencl.Chain, t Transfer) error {
	image := &t.Memory.format.image
	for done := int64(0); done < t.Width; {
		origin, extent := transfer.Box(image.Extent, (t.Offset+done)/image.PixelSize, (t.Width-done)/image.PixelSize)
		err := chain.TransferPixels(t.Direction, t.Memory.Mem, origin, extent, t.Host[done:])
		if err != nil {
			return err
		}
		done += extent[0] * extent[1] * extent[2] * image.PixelSize
	}
	return nil
}

func (driverBackend) CopyBuffer(chain *opencl.Chain, from *Memory, source opencl.Rows, to *Memory, target opencl.Rows) error {
	return chain.CopyBuffer(from.Mem, from.Size(), source, to.Mem, to.Size(), target)
}

func (driverBackend) Poison(chain *opencl.Chain, m *Memory) error {
	return chain.Fill(m.Mem, m.Size(), PoisonByte)
}

func (driverBackend) Outcome(caller *opencl.Caller, events []opencl.Event) error {
	return caller.Outcome(events...)
}

func (driverBackend) Drain(q *Queue) error { return q.Finish() }
