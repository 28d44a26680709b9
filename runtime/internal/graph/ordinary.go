package graph

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/address"
)

// Ordinary memory is no buffer's: nobody knows where an allocation of it ends, or when the
// program changes it. So the graph lists only the open jobs that touch it, and a new one
// follows those with which it shares a byte, if either writes it.

// A touch is ordinary memory that a job uses.
type touch struct {
	memory []byte
	// overwritten says that the job writes all of it, and reads none.
	written, overwritten bool
}

func appendTouches(all []touch, views []View) []touch {
	for _, v := range views {
		if v.Buffer == nil {
			all = append(all, touch{memory: v.Host, written: v.Written})
		}
	}
	return all
}

// An ordinaryLoss is memory that a failed job should have written. Whatever touches it
// fails with the same cause, so that nothing is computed from it unnoticed.
//
// The program can change such memory unseen. So a loss ends not only when it is
// overwritten, but also once the failure has reached the wait that it was meant for.
type ordinaryLoss struct {
	memory []byte
	err    error
	job    *job
	// until, if not 0, is the number of the first job that came after that wait.
	until int64
}

// ordinaryMemory is what a graph knows of it.
type ordinaryMemory struct {
	// jobs has the open ones, in order. added counts all that it ever had.
	jobs  []*job
	added int64
	// lost has no two entries that cover the same memory and have not ended.
	lost []ordinaryLoss
	// busy says that jobs or lost has an entry. Reading it needs no lock.
	busy atomic.Bool
}

// Await is for a launch that its caller runs at once, on ordinary memory alone. It waits
// for the jobs that the launch must follow, and fails if one of order's has, or if the launch
// touches lost memory. Without such jobs it takes no lock, and allocates nothing.
func (g *Graph) Await(views []View, order *Order) error {
	m := &g.ordinary
	if !m.busy.Load() && len(order.Jobs) == 0 {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	own := &job{number: m.added + 1, touches: appendTouches(nil, views), state: order.State}
	for _, op := range m.conflicting(own) {
		g.wait(op, over)
	}
	var failure error
	for _, op := range order.Jobs {
		g.wait(op, over)
		failure = cmp.Or(failure, op.err)
	}
	return cmp.Or(failure, m.inherited(own))
}

// conflicting returns the last operation of each open job that a new one must follow.
func (m *ordinaryMemory) conflicting(own *job) (earlier []*Op) {
	for _, other := range m.jobs {
		if own.state != nil && other.state == own.state || slices.ContainsFunc(own.touches, other.conflicts) {
			earlier = append(earlier, other.last)
		}
	}
	return earlier
}

func (j *job) conflicts(other touch) bool {
	return slices.ContainsFunc(j.touches, func(t touch) bool { return overlap(t.memory, other.memory) && (t.written || other.written) })
}

// inherited returns the cause of a loss in the memory that a job needs.
func (m *ordinaryMemory) inherited(j *job) error {
	for _, t := range j.touches {
		for _, l := range m.lost {
			if !t.overwritten && (l.until == 0 || j.number < l.until) && overlap(l.memory, t.memory) {
				return Lost(l.err)
			}
		}
	}
	return nil
}

func (m *ordinaryMemory) add(j *job) {
	m.added++
	j.number = m.added
	for _, t := range j.touches {
		j.pinner.Pin(&t.memory[0])
	}
	m.jobs = append(m.jobs, j)
	m.busy.Store(true)
}

// remove notes how a job has ended.
func (m *ordinaryMemory) remove(j *job, err error) {
	m.jobs = slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j })
	for _, t := range j.touches {
		switch {
		case err == nil && t.overwritten:
			m.lost = lossesOutside(m.lost, t.memory)
		case err != nil && t.written && !j.attended:
			m.lost = append(lossesOutside(m.lost, t.memory), ordinaryLoss{memory: t.memory, err: err, job: j})
		}
	}
	j.pinner.Unpin()
	j.touches, j.state = nil, nil
	m.dropEnded()
}

func lossesOutside(all []ordinaryLoss, memory []byte) (rest []ordinaryLoss) {
	for _, l := range all {
		if !overlap(l.memory, memory) {
			rest = append(rest, l)
			continue
		}
		start := int(address.Of(memory) - address.Of(l.memory))
		before, after := l.memory[:max(start, 0)], l.memory[min(start+len(memory), len(l.memory)):]
		for _, l.memory = range [...][]byte{before, after} {
			if len(l.memory) > 0 {
				rest = append(rest, l)
			}
		}
	}
	return rest
}

// forgive ends the losses of a job, or with nil all of them, for the jobs to come.
func (m *ordinaryMemory) forgive(j *job) {
	for i := range m.lost {
		l := &m.lost[i]
		if l.until == 0 && (j == nil || l.job == j) {
			l.until = m.added + 1
		}
	}
	m.dropEnded()
}

func (m *ordinaryMemory) dropEnded() {
	m.lost = slices.DeleteFunc(m.lost, func(l ordinaryLoss) bool {
		return l.until != 0 && (len(m.jobs) == 0 || m.jobs[0].number >= l.until)
	})
	m.busy.Store(len(m.jobs)+len(m.lost) > 0)
}
