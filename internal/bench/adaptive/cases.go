package adaptive

import (
	"fmt"
	"math/bits"
	"slices"
)

// A Memory is a kind of buffer.
type Memory string

// The kinds.
const (
	Ordinary Memory = "ordinary"
	Pinned   Memory = "pinned"
	Managed  Memory = "managed"
)

// A Case is a kernel at a size, on a kind of memory.
type Case struct {
	Kernel string `json:"kernel"`
	Items  int    `json:"items"`
	Memory Memory `json:"memory"`
}

func (c Case) String() string {
	power := bits.TrailingZeros(uint(c.Items))
	if odd := c.Items >> power; odd > 1 {
		return fmt.Sprintf("%s %d*2^%d %s", c.Kernel, odd, power, c.Memory)
	}
	return fmt.Sprintf("%s 2^%d %s", c.Kernel, power, c.Memory)
}

// A suite is the kernels, sizes and seeds of all the benchmarks. The runtime's rules
// are tuned on one. The other has the same plan, and is only for scoring them.
type suite struct {
	// The kernels, by what bounds them.
	memory, halos, link, arithmetic, gather, atomics string
	// quarters scales the sizes, which are otherwise powers of two.
	quarters int
	// loops are simulated, with seeds from seed on.
	loops []simulatedLoop
	seed  uint64
}

func (o *Options) suite() *suite {
	if o.HeldOut {
		return heldOutSuite()
	}
	s := &suite{memory: "scale", halos: "stencil", link: "stir", arithmetic: "churn", gather: "gather", atomics: "tally", quarters: 4}
	for i, side := range []int64{128, 192, 320, 512} {
		words, bodies := int64(1)<<(19+2*i), int64(2048)<<i
		s.loops = append(s.loops,
			simulatedLoop{"stencil", words, words, 4},
			simulatedLoop{"volume", side, side * side * side, 4},
			simulatedLoop{"bodies", bodies, bodies, 16})
	}
	return s
}

func heldOutSuite() *suite {
	s := &suite{memory: "mirror", halos: "trend", link: "parities", arithmetic: "tower", gather: "chase", atomics: "digits", quarters: 5, seed: 2 << 32}
	for i, side := range []int64{96, 160, 256, 416} {
		row, points := int64(1152)<<i, int64(2560)<<i
		s.loops = append(s.loops,
			simulatedLoop{"upwind", row, row * row, 4},
			simulatedLoop{"deep", side, side * side * side, 4},
			simulatedLoop{"farthest", points, points, 16})
	}
	return s
}

// group is the local size. Giving one spares a CPU driver from compiling for each split.
const group = 256

func (o *Options) items(power int) int {
	return max(1<<max(power-o.Shrink, 0), 4*group) / 4 * o.suite().quarters
}

// wrongCases are run from each wrong model.
func (o *Options) wrongCases() []Case {
	s, large := o.suite(), o.items(24)
	return []Case{
		{s.memory, large, Pinned}, {s.link, large, Ordinary}, {s.halos, large, Pinned}, {s.memory, large, Ordinary},
		{s.link, large, Pinned}, {s.arithmetic, o.items(21), Pinned}, {s.memory, o.items(19), Pinned}, {s.halos, o.items(19), Ordinary},
		{s.halos, large, Managed},
	}
}

// A loadCase is run beside so many spinning processes for each core.
type loadCase struct {
	subsetCase
	load float64
}

// loadCases returns launches whose oracle is a mix, and two managed loops. With a GPU
// of today those belong on it, so one has the CPU alone and only its cores to choose.
func (o *Options) loadCases() (cases []loadCase) {
	s := o.suite()
	for _, load := range []float64{1, 0.5, 2} {
		for _, kernel := range []string{s.memory, s.halos, s.link} {
			cases = append(cases, loadCase{subsetCase{Case{kernel, o.items(25), Pinned}, 2}, load})
		}
	}
	return slices.Insert(cases, 3,
		loadCase{subsetCase{Case{s.halos, o.items(24), Managed}, 2}, 1},
		loadCase{subsetCase{Case{s.link, o.items(21), Managed}, 1}, 0.5})
}

// A subsetCase is on the CPU alone, or with the GPU too.
type subsetCase struct {
	Case
	devices int
}

// subsetCases returns the cases, in an order of which any start is a fair sample.
func (o *Options) subsetCases() (cases []subsetCase) {
	s := o.suite()
	for _, step := range []int{0, 2, 1, 3} {
		for _, k := range []struct {
			name  string
			power int // of its largest size
		}{{s.memory, 21}, {s.halos, 21}, {s.link, 20}, {s.arithmetic, 17}, {s.gather, 19}, {s.atomics, 15}} {
			add := func(power int, memory Memory, devices int) {
				c := subsetCase{Case{k.name, o.items(max(power, 10)), memory}, devices}
				if !slices.Contains(cases, c) {
					cases = append(cases, c)
				}
			}
			stride := min(3, (k.power-10+2)/3)
			add(k.power-stride*step, Ordinary, 1)
			add(k.power-stride*step-1, Managed, 1)
			for _, memory := range []Memory{Ordinary, Pinned, Managed} {
				add(k.power-stride*step, memory, 2)
			}
		}
	}
	return cases
}
