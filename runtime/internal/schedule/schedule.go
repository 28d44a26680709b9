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

	"github.com/hpart/hpart/runtime/internal/measured"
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

// An Assignment is a device's share in a launch. A device whose Depth is 0 takes no part.
type Assignment struct {
	// First and End bound the device's home pieces.
	First, End int
	// Power is the device's expected speed, relative to the others'.
	Power float64
	// Depth is how many claims the device works on at once.
	Depth int
	// Batch says that the device runs adjacent pieces as one, and prefers to.
	Batch bool
}

// progress is an Assignment, whose First and End move as pieces are claimed, and what the device has done.
type progress struct {
	Assignment
	running, done int64         // work-items
	busy          time.Duration // summed over its claims, which may overlap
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
func (s *Scheduler) Reset(policy Policy, starts []int64, devices []Assignment) {
	s.policy = policy
	s.starts = starts
	s.next = 0
	s.devices = s.devices[:0]
	for _, d := range devices {
		s.devices = append(s.devices, progress{Assignment: d})
	}
}

func (s *Scheduler) items(first, end int) int64 { return s.starts[end] - s.starts[first] }

// Claim returns the pieces from first up to end, or none if the device should stop.
func (s *Scheduler) Claim(device int, now time.Duration) (first, end int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := &s.devices[device]
	switch {
	case s.policy == Dynamic || s.policy == Guided:
		first = s.next
		s.next += s.packet(d)
		end = s.next
	case d.First < d.End:
		first = d.First
		d.First += s.ownPacket(d)
		end = d.First
	case s.policy == Steal:
		first, end = s.steal(d, now)
	}
	d.running += s.items(first, end)
	return first, end
}

// Done records that a claim made at time start has been carried out.
func (s *Scheduler) Done(device, first, end int, start, now time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := &s.devices[device]
	d.running -= s.items(first, end)
	d.done += s.items(first, end)
	d.busy += now - start
	d.latest = now
}

// ownPacket returns how many of its home pieces d claims. It keeps some of a Batch device's
// pieces open to thieves: most until d has shown its speed, and then a third, or more if the others are much faster.
func (s *Scheduler) ownPacket(d *progress) int {
	left := d.End - d.First
	switch {
	case !d.Batch:
		return 1
	case s.policy == Static, d.done > 0 && d.latency(s.items(d.First, d.End)) < measured.ShortPacket.Seconds():
		return left
	case d.done == 0:
		return (left + 2) / 3
	}
	var waiting, speed float64
	for i := range s.devices {
		other := &s.devices[i]
		waiting += float64(s.items(other.First, other.End))
		if other.done > 0 {
			speed += other.speed()
		}
	}
	// The pieces that it would get through if all devices ended together.
	fair := waiting / speed / d.latency(s.items(d.First, d.First+1))
	if !(fair < float64(left)) { // also if it is NaN
		fair = float64(left)
	}
	return max(1, int(math.Ceil(2*fair/3)))
}

// speed returns the work-items a second that the device has shown, with all its claims running.
func (d *progress) speed() float64 { return float64(d.done) / d.busy.Seconds() * float64(d.Depth) }

// latency returns the seconds that one claim of so many items has been taking.
func (d *progress) latency(items int64) float64 {
	return d.busy.Seconds() * float64(items) / float64(d.done)
}

// timeLeft estimates the seconds until a device is through with its home pieces.
// It errs on the short side, which only holds thieves back.
func (s *Scheduler) timeLeft(d *progress, now time.Duration) float64 {
	waiting := float64(s.items(d.First, d.End))
	// Had everything that it claimed ended just now, this would be its speed.
	speed := float64(d.done+d.running) / now.Seconds()
	if d.done > 0 {
		speed = min(speed, d.speed())
		return max((waiting+float64(d.running))/speed-(now-d.latest).Seconds(), waiting/speed)
	}
	return waiting / speed
}

// steal takes from the device that will finish last, as long as the thief, at
// the speed that it has shown, would be done sooner than the owner.
func (s *Scheduler) steal(thief *progress, now time.Duration) (first, end int) {
	var owner *progress
	longest := 0.0
	for i := range s.devices {
		d := &s.devices[i]
		if d.First >= d.End || d.done+d.running == 0 {
			continue
		}
		left := s.timeLeft(d, now)
		if left > longest {
			owner, longest = d, left
		}
	}
	if owner == nil || thief.done == 0 || thief.latency(s.items(owner.End-1, owner.End)) > longest {
		return 0, 0
	}
	first, end = owner.End-1, owner.End
	for thief.Batch && first > owner.First+(end-owner.First)/2 && thief.latency(s.items(first-1, end)) < longest/3 {
		first--
	}
	owner.End = first
	return first, end
}

// packet returns how many pieces d takes from the common queue: none if the
// others would finish all that is left before it had finished one.
func (s *Scheduler) packet(d *progress) int {
	left := len(s.starts) - 1 - s.next
	total, most := 0.0, 0.0
	for i := range s.devices {
		if other := &s.devices[i]; other.Depth > 0 {
			total += other.Power
			most = max(most, other.Power)
		}
	}
	if left == 0 {
		return 0
	}
	mine := float64(d.running + s.items(s.next, s.next+1))
	if d.Power < most && mine*(total-d.Power) > float64(s.items(s.next, s.next+left))*d.Power {
		return 0
	}
	if s.policy == Dynamic {
		return 1
	}
	return min(left, max(1, int(math.Round(float64(left)*d.Power/(2*total*float64(d.Depth))))))
}
