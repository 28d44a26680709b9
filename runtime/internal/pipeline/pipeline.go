package pipeline

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A pipeline is the runner for a device with a driver. It uses one goroutine.
//
// It carries pieces in batches, each of which passes through four stages: the worker pool
// packs its staging, the pipeline submits it to a queue, awaits it, and the pool unpacks it.
// Batches pass each stage in the order of their making, and several are in flight at once:
//
//	pool     pack 0  pack 1   pack 2   unpack 0  pack 3  unpack 1
//	device           batch 0  batch 1  batch 2           batch 3
//
// After a failure nothing more is submitted, but what has been is seen to its end.
// A lack of memory is milder, since the device is sound: no more pieces begin, and those
// whose kernels are in a batch still come home, so that none is left half written.
type pipeline struct {
	launch *Launch
	index  int // of the target
	pipelineState

	// What follows is kept between launches, so that they allocate nothing.

	// opened has all the device's queues that are in use. Batch i uses the staging of
	// opened[i%maxBatches], and the first few also take commands, as queues.
	opened []*device.Queue
	queues []queue
	// Batch i is batches[i%maxBatches].
	batches [maxBatches]batch
	// pieces has the active ones first, and then spare ones.
	pieces []*piece
	// shared is no piece of the plan's: it uploads the Shared buffers for all of them.
	shared     piece
	invocation device.Invocation
	windows    []device.Window
	poller     pool.Poller
}

// pipelineState is what starts afresh with each run of a pipeline.
type pipelineState struct {
	target   *Target
	instance *device.Instance
	outcome  Outcome
	err      error
	// outOfMemory becomes err at the end.
	outOfMemory error

	access device.HostAccess
	// copiesByKernel says that the device's copy kernel is used where it suits. duplex says
	// that it then takes one piece's downloads along with the next piece's uploads.
	copiesByKernel, duplex bool

	// These count the batches that have passed each stage, so retired <= awaited <= submitted <= made.
	retired, awaited, submitted, made int

	// depth is the most pieces that may be active, and begun counts all that have been.
	depth, active, begun int
	// The pieces from next up to stop are claimed, and not yet begun.
	next, stop int
	// refused says that the scheduler refused the last claim, and no piece has ended since.
	refused bool
	// loading, if not nil, is the piece whose uploads or kernel are in no batch yet.
	loading *piece

	// lockHolder, if not nil, is the latest batch to have run under the kernel's Lock.
	lockHolder *batch
	// holdsPool says that the worker pool has been asked to stay awake.
	holdsPool bool
}

// A queue takes whole pieces, so that no two queues write one buffer.
type queue struct {
	*device.Queue
	// downloads are those of kernels that are in a batch, and are in no batch themselves yet.
	downloads []boundCopy
	// last is the queue's latest batch, if that has not been awaited.
	last *batch
}

const maxBatches = measured.BatchesInFlight

func (p *pipeline) start(depth int, common []plan.Use) {
	p.pipelineState = pipelineState{target: &p.launch.Targets[p.index], depth: depth}
	p.queues = p.queues[:0]
	p.err = p.open()
	if p.err == nil {
		p.err = p.beginShared(common)
	}
	p.advance()
}

// open gets the queues and an instance of the kernel.
func (p *pipeline) open() error {
	first, err := p.deviceQueue(0)
	if err != nil {
		return err
	}
	p.access = first.HostAccess()
	p.copiesByKernel = p.access != device.NoHostAccess && !p.launch.Plan.ByCopyEngine
	p.duplex = p.copiesByKernel && p.depth > 2 && !p.launch.Tracing
	count := 3 // one each for an upload, a kernel and a download
	if p.duplex {
		count = 2 // for the copy kernel and the user's
	}
	for i := range min(count, p.depth) {
		q, err := p.deviceQueue(i)
		if err != nil {
			return err
		}
		p.queues = slices.Grow(p.queues, 1)[:i+1]
		p.queues[i] = queue{Queue: q, downloads: p.queues[i].downloads}
	}
	p.instance, err = p.target.Kernel.Get()
	return err
}

// deviceQueue returns opened[i], which it opens if need be.
func (p *pipeline) deviceQueue(i int) (*device.Queue, error) {
	for len(p.opened) <= i {
		q, err := p.target.Device.Queue()
		if err != nil {
			return nil, err
		}
		p.opened = append(p.opened, q)
	}
	return p.opened[i], nil
}

func (p *pipeline) batch(i int) *batch { return &p.batches[i%maxBatches] }

// fail records the first failure. A nil error changes nothing.
func (p *pipeline) fail(err error) { p.err = cmp.Or(p.err, err) }

// advance moves batches through every stage that needs no waiting.
func (p *pipeline) advance() {
	for p.retired < p.awaited && p.batch(p.retired).task.Done() {
		p.retire(p.batch(p.retired))
		p.retired++
	}
	for {
		for p.submitted < p.made && p.maySubmit(p.batch(p.submitted)) {
			p.submit(p.batch(p.submitted))
			p.submitted++
		}
		if p.err != nil || p.made-p.retired == maxBatches || !p.makeBatch() {
			return
		}
		p.made++
	}
}

// maySubmit reports whether a batch is packed, and need not wait for the uploads of the Shared
// buffers. Those go to the first queue, so only that queue's batches are sure to follow them.
func (p *pipeline) maySubmit(b *batch) bool {
	return b.task.Done() && (p.shared.pending == 0 || b.queue == &p.queues[0] || p.err != nil)
}

func (p *pipeline) finish() {
	for spins := 1; p.retired < p.made; p.advance() {
		onDevice := p.submitted - p.awaited
		packing := p.submitted < p.made && !p.batch(p.submitted).task.Done()
		switch {
		case onDevice > 1, onDevice == 1 && !packing: // else the device would be idle after the wait
			p.await(p.batch(p.awaited))
			p.awaited++
		case p.launch.Pool.Help():
			spins = 1
		default:
			pool.Spin(spins)
			spins++
		}
	}
	p.close()
}

// close gives everything back, and adds what was done to the target's outcome.
func (p *pipeline) close() {
	t := p.target
	p.fail(p.outOfMemory)
	drained := true
	for i := range p.queues {
		q := &p.queues[i]
		if p.err != nil && t.Device.Backend.Drain(q.Queue) != nil {
			drained = false
		}
		q.downloads = emptied(q.downloads)
	}
	for p.active > 0 {
		p.abandon(p.pieces[0], drained)
	}
	p.release(&p.shared, p.err != nil)
	if p.instance != nil {
		t.Kernel.Put(p.instance)
	}
	// In reverse, so that the next launch finds each queue's staging as large as it needs.
	for _, q := range slices.Backward(p.opened) {
		if p.err == nil {
			q.Release()
		} else {
			q.Discard()
		}
	}
	p.opened = p.opened[:0]
	if p.holdsPool {
		p.launch.Pool.Release()
	}
	t.Items += p.outcome.Items
	t.Pieces += p.outcome.Pieces
	t.BytesIn += p.outcome.BytesIn
	t.BytesOut += p.outcome.BytesOut
	t.Time = max(t.Time, p.outcome.Time)
	t.Err = p.err
	p.invocation = device.Invocation{}
}
