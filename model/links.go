package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model/cost"
)

// The directions of a transfer.
const (
	toDevice = iota
	toHost
	directions
)

// A path is the way between the host's memory and a device's, in the terms of the
// cost model: routes on the device's platform, or else a channel of its own.
type path struct {
	routed bool
	routes [directions]cost.Route
	// The rates of the channel for each kind of memory.
	pinned, ordinary    [directions]float64
	rampBytes, copyRate float64
}

func (p *Prior) path(d *Device, r *Rates) path {
	way := path{
		pinned:    [...]float64{r.Pinned * p[pinnedFactor], r.PinnedDown * p[pinnedFactor]},
		ordinary:  [...]float64{r.Ordinary * p[ordinaryFactor], r.OrdinaryDown * p[ordinaryFactor]},
		rampBytes: p[rampBytes], copyRate: p[copyRate],
	}
	if d.Topology != nil && !d.HostMemory {
		up, noWayUp := d.Topology.Route(cost.Host, d.Place)
		down, noWayDown := d.Topology.Route(d.Place, cost.Host)
		way.routed = noWayUp == nil && noWayDown == nil
		way.routes = [...]cost.Route{up, down}
	}
	return way
}

// seconds returns how long some bytes take, once started, while nothing else moves.
// pinnedShare of them lie in pinned memory. The rest are staged, by one thread at
// first and by several as the transfer grows.
func (way *path) seconds(direction int, bytes, pinnedShare float64) float64 {
	pinned := bytes * pinnedShare
	ordinary := bytes - pinned
	ramp := way.rampBytes * rise(ordinary, way.rampBytes) / way.copyRate
	if way.routed {
		route := way.routes[direction]
		staging := max(1, way.pinned[direction]/way.ordinary[direction])
		return (route.Seconds(bytes)-route.Seconds(0))*(pinnedShare+(1-pinnedShare)*staging) + ramp
	}
	direct := cost.Channel{Bandwidth: way.pinned[direction]}
	staged := cost.Channel{Bandwidth: way.ordinary[direction]}
	return direct.L(pinned, 1) + staged.L(ordinary, 1) + ramp
}

// sharing is what a launch puts on the links that several devices' routes cross.
//
// It is the cost model's time in closed form, for transfers that start together:
// a full link is through with them when it has carried them all. A device is
// delayed by as much as the busiest link on its route takes longer than its own
// transfer would alone. If four devices each need 1 s on their own links and 0.5 s
// of a common one, all are delayed by 1 s.
type sharing struct {
	links   int
	devices [][directions]crossing
}

// A crossing is one device's transfer in one direction.
type crossing struct {
	alone line
	loads []linkLoad
}

type linkLoad struct {
	link int
	line
}

func (l line) at(share float64) float64 { return l.fixed + share*l.slope }

// share returns the loads that a launch puts on shared links. It returns nil, so that the
// simpler search runs, if no link is on the routes of two devices and the platform has no table
// of its own. Such a table could bend a curve too far for that search.
func (p *Prior) share(v *features.Vector, devices []Device) *sharing {
	if len(devices) < 2 || !slices.ContainsFunc(devices, func(d Device) bool { return d.Topology != nil }) {
		return nil
	}
	type key struct {
		platform *cost.Platform
		link     int
	}
	s := &sharing{devices: make([][directions]crossing, len(devices))}
	numbers := make(map[key]int)
	shared := false
	var firstUser []int
	bytes := [directions]line{{v[features.InWhole], v[features.InSplit]}, {v[features.OutWhole], v[features.OutSplit]}}
	pinned := [directions]float64{min(v[features.PinnedIn], 1), min(v[features.PinnedOut], 1)}
	for i := range devices {
		d := &devices[i]
		times, memoryTimes := ownTables(d)
		shared = shared || times != nil || memoryTimes != nil
		rates := p.rates(d)
		way := p.path(d, &rates)
		for direction := 0; direction < directions && way.routed; direction++ {
			c, m := &s.devices[i][direction], bytes[direction]
			c.alone = lineThrough(way.seconds(direction, m.at(anchor), pinned[direction]), way.seconds(direction, m.whole(), pinned[direction]))
			for link, seconds := range way.routes[direction].Loads(m.whole()) {
				number, known := numbers[key{d.Topology, link}]
				if !known {
					number = len(firstUser)
					firstUser = append(firstUser, i)
					numbers[key{d.Topology, link}] = number
				}
				shared = shared || firstUser[number] != i
				perByte := seconds / max(m.whole(), 1)
				c.loads = append(c.loads, linkLoad{number, line{perByte * m.fixed, perByte * m.slope}})
			}
		}
	}
	s.links = len(firstUser)
	if !shared {
		return nil
	}
	return s
}

// delayed returns a forecast without sharing, for just the given devices, in which
// each starts later by its delay at the given shares.
func (f *Forecast) delayed(devices []int, shares []float64) *Forecast {
	other := &Forecast{Devices: make([]Curve, len(devices)), Join: f.Join, bent: f.bent}
	for i, d := range devices {
		other.Devices[i] = f.Devices[d]
	}
	busy := make([]float64, f.sharing.links)
	for direction := range directions {
		clear(busy)
		for i, d := range devices {
			for _, load := range f.sharing.devices[d][direction].loads {
				busy[load.link] += load.at(shares[i])
			}
		}
		for i, d := range devices {
			c, delay := &f.sharing.devices[d][direction], 0.0
			for _, load := range c.loads {
				// Only what others add can be a delay.
				delay = max(delay, busy[load.link]-max(c.alone.at(shares[i]), load.at(shares[i])))
			}
			other.Devices[i].Fixed += delay
		}
	}
	return other
}

// sharedSeconds is Seconds where links are shared.
func (f *Forecast) sharedSeconds(shares []float64) float64 {
	var devices []int
	var own []float64
	for d, share := range shares {
		if share > 0 {
			devices = append(devices, d)
			own = append(own, share)
		}
	}
	return f.delayed(devices, own).Seconds(own)
}

// sharedTogether returns the best time found for some devices on shared links, and
// their shares; or infinity if one of them would do nothing. Delays depend on shares
// and shares on delays, so it goes back and forth between the two.
func (f *Forecast) sharedTogether(devices []int) (least float64, best []float64) {
	const rounds, settled = 4, 0.999
	all := make([]int, len(devices))
	shares := make([]float64, len(devices))
	for i := range all {
		all[i] = i
	}
	least = math.Inf(1)
	for round, g := 0, f.delayed(devices, shares); round < rounds; round++ {
		if !g.balance(all, shares) {
			break
		}
		g = f.delayed(devices, shares)
		t, previous := g.Seconds(shares), least
		if t < least {
			least, best = t, slices.Clone(shares)
		}
		if t > previous*settled {
			break
		}
	}
	return least, best
}

// sharedShares is Shares where links are shared. order has the devices by their time
// alone. To plan quickly for many devices, it tries them in batches that grow with the
// number kept, and with straight curves; only the final shares follow the bends.
func (f *Forecast) sharedShares(order []int, shares []float64) {
	const growth, many = 8, 16
	search := f
	if f.bent && len(order) > many {
		search = f.straight()
	}
	kept, least := []int{order[0]}, f.alone(order[0])
	best := []float64{1}
	for rest := order[1:]; len(rest) > 0 && float64(len(kept)) < f.slabs; {
		n := int(min(float64(cmp.Or(len(kept)/growth, 1)), float64(len(rest)), math.Ceil(f.slabs)-float64(len(kept))))
		tried := append(kept, rest[:n]...)
		gain := 1 + float64(n)/float64(steps*len(kept))
		if len(kept) == 1 {
			gain = f.margin()
		}
		t, own := search.sharedTogether(tried)
		if t*gain < least {
			kept = tried
			least = t
			best = own
		}
		rest = rest[n:]
	}
	if search != f && len(kept) > 1 {
		_, own := f.sharedTogether(kept)
		if own != nil {
			best = own
		}
	}
	for i, d := range kept {
		shares[d] = best[i]
	}
}

// Moving returns the part of the devices' predicted time that goes on transfers, from 0 to 1.
func (f *Forecast) Moving(shares []float64) float64 {
	moving, total := 0.0, 0.0
	for i, share := range shares {
		if share > 0 {
			moving += f.Devices[i].moving.at(share)
			total += f.Devices[i].Seconds(share)
		}
	}
	if !(total > 0) {
		return 0
	}
	alone := moving / total
	if f.sharing == nil {
		return alone
	}
	unshared := *f
	unshared.sharing = &sharing{devices: make([][directions]crossing, len(shares))}
	return 1 - (1-alone)*unshared.Seconds(shares)/f.Seconds(shares)
}
