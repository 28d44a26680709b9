package execute

import (
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/cl"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A worker runs pieces one after another on one lane of a device.
type worker struct {
	launch  *Launch
	index   int
	target  *Target
	lane    *device.Lane
	kernel  *device.Instance
	threads int // for copying, its own included
	tally   Outcome
	// stepStart is when the step being traced began.
	stepStart time.Time

	// The piece in hand:
	places  []place
	in, out []move
	events  []cl.Event
	turn    *sync.Mutex // held until finish
	// wrote says that the host's memory may have changed. exposed says that the
	// queue was given host memory to write, and may yet do so.
	wrote, exposed bool
}

// A place is where a device holds a buffer: in its own memory, in a block of the
// host's, or, with neither, in the caller's.
type place struct {
	memory device.Memory
	// block is also the private copy that results in memory come back to.
	block []byte
	// origin is the offset in the buffer at which memory and block start.
	origin int64
}

// poison makes floats NaN and integers -1.
const poison = 0xFF

func (w *worker) begin(l *Launch, target, threads int) (err error) {
	w.launch, w.index, w.target, w.threads, w.tally = l, target, &l.Targets[target], threads, Outcome{}
	w.places = append(w.places[:0], make([]place, len(l.Buffers))...)
	if w.lane, err = w.target.Device.Lane(); err == nil {
		w.kernel, err = w.target.Kernel.Get()
	}
	return err
}

// end gives back the lane, and adds what the worker did to its device's outcome.
func (w *worker) end(err error) {
	t := w.target
	w.launch.mu.Lock()
	t.Items, t.Pieces = t.Items+w.tally.Items, t.Pieces+w.tally.Pieces
	t.BytesIn, t.BytesOut = t.BytesIn+w.tally.BytesIn, t.BytesOut+w.tally.BytesOut
	t.Time = max(t.Time, w.tally.Time)
	if t.Err == nil {
		t.Err = err
	}
	w.launch.mu.Unlock()

	if w.kernel != nil {
		t.Kernel.Put(w.kernel)
	}
	if w.lane != nil && err == nil {
		w.lane.Release()
	} else if w.lane != nil {
		w.lane.Discard()
	}
	w.kernel, w.lane = nil, nil
	clear(w.in[:cap(w.in)]) // they refer to the caller's memory
	clear(w.out[:cap(w.out)])
}

// drain runs pieces until the device may claim no more.
func (w *worker) drain() error {
	l := w.launch
	for now := time.Since(l.Start); !l.failed(w.target); {
		first, end := l.queue.Claim(w.index, now)
		if first == end {
			break
		}
		for at := first; at < end; {
			next := at + 1
			if l.Plan.Devices[w.index].Batch {
				next = end
			}
			if err := w.runPieces(at, next); err != nil {
				return err
			}
			at = next
		}
		w.tally.Time = time.Since(l.Start)
		l.queue.Done(w.index, first, end, now, w.tally.Time)
		now = w.tally.Time
	}
	return nil
}

// runPieces runs one piece, or adjacent ones that need no copies, and settles
// what a failure means.
func (w *worker) runPieces(first, end int) error {
	l, pieces := w.launch, w.launch.Plan.Pieces[first:end]
	slice := region.Slice{Lo: pieces[0].Slice.Lo, Hi: pieces[len(pieces)-1].Slice.Hi}
	w.wrote, w.exposed = false, false
	w.startSteps()
	err := w.runSlice(slice, pieces[0].Uses)
	if w.wrote || w.exposed {
		l.changed.Store(true)
	}
	if err != nil {
		w.abandon(pieces)
		return err
	}
	for b := range w.places {
		if l.Plan.Buffers[b].Strategy >= plan.Deferred {
			l.results[first*len(w.places)+b], w.places[b].block = w.places[b].block, nil
		}
		w.free(&w.places[b], false)
	}
	for i := first; i < end; i++ {
		l.done[i] = true
	}
	w.tally.Items += slice.Items()
	w.tally.Pieces++
	return nil
}

// abandon cleans up after a failure, and finds whether the pieces can run again.
func (w *worker) abandon(pieces []plan.Piece) {
	quiet := w.finish() == nil
	for i := range pieces {
		if (w.wrote || w.exposed) && pieces[i].Rereads || w.exposed && !quiet {
			w.launch.lost.Store(true)
		}
	}
	for b := range w.places {
		if !quiet {
			w.places[b].block = nil // the device may still write it: never reuse it
		}
		w.free(&w.places[b], true)
	}
}

// finish waits for the lane's queue.
func (w *worker) finish() error {
	err := w.lane.Finish(w.lane.Queue)
	if w.turn != nil {
		w.turn.Unlock()
		w.turn = nil
	}
	for _, event := range w.events {
		if failure := w.lane.Settle(event); err == nil {
			err = failure
		}
	}
	if w.events = w.events[:0]; err != nil {
		return err
	}
	return w.target.Device.Try(device.Finish)
}

func (w *worker) free(p *place, failed bool) {
	switch {
	case p.memory.Mem == 0:
	case failed:
		w.target.Device.Discard(p.memory)
	default:
		w.target.Device.Recycle(p.memory)
	}
	if p.block != nil {
		w.launch.Blocks.Put(p.block)
	}
	*p = place{}
}

// uploadShared gives the device its copy of each Shared buffer.
func (w *worker) uploadShared(common []plan.Use) error {
	if !slices.ContainsFunc(w.launch.Plan.Buffers, func(s plan.Sharing) bool { return s.Shared }) {
		return nil
	}
	w.in, w.out = w.in[:0], w.out[:0]
	w.startSteps()
	var err error
	for b := 0; b < len(common) && err == nil; b++ {
		if p := &w.target.shared[b]; w.launch.Plan.Buffers[b].Shared {
			err = w.prepare(b, p, &common[b])
		}
	}
	if err == nil && len(w.in) == 0 && w.target.Device.InPlace {
		return nil
	}
	if err == nil {
		err = w.moveInChunks(cl.ToDevice, w.in)
	}
	if waited := w.finish(); err == nil {
		err = waited
	}
	if err == nil {
		err = w.endStep(Upload, movedBytes(w.in))
	}
	return err
}

// runSlice copies in, runs and copies out.
func (w *worker) runSlice(slice region.Slice, uses []plan.Use) error {
	l := w.launch
	w.in, w.out = w.in[:0], w.out[:0]
	for b := range uses {
		if !l.Plan.Buffers[b].Shared {
			if err := w.prepare(b, &w.places[b], &uses[b]); err != nil {
				return err
			}
		}
	}
	var err error
	if staged := max(stagedBytes(w.in), stagedBytes(w.out)); staged <= l.Plan.OneTrip {
		err = w.runInOneTrip(slice, staged)
	} else {
		err = w.runInChunks(slice)
	}
	for b := 0; b < len(uses) && err == nil; b++ {
		if p := &w.places[b]; p.block != nil && l.Plan.Buffers[b].Strategy == plan.Direct {
			w.wrote = true
			copySet(w.threads, l.Buffers[b].Host, 0, p.block, p.origin, uses[b].Down)
		}
	}
	if err == nil && l.Tracing {
		w.record(Download, movedBytes(w.out))
	}
	return err
}

// prepare finds buffer b a place, and lists its moves or, where the place is in
// the host's memory, fills it.
func (w *worker) prepare(b int, p *place, use *plan.Use) (err error) {
	l, d := w.launch, w.target.Device
	s, buffer := &l.Plan.Buffers[b], &l.Buffers[b]
	onHost := d.InPlace && s.PixelSize == 0
	if onHost && s.InPlace() {
		return nil
	}
	p.origin = use.Window.Start
	w.tally.BytesIn += transfer.Bytes(use.In)
	w.tally.BytesOut += transfer.Bytes(use.Out)
	if onHost || s.Strategy >= plan.Deferred {
		if p.block, err = l.Blocks.Get(use.Window.Len()); err != nil {
			return err
		}
	}
	source := move{place: p, image: &buffer.Image, host: buffer.Host, direct: s.Pinned || d.InPlace}
	result := source
	if p.block != nil {
		result.host, result.origin, result.direct, result.private = p.block, p.origin, false, true
	}
	if onHost || len(use.Partial) > 0 {
		copySet(w.threads, p.block, p.origin, buffer.Host, 0, use.Up)
		for _, op := range s.Operators {
			for _, span := range op.Bytes.Intersect(use.Partial) {
				op.Reset(p.block[span.Start-p.origin : span.End-p.origin])
			}
		}
		if source = result; onHost {
			return nil
		}
	}

	if s.PixelSize != 0 {
		p.memory, err = d.Image(buffer.Image)
	} else {
		p.memory, err = d.Buffer(use.Window.Len(), s.Constant)
	}
	if err == nil && d.Poison {
		err = w.poison(p.memory, &buffer.Image)
	}
	for i := range use.In {
		source.Copy = &use.In[i]
		w.in = append(w.in, source)
	}
	for i := range use.Out {
		result.Copy = &use.Out[i]
		w.out = append(w.out, result)
	}
	return err
}

func (w *worker) poison(memory device.Memory, image *cl.Image) error {
	if image.Kind == 0 {
		return w.lane.Fill(w.lane.Queue, memory.Mem, memory.Size(), poison)
	}
	pixels, err := w.launch.Blocks.Get(memory.Size())
	if err != nil {
		return err
	}
	defer w.launch.Blocks.Put(pixels)
	for i := range pixels {
		pixels[i] = poison
	}
	if err := w.lane.CopyPixels(w.lane.Queue, cl.ToDevice, memory.Mem, [3]int64{}, image.Extent, pixels); err != nil {
		return err
	}
	return w.lane.Finish(w.lane.Queue)
}
