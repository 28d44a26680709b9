//go:build !race

package hpart

import (
	"runtime"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// Whether launches run as they come or pile up depends on the machine's load, so both are tried.
func TestAWarmQueuedLaunchAllocatesOnlyItsOperation(t *testing.T) {
	for _, pileUp := range []bool{false, true} {
		c := on(open(t, Options{}), 0, 100).Async()
		x := numbered(c, 64)
		launch := func() { mustDo(blend(c, x, x)) }
		launch()
		mustDo(c.Wait())
		user, end := c.NewJob()
		if pileUp {
			submitBlend(c.After(user), x, x)
		}
		if n := testing.AllocsPerRun(500, launch); n > 1 {
			t.Errorf("piling up %t: %v allocations a launch", pileUp, n)
		}
		end(nil)
		x.verify(t, c)
	}
}

func TestALongProgramLeaksNothing(t *testing.T) {
	c := open(t, Options{Discrete: true, InPlace: "first"})
	views := []*Context{on(c, 100, 0).Async(), on(c, 0, 100).Async(), on(c, 50, 50).Async()}
	kept, ordinary := numbered(c, 256), twin{make([]uint32, 16), make([]uint32, 16)}
	type usage struct{ objects, heap, goroutines int64 }
	run := func(n int) usage {
		for i := range n {
			passing := numbered(c, 16)
			mustDo(blend(views[i%3], kept.part(16, 32), passing), blend(views[i%2], passing, kept.part(i%200, i%200+16)))
			c.Go(func() error { return nil }, Reads(kept.real))
			mustDo(blend(views[1], passing, ordinary), Free(c, passing.real))
		}
		mustDo(c.Wait())
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return usage{opencl.Live(), int64(memory.HeapAlloc), int64(runtime.NumGoroutine())}
	}
	warm, after := run(600), run(3000)
	if after.objects > warm.objects+8 || after.heap > warm.heap+1<<20 || after.goroutines > warm.goroutines+4 {
		t.Errorf("from %+v to %+v", warm, after)
	}
	kept.verify(t, c)
	same(t, ordinary.real, ordinary.want)
}
