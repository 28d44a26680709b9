// Package calibrate measures the rates of a machine's devices and links, so that a
// model trained elsewhere fits it. Every probe is an ordinary launch through the
// runtime, and so measures what users get.
package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/internal/probes"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// Options configure a calibration.
type Options struct {
	// Budget is about the most time to spend on timing, builds apart. The default
	// is 3 seconds a device, and 18 in all.
	Budget time.Duration
	// Progress, if not nil, is called before each device is measured.
	Progress func(device string)
	// Failure, if not nil, is told of each device that cannot run the probes.
	Failure func(error)
}

// Run measures the context's devices, one at a time. Of like devices on one node it
// measures the first. It fails only if none can be measured.
func Run(ctx *hpart.Context, opts Options) ([]model.Calibration, error) {
	compiled, err := compiler.CompileSource("probes.cl", []byte(probes.Source), compiler.Options{})
	if err != nil {
		return nil, err
	}
	program := hpart.NewProgram(compiled.Program)
	defer ctx.Unload(program)
	if err := ctx.Load(program); err != nil {
		return nil, err
	}
	devices := ctx.ModelDevices()
	var distinct []int
	for d, c := range devices {
		isTwin := func(o model.Calibration) bool {
			o.Place = c.Place
			return o.Identity == c.Identity && o.Device == c.Device
		}
		if !slices.ContainsFunc(devices[:d], isTwin) {
			distinct = append(distinct, d)
		}
	}
	budget := cmp.Or(opts.Budget, time.Duration(min(3*len(distinct), 18))*time.Second)
	memory := &hostMemory{ctx: ctx}
	var measured []model.Calibration
	var failures []error
	for _, d := range distinct {
		c := devices[d]
		if opts.Progress != nil {
			opts.Progress(c.Name)
		}
		p := newProber(ctx, d, program, memory, budget/time.Duration(len(distinct)))
		c.Rates, err = p.rates()
		if err == nil {
			c.Speeds, err = p.speeds()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.Name, err))
			continue
		}
		if c.Rates.Memory == 0 { // the link is too slow to send more than a cache holds
			c.Rates.Memory = uncached(c.Speeds)
		}
		c.Recorded = time.Now().UTC().Truncate(time.Second)
		c.Doubt = ""
		measured = append(measured, c)
	}
	if len(measured) == 0 {
		return nil, errors.Join(append(failures, memory.free())...)
	}
	for _, err := range failures {
		if opts.Failure != nil {
			opts.Failure(err)
		}
	}
	return measured, memory.free()
}

// hostMemory has a buffer of each kind, which grows as the probes need.
type hostMemory struct {
	ctx              *hpart.Context
	ordinary, pinned []byte
}

func (m *hostMemory) get(bytes int, pinned bool) (buffer []byte, err error) {
	kept := &m.ordinary
	if pinned {
		kept = &m.pinned
	}
	if len(*kept) >= bytes {
		return (*kept)[:bytes], nil
	}
	if !pinned {
		m.ordinary = make([]byte, bytes)
	} else {
		if err := m.free(); err != nil {
			return nil, err
		}
		m.pinned, err = hpart.Alloc[byte](m.ctx, bytes)
	}
	// Pages that were never written are all one page of zeros.
	for i := 0; i < len(*kept); i += 1024 {
		(*kept)[i] = 1
	}
	return *kept, err
}

// free returns the pinned memory.
func (m *hostMemory) free() error {
	old := m.pinned
	m.pinned = nil
	if old == nil {
		return nil
	}
	return hpart.Free(m.ctx, old)
}
