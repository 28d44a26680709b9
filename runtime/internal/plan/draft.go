package plan

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A draft is a plan that is being compared with others.
type draft struct {
	*Plan
	grid
	cost float64 // in bytes over a link
	runs int     // the most in any use
}

// draft works out what moves for each piece of a grid.
func (b *builder) draft(g grid) (*draft, error) {
	const anyPixel = 768 // bytes: a multiple of every pixel's size
	n := g.pieces()
	d := &draft{grid: g, Plan: &Plan{Pieces: make([]Piece, n), Starts: make([]int64, n+1)}}
	for i := range d.Pieces {
		d.Pieces[i].Slice = g.slice(b.Launch, i)
		d.Starts[i+1] = d.Starts[i] + d.Pieces[i].Slice.Items()
	}
	err := b.shareBuffers(d.Plan)
	if err != nil {
		return nil, err
	}
	batch := b.Tuning.Staged.pieceBytes(b.traffic.staged, b.traffic.byCopyEngine)
	d.BatchBytes = max(batch/anyPixel, 1) * anyPixel
	for index := range d.Buffers {
		s := &d.Buffers[index]
		for i := range d.Pieces {
			piece := &d.Pieces[i]
			u := &piece.Uses[index]
			b.placeWindow(s, u)
			u.In = s.copies(u.Up.Union(u.Partial), d.BatchBytes)
			u.Out = s.copies(u.Down.Union(u.Partial), d.BatchBytes)
			piece.Rereads = piece.Rereads || s.Strategy == Direct && u.Up.Overlaps(u.Down)
			d.runs = max(d.runs, len(u.Up), len(u.Down))
		}
		b.price(d, index)
	}
	return d, nil
}

// mergeWeight is what a byte that is merged on the host costs, in bytes over a link.
const mergeWeight = 2

// Holding allocationDiscount bytes on a device costs as much as moving one.
const allocationDiscount = 16

// price adds what a buffer's uses move to a draft's cost. It makes the buffer Shared if that moves less.
func (b *builder) price(d *draft, index int) {
	const freeCopies = 8 // of a use, and one more for each batch, cost nothing
	s := &d.Buffers[index]
	var moved, window, copies, runs int64
	for i := range d.Pieces {
		u := &d.Pieces[i].Uses[index]
		bytes := transfer.Bytes(u.In) + transfer.Bytes(u.Out)
		moved += bytes
		window = max(window, u.Window.Len())
		runs += int64(len(u.Up) + len(u.Down))
		copies += max(0, int64(len(u.In)+len(u.Out))-bytes/d.BatchBytes-freeCopies)
		if s.Strategy >= Deferred {
			moved += mergeWeight * transfer.Bytes(u.Out)
		}
	}
	if s.Strategy == Read && len(d.Pieces) > len(b.active) {
		needed := neededBy(d.Pieces, index)
		once := d.uploadBytes(needed)
		onAllDevices := once * int64(len(b.active))
		if d.boxes != nil { // tiles are not stolen, so a device needs only its own pieces' bytes
			once = d.sharedBytes(index)
			onAllDevices = once
		}
		s.Shared = moved+copies*transfer.CallBytes > once+once/4+measured.RepeatBytes || s.PixelSize != 0
		if s.Shared {
			moved = min(moved, onAllDevices)
			copies = 0
			runs = int64(len(needed))
		}
	}
	if s.PixelSize != 0 && s.Strategy >= Direct && len(d.Pieces) > 2 {
		moved += s.Size * int64(len(d.Pieces)-len(b.active)) / allocationDiscount // each piece in flight needs a whole image
	}
	d.cost += float64(moved + copies*transfer.CallBytes + runs*measured.RunBytes + window/allocationDiscount)
}

// neededBy returns the bytes of a buffer that go up for any of some pieces.
func neededBy(pieces []Piece, index int) region.Set {
	needed, _ := overlap(len(pieces), func(i int) region.Set { return pieces[i].Uses[index].Up })
	return needed
}

// uploadBytes returns what the copies of a set move, with the gaps that they carry along.
func (d *draft) uploadBytes(set region.Set) int64 {
	return transfer.Bytes(transfer.Copies(set, d.BatchBytes, true))
}

// sharedBytes returns what goes up of a buffer if each device gets one copy of all
// that its own pieces need.
func (d *draft) sharedBytes(index int) (bytes int64) {
	for i := range len(d.homes) - 1 {
		bytes += d.uploadBytes(neededBy(d.piecesOf(i), index))
	}
	return bytes
}

// piecesOf returns the pieces of the i-th active device.
func (d *draft) piecesOf(i int) []Piece { return d.Pieces[d.homes[i]:d.homes[i+1]] }
