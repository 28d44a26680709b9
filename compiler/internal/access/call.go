package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/types"
)

// A shape is what a look at a function's text tells, callees included.
type shape struct {
	nodes        int // of its own body
	inlined      int // with every call replaced by its callee; saturates
	unstructured *unstructuredRegion
	// mentions counts the uses of each variable, other than to initialise it.
	mentions map[*types.Var]int
	// matters says that inlining the function can tell more than its summary does.
	matters bool
	// reaches says that the function may touch global or local memory, or wait at a barrier.
	reaches    bool
	keepsState bool
	// misaligned says that the function names a member of a packed struct, which need not lie where its type would.
	misaligned bool
	// dropsConst says that the function may write through a pointer that was const.
	dropsConst bool
	// truncates says that the function converts a float to an integer.
	truncates bool
}

func (u *unit) shapeOf(f *types.Func) *shape {
	if s := u.shapes[f]; s != nil {
		return s
	}
	s := &shape{matters: holdsAddresses(f.Result), keepsState: f.Uses&types.UsesGlobalVariable != 0}
	s.mentions = make(map[*types.Var]int)
	u.shapes[f] = s
	for _, p := range f.Params {
		s.matters = s.matters || isPointer(p.Type)
		s.reaches = s.reaches || p.Type.Kind == types.Image
	}
	hasJumps := len(f.Labels) > 0
	types.Inspect(f.Body, func(n types.Node) bool {
		s.nodes++
		s.dropsConst = s.dropsConst || dropsConst(n)
		s.truncates = s.truncates || truncates(n)
		switch n := n.(type) {
		case *types.Loop:
			s.matters = true
		case *types.Switch:
			hasJumps = hasJumps || n.Irregular
		case *types.Member:
			align := n.Field.Type.Align()
			s.misaligned = s.misaligned || n.Offset%align != 0 || n.X.Type().Align() < align
		case *types.VarRef:
			s.mentions[n.Var]++
			s.keepsState = s.keepsState || n.Var.Storage == types.Static && n.Type().Space == types.Global
		case *types.Call:
			if n.Func != nil && n.Func.Defined() {
				callee := u.shapeOf(n.Func)
				s.inlined = min(s.inlined+callee.inlined, 2*inlineBudget)
				s.matters = s.matters || callee.matters
				s.reaches = s.reaches || callee.reaches
				s.keepsState = s.keepsState || callee.keepsState
				s.misaligned = s.misaligned || callee.misaligned
				s.dropsConst = s.dropsConst || callee.dropsConst
				s.truncates = s.truncates || callee.truncates
			}
			s.reaches = s.reaches || n.Builtin != nil && n.Builtin.Class == types.ClassBarrier
		case *types.Deref:
			s.reaches = s.reaches || n.Type().Space != types.Private && n.Type().Space != types.Constant
		case *types.Load:
			t := n.Type()
			s.reaches = s.reaches || t.Kind == types.Pointer && t.Elem.Space != types.Private && t.Elem.Space != types.Constant
		}
		return true
	})
	s.inlined += s.nodes
	s.matters = s.matters || s.reaches
	if hasJumps {
		s.unstructured = findUnstructured(f)
	}
	return s
}

// holdsAddresses reports whether a value of type t can be part of an address.
func holdsAddresses(t *types.Type) bool {
	return t.Kind != types.Void && !t.Scalar().IsFloat()
}

func (a *analysis) call(c *types.Call, discarded bool) value {
	args := a.evalOperands(c, c.Args...)
	f := c.Func
	switch {
	case a.guard.Is(0):
	case c.Builtin != nil:
		return a.callBuiltin(c, args, discarded)
	case f == nil:
		a.refuse(c.Start, "a block")
		a.forgetExposed()
	case !f.Defined():
		a.refuse(c.NameTok, f.Name+", which has no body in this file")
		a.seesGroups = true
		a.forgetExposed()
	case a.shouldInline(f, args):
		a.inline -= a.shapeOf(f).nodes
		return a.invoke(f, args, discarded)
	default:
		a.apply(a.summaryOf(f), c, args)
	}
	return a.anything(c.Type())
}

// shouldInline spends the budget on helpers that can reach a buffer. The others
// get a share only if they are small, as those that compute an index are.
func (a *analysis) shouldInline(f *types.Func, args []value) bool {
	const small = inlineBudget / 16
	s := a.shapeOf(f)
	intoBuffer := func(v value) bool {
		return v.pointer != nil && slices.ContainsFunc(v.pointer.targets, func(t target) bool { return t.object.param >= 0 })
	}
	if s.reaches || slices.ContainsFunc(args, intoBuffer) {
		return s.nodes <= a.inline
	}
	return s.matters && s.inlined <= small && s.inlined <= a.inline-inlineBudget/2
}

// invoke follows a call into its callee.
func (a *analysis) invoke(f *types.Func, args []value, discarded bool) value {
	caller, guard := a.frame, a.guard
	a.frame = &frame{
		function: f, shape: a.shapeOf(f), discarded: discarded, outermost: caller == nil,
		returns: landing{len(a.trail)}, firstJump: len(a.jumps),
		breaks: make(map[types.Stmt]*landing), continues: make(map[types.Stmt]*landing),
	}
	for i, p := range f.Params {
		o, parts := a.objectOf(p, p.NameTok), asParts(args[i], p.Type, 0)
		a.lives[p]++
		a.escapeIfUntracked(o, parts)
		a.set(o, parts)
	}
	labels := a.labels
	a.exec(f.Body)
	if caller == nil {
		return value{}
	}
	a.leaveFunction(nil)
	result := a.land(&a.frame.returns, a.frame.firstJump)

	// The callee's variables are gone; leaving them out keeps joins cheap.
	mark := a.frame.returns.mark
	for _, variables := range [...][]*types.Var{f.Params, f.Locals} {
		for _, v := range variables {
			if o := a.objects[v]; o != nil && o.isVariable() {
				o.parts, o.gone = nil, a.frame
			}
		}
	}
	kept := slices.DeleteFunc(a.trail[mark:], func(c change) bool { return c.object.gone == a.frame })
	a.trail = a.trail[:mark+len(kept)]
	a.frame = caller
	a.guard = guard
	a.labels = labels
	if f.Result.Kind == types.Void {
		return value{}
	}
	return a.extract(result, 0, f.Result)
}

// leaveFunction returns. Nothing follows the outermost call, so its variables
// need not be carried along.
func (a *analysis) leaveFunction(result []part) {
	mark := a.frame.returns.mark
	if a.frame.outermost {
		mark = len(a.trail)
	}
	a.leave(&a.frame.returns, mark, result)
}
