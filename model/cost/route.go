package cost

import (
	"fmt"
	"iter"
	"slices"
)

// A Route is the links from one place to another. It is for planners, which price
// more transmissions than Evaluate has time for.
type Route struct {
	platform *Platform
	hops     route
}

// Route returns the way that a transmission takes.
func (p *Platform) Route(from, to string) (Route, error) {
	hops, err := p.route(make(route, 0, 4), from, to)
	return Route{p, hops}, err
}

// Seconds returns the time of a transmission while nothing else moves.
func (r Route) Seconds(bytes float64) float64 {
	return r.platform.overhead(r.hops, bytes) + r.platform.alone(r.hops, bytes)
}

// Loads yields each link, and the seconds that a transfer adds to its time once it
// is full: L(m, tau)/tau for a large tau. Links are numbered from 0 to below twice
// the platform's, with one number for each direction unless they are half duplex.
func (r Route) Loads(bytes float64) iter.Seq2[int, float64] {
	const full = 1 << 10
	return func(yield func(int, float64) bool) {
		for _, h := range r.hops {
			hop := &r.platform.hops[h]
			if !yield(hop.resource, hop.channel.L(bytes, full)/full) {
				return
			}
		}
	}
}

// A route is the hops of a transmission, in order. Its transfers end at each
// place that is not a switch.
type route []int32

// route appends the hops from one place to another: the fewest, and of those the
// first declared.
func (p *Platform) route(r route, from, to string) (route, error) {
	source, start, err := p.endpoint(from)
	if err != nil {
		return nil, err
	}
	target, end, err := p.endpoint(to)
	if err != nil {
		return nil, err
	}
	stops := make([]int, 0, 3)
	if source.Kind == Device && target.Kind == Device && start != end {
		for _, via := range []string{source.Via, target.Via} {
			if via != "" {
				stops = append(stops, p.index[via])
			}
		}
	}
	at := start
	for _, stop := range append(stops, end) {
		var joined bool
		r, joined = p.walk(r, at, stop)
		if !joined {
			return nil, fmt.Errorf("no links lead from %s to %s", p.places[at].Name, p.places[stop].Name)
		}
		at = stop
	}
	return r, nil
}

// endpoint returns a sender or receiver, and the index of the place that holds its data.
func (p *Platform) endpoint(name string) (place *Place, memory int, err error) {
	memory, err = p.find(name)
	if err != nil {
		return nil, 0, err
	}
	place = &p.places[memory]
	if place.Kind == Switch {
		return nil, 0, fmt.Errorf("%s is a switch, which holds no data", name)
	}
	if place.In != "" {
		memory = p.index[place.In]
	}
	return place, memory, nil
}

// walk appends the hops from one place to another, and reports whether links join the two.
func (p *Platform) walk(r route, from, to int) (_ route, joined bool) {
	if from == to {
		return r, true
	}
	// Most places have one link. They can use their neighbour's tree.
	if len(p.leaving[from]) == 1 {
		only := p.leaving[from][0]
		r = append(r, only)
		from = p.hops[only].to
		if from == to || p.places[from].Kind == Device {
			return r, from == to
		}
	}
	tree := p.tree(from)
	start := len(r)
	for at := to; at != from; at = p.hops[tree[at]].from {
		if tree[at] < 0 {
			return nil, false
		}
		r = append(r, tree[at])
	}
	slices.Reverse(r[start:])
	return r, true
}

// tree returns, for each place, the last hop of the route to it from root, or -1.
func (p *Platform) tree(root int) []int32 {
	if known := p.trees[root].Load(); known != nil {
		return *known
	}
	tree := slices.Repeat([]int32{-1}, len(p.places))
	for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
		for _, h := range p.leaving[queue[0]] {
			next := p.hops[h].to
			if tree[next] < 0 && next != root {
				tree[next] = h
				if p.places[next].Kind != Device {
					queue = append(queue, next)
				}
			}
		}
	}
	p.trees[root].Store(&tree)
	return tree
}

// transfer splits a route into its first transfer and the rest.
func (p *Platform) transfer(r route) (first, rest route) {
	n := 1
	for n < len(r) && p.places[p.hops[r[n]].from].Kind == Switch {
		n++
	}
	return r[:n], r[n:]
}

func (p *Platform) overhead(r route, bytes float64) (seconds float64) {
	for _, h := range r {
		seconds += p.hops[h].channel.O(bytes)
	}
	return seconds
}

// alone returns the time of a route's transfers while nothing else moves.
func (p *Platform) alone(r route, bytes float64) (seconds float64) {
	for len(r) > 0 {
		var first route
		first, r = p.transfer(r)
		slowest := 0.0
		for _, h := range first {
			slowest = max(slowest, p.hops[h].channel.L(bytes, 1))
		}
		seconds += slowest
	}
	return seconds
}
