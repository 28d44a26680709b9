package verify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/cmd/internal/launch"
	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

// A Cause is why a trial differs.
type Cause string

// The causes.
const (
	// Driver: a driver gets wrong what others get right. Result.Drivers names it.
	Driver Cause = "driver"
	// Race: two whole runs on one device differ.
	Race Cause = "race"
	// WrongPragma: Result.Pragmas names it.
	WrongPragma Cause = "pragma"
	// Devices: whole runs differ between devices, and nothing says which is right.
	Devices Cause = "devices"
	// Split: only a split changes the results, as it does if work-groups race.
	Split Cause = "split"
)

// A DriverFault is the evidence against a device's driver.
type DriverFault struct {
	Device   string `json:"device"`
	Driver   string `json:"driver"`
	Evidence string `json:"evidence"`
	// Certain says that the evidence does not rest on the user's kernel, whose
	// behaviour may be undefined.
	Certain bool `json:"certain"`
}

// String returns the accusation.
func (f DriverFault) String() string {
	verdict := "is at fault, unless the kernel's behaviour is undefined or it magnifies rounding"
	if f.Certain {
		verdict = "is at fault, and not the kernel"
	}
	return fmt.Sprintf("the driver of %s (%s) %s: %s", f.Device, f.Driver, verdict, f.Evidence)
}

// A deviceRun is a device, and the results of the whole launch on it.
type deviceRun struct {
	hpart.Device
	results *launch.Launch
}

// findCause fills in why a setting's results differ. Each step clears a suspect, in the order
// in which one could pass for the next: a driver that loses data looks like a race, and a race
// between work-groups makes sound drivers disagree.
func (v *verifier) findCause(result *Result, p *artifact.Program, s setting, devices []hpart.Device) error {
	suspects := unlike(devices)
	for _, d := range suspects {
		passes, err := v.passesControl(d)
		if err != nil {
			return err
		}
		if !passes {
			result.accuse(DriverFault{d.Name, driverOf(d), "it also gets wrong a kernel that is known to be right", true})
		}
	}
	if result.Cause == Driver {
		return nil
	}

	var runs []deviceRun
	for _, d := range suspects {
		first, err := v.runWhole(p, d)
		if err != nil {
			continue // it cannot run the launch, and so had no part in the trial
		}
		second, err := v.runWhole(p, d)
		if err != nil {
			return err
		}
		if !v.agree(first, second) {
			result.Cause, result.Racy = Race, true
			return nil
		}
		runs = append(runs, first)
	}

	if slices.ContainsFunc(runs, func(w deviceRun) bool { return !v.agree(w, runs[0]) }) {
		sound, err := v.splitsAlike(p, runs[0])
		if err != nil {
			return err
		}
		if sound {
			return v.judgeDrivers(result, p, runs)
		}
	}

	var err error
	result.Pragmas, err = v.blame(p, s)
	result.Cause = Split
	if len(result.Pragmas) > 0 {
		result.Cause = WrongPragma
	}
	return err
}

func (r *Result) accuse(fault DriverFault) {
	r.Cause = Driver
	r.Drivers = append(r.Drivers, fault)
}

// driverOf names what runs a device's kernels.
func driverOf(d hpart.Device) string {
	if d.Backend == hpart.BackendNative {
		return "hpart's native code"
	}
	return d.Platform
}

func alike(a, b hpart.Device) bool { return a.Name == b.Name && driverOf(a) == driverOf(b) }

// unlike returns one device of each kind.
func unlike(devices []hpart.Device) (kinds []hpart.Device) {
	for _, d := range devices {
		if !slices.ContainsFunc(kinds, func(other hpart.Device) bool { return alike(d, other) }) {
			kinds = append(kinds, d)
		}
	}
	return kinds
}

func (v *verifier) agree(a, b deviceRun) bool {
	return compare(a.results, b.results, v.tolerance) == nil
}

// runWhole runs the launch on one device, with the analysis ignored.
func (v *verifier) runWhole(p *artifact.Program, d hpart.Device, buildOptions ...string) (deviceRun, error) {
	number := strconv.Itoa(d.Number)
	ctx, err := v.open(hpart.Options{Devices: number, CPU: d.Backend, Reference: true})
	if err != nil {
		return deviceRun{}, err
	}
	program := hpart.NewProgram(p)
	if len(buildOptions) > 0 {
		err = ctx.Load(program, hpart.Variant{Devices: number, Options: buildOptions})
	}
	if err != nil {
		return deviceRun{}, err
	}
	return v.runOn(ctx, program)
}

// runOn runs the launch from its inputs, on a context's first device or on several like it.
func (v *verifier) runOn(ctx *hpart.Context, p *hpart.Program) (deviceRun, error) {
	results, err := v.inputs.Clone(launch.Allocate)
	if err != nil {
		return deviceRun{}, err
	}
	return deviceRun{ctx.Devices()[0], results}, results.Run(ctx, p)
}

// splitsAlike reports whether a device, opened twice, gives what it gives whole.
func (v *verifier) splitsAlike(p *artifact.Program, whole deviceRun) (bool, error) {
	ctx, err := v.open(hpart.Options{Devices: fmt.Sprintf("%d,%[1]d", whole.Number), CPU: whole.Backend, Split: []float64{37, 63}, Discrete: true})
	if err != nil {
		return false, err
	}
	split, err := v.runOn(ctx, hpart.NewProgram(ignorePragmas(p, v.inputs.Kernel, nil)))
	return err == nil && v.agree(whole, split), err
}

// grossDifference is more than rounding explains, unless a kernel magnifies it.
const grossDifference = 1e-2

// judgeDrivers looks for the wrong one among suspects that disagree. A driver is accused if it
// gives another's results without its optimiser, or if two others outvote it.
func (v *verifier) judgeDrivers(result *Result, p *artifact.Program, suspects []deviceRun) error {
	result.Cause = Devices
	runs, err := v.addOtherDrivers(p, suspects)
	if err != nil {
		return err
	}
	same := func(a, b deviceRun) bool {
		return compare(a.results, b.results, max(v.tolerance, grossDifference)) == nil
	}
	// agreeing returns the drivers that have the same results, each once.
	agreeing := func(w deviceRun) (drivers []string) {
		for _, other := range runs {
			if same(w, other) && !slices.Contains(drivers, driverOf(other.Device)) {
				drivers = append(drivers, driverOf(other.Device))
			}
		}
		return drivers
	}
	majority := slices.MaxFunc(runs, func(a, b deviceRun) int { return len(agreeing(a)) - len(agreeing(b)) })
	for _, w := range suspects {
		fault := DriverFault{Device: w.Name, Driver: driverOf(w.Device)}
		if len(agreeing(majority)) > len(agreeing(w)) {
			fault.Evidence = "its results differ even when the launch is not split, while these agree: " + strings.Join(agreeing(majority), ", ")
			result.accuse(fault)
			continue
		}
		plain, err := v.runWhole(p, w.Device, "-cl-opt-disable")
		if err == nil && !same(plain, w) && len(agreeing(plain)) > 0 {
			fault.Evidence = "built with -cl-opt-disable, it gives the results of " + strings.Join(agreeing(plain), ", ")
			result.accuse(fault)
		}
	}
	return nil
}

// addOtherDrivers adds to some runs the machine's other drivers that can run the launch, and native code.
func (v *verifier) addOtherDrivers(p *artifact.Program, known []deviceRun) ([]deviceRun, error) {
	devices, err := hpart.Devices()
	if err != nil {
		return nil, err
	}
	all := slices.Clone(known)
	for _, d := range devices {
		for _, backend := range []hpart.Backend{hpart.BackendOpenCL, hpart.BackendNative} {
			d.Backend = backend
			heard := slices.ContainsFunc(all, func(w deviceRun) bool { return driverOf(w.Device) == driverOf(d) })
			if heard || d.Node != "" || backend == hpart.BackendNative && !d.HostMemory {
				continue
			}
			if w, err := v.runWhole(p, d); err == nil {
				all = append(all, w)
			}
		}
	}
	return all, nil
}
