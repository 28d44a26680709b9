package cost

import (
	"errors"
	"fmt"
	"math"
)

// A simulation follows concurrent terms from event to event.
//
// Between two events the set of transfers is fixed, and each advances at its own
// pace: 1/L(m, tau) of its bytes a second. So transfers slow each other for just
// as long as they overlap. With 1 MB and 3 MB on a link of 1 MB/s, both move 1 MB
// in L(1 MB, 2) = 2 s, and the second moves the rest in L(2 MB, 1) = 2 s.
type simulation struct {
	*evaluator
	// times is how often the simulated term runs, for the resources' usage.
	times float64
	now   float64
	flows []*flow
	// ready has the threads to resume, and alive counts all threads.
	ready []*thread
	alive int
	// stalePaces says that share must run before the next step. open is its scratch space.
	stalePaces bool
	open       []*flow
}

// A thread is a task under way.
type thread struct {
	*task
	parent *thread
	// done counts the terms or stages that have been started, and waiting the
	// concurrent terms that have not ended.
	done, waiting int64
	// path is the critical path from the start of the simulation up to now.
	path Breakdown
	flow flow
}

// A flow is a stage of a thread that takes time: a transfer, a computation or a delay.
type flow struct {
	thread *thread
	hops   route // nil unless it is a transfer
	rest   route // the hops of the later transfers
	device int   // or -1
	// left is the part still to do, and seconds what all of it takes at the present pace.
	left, seconds float64
	// start is when the flow began, and alone what it takes if nothing else runs.
	start, alone float64
	// bottleneck is the resource that sets the pace, or -1.
	bottleneck int
}

const (
	maxThreads = 1 << 18
	// A step costs time for every flow. So with more than manyFlows, ends that lie close are
	// taken together, and a flow may last too long by the fraction mergedEndError.
	manyFlows, mergedEndError = 256, 0.004
	// rounding is the relative difference between times that counts as none.
	rounding = 1e-12
	// threadEffort weighs starting a term against one look at a flow.
	threadEffort = 12
)

var errEffort = errors.New("too many transmissions or computations contend here to follow them all; " +
	"if concurrent terms each have a repeat, put one around them instead")

func (v *evaluator) simulate(t *task, times float64) (Breakdown, error) {
	root := &thread{task: t}
	s := &simulation{evaluator: v, times: times, ready: []*thread{root}}
	for {
		for len(s.ready) > 0 && v.effort >= 0 {
			next := s.ready[len(s.ready)-1]
			s.ready = s.ready[:len(s.ready)-1]
			err := s.resume(next)
			if err != nil {
				return Breakdown{}, next.at.wrap(err)
			}
		}
		if v.effort < 0 {
			return Breakdown{}, t.at.wrap(errEffort)
		}
		if len(s.flows) == 0 {
			return root.path, nil
		}
		s.step()
	}
}

// resume starts the next part of a thread, or ends it.
func (s *simulation) resume(t *thread) error {
	s.effort -= threadEffort
	t.done++
	switch {
	case t.op == opPar && s.alive > maxThreads, t.op == opCopies && t.done == 1 && t.count > int64(maxThreads-s.alive):
		return fmt.Errorf("more than %d terms run at once", maxThreads)
	case t.op == opSeq && t.done <= int64(len(t.tasks)):
		s.spawn(t, &t.tasks[t.done-1])
	case t.op == opRepeat && t.done <= t.count:
		s.spawn(t, &t.tasks[0])
	case t.op == opPar && t.done == 1:
		for i := range t.tasks {
			s.spawn(t, &t.tasks[i])
		}
	case t.op == opCopies && t.done == 1 && t.count > 0:
		for range t.count {
			s.spawn(t, &t.tasks[0])
		}
	case t.op >= opSend:
		started := s.nextStage(t)
		if !started {
			s.end(t)
		}
	default:
		s.end(t)
	}
	return nil
}

// end resumes a thread's parent, if the thread is the last that it waits for.
func (s *simulation) end(t *thread) {
	if t.parent == nil {
		return
	}
	s.alive--
	t.parent.waiting--
	if t.parent.waiting == 0 {
		t.parent.path = t.path
		s.ready = append(s.ready, t.parent)
	}
}

func (s *simulation) spawn(parent *thread, t *task) {
	parent.waiting++
	s.alive++
	s.ready = append(s.ready, &thread{task: t, parent: parent, path: parent.path})
}

// nextStage starts a simple term's delay, computation or next transfer, if one is left.
func (s *simulation) nextStage(t *thread) bool {
	f := &t.flow
	*f = flow{thread: t, rest: f.rest, device: -1, left: 1, start: s.now}
	switch {
	case t.done == 1 && t.device >= 0:
		f.device = t.device
		f.alone = t.alone
		t.path.Compute += t.alone
	case t.done == 1 && t.op == opWait:
		f.alone = t.delay
		t.path.Wait += t.delay
	case t.done == 1:
		f.rest = t.route
		f.alone = t.delay
		t.path.Overhead += t.delay
		t.path.Transfer += t.alone
		for _, h := range t.route {
			s.resources[s.hops[h].resource].bytes += s.times * t.bytes
		}
		if s.noContention {
			f.rest = nil
			f.alone = t.delay + t.alone
		}
	case len(f.rest) > 0:
		f.hops, f.rest = s.transfer(f.rest)
		f.alone = s.alone(f.hops, t.bytes)
	default:
		return false
	}
	f.seconds = f.alone
	if f.alone == 0 {
		s.ready = append(s.ready, t)
		return true
	}
	s.flows = append(s.flows, f)
	s.occupy(f, 1)
	return true
}

// occupy adds a flow to its resources, or takes it off them.
func (s *simulation) occupy(f *flow, change int) {
	use := func(r *resource) {
		if r.tau == 0 {
			r.since = s.now
		}
		r.tau += change
		if r.tau == 0 {
			r.busy += s.times * (s.now - r.since)
		}
		r.peak = max(r.peak, r.tau)
		s.stalePaces = s.stalePaces || r.tau > 1 || r.tau == 1 && change < 0
	}
	if f.device >= 0 {
		use(&s.resources[f.device])
	}
	for _, h := range f.hops {
		use(&s.resources[s.hops[h].resource])
	}
}

// step moves on to the next end of a flow.
func (s *simulation) step() {
	if s.stalePaces {
		s.share()
		s.stalePaces = false
	}
	s.effort -= len(s.flows)
	interval := s.interval()
	s.now += interval
	running := s.flows[:0]
	for _, f := range s.flows {
		// Flows that end together but for rounding make one event.
		if f.left*f.seconds > interval*(1+rounding) {
			f.left -= interval / f.seconds
			running = append(running, f)
			continue
		}
		lost := s.now - f.start - f.alone
		if lost > rounding*s.now {
			f.thread.path.Contention += lost
		}
		s.occupy(f, -1)
		s.ready = append(s.ready, f.thread)
	}
	s.flows = running
}

// interval returns the time to the first end of a flow or, among manyFlows, to the last
// end for which no flow waits long. Each flow's wait is bounded by its own length, so
// that the errors of a long sequence add up to no larger a part of it.
func (s *simulation) interval() float64 {
	slack := 0.0
	if len(s.flows) > manyFlows {
		slack = mergedEndError
	}
	limit, last := math.Inf(1), 0.0
	for _, f := range s.flows {
		end := f.left * f.seconds
		limit = min(limit, end+slack*(s.now-f.start+end))
	}
	for _, f := range s.flows {
		end := f.left * f.seconds
		if end <= limit {
			last = max(last, end)
		}
	}
	return last
}

// share sets the pace of every flow.
//
// Each of a link's tau transfers is offered an equal part of its time, and so
// takes L(m, tau). A transfer through a switch goes at the pace of its slowest
// link, and what it leaves unused on the others is offered to the rest: behind a
// trunk of 10 MB/s, a node that takes 2 leaves 8 to its neighbour. Each round
// settles the links whose open transfers are all held back there and nowhere else.
func (s *simulation) share() {
	open := s.open[:0]
	for _, f := range s.flows {
		if f.device >= 0 {
			f.seconds = f.alone * float64(s.resources[f.device].tau)
		}
		for _, h := range f.hops {
			r := &s.resources[s.hops[h].resource]
			r.open = r.tau
			r.free = 1
		}
		if f.hops != nil {
			open = append(open, f)
		}
	}
	s.open = open
	for len(open) > 0 && s.effort >= 0 {
		for _, f := range open {
			s.offer(f)
		}
		for _, f := range open {
			for _, h := range f.hops {
				at := s.hops[h].resource
				if at != f.bottleneck {
					s.resources[at].unsettled = true
				}
			}
		}
		rest := open[:0]
		for _, f := range open {
			if f.bottleneck >= 0 && s.resources[f.bottleneck].unsettled {
				rest = append(rest, f)
			} else {
				s.settle(f)
			}
		}
		if len(rest) == len(open) {
			return // links wait for each other in a ring; what they offer is safe
		}
		open = rest
	}
}

// offer gives a flow the best pace that its links offer now. Its bottleneck is -1
// if that is as fast as it can go.
func (s *simulation) offer(f *flow) {
	s.effort -= 2 * len(f.hops)
	f.seconds = f.alone
	f.bottleneck = -1
	for _, h := range f.hops {
		at := s.hops[h].resource
		r := &s.resources[at]
		r.unsettled = false
		part := max(r.free/float64(r.open), 1/float64(r.tau))
		seconds := s.demand(f, h) / part
		if seconds > f.seconds*(1+rounding) {
			f.seconds = seconds
			f.bottleneck = at
		}
	}
}

// demand returns the seconds of a link's whole time that all of a flow needs.
func (s *simulation) demand(f *flow, h int32) float64 {
	tau := s.resources[s.hops[h].resource].tau
	return s.hops[h].channel.L(f.thread.bytes, tau) / float64(tau)
}

// settle takes what a flow uses at its pace from each of its links.
func (s *simulation) settle(f *flow) {
	for _, h := range f.hops {
		r := &s.resources[s.hops[h].resource]
		r.free -= s.demand(f, h) / f.seconds
		r.open--
	}
}
