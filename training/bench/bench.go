// Package bench runs the suites of `hpart bench`. Their options mirror its flags, and
// their results are read as text or as JSON. What they measure may change between
// releases; docs/performance.md, examples.md and adaptation.md give the methods.
package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/hpart/hpart/training/bench/internal/adaptive"
	"github.com/hpart/hpart/training/bench/internal/launches"
	"github.com/hpart/hpart/training/bench/internal/programs"
)

type (
	// Options configure Run. Worker, which returns a new command for a process that
	// calls Serve, must be set.
	Options = launches.Options
	// A Size is "small", "medium" or "large".
	Size = launches.Size
	// A Memory is "ordinary" or "pinned".
	Memory = launches.Memory
	// A Contender is a way to run a program, such as "plain-gpu" or "auto".
	Contender = launches.Contender

	// CPUOptions configure RunCPU.
	CPUOptions = launches.CPUOptions
	// ProgramOptions configure RunPrograms.
	ProgramOptions = programs.Options
	// AdaptiveOptions configure RunAdaptation and RunSubsets.
	AdaptiveOptions = adaptive.Options
)

// A Result is what a suite measured. A suite that fails midway returns both its
// result so far and an error.
type Result struct{ of fmt.Stringer }

func wrap[T any, P interface {
	*T
	fmt.Stringer
}](result P, err error) (*Result, error) {
	if result == nil {
		return nil, err
	}
	return &Result{result}, err
}

// String returns the result's tables.
func (r *Result) String() string { return r.of.String() }

// MarshalJSON returns what `hpart bench --json` prints.
func (r *Result) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r.of)
	return text.Bytes(), err
}

// Failures describes the runs that failed or gave wrong results.
func (r *Result) Failures() []string {
	if checked, ok := r.of.(interface{ Failures() []string }); ok {
		return checked.Failures()
	}
	return nil
}

// Plot draws the large launches of a result from Run or Load, as SVG.
func (r *Result) Plot() ([]byte, error) {
	if result, ok := r.of.(*launches.Result); ok {
		return result.Plot()
	}
	return nil, errors.New("only the benchmark of single launches has a plot")
}

// Run times single launches through hpart, plain OpenCL and StarPU.
func Run(ctx context.Context, options Options) (*Result, error) {
	return wrap(launches.Run(ctx, options))
}

// Load reads the file that Run kept its results in.
func Load(path string) (*Result, error) { return wrap(launches.Load(path)) }

// Serve does a worker's job on the standard input and output of the process that
// Options.Worker starts.
func Serve(in io.Reader, out io.Writer) error { return launches.Serve(in, out) }

// RunCPU times native code beside the CPU's OpenCL drivers.
func RunCPU(ctx context.Context, options CPUOptions) (*Result, error) {
	return wrap(launches.RunCPU(ctx, options))
}

// RunPrograms times whole programs beside hand-written OpenCL and StarPU.
func RunPrograms(ctx context.Context, options ProgramOptions) (*Result, error) {
	return wrap(programs.Run(ctx, options))
}

// RunAdaptation measures how soon the split recovers from a wrong model, and follows a load.
func RunAdaptation(ctx context.Context, options AdaptiveOptions) (*Result, error) {
	return wrap(adaptive.RunAdaptation(ctx, options))
}

// RunSubsets compares the choice of devices and cores with exhaustive search: on this
// machine if measured is set, and on imagined ones of 4 to 16 GPUs if simulated is.
func RunSubsets(ctx context.Context, options AdaptiveOptions, measured, simulated bool) (*Result, error) {
	result := new(adaptive.Subsets)
	var err error
	if measured {
		result, err = adaptive.RunSubsets(ctx, options)
	}
	if simulated && err == nil {
		if options.Progress != nil {
			options.Progress("simulated machines")
		}
		result.Simulated, err = adaptive.Simulate(ctx, options, 4, 8, 12, 16)
	}
	return wrap(result, err)
}
