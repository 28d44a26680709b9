package model

import (
	"math/rand/v2"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

var (
	serverCPU  = Device{Type: CPU, ComputeUnits: 16, ClockMHz: 2500, HostMemory: true}
	nativeCPU  = Device{Type: CPU, ComputeUnits: 16, ClockMHz: 2000, Lanes: 16, HostMemory: true}
	serverGPU  = Device{Type: GPU, ComputeUnits: 132, ClockMHz: 1980}
	laptopCPU  = Device{Type: CPU, ComputeUnits: 8, ClockMHz: 3000, HostMemory: true}
	integrated = Device{Type: GPU, ComputeUnits: 12, ClockMHz: 2000, HostMemory: true}
	server     = []Device{serverCPU, serverGPU}
)

// streaming returns the features of a kernel that reads two floats, does some
// arithmetic and writes one float.
func streaming(items, flops float64, memory features.Memory) *features.Vector {
	var v features.Vector
	v[features.Count(artifact.FloatOp)] = flops
	v[features.Count(artifact.Int32Op)] = 1
	if flops > 16 {
		v[features.Count(artifact.LoopIteration)] = flops / 4
		v[features.InLoops] = 0.99
	}
	v[features.LoadUnit], v[features.StoreUnit], v[features.Accesses] = 8, 4, 3
	v[features.WorkItems], v[features.Width], v[features.Slabs] = items, items, items
	v[features.Dimensions], v[features.GroupSize], v[features.Transfers] = 1, 1, 3
	v[features.InSplit], v[features.OutSplit], v[features.Footprint] = 8*items, 4*items, 12*items
	v[features.NativeRow], v[features.NativeVectors] = items, 2
	v[features.Native(artifact.VectorFloat)] = flops / 2 // fused
	v[features.Native(artifact.VectorLoad)], v[features.Native(artifact.VectorStore)] = 2, 1
	if memory == features.Pinned {
		v[features.PinnedIn], v[features.PinnedOut] = 1, 1
	}
	return &v
}

// randomLaunch returns features that no kernel need have, from 0 to 1e18.
func randomLaunch(random *rand.Rand) *features.Vector {
	var v features.Vector
	for f := range v {
		v[f] = []float64{0, 0, 1, random.Float64(), 1e3 * random.Float64(), 1e9 * random.Float64(), 1e18}[random.IntN(7)]
	}
	return &v
}
