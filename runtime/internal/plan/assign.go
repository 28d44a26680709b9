package plan

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// assign gives each device its pieces, pipeline depth and shared copies, and checks that
// it has room for them. The error is a *NoRoom.
func (b *builder) assign(d *draft) error {
	if len(d.Pieces) > len(b.active) && len(b.active) > 1 {
		d.Policy = b.Policy
	}
	d.ByCopyEngine = b.traffic.byCopyEngine
	d.BypassCache = b.traffic.stagedOut > measured.CachedResultBytes
	b.markStreams(d)
	d.Devices = make([]schedule.Assignment, len(b.Devices))
	d.Common = make([][]Use, len(b.Devices))
	for i, index := range b.active {
		device := &b.Devices[index]
		to := &d.Devices[index]
		*to = schedule.Assignment{First: d.homes[i], End: d.homes[i+1], Power: device.Share, Batch: device.InPlace}
		for s := range d.Buffers {
			to.Batch = to.Batch && d.Buffers[s].InPlace()
		}
		first, end := to.First, to.End // the pieces that the device may come to run
		if d.Policy != schedule.Static {
			first, end = 0, len(d.Pieces)
		}
		to.Depth = min(b.pipeline().Depth, end-first)
		if device.InPlace {
			to.Depth = min(to.Depth, 1)
		}
		d.Common[index] = d.Cover(first, end)
		if to.Batch || first == end {
			continue
		}
		fit, err := b.piecesThatFit(d, device, d.Common[index], d.Pieces[first:end])
		if err != nil {
			return &NoRoom{Device: index, Reason: err.Error()}
		}
		to.Depth = int(min(int64(to.Depth), fit))
	}
	return nil
}

// piecesThatFit returns how many of the pieces the device can hold at once.
func (b *builder) piecesThatFit(d *draft, device *Device, common []Use, pieces []Piece) (int64, error) {
	var shared, each int64
	for index := range d.Buffers {
		s := &d.Buffers[index]
		if device.InPlace && s.PixelSize == 0 {
			continue // the device uses the host's memory, or a copy in it
		}
		size := common[index].Window.Len()
		if !s.Shared {
			for i := range pieces {
				size = max(size, pieces[i].Uses[index].Window.Len())
			}
		}
		name := b.Kernel.Params[s.Members[0].Param].Name
		switch {
		case s.Constant && size > device.ConstantMemory:
			return 0, fmt.Errorf("%s needs %d bytes of constant memory, and it has %d", name, size, device.ConstantMemory)
		case size > device.MaxAllocation:
			return 0, fmt.Errorf("%s needs %d bytes at once, and its largest buffer is %d", name, size, device.MaxAllocation)
		case s.Shared:
			shared += size
		default:
			each += size
		}
	}
	if shared+each > device.Memory {
		return 0, fmt.Errorf("the launch needs %d bytes at once, and it has %d", shared+each, device.Memory)
	}
	// Several pieces take only half the memory, to leave room for the pool's rounding and for other users.
	return max(1, (device.Memory/2-shared)/max(each, 1)), nil
}

// cutToFit cuts ever finer than a draft, whatever that costs, until the pieces fit the devices.
// If they never do, it returns the latest *NoRoom, of which the draft's is the first.
func (b *builder) cutToFit(d *draft, noRoom error) (*Plan, error) {
	const mostRuns = 8 * maxRuns // a slow plan is better than none
	if b.OnePiece || b.WholeBuffers {
		return nil, noRoom
	}
	slabs, err := b.bestDimension()
	if err != nil {
		return nil, noRoom
	}
	counts := make([]int64, len(b.active))
	for i := range counts {
		counts[i] = max(int64(len(d.piecesOf(i))), 1)
	}
	pieces := 0
	for slices.Max(counts) <= maxPieces {
		finer, err := b.draft(b.cut(slabs.dim, counts))
		if err != nil || len(finer.Pieces) == pieces {
			break
		}
		noRoom = b.assign(finer)
		if noRoom != nil {
			for i := range finer.Buffers {
				finer.Buffers[i].Shared = false // a piece's own window is smaller
			}
			noRoom = b.assign(finer)
		}
		if noRoom == nil {
			return finer.Plan, nil
		}
		pieces = len(finer.Pieces)
		if pieces*finer.runs > mostRuns {
			break
		}
		for i := range counts {
			counts[i] *= 2
		}
	}
	return nil, noRoom
}
