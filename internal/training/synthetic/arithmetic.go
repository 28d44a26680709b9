package synthetic

import (
	"fmt"
	"math"
	"strings"
)

// A step is one statement of a chain. In its text, X stands for the chain's
// floating-point state and H for its integer one; a and b are in [0, 0.5].
type step struct {
	text string
	cost float64 // rough, for bounding sizes
}

var (
	plainSteps = []step{
		{"X = X * a + b;", 1},
		{"X = (X * X * 0.5f + b) * a + b;", 3},
		{"X = fmax(X * a, b) + 0.125f;", 2},
	}
	divideSteps = []step{
		{"X = b / (X + 1.0f);", 8},
		{"X = sqrt(X * a + b);", 8},
		{"X = b * rsqrt(X + 1.0f);", 6},
	}
	specialSteps = []step{
		{"X = b * exp(-X);", 16},
		{"X = a * log(X + 1.0f) + b;", 20},
		{"X = a * sin(X) + b;", 24},
		{"X = a * atan(X) + b;", 24},
		{"X = b * pow(X + 1.0f, a);", 60},
	}
	nativeSteps = []step{
		{"X = b * native_exp(-X);", 6},
		{"X = a * native_cos(X) + b;", 6},
	}
	integerSteps = []step{
		{"H = (H ^ (H >> 15)) * 0x2c1b3c6du;", 3},
		{"H = rotate(H, 7u) + (H ^ seed);", 3},
		{"H += (uint)(((ulong)H * 0xd2511f53u) >> 29);", 4},
	}
	slowIntegerSteps = []step{
		{"H = H * 69069u + H % (seed | 5u);", 16},
		{"H = H * 69069u + table[H >> 29]++;", 6},
	}
)

// compute passes v through some stages of arithmetic, each of which leaves it in [0, 1].
func (g *generator) compute() {
	stages := pick(g, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 3, 6)
	for k := range stages {
		name := fmt.Sprint("stage", k)
		trips := 1
		if g.chance(0.55) {
			trips = g.spread(2, 3000*narrowest/float64(g.width*stages)) // the smallest launch must be quick
		}
		before := len(g.body)
		pick(g, g.chains, g.chains, g.chains, g.chains, g.window)(trips, maxStageCost/math.Sqrt(float64(stages)))
		stage := strings.Join(g.body[before:], "\n\t")
		g.body = g.body[:before]

		g.scalar(name+"_trips", trips)
		if g.chance(0.15) {
			g.line("if (%s)", pick(g, "seed & 0x10000u", "i & 0x100", name+"_trips > 0"))
		}
		if g.chance(0.5) {
			g.declare("real %s(real v, uint seed, int trips)\n{\n\t%s\n\treturn v;\n}", name, stage)
			g.line("v = %s(v, seed, %[1]s_trips);", name)
		} else {
			g.line("{\n\tint trips = %s_trips;\n\t%s\n\t}", name, stage)
		}
	}
}

// maxStageCost keeps builds short: drivers inline special functions.
const maxStageCost = 120

// loop opens a block that runs about trips times: as often for every work-item, or not.
func (g *generator) loop(trips int) {
	if trips == 1 {
		g.line("{")
		return
	}
	switch g.IntN(8) {
	case 0, 1:
		g.line("for (int t = 0; t < trips * (int)(seed >> 29) / 4; t++) {")
	case 2:
		g.line("for (uint t = 0, luck = seed; t < 2 * trips; t++) {")
		g.line("\tluck = luck * 69069u + 1;")
		g.line("\tif (luck < 0xffffffffu / trips) break;")
	default:
		g.line("for (int t = 0; t < trips; t++) {")
	}
}

// chains runs some independent chains of steps, and leaves their mean in v.
func (g *generator) chains(trips int, maxCost float64) {
	chains := pick(g, 1, 1, 2, 4)
	body, cost := g.chainSteps(chains, maxCost)
	g.line("real a = 0.5f * v, b = 0.5f - 0.25f * v;")
	if strings.Contains(strings.Join(body, ""), "table") {
		g.line("uint table[8] = {0};")
	}
	for c := range chains {
		g.line("real x%d = v * %.2ff; uint h%[1]d = seed + %[1]d;", c, 1/float64(c+1))
	}
	g.loop(trips)
	for _, statement := range body {
		g.line("\t%s", statement)
	}
	g.line("}")
	g.line("v = 0.0f;")
	for c := range chains {
		g.line("v += (x%d + (h%[1]d >> 24) * 0x1p-8f) * %.3ff;", c, 0.5/float64(chains))
	}
	g.steps += float64(trips) * cost * g.realBytes() / 4
}

// window relaxes a private array, in order or at places that differ between work-items.
func (g *generator) window(trips int, _ float64) {
	length := pick(g, 4, 8, 16, 32, 64)
	g.line("real window[%d];", length)
	g.line("uint h = seed;")
	g.line("for (int k = 0; k < %d; k++) window[k] = v * (k * (1.0f / %[1]d));", length)
	g.loop(trips)
	cost := 6.0
	if g.chance(0.5) {
		g.line("\tfor (int k = 1; k < %d; k++) window[k] = 0.4f * (window[k] + window[k - 1]) + 0.2f * v;", length)
		cost *= float64(length)
	} else {
		g.line("\th = h * 69069u + 1;")
		g.line("\twindow[h >> 8 & %d] = 0.5f * (window[h >> 20 & %[1]d] + v);", length-1)
	}
	g.line("}")
	g.line("v = 0.5f * (window[%d] + window[h >> 16 & %[1]d]);", length-1)
	g.steps += (float64(trips)*cost + float64(length)) * g.realBytes() / 4
}

// chainSteps draws statements from a mix of two kinds, and returns their cost.
func (g *generator) chainSteps(chains int, maxCost float64) (body []string, cost float64) {
	kinds := [][]step{plainSteps, plainSteps, plainSteps, plainSteps, divideSteps,
		specialSteps, specialSteps, integerSteps, integerSteps, slowIntegerSteps}
	if g.real != "double" {
		kinds = append(kinds, nativeSteps)
	}
	major, minor := pick(g, kinds...), pick(g, kinds...)
	branches := g.chance(0.25)
	for k, count := 0, g.spread(2, 64); k < count && cost < maxCost; k++ {
		s := pick(g, pick(g, major, major, minor)...)
		text := strings.NewReplacer("X", fmt.Sprint("x", k%chains), "H", fmt.Sprint("h", k%chains)).Replace(s.text)
		if branches && g.chance(0.4) {
			text = g.branch(fmt.Sprint("h", k%chains), text, fmt.Sprint("x", k%chains))
		}
		body = append(body, text)
		cost += s.cost
	}
	return body, cost
}

// branch puts a statement under a condition on an integer, at times with others for the variable x beside it.
func (g *generator) branch(integer, statement, x string) string {
	if g.chance(0.25) {
		return fmt.Sprintf("switch (%s >> 30) { case 0: %s break; case 1: %s = b; break; default: %[3]s = %[3]s * a + b; }", integer, statement, x)
	}
	return fmt.Sprintf("if (%s & %#xu) %s", integer, 1<<(16+g.IntN(16)), statement)
}

// exchange averages v with other work-items', through local memory.
func (g *generator) exchange() {
	rounds := g.spread(1, 32)
	g.scalar("rounds", rounds)
	g.line("__local real shared[%d];", groupSize)
	g.line("for (int r = 0; r < rounds; r++) {")
	g.line("\tshared[lid] = v;")
	g.line("\t%s", barrier)
	reads := pick(g, 1, 1, 2, 4, 8)
	for k := range reads {
		g.line("\tv = 0.75f * v + 0.25f * shared[(lid + r + %d) & %d];", k+1, groupSize-1)
	}
	g.line("\t%s", barrier)
	g.line("}")
	g.steps += float64(rounds * (4 + 2*reads))
}
