package tune

import "cmp"

// A Device is what the model predicts for one: alone, it takes Fixed + share*Work seconds.
type Device struct {
	Fixed, Work float64
	// WorstError, unless zero, is the factor by which that may be wrong.
	WorstError float64
	// Part, unless zero, makes this device that fraction of the cores of the device Of.
	// Parts come after all whole devices, the smaller first.
	Part float64
	Of   int
	// Host marks the host's own cores, which other processes may take.
	Host bool
}

func (d *Device) at(share float64) float64 { return d.Fixed + share*d.Work }

func (d *Device) worstError() float64 { return cmp.Or(d.WorstError, usualModelError) }

// fraction is Part, or 1 for a whole device.
func (d *Device) fraction() float64 { return cmp.Or(d.Part, 1) }

// A Config describes a launch.
type Config struct {
	Devices []Device
	// Shares and Steal are the step of the first call, which is not measured.
	Shares []float64
	Steal  bool
	// Unsplittable allows only one device at a time.
	Unsplittable bool
	// Setup, if not nil, returns the seconds until a device could have the kernel built, and
	// the seconds that its first run would then take longer.
	Setup func(device int) (build, firstRun float64)
	// Prepare starts a device's build, and does not wait for it.
	Prepare func(device int)
	// Elapsed is the seconds that the launch has run already.
	Elapsed float64

	// Resident says that the data stays on the devices between calls. A call's time then
	// runs from its end to the next call's end, with whatever else the loop does.
	Resident bool
	// MoveSeconds is the time to bring all the resident data to other devices.
	MoveSeconds float64
	// Moved is how many times over the data has been moved, for an earlier tuner's trials too.
	Moved float64

	// JoinSeconds is about the least that using several devices adds to a call.
	JoinSeconds float64
	// Staged says that the host's cores copy for other devices, which slows the host's own share.
	Staged bool
	// FreeCores, if not nil, returns the fraction of the host's cores that other processes have lately left.
	FreeCores func() float64

	Search Search
	// Distance, if not nil, returns the seconds that two whole devices take to
	// exchange a little data.
	Distance func(a, b int) float64
	// Price returns the predicted time on some devices, or infinity if one of them
	// would be of no use. Only Rank needs it.
	Price func(devices []int) float64
}

// A Step is a way to run the launch. It stays the same pointer for as long as its
// plan would be the same.
type Step struct {
	// Shares has a number for each device, and sums to 1.
	Shares []float64
	// Seconds is the expected time of a call.
	Seconds float64
	// Steal says that devices should take each other's work.
	Steal bool

	mix *mix
	// runs counts the step's calls since it was made, or since its trial began.
	runs int
	// lastSeconds is the time of the step's latest call.
	lastSeconds float64
}

// A Sample is the measurement of one call.
type Sample struct {
	Seconds float64
	// Shares is what each device really ran, and Times when each was done.
	Shares, Times []float64
	// Allocated, if not nil, says which devices had to get memory or queues for the call.
	Allocated []bool
	// Overhead is the time, beyond Seconds, that went into changing to the call's step.
	Overhead float64
	// Untimed is how many more calls with the same step the sample stands for.
	Untimed int
}
