// Package cost predicts the time of communication and computation on a platform
// of nodes, switches and devices, by the tau-Lop model of Rico-Gallego and
// Díaz-Martín.
//
// A Channel has an overhead o(m), and a time L(m, tau) for one transfer of m bytes
// while tau transfers share a link. A transmission is an overhead and then one or
// more transfers. An Expr combines transmissions and computation, in sequence and
// concurrently. Transfers on one link slow each other for as long as they overlap;
// those on different links cost their maximum.
//
//	p, err := cost.LoadPlatform("cluster.platform")
//	result, err := p.Evaluate(cost.Par(cost.Send(cost.Host, "n1", 1e6), cost.Send(cost.Host, "n2", 1e6)))
//
// Platforms and expressions have text forms, which docs/formats.md describes.
package cost

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// Host is the name of the node that holds the caller's memory. Every platform has it.
const Host = "host"

// Kind is what a Place is.
type Kind int

// The kinds of place.
const (
	// A Node has memory: data that passes it arrives whole before it goes on.
	Node Kind = iota
	// A Switch has none: one transfer holds the links on both sides of it.
	Switch
	// A Device computes. No route passes through it.
	Device
)

var kindNames = [...]string{"node", "switch", "device"}

// A Place is an end of a link. All but Name and Kind are for devices, and optional.
type Place struct {
	// Name is a letter, then letters, digits and any of _ . -.
	Name string
	Kind Kind
	// In is the node on whose memory the device works in place. It then has no links.
	In string
	// Via is the node through whose memory it exchanges data with other devices.
	Via string
	// Launch is the seconds that any work takes to start. Speed is operations a
	// second, and Memory the bytes a second to and from its own memory.
	Launch, Speed, Memory float64
	// Pack is the seconds for which it is busy with each halo that it sends straight to
	// another device, besides the transmission. It is for those who derive expressions.
	Pack float64
	// Times is the seconds for a number of operations, and MemoryTimes for a number
	// of bytes. They take the place of Speed and Memory.
	Times, MemoryTimes Table
}

// Seconds returns a device's time for some operations on some bytes of its memory.
func (p *Place) Seconds(operations, bytes float64) float64 {
	seconds := p.Times.Seconds(operations)
	if len(p.Times) == 0 && p.Speed > 0 {
		seconds = operations / p.Speed
	}
	if len(p.MemoryTimes) > 0 {
		seconds = max(seconds, p.MemoryTimes.Seconds(bytes))
	} else if p.Memory > 0 {
		seconds = max(seconds, bytes/p.Memory)
	}
	return p.Launch + seconds
}

// A Link joins two places. Links of one Channel are alike, but share nothing.
type Link struct {
	A, B string
	// Channel is for transfers from A to B, and for the others unless Back is set.
	Channel, Back *Channel
}

// A Platform is places and the links between them. It never changes, and is safe
// for concurrent use.
type Platform struct {
	places []Place
	links  []Link
	index  map[string]int
	// Link i is hops 2i and 2i+1, one each way.
	hops []hop
	// leaving has the hops from each place, and trees caches tree for each.
	leaving [][]int32
	trees   []atomic.Pointer[[]int32]
}

// A hop is a link in one direction.
type hop struct {
	from, to int
	channel  *Channel
	// resource is the hop whose transfers it shares with: itself, or its opposite.
	resource int
}

// A declarationError is one in the place or link with some index.
type declarationError struct {
	error
	inLink bool
	index  int
}

// NewPlatform returns the platform with the given places and links, which must not
// change afterwards. It adds Host if that is missing.
func NewPlatform(places []Place, links []Link) (*Platform, error) {
	if !slices.ContainsFunc(places, func(p Place) bool { return p.Name == Host }) {
		places = append(slices.Clip(places), Place{Name: Host})
	}
	p := &Platform{
		places:  places,
		links:   links,
		index:   make(map[string]int, len(places)),
		leaving: make([][]int32, len(places)),
		trees:   make([]atomic.Pointer[[]int32], len(places)),
	}
	for i := range places {
		if _, taken := p.index[places[i].Name]; taken {
			return nil, declarationError{error: fmt.Errorf("%s is declared twice", places[i].Name), index: i}
		}
		p.index[places[i].Name] = i
	}
	for i := range places {
		if err := p.checkPlace(&places[i]); err != nil {
			return nil, declarationError{error: fmt.Errorf("%s: %w", places[i].Name, err), index: i}
		}
	}
	checked := make(map[*Channel]bool)
	for i, link := range links {
		err := p.connect(link, checked)
		if err != nil {
			return nil, declarationError{error: fmt.Errorf("the link from %s to %s: %w", link.A, link.B, err), inLink: true, index: i}
		}
	}
	return p, nil
}

// Places returns the platform's places, which must not be changed.
func (p *Platform) Places() []Place { return slices.Clip(p.places) }

// Links returns the platform's links, which must not be changed.
func (p *Platform) Links() []Link { return slices.Clip(p.links) }

// Place returns the place with a name, or nil.
func (p *Platform) Place(name string) *Place {
	if i, ok := p.index[name]; ok {
		return &p.places[i]
	}
	return nil
}

func (p *Platform) find(name string) (int, error) {
	i, ok := p.index[name]
	if !ok {
		return 0, fmt.Errorf("the platform has no place named %s", name)
	}
	return i, nil
}

func (p *Platform) checkPlace(place *Place) error {
	switch {
	case !isName(place.Name):
		return errors.New("a name is a letter, then letters, digits and any of _ . -")
	case place.Kind < Node || place.Kind > Device:
		return errors.New("it is not a node, a switch or a device")
	case place.Name == Host && place.Kind != Node:
		return errors.New("the host must be a node")
	case !sound(place.Launch, place.Speed, place.Memory, place.Pack):
		return errNumber
	case place.Kind != Device && (place.In != "" || place.Via != ""):
		return errors.New("only a device can be in a node, or exchange via one")
	}
	for _, name := range []string{place.In, place.Via} {
		node := p.Place(name)
		if name != "" && (node == nil || node.Kind != Node) {
			return fmt.Errorf("the platform has no node named %s", name)
		}
	}
	return cmp.Or(place.Times.Check(), place.MemoryTimes.Check())
}

// connect adds a link's two hops. checked has the channels that are known to be sound.
func (p *Platform) connect(link Link, checked map[*Channel]bool) error {
	var ends [2]int
	for i, name := range []string{link.A, link.B} {
		var err error
		ends[i], err = p.find(name)
		if err != nil {
			return err
		}
		if in := p.places[ends[i]].In; in != "" {
			return fmt.Errorf("%s works in the memory of %s, so link that instead", name, in)
		}
	}
	if link.Back == nil {
		link.Back = link.Channel
	}
	switch {
	case ends[0] == ends[1]:
		return errors.New("its ends are the same")
	case link.Channel == nil:
		return errors.New("it has no channel")
	}
	first := len(p.hops)
	for i, c := range []*Channel{link.Channel, link.Back} {
		if !checked[c] {
			if err := c.check(); err != nil {
				return fmt.Errorf("channel %s: %w", c.Name, err)
			}
			checked[c] = true
		}
		h := hop{from: ends[i], to: ends[1-i], channel: c, resource: first + i}
		if link.Channel.HalfDuplex || link.Back.HalfDuplex {
			h.resource = first
		}
		p.hops = append(p.hops, h)
		p.leaving[h.from] = append(p.leaving[h.from], int32(first+i))
	}
	return nil
}
