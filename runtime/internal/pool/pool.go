// Package pool is the one pool of threads for the host's work: native kernels, which
// are a [Loop] each, and copies and merges, which are a [Task] each.
//
// A task is a row of chunks. All workers work on the oldest task, so that the first
// piece of a launch is ready for its device as soon as can be. Whoever waits for a
// task works on it too: the workers only ever make it end sooner.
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
	// The pool's lock guards these. The chunks from next on are unclaimed.
	work         Work
	next, chunks int

	unfinished atomic.Int32
}

// Done reports whether every chunk has been carried out.
func (t *Task) Done() bool { return t.unfinished.Load() == 0 }

// A Pool is safe for concurrent use. Its zero value is ready, and starts workers as they are needed.
type Pool struct {
	// unclaimed counts the chunks of all tasks that no thread has taken.
	unclaimed atomic.Int32
	holds     atomic.Int32
	running   sync.WaitGroup
	loops     loopTable

	mu              sync.Mutex
	tasks           []*Task // that have unclaimed chunks, oldest first
	workers, asleep []*worker
}

// lock locks mu, and never sleeps: being woken would take longer than a chunk.
func (p *Pool) lock() {
	for spins := 1; !p.mu.TryLock(); spins++ {
		Spin(spins)
	}
}

// Start begins a task, for up to helpers threads beside those that wait for it.
func (p *Pool) Start(t *Task, work Work, chunks, helpers int) {
	if chunks == 0 {
		return
	}
	t.unfinished.Store(int32(chunks))
	p.lock()
	t.work = work
	t.next = 0
	t.chunks = chunks
	p.tasks = append(p.tasks, t)
	unclaimed := int(p.unclaimed.Add(int32(chunks)))
	var room [64]*worker
	toWake := p.enlistForTasks(min(helpers, unclaimed-1), room[:0])
	p.mu.Unlock()
	wake(toWake, wakeForTask)
}

// enlistForTasks sees that so many workers will be awake. It starts those that the pool
// lacks, and appends to toWake those that the caller must wake.
func (p *Pool) enlistForTasks(wanted int, toWake []*worker) []*worker {
	for awake := len(p.workers) - len(p.asleep); awake < wanted; awake++ {
		last := len(p.asleep) - 1
		if last < 0 {
			p.addWorker(false)
			continue
		}
		toWake = append(toWake, p.asleep[last])
		p.asleep = p.asleep[:last]
	}
	return toWake
}

// Help carries out one chunk of the oldest task, and reports whether there was any.
func (p *Pool) Help() bool {
	if p.unclaimed.Load() == 0 {
		return false
	}
	p.lock()
	if len(p.tasks) == 0 {
		p.mu.Unlock()
		return false
	}
	t := p.tasks[0]
	work, chunk := t.work, t.next
	t.next++
	if t.next == t.chunks {
		t.work = nil
		p.tasks = slices.Delete(p.tasks, 0, 1)
	}
	p.unclaimed.Add(-1)
	p.mu.Unlock()
	work.Do(chunk)
	t.unfinished.Add(-1)
	return true
}

// Wait helps until a task is done.
func (p *Pool) Wait(t *Task) {
	for spins := 1; !t.Done(); spins++ {
		if !p.Help() {
			Spin(spins)
		}
	}
}

type workFunc func(int)

func (f workFunc) Do(chunk int) { f(chunk) }

// Each calls do for each number below n, on up to so many threads.
func (p *Pool) Each(threads, n int, do func(int)) {
	if threads <= 1 || n <= 1 {
		for i := range n {
			do(i)
		}
		return
	}
	var t Task
	p.Start(&t, workFunc(do), n, threads-1)
	p.Wait(&t)
}

// Hold says that more tasks will follow soon, so that idle workers linger, until Release.
func (p *Pool) Hold() { p.holds.Add(1) }

// Release ends a Hold.
func (p *Pool) Release() { p.holds.Add(-1) }

// Close ends the workers. No task or loop may be running, or start afterwards.
func (p *Pool) Close() {
	// Closing a worker's pipe is not enough: a child that the process has forked holds it open.
	wake(p.workers, wakeToExit)
	for _, w := range p.workers {
		_ = w.wakeWriter.Close()
	}
	p.running.Wait()
	for _, w := range p.workers {
		_ = w.wakeReader.Close()
	}
}
