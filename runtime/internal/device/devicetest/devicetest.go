// Package devicetest lets tests plant faults and delays in a device, by wrapping its back end.
package devicetest

import (
	"cmp"
	"sync/atomic"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Step is something that can fail on a device.
type Step string

// The steps. Finish and Drain fail after the real wait, and the others in place of the real step.
const (
	Build    Step = "build"
	Allocate Step = "allocate"
	Stage    Step = "stage"
	Upload   Step = "upload"
	Run      Step = "run"
	Download Step = "download"
	// Copy is one between two buffers.
	Copy Step = "copy"
	Fill Step = "fill"
	// Finish is learning the outcome of a kernel, or of a pipeline's batch, that has run.
	Finish Step = "finish"
	Drain  Step = "drain"
)

// A Hook is called at each step. It may take its time, and returns the error with which the step is to fail, or nil.
type Hook func(Step) error

// Inject makes hook that of a device, and of the sub-devices opened since the device's first
// Inject, which must come while the device is idle. A nil hook ends the injection.
func Inject(d *device.Device, hook Hook) {
	wrapper, wrapped := d.Backend.(*backend)
	if !wrapped {
		wrapper = &backend{Backend: d.Backend}
		d.Backend = wrapper
	}
	if hook == nil {
		hook = func(Step) error { return nil }
	}
	wrapper.hook.Store(&hook)
}

type backend struct {
	device.Backend
	hook atomic.Pointer[Hook]
}

func (b *backend) try(step Step) error { return (*b.hook.Load())(step) }

func (b *backend) Build(d *device.Device, source device.Source) (*device.Program, error) {
	if err := b.try(Build); err != nil {
		return nil, err
	}
	return b.Backend.Build(d, source)
}

func (b *backend) Allocate(d *device.Device, format device.Format) (device.Memory, error) {
	if err := b.try(Allocate); err != nil {
		return device.Memory{}, err
	}
	return b.Backend.Allocate(d, format)
}

func (b *backend) Staging(q *device.Queue, size int64) ([]byte, error) {
	if err := b.try(Stage); err != nil {
		return nil, err
	}
	return b.Backend.Staging(q, size)
}

func (b *backend) Run(chain *opencl.Chain, in *device.Invocation, group [3]int64) (native.Strays, error) {
	if err := b.try(Run); err != nil {
		return native.Strays{}, err
	}
	return b.Backend.Run(chain, in, group)
}

func (b *backend) Transfer(chain *opencl.Chain, t device.Transfer) error {
	step := Upload
	if t.Direction == opencl.ToHost {
		step = Download
	}
	if err := b.try(step); err != nil {
		return err
	}
	return b.Backend.Transfer(chain, t)
}

func (b *backend) CopyBuffer(chain *opencl.Chain, from *device.Memory, source opencl.Rows, to *device.Memory, target opencl.Rows) error {
	if err := b.try(Copy); err != nil {
		return err
	}
	return b.Backend.CopyBuffer(chain, from, source, to, target)
}

func (b *backend) Fill(chain *opencl.Chain, m *device.Memory, span region.Span, pattern []byte) error {
	if err := b.try(Fill); err != nil {
		return err
	}
	return b.Backend.Fill(chain, m, span, pattern)
}

func (b *backend) Outcome(caller *opencl.Caller, events []opencl.Event) error {
	return cmp.Or(b.Backend.Outcome(caller, events), b.try(Finish))
}

func (b *backend) Drain(q *device.Queue) error { return cmp.Or(b.Backend.Drain(q), b.try(Drain)) }
