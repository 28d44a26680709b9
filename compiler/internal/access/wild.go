package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// anywhere returns a record of an access to any place in a buffer or image.
func (a *analysis) anywhere(o *object, like record) record {
	if o.variable.Type.Kind == types.Image {
		return a.wholeImage(o, like.Kind, like.tok)
	}
	like.object = o
	like.Offset = a.somewhere(like.grain)
	like.Guard = a.Const(1)
	like.Partial = true
	return like
}

// widenWildAccesses replaces each access through a wild pointer by one to every
// buffer that it could reach.
func (a *analysis) widenWildAccesses(f *types.Func) {
	var wild []record
	a.records = slices.DeleteFunc(a.records, func(r record) bool {
		same := func(w record) bool {
			return w.Kind == r.Kind && w.space == r.space && w.grain == r.grain && w.Size == r.Size &&
				w.Combiner == r.Combiner && w.Signed == r.Signed && w.Volatile == r.Volatile
		}
		if r.object == nil && r.space != types.Private && r.space != types.Local && !slices.ContainsFunc(wild, same) {
			wild = append(wild, r)
		}
		return r.object == nil
	})
	for _, r := range wild {
		reaches := false
		for _, o := range a.params {
			if isBuffer(o) && o.escaped && a.mayReach(f, r, o) {
				a.records = append(a.records, a.anywhere(o, r))
				reaches = true
			}
		}
		if !reaches && r.space == types.Global {
			a.refuse(r.tok, "a pointer that comes from none of the kernel's arguments")
		}
	}
	if !a.opaque {
		return
	}
	for _, o := range a.params {
		if !isBuffer(o) {
			continue
		}
		o.observed = true
		r := record{Access: artifact.Access{Kind: artifact.Read, Formulas: sym.Formulas{Size: a.Const(1)}}, grain: 1, tok: f.Def.NameTok}
		a.records = append(a.records, a.anywhere(o, r))
		if a.mayWrite(f, o) {
			r.Kind = artifact.Write
			a.records = append(a.records, a.anywhere(o, r))
		}
	}
}

// dropsConst reports whether a node can make a pointer that writes from one that cannot:
// by a cast, through an integer, or by reading its bytes as something else.
func dropsConst(n types.Node) bool {
	switch n := n.(type) {
	case *types.Convert:
		from, to := n.X.Type(), n.Type()
		if from.Kind != types.Pointer || n.Kind == types.ToBool || n.Kind == types.ToVoid {
			return false
		}
		return to.Kind != types.Pointer || from.Elem.Const && !to.Elem.Const || holdsPointer(from.Elem) || holdsPointer(to.Elem)
	case *types.Member:
		return n.X.Type().Kind == types.Union && holdsPointer(n.X.Type())
	case *types.Call:
		if n.Builtin == nil {
			return n.Func == nil || !n.Func.Defined()
		}
		return n.Builtin.Class == types.ClassAsType && n.Args[0].Type().Kind == types.Pointer ||
			n.Builtin.Class == types.ClassAddressSpace || n.Builtin.Class == types.ClassTarget || n.Builtin.Class == types.ClassEnqueue
	case *types.Asm, *types.BlockLit:
		return true
	}
	return false
}

// holdsPointer reports whether a value of type t may have a pointer among its bytes.
func holdsPointer(t *types.Type) bool {
	const looks = 256
	left := looks
	var holds func(t *types.Type) bool
	holds = func(t *types.Type) bool {
		left--
		if left < 0 || t.Kind == types.Pointer {
			return true
		}
		if t.Kind == types.Array {
			return holds(t.Elem)
		}
		return t.IsRecord() && slices.ContainsFunc(t.Record.Fields, func(f *types.Field) bool { return holds(f.Type) })
	}
	return holds(t)
}

// mayWrite reports whether a kernel can write a buffer by a way that was not followed.
func (a *analysis) mayWrite(kernel *types.Func, o *object) bool {
	t := o.variable.Type
	if t.Kind == types.Image {
		return t.Access&types.Write != 0
	}
	return o.space != types.Constant && (o.param < 0 || !t.Elem.Const || a.shapeOf(kernel).dropsConst)
}

// mayReach reports whether an access through a wild pointer can be to an object that has escaped.
func (a *analysis) mayReach(kernel *types.Func, r record, o *object) bool {
	sameSpace := o.space == r.space || r.space == types.Generic && o.space != types.Constant
	return sameSpace && o.variable.Type.Kind != types.Image && (r.Kind == artifact.Read || a.mayWrite(kernel, o))
}
