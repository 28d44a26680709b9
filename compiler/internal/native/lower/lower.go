// Package lower turns a kernel's typed tree into IR. It inlines every call, takes
// vectors and structs apart, keeps variables in SSA form, and unrolls short loops.
//
// It is optimistic: no loop changes a variable, and no variable needs memory, until
// a round of lowering shows otherwise. What a round learns is kept in facts, which
// only grow, and the first round that learns nothing gives the result.
package lower

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// These bound a kernel, so that neither hpart nor the C compiler takes minutes.
const (
	maxValues = 60_000
	maxSteps  = 1_000_000 // statements and accesses followed in one round
)

// A Source says what the tree does not, by the index of a token.
type Source interface {
	Position(tok int) artifact.Pos
	// Contracts reports whether a*b+c may be fused there.
	Contracts(tok int) bool
}

// A Result is a lowered kernel.
type Result struct {
	Func *ir.Func
	// Conditions has the values that each condition in the source takes.
	Conditions map[types.Expr][]*ir.Value
	// Loops and Variables lead from the IR back to the source.
	Loops     map[*ir.Stmt]*types.Loop
	Variables map[*ir.Object]*types.Var
}

// Hints say what the analysis of an earlier Result has found worth doing.
type Hints struct {
	// Blocked loops take several steps at once.
	Blocked map[*types.Loop]bool
	// Selected arrays stay in registers if they are small, and an index selects among those.
	Selected map[*types.Var]bool
}

// facts is what the rounds share.
type facts struct {
	variables map[*types.Var]*variable
	byObject  map[*ir.Object]*variable
	strings   map[string]*ir.Object
	outputs   map[*types.Call]*types.Var // where the library puts a builtin's second result
	exchanged *ir.Object                 // the local memory of work-group functions
	objects   []*ir.Object
	frameSize int64
	cellCount int
	freeCells []int

	changed map[any]map[int]bool // for each loop, the cells that it changes
	rolled  map[*types.Loop]bool // too large to unroll
	private map[accessKey]bool   // accesses through generic pointers that reach private memory
	loose   bool                 // some private memory has members at odd addresses
}

// A lowering is one round.
type lowering struct {
	*facts
	*ir.Func
	source  Source
	hints   Hints
	learned bool
	steps   int
	// subGroupSize is what the kernel requires, or 0.
	subGroupSize int64

	body []*ir.Stmt // the statements so far of the innermost body
	env  env
	dead bool // no work-item gets here

	frame     *frame
	pos       artifact.Pos
	path      uint64 // a hash of the calls being inlined
	inLibrary bool
	apart     bool // no two buffers overlap here
	exact     bool // a*b+c is not to be fused

	seeking    int // the cell that holds the label or case being looked for, or 0
	marks      map[types.Stmt][]types.Stmt
	accesses   []pendingAccess
	indexed    int // how many accesses to private arrays have found their cells
	spilled    int // how many have gone to memory
	conditions map[types.Expr][]*ir.Value
	loops      map[*ir.Stmt]*types.Loop
}

type refusal artifact.Note

// Kernel lowers a kernel, or says why it cannot.
func Kernel(kernel *types.Func, source Source, hints Hints) (result *Result, why *artifact.Note) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *refusal:
			why = (*artifact.Note)(r)
		default:
			panic(r)
		}
	}()
	known := &facts{
		variables: map[*types.Var]*variable{}, byObject: map[*ir.Object]*variable{}, strings: map[string]*ir.Object{},
		changed: map[any]map[int]bool{}, rolled: map[*types.Loop]bool{}, private: map[accessKey]bool{},
		outputs: map[*types.Call]*types.Var{},
	}
	seeking := known.newCells(1)
	for {
		l := &lowering{
			facts: known, Func: &ir.Func{Name: kernel.Name}, source: source, seeking: seeking, hints: hints,
			loops: map[*ir.Stmt]*types.Loop{}, marks: map[types.Stmt][]types.Stmt{}, conditions: map[types.Expr][]*ir.Value{},
		}
		l.kernel(kernel)
		l.resolveAccesses()
		if !l.learned {
			return l.result(), nil
		}
	}
}

func (l *lowering) result() *Result {
	l.FrameSize = l.frameSize
	l.Objects = l.objects
	variables := map[*ir.Object]*types.Var{}
	for object, v := range l.byObject {
		variables[object] = v.source
	}
	return &Result{l.Func, l.conditions, l.loops, variables}
}

func (l *lowering) refuse(format string, args ...any) {
	panic(&refusal{Pos: l.pos, Message: fmt.Sprintf(format, args...)})
}

// at makes a node the place of what is lowered next. Builtins have the place of their call.
func (l *lowering) at(n types.Node) {
	if !l.inLibrary {
		l.pos = l.source.Position(n.Range().Start)
	}
	l.steps++
	if len(l.Values) > maxValues || l.steps > maxSteps {
		l.refuse("the kernel is too large once its calls are inlined")
	}
}

func (l *lowering) kernel(f *types.Func) {
	l.at(f.Body)
	l.subGroupSize = f.ReqdSubGroupSize
	l.Body = l.Stmt(ir.Block)
	l.set(l.seeking, l.Int(ir.I32, 0))
	args := make([][]*ir.Value, len(f.Params))
	for i, param := range f.Params {
		l.Params = append(l.Params, param.Name)
		args[i] = l.argument(param)
	}
	l.inline(f, args)
	exit := &target{stmt: l.Body}
	l.jump(exit)
	l.Body.Body = l.body
}

// argument returns what the launch passes for a parameter.
func (l *lowering) argument(param *types.Var) []*ir.Value {
	switch t := param.Type; t.Kind {
	case types.Pointer:
		return []*ir.Value{l.Of(ir.Address, l.parameter(param))}
	case types.Image:
		return []*ir.Value{l.Leaf(ir.Handle, ir.I64, uint64(param.Index))}
	case types.Sampler:
		return []*ir.Value{l.narrow(l.Leaf(ir.Handle, ir.I64, uint64(param.Index)))}
	}
	var values []*ir.Value
	for _, part := range l.parts(param.Type) {
		stored := l.Argument(l.parameter(param), storedType(part.typ), part.offset, part.size())
		values = append(values, l.fromStored(stored, part.typ))
	}
	return values
}

// A frame is a call that is being inlined.
type frame struct {
	exit    *target
	results []int // cells
	breaks  map[types.Stmt]*target
	nexts   map[*types.Loop]*target
	regions map[*types.Label]*labelled
}

// inline runs a function's body on its arguments, and returns its result.
func (l *lowering) inline(f *types.Func, args [][]*ir.Value) []*ir.Value {
	if !f.Defined() || f.Variadic {
		l.refuse("%s has no body that could be inlined", f.Name)
	}
	if f.Uses&(types.UsesWideTypes|types.UsesWideLiterals) != 0 {
		l.refuse("%s uses a type or literal whose size differs between compilers", f.Name)
	}
	for i, param := range f.Params {
		l.declare(param)
		l.store(l.variablePlace(param), args[i])
	}
	caller := l.frame
	result := l.merged(l.typesOf(f.Result), func(cells []int) {
		l.block(func(exit *target) {
			l.frame = &frame{
				exit: exit, results: cells,
				breaks: map[types.Stmt]*target{}, nexts: map[*types.Loop]*target{}, regions: map[*types.Label]*labelled{},
			}
			l.stmt(f.Body)
		})
	})
	l.frame = caller
	for _, param := range f.Params {
		l.forget(param)
	}
	return result
}
