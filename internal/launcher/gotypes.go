package launcher

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
)

func (l *goLauncher) typeName(t *artifact.Type) string {
	switch name, known := goScalars[t.Name]; {
	case isRecord(t):
		return l.records.byType[t].name
	case t.Kind == artifact.Vector, t.Kind == artifact.Array:
		return fmt.Sprintf("[%d]%s", t.Size/t.Elem.Size, l.typeName(t.Elem))
	case known:
		return name
	}
	return fmt.Sprint("uint", 8*t.Size)
}

// align returns the most alignment that the Go type for t can have.
func (l *goLauncher) align(t *artifact.Type) int64 {
	t = innermost(t)
	if t.Kind == artifact.Vector {
		t = t.Elem
	}
	if isRecord(t) {
		return l.records.byType[t].goAlign
	}
	return t.Size
}

// declare gives r the device's layout, with explicit padding. Go has no packed
// structs, so a member that it would move becomes bytes; and no unions, so a
// union is an array with a method for each member.
func (l *goLauncher) declare(r *record) declaration {
	d := declaration{Name: r.name, What: r.what(), Union: r.Kind == artifact.Union}
	d.Checks = []layoutCheck{{fmt.Sprintf("unsafe.Sizeof(%s{})", r.name), r.Size}}
	r.goAlign = 1

	fields := newScope(func(string) bool { return false })
	var end int64
	padTo := func(offset int64) {
		if offset > end && !d.Union {
			d.Members = append(d.Members, member{Name: "_", Type: fmt.Sprintf("[%d]byte", offset-end)})
		}
	}
	for _, f := range r.members {
		padTo(f.Offset)
		m := member{Name: fields.declare(camel(plain(f.Name))), Type: l.typeName(f.Type)}
		if align := l.align(f.Type); f.Offset%align == 0 && r.Size%align == 0 {
			r.goAlign = max(r.goAlign, align)
		} else {
			m.Note = "an unaligned " + m.Type
			m.Type = fmt.Sprintf("[%d]byte", f.Type.Size)
		}
		d.Members = append(d.Members, m)
		if f.Offset > 0 {
			d.Checks = append(d.Checks, layoutCheck{fmt.Sprintf("unsafe.Offsetof(%s{}.%s)", r.name, m.Name), f.Offset})
		}
		end = f.Offset + f.Type.Size
	}
	padTo(r.Size)
	d.Storage = fmt.Sprintf("[%d]uint%d", r.Size/r.goAlign, 8*r.goAlign)
	return d
}
