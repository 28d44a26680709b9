package graph

import (
	"slices"
	"time"

	"github.com/hpart/hpart/compiler/region"
)

// Order ties a submission to other things than the bytes that it touches.
type Order struct {
	// Jobs are events of this graph that its work follows, and whose failure it shares.
	Jobs []*Op
	// State, if not nil, keeps it in order with the others that have the same.
	State any
	// After and Done are events of the adopted queue's context.
	After []uintptr
	Done  *uintptr
	// Ended, if not nil, is called at its end. It must not call the graph.
	Ended func(error)
	// Unheld says that its failure goes to WaitAll.
	Unheld bool
	// Attended says that the submitter waits for it at once, and returns its failure.
	Attended bool
	// Profiled says that its event has Times.
	Profiled bool
	// reportedOnce says that WaitAll leaves out a failure that the event has returned.
	reportedOnce bool
}

// A submission is the launch, task, copy or fill in hand. It goes through these steps:
//
//	begin, use     its buffers are noted, and devices find room: the last step that can fail
//	enter          what all its operations follow
//	work, fetch    its kernels, tasks and copies, and the copies that those need
//	leave          its event
type submission struct {
	number int64
	order  *Order
	job    *job
	// gate, if not nil, precedes each of its operations.
	gate *Op
	// conditions must all succeed before its work may run.
	conditions []*Op
	// queue, if not nil, is for its kernel and small copies.
	queue *stream
	// attended says that the submitter will wait for its copies at once.
	attended bool
	// ends has the operations that no other of its own follows.
	ends []*Op
	// uses has an entry for each piece and buffer of a launch.
	uses  []use
	needs []need
	// transient has the buffers that last for it alone, and blocks the memory of some.
	transient []*Buffer
	blocks    [][]byte
	// adopted has the adopted buffers that it uses, and delivered what it writes of those.
	adopted   []*Buffer
	delivered []*part
}

func (g *Graph) begin(order *Order) *submission {
	s := &g.submission
	s.number++
	s.order = order
	if order.State != nil {
		s.ownJob().state = order.State
	}
	if order.Profiled {
		s.ownJob().profile = &profile{queued: time.Since(g.epoch)}
	}
	return s
}

func (s *submission) ownJob() *job {
	if s.job == nil {
		s.job = &job{attended: s.order.Attended}
	}
	return s.job
}

// reset drops the submission's references.
func (s *submission) reset() {
	clear(s.conditions)
	clear(s.ends)
	clear(s.uses)
	clear(s.needs)
	*s = submission{number: s.number, conditions: s.conditions[:0], ends: s.ends[:0], uses: s.uses[:0], needs: s.needs[:0]}
}

// use notes a buffer of the user's that the submission touches, and some bytes that it may write.
func (s *submission) use(b *Buffer, written region.Set) {
	b.tidy()
	if b.home == nil {
		return
	}
	if !slices.Contains(s.adopted, b) {
		s.adopted = append(s.adopted, b)
	}
	if len(written) > 0 {
		j := s.ownJob()
		j.adopted = append(j.adopted, hostUse{buffer: b, set: slices.Clone(written)})
	}
}

// touch notes ordinary memory that the submission uses.
func (s *submission) touch(t touch) {
	j := s.ownJob()
	j.touches = append(j.touches, t)
}

// place notes a view. If that is of ordinary memory, it gives it a transient buffer.
func (g *Graph) place(v *View) {
	s := &g.submission
	switch {
	case v.Buffer == nil:
		s.touch(touch{v.Host, v.Written, v.overwritten})
		v.Buffer, v.Offset = g.transientBuffer(v.Host), 0
		v.Buffer.pinned = v.Pinned
	case v.Written:
		s.use(v.Buffer, region.Set{v.span()})
	default:
		s.use(v.Buffer, nil)
	}
}

func (g *Graph) transientBuffer(memory []byte) *Buffer {
	b := g.newBuffer(memory)
	b.transient = true
	g.submission.transient = append(g.submission.transient, b)
	return b
}

// maxTransient bounds the bytes that open submissions hold for themselves.
const maxTransient = 256 << 20

// awaitTransient waits until little memory is in transient buffers. They must not crowd
// out data that will be used again.
func (g *Graph) awaitTransient() {
	limit := min(maxTransient, slices.Min(g.Capacity)/4)
	for len(g.transient) > 0 {
		g.transient = slices.DeleteFunc(g.transient, (*Op).isOver)
		total := int64(0)
		for _, op := range g.transient {
			total += op.amount
		}
		if total <= limit {
			return
		}
		g.wait(g.transient[0], over)
	}
}

// dropTransient frees the transient buffers of a submission, and their blocks.
func (g *Graph) dropTransient(buffers []*Buffer, blocks [][]byte) {
	for _, b := range buffers {
		g.release(b)
	}
	for _, block := range blocks {
		g.Blocks.Put(block)
	}
}

// enter submits what the submission's operations follow.
func (g *Graph) enter() {
	s := &g.submission
	for _, op := range s.order.Jobs {
		if op.state != over || op.err != nil {
			s.conditions = append(s.conditions, op)
		}
		if op.driven {
			g.watchToEnd(op)
		}
	}
	if s.job != nil && (len(s.job.touches) > 0 || s.job.state != nil) {
		g.enterOrdinary(s.job)
	}
	if len(s.adopted) > 0 || len(s.order.After) > 0 {
		g.enterAdopted(s.order.After)
	}
}

// enterOrdinary lists a job on ordinary memory, and keeps its operations off that memory
// until the jobs that it follows have ended. Copies of managed bytes go ahead, since later
// submissions may rely on them.
func (g *Graph) enterOrdinary(j *job) {
	s, m := &g.submission, &g.ordinary
	earlier := append(m.conflicting(j), s.conditions...)
	m.add(j)
	if len(earlier) == 0 && m.inherited(j) == nil {
		return
	}
	gate := g.newOp(nil, "")
	gate.after, gate.keepsLosses = append(gate.after, earlier...), true
	for _, b := range s.transient {
		gate.writes(b.whole(), host)
	}
	g.submit(gate)
	check := g.hostOp("", 0, func() error { return m.inherited(j) })
	check.need(gate)
	g.submit(check)
	s.conditions = append(s.conditions, check)
}

// work makes a new operation one of those for which the submission was made.
func (s *submission) work(op *Op) {
	for _, condition := range s.conditions {
		op.need(condition)
	}
	op.works = true
	if s.job != nil {
		op.profile = s.job.profile
	}
	s.ends = append(s.ends, op)
}

// isSimple reports whether a submission's one piece of work can be its event too.
func (s *submission) isSimple() bool {
	return len(s.transient) == 0 && len(s.adopted) == 0 && s.gate == nil && s.order.Done == nil
}

// conclude makes a new operation the submission's event.
func (s *submission) conclude(op *Op) {
	op.unheld, op.reportedOnce = s.order.Unheld, s.order.reportedOnce
	op.ended, op.job = s.order.Ended, s.job
	if s.job != nil {
		s.job.last = op
	}
}

// deliver brings the results in a transient or an adopted buffer to where the user will
// look for them. Those in any other stay where they are.
func (g *Graph) deliver(p *part) {
	s := &g.submission
	switch {
	case p == nil:
	case p.buffer.home != nil:
		g.fetch(p, p.buffer.home.index+1)
		s.delivered = append(s.delivered, p)
	case p.buffer.transient:
		g.fetch(p, host)
		op := g.newOp(nil, "")
		op.reads(p, host)
		s.ends = append(s.ends, op)
		g.submit(op)
	}
}

// leave returns an event that follows all the operations of the submission.
func (g *Graph) leave() *Op {
	s := &g.submission
	if len(s.adopted) > 0 || s.order.Done != nil {
		g.giveBack(s.order.Done)
	}
	op := g.newOp(nil, "")
	for _, end := range s.ends {
		op.need(end)
	}
	for _, b := range s.transient {
		for at := range b.valid {
			op.writes(b.whole(), at)
		}
		op.amount += b.allocated()
	}
	for _, block := range s.blocks {
		op.amount += int64(len(block))
	}
	if op.amount > 0 {
		g.transient = append(g.transient, op)
	}
	s.conclude(op)
	if len(s.transient) > 0 {
		buffers, blocks, ended := s.transient, s.blocks, op.ended
		op.ended = func(err error) {
			g.dropTransient(buffers, blocks)
			if ended != nil {
				ended(err)
			}
		}
	}
	op.driven = op.ended == nil && (s.job == nil || s.job.number == 0)
	g.submit(op)
	return op
}
