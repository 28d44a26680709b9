package sweep

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/child"
	"github.com/hpart/hpart/internal/training/workload"
	hpart "github.com/hpart/hpart/runtime"
)

// Kernels run in worker processes, so that one that hangs or crashes can be
// killed, and so that drivers that build under a global lock build in parallel.
// A worker reads requests, as JSON, and answers each with replies up to a last one.

type action string

const (
	open    action = "open"
	build   action = "build"
	load    action = "load"
	measure action = "measure"
	rerun   action = "rerun"
)

type request struct {
	Action action
	// Runtime is for open.
	Runtime runtimeOptions
	// Row names the program, and for measure the size and machine.
	Row sweepfile.Row
	// Sizes is for build.
	Sizes []int64
	// Programs is for load.
	Programs []sweepfile.Row
	// Model is for rerun: the path of the model that chooses.
	Model string
	// The rest is for measure, and Allowance for rerun too.
	Journal   string
	Memories  []sweepfile.Memory
	History   history
	Allowance time.Duration
	Longest   time.Duration
	// Unload says that no later request is for this program.
	Unload bool
}

type runtimeOptions struct {
	Devices  string
	Discrete bool
	InPlace  string
}

// A reply with no fields set says only that the worker is alive.
type reply struct {
	Row *sweepfile.Row `json:",omitempty"`
	// Building says that the next reply comes after a build, and not after a call.
	Building bool `json:",omitempty"`

	Last  bool   `json:",omitempty"`
	Error string `json:",omitempty"`
	// Disk says that Error is the journal's, and not the launch's.
	Disk    bool               `json:",omitempty"`
	Machine *sweepfile.Machine `json:",omitempty"`
	History *history           `json:",omitempty"`
	Points  []sweepfile.Point  `json:",omitempty"`
	// TooLong says that the launch was not started, since no device should finish within Longest.
	TooLong bool `json:",omitempty"`
}

// A history is what a program's last launch says of its next.
type history struct {
	Size int64
	// Whole is each device's time alone, measured or estimated, or 0 if unknown.
	Whole map[sweepfile.Memory][]float64
}

// fillIn lets the times on one kind of host memory stand for the other's, if only one was measured.
func (h *history) fillIn(measured []sweepfile.Memory) {
	ordinary := slices.Contains(measured, sweepfile.Ordinary)
	pinned := slices.Contains(measured, sweepfile.Pinned)
	if ordinary && !pinned {
		copy(h.Whole[sweepfile.Pinned], h.Whole[sweepfile.Ordinary])
	} else if pinned && !ordinary {
		copy(h.Whole[sweepfile.Ordinary], h.Whole[sweepfile.Pinned])
	}
}

// Serve does a worker's job on the standard input and output of the process that
// Options.Worker starts. It returns when in ends, even while a kernel runs; the
// process must then exit.
func Serve(in io.Reader, out io.Writer) error {
	w := &worker{out: out}
	return child.Serve(in, func(r request) {
		last, err := w.handle(r)
		last.Last = true
		if err != nil {
			last.Error = err.Error()
			last.Disk = errors.As(err, new(journalError))
		}
		w.send(last)
	})
}

type worker struct {
	out      io.Writer
	lastSent time.Time
	options  hpart.Options
	ctx      *hpart.Context
	programs map[string]*program

	ordinary, pinned, initial, reference workload.Arena

	// last is the call that was rerun last.
	last       *call
	lastSize   int64
	lastMemory sweepfile.Memory
}

func (w *worker) send(r reply) {
	if err := child.Reply(w.out, r); err != nil {
		// If this fails too the sweep has gone, and the end of the input follows.
		_ = child.Reply(w.out, reply{Last: true, Error: err.Error()})
	}
	w.lastSent = time.Now()
}

// heartbeatEvery is long, since a heartbeat wakes another process just before a measurement.
const heartbeatEvery = 500 * time.Millisecond

func (w *worker) heartbeat() {
	if time.Since(w.lastSent) > heartbeatEvery {
		w.send(reply{})
	}
}

func (w *worker) handle(r request) (last reply, err error) {
	switch o := r.Runtime; r.Action {
	case open:
		// A split from the environment would stand in for the model's in a rerun.
		if err := os.Unsetenv("HPART_SPLIT"); err != nil {
			return last, err
		}
		w.options = hpart.Options{Devices: o.Devices, Discrete: o.Discrete, InPlace: o.InPlace, WaitForBuilds: true}
		if err := w.open(); err != nil {
			return last, err
		}
		return reply{Machine: describeMachine(w.ctx)}, nil
	case rerun:
		return w.rerun(r)
	case load:
		w.load(r.Programs)
		return last, nil
	}
	p, err := w.compile(&r.Row)
	if err != nil {
		return last, err
	}
	if r.Unload {
		defer w.unload(&r.Row)
	}
	if r.Action == build {
		return last, w.build(p, r.Sizes)
	}
	return w.measure(p, r)
}

// open opens the devices, and forgets what belonged to an earlier context.
func (w *worker) open() (err error) {
	w.ctx, err = hpart.Open(w.options)
	w.programs = map[string]*program{}
	w.pinned = workload.PinnedArena(w.ctx)
	return err
}

// prepare makes a launch's data, in ordinary memory.
func (w *worker) prepare(p *program, launch *workload.Launch) (*call, error) {
	buffers, err := w.ordinary.Carve(launch, false)
	if err != nil {
		return nil, err
	}
	for i, buffer := range buffers {
		if buffer != nil {
			launch.Args[i].Fill(buffer)
			w.heartbeat()
		}
	}
	c := &call{ctx: w.ctx, program: p, launch: launch, progress: w.heartbeat}
	c.use(buffers)
	return c, nil
}

// prepareChecked is prepare for a call that can be reset and checked.
func (w *worker) prepareChecked(p *program, launch *workload.Launch) (*call, error) {
	c, err := w.prepare(p, launch)
	if err != nil {
		return nil, err
	}
	c.initial, err = w.initial.Carve(launch, true)
	if err != nil {
		return nil, err
	}
	c.reference, err = w.reference.Carve(launch, true)
	if err != nil {
		return nil, err
	}
	c.initial.CopyFrom(c.buffers)
	return c, nil
}

// pin moves a call's data into pinned memory.
func (w *worker) pin(c *call) error {
	buffers, err := w.pinned.Carve(c.launch, false)
	if err == nil {
		buffers.CopyFrom(c.buffers)
		c.use(buffers)
	}
	return err
}

// measure surveys one size on each kind of memory, and sends a row for each.
func (w *worker) measure(p *program, r request) (last reply, err error) {
	start := time.Now()
	launch, err := p.workload.At(p.kernel, r.Row.Size)
	if err != nil {
		return last, err
	}
	next, err := p.extrapolate(r.History, launch, len(r.Row.Machine.Devices))
	if err != nil {
		return last, err
	}
	if slices.Min(next.Whole[sweepfile.Ordinary]) > r.Longest.Seconds() {
		return reply{TooLong: true}, nil
	}
	next.Size = r.Row.Size

	c, err := w.prepareChecked(p, launch)
	if err != nil {
		return last, err
	}
	journal, err := os.Create(r.Journal)
	if err != nil {
		return last, inJournal(err)
	}
	defer func() { err = errors.Join(err, inJournal(journal.Close())) }()
	ordinary := c.buffers
	for i, memory := range r.Memories {
		if memory == sweepfile.Pinned {
			if err := w.pin(c); err != nil {
				return last, err
			}
		}
		row := r.Row
		row.Memory = memory
		row.Recorded = time.Now().UTC().Truncate(time.Second)
		describe(&row, launch)
		left := r.Allowance - time.Since(start)
		s := survey{subject: c, row: &row, whole: next.Whole[memory], now: time.Now, journal: json.NewEncoder(journal),
			allowance: left.Seconds() / float64(surveys(r.Memories[i:]))}
		if memory == sweepfile.Managed {
			c.use(ordinary)
			next.fillIn(r.Memories)
			s.whole = next.Whole[sweepfile.Ordinary]
			s.journal = nil
			s.measureResident(c)
		} else if err := s.measure(); err != nil {
			return last, err
		}
		w.send(reply{Row: &row})
	}
	next.fillIn(r.Memories)
	return reply{History: &next}, nil
}

// surveys returns how many of some kinds of memory share an allowance. Managed needs little.
func surveys(memories []sweepfile.Memory) int {
	if slices.Contains(memories, sweepfile.Managed) {
		return max(len(memories)-1, 1)
	}
	return len(memories)
}

// extrapolate scales a smaller launch's times to this one. It errs on the high
// side, since the fixed cost of a call is scaled too.
func (p *program) extrapolate(before history, launch *workload.Launch, devices int) (history, error) {
	next := history{Whole: map[sweepfile.Memory][]float64{sweepfile.Ordinary: make([]float64, devices), sweepfile.Pinned: make([]float64, devices)}}
	if before.Size == 0 {
		return next, nil
	}
	smaller, err := p.workload.At(p.kernel, before.Size)
	if err != nil {
		return next, err
	}
	growth := effortOf(p.kernel, launch).over(effortOf(p.kernel, smaller))
	for memory, times := range before.Whole {
		for d, seconds := range times {
			// A time that is mostly fixed cost says nothing of a launch far larger.
			if seconds > 4*instant || growth < 256 {
				next.Whole[memory][d] = seconds * growth
			}
		}
	}
	return next, nil
}
