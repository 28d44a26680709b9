package sweep

import (
	"cmp"
	"os"
	"runtime"
	"strings"

	hpart "github.com/hpart/hpart/runtime"
)

// describeMachine describes this host with the context's devices.
func describeMachine(ctx *hpart.Context) *Machine {
	m := &Machine{
		CPU:   fileField("/proc/cpuinfo", "model name", ":", runtime.GOARCH),
		Cores: runtime.NumCPU(),
		OS:    fileField("/etc/os-release", "PRETTY_NAME", "=", runtime.GOOS),
	}
	devices := ctx.Devices()
	for i, d := range ctx.ModelDevices() {
		m.Devices = append(m.Devices, Device{d.Identity, d.Device, devices[i].Memory})
		m.Cores = cmp.Or(d.HostCores, m.Cores)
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
