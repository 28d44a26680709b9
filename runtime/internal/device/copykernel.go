package device

import (
	"errors"
	"math"

	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// A Transfer whose Via is a Queue becomes a strip of the queue's next run of
// hpart_copy_strips, in copykernel.cl. These constants are that kernel's too.
const (
	// CellBytes is what a work-item copies. The two ends of a strip's rows must be aligned alike to it.
	CellBytes = 16
	// MinStripWidth is the narrowest row, among several, that the kernel copies well.
	MinStripWidth = 4 * CellBytes
	// tileCells is the size of a work-group.
	tileCells = 256
	maxStrips = 8
	// lineBytes is the boundary on which the cells of a lone row start.
	lineBytes = 128
)

// rowCells counts the cells that cover one of the transfer's rows, wherever the row starts.
func (t *Transfer) rowCells() int64 {
	lead := int64(CellBytes - 1)
	if t.Count == 1 {
		lead = t.Offset % lineBytes
	} else if t.Pitch%CellBytes == 0 {
		lead = t.Offset % CellBytes
	}
	return (lead + t.Width + CellBytes - 1) / CellBytes
}

// SuitsCopyKernel reports whether the transfer may go Via a Queue, and would be fast there.
// Its Host must also be memory that the queue's HostAccess covers.
func (t *Transfer) SuitsCopyKernel() bool {
	alignedAlike := (int64(address.Of(t.Host))-t.Offset)%CellBytes == 0
	if t.Memory.IsImage() || !alignedAlike || t.Count*t.rowCells() >= math.MaxInt32 {
		return false
	}
	return t.Count == 1 || t.Width >= MinStripWidth && (t.HostPitch-t.Pitch)%CellBytes == 0
}

// A stripBatch is the strips of one run of the copy kernel, uploads first. They are copied at once.
type stripBatch struct {
	strips [maxStrips]Transfer
	count  int
}

func (b *stripBatch) accepts(t *Transfer) bool {
	uploadAfterDownload := b.count > 0 && b.strips[b.count-1].Direction == opencl.ToHost && t.Direction == opencl.ToDevice
	return b.count < maxStrips && !uploadAfterDownload
}

// take adds a strip to those that FlushStrips will enqueue.
func (q *Queue) take(_ *opencl.Chain, t Transfer) error {
	b := &q.strips
	if !b.accepts(&t) {
		err := q.FlushStrips()
		if err != nil {
			return err
		}
	}
	b.strips[b.count] = t
	b.count++
	return nil
}

// DropStrips forgets the strips that have not been enqueued, which refer to the caller's memory.
func (q *Queue) DropStrips() {
	clear(q.strips.strips[:q.strips.count])
	q.strips.count = 0
}

// FlushStrips enqueues the transfers that have gone Via the queue.
func (q *Queue) FlushStrips() error {
	if q.strips.count == 0 {
		return nil
	}
	defer q.DropStrips()
	a, err := q.anchor()
	if err != nil {
		return err
	}
	kernel := q.device.copyKernels.strips.Load()
	instance, err := kernel.Get()
	if err != nil {
		return err
	}
	defer kernel.Put(instance)
	tiles, err := q.strips.setArgs(&q.Chain.Caller, instance, a)
	if err != nil {
		return err
	}
	groups := int64(measured.CopyKernelGroups)
	if kernel.Lock == nil { // a driver that needs the lock survives runs in several queues only at one size
		groups = min(groups, tiles)
	}
	return q.Chain.Kernel(instance.handle, 1, [3]int64{}, [3]int64{groups * tileCells}, [3]int64{tileCells})
}

// setArgs sets the arguments of hpart_copy_strips, and returns how many tiles the strips have.
func (b *stripBatch) setArgs(caller *opencl.Caller, k *Instance, a anchor) (tiles int64, err error) {
	var uploadTiles int64
	for i := range b.strips {
		var mem opencl.Mem
		fields := [8]int64{7: math.MaxInt64} // an unused strip starts after every tile
		if i < b.count {
			s := &b.strips[i]
			mem = s.Memory.Mem
			fields = [8]int64{a.distanceTo(s.Host), s.HostPitch, s.Offset, s.Pitch, s.Width, s.Count, s.rowCells(), tiles}
			tiles += (s.Count*s.rowCells() + tileCells - 1) / tileCells
			if s.Direction == opencl.ToDevice {
				uploadTiles = tiles
			}
		}
		err = errors.Join(caller.SetHandle(k.handle, 2+2*i, uintptr(mem)), k.setLongs(caller, 3+2*i, fields[:]...))
		if err != nil {
			return 0, err
		}
	}
	return tiles, errors.Join(caller.SetHandle(k.handle, 0, uintptr(a.mem)), k.setLongs(caller, 1, uploadTiles, tiles-uploadTiles))
}
