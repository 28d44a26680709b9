package pool

import (
	"runtime"
	"time"

	"github.com/hpart/hpart/runtime/internal/measured"
)

// The functions here are each one step of a busy wait. spins counts the steps, from 1.

// Spin suits the wait for a chunk, which is short unless the chunk's thread has lost its core.
// It yields only late, since on a busy machine a core that is offered comes back milliseconds later.
func Spin(spins int) {
	const beforeYielding = 1 << 13
	if spins > beforeYielding {
		yield(spins)
	}
}

// yield offers the core to other threads, such as a CPU driver's, and now and then to other goroutines.
func yield(spins int) {
	if spins%64 == 0 {
		runtime.Gosched()
	} else {
		yieldThread()
	}
}

// pausesPerYield pauses take about as long as a yield.
const pausesPerYield = 64

// pauseOrYield suits a wait that should end within a fraction of a microsecond of its cause.
func pauseOrYield(spins int) {
	if spins%pausesPerYield == 0 {
		yield(spins / pausesPerYield)
	} else {
		pause()
	}
}

// A Poller polls for what should happen soon, to spare its caller the time of being woken.
// After polling in vain, it leaves the next few waits to the caller's sleep.
type Poller struct{ skips int }

// Until returns once done does, or when it is better to sleep.
func (p *Poller) Until(done func() bool) {
	const skipsAfterFailure = 8
	if p.skips > 0 {
		p.skips--
		return
	}
	start := time.Now()
	for spins := 1; !done(); spins++ {
		yield(spins)
		if time.Since(start) > measured.PollPatience {
			p.skips = skipsAfterFailure
			return
		}
	}
}
