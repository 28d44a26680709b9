// Package drivers starts the process's OpenCL drivers, with its nodes, and lists their devices.
package drivers

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hpart/hpart/internal/nodelist"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/remote"
	"github.com/hpart/hpart/runtime/internal/remote/guard"
)

// process is the process's use of OpenCL. Drivers look for devices only once, so
// the first use also settles the nodes.
var process struct {
	sync.Mutex
	started bool
	nodes   remote.Settings
	devices []*opencl.DeviceInfo
	err     error
}

// List returns the process's devices: this machine's, and then the nodes'.
func List() ([]*opencl.DeviceInfo, error) {
	process.Lock()
	defer process.Unlock()
	if !process.started {
		settings, err := remote.ReadSettings("", false)
		if err == nil {
			err = start(settings)
		}
		if err != nil {
			return nil, err
		}
	}
	return process.devices, process.err
}

// UseNodes starts the drivers with these nodes, or checks that they were. It reports
// whether the process has any, and whether they are peers.
func UseNodes(s remote.Settings) (some, peers bool, err error) {
	process.Lock()
	defer process.Unlock()
	switch {
	case !process.started:
		err = start(s)
	case len(s.Specs) > 0 && (!nodelist.Equal(s.Specs, process.nodes.Specs) || s.Peers && !process.nodes.Peers):
		err = errors.New("a process's nodes are settled when it first uses OpenCL, and these differ: name them in the first context, or in HPART_NODES")
	}
	return len(process.nodes.Specs) > 0, process.nodes.Peers, err
}

// start returns an error only if nothing has been started, so that it can be
// tried again. A later failure stays in process.err.
func start(s remote.Settings) error {
	nodes, err := remote.Dial(s.Specs, s.Peers, s.Timeout)
	if err != nil {
		return err
	}
	process.started = true
	process.nodes = s
	if len(nodes) > 0 {
		process.devices, process.err = findDevicesWith(nodes, s.Peers)
	} else {
		process.devices, process.err = findLocalDevices()
	}
	return nil
}

// findLocalDevices fails only if there is neither a driver's device nor native code.
func findLocalDevices() ([]*opencl.DeviceInfo, error) {
	devices, err := opencl.Devices()
	devices = withHostCPU(devices)
	if len(devices) == 0 {
		return nil, noDevice(err)
	}
	return devices, nil
}

// findDevicesWith starts the drivers so that they connect to the nodes. It lists this machine's devices first.
func findDevicesWith(nodes []*remote.Node, peers bool) ([]*opencl.DeviceInfo, error) {
	load := func() { _, _ = opencl.Devices() } // it keeps its answer
	if err := remote.Start(nodes, peers, load); err != nil {
		return nil, err
	}
	// If there are no devices, Attach says why, unless that is for lack of the OpenCL library.
	devices, listErr := opencl.Devices()
	if err := guard.Attach(nodes, devices); err != nil {
		remote.Drop(nodes)
		if listErr != nil && remote.Last(nodes) == nil {
			return nil, fmt.Errorf("%w: %w; %w", ErrNoDevice, listErr, remote.ErrNoEngine)
		}
		return nil, err
	}
	var local, distant []*opencl.DeviceInfo
	for _, d := range devices {
		if d.Node() == "" {
			local = append(local, d)
		} else {
			distant = append(distant, d)
		}
	}
	return withHostCPU(slices.Concat(local, distant)), nil
}

// IsHostCPU reports whether a device is the processor that this process runs on.
func IsHostCPU(info *opencl.DeviceInfo) bool { return device.MayShareMemory(info) && info.Node() == "" }

// withHostCPU adds the CPU after the drivers' devices, unless it is among them. Under the
// oclgrind command, which is there to see every launch, it adds nothing.
func withHostCPU(devices []*opencl.DeviceInfo) []*opencl.DeviceInfo {
	if native.Unsupported != nil || slices.ContainsFunc(devices, IsHostCPU) || opencl.Preloaded() != "" {
		return devices
	}
	return append(slices.Clip(devices), device.NativeInfo())
}
