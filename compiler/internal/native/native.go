// Package native turns kernels into C that runs many work-items at once in a
// processor's vectors. internal/abi says how the runtime builds and calls it.
package native

import (
	"cmp"
	"embed"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/cgen"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/lower"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
	"github.com/hpart/hpart/compiler/internal/native/widen"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

//go:embed prelude/*.h
var prelude embed.FS

// Output is the native code of a program.
type Output struct {
	// Kernels is in the order of the program's.
	Kernels []*artifact.Native
	Headers map[string]string
	// Uniform has the conditions on which all work-items of a group always agree.
	Uniform map[types.Expr]bool
}

// A result is one kernel's part of the Output.
type result struct {
	native  *artifact.Native
	headers map[string]string
	uniform map[types.Expr]bool
	dumped  string
}

// A generation is the state that the passes hand on for one kernel.
type generation struct {
	cgen.Plan
	result
	source *source
	kernel *types.Func

	hints   lower.Hints
	lowered *lower.Result
	live    []bool
}

// passes run in order, until one refuses the kernel.
var passes = [...]struct {
	name string
	run  func(*generation)
}{
	{"lower", (*generation).lower},
	{"uniformity", (*generation).findUniformity},
	{"reshape", (*generation).reshape},
	{"reuse", (*generation).reuse},
	{"interior", (*generation).copyInterior},
	{"join", onEachPlan(func(p *cgen.Plan) { widen.Join(p.Func, p.Shapes) })},
	{"widen", (*generation).widen},
	{"schedule", onEachPlan((*cgen.Plan).Schedule)},
	{"barriers", func(g *generation) { g.Cut() }},
	{"c", (*generation).print},
}

// plans returns the kernel's plan, and its interior's if it has one.
func (g *generation) plans() []*cgen.Plan {
	if g.Interior == nil {
		return []*cgen.Plan{&g.Plan}
	}
	return []*cgen.Plan{&g.Plan, g.Interior}
}

func onEachPlan(pass func(*cgen.Plan)) func(*generation) {
	return func(g *generation) {
		for _, plan := range g.plans() {
			pass(plan)
		}
	}
}

// Passes returns the names of the passes, in order.
func Passes() (names []string) {
	for _, pass := range passes {
		names = append(names, pass.name)
	}
	return names
}

// A Dump asks for every kernel as it is after the pass of that name.
type Dump struct {
	Pass string
	To   io.Writer
}

// Generate makes the C of each kernel, or says why it cannot. It works on several kernels at once.
func Generate(program *types.Program, tokens []token.Token, files *token.Files, dump Dump) *Output {
	text := newSource(tokens, files)
	results := make([]result, len(program.Kernels))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, kernel := range program.Kernels {
		workers.Go(func() error {
			results[i] = generate(program, kernel, text, dump.Pass)
			return nil
		})
	}
	_ = workers.Wait() // none fails
	out := &Output{Headers: map[string]string{}, Uniform: map[types.Expr]bool{}}
	for _, r := range results {
		out.Kernels = append(out.Kernels, r.native)
		maps.Copy(out.Headers, r.headers)
		for cond, agreed := range r.uniform {
			before, seen := out.Uniform[cond]
			out.Uniform[cond] = agreed && (before || !seen)
		}
		if dump.To != nil {
			_, _ = io.WriteString(dump.To, r.dumped) // the caller's writer keeps its own error
		}
	}
	return out
}

func generate(program *types.Program, kernel *types.Func, text *source, dumpAfter string) result {
	g := &generation{source: text, kernel: kernel}
	g.result = result{native: new(artifact.Native), headers: map[string]string{}, uniform: map[types.Expr]bool{}}
	if program.Uses&types.UsesWideTypes != 0 {
		g.native.Refusal = &artifact.Note{Pos: text.Position(kernel.Def.NameTok), Message: "the file uses a type whose size differs between compilers"}
	}
	for _, pass := range passes {
		if g.native.Refusal == nil {
			g.run(pass.name, pass.run)
		}
		if pass.name == dumpAfter {
			g.dumped = g.dump()
		}
	}
	return g.result
}

// run runs a pass. A fault in it costs the kernel its native code, and not the user the compilation.
func (g *generation) run(name string, pass func(*generation)) {
	defer func() {
		if fault := recover(); fault != nil {
			message := fmt.Sprintf("hpart's pass %s failed (%v); please report this", name, fault)
			g.native.Refusal = &artifact.Note{Pos: g.source.Position(g.kernel.Def.NameTok), Message: message}
		}
	}()
	pass(g)
}

func (g *generation) lower() {
	g.lowered, g.native.Refusal = lower.Kernel(g.kernel, g.source, g.hints)
	if g.lowered != nil {
		g.Func = g.lowered.Func
	}
}

func (g *generation) findUniformity() {
	ofGroup := uniform.Analyze(g.Func, nil, uniform.WholeGroup)
	for cond, values := range g.lowered.Conditions {
		g.uniform[cond] = !slices.ContainsFunc(values, func(v *ir.Value) bool { return !ofGroup.Of(v).Uniform() })
	}
	g.native.Refusal = divergentSubGroup(g.Func, ofGroup)
	g.formGangs()
	g.native.Scalar = cmp.Or(widen.Obstacle(g.Func), widen.Unprofitable(g.Func, g.Shapes))
	if g.native.Scalar != nil {
		g.Shapes = uniform.Analyze(g.Func, g.live, uniform.One)
	}
}

// formGangs drops what is dead, and analyses the rest along the dimension that suits it.
func (g *generation) formGangs() {
	g.live = ir.Prune(g.Func)
	g.Grouped = g.seesGroups()
	g.native.Grouped = g.Grouped
	g.Shapes = widen.Dimension(g.Func, g.live, g.Grouped)
	g.native.Dim = int(g.Shapes.Lanes)
}

// reshape lowers the kernel again if the analysis has found gathers that another form avoids.
func (g *generation) reshape() {
	if g.native.Scalar != nil {
		return
	}
	g.hints = lower.Hints{Blocked: map[*types.Loop]bool{}, Selected: map[*types.Var]bool{}}
	for _, loop := range widen.RowWalks(g.Func, g.Shapes) {
		g.hints.Blocked[g.lowered.Loops[loop]] = true
	}
	for _, object := range widen.IndexedByLane(g.Func, g.Shapes) {
		g.hints.Selected[g.lowered.Variables[object]] = true
	}
	if len(g.hints.Blocked)+len(g.hints.Selected) == 0 {
		return
	}
	if again, refusal := lower.Kernel(g.kernel, g.source, g.hints); refusal == nil {
		g.Func = again.Func
		g.formGangs()
	}
}

// reuse repeats, since a load that is gone may show two more to have one address.
func (g *generation) reuse() {
	const rounds = 3
	for range rounds {
		if !widen.Reuse(g.Func) {
			return
		}
		simplified := new(ir.Func)
		ir.Copy(simplified, g.Func, g.live, simplified.Like)
		g.Func = simplified
		g.live = ir.Prune(g.Func)
		g.Shapes = uniform.Analyze(g.Func, g.live, g.Shapes.Lanes)
	}
}

func (g *generation) copyInterior() {
	if g.native.Scalar != nil || !widen.GainsByInterior(g.Func, g.Shapes) {
		return
	}
	f, further := widen.Interior(g.Func, g.live, g.native.Dim)
	g.Interior = &cgen.Plan{Func: f, Further: further, Shapes: uniform.Analyze(f, ir.Prune(f), uniform.Stretch)}
}

func (g *generation) seesGroups() bool {
	return g.Body.Contains(ir.Barrier) || slices.ContainsFunc(g.Values, func(v *ir.Value) bool {
		return g.live[v.ID] && (v.Op == ir.LocalID || v.Op == ir.GroupID || v.Op == ir.Address && v.Object.Space == ir.Local)
	})
}

func (g *generation) widen() {
	buildTime := 0
	for _, plan := range g.plans() {
		plan.Routes = widen.Routes(plan.Func, plan.Shapes)
		buildTime += widen.BuildTime(plan.Func, plan.Shapes, plan.Routes)
	}
	busiest := cmp.Or(g.Interior, &g.Plan)
	widen.Hasten(busiest.Func, busiest.Shapes, busiest.Routes)
	if g.native.Scalar != nil {
		g.Counted = widen.CountedLoops(g.Func, g.Routes)
		return
	}
	g.Registers[0], g.Registers[1] = widen.Registers(g.Func, g.Shapes, buildTime)
	if g.Interior != nil {
		g.Interior.Registers = g.Registers
	}
	g.native.Registers = g.Registers[1]
	g.native.Notes = notes(g.Func, g.Shapes, g.Routes)
}

func (g *generation) print() {
	g.native.Census = g.Census()
	settings := g.Print(g.native)
	for _, name := range g.native.Headers {
		text, _ := prelude.ReadFile("prelude/" + name) // it is embedded
		g.headers[name] = string(text)
	}
	name := fmt.Sprintf("settings-%08x.h", crc32.ChecksumIEEE([]byte(settings)))
	g.headers[name] = settings
	g.native.Headers = slices.Insert(g.native.Headers, 0, name)
}

func (g *generation) dump() string {
	switch {
	case g.native.Refusal != nil:
		return fmt.Sprintf("kernel %s has no native code: %s\n", g.kernel.Name, g.native.Refusal)
	case g.native.Source != "":
		return (&artifact.Program{Headers: g.headers}).NativeSource(&artifact.Kernel{Native: g.native})
	}
	text := dumpPlan(&g.Plan)
	if g.Interior != nil {
		text += "interior of " + dumpPlan(g.Interior)
	}
	return text
}

func dumpPlan(p *cgen.Plan) string {
	describeValue := func(v *ir.Value) string {
		if p.Shapes == nil {
			return ""
		}
		return " {" + p.Shapes.Of(v).String() + "}" + p.Describe(v)
	}
	describeStmt := func(s *ir.Stmt) string {
		switch {
		case p.Routes[s] != nil:
			return ", " + p.Routes[s].String()
		case p.Shapes != nil && p.Shapes.Diverges(s):
			return ", under masks"
		}
		return ""
	}
	return ir.Dump(p.Func, describeValue, describeStmt)
}
