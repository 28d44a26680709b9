package dispatch

import (
	"fmt"

	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/pipeline"
	"github.com/hpart/hpart/runtime/internal/telemetry"
)

// A timeline writes what both engines do to a trace. A failure to write is only a warning,
// since the launch's results are good.
type timeline struct {
	trace *telemetry.Trace
	log   *telemetry.Log
	// processes has the trace's number for each device, and then for the host.
	processes []int
}

func openTimeline(path string, m *machine.Machine) (t *timeline, err error) {
	t = &timeline{log: m.Log, processes: make([]int, len(m.Described)+1)}
	t.trace, err = telemetry.OpenTrace(path)
	for i := 0; i < len(t.processes) && err == nil; i++ {
		name := "host"
		if i < len(m.Described) {
			name = m.Described[i].Name
		}
		t.processes[i], err = t.trace.Process(name)
	}
	if err != nil {
		return nil, fmt.Errorf("the trace: %w", err)
	}
	return t, nil
}

// amountOf names what a step's amount counts.
func amountOf(step string, amount int64) map[string]any {
	if step == string(pipeline.Kernel) {
		return map[string]any{"work_groups": amount}
	}
	return map[string]any{"bytes": amount}
}

// addLaunch writes the steps of a launch in the pipeline.
func (t *timeline) addLaunch(kernel string, spans []pipeline.Span) error {
	var events []telemetry.TraceEvent
	for _, s := range spans {
		name := string(s.Step)
		if s.Step == pipeline.Kernel {
			name = kernel
		}
		events = append(events, telemetry.TraceEvent{
			Name: name, Category: string(s.Step), Process: t.processes[s.Target], Thread: s.Queue,
			Start: s.Start, End: s.End, Args: amountOf(string(s.Step), s.Amount),
		})
	}
	return t.trace.Write(events)
}

// addOperation writes an operation of the graph.
func (t *timeline) addOperation(s graph.Span) {
	const firstThread = 100 // keeps the graph's queues apart from the pipeline's
	err := t.trace.Write([]telemetry.TraceEvent{{
		Name: s.Name, Category: s.Step, Process: t.processes[s.Device], Thread: firstThread + s.Queue,
		Start: s.Start, End: s.End, Args: amountOf(s.Step, s.Amount),
	}})
	if err != nil {
		t.log.Printf("warning: the trace: %v", err)
	}
}
