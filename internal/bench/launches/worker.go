package launches

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/bench/starpu"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/internal/training/child"
	"github.com/hpart/hpart/internal/training/workload"
	hpart "github.com/hpart/hpart/runtime"
)

// Kernels run in worker processes, so that a crash or a hang costs only its own
// timing. A worker reads requests, as JSON, and answers each with lines of JSON.

type action string

const (
	open      action = "open"
	describe  action = "describe"
	warm      action = "warm"
	measure   action = "measure"
	firstCall action = "first call"
	coldStart action = "cold start"
)

type request struct {
	Action     action
	Setup      setup
	Program    string
	Sizes      []Size
	Memories   []Memory
	Contenders []Contender
	// Allowance is the time for each row.
	Allowance time.Duration
	// Pair is the devices of a cold start.
	Pair [2]hpart.Device
}

type setup struct {
	Devices, StarPU, Scratch string
	Longest                  time.Duration
	Cold                     bool
}

type reply struct {
	// Running is whose turn it is until the next reply, if anyone's.
	Running Contender      `json:",omitempty"`
	Row     *Row           `json:",omitempty"`
	Machine *Machine       `json:",omitempty"`
	Timing  *timing.Timing `json:",omitempty"`
	Seconds float64        `json:",omitempty"`
	Error   string         `json:",omitempty"`
	Done    bool           `json:",omitempty"`
}

// Serve does a worker's job on the standard input and output of the process that
// Options.Worker starts. It returns when in ends, even while a kernel runs; the
// process must then exit.
func Serve(in io.Reader, out io.Writer) error {
	w := &worker{out: out, programs: map[string]*program{}}
	return child.Serve(in, func(r request) {
		last := reply{Done: true}
		if err := w.handle(r, &last); err != nil {
			last.Error = err.Error()
		}
		w.send(last)
	})
}

// The places of the two devices, in every list of them.
const (
	cpu = iota
	gpu
)

type worker struct {
	out io.Writer
	setup
	devices  [2]hpart.Device
	ctx      *hpart.Context
	plain    [2]*plain.Device
	programs map[string]*program

	harness       *starpu.Harness
	harnessStarts int

	// Memory is pinned for one OpenCL context, so hpart and plain OpenCL each have their own.
	ordinary, hpartPinned, plainPinned, initial, reference workload.Arena
}

// A program is an entry, built both ways.
type program struct {
	*entry
	workload *workload.Workload
	analysed *artifact.Kernel
	hpart    *hpart.Kernel
	plain    [2]*plain.Kernel
}

// send ignores errors: the run has gone, and the end of the input follows.
func (w *worker) send(r reply) { _ = child.Reply(w.out, r) }

func (w *worker) announce(c Contender) { w.send(reply{Running: c}) }

func (w *worker) handle(r request, last *reply) (err error) {
	switch r.Action {
	case open:
		w.setup = r.Setup
		return w.openDevices()
	case firstCall:
		last.Seconds, err = w.firstLaunch(r.Program)
		return err
	case coldStart:
		last.Timing, err = w.coldStart(r)
		return err
	case describe:
		last.Machine, err = w.describe()
		return err
	}
	p, err := w.build(r.Program)
	if err != nil {
		return err
	}
	for _, size := range r.Sizes {
		t, err := w.newTrial(p, size, r.Contenders)
		if err != nil {
			return err
		}
		if r.Action == warm {
			err = t.warm()
		} else {
			err = t.measure(r.Memories, r.Allowance)
		}
		if err := errors.Join(err, t.unbind()); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) build(name string) (*program, error) {
	if p := w.programs[name]; p != nil {
		return p, nil
	}
	p, compiled, err := compile(name)
	if err != nil {
		return nil, err
	}
	runnable := hpart.NewProgram(compiled)
	p.hpart = runnable.Kernel(p.analysed.Name)
	loaded := make(chan error)
	go func() { loaded <- w.ctx.Load(runnable) }()
	for d := 0; d < len(w.plain) && err == nil; d++ {
		p.plain[d], err = p.buildOn(w.plain[d])
	}
	if err := errors.Join(err, <-loaded); err != nil {
		return nil, err
	}
	w.programs[name] = p
	return p, nil
}

// buildOn builds the program's own source for plain OpenCL.
func (p *program) buildOn(device *plain.Device) (*plain.Kernel, error) {
	kernels, err := device.BuildKernels(p.workload.Code.Source, p.analysed.Name)
	if err != nil {
		return nil, err
	}
	return kernels[0], nil
}

func compile(name string) (*program, *artifact.Program, error) {
	e := findEntry(name)
	if e == nil {
		return nil, nil, fmt.Errorf("there is no program %q", name)
	}
	load, err := e.read()
	if err != nil {
		return nil, nil, err
	}
	p := &program{entry: e, workload: load}
	compiled, kernel, err := p.workload.Code.Compile(name)
	p.analysed = kernel
	return p, compiled, err
}
