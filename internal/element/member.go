package element

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
)

// A Member is one number inside a value.
type Member struct {
	Scalar
	Offset int
	Path   string // such as ".pos[2].x"; empty if the value is a scalar
}

// Size returns the size of an element of a buffer of t: bytes, if t is opaque.
func Size(t *artifact.Type) int {
	if t.Kind == artifact.Opaque {
		return 1
	}
	return max(int(t.Size), 1)
}

// Name returns t as a message spells it.
func Name(t *artifact.Type) string {
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == artifact.Array:
		return fmt.Sprintf("%s[%d]", Name(t.Elem), t.Len)
	case t.Kind == artifact.Opaque:
		return "void"
	}
	return string(t.Kind)
}

// Members lists the numbers that make up a value of type t, in order, without
// padding. A union counts as the first of its largest members.
func Members(t *artifact.Type) []Member { return appendMembers(nil, t, 0, "") }

func appendMembers(list []Member, t *artifact.Type, offset int, path string) []Member {
	switch t.Kind {
	case artifact.Scalar:
		return append(list, Member{ScalarOf(t), offset, path})
	case artifact.Vector, artifact.Array:
		for i := range int(t.Len) {
			list = appendMembers(list, t.Elem, offset+i*int(t.Elem.Size), path+subscript(t, i))
		}
	case artifact.Struct, artifact.Union:
		for _, f := range Fields(t) {
			inner := path
			if f.Name != "" {
				inner += "." + f.Name
			}
			list = appendMembers(list, f.Type, offset+int(f.Offset), inner)
		}
	default:
		return append(list, Member{Byte, offset, path})
	}
	return list
}

// Fields returns the fields of a struct, or the one that stands for a union.
func Fields(t *artifact.Type) []artifact.Field {
	if t.Kind != artifact.Union || len(t.Fields) == 0 {
		return t.Fields
	}
	largest := 0
	for i, f := range t.Fields {
		if f.Type.Size > t.Fields[largest].Type.Size {
			largest = i
		}
	}
	return t.Fields[largest : largest+1]
}

func subscript(t *artifact.Type, i int) string {
	switch {
	case t.Kind == artifact.Array:
		return fmt.Sprintf("[%d]", i)
	case t.Len <= 4:
		return "." + "xyzw"[i:i+1]
	}
	return fmt.Sprintf(".s%x", i)
}
