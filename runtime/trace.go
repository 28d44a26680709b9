package hpart

import (
	"fmt"

	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/pipeline"
	"github.com/hpart/hpart/runtime/internal/telemetry"
)

func (e *engine) openTrace() (err error) {
	e.trace, err = telemetry.OpenTrace(e.options.Trace)
	e.processes = make([]int, len(e.described)+1)
	for i := 0; i < len(e.processes) && err == nil; i++ {
		name := "host"
		if i < len(e.described) {
			name = e.described[i].Name
		}
		e.processes[i], err = e.trace.Process(name)
	}
	if err != nil {
		return fmt.Errorf("the trace: %w", err)
	}
	return nil
}

// writeTrace only warns of a failure: the launch's results are good.
func (c *call) writeTrace() {
	var events []telemetry.TraceEvent
	for _, s := range c.launch.Spans {
		name, unit := string(s.Step), "bytes"
		if s.Step == pipeline.Kernel {
			name, unit = c.kernel.Name, "work_groups"
		}
		events = append(events, telemetry.TraceEvent{
			Name: name, Category: string(s.Step), Process: c.engine.processes[s.Target], Thread: s.Queue,
			Start: s.Start, End: s.End, Args: map[string]any{unit: s.Amount},
		})
	}
	if err := c.engine.trace.Write(events); err != nil {
		c.warnings = append(c.warnings, fmt.Sprintf("the trace: %v", err))
	}
}

// firstQueueThread keeps the graph's queues apart from lanes in a trace.
const firstQueueThread = 100

// traceSpan writes an operation of the graph.
func (e *engine) traceSpan(s graph.Span) {
	args := map[string]any{"bytes": s.Amount}
	if s.Step == string(pipeline.Kernel) {
		args = map[string]any{"work_groups": s.Amount}
	}
	err := e.trace.Write([]telemetry.TraceEvent{{
		Name: s.Name, Category: s.Step, Process: e.processes[s.Device], Thread: firstQueueThread + s.Queue, Start: s.Start, End: s.End, Args: args,
	}})
	if err != nil {
		e.logf("warning: the trace: %v", err)
	}
}
