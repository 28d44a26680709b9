package sweep

import (
	"os"
	"runtime"
	"strings"

	hpart "github.com/hpart/hpart/runtime"
)

// describeMachine describes this host with the given devices.
func describeMachine(devices []hpart.Device) *Machine {
	m := &Machine{
		CPU:   fileField("/proc/cpuinfo", "model name", ":", runtime.GOARCH),
		Cores: runtime.NumCPU(),
		OS:    fileField("/etc/os-release", "PRETTY_NAME", "=", runtime.GOOS),
	}
	for _, d := range devices {
		m.Devices = append(m.Devices, Device{
			Name: d.Name, Type: d.Type, Platform: d.Platform, Driver: d.Driver,
			ComputeUnits: d.ComputeUnits, ClockMHz: d.ClockMHz, MemoryBytes: d.Memory, InPlace: d.HostMemory,
		})
	}
	return m
}

// fileField returns the value of the first line "key separator value" of a file
// that not every system has.
func fileField(path, key, separator, fallback string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, separator); strings.TrimSpace(name) == key {
			return strings.Trim(value, "\" \t\n")
		}
	}
	return fallback
}
