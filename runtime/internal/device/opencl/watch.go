package opencl

import (
	"fmt"
	"sync/atomic"
	"time"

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

// watch gives the node up if it stays silent while a call waits. A kernel may run
// for any time, since a node answers questions meanwhile.
func (n *remoteNode) watch() {
	ticker := time.NewTicker(remote.Tick)
	defer ticker.Stop()
	var (
		// silence is the time since anything answered. mute is the time for which the
		// daemon has been free to take commands, and the session has said nothing.
		silence, mute      time.Duration
		runs, free, asking atomic.Bool
		traffic, polled    int64
	)
	patience := sessionTimeouts * n.Timeout
	probe := func(port int) {
		if n.Probe(port) == nil {
			runs.Store(true)
			if port == remote.CommandPort {
				free.Store(true)
			}
		}
	}
	for {
		select {
		case <-n.Lost():
			return
		case <-ticker.C:
		}
		if silence += remote.Tick; runs.Swap(false) {
			silence = 0
		}
		if free.Swap(false) {
			mute += probeAfter
		}
		signs, polls := n.Signs(), n.site.polls.Load()
		if awaited := n.site.waiting.Load() > 0 || polls != polled; signs != traffic || !awaited {
			silence, mute = 0, 0
		}
		traffic, polled = signs, polls
		building := n.site.building.Load() > 0
		switch {
		case silence >= probeAfter+n.Timeout:
			n.Lose(fmt.Sprintf("it gave no answer for %v", n.Timeout))
		case mute >= 2*patience && (!building || mute >= longestBuild):
			n.Lose("its daemon runs, but no longer serves this process")
		case silence > 0 && silence%probeAfter == 0:
			go probe(remote.CommandPort)
			go probe(remote.PeerPort)
		case mute >= patience && !building && !asking.Swap(true):
			go func() {
				defer asking.Store(false)
				n.Call(n.ask)
			}()
		}
	}
}

// ask makes a round trip that waits behind no kernel. It frees its queue, which is
// safe after so long a time in which no command has ended.
func (n *remoteNode) ask() {
	s := n.site
	if queue := direct(api.createQueue, uintptr(s.context), n.devices[0], 0, 0); queue != 0 {
		direct(api.releaseQueue, queue)
	}
}
