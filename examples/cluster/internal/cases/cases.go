// Package cases has three programs that are run on a cluster and modelled: a wave
// equation, a matrix product and an n-body system.
package cases

//go:generate go run github.com/hpart/hpart/cmd/hpart compile cases.cl --lang go

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/partition"
	hpart "github.com/hpart/hpart/runtime"
)

// A Case is a program of one size, with its data. Its context may be any view of
// the one that it was made with.
type Case interface {
	// Step launches the kernel once, with all the communication that this takes.
	Step(*hpart.Context) error
	// Compute launches it on inputs that are on the devices from its last call, so
	// that nothing moves. It spoils the results.
	Compute(*hpart.Context) error
	// Check compares the results of the steps so far with the host's own.
	Check(*hpart.Context) error
	// Problem describes a step to the cost model, but for the devices and their shares.
	Problem() (*partition.Problem, error)
}

// A Kind makes cases.
type Kind struct {
	Name string
	New  func(ctx *hpart.Context, size int) (Case, error)
}

// The kinds. Sizes are multiples of 64: a side of the grid or matrix, or the bodies.
var (
	Wave   = Kind{"wave", newWave}
	Matrix = Kind{"matrix", newMatrix}
	NBody  = Kind{"n-body", newNBody}
)

// Median returns the median seconds of some calls.
func Median(calls int, call func() error) (float64, error) {
	times := make([]float64, calls)
	for i := range times {
		start := time.Now()
		if err := call(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start).Seconds()
	}
	slices.Sort(times)
	return (times[(calls-1)/2] + times[calls/2]) / 2, nil
}

// managed returns a managed copy of each slice.
func managed[T any](ctx *hpart.Context, contents ...[]T) (copies [][]T, err error) {
	for _, values := range contents {
		memory, err := hpart.AllocManaged[T](ctx, len(values))
		if err != nil {
			return nil, err
		}
		copy(memory, values)
		copies = append(copies, memory)
	}
	return copies, nil
}

// runBytes is what the runtime charges for each row of a strided copy when it chooses a cut.
const runBytes = 128

// problem describes a launch. An argument is an int32, a float32, or an int for the
// bytes of a buffer.
func problem(kernel string, r hpart.Range, args ...any) (*partition.Problem, error) {
	program, err := artifact.Decode([]byte(hpartCasesArtifact))
	if err != nil {
		return nil, err
	}
	launch := &region.Launch{Args: make([]region.Arg, len(args))}
	for d := range launch.Global {
		launch.Global[d] = int64(max(r.Global[d], 1))
		launch.Local[d] = int64(max(r.Local[d], 1))
		if r.Global[d] > 0 {
			launch.Dims = d + 1
		}
	}
	for i, arg := range args {
		if bytes, isBuffer := arg.(int); isBuffer {
			launch.Args[i].Size = int64(bytes)
			continue
		}
		launch.Args[i].Data, err = binary.Append(nil, binary.LittleEndian, arg)
		if err != nil {
			return nil, err
		}
	}
	return &partition.Problem{Kernel: program.Kernel(kernel), Launch: launch, RunBytes: runBytes}, nil
}

// near returns an error unless a result is within a tolerance of what it should be.
func near(what string, index int, got, want, tolerance float64) error {
	if math.Abs(got-want) <= tolerance {
		return nil
	}
	return fmt.Errorf("%s %d is %g, and should be %g", what, index, got, want)
}
