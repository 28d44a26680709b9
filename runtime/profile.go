package hpart

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/toolchain"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
)

// A machineProfile is what is known of the speed of a context's devices.
type machineProfile struct {
	file *model.Profile // nil if the machine has not been calibrated
	// devices are on their usual back ends, and others on the other one, if they have two.
	devices, others []model.Calibration
}

func (e *engine) openProfile() (err error) {
	if e.profile.file, err = model.FindProfile(); err != nil {
		return err
	}
	for d := range e.devices {
		usual, other := e.usual(d), cmp.Or(e.natives[d], e.devices[d])
		if other == usual {
			other = e.devices[d]
		}
		e.profile.devices = append(e.profile.devices, e.lookUp(d, usual))
		e.profile.others = append(e.profile.others, e.lookUp(d, other))
	}
	return e.openNetwork(cmp.Or(e.profile.file, &model.Profile{}).Cluster)
}

// lookUp returns what the profile knows of the d-th device, on one of its back ends.
func (e *engine) lookUp(d int, on *device.Device) model.Calibration {
	described, info := &e.described[d], on.Info
	id := model.Identity{Name: described.Name, Node: described.Node, Platform: info.Platform, Driver: info.Driver}
	m := model.Device{
		Type: model.DeviceType(info.Type), ComputeUnits: info.ComputeUnits, ClockMHz: info.ClockMHz,
		HostMemory: described.HostMemory, HostCores: min(cmp.Or(e.options.Threads, runtime.NumCPU()), runtime.NumCPU()),
	}
	if on.IsNative() {
		id.Name = info.Name // the same with any driver, or none
		m.Lanes = toolchain.Lanes()
	}
	if e.options.Reproducible { // the split must not depend on a limit on threads
		m.ComputeUnits, m.HostCores = info.AllUnits, 0
	}
	return e.profile.file.Describe(id, m)
}

// modelDevice returns what the model knows of the context's d-th device.
func (e *engine) modelDevice(d int) model.Device { return e.profile.devices[d].Device }

// calibration returns the d-th device on the back end that runs the call.
func (c *call) calibration(d int) model.Calibration {
	usual := c.engine.profile.devices[d]
	if c.backends.devices[d] == c.engine.usual(d) {
		return usual
	}
	other := c.engine.profile.others[d]
	other.Topology, other.Place = usual.Topology, usual.Place
	return other
}

func (c *call) modelDevice(d int) model.Device { return c.calibration(d).Device }

// ModelDevices returns the context's devices as the model sees them, with the rates
// that `hpart calibrate` measured.
func (c *Context) ModelDevices() []model.Calibration {
	if c == nil || c.engine == nil {
		return nil
	}
	return slices.Clone(c.engine.profile.devices)
}

// localise lets the features of a launch see a sample of its index buffers, unless
// the split must not depend on which launch of a shape came first.
func (ch *chooser) localise(v *features.Vector) {
	if ch.engine.options.Reproducible {
		return
	}
	v.Localise(ch.kernel.versions[0], &ch.launchShape, ch.evaluator, func(param int, offset, size int64) []byte {
		if a := &ch.args[param]; a.kind == bufferArg && a.data != nil && offset+size <= a.size {
			return a.bytes()[offset:][:size]
		}
		return nil
	})
}
