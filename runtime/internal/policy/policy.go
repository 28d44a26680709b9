// Package policy decides where each launch runs, for data on the host and for data that
// stays on the devices.
//
//	Request -> Kernel.Decide -> Decision -> an engine -> Sample -> Decision.Observe
//
// Launches that differ only in addresses, and in values that change no region, share a shape.
// A new shape gets a filter of devices, a local size and the model's layouts. Measured times
// then correct those, through one online search for both kinds of data.
//
// The package calls no driver and reads no clock: a Code stands for the devices, and times come
// in requests and samples. A choice among layouts can only cost time, since each has a plan
// that gives the same result.
package policy

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// A Policy is what the kernels of one context share. Its fields must not change once it is in use.
//
// Requests for data on the host, and their decisions, may be handled at the same time as any
// others. Those for resident data must take turns, in the order of the program.
type Policy struct {
	Tuning plan.Tuning
	// Adapt lets measured times change a choice, and Search says how to look for subsets.
	Adapt  bool
	Search tune.Search
	// Cut is "slabs", "tiles", or anything else to take whichever moves less.
	Cut string
	// Reproducible, Reference and Discrete are the context's options of those names.
	Reproducible, Reference, Discrete bool
	// Tracing says that the engines wait after each step, so that times mean nothing.
	Tracing bool
	// Saves says that times will be saved for training, so that they are worth taking for that alone.
	Saves bool

	// Network returns the devices' links, or nil if transfers are to be taken as free.
	Network func() *Network
	// FreeCores, if not nil, returns the part of the host's cores that other processes leave.
	FreeCores func() float64

	// epoch counts the calls of Forget.
	epoch atomic.Int64
	loop  loop
	// queued counts the failures that NoteQueued is told of.
	queued streaks
}

// A Network is a context's devices and their links.
type Network struct {
	Platform *cost.Platform
	// Places has each device's name on the platform, and Routes its route from the host.
	Places []string
	Routes []cost.Route
}

// Forget drops all that was learned from times and failures, so that each shape starts
// again from the model's choice.
func (p *Policy) Forget() { p.epoch.Add(1) }

// A Request asks where to run a launch, whose range is not empty. It can be used again.
type Request struct {
	Launch *launch.Launch
	// Split, if not empty, has the caller's weight for each device.
	Split []float64
	// Schedule is the caller's scheduler. Steal leaves the choice to the policy.
	Schedule schedule.Policy
	// Cores, if positive, is the most cores of each CPU to use.
	Cores int
	// Tactic, if set, is for a launch on the host's data with a Split.
	Tactic model.Tactic
	// Resident is nil if the data is on the host and must return there.
	Resident Residency
	// CopiedIn is the bytes of resident data that the program has copied in for the launch, and
	// CopiedOut those that it is likely to copy out afterwards.
	CopiedIn, CopiedOut int64
	// Held says that the launch waits for events of the caller's, so that its time means nothing.
	Held bool
	// Failed is nil, or has for each device why it must not be asked again, or "".
	Failed []string
	// Now is the time since some fixed moment.
	Now time.Duration

	// Deciding adds to Warnings, and to Waited the time for which it waited for the C compiler.
	Warnings []string
	Waited   time.Duration

	key      []byte
	contents []region.Arg
}

// A Target is one way to run a part of a launch.
type Target struct {
	Device int
	// Cores, if not 0, keeps a CPU to so many.
	Cores int
	// Variant is the place, among the kernel's Variants, of the code that the device runs.
	Variant int
	// Local, unless it is zeros, is a local size to use if the device takes it.
	Local [3]int64
}

// A Decision says how to run one launch. Its slices must not be changed.
type Decision struct {
	// Plan is nil for resident data that has to be brought home and run from there.
	Plan *plan.Plan
	// Targets has an entry for each device that takes part. For resident data, the i-th
	// runs the plan's i-th piece.
	Targets []Target
	// Stages, if not nil, may be run in the place of a Plan for resident data, all on its one target.
	Stages *plan.Plan
	Reason string
	Tactic model.Tactic
	// Trial says that this is not the best way known.
	Trial bool

	// Local is the local size for which the plan was made.
	Local       [3]int64
	LocalChoice launch.LocalChoice
	// Code has been built for all the targets.
	Code Code
	// LeftOut says, for each device, why it cannot run the launch, or "".
	LeftOut []string

	// Timed asks for a call of Observe.
	Timed bool
	// Planned says that deciding took time that later calls will not take.
	Planned bool
	// Lead, unless negative, is how many timed targets may be left unfinished once a resident
	// launch has been queued. Any more, and a loop would be laid out to its end before its
	// first step had been measured.
	Lead int

	shape *shape
	// root is the shape with no device left out for a failure.
	root   *shape
	layout *layout
	step   *tune.Step   // nil unless the search chose the layout
	groups *groupSearch // nil unless the local size is on trial
	// size is the place of the local size in the shape's groupSearch.
	size int
	// number counts the shape's launches, and epoch is the policy's.
	number int
	epoch  int64
	pace   float64
}

// Seconds returns the time that a target of a resident launch is expected to take.
func (d *Decision) Seconds(target int) float64 { return d.layout.seconds[target] * d.pace }

// A Sample is the measurement of one launch. Its slices have an entry for each target.
type Sample struct {
	// Times is when each target was done, or for resident data the time of its kernel.
	Times []float64
	// End is when a resident launch ended, on a clock that stands still in the program's pauses.
	End float64

	// The rest are for data on the host.

	// Seconds is the time of the call, and Overhead that of a decision which was Planned.
	Seconds, Overhead float64
	// Shares is the part of the work-items that each target really ran.
	Shares []float64
	// Allocated says which targets had to get memory or queues.
	Allocated []bool
}

// NoDevice is the error for a launch that no device can run.
type NoDevice struct {
	// Reasons has one for each device.
	Reasons []string
}

func (*NoDevice) Error() string { return "no device can run it" }

// errOutdated says that a shape must be made again, since more is now known of its code or data.
var errOutdated = errors.New("the shape is out of date")
