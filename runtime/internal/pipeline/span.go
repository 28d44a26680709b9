package pipeline

import (
	"errors"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
)

// A Step is a kind of work in a trace.
type Step string

// The steps.
const (
	Upload   Step = "upload"
	Kernel   Step = "kernel"
	Download Step = "download"
	Merge    Step = "merge"
)

// A Span is one step as the host saw it, waiting included.
type Span struct {
	Step Step
	// Target is a device, or one past the last for the host.
	Target, Queue int
	Start, End    time.Time
	// Amount is work-groups for a Kernel, and otherwise bytes.
	Amount int64
}

// A stepTracer adds one target's consecutive steps to a launch's Spans. The zero stepTracer does nothing.
type stepTracer struct {
	launch *Launch
	target int
	// queue is nil for a synchronous device.
	queue *device.Queue
	start time.Time
}

func (l *Launch) startSteps(target int, q *device.Queue) stepTracer {
	if !l.Tracing {
		return stepTracer{}
	}
	return stepTracer{l, target, q, time.Now()}
}

// end waits for the step that has just been enqueued, and records it.
func (s *stepTracer) end(step Step, amount int64) error {
	if s.launch == nil || amount == 0 {
		return nil
	}
	err := errors.Join(s.queue.FlushStrips(), s.queue.Finish())
	s.record(step, amount)
	return err
}

// record adds a step that has just ended, and starts the next.
func (s *stepTracer) record(step Step, amount int64) {
	if s.launch == nil || amount == 0 {
		return
	}
	span := Span{Step: step, Target: s.target, Queue: 1, Start: s.start, End: time.Now(), Amount: amount}
	if s.queue != nil {
		span.Queue = s.queue.Number
	}
	s.start = span.End
	s.launch.mu.Lock()
	defer s.launch.mu.Unlock()
	s.launch.Spans = append(s.launch.Spans, span)
}
