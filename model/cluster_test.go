package model

import (
	"math"
	"testing"

	"github.com/hpart/hpart/model/cost"
)

// timedLink has an overhead of a millisecond.
func timedLink(node string, rate float64) NodeLink {
	timings := []cost.Sample{{Bytes: 1e3, Tau: 1, Seconds: 1e-3 + 1e3/rate}, {Bytes: 1e6, Tau: 1, Seconds: 1e-3 + 1e6/rate}}
	return NodeLink{Node: node, Up: timings, Down: timings}
}

func TestClusterPlatform(t *testing.T) {
	var none *Profile
	on := func(node string) Calibration {
		return none.Describe(Identity{Node: node}, Device{Type: CPU, HostMemory: node == ""})
	}
	devices := []Calibration{on(""), on("a"), on("b:7000"), on("b:7000"), on("new")}
	cluster := &Cluster{Links: []NodeLink{timedLink("a", 2e8), timedLink("b:7000", 2e8)}, Up: 2.5e8, Down: 2.5e8, Exchange: 2e-3}
	for _, peers := range []bool{false, true} {
		platform, names, err := cluster.Platform(devices, []int{0, 1, 2, 3, 4}, peers)
		if err != nil {
			t.Fatal(err)
		}
		if platform, err = cost.ParsePlatform("written", []byte(platform.String())); err != nil {
			t.Fatal(err)
		}
		up := func(d int) cost.Expr { return cost.Send(cost.Host, names[d], 1e9) }
		across := 10.0
		if peers {
			across = 5
		}
		if pack := platform.Place(names[1]).Pack; (pack == cluster.Exchange) != peers {
			t.Errorf("with peers %v, a halo takes %g s to pack", peers, pack)
		}
		for what, c := range map[string]struct {
			expr    cost.Expr
			seconds float64
		}{
			"the host's own CPU":            {up(0), 0},
			"a node":                        {up(1), 5},
			"a node that was not measured":  {up(4), 10},
			"two nodes, behind one link":    {cost.Par(up(1), up(2)), 8},
			"two devices of one node":       {cost.Par(up(2), up(3)), 10},
			"from one node to another node": {cost.Send(names[1], names[2], 1e9), across},
		} {
			if result, err := platform.Evaluate(c.expr); err != nil || math.Abs(result.Seconds-c.seconds) > 0.05 {
				t.Errorf("%s, with peers %v: %+v, %v; want %g s", what, peers, result, err, c.seconds)
			}
		}
	}
}

func TestClusterKeepsOtherNodes(t *testing.T) {
	old := &Cluster{Links: []NodeLink{timedLink("a", 1e8), timedLink("b", 1e8)}, Up: 2e8}
	both := old.With(&Cluster{Links: []NodeLink{timedLink("b", 5e7)}})
	for node, want := range map[string]float64{"a": 1e8, "b": 5e7} {
		if up, _, _, err := both.Link(node).Rates(); err != nil || math.Abs(up/want-1) > 1e-3 {
			t.Errorf("node %s has %g, %v; want %g", node, up, err, want)
		}
	}
	if both.Up != old.Up || old.With(nil) != old {
		t.Errorf("the host's link is forgotten: %+v", both)
	}
	if (&Cluster{Links: []NodeLink{{Node: "a"}}}).Check() == nil {
		t.Error("a link without timings passes")
	}
}
