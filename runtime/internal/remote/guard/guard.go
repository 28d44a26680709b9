// Package guard keeps calls of PoCL-Remote from outliving their nodes.
//
// Any call on an object of another node may wait for that node, and PoCL waits for ever. The
// guard makes such a call on a goroutine of its own, and leaves it behind if the node is lost.
// The caller then gets a status that names the node, as do all later calls. The guard learns
// whose each object is from the calls that create objects.
//
// Invariant: a call that was left behind writes no memory of its caller's. The call's results
// go to memory of the guard's, and so does the data of its transfers. It may look at its events
// at any later time, so it has its own list of them, and no object on a lost node is freed.
package guard

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/remote"
)

// A guard is the opencl.Interceptor for the nodes of this process.
type guard struct {
	domains []*domain
	// devices has the node of each cl_device_id.
	devices map[uintptr]*node
	kinds   map[uintptr]callKind

	mu      sync.Mutex
	objects map[uintptr]object
}

// An object is what the guard knows of a handle.
type object struct {
	domain *domain
	// references counts those that this process holds.
	references int
}

// A domain is what is lost as one: a node, or all nodes if they are peers.
type domain struct {
	*remote.Health
	nodes []*node
	// lostStatus is what the domain's calls return once it is lost.
	lostStatus uintptr
	// context lasts as long as the process. PoCL makes and frees contexts under a
	// lock of its own, which a lost node would never give back.
	context uintptr

	// waiting and building count calls under way; polls counts all that asked about an event.
	waiting, building, polls atomic.Int64
	queues                   queuePool
	transfers                transfers
}

type node struct {
	*remote.Node
	domain  *domain
	devices []uintptr
	// explained counts the node's refusals that a call has returned as its error.
	explained atomic.Int64
}

// firstLostStatus is the lostStatus of the first domain. The others' count down from it, all
// outside OpenCL's range.
const firstLostStatus = -100_000

// Attach finds the nodes' devices among those listed, and from then on guards every
// call that concerns them. It may be called once.
func Attach(nodes []*remote.Node, devices []*opencl.DeviceInfo) error {
	g := &guard{devices: map[uintptr]*node{}, kinds: map[uintptr]callKind{}, objects: map[uintptr]object{}}
	if err := g.findFunctions(); err != nil {
		return err
	}
	ids, err := remoteIDs(devices)
	if err != nil {
		return err
	}
	for _, n := range nodes {
		count := len(n.Devices)
		if len(ids) < count {
			return missingDevice(nodes)
		}
		g.addNode(n, ids[:count])
		ids = ids[count:]
	}
	for _, d := range g.domains {
		if err := d.open(); err != nil {
			return err
		}
		g.count(d, d.context, 1)
	}
	opencl.Intercept(g)
	return nil
}

// remoteIDs returns the devices that are on nodes, which PoCL lists in the order of the nodes.
func remoteIDs(devices []*opencl.DeviceInfo) (ids []uintptr, err error) {
	for _, d := range devices {
		if !d.Remote {
			continue
		}
		if !strings.Contains(d.PlatformVersion, "PoCL 6.0") { // its replies are read as that version's
			return nil, fmt.Errorf("the driver is %s, and %w", d.PlatformVersion, remote.ErrNoEngine)
		}
		ids = append(ids, d.ID())
	}
	return ids, nil
}

func (g *guard) addNode(connection *remote.Node, devices []uintptr) {
	count := len(g.domains)
	if count == 0 || g.domains[count-1].Health != connection.Health {
		status := int32(firstLostStatus - count)
		g.domains = append(g.domains, &domain{Health: connection.Health, lostStatus: uintptr(uint32(status))})
	}
	d := g.domains[len(g.domains)-1]
	n := &node{Node: connection, domain: d, devices: devices}
	d.nodes = append(d.nodes, n)
	for _, id := range devices {
		g.devices[id] = n
	}
}

// missingDevice explains a failed start: PoCL lists no device at all if one fails,
// and stops at that one.
func missingDevice(nodes []*remote.Node) error {
	if n := remote.Last(nodes); n != nil {
		return fmt.Errorf("node %s has not all of the devices %v, or its pocld is not version 6.0", n.Name(), n.Devices)
	}
	return fmt.Errorf("%w; they must also be named before the program's first use of OpenCL", remote.ErrNoEngine)
}

// open makes the domain's context, and starts watching its nodes.
func (d *domain) open() error {
	var ids []uintptr
	for _, n := range d.nodes {
		ids = append(ids, n.devices...)
		go n.watch()
	}
	d.building.Add(1) // keeps the watchers from asking the session, for which they need the context
	defer d.building.Add(-1)
	status := address.Stable[int32](1)
	context, ok := d.run(api.createContext, []uintptr{0, uintptr(len(ids)), address.Of(ids), 0, 0, address.Of(status)}, ids, status)
	if !ok {
		return d.Err()
	}
	if status[0] != 0 {
		return errors.Join(fmt.Errorf("node %s cannot be used", d.nodes[0].Name()), &opencl.Error{Call: "clCreateContext", Status: status[0]})
	}
	d.context = context
	return nil
}

func (g *guard) Node(device uintptr) opencl.Node {
	if n := g.devices[device]; n != nil {
		return n
	}
	return nil
}

func (g *guard) Owns(handle uintptr) bool { return g.domainOf(handle) != nil }

func (g *guard) StatusError(status int32) error {
	i := firstLostStatus - int(status)
	if i < 0 || i >= len(g.domains) {
		return nil
	}
	return g.domains[i].Err()
}

func (g *guard) domainOf(handle uintptr) *domain {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.objects[handle].domain
}

// count changes the references to an object, and returns how many are left. With
// none, the object's address is free to become that of another device's object.
func (g *guard) count(d *domain, handle uintptr, change int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	references := g.objects[handle].references + change
	if references > 0 {
		g.objects[handle] = object{d, references}
	} else {
		delete(g.objects, handle)
	}
	return references
}
