// Package trace writes timelines in Chrome's trace format, which Perfetto opens.
package trace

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

// A File is a JSON array of events. It is complete after every Write, since a C
// program may exit without closing anything. It is safe for concurrent use.
type File struct {
	file  *os.File
	epoch time.Time

	mu        sync.Mutex
	end       int64 // where the closing bracket starts
	processes int
	threads   map[[2]int]bool
}

const opening, closing = "[", "\n]\n"

// files stay open for the life of the process, so that a later context adds to
// the timeline of an earlier one.
var files = struct {
	sync.Mutex
	open map[string]*File
}{open: map[string]*File{}}

// Open returns the process's file at a path, in which %p stands for its number.
func Open(path string) (*File, error) {
	path, err := filepath.Abs(strings.ReplaceAll(path, "%p", strconv.Itoa(os.Getpid())))
	if err != nil {
		return nil, err
	}
	files.Lock()
	defer files.Unlock()
	if files.open[path] == nil {
		file, err := os.Create(path)
		if err != nil {
			return nil, err
		}
		files.open[path] = &File{file: file, epoch: time.Now(), threads: map[[2]int]bool{}}
	}
	return files.open[path], nil
}

// An Event is something that a thread of a process did.
type Event struct {
	Name, Category  string
	Process, Thread int
	Start, End      time.Time
	Args            map[string]any
}

type record struct {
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
func (f *File) Process(name string) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.processes++
	return f.processes, f.append([]record{{Name: "process_name", Phase: "M", Process: f.processes, Args: map[string]any{"name": name}}})
}

// Write adds events.
func (f *File) Write(events []Event) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var records []record
	for _, e := range events {
		if thread := [2]int{e.Process, e.Thread}; !f.threads[thread] {
			f.threads[thread] = true
			records = append(records, record{Name: "thread_name", Phase: "M", Process: e.Process, Thread: e.Thread, Args: map[string]any{"name": fmt.Sprint("lane ", e.Thread)}})
		}
		records = append(records, record{
			Name: e.Name, Category: e.Category, Phase: "X", Process: e.Process, Thread: e.Thread, Args: e.Args,
			Start: float64(e.Start.Sub(f.epoch)) / 1e3, Duration: float64(e.End.Sub(e.Start)) / 1e3,
		})
	}
	return f.append(records)
}

// append writes over the closing bracket, and ends with a new one.
func (f *File) append(records []record) error {
	var text []byte
	for _, r := range records {
		separator := ","
		if f.end == 0 && text == nil {
			separator = opening
		}
		line, err := json.Marshal(r)
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "%s\n%s", separator, line)
	}
	if _, err := f.file.WriteAt(append(text, closing...), f.end); err != nil {
		return err
	}
	f.end += int64(len(text))
	return nil
}
