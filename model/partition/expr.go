package partition

import (
	"fmt"
	"math"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
)

// Expr returns the cost of the launch when each device runs its box.
//
// From the host's memory, each device receives what its box needs of each buffer,
// computes, and sends back what it wrote, all devices at once. In a resident step,
// all first send each other what one wrote and another reads, and then all compute.
func (p *Problem) Expr(boxes []region.Slice) cost.Expr { return p.analyse().expr(boxes, true) }

// Communication is Expr without the computation.
func (p *Problem) Communication(boxes []region.Slice) cost.Expr {
	return p.analyse().expr(boxes, false)
}

func (a *analysis) expr(boxes []region.Slice, computes bool) cost.Expr {
	perItem := 0.0
	if computes {
		perItem = a.operations()
	}
	var devices []cost.Expr
	for d, box := range boxes {
		if box.Items() == 0 {
			continue
		}
		name := a.name(d)
		var before, after []cost.Expr
		if !a.Resident {
			for _, u := range a.uses(box) {
				before = append(before, a.send(cost.Host, name, u.in.Bytes()))
				after = append(after, a.send(name, cost.Host, u.out.Bytes()))
			}
		}
		if computes {
			in, out := a.oneShot(box)
			before = append(before, cost.Work(name, math.Round(perItem*float64(box.Items())), in.bytes+out.bytes))
		}
		devices = append(devices, cost.Seq(append(before, after...)...))
	}
	if a.Resident {
		return cost.Seq(a.exchange(boxes), cost.Par(devices...))
	}
	return cost.Par(devices...)
}

// name returns a device's place. One that the problem does not name is on no platform,
// so evaluating its expression is an error.
func (p *Problem) name(d int) string {
	switch {
	case d == host:
		return cost.Host
	case d >= len(p.Devices):
		return fmt.Sprintf("(share %d)", d)
	}
	return p.Devices[d]
}

// described returns what the platform says of a place, which may be nothing.
func (a *analysis) described(name string) *cost.Place {
	if a.Platform != nil {
		if place := a.Platform.Place(name); place != nil {
			return place
		}
	}
	return &cost.Place{Name: name}
}

// memory returns the place that holds another's data.
func (a *analysis) memory(name string) string {
	if in := a.described(name).In; in != "" {
		return in
	}
	return name
}

// send is a transmission, unless there is nothing to move.
func (a *analysis) send(from, to string, bytes int64) cost.Expr {
	if bytes == 0 || a.memory(from) == a.memory(to) {
		return cost.Expr{}
	}
	return cost.Send(from, to, float64(bytes))
}

// A halo is bytes of a feed that one device wrote and another reads.
type halo struct {
	to    string
	feed  int
	bytes region.Set
}

// exchange returns the halos of a step, which all devices send at once.
func (a *analysis) exchange(boxes []region.Slice) cost.Expr {
	uses := make([][]use, len(boxes))
	memories := make([]string, len(boxes))
	for d, box := range boxes {
		uses[d] = a.uses(box)
		memories[d] = a.memory(a.name(d))
	}
	var terms []cost.Expr
	for from := range boxes {
		var halos []halo
		for to := range boxes {
			if memories[to] == memories[from] {
				continue
			}
			for i, f := range a.feeds {
				bytes := uses[to][f.reader].in.Intersect(uses[from][f.writer].out)
				if len(bytes) > 0 {
					halos = append(halos, halo{a.name(to), i, bytes})
				}
			}
		}
		sender := a.described(a.name(from))
		if sender.Via != "" {
			terms = append(terms, a.relay(sender.Name, sender.Via, halos, make([]region.Set, len(a.feeds)), 0))
			continue
		}
		var sends []cost.Expr
		for _, h := range halos {
			sends = append(sends, a.send(sender.Name, h.to, h.bytes.Bytes()))
		}
		pack := sender.Pack * float64(len(halos))
		if pack > 0 {
			sends = []cost.Expr{cost.Seq(cost.Compute(sender.Name, pack), cost.Par(sends...))}
		}
		terms = append(terms, sends...)
	}
	return cost.Par(terms...)
}

// longestRelay bounds the downloads of a device, each of which nests the expression deeper.
const longestRelay = 16

// relay sends a device's halos through a node, as the runtime does. They come down one
// after another, less what has already been fetched, and each goes on as soon as it is there:
//
//	d1 -> host 4kB; (host -> d0 4kB || (d1 -> host 4kB; host -> d2 4kB))
func (a *analysis) relay(from, via string, halos []halo, fetched []region.Set, depth int) cost.Expr {
	var onward []cost.Expr
	var down int64
	for i, h := range halos {
		missing := h.bytes.Subtract(fetched[h.feed])
		if len(missing) > 0 && i > 0 && depth < longestRelay {
			onward = append(onward, a.relay(from, via, halos[i:], fetched, depth+1))
			break
		}
		down += missing.Bytes()
		fetched[h.feed] = fetched[h.feed].Union(missing)
		onward = append(onward, a.send(via, h.to, h.bytes.Bytes()))
	}
	return cost.Seq(a.send(from, via, down), cost.Par(onward...))
}
