// Package access finds, for each kernel, everything that it can do to its
// buffers, how many operations it runs, and what keeps it on one device.
//
// It runs the kernel once on symbols. Integers become expressions over the
// arguments and the work-item's index, pointers become an object and an offset,
// and each read or write of a buffer is recorded with the condition under which
// it happens:
//
//	if (i < n)
//	    for (k = 0; k < 3; k++)
//	        out[3*i + k] = 0;    // write out at 4*(3*i + k) if i < n, loop k, k < 3
//
// The invariant is that every real execution matches the record for some choice
// of its Unknown values. What the analysis cannot follow becomes a new Unknown.
// Package region turns the record into bytes once a launch is known.
package access

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// Limits that keep the analysis linear in the size of the source. Reaching one
// widens a region; it is never an error.
const (
	inlineBudget = 30_000 // nodes of helper functions that one kernel follows in detail
	workPerNode  = 64     // steps for each node followed, before the function is given up
	maxDepth     = 200    // height of an expression
	maxParts     = 112    // integers and pointers followed in one variable
	maxAccesses  = 1024   // distinct accesses to one buffer
)

// Analyze describes each kernel of a checked program. Only a malformed
// "#pragma hpart" is an error. uniform has the conditions on which a whole
// work-group agrees; it only keeps them from being counted as divergent.
func Analyze(program *types.Program, uniform map[types.Expr]bool, tokens []token.Token, files *token.Files, log *diag.Log) []*artifact.Kernel {
	u := &unit{
		program: program, uniform: uniform, tokens: tokens, files: files, log: log,
		shapes:    make(map[*types.Func]*shape),
		summaries: make(map[*types.Func]*summary),
		changes:   make(map[types.Node]*changeSet),
		subGroups: make(map[*types.Func]*subGroupUses),
		rewritten: make(map[*types.Var]bool),
	}
	for _, f := range program.Funcs {
		if !f.Kernel && len(f.Pragmas) > 0 {
			log.Errorf(tokens[f.Pragmas[0].Tok].Pos, "#pragma hpart belongs in a kernel, and %s is not one", f.Name)
		}
	}
	kernels := make([]*artifact.Kernel, len(program.Kernels))
	for i, f := range program.Kernels {
		kernels[i] = u.kernel(f)
	}
	return kernels
}

// A unit holds what the analyses of one file's kernels share.
type unit struct {
	program *types.Program
	uniform map[types.Expr]bool
	tokens  []token.Token
	files   *token.Files
	log     *diag.Log

	shapes    map[*types.Func]*shape
	summaries map[*types.Func]*summary
	changes   map[types.Node]*changeSet
	subGroups map[*types.Func]*subGroupUses
	// rewritten has the local memory that has turned out to be no broadcast.
	rewritten map[*types.Var]bool
}

func (u *unit) position(tok int) artifact.Pos {
	p := u.files.Locate(u.tokens[tok].Pos)
	return artifact.Pos{File: filepath.Base(p.File), Line: p.Line}
}

// An analysis is one symbolic run of a kernel, or of a helper for its summary.
type analysis struct {
	*unit
	sym.Table
	findings

	serial int32     // the last Serial given out
	guard  *sym.Expr // the condition for being here; 0 in dead code

	params            []*object // what each parameter points to; nil for values
	objects           map[*types.Var]*object
	exposed           []*object // private variables that pointers can reach
	trail             []change
	frame             *frame
	jumps             []*jump // taken, and still to land
	depth             int     // enclosing loops
	unstructuredDepth int     // enclosing unstructured regions
	labels            int     // labels passed
	visit             int     // numbers the calls of since

	misaligned    bool // as in the outermost function's shape
	usesResult    bool // the outermost function's caller may use its result
	followsFloats bool // see floats.go
	readsImage    bool // the kernel has an image to read

	order order
	named map[string]*sym.Expr // the kernel's constants, which pragmas may use

	pointees  map[loopVariable]*pointeeSet
	selectors map[*sym.Expr]int // how many objects each picks from
	numbered  int64             // the last number given to an object

	mentioned map[*types.Var]bool // the variables in local memory that live code names

	records []record
	blocks  []artifact.Block
	blockOf map[*sym.Expr]int
	edges   []artifact.Edge

	lives       map[*types.Var]int // how often each variable has been declared or passed
	outcomes    map[floatTest]*sym.Expr
	derivations []derivation
	undefined   map[*sym.Expr]bool // the values of variables that have not been set

	subGroupSlots   int64       // as in artifact.Kernel
	subGroupBarrier *types.Call // the last one followed, or nil

	inline    int // nodes that may still be inlined
	work      int // steps left
	fillWork  int // steps that fill may still take
	searches  int // loops for which bounds have been sought
	ranges    int // guesses at ranges that have been tried
	uncounted int // while positive, operations are not counted
}

// findings are the facts about a function that do not depend on its arguments.
type findings struct {
	blockers   []artifact.Note
	seesGroups bool
	needsWarp  bool
	keepsState bool
	fences     bool // the function has a memory fence
	opaque     bool // the function can do anything to any buffer
	// wildObserved says that the address in a wild pointer is looked at.
	wildObserved bool
	// copiesUnset says that the function reads bytes of a variable that were never set.
	copiesUnset bool
}

func (f *findings) include(g findings) {
	for _, note := range g.blockers {
		f.addBlocker(note)
	}
	f.seesGroups = f.seesGroups || g.seesGroups
	f.needsWarp = f.needsWarp || g.needsWarp
	f.keepsState = f.keepsState || g.keepsState
	f.fences = f.fences || g.fences
	f.opaque = f.opaque || g.opaque
	f.wildObserved = f.wildObserved || g.wildObserved
	f.copiesUnset = f.copiesUnset || g.copiesUnset
}

// addBlocker keeps the first place of each kind of blocker.
func (f *findings) addBlocker(note artifact.Note) {
	const enough = 8
	same := func(n artifact.Note) bool { return n.Message == note.Message }
	if len(f.blockers) < enough && !slices.ContainsFunc(f.blockers, same) {
		f.blockers = append(f.blockers, note)
	}
}

// block keeps the kernel on one device because of the code at token tok.
func (a *analysis) block(tok int, remedy, format string, args ...any) {
	a.addBlocker(artifact.Note{Pos: a.position(tok), Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

// refuse is block for code whose effect on memory is unknown.
func (a *analysis) refuse(tok int, what string) {
	a.opaque = true
	a.block(tok, "move it to a kernel of its own, or write it in plain OpenCL C", "the analysis cannot see into %s", what)
}

func (u *unit) newAnalysis(inline int) *analysis {
	a := &analysis{
		unit: u, inline: inline,
		objects: make(map[*types.Var]*object),
		blockOf: make(map[*sym.Expr]int),

		pointees:  make(map[loopVariable]*pointeeSet),
		selectors: make(map[*sym.Expr]int),
		undefined: make(map[*sym.Expr]bool),
		lives:     make(map[*types.Var]int),
		outcomes:  make(map[floatTest]*sym.Expr),
		mentioned: make(map[*types.Var]bool),
	}
	a.guard = a.Const(1)
	return a
}

// exhausted is the panic with which spend abandons a function.
type exhausted struct{}

func (a *analysis) spend(steps int) {
	a.work -= steps
	if a.work < 0 {
		panic(exhausted{})
	}
}

// run follows f from its start, with a new object behind each pointer parameter
// and the other arguments as byValue gives them.
func (a *analysis) run(f *types.Func, byValue func(*types.Var) value) {
	const spare = 1 << 16
	a.work = spare + workPerNode*(a.shapeOf(f).nodes+a.inline)
	a.misaligned = a.shapeOf(f).misaligned
	a.params = make([]*object, len(f.Params))
	args := make([]value, len(f.Params))
	for i, p := range f.Params {
		switch p.Type.Kind {
		case types.Pointer:
			a.params[i] = &object{variable: p, space: p.Type.Elem.Space, param: i, null: a.unknown(sym.Bool)}
		case types.Image:
			a.params[i] = &object{variable: p, space: types.Global, param: i, null: a.Const(0)}
		default:
			args[i] = byValue(p)
			continue
		}
		args[i] = value{pointer: a.addressOf(a.params[i])}
	}
	defer func() {
		if r := recover(); r != nil {
			if _, ok := r.(exhausted); !ok {
				panic(r)
			}
			a.work = math.MaxInt
			a.records = nil
			a.blocks = nil
			a.edges = nil
			a.opaque = true
			a.seesGroups = true
			a.keepsState = a.keepsState || a.shapeOf(f).keepsState
			a.block(f.Def.NameTok, "simplify its branches", "%s has too many paths to analyse", f.Name)
		}
	}()
	a.invoke(f, args, !a.usesResult)
	a.findUnset()
	a.checkConvergence()
	a.checkScatter()
	a.work = math.MaxInt
}
