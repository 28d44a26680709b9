package pool

import (
	"math/bits"
	"sync/atomic"
	"time"
)

// A Body is what a loop does. Its chunks run in any order, but one at a time in each seat.
type Body interface{ Run(seat, chunk int) }

// A Loop is a row of chunks for a fixed number of threads, its seats.
//
// Each seat owns a stretch of the row, and helps the others when it is through. The
// caller has seat 0, and a member gets the same seat whenever the loop has the crew to
// itself. So a loop that is repeated finds its data in the same core's cache.
//
//	chunks   0 1 2 3 | 4 5 6 7 | 8 9 10 11
//	seat     caller  | member 0| member 1
//
// Members leave a loop between chunks for a Task, since a device is waiting for that.
type Loop struct {
	Body            Body
	Chunks, Threads int
	// Cores is how many threads, the callers too, loops that run at once should spread over.
	Cores int
	// Long says that it lasts long enough for a sleeping member to wake and help.
	Long bool

	stretches []stretch
}

const cacheLine = 128

// A stretch is the chunks of one seat that nobody has taken.
type stretch struct {
	next atomic.Int64
	end  int64
	_    [cacheLine - 16]byte
}

// take returns the next chunk, if there is one.
func (s *stretch) take() (int, bool) {
	if s.next.Load() >= s.end {
		return 0, false
	}
	chunk := s.next.Add(1) - 1
	return int(chunk), chunk < s.end
}

// maxLoops can have help at once. Any more run on their callers alone.
const maxLoops = 8

// A board announces the open loops. Idle members watch its tickets, and take no lock.
//
// Invariant: a member touches a slot's loop only while it is counted in the slot's
// users, and has seen the slot's ticket since it was counted.
type board struct {
	_       [cacheLine]byte
	tickets [maxLoops]atomic.Uint64 // 0 for a slot with no open loop
	_       [cacheLine]byte
	slots   [maxLoops]slot

	// The crew's lock guards the rest.
	taken  uint8 // a bit for each slot
	serial uint64
	// seated counts the members' seats in all open loops.
	seated int
	// opened is when the latest loop was.
	opened time.Time
}

type slot struct {
	loop  *Loop
	users atomic.Int32
	_     [cacheLine - 12]byte
}

// A ticket names one run of a loop, and says who may help: so many members from the
// first on, counted round the pool of them.
type ticket uint64

const (
	fieldBits = 12
	// MaxThreads is the most that a loop can have.
	MaxThreads = 1<<fieldBits - 1
)

func newTicket(serial uint64, first, helpers, pool int) ticket {
	return ticket(serial<<(3*fieldBits) | uint64(first)<<(2*fieldBits) | uint64(helpers)<<fieldBits | uint64(pool))
}

// seat returns that of a member, or 0 if it has none.
func (t ticket) seat(member int) int {
	first, helpers, pool := int(t>>(2*fieldBits)&MaxThreads), int(t>>fieldBits&MaxThreads), int(t&MaxThreads)
	if member >= pool {
		return 0
	}
	if place := (member - first + pool) % pool; place < helpers {
		return place + 1
	}
	return 0
}

// Run returns when all of a loop's chunks have run.
func (c *Pool) Run(l *Loop) {
	if l.Threads > len(l.stretches) {
		l.stretches = make([]stretch, l.Threads)
	}
	for seat := range l.Threads {
		l.stretches[seat].next.Store(int64(l.Chunks * seat / l.Threads))
		l.stretches[seat].end = int64(l.Chunks * (seat + 1) / l.Threads)
	}
	place := c.open(l)
	l.work(0, l.Threads, nil)
	if place < maxLoops {
		c.shut(place, l)
	}
}

// work runs the chunks of so many stretches, from the seat's own on. It reports false
// if it stopped because tasks had chunks waiting.
func (l *Loop) work(seat, stretches int, waiting *atomic.Int32) bool {
	for i := range stretches {
		s := &l.stretches[(seat+i)%l.Threads]
		for chunk, ok := s.take(); ok; chunk, ok = s.take() {
			l.Body.Run(seat, chunk)
			if waiting != nil && waiting.Load() > 0 {
				return false
			}
		}
	}
	return true
}

// open announces a loop and wakes its members. It returns the slot, or maxLoops.
func (c *Pool) open(l *Loop) int {
	b, now := &c.board, time.Now()
	pool := min(max(l.Cores, l.Threads), MaxThreads) - 1
	c.lock()
	place := bits.TrailingZeros8(^b.taken)
	if place == maxLoops || pool == 0 {
		c.mu.Unlock()
		return maxLoops
	}
	b.serial++
	t := newTicket(b.serial, b.seated%pool, l.Threads-1, pool)
	b.taken |= 1 << place
	b.seated += l.Threads - 1
	b.slots[place].loop = l
	b.tickets[place].Store(uint64(t))

	// Members come too late for a short loop, but in time for those that follow it closely.
	var room [64]*member
	woken := room[:0]
	if l.Long || now.Sub(b.opened) < linger {
		woken = c.rouse(t, pool, woken)
	}
	b.opened = now
	c.mu.Unlock()
	for _, m := range woken {
		_, _ = m.bell.Write(loopRing) // if it sleeps on, the others do its part
	}
	return place
}

// rouse hires the members that a ticket lacks, and appends those that must be woken.
func (c *Pool) rouse(t ticket, pool int, woken []*member) []*member {
	last := pool - 1
	for last >= len(c.members) && t.seat(last) == 0 {
		last--
	}
	for range last + 1 - len(c.members) {
		c.hire(true)
	}
	others := c.asleep[:0]
	for _, m := range c.asleep {
		if t.seat(m.number) > 0 {
			woken = append(woken, m)
		} else {
			others = append(others, m)
		}
	}
	c.asleep = others
	return woken
}

// shut waits for the members that are still in a loop, none of whose chunks is left to take.
func (c *Pool) shut(place int, l *Loop) {
	b := &c.board
	b.tickets[place].Store(0)
	for turn := 1; b.slots[place].users.Load() > 0; turn++ {
		pause()
		Spin(turn)
	}
	c.lock()
	b.slots[place].loop = nil
	b.taken &^= 1 << place
	b.seated -= l.Threads - 1
	c.mu.Unlock()
}

// invitation returns a slot whose loop has a seat for a member that is not through with
// it, and its ticket. The ticket is 0 if there is none.
func (b *board) invitation(m *member) (int, ticket) {
	for place := range b.tickets {
		t := ticket(b.tickets[place].Load())
		if t != 0 && t != m.finished[place] && t.seat(m.number) > 0 {
			return place, t
		}
	}
	return 0, 0
}

// join works on a loop, and reports whether there was one.
func (c *Pool) join(m *member) bool {
	b := &c.board
	place, t := b.invitation(m)
	if t == 0 {
		return false
	}
	m.keen = true
	s := &b.slots[place]
	s.users.Add(1)
	defer s.users.Add(-1)
	if ticket(b.tickets[place].Load()) != t {
		return true
	}
	stretches := s.loop.Threads
	if s.loop.Chunks == stretches && !s.loop.Long {
		stretches = 1 // looking at the others would take as long as a chunk
	}
	if s.loop.work(t.seat(m.number), stretches, &c.unclaimed) {
		m.finished[place] = t
	}
	return true
}
