package node

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// PoCL's sending thread writes the time into a request after it has sent it. If that
// thread loses its core just then, the answer can come first, and the request's memory,
// often a stack frame, is by then something else's. So answers are held back.
//
// Invariant: when an answer is delivered, each of PoCL's threads for its node has, since
// the answer came, been seen asleep or has run for ampleRun. Between sending and writing
// the time, a thread never sleeps and has a few instructions to run.
//
// Those threads are told from all others by name. A thread inherits the name of its maker,
// so the one that loads PoCL takes each node's name as it calls that node.
type threads struct {
	// sent says that PoCL has sent something since the last wait.
	sent atomic.Bool

	mu    sync.Mutex
	name  string
	stats map[int]*os.File // by thread
}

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
		t.name, t.stats = name, map[int]*os.File{}
		rename(int(thread), name)
	}
}

// find adds the threads that have the node's name. Their files stay open for good.
func (t *threads) find() {
	entries, _ := os.ReadDir("/proc/self/task")
	for _, entry := range entries {
		thread, err := strconv.Atoi(entry.Name())
		if err != nil || t.stats[thread] != nil || int64(thread) == loader.Load() {
			continue
		}
		if name, _ := os.ReadFile(taskFile(thread, "comm")); string(name) != t.name+"\n" { // it may have ended
			continue
		}
		if stat, err := os.Open(taskFile(thread, "stat")); err == nil {
			t.stats[thread] = stat
		}
	}
}

// await returns once no thread can be about to write into a request that has been answered.
func (t *threads) await() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.sent.Swap(false) || t.stats == nil {
		return
	}
	if loader.Load() != 0 {
		t.find()
	}
	for thread, stat := range t.stats {
		if asleep(stat) {
			continue
		}
		pause := unix.NsecToTimespec(int64(20 * time.Microsecond)) // finer than Go's timers
		for before := ran(thread); ; {
			if _ = unix.Nanosleep(&pause, nil); asleep(stat) || ran(thread)-before >= ampleRun {
				break
			}
		}
	}
}

// asleep reports whether a thread waits for something, or has ended.
func asleep(stat *os.File) bool {
	var start [48]byte // has its number, name and state
	n, _ := stat.ReadAt(start[:], 0)
	_, state, found := bytes.Cut(start[:n], []byte(") "))
	return !found || len(state) == 0 || state[0] == 'S' || state[0] == 'Z'
}

// ran returns a thread's processor time.
func ran(thread int) time.Duration {
	const threadsRunTime = 6 // the kind of clock, beside the thread's number
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^thread<<3|threadsRunTime), &t) // if it has ended, it counts as asleep
	return time.Duration(t.Nano())
}
