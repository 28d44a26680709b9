// Package synthetic generates kernels that fill the space between the benchmark
// programs. They compute nothing of use, and serve for training only.
//
// A kernel reads up to four inputs, each in its own pattern, into a value v in
// [0, 1]; iterates some chains of arithmetic that depend on v; and stores the
// result. Every step of a chain is a contraction of [0, 1], and branches test only
// integers, so that devices agree up to rounding and nothing overflows or underflows.
package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/hpart/hpart/internal/training/workload"
)

// Family is the family of all generated kernels.
const Family = "synthetic"

const (
	groupSize = 64
	narrowest = 128 // of two-dimensional ranges
	tileSide  = 8   // of a square work-group
	// maxBytes and maxSteps bound the data and arithmetic of the largest launch.
	maxBytes = 192 << 20
	maxSteps = 4e10
)

// sizes places a kernel's sizes between its smallest and its largest, on a logarithmic
// scale. Most are large, since only there do devices share.
var sizes = []float64{0, 0.4, 0.65, 0.85, 1}

// Generate returns the kernel with the given index in the seed's sequence.
func Generate(seed uint64, index int) (*workload.Workload, error) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(index)))}
	g.real = pick(g, "float", "float", "float", "float", "float4", "float2", "double")
	g.planar = g.chance(0.35)
	g.grouped = g.chance(0.25)
	g.tiled = g.planar && (g.grouped || g.chance(0.2))
	if g.width = narrowest; g.planar {
		g.width *= pick(g, 1, 4, 16)
	}

	g.readInputs()
	if g.grouped {
		g.exchange()
	}
	g.compute()
	g.writeOutputs()

	w, err := workload.Parse(fmt.Sprintf("synthetic_%d_%03d", seed, index), []byte(g.workload()))
	if err != nil {
		return nil, err
	}
	w.Code.Source = g.source()
	return w, nil
}

// A generator accumulates one kernel.
type generator struct {
	*rand.Rand
	real    string // the type of the data
	planar  bool   // the range has two dimensions
	grouped bool   // the kernel uses local memory
	tiled   bool   // its work-groups are square
	width   int    // of a two-dimensional range; sizes are multiples of tileSide rows

	params, args, body []string
	// bytes and steps are the data and the rough amount of arithmetic of a work-item.
	bytes, steps float64
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(p float64) bool { return g.Float64() < p }

// spread draws from low to high, evenly on a logarithmic scale.
func (g *generator) spread(low, high float64) int {
	return int(math.Round(low * math.Pow(high/low, g.Float64())))
}

func (g *generator) line(format string, args ...any) {
	g.body = append(g.body, fmt.Sprintf(format, args...))
}

func (g *generator) param(declaration, name, formula string) {
	g.params = append(g.params, declaration+name)
	g.args = append(g.args, name+" = "+formula)
}

func (g *generator) scalar(name string, value int) { g.param("int ", name, fmt.Sprint(value)) }

func (g *generator) realBytes() float64 {
	return map[string]float64{"float": 4, "float2": 8, "float4": 16, "double": 8}[g.real]
}

func (g *generator) source() string {
	var b strings.Builder
	if g.real == "double" {
		b.WriteString("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n")
	}
	index := "get_global_id(0)"
	if g.planar {
		index = fmt.Sprintf("get_global_id(1) * %d + get_global_id(0)", g.width)
	}
	fmt.Fprintf(&b, "typedef %s real;\n__kernel void synthetic(%s)\n{\n\tint i = %s;\n\t%s\n}\n",
		g.real, strings.Join(g.params, ", "), index, strings.Join(g.body, "\n\t"))
	return b.String()
}

func (g *generator) workload() string {
	least := tileSide * g.width
	largest := max(min(maxBytes/g.bytes, maxSteps/g.steps)/float64(g.spread(1, 4)), float64(least))
	smallest := min(float64(g.spread(1024, 8192)), largest)
	var list []string
	for _, place := range sizes {
		n := smallest * math.Pow(largest/smallest, place)
		list = append(list, fmt.Sprint(max(int(n)/least, 1)*least))
	}
	// A CPU's driver compiles a kernel again for each local size that the runtime
	// chooses, so most kernels name one.
	global, local := "n", ""
	switch {
	case g.tiled:
		local = fmt.Sprintf("%d, %[1]d", tileSide)
	case g.grouped:
		local = fmt.Sprint(groupSize)
	case g.planar && g.chance(0.7):
		local = "128, 1"
	case !g.planar && (g.steps > 100 || g.chance(0.7)):
		local = "256"
	}
	if g.planar {
		global = fmt.Sprintf("%d, n / %[1]d", g.width)
	}
	text := fmt.Sprintf("family = %s\nsizes = %s\ntolerance = 0.01\nglobal = %s\n", Family, strings.Join(list, ", "), global)
	if local != "" {
		text += "local = " + local + "\n"
	}
	return text + "[args]\n" + strings.Join(g.args, "\n") + "\n"
}
