package pool

import (
	"runtime"
	"time"
)

// Spin is Yield for the wait for a chunk, which is short unless its thread has lost
// its core. On a busy machine, a core that is offered comes back milliseconds later.
func Spin(turn int) {
	if turn > 1<<13 {
		Yield(turn)
	}
}

// Yield is one turn of a busy wait, counted from 1. It offers the core to other
// threads, such as a CPU device's, and now and then to other goroutines.
func Yield(turn int) {
	if turn%64 == 0 {
		runtime.Gosched()
	} else {
		yieldThread()
	}
}

// paces is how many turns of pace take about as long as a Yield.
const paces = 64

// pace is Yield for a wait that should end within a fraction of a microsecond of its cause.
func pace(turn int) {
	if turn%paces == 0 {
		Yield(turn / paces)
	} else {
		pause()
	}
}

// A Poller waits for what should happen soon without sleeping, since being woken
// takes 25 us. After a wait in vain it leaves the next few to the caller's sleep.
type Poller struct{ rest int }

// Until returns once done does, or when it is better to sleep.
func (w *Poller) Until(done func() bool) {
	const patience, rests = 400 * time.Microsecond, 8
	if w.rest > 0 {
		w.rest--
		return
	}
	for turn, start := 1, time.Now(); !done(); turn++ {
		if Yield(turn); time.Since(start) > patience {
			w.rest = rests
			return
		}
	}
}
