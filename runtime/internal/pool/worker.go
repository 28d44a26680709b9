package pool

import (
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/runtime/internal/measured"
)

// A worker is one of the pool's goroutines. It sleeps on a pipe of its own, because Go wakes
// goroutines that wait on a channel one thread after another, which on a virtual machine
// takes 30 us each; those that wait on files it wakes all at once.
type worker struct {
	number                 int
	wakeWriter, wakeReader *os.File
	// wakerCore is that of the thread which last woke it.
	wakerCore atomic.Int32
	// job is lingering while the worker waits awake, until Pool.Go puts a function there.
	job atomic.Pointer[func()]

	// finished has, for each slot of the loopTable, the last ticket that the worker is through with.
	finished [maxLoops]ticket
	// expectsLoop says that the worker's last work was a loop, which another is likely to follow.
	expectsLoop bool
	_           [cacheLine]byte
}

var lingering = new(func())

// These are the bytes that a worker's pipe carries.
var (
	wakeForTask = []byte{0}
	wakeForLoop = []byte{1}
	wakeToExit  = []byte{2}
)

func wake(workers []*worker, reason []byte) {
	if len(workers) == 0 {
		return
	}
	core := currentCore()
	for _, w := range workers {
		w.wakerCore.Store(core)
		_, _ = w.wakeWriter.Write(reason) // if the worker sleeps on, the others do its share
	}
}

// addWorker starts one, unless the process is out of files.
func (p *Pool) addWorker(expectsLoop bool) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return
	}
	w := &worker{number: len(p.workers), wakeWriter: writer, wakeReader: reader, expectsLoop: expectsLoop}
	p.workers = append(p.workers, w)
	p.running.Go(func() { p.serve(w) })
}

// serve is a worker's life: it works while there is work, lingers, and sleeps.
func (p *Pool) serve(w *worker) {
	reason := make([]byte, 1)
	for {
		for p.Help() || p.joinLoop(w) {
		}
		if p.linger(w) || !p.markAsleep(w) {
			continue
		}
		_, err := w.wakeReader.Read(reason)
		if err != nil || reason[0] == wakeToExit[0] {
			return
		}
		leaveCore(w.wakerCore.Load())
		w.expectsLoop = reason[0] == wakeForLoop[0]
	}
}

// linger polls for work for a while, if more is likely, and reports whether any came.
func (p *Pool) linger(w *worker) bool {
	w.job.Store(lingering)
	found := false
	start := time.Now()
	for spins := 1; !found && (w.expectsLoop || p.holds.Load() > 0); spins++ {
		if spins%pausesPerYield == 0 && time.Since(start) > measured.WorkerLinger {
			break
		}
		pauseOrYield(spins)
		_, t := p.loops.ticketFor(w)
		found = t != 0 || p.unclaimed.Load() > 0 || w.job.Load() != lingering
	}
	job := w.job.Swap(nil)
	if job == lingering {
		return found
	}
	go (*job)()
	runtime.Gosched() // the job takes over this thread
	return true
}

// markAsleep lists a worker as asleep, unless there is work for it.
func (p *Pool) markAsleep(w *worker) bool {
	p.lock()
	defer p.mu.Unlock()
	if _, t := p.loops.ticketFor(w); t != 0 || len(p.tasks) > 0 {
		return false
	}
	p.asleep = append(p.asleep, w)
	return true
}

// Go is a go statement for a caller that stays busy. Lingering workers may have all of Go's
// other threads, and none of those would take the goroutine from the caller's thread.
func (p *Pool) Go(job *func()) {
	p.lock()
	workers := p.workers
	p.mu.Unlock()
	for i := len(workers) - 1; i >= 0; i-- { // loops use the last workers least
		if workers[i].job.CompareAndSwap(lingering, job) {
			return
		}
	}
	go (*job)()
}
