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
	s := &suite{"scale", "stencil", "stir", "churn", "gather", "tally", 4, nil, 0}
	if o.HeldOut {
		s = &suite{"blend", "peak", "jumble", "divisor", "flip", "bins", 3, nil, 1 << 32}
	}
	for i := range 4 {
		if o.HeldOut {
			row, side, points := int64(896)<<i, []int64{112, 176, 288, 448}[i], int64(3072)<<i
			s.loops = append(s.loops,
				simulatedLoop{"wide", row, row * row, 4},
				simulatedLoop{"wave", side, side * side * side, 4},
				simulatedLoop{"spread", points, points, 16})
			continue
		}
		side, bodies := []int64{128, 192, 320, 512}[i], int64(2048)<<i
		s.loops = append(s.loops,
			simulatedLoop{"stencil", 1 << (19 + 2*i), 1 << (19 + 2*i), 4},
			simulatedLoop{"volume", side, side * side * side, 4},
			simulatedLoop{"bodies", bodies, bodies, 16})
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

func input(i int) uint32 { return uint32(i) * 2654435761 }

// counts reports whether the kernel's result is a few sums, which no next step could read.
func (c Case) counts() bool { return c.Kernel == "tally" || c.Kernel == "bins" }

// want returns the i-th word that the kernel makes of an x of inputs and a y of zeros.
func (c Case) want(i int) uint32 {
	v, last := input(i), c.Items-1
	at := func(j int) uint32 { return input(min(max(j, 0), last)) }
	switch c.Kernel {
	case "scale":
		return 3*v + 1
	case "stencil":
		return at(i-1024) + at(i-1) + at(i+1) + at(i+1024)
	case "stir":
		return stirred(v, 16)
	case "churn":
		return stirred(v, 64)
	case "gather":
		return input(i * 40503 & last)
	case "tally":
		return c.binned(i, 4, func(uint32) uint32 { return 1 })
	case "blend":
		return v ^ 0x5bd1e995
	case "peak":
		return max(at(i-32), v, at(i+32)) - uint32(i)
	case "jumble":
		for range 4 {
			v ^= v << 13
			v ^= v >> 17
			v ^= v << 5
		}
		return v
	case "divisor":
		a, b := v|1, uint32(i%4093+1)
		for b != 0 {
			a, b = b, a%b
		}
		return v + a
	case "flip":
		return input(i%256*(c.Items/256) + i/256)
	default:
		return c.binned(i, 8, func(v uint32) uint32 { return v & 7 })
	}
}

func stirred(v uint32, rounds int) uint32 {
	for range rounds {
		v = (v^v>>15)*0x2c1b3c6d + 0x9e3779b9
	}
	return v
}

// binned sums a function of the inputs whose top so many bits are bin.
func (c Case) binned(bin, top int, f func(uint32) uint32) (sum uint32) {
	for j := 0; j < c.Items && bin < 1<<top; j++ {
		if int(input(j)>>(32-top)) == bin {
			sum += f(input(j))
		}
	}
	return sum
}
