package graph

import "github.com/hpart/hpart/runtime/internal/device"

// acquireLock takes the lock of an operation's kernel for a stream, and reports whether it
// could. If not, the operation will be looked at again once the stream has the lock.
func (g *Graph) acquireLock(op *Op, s *stream) bool {
	waiters := s.lockWaiters[op.lock]
	if len(waiters) == 0 && op.lock.TryAcquire(s.queue) {
		op.locked = true
		return true
	}
	s.lockWaiters[op.lock] = append(waiters, op)
	if len(waiters) == 0 {
		g.hasten()
		lock := op.lock
		g.watchers.Go(func() { g.awaitLock(lock, s) })
	}
	return false
}

// hasten has kernels' locks released as soon as their kernels have run.
func (g *Graph) hasten() {
	for _, dev := range g.devices {
		for _, s := range dev.streams {
			if op := s.lazy.upTo; op != nil && op.state != over {
				g.watch(op)
			}
		}
	}
}

// awaitLock holds a lock for a stream while the operations that waited for it are enqueued.
func (g *Graph) awaitLock(lock *device.KernelLock, s *stream) {
	lock.Acquire(s.queue)
	defer lock.Release()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ready = append(g.ready, s.lockWaiters[lock]...)
	delete(s.lockWaiters, lock)
	g.drain()
}

func (op *Op) releaseLock() {
	if op.locked {
		op.lock.Release()
		op.locked = false
	}
}
