package device

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// HostAccess says which of the host's memory a device's kernels can address over its link.
type HostAccess int

// The degrees of reach.
const (
	NoHostAccess  HostAccess = iota
	StagingAccess            // its lanes' staging
	PinnedAccess             // and the caller's pinned memory, which came from its Pin
)

//go:embed mover.cl
var moverSource string

// A mover is a kernel that copies in place of a device's copy engine. The engine
// slows to a third or less on memory that a core has just used; a kernel does not.
type mover struct {
	once    sync.Once
	program *Program
	kernel  *Kernel // nil unless the device has been seen to reach
	// courier is nil unless it also has a fence for the host.
	courier atomic.Pointer[courierKernels]
}

func (m *mover) release() {
	if m.program != nil {
		m.program.Release()
	}
}

// HostAccess returns the device's Reach, once a test has shown that its kernels see a
// lane's anchor at the host's address for it.
func (l *Queue) HostAccess() HostAccess {
	d := l.device
	if d.HostAccess == NoHostAccess {
		return NoHostAccess
	}
	m := &d.mover
	m.once.Do(func() {
		// Whatever fails here leaves the copy engine, which needs none of it.
		if d.Info.InlinePTX {
			m.program, _ = d.Build(Source{Text: moverSource, Options: "-DNVIDIA"})
		}
		fenced := m.program != nil || d.Info.Type == "cpu"
		if m.program == nil {
			m.program, _ = d.Build(Source{Text: moverSource})
		}
		if m.program == nil || l.locate(m.program) != nil {
			return
		}
		if m.kernel, _ = m.program.Kernel("hpart_move"); fenced && d.HostAccess == PinnedAccess {
			deliver, _ := m.program.Kernel("hpart_deliver")
			if fetch, _ := m.program.Kernel("hpart_fetch"); deliver != nil && fetch != nil {
				m.courier.Store(&courierKernels{deliver, fetch})
			}
		}
	})
	if m.kernel == nil {
		return NoHostAccess
	}
	return d.HostAccess
}

// BuildCopyKernels does now what the first call of Reaches would.
func (d *Device) BuildCopyKernels() {
	if d.HostAccess == NoHostAccess {
		return
	}
	if lane, err := d.Queue(); err == nil { // the launch will meet the same error
		lane.HostAccess()
		lane.Release()
	}
}

func (l *Queue) locate(program *Program) error {
	anchor, address, err := l.Anchor()
	if err != nil {
		return err
	}
	seen, err := l.Staging(8)
	if err != nil {
		return err
	}
	kernel, err := program.handle.NewKernel("hpart_locate")
	if err != nil {
		return err
	}
	defer kernel.Release()
	result, err := l.context.NewBuffer(8)
	if err != nil {
		return err
	}
	defer result.Release()
	one := [3]int64{1, 1, 1}
	if err = errors.Join(l.SetHandle(kernel, 0, uintptr(anchor)), l.SetHandle(kernel, 1, uintptr(result))); err == nil {
		_, err = l.Run(l.Handle, kernel, 1, [3]int64{}, one, one, false)
	}
	if err = errors.Join(err, l.Copy(l.Handle, opencl.ToHost, result, 0, seen), l.Finish(l.Handle)); err != nil {
		return err
	}
	if binary.LittleEndian.Uint64(seen) != uint64(address) {
		return errors.New("the device has addresses of its own for the host's memory")
	}
	return nil
}

// A Strip is rows to move between a buffer and memory that the device Reaches.
type Strip struct {
	opencl.Rows
	Direction opencl.Direction
	Mem       opencl.Mem
	// Host starts with the first row.
	Host      []byte
	HostPitch int64
}

const (
	// CellBytes is what the mover takes at a time. The two ends of a strip's rows
	// must be aligned alike to it.
	CellBytes = 16
	tileCells = 256
	// moverGroups keep half a megabyte on its way, which fills a link, and leave most
	// of a GPU to other kernels. An odd number gives each group both directions.
	moverGroups = 127
	batchStrips = 8
)

func (s *Strip) rowCells() int64 {
	lead := int64(CellBytes - 1)
	if s.Count == 1 {
		lead = s.Offset % 128
	} else if s.Pitch%CellBytes == 0 {
		lead = s.Offset % CellBytes
	}
	return (lead + s.Width + CellBytes - 1) / CellBytes
}

// SuitsCopyKernel reports whether the mover can take the strip, and does so well.
func (s *Strip) SuitsCopyKernel() bool {
	const narrow = 4 * CellBytes
	return (int64(addressOf(s.Host))-s.Offset)%CellBytes == 0 && s.Count*s.rowCells() < math.MaxInt32 &&
		(s.Count == 1 || s.Width >= narrow && (s.HostPitch-s.Pitch)%CellBytes == 0)
}

// A batch is the strips of the mover's next launch, uploads first.
type batch struct {
	strips [batchStrips]Strip
	n      int
}

// AddStrip adds a Movable strip to those that StartMoves will enqueue. The strips of
// one batch run at once.
func (l *Queue) AddStrip(s Strip) (err error) {
	b := &l.batch
	if b.n == batchStrips || b.n > 0 && b.strips[b.n-1].Direction == opencl.ToHost && s.Direction == opencl.ToDevice {
		err = l.FlushStrips()
	}
	if err == nil {
		b.strips[b.n] = s
		b.n++
	}
	return err
}

// DropStrips forgets the strips that have not been started.
func (l *Queue) DropStrips() {
	clear(l.batch.strips[:l.batch.n]) // they refer to the caller's memory
	l.batch.n = 0
}

// FlushStrips enqueues the strips given to Move.
func (l *Queue) FlushStrips() error {
	if l.batch.n == 0 {
		return nil
	}
	defer l.DropStrips()
	anchor, address, err := l.Anchor()
	if err != nil {
		return err
	}
	kernel, err := l.device.mover.kernel.Get()
	if err != nil {
		return err
	}
	defer l.device.mover.kernel.Put(kernel)
	set := func(index int, fields ...int64) error { return setLongs(kernel, l.Caller, index, fields...) }
	var all, ups int64
	for i := range l.batch.strips {
		s := &l.batch.strips[i]
		if err := l.SetHandle(kernel.Handle, 2+2*i, uintptr(s.Mem)); err != nil {
			return err
		}
		if i >= l.batch.n {
			err = set(3+2*i, 0, 0, 0, 0, 0, 0, 0, math.MaxInt64)
		} else {
			err = set(3+2*i, int64(addressOf(s.Host)-address), s.HostPitch, s.Offset, s.Pitch, s.Width, s.Count, s.rowCells(), all)
			if all += (s.Count*s.rowCells() + tileCells - 1) / tileCells; s.Direction == opencl.ToDevice {
				ups = all
			}
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(l.SetHandle(kernel.Handle, 0, uintptr(anchor)), set(1, ups, all-ups)); err != nil {
		return err
	}
	_, err = l.Run(l.Handle, kernel.Handle, 1, [3]int64{}, [3]int64{min(all, moverGroups) * tileCells}, [3]int64{tileCells}, false)
	return err
}
