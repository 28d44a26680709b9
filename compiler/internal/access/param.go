package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
)

// param describes a kernel's parameter. o is what it points to, if anything.
func (a *analysis) param(v *types.Var, o *object, accesses []artifact.Access) artifact.Param {
	p := artifact.Param{Name: v.Name, Kind: artifact.Value}
	t, declaredConst := v.Type, false
	switch t.Kind {
	case types.Pointer:
		t = t.Elem
		p.Kind = map[types.Space]artifact.ParamKind{
			types.Global: artifact.Global, types.Constant: artifact.Constant, types.Local: artifact.Local,
		}[t.Space]
		declaredConst = t.Const || t.Space == types.Constant
		a.seesGroups = a.seesGroups || t.Space == types.Local
	case types.Image:
		p.Kind = artifact.Image
		declaredConst = t.Access == types.Read
	case types.Sampler:
		p.Kind = artifact.Sampler
	case types.Pipe:
		p.Kind = artifact.Pipe
	case types.Opaque:
		if t.Name == "queue_t" {
			p.Kind = artifact.Queue
		}
	}
	p.Type = describe(t, new(int))
	if isBuffer(o) {
		p.Whole = o.observed || o.escaped && a.wildObserved
		p.Declared = len(o.stated) > 0
		p.ReadOnly = declaredConst && !slices.ContainsFunc(accesses, func(access artifact.Access) bool {
			return access.Param == v.Index && access.Kind != artifact.Read
		})
	}
	return p
}

// describe returns a type's layout. Past some thousands of members it gives up
// on their structure and calls them bytes.
func describe(t *types.Type, described *int) *artifact.Type {
	const enough = 4096
	*described++
	d := &artifact.Type{Size: t.Size(), Align: t.Align()}
	switch {
	case t.Kind == types.Bool:
		d.Kind, d.Name = artifact.Scalar, "uchar"
	case t.Kind == types.Pointer:
		d.Kind, d.Name = artifact.Scalar, "ulong"
	case t.IsArithmetic():
		d.Kind = artifact.Scalar
		d.Name = types.Basic(t.Kind).String()
	case t.Kind == types.Vector:
		plain := types.Type{Kind: types.Vector, Elem: types.Basic(t.Elem.Kind), Len: t.Len}
		d.Kind = artifact.Vector
		d.Name = plain.String()
		d.Elem = describe(t.Elem, described)
		d.Len = t.Len
	case t.Kind == types.Array:
		d.Kind = artifact.Array
		d.Elem = describe(t.Elem, described)
		d.Len = max(t.Len, 0)
	case t.IsRecord() && t.Record.Complete && *described > enough:
		d.Kind = artifact.Array
		d.Elem = describe(types.Basic(types.UChar), described)
		d.Len = d.Size
	case t.IsRecord() && t.Record.Complete:
		d.Kind = artifact.Struct
		d.Name = t.Record.Typedef
		if t.Kind == types.Union {
			d.Kind = artifact.Union
		}
		if d.Name == "" {
			d.Name = t.Record.Tag
		}
		for _, f := range t.Record.Fields {
			d.Fields = append(d.Fields, artifact.Field{Name: f.Name, Offset: f.Offset, Type: describe(f.Type, described)})
		}
	case t.Kind == types.Image:
		d.Kind = artifact.Opaque
		d.Name = t.Image.Name
	case t.Kind == types.Void || t.IsRecord():
		d.Kind = artifact.Opaque
		d.Name = "void"
		d.Size = 1
		d.Align = 1
	default:
		plain := *t
		plain.Space = types.Private
		plain.Const = false
		plain.Volatile = false
		d.Kind = artifact.Opaque
		d.Name = plain.String()
	}
	return d
}
