package opencl

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/internal/icd"

	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/remote"
)

// A site is what is lost as one: a node, or all nodes if they are peers.
type site struct {
	*remote.Health
	nodes []*remoteNode
	// status is what its calls return once it is lost.
	status uintptr
	// context lasts as long as the process. PoCL makes and frees contexts under a
	// lock of its own, which a lost node would never give back.
	context Context

	// waiting and building count calls under way; polls counts all that asked about an event.
	waiting, building, polls atomic.Int64
	queues                   queuePool
	transfers                transfers
}

type remoteNode struct {
	*remote.Node
	site    *site
	devices []uintptr
	// explained counts the refusals that a call has returned as its error.
	explained atomic.Int64
}

// A cluster is the nodes of this process.
type cluster struct {
	sites   []*site
	devices map[uintptr]*remoteNode
	kinds   map[uintptr]callKind
	// Functions that only remote calls need:
	retainEvent, getImageInfo uintptr

	mu     sync.Mutex
	owners map[uintptr]owner
}

// An owner is the site of an object, and the references that this process holds.
type owner struct {
	site       *site
	references int
}

var attached atomic.Pointer[cluster]

// firstLostStatus and those below it are outside OpenCL's range.
const firstLostStatus = -100_000

// lostError returns the cause behind a status of a lost site, or nil for any other.
func lostError(status int32) error {
	if c, i := attached.Load(), int(firstLostStatus-status); c != nil && i >= 0 && i < len(c.sites) {
		return c.sites[i].Err()
	}
	return nil
}

// Node returns the name of the device's node, or "" if it is in this machine.
func (d *DeviceInfo) Node() string {
	if n := d.node(); n != nil {
		return n.Name()
	}
	return ""
}

// Health tells when the device's node is lost. It is nil for a device in this machine.
func (d *DeviceInfo) Health() *remote.Health {
	if n := d.node(); n != nil {
		return n.Health
	}
	return nil
}

func (d *DeviceInfo) node() *remoteNode {
	if c := attached.Load(); c != nil {
		return c.devices[d.id]
	}
	return nil
}

// Remote reports whether the context's devices are on other nodes.
func (c Context) Remote() bool {
	nodes := attached.Load()
	return nodes != nil && nodes.siteOf(uintptr(c)) != nil
}

// Attach finds the nodes' devices among those listed, and from then on guards every
// call that concerns them. It may be called once.
func Attach(nodes []*remote.Node, devices []*DeviceInfo) error {
	c := &cluster{devices: map[uintptr]*remoteNode{}, owners: map[uintptr]owner{}}
	if err := c.findFunctions(); err != nil {
		return err
	}
	var ids []uintptr // in the order of the list of nodes
	for _, d := range devices {
		if d.Remote {
			if !strings.Contains(d.PlatformVersion, "PoCL 6.0") { // its replies are read as that version's
				return fmt.Errorf("the driver is %s, and %w", d.PlatformVersion, remote.ErrNoEngine)
			}
			ids = append(ids, d.id)
		}
	}
	for _, n := range nodes {
		if len(ids) < len(n.Devices) {
			return missingDevice(nodes)
		}
		if len(c.sites) == 0 || c.sites[len(c.sites)-1].Health != n.Health {
			c.sites = append(c.sites, &site{Health: n.Health, status: uintptr(uint32(firstLostStatus - int32(len(c.sites))))})
		}
		s := c.sites[len(c.sites)-1]
		r := &remoteNode{Node: n, site: s, devices: ids[:len(n.Devices)]}
		s.nodes, ids = append(s.nodes, r), ids[len(n.Devices):]
		for _, id := range r.devices {
			c.devices[id] = r
		}
	}
	for _, s := range c.sites {
		if err := s.open(); err != nil {
			return err
		}
		c.owners[uintptr(s.context)] = owner{s, 1}
	}
	attached.Store(c)
	return nil
}

// missingDevice explains a failed start: PoCL lists no device at all if one fails,
// and stops at that one.
func missingDevice(nodes []*remote.Node) error {
	if n := remote.Last(nodes); n != nil {
		return fmt.Errorf("node %s has not all of the devices %v, or its pocld is not version 6.0", n.Name(), n.Devices)
	}
	return fmt.Errorf("%w; they must also be named before the program's first use of OpenCL", remote.ErrNoEngine)
}

// open makes the site's context, and starts watching its nodes.
func (s *site) open() error {
	var ids []uintptr
	for _, n := range s.nodes {
		ids = append(ids, n.devices...)
		go n.watch()
	}
	s.building.Add(1) // there is no context to ask with
	defer s.building.Add(-1)
	status := address.Stable[int32](1)
	handle, ok := s.run(api.createContext, []uintptr{0, uintptr(len(ids)), address.Of(ids), 0, 0, address.Of(status)}, ids, status)
	if !ok {
		return s.Err()
	}
	if err := check("clCreateContext", uintptr(status[0])); err != nil {
		return errors.Join(fmt.Errorf("node %s cannot be used", s.nodes[0].Name()), err)
	}
	s.context = Context(handle)
	return nil
}

// direct calls a function of the engine with no guard.
//
//go:uintptrescapes
func direct(function uintptr, args ...uintptr) uintptr {
	return icd.Call(function, args...)
}
