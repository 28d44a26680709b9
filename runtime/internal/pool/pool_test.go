package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryChunkRunsOnce(t *testing.T) {
	before := runtime.NumGoroutine()
	var c Pool
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for n := range 100 {
				counts := make([]int, n)
				c.Each(1+caller, n, func(i int) { counts[i]++ })
				for i, count := range counts {
					if count != 1 {
						t.Errorf("chunk %d of %d ran %d times", i, n, count)
					}
				}
			}
		})
	}
	callers.Wait()
	c.Close()
	if len(c.workers) == 0 || len(c.workers) > 3 {
		t.Errorf("%d workers served tasks for at most 4 threads", len(c.workers))
	}
	for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > before; runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatal("workers outlived Close")
		}
	}
}

// Each chunk waits for the other, so the task ends only if a worker wakes.
func TestSleepingWorkersWake(t *testing.T) {
	var c Pool
	defer c.Close()
	for range 20 {
		var arrived atomic.Int32
		c.Each(2, 2, func(int) {
			arrived.Add(1)
			for deadline := time.Now().Add(10 * time.Second); arrived.Load() < 2; runtime.Gosched() {
				if time.Now().After(deadline) {
					t.Error("no worker came")
					return
				}
			}
		})
		time.Sleep(time.Millisecond)
	}
}
