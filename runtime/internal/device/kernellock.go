package device

import (
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A KernelLock keeps kernels of one name from running in two queues at once.
//
// PoCL's CPU driver counts the users of a kernel's compiled variants without telling the
// variants apart, and aborts the process if one kernel runs twice at once with different
// sizes, even in two contexts. The lock costs little there, since each kernel uses every core.
//
// The lock belongs to a queue. Kernels in one queue run one at a time, so the queue may
// acquire the lock again for each; it is free once each acquisition has been released.
type KernelLock struct {
	// exclusive is locked while any queue is the owner.
	exclusive sync.Mutex
	waiting   atomic.Int32

	mu    sync.Mutex
	owner opencl.Queue
	// held counts the owner's acquisitions that have not been released, and acquired all of them.
	held, acquired int
}

// fairAcquisitions is how often the owner may acquire the lock before it lets a waiting queue have it.
const fairAcquisitions = 16

var kernelLocks sync.Map // a *KernelLock for each name

func kernelLockFor(name string) *KernelLock {
	lock, _ := kernelLocks.LoadOrStore(name, new(KernelLock))
	return lock.(*KernelLock)
}

// TryAcquire takes the lock for a kernel in a queue, if that needs no waiting.
func (l *KernelLock) TryAcquire(queue opencl.Queue) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held > 0 {
		if l.owner != queue || l.acquired >= fairAcquisitions && l.Wanted() {
			return false
		}
	} else if !l.exclusive.TryLock() {
		return false
	}
	l.countLocked(queue)
	return true
}

// Acquire waits until it has taken the lock for a kernel in a queue. If the queue has earlier
// acquisitions, it may wait for their release, which must then be another goroutine's job.
func (l *KernelLock) Acquire(queue opencl.Queue) {
	if l.TryAcquire(queue) {
		return
	}
	l.waiting.Add(1)
	l.exclusive.Lock()
	l.waiting.Add(-1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.countLocked(queue)
}

func (l *KernelLock) countLocked(queue opencl.Queue) {
	l.owner = queue
	l.held++
	l.acquired++
}

// Release undoes one acquisition, whose kernel has ended.
func (l *KernelLock) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held--
	if l.held == 0 {
		l.acquired = 0
		l.exclusive.Unlock()
	}
}

// Wanted reports whether any goroutine is waiting in Acquire.
func (l *KernelLock) Wanted() bool { return l.waiting.Load() > 0 }
