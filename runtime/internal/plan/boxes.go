package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/region"
)

// This file cuts launches on data that stays on the devices: one box a device, and no copies.

// Slabs cuts a launch into one slab for each device with a share, along the
// dimension that moves least. It returns a slice for each device of the request,
// which is empty for one that gets no work. The error is an *Obstacle.
func Slabs(r *Request) ([]region.Slice, error) {
	b := newBuilder(r)
	if len(b.active) == 1 {
		slabs := make([]region.Slice, len(r.Devices))
		slabs[b.active[0]] = r.Launch.Whole()
		return slabs, nil
	}
	best, err := b.bestDimension()
	if err != nil {
		return nil, err
	}
	return b.slabsOf(best.grid), nil
}

// slabsOf returns a slice for each device of the request, from a grid of one piece a device.
func (b *builder) slabsOf(g grid) []region.Slice {
	slabs := make([]region.Slice, len(b.Devices))
	for i, d := range b.active {
		if g.homes[i] < g.homes[i+1] {
			slabs[d] = g.slice(b.Launch, g.homes[i])
		}
	}
	return slabs
}

// quickSlabs is Slabs, but drafts nothing if many devices leave one dimension to choose from.
func (b *builder) quickSlabs() ([]region.Slice, error) {
	counts := b.onePieceEach()
	dims := b.dimensions(counts)
	if len(b.active) <= manyDevices || len(dims) != 1 {
		return Slabs(b.Request)
	}
	return b.slabsOf(b.cut(dims[0], counts)), nil
}

// Cut is like Slabs, but returns tiles if the request's Tiling allows them and their halos are
// smaller, and places either on its platform. Boxes may still find an obstacle in the result.
func Cut(r *Request) ([]region.Slice, error) {
	b := newBuilder(r)
	if r.Tiling.Limit <= 0 || len(b.active) < minTiles || r.tooManyTiles(len(b.active)) {
		return b.quickSlabs()
	}
	boxes := r.propose(true)
	used := slices.DeleteFunc(slices.Clone(boxes), func(box region.Slice) bool { return box.Items() == 0 })
	if len(used) < minTiles || isSlabs(used) && r.Tiling.Platform == nil || r.tooManyRuns(len(used), used[len(used)/2]) {
		return Slabs(r)
	}
	// The partitioner knows nothing of obstacles and merges.
	proposed, err := Boxes(r, used)
	if err != nil || slices.ContainsFunc(proposed.Buffers, func(s Sharing) bool { return s.Strategy >= Deferred }) {
		return Slabs(r)
	}
	return boxes, nil
}

// Boxes works out what each of the given boxes, which make up the launch, needs
// of each buffer. Only the plan's Buffers and Pieces are filled in, and no copies
// are: those depend on where the data is. The error is an *Obstacle.
func Boxes(r *Request, boxes []region.Slice) (*Plan, error) {
	p := &Plan{Pieces: make([]Piece, len(boxes))}
	for i, box := range boxes {
		p.Pieces[i].Slice = box
	}
	err := r.shareBuffers(p)
	if err != nil {
		return nil, err
	}
	for _, piece := range p.Pieces {
		for b := range p.Buffers {
			r.placeWindow(&p.Buffers[b], &piece.Uses[b])
		}
	}
	return p, nil
}

// CheckBoxes returns an error unless some boxes of whole work-groups make up a launch.
func CheckBoxes(l *region.Launch, boxes []region.Slice) error {
	whole := l.Whole()
	items := int64(0)
	for i, box := range boxes {
		for dim, size := range l.Local {
			lo, hi := box.Lo[dim], box.Hi[dim]
			if lo < 0 || lo >= hi || hi > whole.Hi[dim] || lo%size != 0 || hi%size != 0 && hi != whole.Hi[dim] {
				return fmt.Errorf("%v is not a box of the launch's work-groups", box)
			}
		}
		for _, other := range boxes[:i] {
			if !areApart(box, other) {
				return fmt.Errorf("the boxes %v and %v overlap", other, box)
			}
		}
		items += box.Items()
	}
	if items != whole.Items() {
		return errors.New("the boxes leave out some work-items")
	}
	return nil
}

func areApart(a, b region.Slice) bool {
	for dim := range a.Lo {
		if a.Hi[dim] <= b.Lo[dim] || b.Hi[dim] <= a.Lo[dim] {
			return true
		}
	}
	return false
}
