package launcher

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
)

// typeName returns the C type for t, which is not an array.
func (l *cLauncher) typeName(t *artifact.Type) string {
	switch name, known := cScalars[t.Name]; {
	case isRecord(t):
		return l.records.byType[t].name
	case t.Kind == artifact.Vector:
		return fmt.Sprintf("hpart_%s%d", t.Elem.Name, t.Len)
	case known:
		return name
	}
	return fmt.Sprintf("uint%d_t", 8*t.Size)
}

// align returns the alignment of the C type for t.
func (l *cLauncher) align(t *artifact.Type) int64 {
	t = innermost(t)
	if isRecord(t) {
		return max(t.Align, 1)
	}
	return t.Size
}

// isNatural reports whether a C compiler lays out r as the devices do, given at
// most its alignment, and returns the alignment that it has without being told.
func (l *cLauncher) isNatural(r *record) (bool, int64) {
	end, align := int64(0), int64(1)
	for _, f := range r.members {
		a := l.align(f.Type)
		if r.Kind == artifact.Struct && f.Offset != roundUp(end, a) {
			return false, 1
		}
		end, align = max(end, f.Offset+f.Type.Size), max(align, a)
	}
	if align > r.Align || roundUp(end, r.Align) != r.Size {
		return false, 1
	}
	return true, align
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// declare gives r the device's layout: by itself where C's rules agree, so that
// positional initializers work, and otherwise packed, with explicit padding.
func (l *cLauncher) declare(r *record) declaration {
	natural, align := l.isNatural(r)
	d := declaration{Name: r.name, What: r.what(), Union: r.Kind == artifact.Union, Packed: !natural}
	if r.Align > align {
		d.Align = r.Align
	}
	d.Checks = []layoutCheck{{fmt.Sprintf("sizeof(%s)", r.name), r.Size}}

	fields := l.names.inner() // in C++ a member may not hide a type that its class uses
	names := make([]string, len(r.members))
	for i, f := range r.members {
		names[i] = fields.declare(cName(f.Name))
	}
	var end int64
	padTo := func(offset int64) {
		if d.Union {
			end = 0
		}
		if !natural && offset > end {
			d.Members = append(d.Members, member{
				Name: fields.declare(fmt.Sprint("padding", end)), Type: "uint8_t", Suffix: fmt.Sprintf("[%d]", offset-end),
			})
		}
	}
	for i, f := range r.members {
		padTo(f.Offset)
		m := member{Name: names[i], Type: l.typeName(innermost(f.Type))}
		for t := f.Type; t.Kind == artifact.Array; t = t.Elem {
			m.Suffix += fmt.Sprintf("[%d]", t.Len)
		}
		d.Members = append(d.Members, m)
		if f.Offset > 0 {
			d.Checks = append(d.Checks, layoutCheck{fmt.Sprintf("offsetof(%s, %s)", r.name, m.Name), f.Offset})
		}
		end = f.Offset + f.Type.Size
	}
	padTo(r.Size)
	return d
}
