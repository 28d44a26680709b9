package types

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/syntax"
	"github.com/hpart/hpart/compiler/internal/token"
)

// Limits that keep checking linear in the size of the source. See also
// [syntax.MaxNesting] and [syntax.MaxDepth].
const (
	// MaxObjectSize bounds the size of a type, in bytes.
	MaxObjectSize = 1 << 40

	// MaxOverloads bounds how many of the program's functions share a name.
	MaxOverloads = 1024

	// MaxInitWork bounds, over a file, the initialiser entries that range
	// designators repeat, and those searched when one overrides another.
	MaxInitWork = 1 << 22
)

// Check checks file and reports its mistakes to log.
func Check(file *syntax.File, config Config, log *diag.Log) (program *Program) {
	program = &Program{}
	c := &checker{
		tokens: file.Tokens, config: config, log: log, program: program,
		names: map[string]*binding{}, linked: map[string]any{}, defined: map[string]bool{}, reported: map[string]bool{},
		qualified: map[qualifiedKey]*Type{}, pointers: map[*Type]*Type{},
		predeclared: map[string]*Type{}, builtins: map[string]*Builtin{}, chosen: map[callShape]*candidate{},
		operands: map[*syntax.Operands]Expr{}, attrValues: map[syntax.Expr]*IntConst{},
	}
	c.fn = &Func{}
	defer func() {
		if r := recover(); r != nil {
			if _, ok := r.(bailout); !ok {
				panic(r)
			}
		}
	}()
	for _, s := range file.Decls {
		if d, ok := s.(*syntax.Decl); ok && d.Body != nil {
			c.defined[c.text(d.Declarators[0].Name)] = true
		}
	}
	pragmas := file.Pragmas
	for _, s := range file.Decls {
		c.lastFunc = nil
		c.stmt(s, nil)
		n, _ := slices.BinarySearch(pragmas, s.Range().End)
		c.attachPragmas(pragmas[:n], c.lastFunc)
		pragmas = pragmas[n:]
	}
	if !log.HasErrors() {
		c.attachPragmas(pragmas, nil)
	}
	c.finish()
	return program
}

type bailout struct{}

type checker struct {
	tokens  []token.Token
	config  Config
	log     *diag.Log
	program *Program

	names map[string]*binding // tags and local labels too, under a prefix
	bound []*binding          // the stack of live bindings
	level int                 // of the innermost scope; 0 is the file's

	linked   map[string]any  // the *funcSet or *Var that every extern declaration of a name shares
	defined  map[string]bool // names of the functions that have a body anywhere in the file
	lastFunc *Func           // declared by the current top-level declaration
	reported map[string]bool // undeclared names

	body
	depth    int
	initWork int
	wide     wideState

	qualified   map[qualifiedKey]*Type
	pointers    map[*Type]*Type
	vectors     [Double + 1][17]*Type
	predeclared map[string]*Type
	builtins    map[string]*Builtin
	chosen      map[callShape]*candidate
	operands    map[*syntax.Operands]Expr // see vectorCast
	attrValues  map[syntax.Expr]*IntConst
}

// body is the checker's state within one function or block literal.
type body struct {
	fn       *Func // outside any function, one that the program does not list
	result   *Type // nil until a block literal's first return
	labels   map[string]*label
	gotos    []jump
	breaks   Stmt
	loop     *Loop
	inSwitch *Switch
	stmtExpr Span // the innermost statement expression, if any
}

// A binding gives a name its meaning: a *Var, a *Type, an enumerator's
// *IntConst, a *funcSet or a *label.
type binding struct {
	name    string
	meaning any
	tok     int
	level   int
	hides   *binding
}

func (c *checker) openScope() { c.level++ }

func (c *checker) closeScope() {
	for n := len(c.bound); n > 0 && c.bound[n-1].level == c.level; n-- {
		b := c.bound[n-1]
		c.names[b.name] = b.hides
		c.bound = c.bound[:n-1]
	}
	c.level--
}

// local returns the binding that name has in the innermost scope, or nil.
func (c *checker) local(name string) *binding {
	if b := c.names[name]; b != nil && b.level == c.level {
		return b
	}
	return nil
}

func (c *checker) lookup(name string) any {
	if b := c.names[name]; b != nil {
		return b.meaning
	}
	return nil
}

// bind declares name, written at tok, in the innermost scope.
func (c *checker) bind(name string, tok int, meaning any) {
	old := c.names[name]
	if old != nil && old.level == c.level {
		if old.meaning == meaning {
			return
		}
		c.conflict(tok, old.tok, "redefinition of '%s'", c.text(tok))
	}
	b := &binding{name, meaning, tok, c.level, old}
	c.names[name] = b
	c.bound = append(c.bound, b)
}

func (c *checker) text(tok int) string { return c.tokens[tok].Text }

func (c *checker) errorf(tok int, format string, args ...any) {
	c.conflict(tok, -1, format, args...)
}

// conflict reports an error at tok, and points to the declaration at earlier.
// It says nothing if one of args is a type spoilt by a mistake already reported.
func (c *checker) conflict(tok, earlier int, format string, args ...any) {
	for _, arg := range args {
		if t, ok := arg.(*Type); ok && t.Kind == Invalid && c.log.HasErrors() {
			return
		}
	}
	d := c.log.At(diag.Error, c.tokens[tok].Pos, format, args...)
	if earlier >= 0 {
		d.Notes = append(d.Notes, c.log.At(diag.Note, c.tokens[earlier].Pos, "'%s' is declared here", c.text(earlier)))
	}
	c.log.Add(d)
	if c.log.Full() {
		panic(bailout{})
	}
}

// fatalf reports a limit exceeded, and ends the check.
func (c *checker) fatalf(tok int, format string, args ...any) {
	c.errorf(tok, format, args...)
	panic(bailout{})
}

// A badExpr stands for an expression whose mistake has been reported.
type badExpr struct{ expr }

func bad(at Span) Expr { return &badExpr{expr{at, Basic(Invalid)}} }

func isBad(e Expr) bool { return e.Type().Kind == Invalid }

// badf reports an error at tok, and returns a stand-in for the expression.
func (c *checker) badf(tok int, format string, args ...any) Expr {
	c.errorf(tok, format, args...)
	return bad(Span{Start: tok, End: tok + 1})
}

// descend counts one level of the tree; the caller decrements c.depth.
func (c *checker) descend(at Span) {
	c.depth++
	if c.depth > syntax.MaxDepth {
		c.fatalf(at.Start, "chain of operators or statements is longer than the limit of %d", syntax.MaxDepth)
	}
}

func (c *checker) use(f Feature) {
	c.fn.Uses |= f
	c.program.Uses |= f
}

func (c *checker) attachPragmas(pragmas []int, fn *Func) {
	for _, tok := range pragmas {
		if fn == nil {
			c.log.Warnf(c.tokens[tok].Pos, "this pragma has no effect: put it inside a function or directly before one")
			continue
		}
		fn.Pragmas = append(fn.Pragmas, Pragma{tok, strings.TrimSpace(c.text(tok))})
	}
}

// finish lists the kernels and the callees, and rejects recursion.
func (c *checker) finish() {
	c.program.Calls = c.fn.Calls
	if !c.log.HasErrors() {
		c.finishWide()
	}
	lastCaller := map[*Func]*Func{}
	for _, fn := range c.program.Funcs {
		if fn.Kernel && fn.Defined() {
			c.program.Kernels = append(c.program.Kernels, fn)
		}
		for _, call := range fn.Calls {
			if call.Func != nil && lastCaller[call.Func] != fn {
				lastCaller[call.Func] = fn
				fn.Callees = append(fn.Callees, call.Func)
			}
		}
	}
	const active, done = 1, 2
	state := map[*Func]int{}
	var visit func(*Func)
	visit = func(fn *Func) {
		state[fn] = active
		for _, call := range fn.Calls {
			switch callee := call.Func; {
			case callee == nil || state[callee] == done:
			case state[callee] == active:
				c.errorf(call.NameTok, "recursive call to '%s': OpenCL C does not allow recursion", callee.Name)
				state[callee] = done
			default:
				visit(callee)
			}
		}
		state[fn] = done
	}
	for _, fn := range c.program.Funcs {
		if state[fn] == 0 {
			visit(fn)
		}
	}
}
