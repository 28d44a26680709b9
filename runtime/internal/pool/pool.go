// Package pool is the one pool of threads for the host's work: native kernels, which
// are a [Loop] each, and copies and merges, which are tasks.
//
// A task is a row of chunks. All members work on the oldest task, so that the first
// piece of a launch is ready for its device as soon as can be. Whoever waits for a
// task works too: the members only ever make it end sooner.
package pool

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Work is what a task does. Its chunks run in any order, several at once.
type Work interface{ Do(chunk int) }

// A Task is work in progress. It can be started again once it is done.
type Task struct {
	work         Work
	next, chunks int // guarded by the crew's lock
	left         atomic.Int32
}

// Done reports whether every chunk has been carried out.
func (t *Task) Done() bool { return t.left.Load() == 0 }

// A Pool is safe for concurrent use. Its zero value has no members yet.
type Pool struct {
	unclaimed atomic.Int32 // chunks
	holds     atomic.Int32
	running   sync.WaitGroup
	board     board

	mu              sync.Mutex
	tasks           []*Task // that have unclaimed chunks, oldest first
	members, asleep []*member
}

// lock never sleeps: being woken would take longer than a chunk.
func (c *Pool) lock() {
	for turn := 1; !c.mu.TryLock(); turn++ {
		Spin(turn)
	}
}

// Start begins a task, for up to so many threads beside those that wait for it.
func (c *Pool) Start(t *Task, work Work, chunks, helpers int) {
	if chunks == 0 {
		return
	}
	t.left.Store(int32(chunks))
	c.lock()
	t.work, t.next, t.chunks = work, 0, chunks
	c.tasks = append(c.tasks, t)
	wanted := min(helpers, int(c.unclaimed.Add(int32(chunks)))-1)
	var room [64]*member
	woken := room[:0]
	for awake := len(c.members) - len(c.asleep); awake < wanted; awake++ {
		if last := len(c.asleep) - 1; last >= 0 {
			woken, c.asleep = append(woken, c.asleep[last]), c.asleep[:last]
		} else {
			c.hire(false)
		}
	}
	c.mu.Unlock()
	for _, m := range woken {
		_, _ = m.bell.Write(taskRing) // if it sleeps on, the others do its part
	}
}

// Help carries out one chunk, and reports whether there was any.
func (c *Pool) Help() bool {
	if c.unclaimed.Load() == 0 {
		return false
	}
	c.lock()
	if len(c.tasks) == 0 {
		c.mu.Unlock()
		return false
	}
	t := c.tasks[0]
	work, chunk := t.work, t.next
	if t.next++; t.next == t.chunks {
		t.work, c.tasks = nil, slices.Delete(c.tasks, 0, 1)
	}
	c.unclaimed.Add(-1)
	c.mu.Unlock()
	work.Do(chunk)
	t.left.Add(-1)
	return true
}

// Wait helps until a task is done.
func (c *Pool) Wait(t *Task) {
	for turn := 1; !t.Done(); turn++ {
		if !c.Help() {
			Spin(turn)
		}
	}
}

type function func(int)

func (f function) Do(chunk int) { f(chunk) }

// Each calls do for each number below n, on up to so many threads.
func (c *Pool) Each(threads, n int, do func(int)) {
	if threads <= 1 || n <= 1 {
		for i := range n {
			do(i)
		}
		return
	}
	var t Task
	c.Start(&t, function(do), n, threads-1)
	c.Wait(&t)
}

// Hold says that more tasks will follow soon, until Release.
func (c *Pool) Hold() { c.holds.Add(1) }

// Release ends a Hold.
func (c *Pool) Release() { c.holds.Add(-1) }

// Close ends the members. No task may be running, or start afterwards.
func (c *Pool) Close() {
	// Closing a bell is not enough: a child that the process has forked holds it open.
	for _, m := range c.members {
		_, _ = m.bell.Write(dismissal)
		_ = m.bell.Close()
	}
	c.running.Wait()
	for _, m := range c.members {
		_ = m.ear.Close()
	}
}
