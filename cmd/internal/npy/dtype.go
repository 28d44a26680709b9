package npy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
)

// A dtype is the layout of one item of an array.
type dtype struct {
	name    string
	size    int
	numbers map[int]element.Scalar // by offset
	fields  []field                // of a record
}

// A field is a part of a record. If it is repeated, it stands for the first.
type field struct {
	name   string
	offset int
	item   dtype
}

var errDtype = errors.New("the .npy header has a malformed dtype")

// parseDtype reads a type code such as "<f4", or a list of [name, dtype, shape]
// fields. No repeated field may make an item larger than limit.
func parseDtype(descr any, limit int) (dtype, error) {
	if code, ok := descr.(string); ok {
		return parseCode(code)
	}
	fields, ok := descr.([]any)
	if !ok {
		return dtype{}, errDtype
	}
	record := dtype{numbers: map[int]element.Scalar{}}
	var names []string
	for _, entry := range fields {
		parts, _ := entry.([]any)
		if len(parts) < 2 {
			return dtype{}, errDtype
		}
		inner, err := parseDtype(parts[1], limit)
		if err != nil {
			return dtype{}, err
		}
		count := 1.0
		if len(parts) > 2 {
			shape, ok := parseShape(parts[2])
			if !ok {
				return dtype{}, errDtype
			}
			for _, length := range shape {
				count *= float64(length)
			}
		}
		if count > 1 && float64(record.size)+count*float64(max(inner.size, 1)) > float64(limit) {
			return dtype{}, errors.New("the file is shorter than one item of its dtype")
		}
		record.fields = append(record.fields, field{fieldName(parts[0]), record.size, inner})
		for range int(count) {
			for offset, number := range inner.numbers {
				record.numbers[record.size+offset] = number
			}
			record.size += inner.size
		}
		names = append(names, inner.name)
	}
	record.name = fmt.Sprintf("a record of %d bytes (%s)", record.size, strings.Join(names, ", "))
	return record, nil
}

// fieldName reads a name, or a title and a name.
func fieldName(descr any) string {
	if titled, ok := descr.([]any); ok && len(titled) == 2 {
		descr = titled[1]
	}
	name, _ := descr.(string)
	return name
}

func parseCode(code string) (dtype, error) {
	unsupported := fmt.Errorf("the dtype %q has no counterpart in OpenCL C", code)
	if len(code) < 3 {
		return dtype{}, unsupported
	}
	size, err := strconv.ParseUint(code[2:], 10, 31)
	switch class := element.Class(code[1]); {
	case err != nil:
		return dtype{}, unsupported
	case code[0] == '>':
		return dtype{}, fmt.Errorf("the dtype %q is big-endian", code)
	case class == 'V':
		return dtype{name: "padding", size: int(size)}, nil
	case class == 'b':
		return number(element.Byte), nil
	case class == 'c': // real and imaginary parts, as a float2 or double2 holds them
		part := element.Scalar{Class: element.Float, Size: int(size / 2)}
		return dtype{name: fmt.Sprint("complex", 8*size), size: int(size), numbers: map[int]element.Scalar{0: part, part.Size: part}}, nil
	case class == element.Signed, class == element.Unsigned, class == element.Float:
		return number(element.Scalar{Class: class, Size: int(size)}), nil
	}
	return dtype{}, unsupported
}

func number(s element.Scalar) dtype {
	names := map[element.Class]string{element.Signed: "int", element.Unsigned: "uint", element.Float: "float"}
	return dtype{name: fmt.Sprint(names[s.Class], 8*s.Size), size: s.Size, numbers: map[int]element.Scalar{0: s}}
}

// fits reports whether a run of items has the right number wherever a run of
// values of type t has one. Either may be a multiple of the other.
func (d dtype) fits(t *artifact.Type) bool {
	size := element.Size(t)
	if t.Kind == artifact.Opaque {
		return true
	}
	if d.size == 0 || size%d.size != 0 && d.size%size != 0 {
		return false
	}
	members := element.Members(t)
	for start := 0; start < d.size; start += size {
		for _, m := range members {
			if d.numbers[(start+m.Offset)%d.size] != m.Scalar {
				return false
			}
		}
	}
	return true
}

// checkOrder refuses a record with a field that has the name of one of t's members, or of a
// lane, and another place. Other names mean nothing.
func (d dtype) checkOrder(t *artifact.Type) error {
	for t.Kind == artifact.Array {
		t = t.Elem
	}
	members := t.Fields
	if t.Kind == artifact.Vector && t.Len <= 4 {
		for i, lane := range "xyzw"[:t.Len] {
			members = append(members, artifact.Field{Name: string(lane), Offset: int64(i) * t.Elem.Size, Type: t.Elem})
		}
	}
	for _, f := range d.fields {
		i := slices.IndexFunc(members, func(m artifact.Field) bool { return m.Name != "" && m.Name == f.name })
		if i >= 0 && members[i].Offset != int64(f.offset) {
			return fmt.Errorf("field %q is at byte %d, but %s has it at %d", f.name, f.offset, element.Name(t), members[i].Offset)
		}
		var counterparts []*artifact.Type
		if i < 0 {
			i = slices.IndexFunc(members, func(m artifact.Field) bool { return m.Offset == int64(f.offset) })
			if int64(f.item.size) >= t.Size { // the record only wraps the items
				counterparts = append(counterparts, t)
			}
		}
		if i >= 0 {
			counterparts = append(counterparts, members[i].Type)
		}
		for _, counterpart := range counterparts {
			if err := f.item.checkOrder(counterpart); err != nil {
				return err
			}
		}
	}
	return nil
}

// dtypeName says in NumPy's words what holds a value of type t.
func dtypeName(t *artifact.Type) string {
	if t.Kind == artifact.Scalar || t.Kind == artifact.Vector {
		return number(element.Members(t)[0].Scalar).name
	}
	descr, _ := describe(t)
	return descr
}

// describe returns the Python literal of t's dtype, and the axes that it adds.
func describe(t *artifact.Type) (descr string, axes []int64) {
	switch t.Kind {
	case artifact.Vector, artifact.Array:
		descr, axes = describe(t.Elem)
		return descr, append([]int64{t.Size / max(t.Elem.Size, 1)}, axes...)
	case artifact.Struct, artifact.Union:
		var fields []string
		var end int64
		padTo := func(offset int64) {
			if offset > end {
				fields = append(fields, fmt.Sprintf("('', '|V%d')", offset-end))
			}
		}
		for i, f := range element.Fields(t) {
			padTo(f.Offset)
			inner, shape := describe(f.Type)
			if len(shape) > 0 {
				inner += ", " + tuple(shape)
			}
			fields = append(fields, fmt.Sprintf("('%s', %s)", cmp.Or(f.Name, fmt.Sprint("anonymous ", i)), inner))
			end = f.Offset + f.Type.Size
		}
		padTo(t.Size)
		return "[" + strings.Join(fields, ", ") + "]", nil
	}
	s, order := element.Members(t)[0].Scalar, '<'
	if s.Size == 1 {
		order = '|'
	}
	return fmt.Sprintf("'%c%c%d'", order, s.Class, s.Size), nil
}
