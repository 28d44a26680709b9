package model

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

// The constants of each class of processor.
const (
	groupCycles   = iota // to start a work-group
	missCycles           // for a byte read or written out of order, beyond the cache
	strideCycles         // for a byte written at a stride, beyond the cache
	gatherBytes          // the size of gathered buffers at which half the accesses miss
	saturation           // work-items that keep a compute unit busy
	memoryFactor         // a kernel's bandwidth over the device's measured one
	writeCost            // how much more a byte written costs than a byte read
	cacheBytes           // the footprint at which half the accesses miss
	latencyFactor        // a launch's fixed time over that of an empty kernel
	wakeFactor           // more such times for a kernel long enough to occupy every compute unit
	cacheGain            // a kernel's bandwidth from the cache over that from memory
	tileCost             // how much more memory costs to work-groups of several rows
	crossCost            // and how much more again where they run across a buffer's rows
	stall                // the share of the lesser of arithmetic and memory that the greater does not hide

	// These stand in for rates that were not measured.
	usualFlops        // for each compute unit and cycle
	usualFlatGain     // Rates.FlatFlops over Rates.Flops
	usualSpecialShare // Rates.Specials over Rates.Flops
	usualBandwidth    // bytes a second from memory, for each compute unit
	usualLatency      // seconds
	classConstants
)

// counted is the number of leading features that a work-item pays cycles for on a driver:
// its operations, and its bytes by stride.
const counted = int(features.StoreIrregular) + 1

// The constants of each class that runs on a driver, after the cycles of each counted feature.
const (
	itemCycles      = counted + iota // to start a work-item
	accessCycles                     // for a load or store of any size
	loopFactor                       // how much dearer arithmetic is inside a loop
	vectorGain                       // how much cheaper arithmetic is on explicit vectors
	chainCost                        // how much dearer the operations of a long work-item are
	chainOperations                  // the length at which half of that is paid
	driverConstants
)

const (
	// driverClasses is the number of classes before nativeClass.
	driverClasses = int(nativeClass)
	// firstDriverConstant follows the constants of all classes.
	firstDriverConstant = int(classes) * classConstants
	// instructionConstants is the first of the cycles of native code's instructions.
	instructionConstants = firstDriverConstant + driverClasses*driverConstants
	// nativeConstants is the first of the other constants that only native code has.
	nativeConstants = instructionConstants + len(artifact.Instructions{})
)

const (
	poolSeconds   = nativeConstants + iota // to start and join the pool's threads
	callerSeconds                          // one thread's work at which half of that is paid
	guessCycles                            // for one of features.NativeGuesses
	maskedFactor                           // the work of features.NativeMasked that is done, over what was counted
	unevenFactor                           // the same of features.NativeUneven
	starvedProbe                           // the rate of arithmetic with AVX2 over the measured one, for which the probe has too few registers
	scanWait                               // the share of the scan of index data that a mix adds, since the CPU waits for it too

	// Pairs for ordinary and for pinned memory, in place of the host's.
	nativeMemoryLoad
	_
	nativeComputeLoad
	_
	nativeComputeSensitivity
	_
	nativeMemorySensitivity
	_
	nativeJoinSeconds
	_

	// hostConstants is the first of the constants of the host and its links.
	hostConstants
)

const (
	transferFactor = hostConstants + iota // a transfer's fixed time over the measured one
	pinnedFactor                          // a transfer's rate over the measured one
	ordinaryFactor
	copyRate  // bytes a second of one thread's staging copy
	rampBytes // size of a transfer beyond which several threads stage it

	// Each of these pairs is for ordinary and for pinned memory.
	pieceBytes // traffic beyond which upload, kernel and download overlap
	_
	duplexExposure // of the overlap of directions that was measured, the part lost over the part kept
	_
	kernelExposure // of the shorter of kernel and transfers, the time seen over the time hidden
	_
	streamExposure // the same for a kernel that touches each byte once, in order
	_
	movingLoad // share of the host that a device takes while it transfers
	_
	computeLoad // share of the host that a CPU takes while it is not waiting for memory
	_
	linkSensitivity // slowdown of transfers beside a device that takes all of the host
	_
	computeSensitivity // the same of arithmetic in place
	_
	memorySensitivity // the same of a kernel that waits for the host's memory
	_
	pipeSeconds // to set up transfers that are not tiny
	_
	streamSeconds // the same for a kernel that streams
	_
	streamGain // how much quicker its transfers are
	_
	joinSeconds // to start and join several devices
	_

	tinyBytes      // traffic at which half of pipeSeconds is paid
	waitingCores   // cores of the host that a device takes while it computes
	mergeRate      // bytes a second
	scanRate       // bytes of index data a second
	scanBytes      // beyond which several threads read index data
	sharedScanRate // bytes a second of them all
	gappedRate     // bytes a second that gaps add to a transfer's cost

	// These stand in for rates that were not measured.
	usualPinnedUp // bytes a second
	usualPinnedDown
	usualStagedUp // the rate of ordinary memory over that of pinned
	usualStagedDown
	usualPinnedBoth // the rate of both directions at once over that of one
	usualOrdinaryBoth
	usualTransfer // seconds
	numConstants
)

// A Prior prices a launch by a roofline for each device and a latency and
// bandwidth for each link. Its elements are the formulas' constants, all
// positive. Training fits them; a model file names each.
type Prior [numConstants]float64

// cycles is the compute unit's cycles for one operation or byte, on a CPU's driver and on a
// GPU: round figures for current hardware.
var cycles = [counted][driverClasses]float64{
	artifact.Int32Op:         {0.25, 0.01},
	artifact.Int64Op:         {0.3, 0.02},
	artifact.IntDivide:       {4, 0.2},
	artifact.HalfOp:          {1, 0.01},
	artifact.FloatOp:         {0.4, 0.006},
	artifact.FloatDivide:     {2, 0.08},
	artifact.DoubleOp:        {0.4, 0.03},
	artifact.DoubleDivide:    {4, 0.4},
	artifact.FloatSpecial:    {20, 0.2},
	artifact.DoubleSpecial:   {30, 1},
	artifact.NativeSpecial:   {10, 0.06},
	artifact.VectorOp:        {0.1, 0.001},
	artifact.PrivateIndex:    {0.5, 0.05},
	artifact.LocalAccess:     {0.5, 0.04},
	artifact.ConstantAccess:  {0.3, 0.02},
	artifact.ImageAccess:     {30, 0.25},
	artifact.Branch:          {0.2, 0.01},
	artifact.DivergentBranch: {1, 0.03},
	artifact.LoopIteration:   {0.5, 0.01},
	artifact.Barrier:         {2, 0.05},
	artifact.GlobalAtomic:    {200, 2},
	artifact.LocalAtomic:     {15, 0.1},
	features.LoadUniform:     {0.02, 0.004},
	features.LoadUnit:        {0.03, 0.012},
	features.LoadStrided:     {0.06, 0.08},
	features.LoadIrregular:   {0.06, 0.05},
	features.StoreUniform:    {0.1, 0.01},
	features.StoreUnit:       {0.05, 0.015},
	features.StoreStrided:    {0.15, 0.15},
	features.StoreIrregular:  {0.5, 0.2},
}

// instructionCycles is a core's cycles for each instruction of native code: for a vector of
// fullLanes, or for one work-item of those that go by lane.
var instructionCycles = artifact.Instructions{
	artifact.VectorSimple:    0.4,
	artifact.VectorMultiply:  1,
	artifact.VectorFloat:     0.5,
	artifact.VectorDivide:    10,
	artifact.VectorIntDivide: 30,
	artifact.VectorLoad:      1,
	artifact.VectorStore:     2,
	artifact.VectorStrided:   6,
	artifact.VectorSpill:     0.5,
	artifact.PixelRow:        15,
	artifact.ScalarSimple:    0.3,
	artifact.ScalarDivide:    6,
	artifact.ScalarAccess:    0.5,
	artifact.Test:            1,
	artifact.Resume:          8,
	artifact.Stall:           0.7,
	artifact.TableGather:     1.2,
	artifact.TinyGather:      0.15,
	artifact.BufferGather:    1.5,
	artifact.Scatter:         2,
	artifact.PixelFetch:      4,
	artifact.LaneDivide:      4,
	artifact.LaneCall:        30,
	artifact.OwnAtomic:       3,
	artifact.SharedAtomic:    100,
}

// These are the rates of the compute unit whose cycles are counted above. Measured
// rates are converted into its cycles.
var (
	flopsPerCycle = [classes]float64{2, 200, 56}
	flatGain      = [classes]float64{2, 1, 0.5}
	specialShare  = [classes]float64{0.025, 0.025, 0.015}
)

var classDefaults = [classConstants]struct {
	name  string
	value [classes]float64
}{
	{"group_cycles", [...]float64{50, 20, 20}},
	{"miss_cycles", [...]float64{2, 0.2, 2}},
	{"stride_cycles", [...]float64{0.3, 0.2, 0.3}},
	{"gather_bytes", [...]float64{4e6, 20e6, 4e6}},
	{"saturation", [...]float64{8, 600, 32}},
	{"memory_factor", [...]float64{1, 1, 1}},
	{"write_cost", [...]float64{0.7, 0.3, 0.7}},
	{"cache_bytes", [...]float64{64e6, 20e6, 150e6}},
	{"latency_factor", [...]float64{1, 1, 1.3}},
	{"wake_factor", [...]float64{0.4, 0.15, 0.5}},
	{"cache_gain", [...]float64{3, 3, 5}},
	{"tile_cost", [...]float64{0.5, 0.1, 0.3}},
	{"cross_cost", [...]float64{4, 0.2, 4}},
	{"stall", [...]float64{0.2, 0.2, 0.2}},
	{"usual_flops", flopsPerCycle},
	{"usual_flat_gain", flatGain},
	{"usual_special_share", specialShare},
	{"usual_bandwidth", [...]float64{7e9, 15e9, 9e9}},
	{"usual_latency", [...]float64{80e-6, 15e-6, 1.5e-6}},
}

var driverDefaults = [driverConstants - counted]struct {
	name  string
	value [driverClasses]float64
}{
	{"item_cycles", [...]float64{0.5, 0.1}},
	{"access_cycles", [...]float64{0.3, 0.02}},
	{"loop_factor", [...]float64{1.5, 1}},
	{"vector_gain", [...]float64{4, 0.01}},
	{"chain_cost", [...]float64{0.7, 0.05}},
	{"chain_operations", [...]float64{200, 200}},
}

// A constant has its name in a model file, and its nominal value.
type constant struct {
	name  string
	value float64
}

var nativeDefaults = [hostConstants - nativeConstants]constant{
	{"pool_seconds", 6e-6},
	{"caller_seconds", 4e-6},
	{"guess_cycles", 3},
	{"masked_factor", 1},
	{"uneven_factor", 2},
	{"starved_probe", 1.7},
	{"scan_wait", 0.5},
	{"ordinary_memory_load", 1},
	{"pinned_memory_load", 0.7},
	{"ordinary_compute_load", 0.5},
	{"pinned_compute_load", 0.2},
	{"ordinary_compute_sensitivity", 0.7},
	{"pinned_compute_sensitivity", 0.4},
	{"ordinary_memory_sensitivity", 1},
	{"pinned_memory_sensitivity", 0.7},
	{"ordinary_join_seconds", 3e-6},
	{"pinned_join_seconds", 3e-6},
}

var hostDefaults = [numConstants - hostConstants]constant{
	{"transfer_factor", 1},
	{"pinned_factor", 1},
	{"ordinary_factor", 1},
	{"copy_rate", 10e9},
	{"ramp_bytes", 2e6},
	{"ordinary_piece_bytes", 4e6},
	{"pinned_piece_bytes", 2e6},
	{"ordinary_duplex_exposure", 0.1},
	{"pinned_duplex_exposure", 0.1},
	{"ordinary_kernel_exposure", 1},
	{"pinned_kernel_exposure", 1},
	{"ordinary_stream_exposure", 0.5},
	{"pinned_stream_exposure", 0.2},
	{"ordinary_moving_load", 1},
	{"pinned_moving_load", 0.3},
	{"ordinary_compute_load", 0.8},
	{"pinned_compute_load", 0.3},
	{"ordinary_link_sensitivity", 1},
	{"pinned_link_sensitivity", 0.3},
	{"ordinary_compute_sensitivity", 1},
	{"pinned_compute_sensitivity", 0.5},
	{"ordinary_memory_sensitivity", 1},
	{"pinned_memory_sensitivity", 1},
	{"ordinary_pipe_seconds", 40e-6},
	{"pinned_pipe_seconds", 40e-6},
	{"ordinary_stream_seconds", 10e-6},
	{"pinned_stream_seconds", 5e-6},
	{"ordinary_stream_gain", 1},
	{"pinned_stream_gain", 1},
	{"ordinary_join_seconds", 30e-6},
	{"pinned_join_seconds", 20e-6},
	{"tiny_bytes", 500e3},
	{"waiting_cores", 1},
	{"merge_rate", 5e9},
	{"scan_rate", 5e9},
	{"scan_bytes", 4e6},
	{"shared_scan_rate", 30e9},
	{"gapped_rate", 200e9},
	{"usual_pinned_up", 50e9},
	{"usual_pinned_down", 50e9},
	{"usual_staged_up", 0.9},
	{"usual_staged_down", 0.8},
	{"usual_pinned_both", 1.6},
	{"usual_ordinary_both", 1.25},
	{"usual_transfer", 3e-6},
}

// NominalPrior returns the constants from which training starts.
func NominalPrior() Prior {
	var p Prior
	for c := range classes {
		for i, d := range classDefaults {
			p.of(c)[i] = d.value[c]
		}
	}
	for c := range class(driverClasses) {
		k := p.ofDriver(c)
		for i := range cycles {
			k[i] = cycles[i][c]
		}
		for i, d := range driverDefaults {
			k[counted+i] = d.value[c]
		}
	}
	copy(p[instructionConstants:], instructionCycles[:])
	for i, d := range nativeDefaults {
		p[nativeConstants+i] = d.value
	}
	for i, d := range hostDefaults {
		p[hostConstants+i] = d.value
	}
	return p
}

// StandsIn reports whether the i-th constant only stands in for a rate that was not measured.
func (p *Prior) StandsIn(i int) bool {
	if i < firstDriverConstant {
		return i%classConstants >= usualFlops
	}
	return i >= usualPinnedUp
}

// pair returns a constant that depends on the kind of memory, for a share of it pinned.
func (p *Prior) pair(ordinary int, pinned float64) float64 {
	return (1-pinned)*p[ordinary] + pinned*p[ordinary+1]
}

// of returns the constants of a class.
func (p *Prior) of(c class) *[classConstants]float64 {
	return (*[classConstants]float64)(p[int(c)*classConstants:])
}

// ofDriver returns the further constants of a class that is not nativeClass.
func (p *Prior) ofDriver(c class) *[driverConstants]float64 {
	return (*[driverConstants]float64)(p[firstDriverConstant+int(c)*driverConstants:])
}

func constantName(i int) string {
	prefixes := [classes]string{"cpu.", "gpu.", "native."}
	switch {
	case i >= hostConstants:
		return "host." + hostDefaults[i-hostConstants].name
	case i >= nativeConstants:
		return "native." + nativeDefaults[i-nativeConstants].name
	case i >= instructionConstants:
		return "native." + artifact.Instruction(i-instructionConstants).String() + "_cycles"
	case i < firstDriverConstant:
		return prefixes[i/classConstants] + classDefaults[i%classConstants].name
	}
	i -= firstDriverConstant
	prefix, own := prefixes[i/driverConstants], i%driverConstants
	if own >= counted {
		return prefix + driverDefaults[own-counted].name
	}
	return prefix + features.Feature(own).String() + "_cycles"
}

// MarshalJSON writes the constants by name, but for those that are missing.
func (p Prior) MarshalJSON() ([]byte, error) {
	named := make(map[string]float64, len(p))
	for i, x := range p {
		if x != 0 {
			named[constantName(i)] = x
		}
	}
	return json.Marshal(named)
}

// UnmarshalJSON reads the constants by name. A missing one becomes zero, which
// no model accepts.
func (p *Prior) UnmarshalJSON(data []byte) error {
	var named map[string]float64
	if err := json.Unmarshal(data, &named); err != nil {
		return err
	}
	for i := range p {
		p[i] = named[constantName(i)]
	}
	return nil
}

func (p *Prior) check() error {
	for i, x := range p {
		if !(math.Abs(math.Log10(x)) <= 20) {
			return fmt.Errorf("the constant %s is missing or out of range", constantName(i))
		}
	}
	return nil
}
