package graph

import (
	"slices"
	"time"
)

// A Span is what a device's queue, or the host, did.
type Span struct {
	Name, Step string
	// Device is one past the last for the host.
	Device, Queue int
	Start, End    time.Time
	Amount        int64
}

// A Sample is the time that a device spent on one part of a timed launch.
type Sample struct {
	Tag     any
	Part    int
	Seconds float64
	// End is seconds on the host's clock, to within an enqueue's time. That clock
	// stands still in pauses.
	End float64
}

// maxSamples bounds those that nobody has collected.
const maxSamples = 4096

// minPause is the least time without any operation that counts as a pause: the program
// is doing something else, which no layout can shorten. Less may be the runtime's own work.
const minPause = 200 * time.Microsecond

// resume ends a time without any operation.
func (g *Graph) resume() {
	if idle := time.Since(g.epoch) - g.idleAt; idle >= minPause {
		g.paused += idle
	}
}

func (g *Graph) wantsTimes(op *Op) bool {
	return op.timed != nil || op.profile != nil || g.Trace != nil
}

// clockFor reads the clock only for an operation whose times are wanted.
func (g *Graph) clockFor(op *Op) time.Duration {
	if !g.wantsTimes(op) {
		return 0
	}
	return time.Since(g.epoch)
}

// recordOnHost takes in the times of a task that has just ended.
func (g *Graph) recordOnHost(op *Op, start time.Duration) {
	if g.wantsTimes(op) {
		g.record(op, 0, start, time.Since(g.epoch))
	}
}

// measure records the times of an operation that has run.
func (g *Graph) measure(op *Op) {
	if op.err != nil || len(op.events) == 0 || op.step == "" || !g.wantsTimes(op) {
		return
	}
	start, end, err := g.chain.Times(op.events[0], op.events[len(op.events)-1])
	if err != nil {
		return // the user's queue need not keep times
	}
	g.record(op, op.stream.number, op.queued+start, op.queued+end)
}

// record takes in when an operation started and ended, counted from the graph's start.
func (g *Graph) record(op *Op, queue int, start, end time.Duration) {
	if op.timed != nil && len(g.samples) < maxSamples {
		g.samples = append(g.samples, Sample{Tag: op.timed, Part: op.piece, Seconds: (end - start).Seconds(), End: (end - g.paused).Seconds()})
	}
	if op.profile != nil {
		op.profile.cover(max(start, op.conditionsEnd()), end)
	}
	if g.Trace == nil || op.step == "" {
		return
	}
	span := Span{Name: op.name, Step: string(op.step), Device: len(g.devices), Queue: queue, Start: g.epoch.Add(start), End: g.epoch.Add(end), Amount: op.amount}
	if op.device != nil {
		span.Device = op.device.index
	}
	g.Trace(span)
}

// conditionsEnd returns when the profiled jobs that an operation was told to follow ended.
// A device's times are known only to within an enqueue's, and must not contradict that order.
func (op *Op) conditionsEnd() (end time.Duration) {
	for _, earlier := range op.after[:op.needs] {
		if earlier.job != nil && earlier.job.profile != nil {
			end = max(end, earlier.job.profile.end)
		}
	}
	return end
}

// Samples appends the times measured since the last call. It waits for nothing.
func (g *Graph) Samples(all []Sample) []Sample {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pruneTimed()
	if len(g.timed) > 0 && g.timed[0].state == started {
		g.poll(g.timed[0].device)
	}
	all = append(all, g.samples...)
	clear(g.samples)
	g.samples = g.samples[:0]
	return all
}

func (g *Graph) pruneTimed() {
	if len(g.timed) > 0 && g.timed[0].state == over {
		g.timed = slices.DeleteFunc(g.timed, (*Op).isOver)
	}
}

// AwaitSamples waits until at most limit timed parts have not ended. It gives up at one
// that the user's task or queue holds up, since those may be waiting for the caller.
func (g *Graph) AwaitSamples(limit int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.pruneTimed(); len(g.timed) > limit; g.pruneTimed() {
		if g.home != nil && g.home.adopted.last != nil {
			return
		}
		next := g.timed[0].obstacle()
		if next.device == nil && next.step != copyStep && next.step != mergeStep {
			return
		}
		g.await(next)
	}
}
