package schedule

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// simulate runs pieces of one work-item on a made-up clock. cost is each
// device's time for a piece in one claim. It checks that each piece runs once.
func simulate(t *testing.T, policy Policy, pieces int, devices []Assignment, cost []time.Duration) (total time.Duration) {
	t.Helper()
	starts := make([]int64, pieces+1)
	for i := range starts {
		starts[i] = int64(i)
	}
	var q Scheduler
	q.Reset(policy, starts, devices)
	type claimant struct {
		device, first, end int
		start, free        time.Duration
	}
	var claimants []claimant
	for d, device := range devices {
		claimants = append(claimants, slices.Repeat([]claimant{{device: d, free: 1}}, device.Depth)...)
	}
	runs := make([]int, pieces)
	for len(claimants) > 0 {
		slices.SortStableFunc(claimants, func(a, b claimant) int { return int(a.free - b.free) })
		l := &claimants[0]
		if total = l.free; l.first < l.end {
			q.Done(l.device, l.first, l.end, l.start, total)
		}
		l.first, l.end = q.Claim(l.device, total)
		l.start, l.free = total, total+time.Duration(l.end-l.first)*cost[l.device]
		for i := l.first; i < l.end; i++ {
			runs[i]++
		}
		if l.first == l.end {
			claimants = claimants[1:]
		}
	}
	if slices.Min(runs) != 1 || slices.Max(runs) != 1 {
		t.Fatalf("policy %d on %+v ran the pieces %v times", policy, devices, runs)
	}
	return total
}

func TestEveryPieceIsClaimedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var devices []Assignment
		var cost []time.Duration
		pieces := 0
		for range 1 + random.IntN(4) {
			d := Assignment{First: pieces, End: pieces + 1 + random.IntN(20), Power: random.Float64(), Depth: 1 + random.IntN(4), Batch: random.IntN(2) == 0}
			devices, cost, pieces = append(devices, d), append(cost, time.Duration(1+random.IntN(5000))*time.Microsecond), d.End
		}
		simulate(t, Policy(random.IntN(4)), pieces, devices, cost)
	}
}

func TestStealingRepairsAWrongSplit(t *testing.T) {
	for _, cost := range [][]time.Duration{{time.Millisecond, 12 * time.Millisecond}, {4 * time.Millisecond, 3 * time.Millisecond}} {
		devices := []Assignment{{End: 32, Depth: 1, Batch: true}, {First: 32, End: 64, Depth: 3}}
		best := time.Duration(64 / (1/float64(cost[0]) + 3/float64(cost[1])))
		static, stolen := simulate(t, Static, 64, devices, cost), simulate(t, Steal, 64, devices, cost)
		if static < 2*best || stolen > best*5/4 {
			t.Errorf("costs %v: static takes %v and stealing %v, where %v is the best", cost, static, stolen, best)
		}
	}
}

func TestAFarSlowerDeviceNeverDelaysTheCall(t *testing.T) {
	cost := []time.Duration{200 * time.Millisecond, time.Millisecond}
	for _, policy := range []Policy{Dynamic, Guided} {
		for _, pieces := range []int{8, 64, 199, 300, 1000} {
			devices := []Assignment{{Power: 1, Depth: 1}, {Power: 200, Depth: 1}}
			if got, alone := simulate(t, policy, pieces, devices, cost), time.Duration(pieces)*cost[1]+1; got > alone {
				t.Errorf("policy %d, %d pieces: %v, and %v without the slow device", policy, pieces, got, alone)
			}
		}
	}
	// The slow device is through with its one piece while the other has 100 left.
	devices := []Assignment{{End: 1, Depth: 1}, {First: 1, End: 301, Depth: 1}}
	if got := simulate(t, Steal, 301, devices, cost); got > 300*cost[1]+1 {
		t.Errorf("the slow device stole, and the call took %v", got)
	}
}

func TestGuidedPacketsShrinkAndFollowPower(t *testing.T) {
	var q Scheduler
	starts := make([]int64, 121)
	for i := range starts {
		starts[i] = int64(i)
	}
	q.Reset(Guided, starts, []Assignment{{Power: 2, Depth: 1}, {Power: 1, Depth: 1}})
	var sizes []int
	for _, d := range []int{0, 1, 0} {
		first, end := q.Claim(d, 0)
		sizes = append(sizes, end-first)
	}
	if !slices.Equal(sizes, []int{40, 13, 22}) {
		t.Errorf("got packets of %v", sizes)
	}
}
