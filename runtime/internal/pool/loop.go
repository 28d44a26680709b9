package pool

import (
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/runtime/internal/measured"
)

// A Body is what a loop does. Its chunks run in any order, but one at a time on each of the loop's threads.
type Body interface{ Run(thread, chunk int) }

// A Loop is a row of chunks for a fixed number of threads.
//
// Each thread owns a share of the row, and helps the others when it is through. The caller
// is thread 0, and a worker is the same thread whenever the loop has the pool to itself. So a
// loop that is repeated finds its data in the same core's cache.
//
//	chunks   0 1 2 3 | 4 5 6 7  | 8 9 10 11
//	thread   caller  | worker 0 | worker 1
//
// Workers leave a loop between chunks for a Task, since a device is waiting for the task.
type Loop struct {
	Body            Body
	Chunks, Threads int
	// Cores is how many threads, the callers too, loops that run at once should spread over.
	Cores int
	// Long says that the loop lasts long enough for a sleeping worker to wake and help.
	Long bool

	shares []share
}

const cacheLine = 128

// A share is the chunks of one thread that nobody has taken.
type share struct {
	next atomic.Int64
	end  int64
	_    [cacheLine - 16]byte
}

// take returns the next chunk, if there is one.
func (s *share) take() (int, bool) {
	if s.next.Load() >= s.end {
		return 0, false
	}
	chunk := s.next.Add(1) - 1
	return int(chunk), chunk < s.end
}

// maxLoops can have help at once. Any more run on their callers alone.
const maxLoops = 8

// A loopTable announces the open loops, each in a slot. Idle workers poll its tickets, and take no lock.
//
// Invariant: a worker touches a slot's loop only while it is counted in the slot's
// users, and has seen the slot's ticket since it was counted.
type loopTable struct {
	_       [cacheLine]byte
	tickets [maxLoops]atomic.Uint64 // 0 for a slot with no open loop
	_       [cacheLine]byte
	slots   [maxLoops]slot

	// The pool's lock guards the rest.
	taken  uint8 // a bit for each slot
	serial uint64
	// helpers counts the workers' threads in all open loops.
	helpers int
	// lastOpened is when the latest loop was opened.
	lastOpened time.Time
}

type slot struct {
	loop  *Loop
	users atomic.Int32
	_     [cacheLine - 12]byte
}

// A ticket names one run of a loop, and says which workers may help: so many from a first
// one on, counted round a ring of the pool's first workers.
type ticket uint64

const (
	fieldBits = 12
	// MaxThreads is the most that a loop can have.
	MaxThreads = 1<<fieldBits - 1
)

func newTicket(serial uint64, first, helpers, ring int) ticket {
	return ticket(serial<<(3*fieldBits) | uint64(first)<<(2*fieldBits) | uint64(helpers)<<fieldBits | uint64(ring))
}

// thread returns which of the loop's threads a worker is, or 0 if it is none.
func (t ticket) thread(worker int) int {
	first := int(t >> (2 * fieldBits) & MaxThreads)
	helpers := int(t >> fieldBits & MaxThreads)
	ring := int(t & MaxThreads)
	if worker >= ring {
		return 0
	}
	position := (worker - first + ring) % ring
	if position >= helpers {
		return 0
	}
	return position + 1
}

// ticketFor returns a slot whose loop the worker may help with and is not through with, and
// the slot's ticket. The ticket is 0 if there is no such slot.
func (table *loopTable) ticketFor(w *worker) (slot int, _ ticket) {
	for slot := range table.tickets {
		t := ticket(table.tickets[slot].Load())
		if t != 0 && t != w.finished[slot] && t.thread(w.number) > 0 {
			return slot, t
		}
	}
	return 0, 0
}

// Run returns when all of a loop's chunks have run.
func (p *Pool) Run(l *Loop) {
	if l.Threads > len(l.shares) {
		l.shares = make([]share, l.Threads)
	}
	for thread := range l.Threads {
		l.shares[thread].next.Store(int64(l.Chunks * thread / l.Threads))
		l.shares[thread].end = int64(l.Chunks * (thread + 1) / l.Threads)
	}
	slot := p.openLoop(l)
	l.work(0, l.Threads, nil)
	if slot < maxLoops {
		p.closeLoop(slot, l)
	}
}

// work runs the chunks of so many shares, from the thread's own on. It stops early, and reports
// false, if taskChunks is not nil and counts any.
func (l *Loop) work(thread, shares int, taskChunks *atomic.Int32) bool {
	for i := range shares {
		s := &l.shares[(thread+i)%l.Threads]
		for chunk, ok := s.take(); ok; chunk, ok = s.take() {
			l.Body.Run(thread, chunk)
			if taskChunks != nil && taskChunks.Load() > 0 {
				return false
			}
		}
	}
	return true
}

// openLoop announces a loop and wakes its workers. It returns the slot, or maxLoops if the loop gets no help.
func (p *Pool) openLoop(l *Loop) int {
	table, now := &p.loops, time.Now()
	ring := min(max(l.Cores, l.Threads), MaxThreads) - 1
	p.lock()
	slot := bits.TrailingZeros8(^table.taken)
	if slot == maxLoops || ring == 0 {
		p.mu.Unlock()
		return maxLoops
	}
	table.serial++
	t := newTicket(table.serial, table.helpers%ring, l.Threads-1, ring)
	table.taken |= 1 << slot
	table.helpers += l.Threads - 1
	table.slots[slot].loop = l
	table.tickets[slot].Store(uint64(t))

	// Workers wake too late for a short loop, but in time for those that follow it closely.
	var room [64]*worker
	toWake := room[:0]
	if l.Long || now.Sub(table.lastOpened) < measured.WorkerLinger {
		toWake = p.enlistForLoop(t, ring, toWake)
	}
	table.lastOpened = now
	p.mu.Unlock()
	wake(toWake, wakeForLoop)
	return slot
}

// enlistForLoop starts the workers that a ticket lacks, and appends to toWake those that the caller must wake.
func (p *Pool) enlistForLoop(t ticket, ring int, toWake []*worker) []*worker {
	last := ring - 1
	for last >= len(p.workers) && t.thread(last) == 0 {
		last--
	}
	for range last + 1 - len(p.workers) {
		p.addWorker(true)
	}
	others := p.asleep[:0]
	for _, w := range p.asleep {
		if t.thread(w.number) > 0 {
			toWake = append(toWake, w)
		} else {
			others = append(others, w)
		}
	}
	p.asleep = others
	return toWake
}

// closeLoop waits for the workers that are still in a loop, none of whose chunks is left to take.
func (p *Pool) closeLoop(slot int, l *Loop) {
	table := &p.loops
	table.tickets[slot].Store(0)
	for spins := 1; table.slots[slot].users.Load() > 0; spins++ {
		pause()
		Spin(spins)
	}
	p.lock()
	table.slots[slot].loop = nil
	table.taken &^= 1 << slot
	table.helpers -= l.Threads - 1
	p.mu.Unlock()
}

// joinLoop makes a worker help with a loop, and reports whether there was one.
func (p *Pool) joinLoop(w *worker) bool {
	slot, t := p.loops.ticketFor(w)
	if t == 0 {
		return false
	}
	w.expectsLoop = true
	s := &p.loops.slots[slot]
	s.users.Add(1)
	defer s.users.Add(-1)
	if ticket(p.loops.tickets[slot].Load()) != t {
		return true // the loop has closed meanwhile
	}
	shares := s.loop.Threads
	if s.loop.Chunks == shares && !s.loop.Long {
		shares = 1 // looking at the others' shares would take as long as a chunk
	}
	if s.loop.work(t.thread(w.number), shares, &p.unclaimed) {
		w.finished[slot] = t
	}
	return true
}
