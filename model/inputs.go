package model

import (
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

// reference is the machine on which the prior's view of a launch is taken for the
// network. Because it is fixed, the network runs once for any number of devices,
// and a machine unlike those in training cannot push it outside what it has seen.
var reference = [...]Device{
	cpuClass: {Type: CPU, ComputeUnits: 16, ClockMHz: 2500, HostMemory: true},
	gpuClass: {Type: GPU, ComputeUnits: 128, ClockMHz: 2000},
}

// numInputs is the number of a network's inputs.
const numInputs = len(inputNames)

var inputNames = [...]string{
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

// InputName returns the name of the i-th of Prior.Inputs.
func InputName(i int) string { return inputNames[i] }

// Inputs returns what the network sees of a launch: the kernel's mix of
// operations, the logarithms of its sizes, and the prior's own terms.
func (p *Prior) Inputs(v *features.Vector, devices []Device) []float64 {
	seen := seenBy(devices, v)
	inputs := p.inputs(&seen)
	return inputs[:]
}

func (p *Prior) inputs(v *features.Vector) [numInputs]float64 {
	count := func(ops ...artifact.Operation) (n float64) {
		for _, op := range ops {
			n += v[features.Count(op)]
		}
		return n
	}
	total := 1 + v[features.Accesses]
	for op := range (artifact.Counts{}) {
		total += v[op]
	}
	// The root lets a rare and dear operation show beside a common and cheap one.
	share := func(ops ...artifact.Operation) float64 { return math.Sqrt(count(ops...) / total) }
	stored := v[features.StoreUniform] + v[features.StoreUnit] + v[features.StoreStrided] + v[features.StoreIrregular]
	accessed := 1e-9 + stored + v[features.LoadUniform] + v[features.LoadUnit] + v[features.LoadStrided] + v[features.LoadIrregular]
	returned := v[features.OutSplit] + v[features.OutWhole]
	moved := 1 + returned + v[features.InSplit] + v[features.InWhole]

	cpu := p.terms(v, &reference[cpuClass])
	gpu := p.terms(v, &reference[gpuClass])
	cpuTime := cpu.latency + cpu.kernel.whole()
	gpuTime := gpu.latency + gpu.kernel.whole() + gpu.link.whole()
	const microsecond = 1e-6

	return [numInputs]float64{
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
