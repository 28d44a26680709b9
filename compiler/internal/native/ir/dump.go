package ir

import (
	"fmt"
	"strings"
)

// Dump returns a function as text. describe and remark add what the passes know of values and statements.
func Dump(f *Func, describe func(*Value) string, remark func(*Stmt) string) string {
	d := dumper{seen: map[*Value]bool{}, describe: describe, remark: remark}
	fmt.Fprintf(&d.text, "kernel %s\n", f.Name)
	d.stmt(f.Body, "  ")
	return d.text.String()
}

type dumper struct {
	text     strings.Builder
	seen     map[*Value]bool
	describe func(*Value) string
	remark   func(*Stmt) string
}

func (d *dumper) stmt(s *Stmt, indent string) {
	head := s.Kind.String()
	switch {
	case s.Kind == Block:
		head += fmt.Sprintf(" b%d", s.Seq)
	case s.Kind == Jump:
		head += fmt.Sprintf(" b%d", s.Target.Seq)
	case s.Access != nil:
		head += fmt.Sprintf(" %s%dx%d", s.Name, s.Access.Count, s.Access.Size)
	case s.Name != "":
		head += fmt.Sprintf(" %q", s.Name)
	}
	if len(s.Args) > 0 {
		head += " " + d.list(s.Args, indent)
	}
	for i, v := range s.Results {
		head += map[bool]string{true: " -> ", false: ", "}[i == 0] + v.String() + d.describe(v)
	}
	fmt.Fprintf(&d.text, "%s%s  // line %d%s\n", indent, head, s.Pos.Line, d.remark(s))
	for _, inner := range s.Body {
		d.stmt(inner, indent+"  ")
	}
	if len(s.Next) > 0 {
		next := d.list(s.Next, indent+"  ")
		fmt.Fprintf(&d.text, "%s  next %s\n", indent, next)
	}
}

// list names values, after it has written the definitions of those that are new.
func (d *dumper) list(values []*Value, indent string) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = v.String()
		if len(v.Args) > 0 && !d.seen[v] {
			d.seen[v] = true
			args := d.list(v.Args, indent)
			fmt.Fprintf(&d.text, "%s%s = %s.%s(%s)%s\n", indent, v, v.Op, v.Type, args, d.describe(v))
		}
	}
	return strings.Join(names, ", ")
}

func (v *Value) String() string {
	switch {
	case v.Op == Const && v.Type.IsFloat():
		return fmt.Sprint(v.Float())
	case v.Op == Const:
		return fmt.Sprint(v.Int())
	case v.Object != nil:
		return fmt.Sprintf("%s(%s+%d)", v.Op, v.Object.Name, v.Aux)
	case v.Op != Result && len(v.Args) == 0:
		return fmt.Sprintf("%s(%d)", v.Op, v.Aux)
	}
	return fmt.Sprintf("%s%%%d", v.Name, v.ID)
}
