package surface

import (
	"fmt"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// Go lists the API of those of a module's packages that others can import.
//
// It follows every type that the API reaches, into internal packages too, since their
// exported fields and methods are as usable as any. Such a type is listed without its
// path, which may change. Integer constants outside the packages in numbered, and the
// lengths of named arrays, are listed without their values: those lists may grow anywhere.
func Go(module string, packages []*types.Package, numbered ...string) []string {
	l := goLister{module: module + "/", seen: map[*types.TypeName]bool{}}
	for _, p := range packages {
		if p.Name() == "main" || isInternal(p) {
			continue
		}
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				l.object(object, slices.Contains(numbered, l.qualify(p)))
			}
		}
	}
	return l.lines
}

func isInternal(p *types.Package) bool {
	return slices.Contains(strings.Split(p.Path(), "/"), "internal")
}

type goLister struct {
	module string
	seen   map[*types.TypeName]bool
	lines  []string
}

func (l *goLister) add(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func (l *goLister) qualify(p *types.Package) string {
	path, own := strings.CutPrefix(p.Path(), l.module)
	if own && isInternal(p) {
		return "(" + p.Name() + ")"
	}
	return path
}

func (l *goLister) object(object types.Object, numbered bool) {
	name := l.qualify(object.Pkg()) + "." + object.Name()
	switch o := object.(type) {
	case *types.Const:
		l.add("const %s %s", name, l.text(o.Type()))
		if numbered || o.Val().Kind() != constant.Int {
			l.add("const %s = %s", name, o.Val().ExactString())
		}
	case *types.Var:
		l.add("var %s %s", name, l.text(o.Type()))
	case *types.Func:
		l.add("func %s%s", name, l.signature(o.Signature()))
	case *types.TypeName:
		if target := l.text(o.Type()); o.IsAlias() {
			l.add("type %s = %s", name, target)
		}
	}
}

// named lists a type's definition, once.
func (l *goLister) named(t *types.Named, name string) {
	if o := t.Obj(); l.seen[o] || o.Pkg() == nil || !strings.HasPrefix(o.Pkg().Path(), l.module) {
		return
	}
	l.seen[t.Obj()] = true
	switch under := t.Underlying().(type) {
	case *types.Struct:
		l.add("type %s struct", name)
		// A field is of use even if it is promoted from an unexported one.
		l.fields(name, under)
		if types.Comparable(t) && slices.ContainsFunc(slices.Collect(under.Fields()), (*types.Var).Exported) {
			l.add("type %s is comparable", name)
		}
	case *types.Array:
		l.add("type %s [...]%s", name, l.text(under.Elem()))
	default:
		l.add("type %s %s", name, l.text(under))
	}
	// A value's methods are a pointer's too, so moving one from pointer to value only adds a line.
	for receiver, of := range map[string]types.Type{name: t, "*" + name: types.NewPointer(t)} {
		for m := range types.NewMethodSet(of).Methods() {
			if m.Obj().Exported() {
				l.add("method %s.%s%s", receiver, m.Obj().Name(), l.signature(m.Type().(*types.Signature)))
			}
		}
	}
}

func (l *goLister) fields(owner string, s *types.Struct) {
	for f := range s.Fields() {
		if f.Exported() {
			l.add("field %s.%s %s", owner, f.Name(), l.text(f.Type()))
		} else if inner := structOf(f.Type()); f.Embedded() && inner != nil {
			l.fields(owner, inner)
		}
	}
}

// structOf returns the struct that t is or points to, or nil.
func structOf(t types.Type) *types.Struct {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

// text writes a type without the names of parameters, and lists the types that it names.
func (l *goLister) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		name := types.TypeString(t, l.qualify)
		l.named(t, name)
		for argument := range t.TypeArgs().Types() {
			l.text(argument)
		}
		return name
	case *types.Pointer:
		return "*" + l.text(t.Elem())
	case *types.Slice:
		return "[]" + l.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.text(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", l.text(t.Key()), l.text(t.Elem()))
	case *types.Signature:
		return "func" + l.signature(t)
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	default:
		return types.TypeString(t, l.qualify)
	}
}

func (l *goLister) signature(s *types.Signature) string {
	var constraints, params, results []string
	for p := range s.TypeParams().TypeParams() {
		constraints = append(constraints, l.text(p)+" "+l.text(p.Constraint()))
	}
	for p := range s.Params().Variables() {
		params = append(params, l.text(p.Type()))
	}
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	for r := range s.Results().Variables() {
		results = append(results, l.text(r.Type()))
	}
	text := "(" + strings.Join(params, ", ") + ")"
	if len(constraints) > 0 {
		text = "[" + strings.Join(constraints, ", ") + "]" + text
	}
	if len(results) > 0 {
		text += " " + strings.Join(results, ", ")
	}
	return text
}
