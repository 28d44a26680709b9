package plan

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/compiler/region"
)

// Slabs cuts a launch into one slab for each device with a share, along the
// dimension that moves least. It returns a slice for each device of the request,
// which is empty for one that gets no work. The error is an *Obstacle.
func Slabs(r *Request) ([]region.Slice, error) {
	b, slabs := builder{Request: r}, make([]region.Slice, len(r.Devices))
	for d := range r.Devices {
		if r.Devices[d].Share > 0 {
			b.active = append(b.active, d)
		}
	}
	if len(b.active) == 1 {
		slabs[b.active[0]] = r.Launch.Whole()
		return slabs, nil
	}
	best, err := b.bestDimension()
	if err != nil {
		return nil, err
	}
	for i, d := range b.active {
		if best.homes[i] < best.homes[i+1] {
			slabs[d] = best.Pieces[best.homes[i]].Slice
		}
	}
	return slabs, nil
}

// Boxes works out what each of the given slices, which make up the launch, needs
// of each buffer. Only the plan's Buffers and Pieces are filled in, and no copies
// are: those depend on where the data is. The error is an *Obstacle.
func Boxes(r *Request, slices []region.Slice) (*Plan, error) {
	p := &Plan{Pieces: make([]Piece, len(slices)), Buffers: make([]Sharing, len(r.Buffers))}
	touches := make([][]touch, len(slices))
	for i, slice := range slices {
		p.Pieces[i] = Piece{Slice: slice, Uses: make([]Use, len(r.Buffers))}
		var agree bool
		if r.WholeBuffers {
			touches[i] = (&builder{Request: r}).everything()
		} else if touches[i], agree = r.touches(slice); !agree && len(slices) > 1 {
			return nil, &Obstacle{Reason: "the kernel's variants write different bytes for the same work-groups"}
		}
	}
	column := make([]*touch, len(slices))
	for b := range r.Buffers {
		for i := range column {
			column[i] = &touches[i][b]
		}
		var err error
		if p.Buffers[b], err = r.share(b, p.Pieces, column); err != nil {
			return nil, err
		}
		for i := range p.Pieces {
			use := &p.Pieces[i].Uses[b]
			r.place(&p.Buffers[b], use, 1<<40)
			use.In, use.Out = nil, nil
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
