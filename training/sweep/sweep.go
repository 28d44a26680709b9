// Package sweep measures kernels at every split between devices, for package
// training to fit a model to.
//
// The measurements go to a file of JSON Lines, whose format docs/sweeps.md describes.
// Programs that want to read them read that format.
package sweep

import (
	"context"
	"io"

	"github.com/hpart/hpart/training/internal/sweep"
)

type (
	// Options configure a sweep, as the flags of `hpart sweep` do. Two must be set:
	// Output, the file to append to, and Worker, which returns a new command for a
	// process that calls Serve.
	Options = sweep.Options
	// Progress is how far a sweep has come.
	Progress = sweep.Progress
	// A Summary counts a sweep's launches.
	Summary = sweep.Summary
	// A Machine is the host on which a sweep ran.
	Machine = sweep.Machine
	// A Device is one of a Machine's devices.
	Device = sweep.Device
	// A Listing describes a program that a sweep would measure.
	Listing = sweep.Listing
)

// Run measures programs and appends their rows to a file. It stops without an error
// at the end of its budget or when ctx is done. A failing program is not an error
// either: see the Summary.
func Run(ctx context.Context, options Options) (Summary, error) { return sweep.Run(ctx, options) }

// List describes the programs that Options.Programs would select.
func List(programs []string) ([]Listing, error) { return sweep.List(programs) }

// Serve does a worker's job on the standard input and output of the process that
// Options.Worker starts. It returns when in ends, even while a kernel runs; the
// process must then exit.
func Serve(in io.Reader, out io.Writer) error { return sweep.Serve(in, out) }
