package remote

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// PoCL keeps a request in its caller's stack frame, and has two races for it. Its sending
// thread writes the time there after sending. And its receiving thread marks the request as
// answered before it takes the lock there, so a caller that has not yet begun to wait leaves
// too soon. Either needs an answer to overtake a thread that lost its core. So answers are held back.
//
// Invariant: when an answer is delivered, each of PoCL's threads for its node, and each thread
// in a call to that node, has been seen asleep since the last request went, or has run for
// ampleRun. In both races a thread never sleeps and has a few instructions to run.
//
// PoCL's threads are told from all others by name. A thread inherits the name of its maker,
// so the one that loads PoCL takes each node's name as it calls that node.
type threads struct {
	// sent says that PoCL has sent something since the last wait.
	sent atomic.Bool

	mu   sync.Mutex
	name string
	own  []int
}

// callers are the threads that are in calls to some nodes.
type callers struct {
	mu      sync.Mutex
	threads []int
}

// Call runs a call of PoCL's that may send these nodes a request.
func (h *Health) Call(call func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c, thread := &h.callers, unix.Gettid()
	c.mu.Lock()
	c.threads = append(c.threads, thread)
	c.mu.Unlock()
	call()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.threads = slices.DeleteFunc(c.threads, func(other int) bool { return other == thread })
}

func (c *callers) list() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.threads)
}

// ampleRun is far more processor time than a thread needs to get past either race.
const ampleRun = time.Millisecond

// loader is the thread that is loading PoCL, or 0.
var loader atomic.Int64

func taskFile(thread int, name string) string {
	return fmt.Sprintf("/proc/self/task/%d/%s", thread, name)
}

// asLoader runs load on a thread that nodes may rename meanwhile.
func asLoader(load func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := unix.Gettid()
	name, _ := os.ReadFile(taskFile(thread, "comm")) // without /proc, there is nothing to restore
	loader.Store(int64(thread))
	load()
	loader.Store(0)
	rename(thread, string(bytes.TrimSpace(name)))
}

func rename(thread int, name string) { _ = os.WriteFile(taskFile(thread, "comm"), []byte(name), 0) }

// claim has the threads that PoCL starts from now on count as this node's.
func (t *threads) claim(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if thread := loader.Load(); thread != 0 {
		t.name = name
		rename(int(thread), name)
	}
}

// find lists the threads that have the node's name.
func (t *threads) find() {
	entries, _ := os.ReadDir("/proc/self/task")
	for _, entry := range entries {
		thread, err := strconv.Atoi(entry.Name())
		if err != nil || slices.Contains(t.own, thread) || int64(thread) == loader.Load() {
			continue
		}
		if name, _ := os.ReadFile(taskFile(thread, "comm")); string(name) == t.name+"\n" { // it may have ended
			t.own = append(t.own, thread)
		}
	}
}

// await returns once an answer can overtake none of the node's threads and callers.
func (t *threads) await(c *callers) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.sent.Swap(false) {
		return
	}
	if thread := int(loader.Load()); thread != 0 {
		t.find()
		awaitSleep(thread, func() bool { return loader.Load() != 0 })
	}
	for _, thread := range t.own {
		awaitSleep(thread, func() bool { return true })
	}
	for _, thread := range c.list() {
		awaitSleep(thread, func() bool { return slices.Contains(c.list(), thread) })
	}
}

// awaitSleep waits for a thread to sleep or to run for ampleRun, as long as matters says so.
func awaitSleep(thread int, matters func() bool) {
	if asleep(thread) {
		return
	}
	pause := unix.NsecToTimespec(int64(20 * time.Microsecond)) // finer than Go's timers
	for before := ran(thread); matters(); {
		_ = unix.Nanosleep(&pause, nil) // a shorter pause does no harm
		if asleep(thread) || ran(thread)-before >= ampleRun {
			return
		}
	}
}

// stats has an open file for each thread that was asked about.
var stats sync.Map

// asleep reports whether a thread waits for something, or has ended.
func asleep(thread int) bool {
	var start [48]byte // has its number, name and state
	for range 2 {      // a kept file may be that of an earlier thread with the number
		stat, kept := stats.Load(thread)
		if !kept {
			file, err := os.Open(taskFile(thread, "stat"))
			if err != nil {
				break
			}
			stat = file
			stats.Store(thread, file) // one that it replaces is closed when it is collected
		}
		n, _ := stat.(*os.File).ReadAt(start[:], 0)
		if end := bytes.LastIndex(start[:n], []byte(") ")); end >= 0 && end+2 < n {
			return start[end+2] == 'S' || start[end+2] == 'Z'
		}
		stats.Delete(thread)
	}
	return true
}

// ran returns a thread's processor time.
func ran(thread int) time.Duration {
	const threadsRunTime = 6 // the kind of clock, beside the thread's number
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^thread<<3|threadsRunTime), &t) // if it has ended, it counts as asleep
	return time.Duration(t.Nano())
}
