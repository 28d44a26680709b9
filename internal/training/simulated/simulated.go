// Package simulated makes up sweeps for tests. Its times come from a formula, not
// from a machine. The formula is unlike the model's prior in its constants and its
// shape, so that a test can tell whether training learns.
package simulated

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

var machine = sweepfile.Machine{CPU: "simulated", Cores: 8, OS: "simulated", Devices: []sweepfile.Device{
	{Identity: model.Identity{Name: "simulated CPU"}, Device: model.Device{Type: model.CPU, ComputeUnits: 8, ClockMHz: 3000, HostMemory: true}},
	{Identity: model.Identity{Name: "simulated GPU"}, Device: model.Device{Type: model.GPU, ComputeUnits: 40, ClockMHz: 1500}},
}}

// Sweep returns ten launches of each of some programs in each family, and their
// features. The family "synthetic" is marked as such.
func Sweep(seed uint64, programs int, families ...string) (rows []sweepfile.Row, vectors []features.Vector) {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, family := range families {
		for p := range programs {
			kernel := randomKernel(random)
			for size := int64(1 << 12); size <= 1<<24; size <<= 3 {
				for _, memory := range []sweepfile.Memory{sweepfile.Ordinary, sweepfile.Pinned} {
					v := launch(kernel, float64(size), memory)
					vectors = append(vectors, v)
					rows = append(rows, sweepfile.Row{
						Machine: machine, Program: fmt.Sprint(family, p), Family: family, Synthetic: family == "synthetic",
						Size: size, Memory: memory, Global: []int64{size}, Points: points(&v, random),
					})
				}
			}
		}
	}
	return rows, vectors
}

func randomKernel(random *rand.Rand) features.Vector {
	var v features.Vector
	work := math.Exp(7 * random.Float64())
	v[features.Count(artifact.FloatOp)] = work
	v[features.Count(artifact.Int32Op)] = work * random.Float64()
	v[features.Count(artifact.DivergentBranch)] = work * 0.1 * float64(random.IntN(2))
	v[features.LoadUnit] = float64(4 + 4*random.IntN(8))
	v[features.StoreUnit] = float64(4 + 4*random.IntN(3))
	v[features.Accesses] = (v[features.LoadUnit] + v[features.StoreUnit]) / 4
	v[features.Dimensions] = 1
	v[features.GroupSize] = 1
	v[features.Transfers] = 2
	return v
}

func launch(v features.Vector, items float64, memory sweepfile.Memory) features.Vector {
	v[features.WorkItems] = items
	v[features.Width] = items
	v[features.Slabs] = items
	v[features.InSplit] = items * v[features.LoadUnit]
	v[features.OutSplit] = items * v[features.StoreUnit]
	v[features.Footprint] = v[features.InSplit] + v[features.OutSplit]
	if memory == sweepfile.Pinned {
		v[features.PinnedIn] = 1
		v[features.PinnedOut] = 1
	}
	return v
}

func points(v *features.Vector, random *rand.Rand) []sweepfile.Point {
	var all []sweepfile.Point
	for percent := 0; percent <= 100; percent += 10 {
		s := float64(percent) / 100
		p := sweepfile.Point{Split: []int{100 - percent, percent}, Devices: []sweepfile.Use{{Share: 1 - s}, {Share: s}}}
		for range 4 {
			p.Seconds = append(p.Seconds, seconds(v, s)*math.Exp(0.02*random.NormFloat64()))
		}
		all = append(all, p)
	}
	return all
}

// seconds is the time of a launch when the GPU has share s.
func seconds(v *features.Vector, s float64) float64 {
	operations := v[features.WorkItems] * (v[features.Count(artifact.FloatOp)] + v[features.Count(artifact.Int32Op)])
	cpuRate := 400e9
	if v[features.Count(artifact.DivergentBranch)] > 0 {
		cpuRate /= 6
	}
	bytes := v[features.Footprint]
	cpu := 12e-6 + (1-s)*max(operations/cpuRate, bytes/20e9)
	gpu := 90e-6 + s*(operations/3e12+bytes/(5e9+7e9*v[features.PinnedIn]))
	switch s {
	case 0:
		return cpu
	case 1:
		return gpu
	}
	return 25e-6 + max(cpu+0.3*(1-v[features.PinnedIn])*min(cpu, gpu), gpu)
}

// AddTactics times the GPU of each launch by two more paths. Mapping saves two thirds on pinned
// memory and doubles the time on ordinary memory. The copy engine changes nothing, but is noisy.
func AddTactics(seed uint64, rows []sweepfile.Row) {
	random := rand.New(rand.NewPCG(seed, 1))
	for i := range rows {
		row := &rows[i]
		alone := row.Points[len(row.Points)-1]
		add := func(tactic model.Tactic, factor float64) {
			varied := alone
			varied.Tactic = tactic
			varied.Seconds = []float64{factor * alone.Median()}
			row.Varied = append(row.Varied, varied)
		}
		add(model.ByCopyEngine, math.Exp(0.2*random.NormFloat64()))
		add(model.ByMapping, map[sweepfile.Memory]float64{sweepfile.Ordinary: 2, sweepfile.Pinned: 1.0 / 3}[row.Memory])
	}
}
