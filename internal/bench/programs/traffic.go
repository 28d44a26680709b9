package programs

import (
	"errors"
	"fmt"
	"time"

	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

// A sliceable problem is one whose every launch can be cut into a slab for each device.
type sliceable interface {
	// neededBytes returns the bytes of the input and the answer, and those that cross one cut in a whole run.
	neededBytes() (data, halos int)
}

// trafficTarget is the most that a run should move, as a factor of its data and halos.
const trafficTarget = 1.1

// A Traffic is the bytes that hpart copied to and from devices in a run, beside those that it needs.
type Traffic struct {
	Data  int64 `json:"data"`
	Halos int64 `json:"halos"`
	// Default is the most of any run with the default options. Halves is from a run in
	// which each device had half of every launch.
	Default int64 `json:"default"`
	Halves  int64 `json:"halves"`
}

// factor returns moved as a factor of the data and halos.
func (t *Traffic) factor(moved int64) float64 { return float64(moved) / float64(t.Data+t.Halos) }

func (t *Traffic) String() string {
	judge := func(moved int64) string {
		return fmt.Sprintf("%.2f times that (%s %.1f)", t.factor(moved), timing.Verdict(t.factor(moved) <= trafficTarget), trafficTarget)
	}
	return fmt.Sprintf("the data is %s MiB and the halos %s; hpart moved %s, and in halves %s",
		timing.Digits(float64(t.Data)/mebibyte), timing.Digits(float64(t.Halos)/mebibyte), judge(t.Default), judge(t.Halves))
}

const mebibyte = 1 << 20

// traffic makes a run in halves, and adds what it moved to what the race saw. It returns
// nil if the counters did not see that run, and so say nothing of the others.
func (t *trial) traffic(problem sliceable) (*Traffic, error) {
	data, halos := problem.neededBytes()
	_, halves, err := t.runHpart(t.Context.With(hpart.Overrides{Split: []float64{50, 50}}), nil, true)
	if err != nil {
		return nil, fmt.Errorf("in halves: %w", err)
	}
	if halves[pair.GPU].Kernels == 0 {
		return nil, nil
	}
	return &Traffic{Data: int64(data), Halos: int64(halos), Default: t.mostMoved, Halves: halves.bytes()}, nil
}

// A usage is what each device did in a run.
type usage [2]hpart.Traffic

// runHpart makes a run on managed memory, with nothing learned and the input on the host.
func (t *trial) runHpart(ctx *hpart.Context, s setting, checked bool) (elapsed time.Duration, used usage, err error) {
	var everything []hpart.Use
	for _, array := range t.managed {
		everything = append(everything, hpart.Overwrites(array))
	}
	if err := ctx.Acquire(everything...); err != nil {
		return 0, used, err
	}
	ctx.Forget()
	before := ctx.Traffic()
	elapsed, err = t.timed(t.managed, checked, func() error { return t.onHpart(ctx, t.program.compiled, t.managed, s) })
	err = errors.Join(err, ctx.Wait())
	for d, after := range ctx.Traffic() {
		used[d].Kernels = after.Kernels - before[d].Kernels
		used[d].BytesIn = after.BytesIn - before[d].BytesIn
		used[d].BytesOut = after.BytesOut - before[d].BytesOut
	}
	return elapsed, used, err
}

func (u usage) bytes() (sum int64) {
	for _, device := range u {
		sum += device.BytesIn + device.BytesOut
	}
	return sum
}

func (u usage) String() string {
	gpu := u[pair.GPU]
	return fmt.Sprintf("%d kernels on the CPU and %d on the GPU, with %.1f MiB up and %.1f down",
		u[pair.CPU].Kernels, gpu.Kernels, float64(gpu.BytesIn)/mebibyte, float64(gpu.BytesOut)/mebibyte)
}
