package opencl

import (
	"fmt"
	"time"
)

// A node's driver may refuse a request. If a call waited for that request, as a build
// does, the call fails, and that explains the refusal. If it was a queued command,
// PoCL says that it is complete. So a refusal that no call explains loses the node:
// nothing on it can be trusted any more.

// explainWithin is how long a call may take to return after its refusal has come.
const explainWithin = time.Second

// refusals returns how many each of the site's nodes has made.
func (s *site) refusals() []int64 {
	counts := make([]int64, len(s.nodes))
	for i, n := range s.nodes {
		counts[i] = n.Refusals.Count.Load()
	}
	return counts
}

// explain accounts for one refusal, if there was one during a call that has failed.
func (s *site) explain(before []int64) {
	for i, n := range s.nodes {
		if n.Refusals.Count.Load() > before[i] {
			n.explained.Add(1)
			return
		}
	}
}

// checkRefusals loses the site if a command that has ended may have been refused.
func (s *site) checkRefusals() {
	for _, n := range s.nodes {
		count := n.Refusals.Count.Load()
		for waited := time.Duration(0); n.explained.Load() < count && s.Err() == nil; waited += time.Millisecond {
			if time.Sleep(time.Millisecond); waited >= explainWithin {
				n.Lose(fmt.Sprint(&Error{Call: "its driver refused a command", Status: n.Refusals.Status.Load()}))
			}
		}
	}
}
