package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type bodyFunc func(seat, chunk int)

func (f bodyFunc) Run(seat, chunk int) { f(seat, chunk) }

// There are more callers than the board has slots, and tasks run between their loops.
func TestEveryChunkOfALoopRunsOnce(t *testing.T) {
	var c Pool
	defer c.Close()
	var callers sync.WaitGroup
	for caller := range maxLoops + 2 {
		callers.Go(func() {
			l := Loop{Threads: 1 + caller%4, Cores: 4, Long: caller%2 == 0}
			for l.Chunks = 0; l.Chunks < 40; l.Chunks++ {
				counts, inSeat := make([]int, l.Chunks), make([]atomic.Int32, l.Threads)
				l.Body = bodyFunc(func(seat, chunk int) {
					if inSeat[seat].Add(1) > 1 {
						t.Errorf("two threads have seat %d", seat)
					}
					counts[chunk]++
					runtime.Gosched()
					inSeat[seat].Add(-1)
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

// Each chunk waits for the others, so the loop ends only if each seat takes its own.
func TestSeatsKeepTheirChunks(t *testing.T) {
	var c Pool
	defer c.Close()
	for range 10 {
		var arrived atomic.Int32
		c.Run(&Loop{Chunks: 3, Threads: 3, Cores: 8, Long: true, Body: bodyFunc(func(seat, chunk int) {
			if seat != chunk {
				t.Errorf("seat %d ran chunk %d", seat, chunk)
			}
			arrived.Add(1)
			for deadline := time.Now().Add(30 * time.Second); arrived.Load() < 3; runtime.Gosched() {
				if time.Now().After(deadline) {
					t.Error("no member came")
					return
				}
			}
		})})
		done := make(chan struct{})
		job := func() { close(done) }
		c.Go(&job)
		<-done
		time.Sleep(2 * linger)
	}
	if len(c.members) != 2 {
		t.Errorf("%d members served a loop of three seats", len(c.members))
	}
}
