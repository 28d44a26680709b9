// Package synthetic generates kernels that fill the space between the benchmark
// programs. They compute nothing of use, and serve for training only.
//
// A kernel reads up to four inputs, each in its own pattern, into a value v in
// [0, 1]; passes v through up to six stages of arithmetic, inline or in helpers; and
// stores it. Every step of a chain is a contraction of [0, 1], and branches test only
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
	// maxImageSide is what every device with images supports.
	maxImageSide = 8192

	barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
)

// sizes has the stretches in which a kernel's sizes lie, between the least and the most on a
// logarithmic scale. They differ between kernels, so that all sizes are seen.
var sizes = [][2]float64{{0, 0.2}, {0.3, 0.55}, {0.6, 0.85}, {1, 1}}

// Generate returns the kernel with the given index in the seed's sequence.
func Generate(seed uint64, index int) (*workload.Workload, error) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(index))), width: narrowest, maxItems: math.Inf(1)}
	g.real = pick(g, "float", "float", "float", "float", "float4", "float2", "double")
	g.planar = g.chance(0.35)
	g.grouped = g.chance(0.25)
	g.tiled = g.planar && (g.grouped || g.chance(0.2))
	if g.planar {
		g.width *= pick(g, 1, 4, 16)
	}

	g.line("uint seed = i * 0x9e3779b9u;")
	if g.grouped {
		g.line("int lid = get_local_id(1) * get_local_size(0) + get_local_id(0);")
	}
	g.readInputs()
	if g.grouped && g.chance(0.7) {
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

	declarations, params, args, body []string
	// bytes and steps are the data and the rough amount of arithmetic of a work-item.
	bytes, steps float64
	// maxItems is the most work-items that the kernel's images allow.
	maxItems float64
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

// declare adds to what stands before the kernel.
func (g *generator) declare(format string, args ...any) {
	g.declarations = append(g.declarations, fmt.Sprintf(format, args...)+"\n")
}

// record adds a parameter with a struct for each work-item, and returns how many fields that has.
func (g *generator) record(name, qualifiers, contents string) int {
	fields := make([]string, g.spread(2, 12))
	for k := range fields {
		fields[k] = fmt.Sprint("field", k)
	}
	g.declare("typedef struct { real %s; } %s_record;", strings.Join(fields, ", "), name)
	g.param(qualifiers+name+"_record *", name, contents)
	g.bytes += float64(len(fields)) * g.realBytes()
	return len(fields)
}

// An imageFormat is a workload's function for an image, and the bytes of a pixel.
type imageFormat struct {
	function string
	bytes    float64
}

var (
	floatImage     = imageFormat{"float_image", 4}
	rgba8Image     = imageFormat{"rgba8_image", 4}
	rgbaFloatImage = imageFormat{"rgba_float_image", 16}
)

// image adds a parameter with a pixel for each work-item, and returns the place of that pixel.
func (g *generator) image(access, name string, format imageFormat) string {
	width := g.width
	pixel := "(int2)(get_global_id(0), get_global_id(1))"
	if !g.planar {
		width = tileSide * narrowest // which divides every size
		pixel = fmt.Sprintf("(int2)(i %% %d, i / %[1]d)", width)
	}
	g.param(access+" image2d_t ", name, fmt.Sprintf("%s(%d, n / %[2]d)", format.function, width))
	g.bytes += format.bytes
	g.maxItems = float64(width * maxImageSide)
	return pixel
}

// meanOfLanes returns v as one float.
func (g *generator) meanOfLanes() string {
	switch g.real {
	case "float2":
		return "0.5f * (v.x + v.y)"
	case "float4":
		return "dot(v, (float4)(0.25f))"
	}
	return "(float)v"
}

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
	fmt.Fprintf(&b, "typedef %s real;\n%s__kernel void synthetic(%s)\n{\n\tint i = %s;\n\t%s\n}\n",
		g.real, strings.Join(g.declarations, ""), strings.Join(g.params, ", "), index, strings.Join(g.body, "\n\t"))
	return b.String()
}

func (g *generator) workload() string {
	least := tileSide * g.width
	largest := max(min(maxBytes/g.bytes, maxSteps/g.steps, g.maxItems)/float64(g.spread(1, 8)), float64(least))
	smallest := min(float64(g.spread(1024, 8192)), largest)
	var list []string
	for _, stretch := range sizes {
		place := stretch[0] + g.Float64()*(stretch[1]-stretch[0])
		n := smallest * math.Pow(largest/smallest, place)
		list = append(list, fmt.Sprint(max(int(n)/least, 1)*least))
	}
	// A CPU's driver compiles a kernel again for each local size that the runtime
	// chooses, so most kernels name one.
	global := "n"
	local := ""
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
