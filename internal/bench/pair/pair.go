// Package pair opens the two devices of a benchmark, once for hpart and once for
// plain OpenCL.
package pair

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// The places in a pair.
const (
	CPU = iota
	GPU
)

// A Pair is a CPU and one other device.
type Pair struct {
	Devices [2]hpart.Device
	Context *hpart.Context
	Plain   [2]*plain.Device
}

// Open opens the listed devices, as Choose finds them. Launches wait for their builds.
func Open(list string) (*Pair, error) {
	all, err := hpart.Devices()
	if err != nil {
		return nil, err
	}
	p := new(Pair)
	p.Devices, err = Choose(list)
	if err != nil {
		return nil, err
	}
	for d, device := range p.Devices {
		namesakes := 0
		for _, other := range all {
			if other.Number < device.Number && other.Name == device.Name && other.Platform == device.Platform {
				namesakes++
			}
		}
		p.Plain[d], err = plain.Open(device.Platform, device.Name, namesakes)
		if err != nil {
			return nil, err
		}
	}
	options := Options(p.Devices)
	options.WaitForBuilds = true
	p.Context, err = hpart.Open(options)
	return p, err
}

// Options returns the default options, but for the choice of devices.
func Options(devices [2]hpart.Device) hpart.Options {
	options := hpart.Options{Devices: fmt.Sprintf("%d,%d", devices[CPU].Number, devices[GPU].Number)}
	if devices[GPU].Type == "cpu" {
		options.Discrete = true
		options.InPlace = fmt.Sprint(devices[CPU].Number)
	}
	return options
}

// Choose returns the listed devices, or else the first CPU and the first other device.
// Failing that, a CPU with memory of its own stands in for the GPU.
func Choose(list string) (pair [2]hpart.Device, err error) {
	all, err := hpart.Devices()
	if err != nil {
		return pair, err
	}
	isCPU := func(d hpart.Device) bool { return d.Type == "cpu" && d.Platform != abi.Platform } // plain OpenCL needs its driver
	if list != "" {
		ctx, err := hpart.Open(hpart.Options{Devices: list})
		if err != nil {
			return pair, err
		}
		chosen := ctx.Devices()
		if err := ctx.Close(); err != nil {
			return pair, err
		}
		if len(chosen) != 2 || !isCPU(chosen[CPU]) {
			return pair, fmt.Errorf("the devices %q are not a CPU with an OpenCL driver and then one other", list)
		}
		return [2]hpart.Device(chosen), nil
	}
	first := slices.IndexFunc(all, isCPU)
	if first < 0 {
		return pair, errors.New("the benchmark needs an OpenCL device of type cpu, such as PoCL's")
	}
	pair = [2]hpart.Device{all[first], all[first]}
	for _, wanted := range []func(hpart.Device) bool{
		func(d hpart.Device) bool { return d.Type == "gpu" },
		func(d hpart.Device) bool { return d.Type != "cpu" },
		func(d hpart.Device) bool { return d.Number != all[first].Number && d.Platform == all[first].Platform },
	} {
		if i := slices.IndexFunc(all, wanted); i >= 0 {
			pair[GPU] = all[i]
			break
		}
	}
	return pair, nil
}
