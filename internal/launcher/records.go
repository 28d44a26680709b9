package launcher

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
)

// records lists the distinct structs and unions in some kernels' parameters, each
// after those that it contains. Equal types may be separate values in an
// artifact, so they are told apart by name and layout.
type records struct {
	list   []*record
	byType map[*artifact.Type]*record
	byKey  map[string]*record
}

// A record is a struct or union that a launcher declares.
type record struct {
	*artifact.Type
	index   int
	label   string           // the user's name, or that of the place where it was first met
	members []artifact.Field // those that take room, all with names
	name    string           // in the launcher
	goAlign int64            // of its Go type, once that is declared
}

func collectRecords(kernels []*artifact.Kernel) *records {
	r := &records{byType: map[*artifact.Type]*record{}, byKey: map[string]*record{}}
	for _, k := range kernels {
		for _, p := range k.Params {
			if p.Kind == artifact.Value || p.IsBuffer() {
				r.visit(p.Type, k.Name+"_"+p.Name)
			}
		}
	}
	return r
}

// visit adds the records in t, and returns a key that equal types share.
func (r *records) visit(t *artifact.Type, place string) string {
	switch {
	case t.Kind == artifact.Array:
		return fmt.Sprintf("[%d]%s", t.Len, r.visit(t.Elem, place))
	case !isRecord(t):
		return t.Name
	case r.byType[t] == nil:
		r.byType[t] = r.add(t, place)
	}
	return fmt.Sprint("#", r.byType[t].index)
}

func (r *records) add(t *artifact.Type, place string) *record {
	rec := &record{Type: t, label: cmp.Or(t.Name, place)}
	var key strings.Builder
	fmt.Fprint(&key, t.Kind, " ", t.Name, " ", t.Size, t.Align)
	anonymous := 0
	for _, f := range t.Fields {
		if isVoid(f.Type) {
			continue
		}
		if f.Name == "" { // C99 and Go have no anonymous members
			anonymous++
			f.Name = fmt.Sprint("anonymous", anonymous)
		}
		rec.members = append(rec.members, f)
		fmt.Fprintf(&key, ";%s %d %s", f.Name, f.Offset, r.visit(f.Type, rec.label+"_"+f.Name))
	}
	if known := r.byKey[key.String()]; known != nil {
		return known
	}
	rec.index = len(r.list)
	r.list = append(r.list, rec)
	r.byKey[key.String()] = rec
	return rec
}

// what names the record in a comment.
func (r *record) what() string {
	if r.Name == "" {
		return "an unnamed " + string(r.Kind)
	}
	return comment(fmt.Sprintf("the %s %s", r.Kind, r.Name))
}

func isRecord(t *artifact.Type) bool {
	return (t.Kind == artifact.Struct || t.Kind == artifact.Union) && !isVoid(t)
}

// isVoid reports whether the host has no type for t.
func isVoid(t *artifact.Type) bool { return t == nil || t.Kind == artifact.Opaque || t.Size <= 0 }

// innermost strips arrays. A buffer of arrays is passed as one of their elements.
func innermost(t *artifact.Type) *artifact.Type {
	for t != nil && t.Kind == artifact.Array {
		t = t.Elem
	}
	return t
}

// unit is what a local-memory parameter is counted in.
func unit(t *artifact.Type) (size int64, name string) {
	t = innermost(t)
	if isVoid(t) {
		return 1, "bytes"
	}
	return t.Size, comment(cmp.Or(t.Name, string(t.Kind)) + " elements")
}

// The hosts' names for scalars. Integers not listed go by size, as unsigned.
var (
	cScalars = map[string]string{
		"char": "int8_t", "short": "int16_t", "int": "int32_t", "long": "int64_t",
		"half": "hpart_half", "float": "float", "double": "double",
	}
	goScalars = map[string]string{
		"char": "int8", "short": "int16", "int": "int32", "long": "int64", "float": "float32", "double": "float64",
	}
)

// A layoutCheck is a static assertion that an expression has a value.
type layoutCheck struct {
	Expr  string
	Value int64
}

// A declaration is a record as a template prints it.
type declaration struct {
	Name, What string
	Union      bool
	Members    []member
	Checks     []layoutCheck

	Packed bool  // C: the members lie where explicit padding puts them
	Align  int64 // C: an alignment to ask for, or 0

	Storage string // Go: the array that holds a union
}

type member struct {
	Name, Type string
	Suffix     string // C: array bounds
	Note       string
}

// A function is a kernel as a template prints it.
type function struct {
	Name       string
	Kernel     string // quoted
	Title      string
	Notes      []string
	TypeParams string // Go
	Params     []string
	Args       []string
	Context    string // the names of the launcher's own parameters and local
	Range      string
	List       string
}

func newFunction(k *artifact.Kernel, name, quoted string) function {
	f := function{Name: name, Kernel: quoted, Title: comment(fmt.Sprintf("the kernel %s (%s)", k.Name, k.Pos))}
	if text := requirement(k); text != "" {
		f.Notes = append(f.Notes, text)
	}
	return f
}
