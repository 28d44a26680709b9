package pipeline

import (
	"slices"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A move is a planned copy, bound to memory at both ends.
type move struct {
	// Host is the caller's memory, unless it is private.
	transfer.Staged
	private bool
	piece   *piece
	place   *place
	image   *opencl.Image
	// direct says that it needs no staging, and reached that kernels then address Host.
	direct, reached bool
	// viewed says that the kernel's own loads or stores carry it across the link.
	viewed bool
	// dropped says that what came back is not to be trusted.
	dropped bool
}

// stagingAlign suits copy engines, and is a multiple of what kernels may count on.
const stagingAlign = 256

// inlineBytes is about what a driver copies along with a command, sooner than the
// mover would have started.
const inlineBytes = 64 << 10

func (m *move) stages() bool { return !m.direct && !m.dropped }

// uploads adds a move like m for each of a use's uploads.
func (m move) uploads(moves []move, use *plan.Use) []move {
	for i := range use.In {
		m.Copy = &use.In[i]
		moves = append(moves, m)
	}
	return moves
}

// downloads is as uploads. A copy that carries gaps must not land on the host as it is.
func (m move) downloads(moves []move, use *plan.Use) []move {
	direct := m.direct
	for i := range use.Out {
		m.Copy, m.direct = &use.Out[i], direct && (m.viewed || use.Out[i].Runs == nil)
		moves = append(moves, m)
	}
	return moves
}

// allot gives the move staging from an offset on, aligned as it is on the device.
func (m *move) allot(from int64, forMover bool) {
	m.At, m.Stride = from+(m.Offset-m.place.origin-from)&(stagingAlign-1), m.Width
	if forMover && m.Rows > 1 && m.Width >= 4*device.CellBytes {
		m.Stride += (m.Pitch - m.Width) % device.CellBytes
	}
}

// inView returns the move with its staging, given where its piece's views start.
func (m move) inView(views int64) move {
	m.At, m.Stride = views+m.place.view.Start+m.Offset-m.place.origin, m.Pitch
	return m
}

// drop removes the first n moves, and their references to the caller's memory.
func drop(moves []move, n int) []move { return slices.Delete(moves, 0, n) }

func movedBytes(moves []move) (total int64) {
	for i := range moves {
		total += moves[i].Bytes()
	}
	return total
}

func (p *pipeline) enqueueMoves(t *trip, dir opencl.Direction, moves []move) error {
	step := device.Upload
	if dir == opencl.ToHost {
		step = device.Download
	}
	for i := range moves {
		m := &moves[i]
		if err := p.target.Device.Try(step); err != nil {
			return err
		}
		if m.viewed {
			continue
		}
		m.piece.exposed = m.piece.exposed || m.direct && dir == opencl.ToHost
		if err := p.enqueueMove(t, dir, m); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) enqueueMove(t *trip, dir opencl.Direction, m *move) error {
	q := t.queue
	s := device.Strip{
		Rows:      opencl.Rows{Offset: m.Offset - m.place.origin, Width: m.Width, Count: m.Rows, Pitch: m.Pitch},
		Direction: dir, Mem: m.place.memory.Mem,
	}
	if m.direct {
		s.Host, s.HostPitch = m.Host[m.Offset-m.Origin:], m.Pitch
	} else {
		s.Host, s.HostPitch = t.staging[m.At:], m.Stride
	}
	switch {
	case m.image.Kind != 0:
		size := m.image.PixelSize
		for done := int64(0); done < m.Width; {
			origin, extent := transfer.Box(m.image.Extent, (s.Offset+done)/size, (m.Width-done)/size)
			if err := q.CopyPixels(q.Handle, dir, s.Mem, origin, extent, s.Host[done:]); err != nil {
				return err
			}
			done += extent[0] * extent[1] * extent[2] * size
		}
		return nil
	case p.moves && (m.reached && m.direct || !m.direct && !t.unpinned) && s.SuitsCopyKernel() && (t.size > inlineBytes || m.Bytes() > inlineBytes || len(t.in) > 3):
		return q.AddStrip(s)
	case m.Rows > 1:
		return q.CopyRows(q.Handle, dir, s.Mem, m.place.memory.Size(), s.Rows, s.Host, s.HostPitch)
	default:
		return q.Copy(q.Handle, dir, s.Mem, s.Offset, s.Host[:m.Width])
	}
}
