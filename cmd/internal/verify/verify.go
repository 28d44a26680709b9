// Package verify checks that splitting a launch does not change its results.
//
// The launch first runs whole on one device, with the analysis ignored. It then
// runs from the same inputs under several splits and schedulers, on poisoned
// memory of each device's own, so that a byte that was not moved shows. The first
// run that differs is repeated to find the cause: a driver, a race, or a wrong pragma.
package verify

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/cmd/internal/launch"
	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

// DefaultTolerance applies between unlike devices, which may round differently.
const DefaultTolerance = 1e-4

// Options say how to verify.
type Options struct {
	Devices string // as in hpart.Options
	// Tolerance is for floating-point numbers. If it is nil, like devices must
	// agree exactly, and others within DefaultTolerance.
	Tolerance *float64
}

// A Result is what a verification found.
type Result struct {
	OK        bool     `json:"ok"`
	Kernel    string   `json:"kernel"`
	Devices   []string `json:"devices"`
	Tolerance float64  `json:"tolerance"`
	// Trials ends with the first that differs, if one does. It is empty for a kernel
	// with program-scope variables: that is never split, and each run changes the next.
	Trials []Trial `json:"trials"`
	// Cause is set unless OK is.
	Cause Cause `json:"cause,omitempty"`
	// Drivers are those to blame for the difference.
	Drivers []DriverFault `json:"drivers,omitempty"`
	// Racy says that two whole runs on one device differ too.
	Racy bool `json:"racy,omitempty"`
	// Pragmas are those to blame for the difference.
	Pragmas []Pragma `json:"pragmas,omitempty"`
}

// A Trial is one split run.
type Trial struct {
	Name       string      `json:"name"`
	Shares     []float64   `json:"shares"`
	Reason     string      `json:"reason"`
	Difference *Difference `json:"difference,omitempty"`
}

// Split reports whether several devices took part.
func (t Trial) Split() bool {
	return len(slices.DeleteFunc(slices.Clone(t.Shares), func(share float64) bool { return share == 0 })) > 1
}

// A setting is a way to run the launch.
type setting struct {
	name      string
	ctx       *hpart.Context
	overrides hpart.Overrides
}

type verifier struct {
	inputs, want, got *launch.Launch
	tolerance         float64
	contexts          []*hpart.Context
}

// Run verifies a launch of one of p's kernels. It leaves the launch's data alone.
func Run(p *artifact.Program, l *launch.Launch, opts Options) (_ *Result, err error) {
	v := &verifier{inputs: l}
	defer func() {
		for _, ctx := range v.contexts {
			err = errors.Join(err, ctx.Close())
		}
	}()
	v.want, err = l.Clone(launch.Allocate)
	if err != nil {
		return nil, err
	}
	v.got, err = l.Clone(launch.Allocate)
	if err != nil {
		return nil, err
	}
	reference, err := v.open(hpart.Options{Devices: opts.Devices, Reference: true})
	if err != nil {
		return nil, err
	}
	if err := v.want.Run(reference, hpart.NewProgram(p)); err != nil {
		return nil, err
	}

	devices := reference.Devices()
	if len(devices) == 1 {
		devices = append(devices, devices[0])
	}
	v.tolerance = tolerance(devices, opts.Tolerance)
	result := &Result{OK: true, Kernel: l.Kernel.Name, Tolerance: v.tolerance, Trials: []Trial{}}
	for _, d := range devices {
		result.Devices = append(result.Devices, d.Name)
	}
	if l.Kernel.KeepsState {
		return result, nil
	}
	settings, err := v.settings(devices)
	if err != nil {
		return nil, err
	}
	trusting := hpart.NewProgram(ignorePragmas(p, l.Kernel, nil))
	for _, s := range settings {
		trial, err := v.try(s, trusting)
		if err != nil {
			return nil, fmt.Errorf("under %s: %w", s.name, err)
		}
		// A CPU that works in place may run native code, which rounds as another device would.
		used := slices.Concat(devices, s.ctx.Devices())
		if wider := tolerance(used, opts.Tolerance); trial.Difference != nil && wider > v.tolerance {
			v.tolerance, result.Tolerance = wider, wider
			trial.Difference = compare(v.want, v.got, wider)
		}
		result.Trials = append(result.Trials, trial)
		if trial.Difference == nil {
			continue
		}
		result.OK = false
		return result, v.findCause(result, p, s, used)
	}
	return result, nil
}

func (v *verifier) open(opts hpart.Options) (*hpart.Context, error) {
	ctx, err := hpart.Open(opts)
	if err == nil {
		v.contexts = append(v.contexts, ctx)
	}
	return ctx, err
}

func tolerance(devices []hpart.Device, given *float64) float64 {
	if given != nil {
		return *given
	}
	if len(unlike(devices)) > 1 {
		return DefaultTolerance
	}
	return 0
}

// settings lists the trials. The shares are uneven on purpose: a cut at a power
// of two hides many a wrong bound.
func (v *verifier) settings(devices []hpart.Device) ([]setting, error) {
	numbers := make([]string, len(devices))
	for i, d := range devices {
		numbers[i] = strconv.Itoa(d.Number)
	}
	lopsided := func(first float64) []float64 {
		split := slices.Repeat([]float64{(100 - first) / float64(len(devices)-1)}, len(devices))
		split[0] = first
		return split
	}
	even := lopsided(100 / float64(len(devices)))
	options := hpart.Options{Devices: strings.Join(numbers, ","), Split: even, Discrete: true}
	discrete, err := v.open(options)
	if err != nil {
		return nil, err
	}

	var list []setting
	for _, split := range [][]float64{even, lopsided(13), lopsided(71)} {
		list = append(list, setting{"split " + FormatShares(split), discrete, hpart.Overrides{Split: split, Scheduler: hpart.Static}})
	}
	for _, scheduler := range []hpart.Scheduler{hpart.Dynamic, hpart.HGuided, hpart.Auto} {
		list = append(list, setting{"scheduler " + string(scheduler), discrete, hpart.Overrides{Split: even, Scheduler: scheduler}})
	}
	if i := slices.IndexFunc(devices, func(d hpart.Device) bool { return d.Type == "cpu" }); i >= 0 {
		options.InPlace = numbers[i]
		inPlace, err := v.open(options)
		if err != nil {
			return nil, err
		}
		split := lopsided(37)
		list = append(list, setting{fmt.Sprintf("split %s, device %s in place", FormatShares(split), numbers[i]),
			inPlace, hpart.Overrides{Split: split, Scheduler: hpart.Static}})
	}
	return list, nil
}

// FormatShares spells percentages as --split takes them.
func FormatShares(shares []float64) string {
	words := make([]string, len(shares))
	for i, share := range shares {
		words[i] = strconv.FormatFloat(share, 'f', 0, 64)
	}
	return strings.Join(words, ",")
}

// try runs the launch from its inputs, and compares the results.
func (v *verifier) try(s setting, p *hpart.Program) (Trial, error) {
	for i, a := range v.inputs.Args {
		if a.InMemory() && a.Owner == i {
			copy(v.got.Args[i].Data, a.Data)
		}
	}
	var report hpart.Report
	s.overrides.Report = &report
	if err := v.got.Run(s.ctx.With(s.overrides), p); err != nil {
		return Trial{}, err
	}
	trial := Trial{Name: s.name, Reason: report.Reason, Difference: compare(v.want, v.got, v.tolerance)}
	for _, d := range report.Devices {
		trial.Shares = append(trial.Shares, d.Share)
	}
	return trial, nil
}
