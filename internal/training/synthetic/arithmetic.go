package synthetic

import (
	"fmt"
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

// compute leaves in x the result of the kernel's arithmetic on v.
func (g *generator) compute() {
	if g.chance(0.3) {
		g.line("real x = v;")
		return
	}
	chains := pick(g, 1, 1, 2, 4)
	body, cost := g.chainSteps(chains)

	g.line("real a = 0.5f * v, b = 0.5f - 0.25f * v;")
	g.line("uint seed = i * 0x9e3779b9u;")
	if strings.Contains(strings.Join(body, ""), "table") {
		g.line("uint table[8] = {0};")
	}
	for c := range chains {
		g.line("real x%d = v * %.2ff; uint h%[1]d = seed + %[1]d;", c, 1/float64(c+1))
	}
	trips := 1
	if g.chance(0.55) {
		trips = g.spread(2, 3000*narrowest/float64(g.width)) // the smallest launch must be quick
		g.scalar("trips", trips)
		g.line("for (int t = 0; t < %s; t++)", pick(g, "trips", "trips", "trips", "trips * (int)(seed >> 29) / 4"))
	}
	g.line("{")
	for _, statement := range body {
		g.line("\t%s", statement)
	}
	g.line("}")
	g.line("real x = 0.0f;")
	for c := range chains {
		g.line("x += x%d + (h%[1]d >> 24) * 0x1p-8f;", c)
	}
	g.steps += float64(trips) * cost * g.realBytes() / 4
}

// chainSteps draws statements from a mix of two kinds, and returns their cost.
func (g *generator) chainSteps(chains int) (body []string, cost float64) {
	kinds := [][]step{plainSteps, plainSteps, plainSteps, plainSteps, divideSteps,
		specialSteps, specialSteps, integerSteps, integerSteps, slowIntegerSteps}
	if g.real != "double" {
		kinds = append(kinds, nativeSteps)
	}
	major, minor := pick(g, kinds...), pick(g, kinds...)
	branches := g.chance(0.25)
	// The cap on cost keeps builds short: drivers inline special functions.
	for k, count := 0, g.spread(2, 64); k < count && cost < 120; k++ {
		s := pick(g, pick(g, major, major, minor)...)
		text := strings.NewReplacer("X", fmt.Sprint("x", k%chains), "H", fmt.Sprint("h", k%chains)).Replace(s.text)
		if branches && g.chance(0.4) {
			text = fmt.Sprintf("if (h%d & %#xu) %s", k%chains, 1<<(16+g.IntN(16)), text)
		}
		body = append(body, text)
		cost += s.cost
	}
	return body, cost
}
