package dropin

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/summary"
	"github.com/hpart/hpart/internal/env"
	hpart "github.com/hpart/hpart/runtime"
)

// A tally is the process's part of the summary.
type tally struct {
	// part is the file that `hpart exec` reads, or "" without that.
	part summary.Part
	// detailed says that launches are timed and reported, and not only counted.
	detailed bool

	mu      sync.Mutex
	kernels map[string]*summary.Kernel
	// passed has the bytes that were copied for launches that were passed through.
	passed summary.Counts
	// due says that a save has been scheduled, and final that the process has called exit.
	due, final bool
}

func openTally() (*tally, error) {
	t := &tally{kernels: map[string]*summary.Kernel{}}
	folder := os.Getenv(summary.FolderVariable)
	if folder == "" {
		return t, nil
	}
	part, err := summary.Begin(folder)
	if errors.Is(err, os.ErrNotExist) {
		return t, nil // the process has outlived the command
	}
	if err != nil {
		return nil, fmt.Errorf("the summary: %w", err)
	}
	t.part = part
	t.detailed, err = env.Switch(summary.DetailVariable, false)
	return t, err
}

// count adds a launch that has ended to the tally.
func (l *launch) count(took time.Duration, err error) {
	if errors.Is(err, cl.ExecStatusErrorForEventsInWaitList) {
		return
	}
	t := machine.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	k := t.kernels[l.name]
	if k == nil {
		k = summary.NewKernel(l.name)
		t.kernels[l.name] = k
	}
	k.Launches++
	k.Time += took
	switch {
	case err != nil:
		k.Failed++
		k.AddReason(summary.FailedPrefix+err.Error(), 1)
	case l.passing != "":
		copied := summary.Counts{BytesIn: l.passedIn}
		t.passed.Add(copied)
		k.Add(copied)
		k.PassedThrough++
		k.AddReason(summary.PassedPrefix+l.passing, 1)
		k.AddDevice(summary.Device{
			Position: machine.best.position, Name: machine.best.name, Backend: string(hpart.BackendOpenCL), Launches: 1, WorkItems: l.workItems(),
		})
	case l.report != nil:
		l.countReport(k)
	}
	t.noteChange(l.passing != "" && k.PassedThrough == 1)
}

func (l *launch) workItems() int64 {
	return int64(l.over.Global[0]) * int64(max(l.over.Global[1], 1)) * int64(max(l.over.Global[2], 1))
}

// countRecall adds bytes that have come home from a mirror.
func (t *tally) countRecall(bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.passed.BytesOut += bytes
}

func (l *launch) countReport(k *summary.Kernel) {
	used, reason := 0, l.report.Reason
	for position, d := range l.report.Devices {
		k.BytesIn += d.BytesIn
		k.BytesOut += d.BytesOut
		if d.LeftOut != "" {
			reason += fmt.Sprintf("; %s left out (%s)", d.Name, d.LeftOut)
		}
		if d.Share == 0 {
			continue
		}
		if d.NotNative != "" {
			reason += "; not native: " + d.NotNative
		}
		used++
		items := int64(d.Share/100*float64(l.workItems()) + 0.5)
		k.AddDevice(summary.Device{Position: position, Name: d.Name, Backend: string(d.Backend), Launches: 1, WorkItems: items})
	}
	if used > 1 {
		k.Split++
	} else {
		k.AddReason(reason, 1)
	}
}

// saveEvery bounds what the summary lacks of a process that is killed, or ends without exit.
const saveEvery = 200 * time.Millisecond

// noteChange saves the part now if it is urgent, and otherwise soon. It needs mu held.
// A failure is left to leave, which meets it too.
func (t *tally) noteChange(urgent bool) {
	if t.part == "" {
		return
	}
	if urgent || t.final { // the program's later handlers for exit may launch too
		_ = t.part.Write(t.total(), t.final)
	}
	if t.detailed && !t.due {
		t.due = true
		time.AfterFunc(saveEvery, t.saveDue)
	}
}

func (t *tally) saveDue() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.due = false
	_ = t.part.Write(t.total(), t.final)
}

// total needs mu held.
func (t *tally) total() *summary.Summary {
	own := &summary.Summary{Kernels: slices.Collect(maps.Values(t.kernels))}
	for _, k := range own.Kernels {
		own.Counts.Add(k.Counts)
	}
	own.BytesIn, own.BytesOut = t.passed.BytesIn, t.passed.BytesOut
	for _, traffic := range machine.untimed.Traffic() {
		own.BytesIn += traffic.BytesIn
		own.BytesOut += traffic.BytesOut
	}
	return own
}

// leave hands the tally to `hpart exec`. Without that, it says what was passed through.
func (t *tally) leave() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.final = true
	if t.part != "" {
		err := t.part.Write(t.total(), true)
		if !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	_, err := os.Stderr.WriteString(t.total().PassedText())
	return err
}
