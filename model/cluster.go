package model

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/hpart/hpart/model/cost"
)

// A Cluster is what was measured of the network between the host and its nodes.
// A nil Cluster has measured nothing.
type Cluster struct {
	Links []NodeLink `json:"links"`
	// Up and Down are the bytes a second that the host sends and receives when all
	// nodes are busy at once. They are zero if one node alone was measured.
	Up   float64 `json:"up,omitempty"`
	Down float64 `json:"down,omitempty"`
	// Exchange is the seconds for each small parcel that a node sends while all exchange
	// them with their neighbours, as peers. It is zero unless they were peers.
	Exchange float64 `json:"exchange,omitempty"`
}

// A NodeLink has the timings of transfers to one node, and of those back.
type NodeLink struct {
	Node string        `json:"node"`
	Up   []cost.Sample `json:"up"`
	Down []cost.Sample `json:"down"`
}

// channels returns the link's two directions.
func (l *NodeLink) channels() (up, down *cost.Channel, err error) {
	up, err = cost.Fit(nodePlace(l.Node)+"-up", l.Up)
	if err == nil {
		down, err = cost.Fit(nodePlace(l.Node)+"-down", l.Down)
	}
	return up, down, err
}

// Link returns the timings for a node, or nil.
func (c *Cluster) Link(node string) *NodeLink {
	if c != nil {
		if i := slices.IndexFunc(c.Links, func(l NodeLink) bool { return l.Node == node }); i >= 0 {
			return &c.Links[i]
		}
	}
	return nil
}

// With returns the newer measurements, and the links of other nodes from c.
func (c *Cluster) With(newer *Cluster) *Cluster {
	if c == nil || newer == nil {
		return cmp.Or(newer, c)
	}
	both := &Cluster{Links: slices.Clone(newer.Links), Up: newer.Up, Down: newer.Down, Exchange: cmp.Or(newer.Exchange, c.Exchange)}
	for _, link := range c.Links {
		if newer.Link(link.Node) == nil {
			// A few nodes may not fill the host's link.
			both.Links = append(both.Links, link)
			both.Up = max(newer.Up, c.Up)
			both.Down = max(newer.Down, c.Down)
		}
	}
	return both
}

// Check returns an error if the measurements describe no network.
func (c *Cluster) Check() error {
	if c == nil {
		return nil
	}
	for _, link := range c.Links {
		if _, _, err := link.channels(); err != nil {
			return err
		}
	}
	return (&Rates{Pinned: c.Up, PinnedDown: c.Down, Transfer: c.Exchange}).Check()
}

// Rates returns the bytes a second of a large transfer each way, and the seconds
// that a small one takes.
func (l *NodeLink) Rates() (up, down, overhead float64, err error) {
	there, back, err := l.channels()
	if err != nil {
		return 0, 0, 0, err
	}
	return bandwidth(there), bandwidth(back), (there.Overhead + back.Overhead) / 2, nil
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

func nodePlace(node string) string { return "node-" + notInNames.ReplaceAllString(node, "_") }

// networkPlace is the switch between the host and the nodes.
const networkPlace = "network"

// Platform returns the devices and their links as the cost model sees them, and the
// name of each device there. Nodes hang on one switch, behind the host's own link.
// Unless they are peers, they exchange data through the host. numbers has each device's
// number among all, so that its name does not depend on which others are in use.
func (c *Cluster) Platform(devices []Calibration, numbers []int, peers bool) (_ *cost.Platform, names []string, err error) {
	if len(numbers) != len(devices) {
		return nil, nil, fmt.Errorf("%d devices have %d numbers", len(devices), len(numbers))
	}
	var (
		places []cost.Place
		links  []cost.Link
	)
	onNode := map[string]int{}
	for _, d := range devices {
		onNode[d.Node]++
	}
	wired := map[string]bool{}
	// Nothing is known of a node's own bus but that the network is slower.
	inside := &cost.Channel{Name: "inside-node", Bandwidth: 1e11}
	for i, d := range devices {
		rates := d.Guessed()
		place := cost.Place{
			Name: fmt.Sprint(cmp.Or(d.Type, Accelerator), numbers[i]), Kind: cost.Device, Via: cost.Host,
			Launch: rates.Latency, Speed: rates.Flops, Memory: rates.Memory,
		}
		d.Speeds.describe(&place)
		if slices.Contains(numbers[:i], numbers[i]) {
			place.Name += fmt.Sprint("-", i) // it is in use twice
		}
		switch {
		case d.Node != "":
			node := nodePlace(d.Node)
			if peers {
				place.Via = ""
				place.Pack = c.pack(rates)
			}
			if onNode[d.Node] == 1 {
				place.Name = node
			} else {
				links = append(links, cost.Link{A: node, B: place.Name, Channel: inside})
			}
			if !wired[d.Node] {
				link, err := c.nodeLink(d.Node, rates)
				if err != nil {
					return nil, nil, err
				}
				wired[d.Node] = true
				links = append(links, link)
				if place.Name != node {
					places = append(places, cost.Place{Name: node, Kind: cost.Switch})
				}
			}
		case d.HostMemory:
			place.In = cost.Host
			place.Via = ""
		default:
			links = append(links, ratedLink(cost.Host, place.Name, rates))
		}
		places = append(places, place)
		names = append(names, place.Name)
	}
	if len(wired) > 0 {
		places = append(places, cost.Place{Name: networkPlace, Kind: cost.Switch})
		links = append(links, c.trunk(links))
	}
	platform, err := cost.NewPlatform(places, links)
	return platform, names, err
}

// pack returns what a halo between peers costs beyond its transmission. The host orders it
// packed, moved and unpacked, and a daemon tells every peer of every command's end.
func (c *Cluster) pack(rates Rates) float64 {
	const commands = 3
	if c == nil || c.Exchange == 0 {
		return commands * rates.Transfer
	}
	return c.Exchange
}

func ratedLink(from, to string, r Rates) cost.Link {
	return cost.Link{
		A: from, B: to,
		Channel: &cost.Channel{Name: to + "-up", Overhead: r.Transfer, Bandwidth: r.Pinned},
		Back:    &cost.Channel{Name: to + "-down", Overhead: r.Transfer, Bandwidth: r.PinnedDown},
	}
}

func (c *Cluster) nodeLink(node string, rates Rates) (link cost.Link, err error) {
	link = ratedLink(networkPlace, nodePlace(node), rates)
	if measured := c.Link(node); measured != nil {
		link.Channel, link.Back, err = measured.channels()
	}
	return link, err
}

// trunk returns the host's link. It is at least as fast as any node's, and taken
// to be no faster unless that was measured.
func (c *Cluster) trunk(links []cost.Link) cost.Link {
	up := &cost.Channel{Name: "host-up"}
	down := &cost.Channel{Name: "host-down"}
	if c != nil {
		up.Bandwidth = c.Up
		down.Bandwidth = c.Down
	}
	for _, link := range links {
		if link.A == networkPlace {
			up.Bandwidth = max(up.Bandwidth, bandwidth(link.Channel))
			down.Bandwidth = max(down.Bandwidth, bandwidth(link.Back))
		}
	}
	return cost.Link{A: cost.Host, B: networkPlace, Channel: up, Back: down}
}

// bandwidth returns the bytes a second of one very large transfer.
func bandwidth(c *cost.Channel) float64 {
	const large = 1 << 40
	return large / c.L(large, 1)
}
