// The Go snippets of the first release's manual, each unchanged inside a function that
// declares what the manual left out. It is built and never run.
package main

import (
	"fmt"
	"os"

	"github.com/hpart/hpart/compiler"
	hpart "github.com/hpart/hpart/runtime"
)

var (
	Saxpy, BlasSaxpy func(*hpart.Context, hpart.Range, float32, []float32, []float32) error
	Relax            func(*hpart.Context, hpart.Range, []float32, []float32) error
	Smooth           func(*hpart.Context, hpart.Range, []float32) error
	initialize, plot func([]float32)
	save             func(*os.File, []float32) error

	ctx                     *hpart.Context
	program, blockedProgram *hpart.Program
	r                       hpart.Range
	file                    *os.File
	source, image           []byte
	queue, mem, ready       uintptr
	u, x, y                 []float32
	a                       float32
	n, steps                int
	err                     error
)

func main() {}

func adaptation1() error {
	meter := ctx.Meter()
	// launches
	fmt.Println(meter.Read()) // joules for each counter, and what was not counted
	return err
}

func building2() error {
	options, err := compiler.ParseOptions("-D TILE=16") // github.com/hpart/hpart/compiler
	if err != nil {
		return err
	}
	result, err := compiler.CompileSource("blas.cl", source, options)
	if err != nil {
		return err
	}
	program := hpart.NewProgram(result.Program)
	defer ctx.Unload(program)
	return ctx.Run(program.Kernel("saxpy"), hpart.Range1D(len(x)), hpart.Value(a), hpart.Buffer(x), hpart.Buffer(y))
}

func launchers1() error {
	ctx, err := hpart.Open(hpart.Options{}) // import hpart "github.com/hpart/hpart/runtime"
	if err != nil {
		return err
	}
	defer ctx.Close()
	return BlasSaxpy(ctx, hpart.Range1D(len(x)), 2, x, y)
}

func programs1() error {
	u, err := hpart.AllocManaged[float32](ctx, n*n)
	next, err := hpart.AllocManaged[float32](ctx, n*n)
	initialize(u)

	queue := ctx.Async()
	for range steps {
		if err := Relax(queue, hpart.Range2D(n, n), u, next); err != nil {
			return err // a wrong argument
		}
		u, next = next, u
	}
	if err := ctx.Acquire(hpart.Reads(u)); err != nil {
		return err // a launch failed
	}
	plot(u)
	return err
}

func programs2() error {
	ctx.Go(func() error { return save(file, u) }, hpart.Reads(u)) // later launches that only read u go on
	return err
}

func programs3() error {
	ctx, err := hpart.Adopt(queue, hpart.Options{}) // a cl_command_queue
	x, err := hpart.AdoptBuffer[float32](ctx, mem)  // a cl_mem of its context

	var done uintptr // a cl_event, which the program releases
	view := ctx.With(hpart.Overrides{Async: true, After: []uintptr{ready}, Done: &done})
	err = Smooth(view, hpart.Range1D(len(x)), x)
	return err
}

func runtime1() error {
	ctx, err := hpart.Open(hpart.Options{})
	if err != nil {
		return err
	}
	defer ctx.Close()
	err = Saxpy(ctx, hpart.Range1D(len(x)), 2, x, y) // a launcher from `hpart compile --lang go`
	return err
}

func runtime2() error {
	var report hpart.Report
	err = Saxpy(ctx.With(hpart.Overrides{Split: []float64{30, 70}, Report: &report}), r, 2, x, y)
	fmt.Println(&report) // each device's share and bytes, and the reason
	return err
}

func runtime3() error {
	err := ctx.Load(program,
		hpart.Variant{Devices: "gpu", Options: []string{"-cl-mad-enable"}},
		hpart.Variant{Devices: "cpu", Program: blockedProgram},
		hpart.Variant{Devices: "accelerator", Binary: image})
	return err
}
