package model

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

// The network's inputs come in four groups: the launch, its native code, its working set, and the machine.

// numInputs is the number of a network's inputs.
const numInputs = len(launchNames) + len(nativeNames) + len(workingSetNames) + len(machineNames)

// InputName returns the name of the i-th of Prior.Inputs.
func InputName(i int) string {
	return slices.Concat(launchNames[:], nativeNames[:], workingSetNames[:], machineNames[:])[i]
}

// IsKernelDetail reports whether the i-th of Prior.Inputs says what a kernel's work consists of, whatever the launch's size.
func IsKernelDetail(i int) bool {
	const firstNative = len(launchNames)
	return i < slices.Index(launchNames[:], "work items") || i >= firstNative && i < firstNative+len(nativeNames)
}

// Inputs returns what the network sees of a launch on some devices.
func (p *Prior) Inputs(v *features.Vector, devices []Device) []float64 {
	seen := seenBy(devices, v)
	var e estimate
	p.estimate(&e, &seen, devices)
	inputs := p.inputs(&seen, devices, &e)
	return inputs[:]
}

// inputs is Inputs, given the prior's estimate for the devices.
func (p *Prior) inputs(v *features.Vector, devices []Device, e *estimate) (all [numInputs]float64) {
	launch := p.launchInputs(v)
	var native [len(nativeNames)]float64
	if e.joinedBy == nativeJoin { // some device runs it
		native = nativeInputs(v)
	}
	sets := workingSetInputs(v)
	machine := p.machineInputs(v, devices, e)
	n := copy(all[:], launch[:])
	n += copy(all[n:], native[:])
	n += copy(all[n:], sets[:])
	copy(all[n:], machine[:])
	return all
}

// reference is a fixed machine, on which the prior's view of a launch describes the launch alone.
var reference = [...]Device{
	cpuClass: {Type: CPU, ComputeUnits: 16, ClockMHz: 2500, HostMemory: true},
	gpuClass: {Type: GPU, ComputeUnits: 128, ClockMHz: 2000},
}

const microsecond = 1e-6

var launchNames = [...]string{
	"integer share", "float share", "double share", "divide share", "special share", "vector share",
	"private share", "local share", "constant and image share", "branch share", "divergent share",
	"loop share", "barrier share", "atomic share", "access share",
	"uniform bytes", "strided bytes", "irregular bytes", "stored bytes",
	"in loops", "guessed", "operations per item", "reuse",
	"work items", "dimensions", "group size", "footprint", "transfers",
	"pinned", "unsplittable bytes", "returned bytes", "merged bytes", "streamed bytes",
	"cpu kernel time", "cpu memory bound", "cpu fixed share",
	"gpu kernel time", "gpu link time", "gpu link share", "gpu fixed share", "cpu over gpu",
}

// operationCount returns the operations and accesses of a work-item, and one for starting it.
func operationCount(v *features.Vector) float64 {
	total := 1 + v[features.Accesses]
	for op := range (artifact.Counts{}) {
		total += v[op]
	}
	return total
}

// launchInputs has the kernel's mix of operations, the logarithms of its sizes, and the prior's
// terms on the reference machine. They are all the inputs of version 1.
func (p *Prior) launchInputs(v *features.Vector) [len(launchNames)]float64 {
	count := func(ops ...artifact.Operation) (n float64) {
		for _, op := range ops {
			n += v[features.Count(op)]
		}
		return n
	}
	total := operationCount(v)
	// The root lets a rare and dear operation show beside a common and cheap one.
	share := func(ops ...artifact.Operation) float64 { return math.Sqrt(count(ops...) / total) }
	stored := v[features.StoreUniform] + v[features.StoreUnit] + v[features.StoreStrided] + v[features.StoreIrregular]
	accessed := 1e-9 + stored + v[features.LoadUniform] + v[features.LoadUnit] + v[features.LoadStrided] + v[features.LoadIrregular]
	returned := v[features.OutSplit] + v[features.OutWhole]
	moved := 1 + returned + v[features.InSplit] + v[features.InWhole]

	cpu := p.terms(v, &reference[cpuClass])
	gpu := p.terms(v, &reference[gpuClass])
	cpuTime := cpu.latency + cpu.kernel.whole()
	gpuTime := gpu.whole()

	return [...]float64{
		share(artifact.Int32Op, artifact.Int64Op),
		share(artifact.HalfOp, artifact.FloatOp),
		share(artifact.DoubleOp, artifact.DoubleDivide, artifact.DoubleSpecial),
		share(artifact.IntDivide, artifact.FloatDivide, artifact.DoubleDivide),
		share(artifact.FloatSpecial, artifact.DoubleSpecial, artifact.NativeSpecial),
		share(artifact.VectorOp),
		share(artifact.PrivateIndex),
		share(artifact.LocalAccess),
		share(artifact.ConstantAccess, artifact.ImageAccess),
		share(artifact.Branch),
		share(artifact.DivergentBranch),
		share(artifact.LoopIteration),
		share(artifact.Barrier),
		share(artifact.GlobalAtomic, artifact.LocalAtomic),
		math.Sqrt(v[features.Accesses] / total),

		(v[features.LoadUniform] + v[features.StoreUniform]) / accessed,
		(v[features.LoadStrided] + v[features.StoreStrided]) / accessed,
		(v[features.LoadIrregular] + v[features.StoreIrregular]) / accessed,
		stored / accessed,

		v[features.InLoops],
		v[features.Guessed],
		math.Log(total),
		math.Log(1 + accessed*v[features.WorkItems]/(1+v[features.Footprint])),

		math.Log(1 + v[features.WorkItems]),
		v[features.Dimensions],
		math.Log(1 + v[features.GroupSize]),
		math.Log(4096 + v[features.Footprint]),
		math.Log(1 + v[features.Transfers]),

		pinnedShare(v),
		(v[features.InWhole] + v[features.OutWhole]) / moved,
		returned / moved,
		v[features.MergeBytes] / moved,
		streamShare(v),

		math.Log(microsecond + cpu.kernel.whole()),
		cpu.memoryBound,
		1 - cpu.kernel.slope/cpuTime,
		math.Log(microsecond + gpu.kernel.whole()),
		math.Log(microsecond + gpu.link.whole()),
		gpu.link.whole() / gpuTime,
		(gpu.latency + gpu.kernel.fixed) / gpuTime,
		math.Log(cpuTime / gpuTime),
	}
}

var nativeNames = [...]string{
	"filled lanes", "vectors at once", "masked", "uneven loops",
	"vector arithmetic", "vector divisions", "vector accesses", "scalar work", "branches", "stalls",
	"gathers and scatters", "pixel fetches", "atomics and calls",
}

// nativeInputs says how the kernel fares in vectors, and what its cycles go on.
func nativeInputs(v *features.Vector) [len(nativeNames)]float64 {
	filled := min(max(v[features.NativeRow], 1), fullLanes)
	cycles := func(first, last artifact.Instruction) (sum float64) {
		for i := first; i <= last; i++ {
			n := v[features.Native(i)] * instructionCycles[i]
			if i.IsByLane() {
				n *= filled
			}
			sum += n
		}
		return sum
	}
	total := 1 + cycles(artifact.VectorSimple, artifact.SharedAtomic)
	share := func(first, last artifact.Instruction) float64 { return math.Sqrt(cycles(first, last) / total) }
	return [...]float64{
		filled / fullLanes,
		v[features.NativeVectors],
		min(v[features.NativeMasked], 1),
		min(v[features.NativeUneven], 1),
		share(artifact.VectorSimple, artifact.VectorFloat),
		share(artifact.VectorDivide, artifact.VectorIntDivide),
		share(artifact.VectorLoad, artifact.PixelRow),
		share(artifact.ScalarSimple, artifact.ScalarAccess),
		share(artifact.Test, artifact.Resume),
		share(artifact.Stall, artifact.Stall),
		share(artifact.TableGather, artifact.Scatter),
		share(artifact.PixelFetch, artifact.PixelFetch),
		share(artifact.LaneDivide, artifact.SharedAtomic),
	}
}

var workingSetNames = [...]string{
	"gathered bytes", "local bytes", "scanned bytes", "gapped bytes", "crossed bytes", "global atomic share", "image share",
}

// workingSetInputs says in what memory the kernel works, beyond its footprint.
func workingSetInputs(v *features.Vector) [len(workingSetNames)]float64 {
	total := operationCount(v)
	ofFootprint := func(f features.Feature) float64 { return min(v[f]/(1+v[features.Footprint]), 1) }
	return [...]float64{
		math.Log(1 + v[features.GatherBytes]/(32<<10)),
		math.Log(1 + v[features.LocalBytes]/1024),
		ofFootprint(features.IndexBytes),
		ofFootprint(features.GappedBytes),
		ofFootprint(features.CrossedBytes),
		math.Sqrt(v[features.Count(artifact.GlobalAtomic)] / total),
		math.Sqrt(v[features.Count(artifact.ImageAccess)] / total),
	}
}

var machineNames = [...]string{
	"native back end", "resident", "cores", "flops per byte", "link over memory", "staged over pinned",
	"host kernel time", "host memory bound", "host cache misses", "items per core",
	"device kernel time", "device link share", "device fixed share", "host over device",
}

// machineInputs describes the first CPU and the fastest other device, by the ratios of their rates
// and by the prior's terms. So the network runs once for any number of devices. The reference
// machine stands in for a kind that is missing.
func (p *Prior) machineInputs(v *features.Vector, devices []Device, e *estimate) [len(machineNames)]float64 {
	cpu, gpu := &reference[cpuClass], &reference[gpuClass]
	var host, device *terms
	for i := range devices {
		d, t := &devices[i], &e.devices[i]
		if d.Type == CPU && host == nil {
			cpu, host = d, t
		} else if d.Type != CPU && (device == nil || t.whole() < device.whole()) {
			gpu, device = d, t
		}
	}
	orReference := func(t *terms, d *Device) terms {
		if t == nil {
			return p.terms(v, d)
		}
		return *t
	}
	onHost, onDevice := orReference(host, cpu), orReference(device, gpu)
	if onHost.class != cpu.class() {
		driver := cpu.onDriver()
		cpu = &driver
	}
	hostRates := p.rates(cpu)
	linked := *gpu
	linked.HostMemory = false // or it would have no rates for its link
	linkRates := p.rates(&linked)
	flag := func(set bool) float64 {
		if set {
			return 1
		}
		return 0
	}
	return [...]float64{
		flag(onHost.class == nativeClass),
		flag(gpu.HostMemory),
		math.Log(cpu.units()),
		math.Log(hostRates.Flops / hostRates.Memory),
		math.Log(linkRates.Pinned / hostRates.Memory),
		math.Log(linkRates.Ordinary / linkRates.Pinned),

		math.Log(microsecond + onHost.kernel.whole()),
		onHost.memoryBound,
		p.missed(v, cpu),
		rise(v[features.WorkItems]/max(v[features.GroupSize], 4*fullLanes), 4*cpu.units()),

		math.Log(microsecond + onDevice.kernel.whole()),
		onDevice.link.whole() / onDevice.whole(),
		(onDevice.latency + onDevice.kernel.fixed) / onDevice.whole(),
		math.Log(onHost.whole() / onDevice.whole()),
	}
}
