package machine

import (
	"cmp"
	"runtime"

	"github.com/hpart/hpart/internal/toolchain"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
)

// A profile is what is known of the speed of a context's devices.
type profile struct {
	// usual has the devices on their usual back ends, and other on the other one, if they have two.
	usual, other []model.Calibration
}

func (m *Machine) openProfile() error {
	file, err := model.FindProfile()
	if err != nil {
		return err
	}
	for d := range m.Devices {
		usual := m.Usual(d)
		other := m.Devices[d]
		if other == usual {
			other = cmp.Or(m.Natives[d], usual)
		}
		m.profile.usual = append(m.profile.usual, m.lookUp(file, d, usual))
		m.profile.other = append(m.profile.other, m.lookUp(file, d, other))
	}
	m.useCachedRates()
	return m.openCluster(cmp.Or(file, &model.Profile{}).Cluster)
}

// lookUp returns what a profile knows of the d-th device, on one of its back ends.
func (m *Machine) lookUp(file *model.Profile, d int, on *device.Device) model.Calibration {
	described := &m.Described[d]
	info := on.Info
	id := model.Identity{Name: described.Name, Node: described.Node, Platform: info.Platform, Driver: info.Driver}
	guess := model.Device{
		Type: model.DeviceType(info.Type), ComputeUnits: info.ComputeUnits, ClockMHz: info.ClockMHz,
		Vendor: info.Vendor, UnifiedMemory: info.UnifiedMemory, HostMemory: described.HostMemory,
		HostCores: min(cmp.Or(m.Options.Threads, runtime.NumCPU()), runtime.NumCPU()),
	}
	if on.IsNative() {
		id.Name = info.Name // the same with any driver, or none
		guess.Lanes = toolchain.Lanes()
	}
	if m.Options.Reproducible { // the split must not depend on a limit on threads
		guess.ComputeUnits = info.AllUnits
		guess.HostCores = 0
	}
	return file.Describe(id, guess)
}

// Calibrations returns what the model knows of each device on its usual back end.
func (m *Machine) Calibrations() []model.Calibration { return m.profile.usual }

// Calibration returns what the model knows of the d-th device, on one of its back ends.
func (m *Machine) Calibration(d int, on *device.Device) model.Calibration {
	usual := &m.profile.usual[d]
	if on == m.Usual(d) {
		return *usual
	}
	other := m.profile.other[d]
	other.Topology = usual.Topology
	other.Place = usual.Place
	return other
}
