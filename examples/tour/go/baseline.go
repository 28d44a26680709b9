package main

import (
	"errors"
	"math"
	"os"
	"time"
	"unsafe"

	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// A baseline is the kernels' source on one device's driver, without hpart.
type baseline struct {
	program *plain.Program
	inPlace bool
	pinned  []byte
}

// openBaselines builds a file for each device that has a driver. Each gets pinned memory for three arrays of floats.
func openBaselines(ctx *hpart.Context, file string, floats int) (all []baseline, err error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for _, d := range ctx.Devices() {
		device, err := plain.Open(d.Platform, d.Name, 0)
		if err != nil {
			continue
		}
		b := baseline{inPlace: d.Type == "cpu"}
		b.program, err = device.Build(string(source), "")
		if err != nil {
			return nil, err
		}
		b.pinned, err = device.Pin(3 * 4 * floats)
		if err != nil {
			return nil, err
		}
		all = append(all, b)
	}
	if len(all) == 0 {
		return nil, errors.New("plain OpenCL needs a device with a driver")
	}
	return all, nil
}

// bestPlain returns the least median time of a kernel on any baseline.
func bestPlain(all []baseline, kernel string, pinned bool, arrays ...[]float32) (time.Duration, error) {
	best := time.Duration(math.MaxInt64)
	for _, b := range all {
		took, err := b.measure(kernel, pinned, arrays)
		if err != nil {
			return 0, err
		}
		best = min(best, took)
	}
	return best, nil
}

// measure times a kernel whose last array is its output.
func (b *baseline) measure(name string, pinned bool, arrays [][]float32) (took time.Duration, err error) {
	n := len(arrays[0])
	args := make([]plain.Arg, len(arrays))
	for i, array := range arrays {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&array[0])), 4*n)
		if pinned {
			bytes = append(b.pinned[4*n*i:][:0], bytes...)
		}
		isOutput := i == len(arrays)-1
		args[i] = plain.Arg{Buffer: bytes, In: !isOutput, Out: isOutput}
	}
	kernel, err := b.program.Kernel(name)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, kernel.Close()) }()
	call, err := kernel.Bind(plain.Range{Dims: 1, Global: [3]int{n, 1, 1}}, args, b.inPlace)
	if err != nil {
		return 0, err
	}
	took, err = medianTime(func() {}, call.Call)
	return took, errors.Join(err, call.Close())
}
