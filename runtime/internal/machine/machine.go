// Package machine opens the devices of a context: which ones, on which back ends, and what is
// known of their speeds and links.
package machine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/drivers"
	"github.com/hpart/hpart/runtime/internal/telemetry"
)

// Options are the context's options of the same names.
type Options struct {
	Devices, InPlace, Nodes, CacheDir string
	CPU                               Pin
	Threads                           int
	PoolBytes, ManagedBytes           int64
	Peers, WaitForBuilds              bool
	Discrete, Reference, Reproducible bool
	// Adopted is the device of the caller's own queue, or nil.
	Adopted *opencl.DeviceInfo
}

// A Machine is a context's devices. Its slices have an entry for each.
type Machine struct {
	Options Options
	// Log is nil until the owner sets it.
	Log *telemetry.Log

	Described []Description
	// Devices are on their drivers, if they have any. Natives has each on its native back end, or nil.
	Devices, Natives []*device.Device
	Builder          *native.Builder

	// addedCPU is the position of a CPU that a split need not reach, or -1.
	addedCPU   int
	profile    profile
	cluster    cluster
	subDevices subDevices
	unattended unattended
}

const maxPoolBytes = 4 << 30

// Open finds the devices that the options ask for. None is prepared before a launch uses it.
func Open(o Options) (*Machine, error) {
	m := &Machine{Options: o, Builder: native.NewBuilder(o.nativeFolder())}
	for _, step := range []func() error{m.connect, m.openDevices, m.openProfile} {
		if err := step(); err != nil {
			m.Close()
			return nil, err
		}
	}
	return m, nil
}

// Close frees the devices, none of which may be in use.
func (m *Machine) Close() {
	m.unattended.close()
	m.subDevices.close()
	for _, d := range m.Devices {
		d.Close()
	}
}

func (m *Machine) openDevices() error {
	o := &m.Options
	all, err := List()
	if err != nil {
		return err
	}
	numbers, err := Pick(all, cmp.Or(o.Devices, "all"))
	if err != nil {
		return errors.Join(err, errors.Join(drivers.Problems()...))
	}
	for _, number := range withoutDuplicates(numbers, o.Devices, all) {
		m.Described = append(m.Described, all[number])
	}
	var exempt []int
	if o.InPlace != "" {
		exempt, err = Pick(m.Described, o.InPlace)
		if err != nil {
			return fmt.Errorf("in-place devices: %w", err)
		}
	}
	for d := range m.Described {
		if err := m.openDevice(&m.Described[d], o.Discrete && !slices.Contains(exempt, d)); err != nil {
			return err
		}
	}
	m.findAddedCPU()
	return nil
}

func (m *Machine) openDevice(described *Description, discrete bool) error {
	o := &m.Options
	info, err := o.pinBackend(described.Listed)
	if err != nil {
		return err
	}
	cache := o.programCache()
	d := device.New(info, cmp.Or(o.PoolBytes, min(info.Memory/4, maxPoolBytes)))
	d.Poison = discrete
	d.InPlace = !discrete && !o.Reference && (d.IsNative() || d.SharesMemory(cache))
	d.HostAccess, err = m.hostAccess(d)
	if err != nil {
		return err
	}
	if !info.CachesBuilds {
		d.Cache = cache
	}
	described.HostMemory = d.InPlace
	described.ComputeUnits = info.ComputeUnits
	m.Devices = append(m.Devices, d)
	m.Natives = append(m.Natives, m.openNative(d, described))
	return nil
}

// hostAccess says which of the host's memory the kernels of the next device may address.
func (m *Machine) hostAccess(d *device.Device) (device.HostAccess, error) {
	wanted, err := env.Switch("HPART_ZERO_COPY", d.Info.HasHostBuffers())
	if err != nil {
		return 0, err
	}
	able := wanted && !d.IsNative() && (d.Info.HasHostBuffers() || d.SharesMemory(m.Options.programCache()))
	switch {
	case !able || d.InPlace || m.Options.Reference:
		return device.NoHostAccess, nil
	case slices.ContainsFunc(m.Devices, func(earlier *device.Device) bool { return !earlier.InPlace }):
		return device.StagingAccess, nil // the caller's memory is pinned for that one
	}
	return device.PinnedAccess, nil
}

// Capacity returns the most managed memory that a device may hold.
func (m *Machine) Capacity(d int) int64 {
	memory := m.Devices[d].Info.Memory
	return min(cmp.Or(m.Options.ManagedBytes, memory/4*3), memory)
}

// findAddedCPU notes where the CPU that no driver lists stands among the devices, if a split
// that was written for the drivers' devices alone can be told from one for all.
func (m *Machine) findAddedCPU() {
	m.addedCPU = slices.IndexFunc(m.Described, func(d Description) bool { return device.DescribesNative(d.Listed) })
	if m.addedCPU != len(m.Described)-1 && !strings.Contains(strings.ToLower(m.Options.Devices), "local") {
		m.addedCPU = -1
	}
}

// FullSplit returns a copy of a split, with nothing for an added CPU that it does not reach.
func (m *Machine) FullSplit(split []float64) []float64 {
	if m.addedCPU >= 0 && len(split) > 0 && len(split) == len(m.Devices)-1 {
		return slices.Concat(split[:m.addedCPU], []float64{0}, split[m.addedCPU:])
	}
	return slices.Clone(split)
}

// NoDevice returns the error for when each device has a reason not to take part.
func (m *Machine) NoDevice(reasons []string) error {
	var text strings.Builder
	for d, reason := range reasons {
		if first := slices.Index(reasons, reason); first < d && strings.Contains(reason, "\n") {
			reason = fmt.Sprintf("the same as device %d", m.Described[first].Number)
		}
		fmt.Fprintf(&text, "\n  device %d (%s): %s", m.Described[d].Number, m.Described[d].Name, reason)
	}
	// A driver that is not listed might have run it.
	return errors.Join(fmt.Errorf("no device can run it:%s", text.String()), errors.Join(drivers.Problems()...))
}

// CacheFolder returns the folder of the cache that has a name, or "" if there is no cache.
func (o *Options) CacheFolder(name string) string {
	switch o.CacheDir {
	case "off":
		return ""
	case "":
		dir, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		return filepath.Join(dir, "hpart", name)
	}
	return filepath.Join(o.CacheDir, name)
}

func (o *Options) nativeFolder() string {
	folder := o.CacheFolder("native")
	if folder == "" && o.CacheDir != "off" {
		return native.SpareFolder()
	}
	return folder
}

func (o *Options) programCache() *device.Cache {
	switch folder := o.CacheFolder("programs"); {
	case folder == "":
		return nil
	case o.CacheDir == "":
		return &device.Cache{Dir: folder}
	}
	return &device.Cache{Dir: o.CacheDir}
}
