package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/nodelist"
	"github.com/hpart/hpart/internal/quantity"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/remote"
)

// drivers is the process's use of OpenCL. Drivers look for devices only once, so
// the first use also settles the nodes.
var drivers struct {
	sync.Mutex
	started bool
	nodes   nodeSettings
	devices []*opencl.Device
	err     error
}

type nodeSettings struct {
	specs   []nodelist.Spec
	peers   bool
	timeout time.Duration
}

// defaultTimeout outlasts the three seconds for which pocld answers nobody when
// one of its callers has left.
const defaultTimeout = 5 * time.Second

// readNodeSettings takes from the environment what is not given.
func readNodeSettings(list string, peers bool) (s nodeSettings, err error) {
	s = nodeSettings{peers: peers, timeout: defaultTimeout}
	list = cmp.Or(list, os.Getenv("HPART_NODES"), remote.Inherited())
	if env.IsOff(list) {
		return s, nil
	}
	if env.IsOn(list) {
		return s, fmt.Errorf("%q does not say which nodes: list them, as ssh://node1,ssh://node2, or write off", list)
	}
	s.specs, err = nodelist.Parse(list)
	if err != nil || len(s.specs) == 0 {
		return s, err
	}
	var timeout time.Duration
	err = cmp.Or(env.Fill(&s.peers, "HPART_PEERS", quantity.Switch), env.Fill(&timeout, "HPART_NODE_TIMEOUT", parseNodeTimeout))
	s.timeout = cmp.Or(timeout, defaultTimeout)
	return s, err
}

func parseNodeTimeout(text string) (time.Duration, error) {
	timeout, err := quantity.Duration(text)
	if err != nil || timeout < time.Second || timeout > 24*time.Hour {
		return 0, fmt.Errorf("%q is not a time from 1s to 24h", text)
	}
	return timeout, nil
}

// listDevices returns the process's devices: this machine's, and then the nodes'.
func listDevices() ([]*opencl.Device, error) {
	drivers.Lock()
	defer drivers.Unlock()
	if !drivers.started {
		settings, err := readNodeSettings("", false)
		if err == nil {
			err = startDrivers(settings)
		}
		if err != nil {
			return nil, err
		}
	}
	return drivers.devices, drivers.err
}

// useNodes starts the drivers with these nodes, or checks that they were. It reports
// whether the process has any, and whether they are peers.
func useNodes(s nodeSettings) (some, peers bool, err error) {
	drivers.Lock()
	defer drivers.Unlock()
	switch {
	case !drivers.started:
		err = startDrivers(s)
	case len(s.specs) > 0 && (!nodelist.Equal(s.specs, drivers.nodes.specs) || s.peers && !drivers.nodes.peers):
		err = errors.New("a process's nodes are settled when it first uses OpenCL, and these differ: name them in the first context, or in HPART_NODES")
	}
	return len(drivers.nodes.specs) > 0, drivers.nodes.peers, err
}

// startDrivers returns an error only if nothing has been started, so that it can be
// tried again. A later failure stays in drivers.err.
func startDrivers(s nodeSettings) error {
	nodes, err := remote.Dial(s.specs, s.peers, s.timeout)
	if err != nil {
		return err
	}
	drivers.started, drivers.nodes = true, s
	if len(nodes) > 0 {
		drivers.devices, drivers.err = findDevicesWith(nodes, s.peers)
	} else if drivers.devices, err = opencl.Devices(); err != nil {
		drivers.err = noDevice(err)
	}
	if drivers.err == nil || len(nodes) == 0 {
		drivers.devices = withHostCPU(drivers.devices)
	}
	if len(drivers.devices) > 0 {
		drivers.err = nil
	}
	return nil
}

func findDevicesWith(nodes []*remote.Node, peers bool) ([]*opencl.Device, error) {
	if err := remote.Start(nodes, peers, func() { _, _ = opencl.Devices() }); err != nil { // it keeps its answer
		return nil, err
	}
	// Attach says why there are none, if it is not for lack of the library.
	devices, listErr := opencl.Devices()
	if err := opencl.Attach(nodes, devices); err != nil {
		remote.Drop(nodes)
		if listErr != nil && remote.Last(nodes) == nil {
			return nil, fmt.Errorf("%w: %w; %w", ErrNoDevice, listErr, remote.ErrNoEngine)
		}
		return nil, err
	}
	var local, remote []*opencl.Device
	for _, d := range devices {
		if d.Node() == "" {
			local = append(local, d)
		} else {
			remote = append(remote, d)
		}
	}
	return slices.Concat(local, remote), nil
}
