package remote

import (
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAnAnswerWaitsForACallerThatIsNotAsleep(t *testing.T) {
	var (
		own    threads
		stop   atomic.Bool
		thread atomic.Int64
	)
	health, ended, buffer := newHealth(), make(chan struct{}), make([]byte, 32<<20)
	go func() {
		health.Call(func() {
			// A system call, so that Go has no cause to put the thread to sleep.
			for thread.Store(int64(unix.Gettid())); !stop.Load(); {
				_, _ = unix.Getrandom(buffer, 0)
			}
		})
		close(ended)
	}()
	for thread.Load() == 0 {
		time.Sleep(time.Millisecond)
	}
	waited := 0
	for try := 0; try < 500 && waited < 5; try++ { // between two calls it may be asleep after all
		time.Sleep(time.Millisecond)
		own.sent.Store(true)
		before := ran(int(thread.Load()))
		if own.await(&health.callers); ran(int(thread.Load()))-before >= ampleRun {
			waited++
		}
	}
	stop.Store(true)
	if <-ended; waited < 5 || len(health.callers.list()) > 0 {
		t.Errorf("only %d answers waited, and the callers left are %v", waited, health.callers.list())
	}
}
