package pipeline

import (
	"errors"
	"time"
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

// A stepper traces the steps of one trip.
type stepper struct {
	*pipeline
	queue *queue
	start time.Time
}

func (p *pipeline) startSteps(q *queue) (s stepper) {
	if p.launch.Tracing {
		s = stepper{p, q, time.Now()}
	}
	return s
}

// end, when tracing, waits for what has been enqueued and records it.
func (s *stepper) end(step Step, amount int64) error {
	if s.pipeline == nil || amount == 0 {
		return nil
	}
	l, q := s.launch, s.queue
	err := errors.Join(q.FlushStrips(), q.Finish(q.Handle))
	span := Span{Step: step, Target: s.index, Queue: q.Number, Start: s.start, End: time.Now(), Amount: amount}
	s.start = span.End
	l.addSpan(span)
	return err
}

func (l *Launch) addSpan(span Span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Spans = append(l.Spans, span)
}
