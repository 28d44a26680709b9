package pipeline

import (
	"slices"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A pipeline runs one device's pieces, on one goroutine.
//
// It sends them on trips, each of which passes through four stages in the order of
// loading: the crew packs its staging, it is submitted to a queue, the pipeline
// awaits it, and the crew unpacks it. Several trips are on their way at once:
//
//	crew     pack 0  pack 1  pack 2  unpack 0  pack 3  unpack 1
//	device           trip 0  trip 1  trip 2            trip 3
//
// After a failure nothing more is submitted, but what has been is seen to its end.
// A lack of memory is milder, since the device is sound: no more pieces begin, and those
// whose kernels have been loaded still come home, so that none is left half written.
type pipeline struct {
	launch *Launch
	index  int
	target *Target
	// reach is the host's memory that kernels address, on a device with its own.
	reach device.HostAccess
	// moves says that the mover copies, and fuses that it takes one piece's
	// downloads along with the next one's uploads.
	moves, fuses bool
	width        int // the most pieces on their way
	kernel       *device.Instance
	tally        Outcome
	err          error
	// starved is a lack of memory. It becomes err at the end.
	starved error

	lanes  []*device.Queue // the first ones have the queues; trips use the staging of all
	queues []queue
	turn   int // counts pieces, which take the queues in turn

	// Trip i is trips[i%maxTrips]. The counts never decrease from left to right.
	trips                               [maxTrips]trip
	retired, awaited, submitted, loaded int

	pieces     []*piece // the first active ones are on their way, and the rest spare
	active     int
	loading    *piece // has uploads or a kernel that are on no trip yet
	shared     piece  // uploads the Shared buffers
	next, stop int    // claimed, and not begun
	refused    bool   // the last claim was, and no piece has ended since

	site  site
	watch pool.Poller
	// holder, if not nil, is the latest trip to have run under the kernel's Turn.
	holder *trip
	// holdsCrew says that the crew has been asked to stay awake.
	holdsCrew bool
	// runAside finishes it, and starts it first unless it has been started. Being
	// made once, it lets a go statement allocate nothing.
	runAside func()
	started  bool
}

// A queue takes whole pieces, so that no two queues write one buffer.
type queue struct {
	*device.Queue
	// returns are the downloads of kernels that have been loaded, and are on no trip yet.
	returns []move
	// last is its latest trip, if that has not been awaited.
	last *trip
}

// maxTrips keeps the crew and the device busy, and their staging in the processor's cache.
const maxTrips = 8

// start begins a device's part, and returns as soon as it would have to wait.
func (p *pipeline) start(lanes int, common []plan.Use) {
	p.target, p.tally, p.err, p.starved = &p.launch.Targets[p.index], Outcome{}, nil, nil
	p.retired, p.awaited, p.submitted, p.loaded, p.turn, p.next, p.stop, p.refused = 0, 0, 0, 0, 0, 0, 0, false
	p.width, p.queues = lanes, p.queues[:0]
	if p.err = p.open(); p.err == nil {
		p.err = p.share(common)
	}
	p.advance()
}

// open gets the queues and the kernel.
func (p *pipeline) open() error {
	l := p.launch
	first, err := p.lane(0)
	if err != nil {
		return err
	}
	p.reach = first.HostAccess()
	p.moves = p.reach != device.NoHostAccess && !l.Plan.Heavy
	p.fuses = p.moves && p.width > 2 && !l.Tracing
	queues := 3 // one each for an upload, a kernel and a download
	if p.fuses {
		queues = 2 // for the mover and a kernel
	}
	for i := range min(queues, p.width) {
		lane, err := p.lane(i)
		if err != nil {
			return err
		}
		p.queues = slices.Grow(p.queues, 1)[:i+1]
		p.queues[i].Queue, p.queues[i].last = lane, nil
	}
	p.kernel, err = p.target.Kernel.Get()
	return err
}

func (p *pipeline) lane(i int) (*device.Queue, error) {
	for len(p.lanes) <= i {
		lane, err := p.target.Device.Queue()
		if err != nil {
			return nil, err
		}
		p.lanes = append(p.lanes, lane)
	}
	return p.lanes[i], nil
}

func (p *pipeline) trip(i int) *trip { return &p.trips[i%maxTrips] }

func (p *pipeline) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// advance does whatever needs no waiting.
func (p *pipeline) advance() {
	for p.retired < p.awaited && p.trip(p.retired).task.Done() {
		p.retire(p.trip(p.retired))
		p.retired++
	}
	for {
		for p.submitted < p.loaded && p.ready(p.trip(p.submitted)) {
			p.submit(p.trip(p.submitted))
			p.submitted++
		}
		if p.err != nil || p.loaded-p.retired == maxTrips || !p.load(p.trip(p.loaded), p.loaded%maxTrips) {
			return
		}
		p.loaded++
	}
}

// ready reports whether a trip can be submitted. Other queues than the first must
// wait for the shared uploads.
func (p *pipeline) ready(t *trip) bool {
	return t.task.Done() && (p.shared.open == 0 || t.queue == &p.queues[0] || p.err != nil)
}

// finish runs the pipeline until it is empty.
func (p *pipeline) finish() {
	for turn := 1; p.retired < p.loaded; p.advance() {
		// Waiting for the device's only trip would leave it idle afterwards.
		onDevice, packing := p.submitted-p.awaited, p.submitted < p.loaded && !p.trip(p.submitted).task.Done()
		if onDevice > 1 || onDevice == 1 && !packing {
			p.await(p.trip(p.awaited))
			p.awaited++
		} else if p.launch.Pool.Help() {
			turn = 1
		} else {
			pool.Spin(turn)
			turn++
		}
	}
	p.end()
}

// end gives everything back, and adds what was done to the device's outcome.
func (p *pipeline) end() {
	t, quiet := p.target, true
	p.fail(p.starved)
	for i := range p.queues {
		q := &p.queues[i]
		if p.err != nil && q.Drain() != nil {
			quiet = false
		}
		q.returns = drop(q.returns, len(q.returns))
	}
	for p.active > 0 {
		p.abandon(p.pieces[0], quiet)
	}
	p.shared.release(p, p.err != nil)
	if p.kernel != nil {
		t.Kernel.Put(p.kernel)
	}
	// In reverse, so that the next launch finds each lane's staging as large as it needs.
	for _, lane := range slices.Backward(p.lanes) {
		if p.err == nil {
			lane.Release()
		} else {
			lane.Discard()
		}
	}
	if p.holdsCrew {
		p.launch.Pool.Release()
	}
	t.Items, t.Pieces = t.Items+p.tally.Items, t.Pieces+p.tally.Pieces
	t.BytesIn, t.BytesOut = t.BytesIn+p.tally.BytesIn, t.BytesOut+p.tally.BytesOut
	t.Time, t.Err = max(t.Time, p.tally.Time), p.err
	p.lanes, p.kernel, p.loading, p.holdsCrew = p.lanes[:0], nil, nil, false
}
