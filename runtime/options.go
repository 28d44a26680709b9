package hpart

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/quantity"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// Options configure a Context. The zero value uses every device and lets the
// model choose. A field left empty is read from the environment variable that
// its comment names.
type Options struct {
	// Devices lists the devices to use, separated by commas: numbers from
	// [Devices], types (cpu, gpu, accelerator), local, remote, a node's name or parts
	// of names. A number given twice opens that device twice. HPART_DEVICES.
	Devices string
	// Nodes lists other machines whose devices are to be used, separated by
	// commas, each as ssh://[user@]host[:port][/device]. Without ssh:// it names a
	// PoCL-Remote daemon that is running already. A process has one list, fixed when
	// it first uses OpenCL. HPART_NODES.
	Nodes string
	// Peers lets nodes copy managed data straight to each other. They are then
	// lost together if one is. HPART_PEERS=1.
	Peers bool
	// Split gives each of the context's devices a percentage of every launch, in
	// place of the model. HPART_SPLIT.
	Split []float64
	// Scheduler deals out the work. It defaults to Static if there is a Split,
	// and otherwise to Auto. HPART_SCHEDULER.
	Scheduler Scheduler
	// Cut is the shape of the devices' parts of a 2-D or 3-D range: "slabs", "tiles",
	// or by default "auto", which takes tiles where they move less. HPART_CUT.
	Cut string
	// CPU pins the back end of this machine's CPU: what cannot run on it is an error.
	// By default the CPU runs native code where it can, and otherwise uses its
	// driver. HPART_CPU.
	CPU Backend
	// WaitForBuilds makes a launch wait while its native code is built. By default
	// the CPU's driver or another device runs it meanwhile, unless there is a Split,
	// CPU is BackendNative or the context is Reproducible. HPART_WAIT_FOR_BUILDS=1.
	WaitForBuilds bool
	// Model is the path of a model file. HPART_MODEL.
	Model string
	// Log receives a line for each launch, and warnings. HPART_LOG is on for
	// standard error, off, or the path of a file to append to.
	Log io.Writer
	// Trace is the path of a timeline to write in Chrome's trace format, with %p
	// for the process's number. Tracing waits after each step. HPART_TRACE.
	Trace string
	// Reproducible makes a launch give the same bits on every run on the same
	// devices: the scheduler is Static, the work-group size is fixed, and a device
	// that fails is an error. HPART_REPRODUCIBLE=1.
	Reproducible bool
	// Adapt says how measured times correct the model's choice for a launch that
	// is repeated under the Auto scheduler. It defaults to AdaptRank. HPART_ADAPT.
	Adapt Adaptation
	// Learned is the path of a sweep file, to which Close appends the times that
	// adaptation measured, for "hpart train". HPART_LEARNED.
	Learned string

	// Threads caps the threads that copy and merge for one launch, and the cores
	// of a CPU device. The default is the cores that the process may run on.
	// HPART_THREADS.
	Threads int
	// PoolBytes bounds the idle memory that each device keeps for later launches.
	// The default is a quarter of the device's memory, and at most 4 GiB.
	PoolBytes int64
	// ManagedBytes caps the managed memory that each device holds; beyond it, the
	// least recently used goes home. The default is three quarters of the device's
	// memory. HPART_MANAGED_BYTES.
	ManagedBytes int64
	// CacheDir holds built programs; "off" keeps none. The default is hpart in
	// the user's cache folder. HPART_CACHE.
	CacheDir string

	// The rest are for tests and checks.

	// Discrete treats every device as having memory of its own, poisoned before
	// each use, so that a machine without a GPU tests the transfers. HPART_DISCRETE=1.
	Discrete bool
	// InPlace lists devices, as Devices does, that Discrete does not apply to.
	// A device that is opened twice is exempt only the first time, unless it is
	// listed twice.
	InPlace string
	// Reference ignores the analysis: the first usable device runs each launch
	// in one piece, on copies of the whole buffers.
	Reference bool

	// adopted is the device of the queue that Adopt was given.
	adopted *opencl.DeviceInfo
}

// Overrides change how the launches of a context run. See [Context.With].
type Overrides struct {
	// Split and Scheduler, if either is set, replace both of those in Options.
	Split     []float64
	Scheduler Scheduler
	// Cores, if positive, is the most cores of each CPU that a launch uses. It turns
	// adaptation off. A driver that cannot divide its CPU uses them all.
	Cores int
	// Tactic serves hpart sweep. It applies to a launch with a Split, on ordinary or pinned memory.
	Tactic model.Tactic
	// Report, if not nil, is overwritten by each launch before its Wait returns.
	Report *Report
	// Async makes Run return once the launch is queued. See [Context.Async].
	Async bool
	// After lists cl_events that each launch waits for, and Done, if not nil,
	// receives one for its end, which the caller must release. Both need a context
	// from [Adopt].
	After []uintptr
	Done  *uintptr
}

// A Scheduler is a way to deal out a launch's work-groups.
type Scheduler string

// The schedulers.
const (
	// Auto starts from the split, and lets a device that finishes early take
	// work that another has not started.
	Auto Scheduler = "auto"
	// Static keeps to the split.
	Static Scheduler = "static"
	// Dynamic hands out equal packets from one queue.
	Dynamic Scheduler = "dynamic"
	// HGuided hands out packets that shrink with the work left and grow with
	// the device's power.
	HGuided Scheduler = "hguided"
)

var schedulers = [...]Scheduler{schedule.Steal: Auto, schedule.Static: Static, schedule.Dynamic: Dynamic, schedule.Guided: HGuided}

func (s Scheduler) policy() schedule.Policy { return schedule.Policy(slices.Index(schedulers[:], s)) }

// ParseScheduler returns the scheduler of that name. The empty name stands for
// the default.
func ParseScheduler(name string) (Scheduler, error) {
	switch s := Scheduler(keyword(name)); s {
	case "", Auto, Static, Dynamic, HGuided:
		return s, nil
	}
	return "", fmt.Errorf("unknown scheduler %q: use auto, static, dynamic or hguided", name)
}

// An Adaptation is a way to learn from the times of repeated launches.
type Adaptation string

// The adaptations.
const (
	// AdaptOff keeps to the model's choice.
	AdaptOff Adaptation = "off"
	// AdaptSplit corrects the shares, and takes whole devices in or leaves them out.
	AdaptSplit Adaptation = "split"
	// AdaptWalk also looks for a faster subset of devices and cores by time alone,
	// growing or shrinking the set along the machine's topology.
	AdaptWalk Adaptation = "walk"
	// AdaptRank also looks for such a subset, but ranks those that the topology suggests
	// by their regions and links, and tries only the best few.
	AdaptRank Adaptation = "rank"
)

var searches = map[Adaptation]tune.Search{"": tune.Rank, AdaptRank: tune.Rank, AdaptWalk: tune.Walk}

// parseAdaptation returns the adaptation of that name. The empty name stands for
// the default.
func parseAdaptation(name string) (Adaptation, error) {
	switch {
	case env.IsOff(name):
		return AdaptOff, nil
	case env.IsOn(name):
		return "", nil
	}
	switch a := Adaptation(keyword(name)); a {
	case "", AdaptOff, AdaptSplit, AdaptWalk, AdaptRank:
		return a, nil
	}
	return "", fmt.Errorf("unknown adaptation %q: use off, split, walk or rank", name)
}

// ParseSplit reads a list of percentages, such as "30,70" or "30%,70%". The empty
// string, "auto" and "off" give nil.
func ParseSplit(text string) ([]float64, error) {
	if word := keyword(text); word == "" || word == "auto" || env.IsOff(word) {
		return nil, nil
	}
	split, err := quantity.Percentages(text)
	if err != nil {
		return nil, fmt.Errorf("split %q: %w", text, err)
	}
	if err := checkSplit(split, len(split)); err != nil {
		return nil, err
	}
	return split, nil
}

// checkSplit allows the sum to be off by one, so that 33,33,33 is a split.
func checkSplit(split []float64, devices int) error {
	if len(split) == 0 {
		return nil
	}
	if len(split) != devices {
		return fmt.Errorf("the split has %d shares, but the devices in use number %d", len(split), devices)
	}
	sum := 0.0
	for _, share := range split {
		if !(share >= 0) {
			return fmt.Errorf("the split has a share of %g, which is not a percentage", share)
		}
		sum += share
	}
	if math.Abs(sum-100) > 1 {
		return fmt.Errorf("the split's percentages add up to %g, not 100", sum)
	}
	return nil
}

// complete fills empty fields from the environment and checks them all.
func (o *Options) complete() error {
	if err := o.readEnvironment(); err != nil {
		return err
	}
	if o.Threads < 0 || o.PoolBytes < 0 || o.ManagedBytes < 0 {
		return errors.New("the options Threads, PoolBytes and ManagedBytes cannot be negative")
	}
	if !slices.Contains([]string{"", "auto", "slabs", "tiles"}, o.Cut) {
		return fmt.Errorf("unknown cut %q: use auto, slabs or tiles", o.Cut)
	}
	if o.InPlace != "" && !o.Discrete {
		return errors.New("in-place devices can be listed only in discrete mode")
	}
	return o.checkScheduler(o.Scheduler)
}

func (o *Options) checkScheduler(s Scheduler) error {
	parsed, err := ParseScheduler(string(s))
	if err == nil && parsed != s {
		return fmt.Errorf("unknown scheduler %q: use %q", s, parsed)
	}
	if err == nil && o.Reproducible && s != "" && s != Static {
		return fmt.Errorf("reproducible launches need the static scheduler, not %s", s)
	}
	return err
}

func (o *Options) forMachine() machine.Options {
	return machine.Options{
		Devices: o.Devices, InPlace: o.InPlace, Nodes: o.Nodes, Peers: o.Peers, CacheDir: o.CacheDir,
		CPU: machine.Pin(o.CPU), WaitForBuilds: o.WaitForBuilds, Threads: o.Threads, PoolBytes: o.PoolBytes, ManagedBytes: o.ManagedBytes,
		Discrete: o.Discrete, Reference: o.Reference, Reproducible: o.Reproducible, Adopted: o.adopted,
	}
}
