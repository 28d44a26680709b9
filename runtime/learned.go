package hpart

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// A learnedRow is a partial row of a sweep. Package internal/training/sweep defines the format.
type learnedRow struct {
	Version  int            `json:"hpart_sweep"`
	Recorded time.Time      `json:"recorded"`
	Machine  learnedMachine `json:"machine"`
	Program  string         `json:"program"`
	Family   string         `json:"family"`
	Size     int64          `json:"size"`
	Memory   string         `json:"memory"`
	Global   []int64        `json:"global"`
	Local    []int64        `json:"local,omitempty"`
	Args     []learnedArg   `json:"args"`
	Points   []learnedPoint `json:"points"`
	Partial  bool           `json:"partial"`
	Kernel   string         `json:"kernel"`
	Artifact string         `json:"artifact"`
}

type learnedMachine struct {
	CPU     string          `json:"cpu"`
	Cores   int             `json:"cores"`
	OS      string          `json:"os"`
	Devices []learnedDevice `json:"devices"`
}

type learnedDevice struct {
	model.Identity
	model.Device
	MemoryBytes int64 `json:"memory_bytes"`
}

type learnedArg struct {
	Name  string `json:"name"`
	Data  []byte `json:"data,omitempty"`
	Bytes int64  `json:"bytes,omitempty"`
}

type learnedPoint struct {
	Split   []int        `json:"split"`
	Seconds []float64    `json:"seconds"`
	Devices []learnedUse `json:"devices"`
}

type learnedUse struct {
	Share   float64   `json:"share"`
	Seconds []float64 `json:"seconds,omitempty"`
}

// describeRow returns the call as a row without times, or nil if a row cannot hold
// it: one has no images, offset or overlaps, and one kind of memory.
func (c *call) describeRow(local [3]int64) *learnedRow {
	row := &learnedRow{
		Version: 1, Partial: true, Kernel: c.kernel.Name, Size: c.shape.Whole().Items(), Memory: "ordinary",
		Global: slices.Clone(c.shape.Global[:c.shape.Dims]),
	}
	for d := range c.engine.devices {
		on := c.calibration(d)
		row.Machine.Devices = append(row.Machine.Devices, learnedDevice{on.Identity, on.Device, c.engine.described[d].Memory})
	}
	if local != [3]int64{1, 1, 1} {
		row.Local = local[:c.shape.Dims]
	}
	var pinned, all int64
	for _, buffer := range c.buffers {
		if len(buffer.Members) > 1 {
			return nil
		}
		if all += buffer.Size; buffer.Pinned {
			pinned += buffer.Size
		}
	}
	if c.shape.Offset != [3]int64{} || c.ragged || pinned > all/10 && pinned < all/10*9 {
		return nil
	} else if pinned > all/2 {
		row.Memory = "pinned"
	}
	for i, p := range c.kernel.Params {
		arg := learnedArg{Name: p.Name, Bytes: c.shape.Args[i].Size}
		switch p.Kind {
		case artifact.Image, artifact.Sampler:
			return nil
		case artifact.Value:
			// A value that shapes nothing may be a key or a seed, and training does not need it.
			if arg.Data, arg.Bytes = make([]byte, len(c.args[i].bytes())), 0; c.kernel.facts[i].shapes {
				copy(arg.Data, c.args[i].bytes())
			}
		}
		row.Args = append(row.Args, arg)
	}
	return row
}

// points returns the calls that the tuner remembers and that are not saved, grouped by whole percentages.
func (l *learner) points(devices int) (points []learnedPoint) {
samples:
	for s := range l.tuner.Samples(l.saved) {
		shares, times := make([]float64, devices), make([]float64, devices)
		for u, unit := range l.units {
			if s.Shares[u] > 0 && unit.part != nil {
				continue samples // it is not the device that the row describes
			} else if s.Shares[u] > 0 {
				shares[unit.device], times[unit.device] = s.Shares[u], s.Times[u]
			}
		}
		split := percentages(shares)
		at := slices.IndexFunc(points, func(p learnedPoint) bool {
			return slices.Equal(p.Split, split) &&
				slices.EqualFunc(p.Devices, shares, func(u learnedUse, share float64) bool { return (u.Share > 0) == (share > 0) })
		})
		if at < 0 {
			at, points = len(points), append(points, learnedPoint{Split: split, Devices: make([]learnedUse, devices)})
		}
		p := &points[at]
		p.Seconds = append(p.Seconds, s.Seconds)
		for d, share := range shares {
			if use := &p.Devices[d]; share > 0 {
				use.Seconds = append(use.Seconds, times[d])
				use.Share += (share - use.Share) / float64(len(use.Seconds))
			}
		}
	}
	return points
}

// percentages rounds shares so that they sum to 100.
func percentages(shares []float64) []int {
	split, sum, given := make([]int, len(shares)), 0.0, 0
	for d, share := range shares {
		sum += share
		split[d] = int(math.Round(100*sum)) - given
		given += split[d]
	}
	return split
}

// SaveLearned appends to a sweep file, for "hpart train", a row for each shape of
// launch that has been timed since the last save. A row holds the compiled program,
// the sizes, and those scalars on which indices or loops depend. On managed memory its
// times are those of single devices, without transfers. The empty path stands for
// Options.Learned, and saves nothing if that is empty too.
func (c *Context) SaveLearned(path string) error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.leave()
	path = cmp.Or(path, e.options.Learned)
	if path == "" {
		return nil
	}
	return e.saveLearned(path)
}

func (e *engine) saveLearned(path string) error {
	if err := checkLearnedFile(path); err != nil {
		return err
	}
	var text bytes.Buffer
	var saved []func()
	encoder, machine := json.NewEncoder(&text), e.learnedMachine()
	encoder.SetEscapeHTML(false)
	for _, k := range e.loadedKernels() {
		drafts := append(k.drafts(len(e.devices)), e.managedDrafts(k)...)
		if len(drafts) == 0 {
			continue
		}
		compiled := k.program.compiled
		encoded := string(artifact.Encode(withoutC(compiled)))
		for _, d := range drafts {
			row, name := &d.row, compiled.Name+":"+k.Name
			machine.Devices = row.Machine.Devices
			row.Recorded, row.Machine, row.Program, row.Family, row.Artifact = time.Now().UTC().Truncate(time.Second), machine, name, name, encoded
			if err := encoder.Encode(row); err != nil {
				return err
			}
			saved = append(saved, d.markSaved)
		}
	}
	if len(saved) == 0 {
		e.logf("warning: nothing was saved to %s: no launch has been repeated often enough under the auto scheduler since the last save", path)
		return nil
	}
	if err := sweepfile.Append(path, text.Bytes()); err != nil {
		return fmt.Errorf("saving what was learned: %w", err)
	}
	for _, markSaved := range saved {
		markSaved()
	}
	return sweepfile.Flush(path)
}

// withoutC returns a program without the bulk of its native code, which training does not need.
func withoutC(p *artifact.Program) *artifact.Program {
	lean := *p
	lean.Headers, lean.Kernels = nil, nil
	for _, whole := range p.Kernels {
		k := *whole
		if k.Native != nil {
			facts := *k.Native
			facts.Source, facts.Headers, facts.Objects = "", nil, nil
			k.Native = &facts
		}
		lean.Kernels = append(lean.Kernels, &k)
	}
	return &lean
}

// A draft is a row with its new times, but without its program, and of its machine only
// the devices, each on the back end that was timed.
type draft struct {
	row       learnedRow
	markSaved func()
}

func (e *engine) loadedKernels() []*loadedKernel {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.kernels))
}

// drafts returns those of a kernel's cached shapes on ordinary and pinned memory.
func (k *loadedKernel) drafts(devices int) (drafts []draft) {
	k.mu.Lock()
	choices := slices.Collect(maps.Values(k.choices))
	k.mu.Unlock()
	for _, ch := range choices {
		if d := ch.learner.draft(devices); len(d.row.Points) > 0 {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// draft has no points if the learner has no new times.
func (l *learner) draft(devices int) (d draft) {
	if l == nil {
		return d
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.row == nil {
		return d
	}
	tuner, calls := l.tuner, l.tuner.Calls()
	d.row = *l.row
	d.row.Points, d.markSaved = l.points(devices), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.tuner == tuner {
			l.saved = calls
		}
	}
	return d
}

func (e *engine) learnedMachine() learnedMachine {
	m := learnedMachine{
		CPU: cmp.Or(systemFact("/proc/cpuinfo", "model name", ":"), runtime.GOARCH), Cores: runtime.NumCPU(),
		OS: cmp.Or(systemFact("/etc/os-release", "PRETTY_NAME", "="), runtime.GOOS),
	}
	for _, d := range e.profile.devices {
		m.Cores = cmp.Or(d.HostCores, m.Cores)
	}
	return m
}

// systemFact returns the value that a file, which not every system has, gives a key.
func systemFact(path, key, separator string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, separator); strings.TrimSpace(name) == key {
			return strings.Trim(value, "\" \t\n")
		}
	}
	return ""
}

// checkLearnedFile refuses a path to which rows could not be added, or should not.
func checkLearnedFile(path string) error {
	if err := sweepfile.Check(path); err != nil {
		return fmt.Errorf("the file for learned times: %w", err)
	}
	return nil
}
