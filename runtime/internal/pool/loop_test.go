package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hpart/hpart/runtime/internal/measured"
)

type bodyFunc func(thread, chunk int)

func (f bodyFunc) Run(thread, chunk int) { f(thread, chunk) }

// There are more callers than the loopTable has slots, and tasks run between their loops.
func TestEveryChunkOfALoopRunsOnce(t *testing.T) {
	var c Pool
	defer c.Close()
	var callers sync.WaitGroup
	for caller := range maxLoops + 2 {
		callers.Go(func() {
			l := Loop{Threads: 1 + caller%4, Cores: 4, Long: caller%2 == 0}
			for l.Chunks = 0; l.Chunks < 40; l.Chunks++ {
				counts, busy := make([]int, l.Chunks), make([]atomic.Int32, l.Threads)
				l.Body = bodyFunc(func(thread, chunk int) {
					if busy[thread].Add(1) > 1 {
						t.Errorf("two goroutines are thread %d", thread)
					}
					counts[chunk]++
					runtime.Gosched()
					busy[thread].Add(-1)
				})
				c.Run(&l)
				c.Each(3, 3, func(int) {})
				for chunk, count := range counts {
					if count != 1 {
						t.Errorf("chunk %d of %d ran %d times", chunk, l.Chunks, count)
					}
				}
			}
		})
	}
	callers.Wait()
}

// Each chunk waits for the others, so the loop ends only if each thread takes its own.
func TestThreadsKeepTheirChunks(t *testing.T) {
	var c Pool
	defer c.Close()
	for range 10 {
		var arrived atomic.Int32
		c.Run(&Loop{Chunks: 3, Threads: 3, Cores: 8, Long: true, Body: bodyFunc(func(thread, chunk int) {
			if thread != chunk {
				t.Errorf("thread %d ran chunk %d", thread, chunk)
			}
			arrived.Add(1)
			for deadline := time.Now().Add(30 * time.Second); arrived.Load() < 3; runtime.Gosched() {
				if time.Now().After(deadline) {
					t.Error("no worker came")
					return
				}
			}
		})})
		done := make(chan struct{})
		job := func() { close(done) }
		c.Go(&job)
		<-done
		time.Sleep(2 * measured.WorkerLinger)
	}
	if len(c.workers) != 2 {
		t.Errorf("%d workers served a loop of three threads", len(c.workers))
	}
}
