// Package background counts the work that the runtime leaves running inside a driver, so that a
// C program's exit can wait for it. A driver's compiler may crash if its globals are destroyed
// while it is at work.
package background

import "sync"

var running sync.RWMutex

// Go runs f on a goroutine of its own.
func Go(f func()) {
	go func() {
		running.RLock()
		defer running.RUnlock()
		f()
	}()
}

// Stop waits for the work that has begun, and keeps any more from beginning.
func Stop() { running.Lock() }
