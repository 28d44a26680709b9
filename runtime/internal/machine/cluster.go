package machine

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/drivers"
	"github.com/hpart/hpart/runtime/internal/remote"
)

// A cluster is what a context knows of other nodes.
type cluster struct {
	// peers says that nodes copy to each other without the host.
	peers    bool
	measured *model.Cluster
	// platform has each of the context's devices, under its name in places. Both
	// are nil unless one of them is on another node, or a file describes them.
	platform *cost.Platform
	places   []string
}

// platformVariable names a platform file. It can say what calibration cannot find out,
// such as which GPUs share a PCIe switch, or which nodes a rack.
const platformVariable = "HPART_PLATFORM"

// connect reaches the nodes, before any device is opened.
func (m *Machine) connect() error {
	settings, err := remote.ReadSettings(m.Options.Nodes, m.Options.Peers)
	if err != nil {
		return err
	}
	some, peers, err := drivers.UseNodes(settings)
	m.cluster.peers = peers
	if some && len(settings.Specs) == 0 && m.Options.Devices == "" {
		m.Options.Devices = "local" // the nodes are another context's
	}
	return err
}

// Peers reports whether the nodes copy straight to each other.
func (m *Machine) Peers() bool { return m.cluster.peers }

// openCluster tells the model how the nodes are reached, once the profile is open.
func (m *Machine) openCluster(measured *model.Cluster) (err error) {
	c := &m.cluster
	c.measured = measured
	if os.Getenv(platformVariable) == "" && !slices.ContainsFunc(m.Described, func(d Description) bool { return d.Node != "" }) {
		return nil
	}
	c.platform, c.places, err = m.Platform()
	if err != nil {
		return err
	}
	for d := range m.profile.usual {
		m.profile.usual[d].Topology = c.platform
		m.profile.usual[d].Place = c.places[d]
	}
	return nil
}

// Platform returns the devices and their links as the cost model sees them, and each device's name there.
func (m *Machine) Platform() (*cost.Platform, []string, error) {
	c := &m.cluster
	if c.platform != nil {
		return c.platform, c.places, nil
	}
	var numbers []int
	for _, d := range m.Described {
		numbers = append(numbers, d.Number)
	}
	measured, names, err := c.measured.Platform(m.profile.usual, numbers, c.peers)
	if err != nil {
		return nil, nil, err
	}
	path, err := env.File(platformVariable)
	if err != nil || path == "" {
		return measured, names, err
	}
	given, err := cost.LoadPlatform(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", platformVariable, err)
	}
	for d := range names {
		name := m.nameIn(given, d, names[d])
		if name == "" {
			return nil, nil, fmt.Errorf("%s: %s has no device %s, which is %s; `hpart calibrate --platform FILE` writes a file to start from",
				platformVariable, path, names[d], m.Described[d].Name)
		}
		names[d] = name
		_, up := given.Route(cost.Host, name)
		_, down := given.Route(name, cost.Host)
		if err := cmp.Or(up, down); err != nil {
			return nil, nil, fmt.Errorf("%s: %s: %w", platformVariable, path, err)
		}
	}
	return given, names, nil
}

// nameIn returns what a file calls the d-th device, or "". A device's own name depends on
// whether its node has others in use, and on whether it is in use twice; and the file may have
// been written for another choice of devices.
func (m *Machine) nameIn(given *cost.Platform, d int, own string) string {
	described := &m.Described[d]
	names := []string{own, fmt.Sprint(described.Type, described.Number)}
	isNeighbour := func(other Description) bool { return other.Node == described.Node && other.Number != described.Number }
	if !slices.ContainsFunc(m.Described, isNeighbour) {
		// An error would have been that of the whole context too.
		_, alone, _ := m.cluster.measured.Platform(m.profile.usual[d:d+1], []int{described.Number}, m.cluster.peers)
		names = append(names, alone...)
	}
	for _, name := range names {
		if place := given.Place(name); place != nil && place.Kind == cost.Device {
			return name
		}
	}
	return ""
}
