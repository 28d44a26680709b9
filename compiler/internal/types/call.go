package types

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

func (c *checker) call(e *syntax.Call) Expr {
	n := &Call{expr: expr{Span: e.Span}, NameTok: e.Func.Range().Start, Lparen: e.Lparen, Rparen: e.End - 1}
	name := c.text(n.NameTok)
	var set *funcSet
	var builtin *Builtin
	if _, named := e.Func.(*syntax.Name); named {
		switch meaning := c.lookup(name).(type) {
		case *funcSet:
			set, builtin = meaning, c.builtin(name)
		case nil:
			if x := c.pseudoCall(name, e); x != nil {
				return x
			}
			builtin = c.builtin(name)
			if builtin == nil {
				return c.undeclared(n.NameTok, "function")
			}
		}
	}
	if set == nil && builtin == nil {
		n.Block = c.value(e.Func)
		if n.Block.Type().Kind != BlockPtr {
			return c.badf(n.NameTok, "cannot call a value of type '%s'", n.Block.Type())
		}
	}
	n.Args = make([]Expr, len(e.Args))
	for i, arg := range e.Args {
		n.Args[i] = c.value(arg)
		if n.Args[i].Type().Kind == Void {
			n.Args[i] = c.badf(arg.Range().Start, "an argument cannot be void")
		}
	}
	switch {
	case slices.ContainsFunc(n.Args, isBad):
		return bad(e.Span)
	case n.Block != nil:
		return c.callDeclared(n, n.Block.Type().Elem, -1)
	case set == nil || set.funcs[0].Builtin != nil:
		return c.callOverloaded(n, nil, builtin)
	}
	// A plain function hides the builtin of its name, if it can take the arguments.
	fn := set.funcs[0]
	if len(set.funcs) == 1 && (builtin == nil || !fn.Overloadable && c.rank(n.Args, funcCandidate(fn))) {
		n.Func = fn
		return c.callDeclared(n, fn.typ, fn.Decls[0].NameTok)
	}
	return c.callOverloaded(n, set.funcs, builtin)
}

func arguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", n)
}

// callDeclared finishes a call to a function or block of type t, declared at tok.
func (c *checker) callDeclared(n *Call, t *Type, tok int) Expr {
	params := t.sig.params
	if len(n.Args) < len(params) || len(n.Args) > len(params) && !t.sig.variadic {
		c.conflict(n.NameTok, tok, "'%s' takes %s, not %d", c.text(n.NameTok), arguments(len(params)), len(n.Args))
		return bad(n.Span)
	}
	for i, arg := range n.Args {
		if i < len(params) {
			n.Args[i] = c.assignTo(arg, params[i], "argument")
		} else {
			n.Args[i] = c.promote(arg)
		}
	}
	n.typ = t.Elem
	return c.addCall(n)
}

// addCall lists n in its function. A call is complete only after the calls in
// its arguments, so it moves back to keep the list in source order.
func (c *checker) addCall(n *Call) Expr {
	i := len(c.fn.Calls)
	for i > 0 && c.fn.Calls[i-1].NameTok > n.NameTok {
		i--
	}
	c.fn.Calls = slices.Insert(c.fn.Calls, i, n)
	return n
}

// A callShape is all that decides which signature a call to a builtin means.
type callShape struct {
	builtin *Builtin
	args    [4]*Type
	null    [4]bool
}

// choose is resolve over funcs and b. A file calls few builtins many times, so
// it remembers the answers for those.
func (c *checker) choose(funcs []*Func, b *Builtin, args []Expr) (best *candidate, ambiguous bool) {
	shape := callShape{builtin: b}
	remember := funcs == nil && len(args) <= len(shape.args)
	if remember {
		for i, arg := range args {
			shape.args[i] = arg.Type()
			shape.null[i] = isNull(arg)
		}
		best = c.chosen[shape]
		if best != nil {
			return best, false
		}
	}
	var all []*candidate
	for _, fn := range funcs {
		all = append(all, funcCandidate(fn))
	}
	if b != nil {
		all = c.builtinCandidates(all, b, args)
	}
	best, ambiguous = c.resolve(all, args)
	if remember {
		c.chosen[shape] = best
	}
	return best, ambiguous
}

func (c *checker) callOverloaded(n *Call, funcs []*Func, b *Builtin) Expr {
	if slices.ContainsFunc(funcs, func(fn *Func) bool { return spoilt(fn.typ) }) {
		return bad(n.Span)
	}
	best, ambiguous := c.choose(funcs, b, n.Args)
	if best == nil {
		return c.unresolved(n, funcs, b, ambiguous)
	}
	n.Func = best.fn
	if n.Func != nil {
		return c.callDeclared(n, n.Func.typ, -1)
	}
	for i, arg := range n.Args {
		if i < len(best.params) {
			n.Args[i] = c.convert(c.spreadBool(arg, best.params[i]), best.params[i])
		} else {
			n.Args[i] = c.promote(arg)
		}
	}
	n.Builtin = b.onFloats(best.result)
	n.typ = best.result
	c.use(builtinFeatures(n))
	c.useBuiltin(n)
	return c.addCall(n)
}

func (c *checker) unresolved(n *Call, funcs []*Func, b *Builtin, ambiguous bool) Expr {
	name := c.text(n.NameTok)
	if funcs == nil && len(b.forms) > 0 && !slices.ContainsFunc(b.forms, func(f form) bool { return f.takes(len(n.Args)) }) {
		return c.badf(n.NameTok, "'%s' takes %s, not %d", name, arguments(len(b.forms[0].params)), len(n.Args))
	}
	given := make([]string, len(n.Args))
	for i, arg := range n.Args {
		given[i] = arg.Type().String()
	}
	if ambiguous {
		return c.badf(n.NameTok, "the call %s(%s) is ambiguous: cast the arguments to the types meant", name, strings.Join(given, ", "))
	}
	return c.badf(n.NameTok, "no form of '%s' takes (%s)", name, strings.Join(given, ", "))
}

func builtinFeatures(n *Call) Feature {
	f := n.typ.features() & (UsesDouble | UsesHalf)
	if slices.ContainsFunc(n.Args, func(x Expr) bool { return x.Type().Kind == Double }) && n.typ.Kind == Double && n.Builtin.target == nil {
		f &^= UsesDouble // the argument is a literal, or has counted already
	}
	switch n.Builtin.Class {
	case ClassSubGroup:
		f |= UsesSubGroups
	case ClassEnqueue:
		f |= UsesEnqueue
	case ClassPipe:
		f |= UsesPipes
	case ClassAddressSpace:
		f |= UsesGeneric
	case ClassAtomic:
		if n.Args[0].Type().Elem.Size() == 8 {
			f |= UsesAtomics64
		}
	}
	return f
}

// pseudoCall checks what looks like a call but is resolved while compiling. It
// returns nil for any other name.
func (c *checker) pseudoCall(name string, e *syntax.Call) Expr {
	float := func(k Kind, v float64) Expr { return &FloatConst{expr{e.Span, Basic(k)}, v} }
	switch n := len(e.Args); {
	case name == "ATOMIC_VAR_INIT" && n == 1:
		c.program.Spellings = append(c.program.Spellings, Spelling{e.Func.Range(), ""})
		return c.value(e.Args[0])
	case name == "__builtin_constant_p" && n == 1:
		// An optimiser may find more constants, so only "yes" is certain.
		x := c.value(e.Args[0])
		if _, ok := evaluate(x); ok || isBad(x) {
			return truth(e.Span, true)
		}
		return c.addCall(&Call{
			expr: expr{e.Span, Basic(Int)}, Builtin: &Builtin{Name: name, Class: ClassTarget},
			NameTok: e.Func.Range().Start, Lparen: e.Lparen, Rparen: e.End - 1,
		})
	case name == "__builtin_choose_expr" && n == 3:
		k, ok := c.intConstant(e.Args[0], "the first argument")
		x, y := c.expr(e.Args[1]), c.expr(e.Args[2])
		switch {
		case !ok:
			return bad(e.Span)
		case k.Value != 0:
			return x
		}
		return y
	case name == "__builtin_shufflevector" && n >= 3:
		return c.shuffleVector(e)
	case (name == "__builtin_inff" || name == "__builtin_huge_valf") && n == 0:
		return float(Float, math.Inf(1))
	case (name == "__builtin_inf" || name == "__builtin_huge_val") && n == 0:
		return float(Double, math.Inf(1))
	case name == "__builtin_nanf" && n == 1:
		return float(Float, math.NaN())
	case name == "__builtin_nan" && n == 1:
		return float(Double, math.NaN())
	}
	return nil
}

// shuffleVector turns __builtin_shufflevector(a, b, lanes...) into a swizzle of a and b joined.
func (c *checker) shuffleVector(e *syntax.Call) Expr {
	a, b := c.value(e.Args[0]), c.value(e.Args[1])
	t := a.Type()
	if t.Kind != Vector || !Identical(t, b.Type()) || max(2*t.Lanes(), len(e.Args)) > maxLanes {
		return c.badf(e.Start, "cannot shuffle '%s' and '%s'", t, b.Type())
	}
	var lanes []int
	for _, arg := range e.Args[2:] {
		k, ok := c.intConstant(arg, "a lane")
		if !ok {
			return bad(e.Span)
		}
		if k.Value < -1 || k.Value >= 2*t.Len {
			return c.badf(k.Start, "two '%s' have no lane %d", t, k.Value)
		}
		lanes = append(lanes, max(int(k.Value), 0)) // -1 is any lane
	}
	return c.swizzle(e.Span, c.vectorLiteral(e.Span, c.vector(t.Elem.Kind, 2*t.Lanes()), []Expr{a, b}), lanes)
}
