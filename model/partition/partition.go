// Package partition divides a launch among devices: shares from their speeds, slabs
// or 2-D tiles by what the kernel's regions make them move, and places for those on
// a platform. It also gives the cost expression of the result.
//
//	p := partition.Problem{Kernel: k, Launch: launch, Platform: platform, Devices: names}
//	p.Shares, err = p.Balance()
//	boxes := p.Cut()
//	result, err := platform.Evaluate(p.Expr(boxes))
//
// It only proposes. Whether the boxes may run apart is for the runtime to decide.
package partition

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
)

// A Problem is a launch to divide. The launch must have work-items. Feeds and RunBytes
// may be left out.
type Problem struct {
	Kernel *artifact.Kernel
	// Launch is cut between work-groups. If its local size is all ones, cuts fall on
	// powers of two that leave devices a good choice of their own.
	Launch *region.Launch
	// Devices names a device of Platform for each share. Without a platform, boxes
	// are chosen by their bytes and are not placed.
	Platform *cost.Platform
	Devices  []string
	// Shares are in proportion to the work that each device should get.
	Shares []float64
	// Resident says that the launch is one step of many, with its data on the
	// devices. Otherwise the data starts and ends in the host's memory.
	Resident bool
	// Feeds maps a parameter that a resident step writes to the one through which the
	// next step reads that buffer. If it is nil, each parameter that is read is taken to
	// be fed by itself if it is written, or else by the first written one of its size.
	Feeds map[int]int
	// RunBytes is what each run of adjacent bytes costs besides its own, in the choice
	// between cuts. A tile has a run in every row, where a slab has one in all.
	RunBytes float64
}

// device returns a device that has a speed, and its routes from and to the host.
func (p *Problem) device(name string) (place *cost.Place, up, down cost.Route, err error) {
	place = p.Platform.Place(name)
	switch {
	case place == nil || place.Kind != cost.Device:
		return nil, up, down, fmt.Errorf("the platform has no device named %s", name)
	case place.Speed == 0 && len(place.Times) == 0:
		return nil, up, down, fmt.Errorf("the platform gives no speed for %s", name)
	case p.Resident:
		return place, up, down, nil
	}
	up, err = p.Platform.Route(cost.Host, name)
	if err == nil {
		down, err = p.Platform.Route(name, cost.Host)
	}
	return place, up, down, err
}

// Slabs returns a slab for each share, in their order, along the dimension that
// moves least. The box of a device that gets no work is empty.
func (p *Problem) Slabs() []region.Slice {
	a := p.analyse()
	slabs, _ := a.slabs()
	return a.boxes(slabs)
}

// Tiles returns a tile for each share, placed on the platform. Where the range or
// the shares allow no better, they are slabs.
func (p *Problem) Tiles() []region.Slice {
	a := p.analyse()
	best, _ := a.tiles()
	if best == nil {
		best, _ = a.slabs()
	}
	return a.boxes(a.place(best))
}

// worthTiles is the part of the slabs' bytes that tiles must stay under. Slabs
// keep rows whole, which suits caches and copies.
const worthTiles = 0.95

// Cut returns tiles if they move less than slabs and the platform does not make
// them slower, and otherwise slabs. Either are placed.
func (p *Problem) Cut() []region.Slice {
	a := p.analyse()
	slabs, slabBytes := a.slabs()
	tiles, tileBytes := a.tiles()
	if tiles == nil || !(tileBytes < worthTiles*slabBytes) {
		return a.boxes(a.place(slabs))
	}
	tiles = a.place(tiles)
	if p.Platform != nil && len(a.active) <= fewDevices {
		slabs = a.place(slabs)
		if a.seconds(slabs) < a.seconds(tiles) {
			return a.boxes(slabs)
		}
	}
	return a.boxes(tiles)
}

// seconds returns the modelled time of a layout's communication, or infinity if
// the platform lacks a route.
func (a *analysis) seconds(l *layout) float64 {
	result, err := a.Platform.Evaluate(a.expr(a.boxes(l), false))
	if err != nil {
		return math.Inf(1)
	}
	return result.Seconds
}

// slabs returns the best layout of one column, and its weight.
func (a *analysis) slabs() (best *layout, least float64) {
	for _, dim := range a.slabDims() {
		l := &layout{across: (dim + 2) % 3, along: dim, order: a.active, ends: []int{len(a.active)}}
		// A later dimension keeps rows whole: it wins a near tie.
		weight := a.weigh(l)
		if best == nil || weight < worthTiles*least {
			best, least = l, weight
		}
	}
	return best, least
}

// tiles returns the best layout that is not slabs, if there is one, and its weight.
func (a *analysis) tiles() (best *layout, least float64) {
	dims := a.slabDims()
	for i := 0; i < len(dims) && len(a.active) > 2; i++ {
		for _, across := range dims[i+1:] {
			// Either dimension can hold the columns.
			for _, l := range []*layout{a.columns(across, dims[i]), a.columns(dims[i], across)} {
				if len(l.ends) == 1 || len(l.ends) == len(l.order) {
					continue
				}
				weight := a.weigh(l)
				if best == nil || weight < least {
					best, least = l, weight
				}
			}
		}
	}
	return best, least
}

// With up to fewDevices, every box is analysed. Otherwise a typical one stands for all.
const fewDevices = 16

// weigh returns the bytes that a layout moves, raised by how badly whole
// work-groups fit the shares.
func (a *analysis) weigh(l *layout) float64 {
	const misfitWeight = 2
	boxes := a.boxes(l)
	items := float64(a.Launch.Whole().Items())
	misfit := 0.0
	for _, d := range a.active {
		misfit += math.Abs(float64(boxes[d].Items())/items - a.shares[d])
	}
	bytes, times := 1.0, 1.0
	if len(l.order) > fewDevices {
		boxes = []region.Slice{a.typical(boxes)}
		times = float64(len(l.order))
	}
	for _, box := range boxes {
		v := a.moved(box)
		bytes += times * (v.bytes + a.RunBytes*v.runs)
	}
	return bytes * (1 + misfitWeight*misfit)
}

// typical returns the box whose size is nearest the mean, moved to the middle of the range.
func (a *analysis) typical(boxes []region.Slice) region.Slice {
	mean := float64(a.Launch.Whole().Items()) / float64(len(a.active))
	box := slices.MinFunc(boxes, func(x, y region.Slice) int {
		return cmp.Compare(math.Abs(math.Log(float64(x.Items())/mean)), math.Abs(math.Log(float64(y.Items())/mean)))
	})
	for dim, extent := range a.Launch.Global {
		items := box.Hi[dim] - box.Lo[dim]
		group := max(a.Launch.Local[dim], 1)
		box.Lo[dim] = (extent - items) / 2 / group * group
		box.Hi[dim] = box.Lo[dim] + items
	}
	return box
}
