package pipeline

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A trip is what one lane's staging carries to a device and back: uploads, perhaps
// a kernel, and downloads.
type trip struct {
	queue   *queue
	in, out []move
	// The first early downloads are an earlier kernel's, and go with the uploads.
	early int
	// runs is the piece whose kernel is on the trip, or nil.
	runs *piece

	staging []byte
	size    int64 // of the staging
	views   int64 // where the kernel's views start in it
	// unpinned says that it is a block of the host's, which no kernel can address.
	unpinned bool

	// The crew's task is to pack, or to unpack, a part of the staging.
	task           pool.Task
	part           region.Span
	unpack, bypass bool

	// marker ends the trip, if others have followed it into its queue.
	marker opencl.Event
	events []opencl.Event
	failed bool
}

// load makes the next trip, if there is anything to carry, and starts packing it.
func (p *pipeline) load(t *trip, lane int) bool {
	*t = trip{in: t.in[:0], out: t.out[:0], events: t.events[:0]}
	for i := range p.queues {
		if len(p.queues[i].returns) > 0 && t.queue == nil {
			t.queue = &p.queues[i]
		}
	}
	if p.loading == nil && (t.queue == nil || p.fuses) {
		p.loading = p.claim()
	}
	switch {
	case p.loading != nil:
		p.loadPiece(t, p.loading)
	case t.queue == nil || p.err != nil:
		return false
	case p.fuses && !p.refused && p.loaded-p.retired > len(p.queues):
		return false // uploads will come to go with these downloads
	default:
		p.take(t, &t.out, &t.queue.returns)
		t.early = len(t.out)
	}
	if t.size > 0 {
		lane, err := p.lane(lane)
		if err == nil {
			t.staging, err = lane.Staging(t.size)
		}
		if err != nil && !p.improvise(t, err) {
			return true // it will be dropped
		}
	}
	if t.runs != nil && p.target.Device.Poison && t.size > 0 {
		spoil(t.staging[t.views:][:t.runs.viewBytes])
	}
	// A copy engine is slow on what is in the processor's caches.
	t.bypass = !p.moves && t.size > soloBytes && (t.runs == nil || t.runs.viewBytes == 0)
	p.stage(t, t.in)
	return true
}

// improvise takes all off a trip that has no staging, but the downloads of earlier
// kernels, which get ordinary memory. It reports whether the trip can go.
func (p *pipeline) improvise(t *trip, cause error) bool {
	c := cmp.Or(t.runs, p.loading)
	if p.starved = cause; c != nil {
		own := func(m move) bool { return m.piece == c }
		t.in, t.out, t.queue.returns = drop(t.in, len(t.in)), slices.DeleteFunc(t.out, own), slices.DeleteFunc(t.queue.returns, own)
		c.spoiled, t.runs, p.loading = true, nil, nil
	}
	var err error
	if t.staging, err = p.launch.Blocks.Get(t.size); err != nil {
		p.fail(cause)
	}
	t.unpinned = err == nil
	return t.unpinned
}

// loadPiece puts as much of a piece on a trip as fits.
func (p *pipeline) loadPiece(t *trip, c *piece) {
	t.queue = c.queue
	p.take(t, &t.in, &c.in)
	p.take(t, &t.out, &t.queue.returns)
	t.early = len(t.out)
	if len(c.in) > 0 {
		return
	}
	p.loading = nil
	if c == &p.shared {
		return
	}
	t.runs, t.views = c, (t.size+stagingAlign-1)&^(stagingAlign-1)
	if c.viewBytes > 0 {
		t.size = t.views + c.viewBytes
	} else {
		t.views = 0
	}
	for _, m := range c.viewsIn {
		t.in = append(t.in, m.inView(t.views))
	}
	for _, m := range c.viewsOut {
		t.out = append(t.out, m.inView(t.views))
	}
	if t.queue.returns = append(t.queue.returns, c.out...); !p.fuses {
		p.take(t, &t.out, &t.queue.returns)
	}
}

// take moves the first of some moves to a trip, and gives them staging.
func (p *pipeline) take(t *trip, to, from *[]move) {
	n, full := 0, t.size+p.launch.Plan.Trip*3/2
	for ; n < len(*from); n++ {
		m := (*from)[n]
		if !m.direct {
			if m.allot(t.size, p.moves); n > 0 && m.Span().End > full {
				break
			}
			t.size = m.Span().End
		}
		*to = append(*to, m)
	}
	*from = drop(*from, n)
}

const (
	// stagingChunk is what one of the crew takes at a time: about 20 us of copying.
	stagingChunk = 128 << 10
	// soloBytes are copied before another thread would have woken.
	soloBytes = 256 << 10
)

// stage starts packing or unpacking.
func (p *pipeline) stage(t *trip, moves []move) {
	t.part = region.Span{Start: t.size}
	for i := range moves {
		if m := &moves[i]; m.stages() {
			t.part = region.Span{Start: min(t.part.Start, m.At), End: max(t.part.End, m.Span().End)}
		}
	}
	l := p.launch
	chunks := int(max(t.part.End-t.part.Start+stagingChunk-1, 0) / stagingChunk)
	if chunks*stagingChunk <= soloBytes {
		for chunk := range chunks {
			t.Do(chunk)
		}
		return
	}
	if !p.holdsCrew {
		p.holdsCrew = true
		l.Pool.Hold()
	}
	l.Pool.Start(&t.task, t, chunks, l.helpers)
}

// Do is part of pool.Work.
func (t *trip) Do(chunk int) {
	start := t.part.Start + int64(chunk)*stagingChunk
	part, moves := region.Span{Start: start, End: min(start+stagingChunk, t.part.End)}, t.in
	if t.unpack {
		moves = t.out
	}
	for i := range moves {
		switch m := &moves[i]; {
		case !m.stages():
		case t.unpack:
			m.Unpack(t.staging, part, t.bypass)
		default:
			m.Pack(t.staging, part, t.bypass)
		}
	}
}

// submit enqueues a trip, unless the pipeline has failed.
func (p *pipeline) submit(t *trip) {
	if p.err == nil {
		p.err = p.enqueue(t)
		t.queue.DropStrips()
	}
	t.failed = p.err != nil
}

func (p *pipeline) enqueue(t *trip) (err error) {
	q := t.queue
	if q.last != nil {
		if q.last.marker, err = q.Mark(q.Handle); err != nil {
			return err
		}
	}
	q.last = t
	step := p.startSteps(q)
	if err := p.enqueueMoves(t, opencl.ToDevice, t.in); err != nil {
		return err
	}
	if err := step.end(Upload, movedBytes(t.in)); err != nil {
		return err
	}
	if err := p.enqueueMoves(t, opencl.ToHost, t.out[:t.early]); err != nil {
		return err
	}
	if t.runs != nil {
		if err := p.enqueueKernel(t, &step); err != nil {
			return err
		}
	}
	if err := p.enqueueMoves(t, opencl.ToHost, t.out[t.early:]); err != nil {
		return err
	}
	if err := step.end(Download, movedBytes(t.out)); err != nil {
		return err
	}
	if err := q.FlushStrips(); err != nil {
		return err
	}
	return q.Flush(q.Handle)
}

// await waits until the device is through with a trip, and starts unpacking it.
func (p *pipeline) await(t *trip) {
	q, d := t.queue, p.target.Device
	if d.InPlace && len(t.events) > 0 {
		p.watch.Until(func() bool {
			ended, _ := q.Ended(t.events[len(t.events)-1]) // Settle will report a failure
			return ended
		})
	}
	var err error
	if t.marker != 0 {
		t.events, err = append(t.events, t.marker), q.Await(t.marker)
	} else {
		err = q.Finish(q.Handle)
	}
	if q.last == t {
		q.last = nil
	}
	if p.holder == t {
		p.passTurn()
	}
	for _, event := range t.events {
		if failure := q.Settle(event); err == nil {
			err = failure
		}
	}
	if err == nil {
		err = d.Try(device.Finish)
	}
	// A failed upload of a shared buffer puts every kernel in doubt.
	if p.fail(err); err != nil || t.failed || p.shared.spoiled {
		t.each(func(c *piece) { c.spoiled = true })
	}
	for i := range t.out {
		m := &t.out[i]
		m.dropped = m.piece.spoiled
		m.piece.wrote = m.piece.wrote || m.stages() && !m.private
	}
	t.unpack, t.bypass = true, p.launch.Plan.Bypass
	p.stage(t, t.out)
}

// each calls do with the piece of each move, and of the kernel.
func (t *trip) each(do func(*piece)) {
	for i := range t.in {
		do(t.in[i].piece)
	}
	for i := range t.out {
		do(t.out[i].piece)
	}
	if t.runs != nil {
		do(t.runs)
	}
}

func (p *pipeline) retire(t *trip) {
	if t.each(p.step); t.unpinned && p.err == nil { // else the device may still write it
		p.launch.Blocks.Put(t.staging)
	}
	t.in, t.out = drop(t.in, len(t.in)), drop(t.out, len(t.out))
}
