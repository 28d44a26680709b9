package adaptive

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/simulate"
)

// A topology is GPUs in groups, each group behind one PCIe switch.
type topology struct {
	name string
	// fast says that a group also has a switch of its own, as with NVLink.
	fast bool
	// viaHost says that GPUs cannot copy to each other.
	viaHost bool
	// slow is the relative speed of every second group.
	slow float64
}

var topologies = []topology{
	{name: "switches", slow: 1},
	{name: "islands", fast: true, slow: 1},
	{name: "through the host", viaHost: true, slow: 1},
	{name: "two generations", fast: true, slow: 0.5},
}

const (
	simulatedSteps = 20_000
	// simulatedNoise is the spread of every time, and simulatedError that of each rate
	// that the runtime is told.
	simulatedNoise, simulatedError = 0.03, 0.2
)

func groupSize(gpus int) int { return min(gpus/2, 4) }

// platform returns the machine, with each rate multiplied by a call of wrong.
func (t *topology) platform(gpus int, wrong func() float64) (*cost.Platform, error) {
	var b strings.Builder
	fmt.Fprintln(&b, "hpart platform 1")
	fmt.Fprintf(&b, "channel pcie overhead %.3fus bandwidth %.3fGB/s\n", 12*wrong(), 12*wrong())
	fmt.Fprintf(&b, "channel fast overhead %.3fus bandwidth %.3fGB/s\n", 4*wrong(), 100*wrong())
	size, via := groupSize(gpus), ""
	if t.viaHost {
		via = " via host"
	}
	for g := range gpus / size {
		scale := math.Pow(t.slow, float64(g%2))
		members := fmt.Sprintf("gpu[%d..%d]", g*size, (g+1)*size-1)
		fmt.Fprintf(&b, "device %s speed %.3fTop/s memory %.3fGB/s launch 8us%s\n", members, 10*wrong()*scale, 800*wrong()*scale, via)
		fmt.Fprintf(&b, "switch s%d\nlink host s%[1]d pcie\n", g)
		if t.fast {
			fmt.Fprintf(&b, "link s%d %s fast\n", g, members)
		} else {
			fmt.Fprintf(&b, "link s%d %s pcie\n", g, members)
		}
	}
	return cost.ParsePlatform(t.name, []byte(b.String()))
}

// classes returns one set for each way to take so many GPUs from each group, but for
// the order of like groups. Every other set is as fast as one of these.
func (t *topology) classes(gpus int) (sets [][]int) {
	size := groupSize(gpus)
	like := 1
	if t.slow != 1 {
		like = 2
	}
	var grow func(counts, set []int)
	grow = func(counts, set []int) {
		g, most := len(counts), size
		if g == gpus/size {
			if len(set) > 0 {
				sets = append(sets, slices.Clone(set))
			}
			return
		}
		if g >= like {
			most = counts[g-like]
		}
		for n := range most + 1 {
			grow(append(counts, n), set)
			set = append(set, g*size+n)
		}
	}
	grow(nil, nil)
	return sets
}

func classOf(set []int, gpus int) string {
	counts := make([]int, gpus/groupSize(gpus))
	for _, d := range set {
		counts[d/groupSize(gpus)]++
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(counts), "[]"), " ", "+")
}

// A simulatedLoop is a kernel with its argument n, its work-items and their bytes in each buffer.
type simulatedLoop struct {
	kernel         string
	n, items, size int64
}

// Simulate runs the heuristics on simulated machines with so many GPUs, each 4 or a
// larger multiple of 4.
func Simulate(ctx context.Context, o Options, gpus ...int) (choices []Choice, err error) {
	s := o.suite()
	for _, n := range gpus {
		for _, t := range topologies {
			for _, loop := range s.loops {
				choice, err := t.simulate(n, loop, s.seed+uint64(1000*n+len(choices)))
				err = cmp.Or(err, ctx.Err())
				if err != nil {
					return choices, err
				}
				choices = append(choices, choice)
			}
		}
	}
	return choices, nil
}

func (t *topology) simulate(gpus int, s simulatedLoop, seed uint64) (choice Choice, err error) {
	choice = Choice{Name: fmt.Sprintf("%s %d on %d GPUs, %s", s.kernel, s.n, gpus, t.name), Picks: map[string]Pick{}}
	program, err := compiled()
	if err != nil {
		return choice, err
	}
	buffer := region.Arg{Size: s.items * s.size}
	loop := simulate.Loop{Kernel: program.Kernel(s.kernel), Noise: simulatedNoise, Seed: seed, Launch: &region.Launch{
		Dims: 1, Global: [3]int64{s.items, 1, 1}, Local: [3]int64{8, 1, 1},
		Args: []region.Arg{{Data: binary.LittleEndian.AppendUint32(nil, uint32(s.n))}, buffer, buffer},
	}}
	var all []int
	for d := range gpus {
		all = append(all, d)
		loop.Devices = append(loop.Devices, fmt.Sprint("gpu", d))
	}
	random := rand.New(rand.NewPCG(seed, 2))
	loop.Actual, err = t.platform(gpus, func() float64 { return 1 })
	if err != nil {
		return choice, err
	}
	loop.Believed, err = t.platform(gpus, func() float64 { return math.Exp(simulatedError * random.NormFloat64()) })
	if err != nil {
		return choice, err
	}
	timed := func(set []int) Set {
		seconds, failure := loop.Seconds(set)
		err = cmp.Or(err, failure)
		return Set{classOf(set, gpus), seconds}
	}
	for _, set := range t.classes(gpus) {
		choice.Sets = append(choice.Sets, timed(set))
	}
	choice.Picks[allDevices], choice.Picks[gpuOnly] = Pick{Set: timed(all)}, Pick{Set: timed(all[:1])}
	for _, a := range heuristics {
		outcome, failure := loop.Run(a, simulatedSteps)
		if failure != nil {
			return choice, failure
		}
		choice.Picks[string(a)] = Pick{Set: timed(outcome.Devices), Spent: outcome.Seconds / simulatedSteps}
	}
	return choice, err
}
