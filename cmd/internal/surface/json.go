package surface

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// JSON lists the keys under path that encoding/json writes for a type, each with its
// kind of value, and says which are always there.
func JSON(path string, t types.Type) []string { return jsonValue(path, t, "", nil) }

func jsonValue(path string, t types.Type, remark string, outer []types.Type) []string {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	line := func(kind string) []string {
		if remark != "" {
			return []string{path + " " + kind, path + " " + remark}
		}
		return []string{path + " " + kind}
	}
	if writesItself(t) || slices.Contains(outer, t) {
		return line("value")
	}
	switch under := t.Underlying().(type) {
	case *types.Basic:
		switch info := under.Info(); {
		case info&types.IsBoolean != 0:
			return line("boolean")
		case info&types.IsInteger != 0:
			return line("integer")
		case info&types.IsFloat != 0:
			return line("number")
		}
		return line("string")
	case *types.Map:
		return append(line("object"), jsonValue(path+".*", under.Elem(), "", outer)...)
	case *types.Struct:
		return append(line("object"), jsonFields(path, under, append(outer, t))...)
	case interface{ Elem() types.Type }:
		if types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte])) {
			return line("string")
		}
		return append(line("array"), jsonValue(path+"[]", under.Elem(), "", outer)...)
	}
	return line("value")
}

func jsonFields(path string, s *types.Struct, outer []types.Type) (lines []string) {
	for i := range s.NumFields() {
		field := s.Field(i)
		tag := reflect.StructTag(s.Tag(i)).Get("json")
		name, options, _ := strings.Cut(tag, ",")
		switch inner := structOf(field.Type()); {
		case tag == "-":
		case field.Embedded() && name == "" && inner != nil:
			lines = append(lines, jsonFields(path, inner, outer)...)
		case field.Exported():
			remark := "is always there"
			if strings.Contains(options, "omit") {
				remark = ""
			}
			lines = append(lines, jsonValue(path+"."+cmp.Or(name, field.Name()), field.Type(), remark, outer)...)
		}
	}
	return lines
}

func writesItself(t types.Type) bool {
	methods := types.NewMethodSet(types.NewPointer(t))
	return methods.Lookup(nil, "MarshalJSON") != nil || methods.Lookup(nil, "MarshalText") != nil
}
