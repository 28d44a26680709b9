package execute

import "time"

// A Step is a kind of work in a trace.
type Step string

// The steps.
const (
	Upload   Step = "upload"
	Kernel   Step = "kernel"
	Download Step = "download"
	Merge    Step = "merge"
)

// A Span is one step as the host saw it, staging and waiting included.
type Span struct {
	Step Step
	// Target is a device, or one past the last for the host.
	Target, Lane int
	Start, End   time.Time
	// Amount is work-groups for a Kernel, and otherwise bytes.
	Amount int64
}

func (w *worker) startSteps() {
	if w.launch.Tracing {
		w.stepStart = time.Now()
	}
}

// endStep, when tracing, waits for what has been enqueued and records it.
func (w *worker) endStep(step Step, amount int64) error {
	if !w.launch.Tracing {
		return nil
	}
	err := w.finish()
	w.record(step, amount)
	return err
}

func (w *worker) record(step Step, amount int64) {
	l, now := w.launch, time.Now()
	if amount > 0 {
		l.mu.Lock()
		l.Spans = append(l.Spans, Span{Step: step, Target: w.index, Lane: w.lane.Number, Start: w.stepStart, End: now, Amount: amount})
		l.mu.Unlock()
	}
	w.stepStart = now
}

func movedBytes(moves []move) (total int64) {
	for i := range moves {
		total += moves[i].Bytes()
	}
	return total
}
