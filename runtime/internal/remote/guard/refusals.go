package guard

import (
	"fmt"
	"time"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A node's driver may refuse a request. If a call waited for that request, as a build
// does, the call fails, and that explains the refusal. If it was a queued command,
// PoCL says that it is complete. So a refusal that no call explains loses the node:
// nothing on it can be trusted any more.

// explainWithin is how long a call may take to return after its refusal has come.
const explainWithin = time.Second

// refusals returns how many each of the domain's nodes has made.
func (d *domain) refusals() []int64 {
	counts := make([]int64, len(d.nodes))
	for i, n := range d.nodes {
		counts[i] = n.Refusals.Count.Load()
	}
	return counts
}

// explainRefusal accounts for one refusal, if there was one during a call that has failed.
func (d *domain) explainRefusal(before []int64) {
	for i, n := range d.nodes {
		if n.Refusals.Count.Load() > before[i] {
			n.explained.Add(1)
			return
		}
	}
}

// checkRefusals loses the domain if a command that has ended may have been refused.
func (d *domain) checkRefusals() {
	for _, n := range d.nodes {
		count := n.Refusals.Count.Load()
		for waited := time.Duration(0); n.explained.Load() < count && d.Err() == nil; waited += time.Millisecond {
			time.Sleep(time.Millisecond)
			if waited >= explainWithin {
				n.Lose(fmt.Sprint(&opencl.Error{Call: "its driver refused a command", Status: n.Refusals.Status.Load()}))
			}
		}
	}
}
