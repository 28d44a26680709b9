// Package schedule deals a fixed row of pieces out to devices while they run.
//
// A piece is claimed before its upload and by one device only; nothing that is
// claimed ever moves. Whoever is refused a claim stops asking, so some device
// must always be entitled to each piece: its home, or from a common queue, the
// fastest device.
package schedule

import (
	"math"
	"sync"
	"time"
)

// A Policy says which pieces a device gets.
type Policy int

// The policies.
const (
	// Static gives a device its home pieces.
	Static Policy = iota
	// Steal does too, and then lets it take from the far end of another's.
	Steal
	// Dynamic hands out one piece at a time from the front of the row.
	Dynamic
	// Guided hands out packets that shrink with the work left and grow with the
	// device's power.
	Guided
)

// An Assignment takes part in a launch, unless it has no lanes.
type Assignment struct {
	// First and End bound its home pieces.
	First, End int
	// Power is its expected speed, relative to the others'.
	Power float64
	// Depth is how many claims it works on at once.
	Depth int
	// Batch says that it runs adjacent pieces as one, and prefers to.
	Batch bool
}

type progress struct {
	Assignment
	running, done int64         // work-items
	busy          time.Duration // summed over lanes
	latest        time.Duration // when it last finished a claim
}

// A Scheduler holds the unclaimed pieces of one launch. It is safe for concurrent use.
// Its times are counted from the start of the launch.
type Scheduler struct {
	mu      sync.Mutex
	policy  Policy
	starts  []int64
	devices []progress
	next    int // the front of the common queue
}

// Reset starts a launch. Piece i has the work-items from starts[i] to starts[i+1].
func (q *Scheduler) Reset(policy Policy, starts []int64, devices []Assignment) {
	q.policy, q.starts, q.next, q.devices = policy, starts, 0, q.devices[:0]
	for _, d := range devices {
		q.devices = append(q.devices, progress{Assignment: d})
	}
}

func (q *Scheduler) items(first, end int) int64 { return q.starts[end] - q.starts[first] }

// Claim returns the pieces from first up to end, or none if the lane should stop.
func (q *Scheduler) Claim(device int, now time.Duration) (first, end int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	d := &q.devices[device]
	switch {
	case q.policy == Dynamic || q.policy == Guided:
		first = q.next
		q.next += q.packet(d)
		end = q.next
	case d.First < d.End:
		first = d.First
		d.First += q.ownPacket(d)
		end = d.First
	case q.policy == Steal:
		first, end = q.steal(d, now)
	}
	d.running += q.items(first, end)
	return first, end
}

// Done records that a claim made at time start has been carried out.
func (q *Scheduler) Done(device, first, end int, start, now time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	d := &q.devices[device]
	d.running -= q.items(first, end)
	d.done += q.items(first, end)
	d.busy += now - start
	d.latest = now
}

// shortPacket is the time below which the cost of one more enqueue outweighs
// the gain of leaving work for others to take.
const shortPacket = 500 * time.Microsecond

// ownPacket keeps some of a batch device's pieces open to thieves: most until it
// has shown its speed, and then a third, or more if the others are much faster.
func (q *Scheduler) ownPacket(d *progress) int {
	left := d.End - d.First
	switch {
	case !d.Batch:
		return 1
	case q.policy == Static, d.done > 0 && d.latency(q.items(d.First, d.End)) < shortPacket.Seconds():
		return left
	case d.done == 0:
		return (left + 2) / 3
	}
	var waiting, speed float64
	for i := range q.devices {
		other := &q.devices[i]
		waiting += float64(q.items(other.First, other.End))
		if other.done > 0 {
			speed += float64(other.done) / other.busy.Seconds() * float64(other.Depth)
		}
	}
	// The pieces that it would get through if all devices ended together.
	fair := waiting / speed / d.latency(q.items(d.First, d.First+1))
	if !(fair < float64(left)) {
		fair = float64(left)
	}
	return max(1, int(math.Ceil(2*fair/3)))
}

// latency returns the seconds that one lane has been taking for so many items.
func (d *progress) latency(items int64) float64 {
	return d.busy.Seconds() * float64(items) / float64(d.done)
}

// timeLeft estimates the seconds until a device is through with its home pieces.
// It errs on the short side, which only holds thieves back.
func (q *Scheduler) timeLeft(d *progress, now time.Duration) float64 {
	waiting := float64(q.items(d.First, d.End))
	// Had everything that it claimed ended just now, this would be its speed.
	speed := float64(d.done+d.running) / now.Seconds()
	if d.done > 0 {
		speed = min(speed, float64(d.done)/d.busy.Seconds()*float64(d.Depth))
		return max((waiting+float64(d.running))/speed-(now-d.latest).Seconds(), waiting/speed)
	}
	return waiting / speed
}

// steal takes from the device that will finish last, as long as the thief, at
// the speed that it has shown, would be done sooner than the owner.
func (q *Scheduler) steal(thief *progress, now time.Duration) (first, end int) {
	var owner *progress
	longest := 0.0
	for i := range q.devices {
		if d := &q.devices[i]; d.First < d.End && d.done+d.running > 0 {
			if t := q.timeLeft(d, now); t > longest {
				owner, longest = d, t
			}
		}
	}
	if owner == nil || thief.done == 0 || thief.latency(q.items(owner.End-1, owner.End)) > longest {
		return 0, 0
	}
	first, end = owner.End-1, owner.End
	for thief.Batch && first > owner.First+(end-owner.First)/2 && thief.latency(q.items(first-1, end)) < longest/3 {
		first--
	}
	owner.End = first
	return first, end
}

// packet returns how many pieces d takes from the common queue: none if the
// others would finish all that is left before it had finished one.
func (q *Scheduler) packet(d *progress) int {
	left := len(q.starts) - 1 - q.next
	total, most := 0.0, 0.0
	for i := range q.devices {
		if other := &q.devices[i]; other.Depth > 0 {
			total, most = total+other.Power, max(most, other.Power)
		}
	}
	if left == 0 {
		return 0
	}
	mine := float64(d.running + q.items(q.next, q.next+1))
	if d.Power < most && mine*(total-d.Power) > float64(q.items(q.next, q.next+left))*d.Power {
		return 0
	}
	if q.policy == Dynamic {
		return 1
	}
	return min(left, max(1, int(math.Round(float64(left)*d.Power/(2*total*float64(d.Depth))))))
}
