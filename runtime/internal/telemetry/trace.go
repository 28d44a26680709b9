package telemetry

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Trace is a timeline in Chrome's trace format, which Perfetto opens: a file with
// a JSON array of events. The file is complete after every Write, since a C
// program may exit without closing anything. It is safe for concurrent use.
type Trace struct {
	file  *os.File
	epoch time.Time

	mu        sync.Mutex
	end       int64 // where the closing bracket starts
	processes int
	threads   map[[2]int]bool
}

const opening, closing = "[", "\n]\n"

// traces stay open for the life of the process, so that a later context adds to
// the timeline of an earlier one.
var traces = struct {
	sync.Mutex
	open map[string]*Trace
}{open: map[string]*Trace{}}

// OpenTrace returns the process's file at a path, in which %p stands for its number.
func OpenTrace(path string) (*Trace, error) {
	path, err := filepath.Abs(strings.ReplaceAll(path, "%p", strconv.Itoa(os.Getpid())))
	if err != nil {
		return nil, err
	}
	traces.Lock()
	defer traces.Unlock()
	if traces.open[path] == nil {
		file, err := os.Create(path)
		if err != nil {
			return nil, err
		}
		traces.open[path] = &Trace{file: file, epoch: time.Now(), threads: map[[2]int]bool{}}
	}
	return traces.open[path], nil
}

// A TraceEvent is something that a thread of a process did.
type TraceEvent struct {
	Name, Category  string
	Process, Thread int
	Start, End      time.Time
	Args            map[string]any
}

type traceRecord struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Start    float64        `json:"ts"`
	Duration float64        `json:"dur"`
	Args     map[string]any `json:"args"`
}

// Process adds a named group of threads, and returns its number.
func (t *Trace) Process(name string) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.processes++
	return t.processes, t.append([]traceRecord{{Name: "process_name", Phase: "M", Process: t.processes, Args: map[string]any{"name": name}}})
}

// Write adds events.
func (t *Trace) Write(events []TraceEvent) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var records []traceRecord
	for _, e := range events {
		if thread := [2]int{e.Process, e.Thread}; !t.threads[thread] {
			t.threads[thread] = true
			records = append(records, traceRecord{Name: "thread_name", Phase: "M", Process: e.Process, Thread: e.Thread, Args: map[string]any{"name": fmt.Sprint("queue ", e.Thread)}})
		}
		records = append(records, traceRecord{
			Name: e.Name, Category: e.Category, Phase: "X", Process: e.Process, Thread: e.Thread, Args: e.Args,
			Start: float64(e.Start.Sub(t.epoch)) / 1e3, Duration: float64(e.End.Sub(e.Start)) / 1e3,
		})
	}
	return t.append(records)
}

// append writes over the closing bracket, and ends with a new one.
func (t *Trace) append(records []traceRecord) error {
	var text []byte
	for _, r := range records {
		separator := ","
		if t.end == 0 && text == nil {
			separator = opening
		}
		line, err := json.Marshal(r)
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "%s\n%s", separator, line)
	}
	if _, err := t.file.WriteAt(append(text, closing...), t.end); err != nil {
		return err
	}
	t.end += int64(len(text))
	return nil
}
