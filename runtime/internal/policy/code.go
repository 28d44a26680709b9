package policy

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A Code is a kernel's code on each of a context's devices, for one shape of launch.
// It settles each device's back end, so that no time is taken for another back end's.
type Code interface {
	// Devices describes each device on its back end.
	Devices() []Device
	// UseVariant settles a device on its Variant or one of its OtherVariants, before Specialise.
	UseVariant(device, variant int)
	// Specialise asks for native code for a local size, on the devices that have no reason
	// in leftOut. It reports whether any had to change its back end. There is an evaluator
	// for each variant.
	Specialise(r *Request, local [3]int64, evaluators []*region.Evaluator, leftOut []string) bool
	// Err is set if a back end that the caller has pinned cannot be had.
	Err() error
	// CouldWait reports whether waiting for the C compiler could give a device code.
	CouldWait() bool
	// Outdated reports whether better code has come since.
	Outdated() bool

	// AwaitNative waits for the C compiler, until the program has waited as long as a driver's
	// build is expected to take. It reports whether this Code is now Outdated.
	AwaitNative(r *Request) bool
	// Build waits for the targets' code. If it reports false, this Code is Outdated, or a later
	// one says why in Failed.
	Build(r *Request, targets []Target) bool
	// Ready reports whether a device's code is built.
	Ready(device int) bool
	// Prepare starts to build a device's code, and does not wait.
	Prepare(device int)
	// Setup estimates the seconds until a device is Ready, which may be infinite, and those
	// that its first run would then take longer than later ones.
	Setup(device int) (build, firstRun float64)
	// MaxGroup returns the largest work-group that a device's code is sure to run, or 0 if
	// it is not Ready.
	MaxGroup(device int) int64
	// OwnLocal returns the local size that a Ready device would choose for a slice.
	OwnLocal(device int, slice region.Slice) [3]int64

	// CoreCounts lists the numbers of a CPU's cores that are worth a trial, short of all.
	CoreCounts(device int) []int
	// LimitCores returns how many cores a CPU that is kept to at most so many runs on, or 0
	// if it stays whole.
	LimitCores(device, most int) int
}

// A Device is what the policy knows of a device on one back end.
type Device struct {
	model.Calibration
	// Unfit says why it cannot run the shape, and Failed why its build failed.
	Unfit, Failed string
	// Variant is the place, among the kernel's Variants, of the code that it runs.
	Variant int
	// OtherVariants are those that it could run instead, until UseVariant.
	OtherVariants []int
	// Awaited, unless it is nil, is the device on the native code that the C compiler is at work on.
	Awaited *Device

	// Limits has all but the Share and MinItems.
	Limits plan.Device
	// Memory is all that it has, and Capacity the most resident data that it may hold.
	Memory, Capacity int64
	// Units is its compute units, of which the model may have been told another number.
	Units    int
	MaxGroup int64
	MaxLocal [3]int64
	// Integrated says that it shares the host's memory, whether or not it works in place.
	Integrated bool
}

// isHost reports whether the device is the cores on which this process runs.
func (d *Device) isHost() bool { return d.Limits.InPlace && d.Type == model.CPU }

// A Residency says where the data of a launch on managed memory is.
type Residency interface {
	// Foresee says what a plan's pieces would wait for on some targets. The result is
	// valid until the next call.
	Foresee(p *plan.Plan, targets []Target) *Outlook
	// Unsound says why a device cannot be reached any more, or "".
	Unsound(device int) string
	// Version returns a number that stands for a buffer's present bytes and no others, or 0
	// if a queued operation will write them.
	Version(buffer int) uint64
	// ReadContents brings home the bytes of a buffer that has a Version, and reports whether it could.
	ReadContents(buffer int) bool
}

// An Outlook is what a launch would have to do before its kernels could start.
type Outlook struct {
	// Missing has the bytes that each target lacks, and Elsewhere those of them that only
	// another device has.
	Missing, Elsewhere []int64
	// Wait estimates the seconds until earlier work has ended and the devices are free.
	Wait float64
}
