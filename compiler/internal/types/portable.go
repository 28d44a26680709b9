package types

// What not every device would read as the checker does. A device without doubles
// reads 0.7 as a float, and so gives (int)(0.7 * 10) another value; one that builds
// OpenCL C 1.2 lacks the names of later versions. Such text gets a Spelling that
// means the same everywhere, or else the file needs a later version.

import (
	"fmt"
	"strings"
)

// keywords spells an integer or floating type without a name that a program could hide.
func keywords(t *Type) string {
	if name, unsigned := strings.CutPrefix(basicNames[t.Kind], "u"); unsigned {
		return "unsigned " + name
	}
	return basicNames[t.Kind]
}

// spellValue has devices get the value of n in place of its text.
func (c *checker) spellValue(n *IntConst) {
	for _, t := range c.tokens[n.Start:n.End] {
		if t.Text == "{" { // it may declare something
			c.use(UsesDouble)
			return
		}
	}
	text := fmt.Sprintf("((%s)%dUL)", keywords(n.typ), uint64(n.Value))
	if n.typ.Kind == Int && n.Value >= 0 {
		text = fmt.Sprint(n.Value)
	}
	c.program.Spellings = append(c.program.Spellings, Spelling{n.Span, text})
}

// needLater notes that what is at tok needs OpenCL C 2.0 or later.
func (c *checker) needLater(tok int, what string) {
	if c.config.Version < 200 && c.program.Later == nil {
		c.program.Later = &Need{tok, what}
	}
}

// usePredeclaredType notes that the name at tok stands for the predeclared type t.
func (c *checker) usePredeclaredType(tok int, t *Type) {
	name := c.text(tok)
	switch {
	case c.config.Version >= 200:
	case t.Atomic, name == "memory_order", name == "memory_scope":
		c.program.Spellings = append(c.program.Spellings, Spelling{Span{Start: tok, End: tok + 1}, keywords(t)})
	case t.Kind == Opaque, t.Kind == Image && t.Image.Depth && !c.config.VersionGiven: // in 1.2, an extension has those
		c.needLater(tok, "the type "+name)
	}
}

// usePredeclaredValue notes that x is a standard constant.
func (c *checker) usePredeclaredValue(name string, x Expr) {
	n, ok := x.(*IntConst)
	if !ok || c.config.Version >= 200 {
		return
	}
	for _, prefix := range []string{"memory_", "ATOMIC_", "CLK_IMAGE_MEM_FENCE", "CLK_sRGB", "CLK_sBGRA", "CLK_ABGR"} {
		if strings.HasPrefix(name, prefix) {
			c.spellValue(n)
		}
	}
}

// useBuiltin notes a call of a builtin.
func (c *checker) useBuiltin(n *Call) {
	if isAtomicOfOtherFamily(n) {
		n.Emulated = true
		return
	}
	if c.config.Version >= 200 {
		return
	}
	switch b := n.Builtin; b.Class {
	case ClassWorkGroup, ClassPipe, ClassEnqueue, ClassAddressSpace:
		c.needLater(n.NameTok, b.Name)
	case ClassSubGroup:
		if !strings.HasPrefix(b.Name, "intel_") && !c.config.VersionGiven { // Intel's extension has them in 1.2
			c.needLater(n.NameTok, b.Name)
		}
	case ClassAtomic:
		object := n.Args[0].Type().Elem
		n.Emulated = object.Atomic
		computes := b.Atomic < AtomicXchg
		if object.Atomic && (object.Space == Private || object.Kind == Half || object.IsFloat() && computes) {
			c.needLater(n.NameTok, b.Name+" on a "+object.String())
		}
	default:
		switch b.Name {
		case "ctz", "get_local_linear_id", "get_enqueued_local_size", "work_group_barrier", "atomic_work_item_fence":
			n.Emulated = true
		}
	}
}

// isAtomicOfOtherFamily reports whether a call is atomic_add or its kin on 64 bits, which only
// atom_add takes on every driver, or atom_xchg on a float, which only atomic_xchg does.
func isAtomicOfOtherFamily(n *Call) bool {
	if n.Builtin.Class != ClassAtomic {
		return false
	}
	object := n.Args[0].Type().Elem
	if strings.HasPrefix(n.Builtin.Name, "atom_") {
		return object.IsFloat()
	}
	return !object.Atomic && object.Size() == 8
}

// useKernelParam notes a kernel's parameter that OpenCL C 1.2 does not allow.
func (c *checker) useKernelParam(p *Var) {
	if t := p.Type; t.Kind == Pointer && t.Elem.Kind == Pointer || t.IsRecord() && t.Record.hasPointer {
		c.needLater(p.NameTok, "a pointer inside a kernel's argument")
	}
}
