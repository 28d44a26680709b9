package native

// Tallies: the threads' own copies of the buffers that a kernel only adds to. See abi.TallySymbols.

import (
	"math"
	"time"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/pool"
)

const (
	// tallyBytesPerNanosecond of a thread's work keep the clearing and settling a small part of it, even if atomics are rare.
	tallyBytesPerNanosecond = 2
	maxTally                = 32 << 20
	// settledAtOnce is the bytes of a tally that make a chunk of the settling.
	settledAtOnce = 32 << 10
)

// tallyCode is the functions of abi.TallySymbols. It is zero for a kernel that has no tallies.
type tallyCode struct{ size, clear, run, settle uintptr }

// tallySize returns the bytes of each thread's tally for so many work-items, or 0 if they are to run without.
func (c *Call) tallySize(items int64, threads int) int {
	k := c.kernel
	if k.code.tally.size == 0 {
		return 0
	}
	// Tallies shorten the work, which must not turn them off again.
	locked := time.Duration(min(math.Float64frombits(k.lockedPace.Load())*float64(items), maxWork))
	work := max(k.Work(items), locked)
	if work < measured.SoloWork {
		return 0
	}
	size := c.threads[0].call(k.code.tally.size, uintptr(unsafe.Pointer(&c.launch)))
	if size > maxTally || int64(size) > int64(work)/int64(threads)*tallyBytesPerNanosecond {
		return 0
	}
	return int(size)
}

// openTally returns the address of a thread's tally, which it clears before the thread's first box.
func (c *Call) openTally(t *thread) uintptr {
	tally := aligned(&t.tally, c.tallyBytes)
	if !t.tallying {
		t.call(c.kernel.code.tally.clear, uintptr(unsafe.Pointer(&c.launch)), tally)
		t.tallying = true
	}
	return tally
}

// A settlement is the loop that applies a call's tallies to their buffers.
type settlement struct {
	call    *Call
	tallies []uintptr
	parts   int
}

// settle applies the tallies of those threads that have run a box.
func (c *Call) settle(workers *pool.Pool, threads int) {
	s := &c.settlement
	s.call = c
	s.parts = int(divideUp(int64(c.tallyBytes), settledAtOnce))
	s.tallies = s.tallies[:0]
	for i := range threads {
		if t := &c.threads[i]; t.tallying {
			s.tallies = append(s.tallies, aligned(&t.tally, c.tallyBytes))
			t.tallying = false
		}
	}
	c.spread(workers, s, s.parts, threads)
}

// Run is part of pool.Body.
func (s *settlement) Run(thread, part int) {
	c := s.call
	c.threads[thread].call(c.kernel.code.tally.settle,
		uintptr(unsafe.Pointer(&c.launch)), address.Of(s.tallies), uintptr(len(s.tallies)), uintptr(part), uintptr(s.parts))
}
