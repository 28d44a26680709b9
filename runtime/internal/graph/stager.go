package graph

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A stager carries all of a device's large copies of ordinary memory, in batches. The worker
// pool packs a batch into pinned memory, the device copies it, and the pool unpacks it. Several
// are in flight at once, whichever copies they belong to, so that the link stays busy both ways:
//
//	pool     pack x0  pack x1  pack x2  unpack y0  pack x3    unpack y1
//	device            up x0    up x1    up x2      down y1    up x3
//	                           down y0
//
// As in the pipeline, a batch goes by the device's copy kernel where that suits, so that its staging
// can stay in the processor's caches.
//
// One goroutine at a time drives it: one that waits for a copy, or else its own.
type stager struct {
	// The graph's lock guards these. waiting has the copies with batches that are not yet made.
	waiting []*stagedCopy
	driven  bool
	last    opencl.Direction
	// background is driveAlone, and summoned says that it is about to run.
	background func()
	summoned   bool

	// These are the driving goroutine's. Batch i is batches[i%len(batches)], and the counts are
	// of those that have passed each step: retired <= awaited <= submitted <= begun <= made.
	batches                                  [measured.BatchesInFlight]batch
	retired, awaited, submitted, begun, made int
}

// A stagedCopy is the progress of one operation.
type stagedCopy struct {
	*hostCopy
	op *Op
	// unmade has the strides of each batch to come, and inFlight counts those made and not retired.
	unmade   [][]stride
	inFlight int
	start    time.Duration
	err      error
}

// A batch is the part of a copy that one queue's staging holds.
type batch struct {
	copy    *stagedCopy
	strides []stride
	queue   *device.Queue
	memory  []byte
	// byKernel says that the copy kernel carries it. Until it has begun, it says that it may.
	byKernel bool
	// chunks has the host's part of it, as the pool's task takes that.
	chunks [][]stride
	task   pool.Task
	err    error
}

// A batch is an eighth of its copy, within these bounds. It ends on a boundary, so that the next
// lies in its staging as it does in the window.
const minBatch, maxBatch = 512 << 10, measured.MaxStagedPiece

func (c *hostCopy) batchBytes() int64 {
	eighth := (c.whole/8 + windowAlign - 1) &^ (windowAlign - 1)
	return min(max(eighth, minBatch), maxBatch)
}

func (st *stager) batch(i int) *batch { return &st.batches[i%len(st.batches)] }

func (st *stager) isIdle() bool { return len(st.waiting) == 0 && st.retired == st.made }

// stage hands a started operation to its device's stager.
func (g *Graph) stage(op *Op) {
	st, c := &op.device.stager, &op.copy.hostCopy
	st.waiting = append(st.waiting, &stagedCopy{hostCopy: c, op: op, unmade: batches(c.strides, c.batchBytes())})
	g.summon(st)
}

// summon sees that some goroutine will drive a stager.
func (g *Graph) summon(st *stager) {
	if st.driven || st.summoned {
		return
	}
	if st.background == nil {
		st.background = func() { g.driveAlone(st) }
	}
	st.summoned = true
	g.watchers.Add(1)
	g.Pool.Go(&st.background)
}

func (g *Graph) driveAlone(st *stager) {
	defer g.watchers.Done()
	g.mu.Lock()
	defer g.mu.Unlock()
	st.summoned = false
	g.drive(st, nil)
}

// drive works until a staged operation has ended, or with nil until all have. It reports false,
// and does nothing, if another goroutine is at it.
func (g *Graph) drive(st *stager, until *Op) bool {
	if st.driven {
		return false
	}
	st.driven = true
	g.Pool.Hold()
	for !st.isIdle() && (until == nil || until.state != over) {
		for len(st.waiting) > 0 && st.made-st.retired < len(st.batches) {
			g.makeBatch(st)
		}
		g.mu.Unlock()
		done := g.finishBatch(st)
		g.mu.Lock()
		g.retireBatch(st, done)
	}
	g.releasePool()
	st.driven = false
	if !st.isIdle() {
		g.summon(st)
	}
	return true
}

// next returns the place of the waiting copy to go on with. The two directions take turns, and
// within one the copy that an earlier operation needs comes first.
func (st *stager) next() int {
	rank := func(c *stagedCopy) (bool, int64) {
		return c.direction == st.last, cmp.Or(c.op.neededBy, math.MaxInt64)
	}
	best := 0
	for i, c := range st.waiting {
		repeats, need := rank(c)
		bestRepeats, bestNeed := rank(st.waiting[best])
		if bestRepeats && !repeats || bestRepeats == repeats && need < bestNeed {
			best = i
		}
	}
	return best
}

func (g *Graph) makeBatch(st *stager) {
	i := st.next()
	c := st.waiting[i]
	if c.start == 0 {
		c.start = g.clockFor(c.op)
	}
	b := st.batch(st.made)
	b.copy = c
	b.strides = c.unmade[0]
	b.byKernel = c.window.device.prefersCopyKernel()
	c.unmade = c.unmade[1:]
	c.inFlight++
	if len(c.unmade) == 0 {
		st.waiting = slices.Delete(st.waiting, i, i+1)
	}
	st.last = c.direction
	st.made++
}

// prefersCopyKernel reports whether the copy kernel should carry a batch now. While other kernels
// run, it would have to wait for room beside them, and the copy engine would not. To a driver it
// writes the window even in a download.
func (dev *deviceState) prefersCopyKernel() bool {
	endsWithKernel := func(s *stream) bool { return s.last != nil && s.last.step == kernelStep }
	return dev.handle.HasCopyKernel() && dev.mayOverlap() && !slices.ContainsFunc(dev.streams, endsWithKernel)
}

// finishBatch moves all batches on until the oldest is through, and returns that.
func (g *Graph) finishBatch(st *stager) *batch {
	for spins := 1; ; spins++ {
		for st.submitted < st.begun && st.batch(st.submitted).task.Done() && !st.isLinkFull() {
			st.batch(st.submitted).submit()
			st.submitted++
		}
		onDevice := st.submitted - st.awaited
		switch {
		case st.begun < st.made:
			st.batch(st.begun).begin(g)
			st.begun++
		case st.retired < st.awaited && st.batch(st.retired).task.Done():
			return st.batch(st.retired)
		case onDevice > 1, onDevice == 1 && st.submitted == st.made: // else the device would be idle after the wait
			st.batch(st.awaited).await(g)
			st.awaited++
		case g.Pool.Help():
			spins = 0
		default:
			pool.Spin(spins)
		}
	}
}

// isLinkFull reports whether the copy kernel has two of the largest batches to carry. Its runs share
// the link, so with more they would all end late together, and the host would wait and then lag.
func (st *stager) isLinkFull() bool {
	bytes := 0
	for i := st.awaited; i < st.submitted; i++ {
		if b := st.batch(i); b.byKernel {
			bytes += len(b.memory)
		}
	}
	return bytes >= 2*maxBatch
}

// retireBatch frees the oldest batch, and ends its copy if that was the last.
func (g *Graph) retireBatch(st *stager, b *batch) {
	c := b.copy
	c.err = cmp.Or(c.err, b.err)
	c.inFlight--
	if c.err != nil {
		c.unmade = nil
		st.waiting = slices.DeleteFunc(st.waiting, func(other *stagedCopy) bool { return other == c })
	}
	b.release()
	st.retired++
	if c.inFlight > 0 || len(c.unmade) > 0 {
		return
	}
	op := c.op
	if c.err != nil {
		op.err = g.failed(op, c.err)
	} else {
		g.recordOnHost(op, c.start)
	}
	g.finish(op)
	clearIfOver(op)
	g.drain()
}

// begin gets the batch its staging, and starts to pack an upload.
func (b *batch) begin(g *Graph) {
	b.queue, b.err = b.copy.window.device.handle.Queue()
	if b.err == nil {
		b.memory, b.err = b.queue.Staging(b.copy.batchBytes())
	}
	b.byKernel = b.byKernel && b.err == nil && b.suitsCopyKernel()
	if b.err == nil && b.copy.direction == opencl.ToDevice {
		b.startMoving(g)
	}
}

func (b *batch) suitsCopyKernel() bool {
	for t := range b.copy.transfers(b.strides, b.memory) {
		if !t.SuitsCopyKernel() {
			return false
		}
	}
	return true
}

func (b *batch) submit() {
	if b.err != nil {
		return
	}
	chain := b.queue.Chain
	chain.After = nil
	chain.Record = !b.copy.window.device.eventless()
	chain.Events = nil
	var via device.Copier
	if b.byKernel {
		via = b.queue
	}
	err := b.copy.enqueue(chain, b.strides, b.memory, via)
	b.err = cmp.Or(err, b.queue.FlushStrips(), b.queue.Flush())
}

// await waits for the device, and starts to unpack a download.
func (b *batch) await(g *Graph) {
	if b.queue == nil {
		return
	}
	chain := b.queue.Chain
	b.err = cmp.Or(b.err, b.queue.Finish())
	if b.err == nil {
		b.err = b.copy.window.device.handle.Backend.Outcome(&chain.Caller, chain.Events)
	}
	for _, event := range chain.Events {
		chain.ReleaseEvent(event)
	}
	chain.Record = false
	chain.Events = nil
	if b.err == nil && b.copy.direction == opencl.ToHost {
		b.startMoving(g)
	}
}

// startMoving gives the pool the host's part of the batch.
func (b *batch) startMoving(g *Graph) {
	strides, done := make([]stride, len(b.strides)), int64(0)
	for i, s := range b.strides {
		strides[i] = b.copy.hostPart(s, done)
		done += s.bytes()
	}
	b.chunks = batches(strides, measured.StagingChunkBytes)
	// Those who submit and who watch for kernels' ends need a thread too, and the link does not need all.
	helpers := g.Threads - 1 - g.Threads/8
	g.Pool.Start(&b.task, b, len(b.chunks), helpers)
}

// Do packs or unpacks one chunk. It is part of pool.Work.
func (b *batch) Do(chunk int) {
	// The copy engine reads lines that a cache holds at a third of its speed.
	bypass := !b.byKernel
	if b.copy.direction == opencl.ToHost {
		bypass = b.copy.whole >= uncachedBytes
	}
	for _, s := range b.chunks[chunk] {
		b.copy.move(s, b.memory, bypass)
	}
}

func (b *batch) release() {
	switch {
	case b.queue == nil:
	case b.err == nil:
		b.queue.Release()
	default:
		b.queue.Discard()
	}
	*b = batch{}
}
