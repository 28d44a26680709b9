package hpart

import (
	"os"
	"slices"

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

// openCluster connects to the nodes, before any device is opened.
func (e *engine) openCluster() error {
	settings, err := remote.ReadSettings(e.options.Nodes, e.options.Peers)
	if err != nil {
		return err
	}
	some, peers, err := drivers.UseNodes(settings)
	if e.cluster.peers = peers; some && len(settings.Specs) == 0 && e.options.Devices == "" {
		e.options.Devices = "local" // the nodes are another context's
	}
	return err
}

// openNetwork tells the model how the nodes are reached, once the profile is open.
func (e *engine) openNetwork(measured *model.Cluster) (err error) {
	e.cluster.measured = measured
	if os.Getenv(platformVariable) == "" && !slices.ContainsFunc(e.described, func(d Device) bool { return d.Node != "" }) {
		return nil
	}
	c := &e.cluster
	if c.platform, c.places, err = e.platform(); err != nil {
		return err
	}
	for d := range e.profile.devices {
		e.profile.devices[d].Topology, e.profile.devices[d].Place = c.platform, c.places[d]
	}
	return nil
}

// exchangeExpr returns, roughly, an exchange in which each of some places sends as many
// bytes as it gets: through the host, or among peers, half to each of two neighbours.
func exchangeExpr(platform *cost.Platform, places []string, bytes []int64) cost.Expr {
	var out, in []cost.Expr
	for i, name := range places {
		place, size := platform.Place(name), float64(bytes[i])
		if place.Via != "" || len(places) == 1 {
			out, in = append(out, cost.Send(name, cost.Host, size)), append(in, cost.Send(cost.Host, name, size))
			continue
		}
		var sends []cost.Expr
		neighbours := min(len(places)-1, 2)
		for _, step := range []int{1, len(places) - 1}[:neighbours] {
			sends = append(sends, cost.Send(name, places[(i+step)%len(places)], size/float64(neighbours)))
		}
		out = append(out, cost.Seq(cost.Compute(name, place.Pack*float64(neighbours)), cost.Par(sends...)))
	}
	return cost.Seq(cost.Par(out...), cost.Par(in...))
}

// Platform returns the context's devices and their links as the cost model sees
// them, and each device's name there.
func (c *Context) Platform() (*cost.Platform, []string, error) {
	e, err := c.enter()
	if err != nil {
		return nil, nil, err
	}
	defer e.leave()
	return e.platform()
}

// Peers reports whether the context's nodes copy straight to each other.
func (c *Context) Peers() bool { return c != nil && c.engine != nil && c.engine.cluster.peers }
