package hpart

import (
	"fmt"
	"math"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"testing"
	"time"
)

var nowhere *int

func recoversFromNil() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	*nowhere = 1
	return false
}

func TestAGoProgramKeepsItsSignals(t *testing.T) {
	t.Setenv("HPART_CPU", "opencl")
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGUSR1, syscall.SIGTRAP)
	defer signal.Stop(caught)
	c := open(t, Options{Split: []float64{50, 50}})
	// After a fault, LLVM would install its handlers again at the next build that no cache has.
	for round := range 2 {
		source := fmt.Sprintf("kernel void k(global int *x, int by) { x[get_global_id(0)] = x[get_global_id(0)] / by + (by == %d); }", 2+time.Now().UnixNano()%math.MaxInt16)
		divide := compile(t, source)
		x := []int32{6, math.MinInt32}
		mustDo(c.Run(divide, Range1D(2), Buffer(x), Value(int32(1))))
		same(t, x, []int32{6, math.MinInt32})
		// The results are undefined, but OpenCL allows no exception.
		mustDo(c.Run(divide, Range1D(2), Buffer(x), Value(int32(-1))), c.Run(divide, Range1D(2), Buffer(x), Value(int32(0))))

		var faulting sync.WaitGroup
		for range 4 {
			faulting.Go(func() {
				for range 100 {
					if !recoversFromNil() {
						t.Error("a nil dereference did not panic")
					}
				}
			})
		}
		faulting.Wait()
		for _, sent := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGTRAP} {
			mustDo(syscall.Kill(os.Getpid(), sent))
			select {
			case <-caught:
			case <-time.After(time.Minute):
				t.Fatalf("in round %d, %v was swallowed", round, sent)
			}
		}
	}
}
