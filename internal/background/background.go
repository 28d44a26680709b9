// Package background counts the work that the runtime leaves running inside a driver, so that a
// C program's exit can wait for it. A driver's compiler may crash if its globals are destroyed
// while it is at work.
package background

import "sync"

var (
	mu      sync.Mutex
	running int
	idle    = sync.NewCond(&mu)
)

// Go runs f on a goroutine of its own.
func Go(f func()) {
	count(1)
	go func() {
		defer count(-1)
		f()
	}()
}

func count(change int) {
	mu.Lock()
	defer mu.Unlock()
	running += change
	idle.Broadcast()
}

// Wait returns once no work is running. More may begin, since the program's other handlers
// for its exit may still launch kernels and close contexts.
func Wait() {
	mu.Lock()
	defer mu.Unlock()
	for running > 0 {
		idle.Wait()
	}
}
