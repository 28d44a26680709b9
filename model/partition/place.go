package partition

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
)

// A placer looks for the order of devices in a layout that loads the links least.
type placer struct {
	*analysis
	surface
	routes map[[2]int]cost.Route
	loads  []float64 // in seconds, by link
	// effort is the transmissions that may still be priced.
	effort int
}

const (
	// placeEffort is the effort that a placer starts with. Scoring linksPerEffort links takes one.
	placeEffort, linksPerEffort = 60_000, 16
	// widestBand is the most columns that deal fills together.
	widestBand = 4
	// Pairs are swapped among up to maxSwapped devices.
	maxSwapped = 8 * fewDevices
)

// place returns a layout of the same columns with the devices in better places.
//
// A device keeps its area wherever it goes, but not its neighbours or its shape.
// Neighbours exchange halos, so they should be close on the platform; and a device on
// a slow link should have a compact tile. The search starts from the devices in the
// platform's order, dealt into bands of columns so that those of one node make a
// block, and then swaps pairs for as long as that helps and effort is left.
func (a *analysis) place(l *layout) *layout {
	if a.Platform == nil || len(l.order) < 3 || len(l.ends) == 1 && !a.Resident {
		return l
	}
	p := &placer{
		analysis: a,
		surface:  a.surface(l.across, l.along),
		effort:   placeEffort,
		routes:   make(map[[2]int]cost.Route, 8*len(l.order)),
		loads:    make([]float64, 2*len(a.Platform.Links())),
	}
	best, least := l, p.score(l)
	try := func(order []int) bool {
		other := &layout{l.across, l.along, order, l.ends}
		score := p.score(other)
		if !(score < least*(1-1e-6)) {
			return false
		}
		best, least = other, score
		return true
	}
	near := p.byNearness()
	for band := 1; band <= min(len(l.ends), widestBand); band *= 2 {
		try(l.deal(near, band))
	}
	for improved := len(l.order) <= maxSwapped; improved; {
		improved = false
		for i := range l.order {
			for j := 0; j < i && p.effort > 0; j++ {
				order := slices.Clone(best.order)
				order[i], order[j] = order[j], order[i]
				better := try(order)
				improved = improved || better
			}
		}
	}
	// The score is an estimate. With few devices there is time to check it by the cost model.
	if best != l && len(l.order) <= fewDevices && a.seconds(l) < a.seconds(best) {
		return l
	}
	return best
}

// deal returns an order that fills bands of columns row by row, every other band
// backwards, so that devices which are near in the list are near in the layout.
func (l *layout) deal(devices []int, band int) []int {
	dealt := &layout{order: make([]int, len(l.order)), ends: l.ends}
	for first := 0; first < len(l.ends); first += band {
		for row, filled := 0, true; filled; row++ {
			filled = false
			for i := first; i < min(first+band, len(l.ends)); i++ {
				column := dealt.column(i)
				if row >= len(column) {
					continue
				}
				at := row
				if first/band%2 == 1 {
					at = len(column) - 1 - row
				}
				column[at] = devices[0]
				devices = devices[1:]
				filled = true
			}
		}
	}
	return dealt.order
}

// host stands for cost.Host among devices' numbers.
const host = -1

// route returns the zero route, which is free, where the platform has none.
func (p *placer) route(from, to int) cost.Route {
	r, ok := p.routes[[2]int{from, to}]
	if !ok {
		r, _ = p.Platform.Route(p.name(from), p.name(to))
		p.routes[[2]int{from, to}] = r
	}
	return r
}

// byNearness sorts the devices by their routes from the host, which puts those of
// one node, and the nodes of one switch, together.
func (p *placer) byNearness() []int {
	links := make([][]int, len(p.shares))
	for _, d := range p.active {
		for link := range p.route(host, d).Loads(0) {
			links[d] = append(links[d], link)
		}
	}
	return slices.SortedStableFunc(slices.Values(p.active), func(a, b int) int {
		return cmp.Or(slices.Compare(links[a], links[b]), cmp.Compare(p.shares[b], p.shares[a]))
	})
}

// score estimates the seconds of a layout's communication. The busiest link decides
// that, but a fourth-power norm also rewards relieving one of several that are as busy.
func (p *placer) score(l *layout) float64 {
	clear(p.loads)
	p.effort -= len(p.loads) / linksPerEffort
	boxes := p.boxes(l)
	send := func(from, to int, bytes float64) {
		p.effort--
		for link, seconds := range p.route(from, to).Loads(bytes) {
			p.loads[link] += seconds
		}
	}
	if p.Resident {
		p.halos(l, boxes, func(a, b int, bytes float64) {
			send(a, b, bytes)
			send(b, a, bytes)
		})
	} else {
		for _, d := range l.order {
			w := length(boxes[d], l.across)
			h := length(boxes[d], l.along)
			send(host, d, p.area*w*h+p.width*w+p.height*h+p.fixed)
		}
	}
	sum := 0.0
	for _, seconds := range p.loads {
		sum += seconds * seconds * seconds * seconds
	}
	return math.Sqrt(math.Sqrt(sum))
}

// halos passes each pair of neighbours, and the bytes that each sends the other.
func (p *placer) halos(l *layout, boxes []region.Slice, yield func(a, b int, bytes float64)) {
	for i := range l.ends {
		column := l.column(i)
		for j, d := range column[1:] {
			yield(column[j], d, (p.width*length(boxes[d], l.across)+p.fixed)/2)
		}
		if i == 0 {
			continue
		}
		for left := l.column(i - 1); len(left) > 0 && len(column) > 0; {
			a, b := boxes[left[0]], boxes[column[0]]
			border := min(a.Hi[l.along], b.Hi[l.along]) - max(a.Lo[l.along], b.Lo[l.along])
			if border > 0 {
				yield(left[0], column[0], p.height*float64(border)/2)
			}
			if a.Hi[l.along] < b.Hi[l.along] {
				left = left[1:]
			} else {
				column = column[1:]
			}
		}
	}
}
