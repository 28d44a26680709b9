package graph

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// An Op is an operation: commands on a device, a task on the host, or neither.
type Op struct {
	graph          *Graph
	id, submission int64
	state          opState
	err            error
	// name, step and amount describe the operation in errors and traces.
	name    string
	step    step
	amount  int64
	warning string

	// What it does.
	device  *deviceState // nil for the host
	command command
	task    func() error
	// handedOver takes the place of command while a submit thread has that.
	handedOver *kernelCommand
	// copy is nil unless the operation moves bytes between memories, or makes them from a pattern.
	copy *copyState
	// kernel, cores, lock and piece are a kernel's.
	kernel *kernel
	cores  int
	lock   *device.KernelLock
	piece  int
	// synchronous says that command is a call, and taken that the call has begun.
	synchronous, taken bool
	// quick says that task is too short for a goroutine.
	quick bool
	// isStage says that the operation is one of several stages of a large copy.
	isStage bool
	// neededBy, if not 0, is the id of the first operation that follows this one and is not an event.
	neededBy int64
	// works says that the operation is one of those for which its submission was made.
	works bool

	// Its order.
	accesses []access
	// keepsLosses says that the operation's writes neither lose bytes nor restore lost ones.
	keepsLosses bool
	// after has the operations that this one follows. The first needs of them pass on their
	// failure, and the first cleared are known to hold it up no longer.
	after          []*Op
	needs, cleared int
	// unrecorded says that it ended as it was submitted, so that no history has it.
	unrecorded bool
	// blocked has the operations that this one holds up.
	blocked []*Op

	// Who learns of its end.
	// ended, if not nil, runs under the lock once the operation is over.
	ended func(error)
	// job is nil unless the operation is an event that has more to keep.
	job *job
	// driven says that whoever cares for the end will wait for it, so that no watcher need
	// see to the operations in after. watched says that somebody cares who will not wait.
	driven, watched bool
	// attended says that the submitter is about to wait, and awaited that a goroutine sleeps
	// until the operation moves on.
	attended, awaited bool
	// unheld says that err goes to WaitAll; with reportedOnce, only until the event has returned it.
	unheld, reportedOnce bool
	// refused says that the operation stands for something that was never submitted.
	refused bool

	// Its place in a driver's queue.
	// needsEvent asks for a cl_event in any case; eventRequested says that another has needed it.
	needsEvent, eventRequested bool
	// locked says that lock has been acquired.
	locked bool
	// booked says that the operation is held up, and counts in the length of preferred.
	booked bool
	// preferred is the queue that the launch chose, and stream the one that was taken.
	preferred, stream *stream
	sequence          int64
	later             *Op // in stream
	events            []opencl.Event

	// Its times, counted from the graph's start.
	// timed, if not nil, is the Tag of its Sample. profile, if not nil, is its job's.
	timed   any
	profile *profile
	queued  time.Duration
	// seconds and due estimate its length and its end.
	seconds, due float64

	// Most operations need no more room than this.
	fewAccesses [4]access
	fewAfter    [4]*Op
	oneBlocked  [1]*Op
	oneEvent    [1]opencl.Event
}

type opState uint8

const (
	held opState = iota
	started
	over
)

type step string

const (
	kernelStep   step = "kernel"
	uploadStep   step = "upload"
	downloadStep step = "download"
	copyStep     step = "copy"
	taskStep     step = "task"
	mergeStep    step = "merge"
	fillStep     step = "fill"
	imageStep    step = "image"
)

func (g *Graph) newOp(dev *deviceState, s step) *Op {
	op := g.free.ops.take()
	op.graph = g
	op.device = dev
	op.step = s
	op.submission, op.preferred = g.submission.number, g.submission.queue
	op.accesses = op.fewAccesses[:0]
	op.after = op.fewAfter[:0]
	op.events = op.oneEvent[:0]
	op.blocked = op.oneBlocked[:0]
	op.synchronous = dev != nil && dev.handle.Info.Synchronous
	op.need(g.submission.gate)
	return op
}

// need makes op follow another, and share its failure. It must precede any access.
func (op *Op) need(other *Op) {
	if other != nil {
		op.after = append(op.after, other)
		op.needs++
	}
}

// submit adds an operation whose accesses are complete.
func (g *Graph) submit(op *Op) {
	if op.device != nil {
		g.syncImages(op)
	}
	g.lastID++
	op.id = g.lastID
	for _, a := range op.accesses {
		a.follow(op)
	}
	for _, earlier := range op.after {
		if earlier.state != over {
			op.due = max(op.due, earlier.due)
		}
		if earlier.neededBy == 0 && op.step != "" {
			earlier.neededBy = op.id
		}
	}
	if op.device != nil {
		op.device.expect(op, g)
	}
	if g.open == 0 {
		g.resume()
	}
	g.open++
	if len(g.ops) > 2*g.open+64 {
		g.prune()
	}
	g.ops = append(g.ops, op)
	accesses := op.accesses
	g.advance(op)
	op.unrecorded = op.state == over
	for _, a := range accesses {
		a.record(op)
	}
	clearIfOver(op)
	g.drain()
}

// clearIfOver drops what an operation that has ended refers to.
func clearIfOver(op *Op) {
	if op.state == over {
		op.accesses, op.fewAccesses = nil, [4]access{}
	}
}

// drain looks again at the operations whose obstacle has moved on.
func (g *Graph) drain() {
	for i := 0; i < len(g.ready); i++ {
		op := g.ready[i]
		g.ready[i] = nil
		g.advance(op)
		clearIfOver(op)
	}
	g.ready = g.ready[:0]
}

// advance starts an operation, unless something holds it up.
func (g *Graph) advance(op *Op) {
	// Whether bytes are lost is known only once their writers have ended.
	wary := slices.ContainsFunc(op.accesses, func(a access) bool { return a.region.buffer.damaged() })
	if wary {
		op.cleared = 0
	}
	for ; op.cleared < len(op.after); op.cleared++ {
		earlier := op.after[op.cleared]
		if earlier.state == over || !wary && earlier.err == nil && op.queuesBehind(earlier) {
			continue
		}
		earlier.blocked = append(earlier.blocked, op)
		if earlier.stream != nil && earlier.state == started && !op.driven {
			g.watch(earlier)
		}
		return
	}
	switch err := cmp.Or(op.err, op.inherited()); {
	case err != nil:
		g.skip(op, err)
	case op.synchronous:
		g.startCall(op)
	case op.device != nil:
		g.issue(op)
	default:
		g.runOnHost(op)
	}
}

// queuesBehind reports whether the driver can keep the order of op and an earlier operation.
func (op *Op) queuesBehind(earlier *Op) bool {
	if earlier.state != started || op.device == nil || earlier.device != op.device || op.synchronous || earlier.synchronous {
		return false
	}
	// The host's part of a bounced copy is not in the queue.
	touchesHost := op.step == uploadStep || op.step == downloadStep
	return !touchesHost || earlier.step != downloadStep || !op.bounces() && !earlier.bounces()
}

// skip fails an operation without running it. It must still end after all that it
// follows, since later ones rely on that.
func (g *Graph) skip(op *Op, err error) {
	op.err = err
	if i := slices.IndexFunc(op.after, func(earlier *Op) bool { return earlier.state != over }); i >= 0 {
		op.cleared, op.after[i].blocked = i, append(op.after[i].blocked, op)
		g.watch(op.after[i])
		return
	}
	g.finish(op)
}

// inherited returns the failure that makes an operation's input worthless.
func (op *Op) inherited() error {
	for _, earlier := range op.after[:op.needs] {
		if earlier.state == over && earlier.err != nil {
			return earlier.err
		}
	}
	for _, a := range op.accesses {
		if b := a.region.buffer; !a.write {
			err := b.lostIn(a.at, a.region.set)
			if err != nil && (!op.carriesLosses() || len(b.sound(a.at, a.region.set)) == 0) {
				return err
			}
		}
	}
	return nil
}

var errTaskExited = errors.New("the task's goroutine exited")

func (g *Graph) runOnHost(op *Op) {
	op.state = started
	if op.task != nil && !op.quick {
		go g.runTask(op, op.task)
		return
	}
	if op.task != nil {
		start := g.clockFor(op)
		op.err = op.task()
		g.recordOnHost(op, start)
	}
	g.finish(op)
}

func (g *Graph) runTask(op *Op, task func() error) {
	err, start := errTaskExited, g.clockFor(op)
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		op.err = err
		g.recordOnHost(op, start)
		g.finish(op)
		clearIfOver(op)
		g.drain()
	}()
	err = task()
}

// finish ends an operation, all of whose predecessors have ended.
func (g *Graph) finish(op *Op) {
	for _, a := range op.accesses {
		// A copy between an image and its window moves lost bytes as it does the others.
		if a.write && !op.keepsLosses && (op.step != imageStep || op.err != nil) {
			a.region.buffer.written(a.at, a.region.set, op.err)
		}
	}
	if op.err == nil && op.carriesLosses() {
		op.carryLosses()
	}
	if op.err != nil && op.copy != nil && op.copy.part != nil {
		op.copy.undo()
	}
	if op.unheld && op.err != nil {
		g.keepFailure(op)
	}
	if op.job != nil {
		g.endJob(op.job, op.err)
	}
	if op.ended != nil {
		op.ended(op.err)
	}
	g.recycle(op)
	op.unbook()
	if op.device != nil {
		op.device.open--
	} else if op.step == taskStep {
		g.tasks--
	}
	op.state = over
	op.task = nil
	op.ended = nil
	op.copy = nil
	op.timed = nil
	op.after, op.fewAfter = nil, [4]*Op{}
	g.open--
	if g.open == 0 {
		g.idleAt = time.Since(g.epoch)
	}
	g.movedOn(op)
}

func (g *Graph) movedOn(op *Op) {
	g.ready = append(g.ready, op.blocked...)
	op.oneBlocked[0] = nil
	op.blocked = op.oneBlocked[:0]
	if op.awaited {
		op.awaited = false
		g.progress.Broadcast()
	}
}
