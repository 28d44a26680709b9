package pool

import (
	"os"
	"runtime"
	"sync/atomic"
	"time"
)

// A member sleeps on a pipe of its own. Go wakes goroutines that wait on a channel
// one thread after another, which on a virtual machine takes 30 us each; those that
// wait on files it wakes all at once.
type member struct {
	number    int
	bell, ear *os.File
	// job is watching while the member waits awake, until Go puts a function there.
	job atomic.Pointer[func()]

	// finished has the tickets of the loops that it is through with.
	finished [maxLoops]ticket
	// keen says that it has lately been wanted for a loop.
	keen bool
	_    [cacheLine]byte
}

var watching = new(func())

// What a member may hear.
var taskRing, loopRing, dismissal = []byte{0}, []byte{1}, []byte{2}

// linger is how long an idle member stays awake, after a loop or in a crew that is held:
// a few times what it takes to wake.
const linger = 300 * time.Microsecond

// hire adds a member, unless the process is out of files.
func (c *Pool) hire(keen bool) {
	ear, bell, err := os.Pipe()
	if err != nil {
		return
	}
	m := &member{number: len(c.members), bell: bell, ear: ear, keen: keen}
	c.members = append(c.members, m)
	c.running.Go(func() { c.serve(m) })
}

func (c *Pool) serve(m *member) {
	for heard := make([]byte, 1); ; {
		for c.Help() || c.join(m) {
		}
		if c.watch(m) || !c.retire(m) {
			continue
		}
		_, err := m.ear.Read(heard)
		if err != nil || heard[0] == dismissal[0] {
			return
		}
		m.keen = heard[0] == loopRing[0]
	}
}

// watch waits a little for work, and reports whether any came.
func (c *Pool) watch(m *member) bool {
	m.job.Store(watching)
	found := false
	for turn, start := 1, time.Now(); !found && (m.keen || c.holds.Load() > 0); turn++ {
		if turn%paces == 0 && time.Since(start) > linger {
			break
		}
		pace(turn)
		_, t := c.board.invitation(m)
		found = t != 0 || c.unclaimed.Load() > 0 || m.job.Load() != watching
	}
	if job := m.job.Swap(nil); job != watching {
		go (*job)()
		runtime.Gosched() // the job takes over this thread
		return true
	}
	return found
}

// retire lists a member as asleep, unless there is work.
func (c *Pool) retire(m *member) bool {
	c.lock()
	defer c.mu.Unlock()
	if _, t := c.board.invitation(m); t != 0 || len(c.tasks) > 0 {
		return false
	}
	c.asleep = append(c.asleep, m)
	return true
}

// Go is a go statement for a caller that stays busy. Members that wait awake may have
// all of the other threads, and none of them would take the goroutine from the caller's.
func (c *Pool) Go(job *func()) {
	c.lock()
	members := c.members
	c.mu.Unlock()
	for i := len(members) - 1; i >= 0; i-- { // loops use the last ones least
		if members[i].job.CompareAndSwap(watching, job) {
			return
		}
	}
	go (*job)()
}
