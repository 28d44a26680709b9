package types

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// FuzzParse feeds the whole front end. Whatever it accepts must keep the
// promises of the typed tree.
func FuzzParse(f *testing.F) {
	for _, fixture := range fixtures(f, "*") {
		for source := range strings.SplitSeq(fixture.source, "\n\n") {
			f.Add(errorComment.ReplaceAllString(source, ""), fixture.version == 200)
		}
	}
	f.Fuzz(func(t *testing.T, source string, modern bool) {
		version := 120
		if modern {
			version = 200
		}
		if u := compile(source, version); u.errors == nil {
			if err := verify(u); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// verify checks what the documentation of the tree promises.
func verify(u unit) error {
	var errs []error
	visit := func(n Node) bool {
		if at := n.Range(); at.Start < 0 || at.Start >= at.End || at.End > len(u.tokens) {
			errs = append(errs, fmt.Errorf("%T has the range %v", n, at))
		} else if e, ok := n.(Expr); ok && isBad(e) || !wellFormed(u, n) {
			errs = append(errs, fmt.Errorf("malformed %T: %.200s", n, u.text(at)))
		}
		return errs == nil
	}
	variables := u.Globals
	for _, v := range u.Globals {
		inspectInits(v.Init, visit)
	}
	for _, fn := range u.Funcs {
		variables = append(variables, fn.Locals...)
		if fn.Defined() {
			Inspect(fn.Body, visit)
		}
	}
	for _, v := range variables {
		for _, init := range v.Init {
			if !isValue(init.Value) && !isStringFor(init.Value, init.Value.Type()) ||
				init.Offset < 0 || init.Offset+init.Value.Type().Size() > v.Type.Size() {
				errs = append(errs, fmt.Errorf("malformed initialiser of %q at offset %d", v.Name, init.Offset))
			}
		}
	}
	return errors.Join(errs...)
}

func isValue(list ...Expr) bool {
	for _, e := range list {
		if e == nil {
			continue
		}
		if t := e.Type(); IsLvalue(e) || t.Kind == Array || t.Const || t.Volatile || t.Space != Private {
			return false
		}
	}
	return true
}

func wellFormed(u unit, n Node) bool {
	same := func(a, b Expr) bool { return a == nil || Identical(a.Type(), b.Type()) }
	switch n := n.(type) {
	case *IntConst:
		return n.typ.IsInteger() && n.typ.Wrap(n.Value) == n.Value
	case *Load:
		return IsLvalue(n.X) && same(n, n.X) && isValue(n)
	case *AddrOf:
		return IsLvalue(n.X) && (RootVar(n.X) == nil || RootVar(n.X).AddrTaken)
	case *Deref:
		return isValue(n.Ptr) && n.Ptr.Type().Elem == n.typ
	case *Member:
		return n.Offset+n.typ.Size() <= n.X.Type().Size()
	case *Swizzle:
		return n.X.Type().Kind == Vector && len(n.Lanes) == n.typ.Lanes()
	case *PtrAdd:
		return isValue(n.Ptr, n.Index) && same(n, n.Ptr) && n.Index.Type().IsInteger()
	case *Convert:
		return isValue(n, n.X) && (n.Kind != Splat || Identical(n.X.Type(), n.typ.Elem)) &&
			(n.Kind != Numeric || n.typ.IsArithmetic() && n.X.Type().IsArithmetic())
	case *Unary:
		return isValue(n, n.X) && (n.Op == Not || same(n, n.X))
	case *Binary:
		return isValue(n, n.X, n.Y) && (n.Op == Shl || n.Op == Shr || same(n.X, n.Y)) && (n.Op >= Eq || same(n, n.X))
	case *Cond:
		return isValue(n, n.Cond, n.Then, n.Else) && same(n.Then, n) && same(n.Else, n)
	case *Assign:
		return IsLvalue(n.LHS) && isValue(n.RHS) && same(n.LHS, n.RHS)
	case *Call:
		for i := 0; n.Func != nil && i < len(n.Func.Params); i++ {
			if !Identical(n.Args[i].Type(), n.Func.Params[i].Type) {
				return false
			}
		}
		return isValue(n.Args...) && u.tokens[n.Rparen].Text == ")"
	case *Goto:
		return n.Label.End > 0
	case *ExprStmt:
		return isValue(n.X)
	}
	return true
}
