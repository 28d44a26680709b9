package guard

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/runtime/internal/remote"
)

const (
	// probeAfter is the silence after which a node's daemon is asked whether it runs.
	probeAfter = 500 * time.Millisecond
	// A daemon can outlive its session with this process. So after sessionTimeouts
	// times the timeout, the session is asked too, and has as long again to answer.
	sessionTimeouts = 4
	// A session answers nothing while it builds, which may take longestBuild.
	longestBuild = 10 * time.Minute
)

// A watchdog gives a node up if the node stays silent while a call waits. A kernel may run
// for any time, since a node answers probes meanwhile.
type watchdog struct {
	*node
	// silence is the time since anything answered. sessionSilence is the time for which the
	// daemon has been free to take commands, and the session has said nothing.
	silence, sessionSilence time.Duration
	// traffic and polls are the counts at the last tick.
	traffic, polls int64
	// A probe sets daemonRuns if it is answered, and daemonFree if that is on the command port.
	daemonRuns, daemonFree atomic.Bool
	askingSession          atomic.Bool
}

// watch runs the node's watchdog until the node is lost.
func (n *node) watch() {
	w := watchdog{node: n}
	ticker := time.NewTicker(remote.Tick)
	defer ticker.Stop()
	for {
		select {
		case <-n.Lost():
			return
		case <-ticker.C:
			w.countSilence()
			w.act()
		}
	}
}

func (w *watchdog) countSilence() {
	w.silence += remote.Tick
	if w.daemonRuns.Swap(false) {
		w.silence = 0
	}
	if w.daemonFree.Swap(false) {
		w.sessionSilence += probeAfter
	}
	traffic, polls := w.Traffic(), w.domain.polls.Load()
	awaited := w.domain.waiting.Load() > 0 || polls != w.polls
	if traffic != w.traffic || !awaited {
		w.silence = 0
		w.sessionSilence = 0
	}
	w.traffic = traffic
	w.polls = polls
}

func (w *watchdog) act() {
	patience := sessionTimeouts * w.Timeout
	building := w.domain.building.Load() > 0
	switch {
	case w.silence >= probeAfter+w.Timeout:
		w.Lose(fmt.Sprintf("it gave no answer for %v", w.Timeout))
	case w.sessionSilence >= 2*patience && (!building || w.sessionSilence >= longestBuild):
		w.Lose("its daemon runs, but no longer serves this process")
	case w.silence > 0 && w.silence%probeAfter == 0:
		go w.probe(remote.CommandPort)
		go w.probe(remote.PeerPort)
	case w.sessionSilence >= patience && !building && !w.askingSession.Swap(true):
		go func() {
			defer w.askingSession.Store(false)
			w.Call(w.askSession)
		}()
	}
}

func (w *watchdog) probe(port int) {
	if w.Probe(port) != nil {
		return
	}
	w.daemonRuns.Store(true)
	if port == remote.CommandPort {
		w.daemonFree.Store(true)
	}
}

// askSession makes a round trip that waits behind no kernel: it creates a queue. Freeing the
// queue is safe after so long a time in which no command has ended; see queuePool.
func (w *watchdog) askSession() {
	queue := icd.Call(api.createQueue, w.domain.context, w.devices[0], 0, 0)
	if queue != 0 {
		icd.Call(api.releaseQueue, queue)
	}
}
