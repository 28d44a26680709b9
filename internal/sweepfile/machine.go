package sweepfile

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/hpart/hpart/model"
)

// A Machine is a host and the devices that a sweep used.
type Machine struct {
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"`
	OS    string `json:"os"`
	// Build is the version of hpart that measured.
	Build   string   `json:"build,omitempty"`
	Devices []Device `json:"devices"`
}

// A Device is one OpenCL device as the model saw it, with its rates if the
// machine had been calibrated.
type Device struct {
	model.Identity
	model.Device
	MemoryBytes int64 `json:"memory_bytes"`
}

// ID is the same for like machines, whose rows can be pooled: those with the same
// processor and number of cores, and the same devices and drivers in the same order.
func (m *Machine) ID() string {
	parts := []string{fmt.Sprintf("%d x %s", m.Cores, m.CPU)}
	for _, d := range m.Devices {
		part := fmt.Sprintf("%s (%d units, driver %s", d.Name, d.ComputeUnits, d.Driver)
		if d.Lanes > 0 {
			part += fmt.Sprintf(", %d lanes", d.Lanes)
		}
		if d.Node != "" {
			part += ", on " + d.Node
		}
		if d.HostMemory {
			part += ", in place"
		}
		parts = append(parts, part+")")
	}
	return strings.Join(parts, "; ")
}

// Host describes this host with the given devices.
func Host(devices []Device) Machine {
	m := Machine{
		CPU:     cmp.Or(systemField("/proc/cpuinfo", "model name", ":"), runtime.GOARCH),
		Cores:   runtime.NumCPU(),
		OS:      cmp.Or(systemField("/etc/os-release", "PRETTY_NAME", "="), runtime.GOOS),
		Devices: devices,
	}
	for _, d := range devices {
		m.Cores = cmp.Or(d.HostCores, m.Cores)
	}
	return m
}

// systemField returns the value of the first line "key separator value" of a file
// that not every system has.
func systemField(path, key, separator string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, separator)
		if strings.TrimSpace(name) == key {
			return strings.Trim(value, "\" \t\n")
		}
	}
	return ""
}
