package npy

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
)

var (
	single = element.Scalar{Class: element.Float, Size: 4}
	float1 = single.Type(1)
	float2 = single.Type(2)
	float3 = &artifact.Type{Kind: artifact.Vector, Name: "float3", Size: 16, Align: 16, Elem: float1, Len: 3}
	tagged = &artifact.Type{Kind: artifact.Struct, Name: "tagged", Size: 16, Align: 8, Fields: []artifact.Field{
		{Name: "tag", Type: element.Byte.Type(1)}, {Name: "at", Offset: 8, Type: float2},
	}}
)

func file(descr, order, shape string, size int) []byte {
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, order, shape)
	return append(fmt.Appendf(nil, "\x93NUMPY\x01\x00%s\x00%s", []byte{byte(len(text))}, text), make([]byte, size)...)
}

func TestDecode(t *testing.T) {
	for _, test := range []struct {
		file []byte
		t    *artifact.Type
		want string // part of the error
	}{
		{file("'<f4'", "False", "(2, 3)", 24), float1, ""},
		{file("'<f4'", "True", "(6,)", 24), float2, ""},
		{file("'<f4'", "False", "()", 4), float1, ""},
		{file("'<c8'", "False", "(3,)", 24), float2, ""},
		{file("'|b1'", "False", "(3,)", 3), element.Byte.Type(1), ""},
		{file("[('t', '|u1'), ('', '|V7'), ('x', '<f4'), ('y', '<f4')]", "False", "(1,)", 16), tagged, ""},
		{file(`[("it's (True,)", '|u1'), ('\'', '|V7'), (('title', u'caf`+"\xe9"+`'), '<f4', (2L,))]`, "False", "(1L,)", 16), tagged, ""},
		{file("[('y', '<f4'), ('x', '<f4')]", "False", "(1,)", 8), float2, `field "y" is at byte 0, but float2 has it at 4`},
		{file("[('at', '|u1'), ('', '|V7'), ('tag', '<f4', (2,))]", "False", "(1,)", 16), tagged, `field "at" is at byte 0`},
		{file("[('tag', '|u1'), ('', '|V7'), ('at', [(('title', 'y'), '<f4'), ('x', '<f4')])]", "False", "(1,)", 16), tagged, `field "y"`},
		{file("[('all', [('y', '<f4'), ('x', '<f4')], (2,))]", "False", "(1,)", 16), float2, `field "y"`},
		{file("'<f4'", "False", "(-1, -1)", 4), float1, "damaged"},
		{file("'<f4", "False", "(1,)", 4), float1, "damaged"},
		{file("'<f8'", "False", "(3,)", 24), float1, "the dtype is float64, but float needs float32"},
		{file("'<i4'", "False", "(3,)", 12), float1, "int32"},
		{file("'>f4'", "False", "(3,)", 12), float1, "big-endian"},
		{file("'|O'", "False", "(3,)", 24), float1, "no counterpart"},
		{file("'<f4'", "True", "(2, 3)", 24), float1, "Fortran order"},
		{file("'<f4'", "False", "(4, 3)", 48), float3, "room of 4"},
		{file("'<f4'", "False", "(4,)", 15), float1, "announces 16 bytes"},
		{file("'<f4'", "False", "(4611686018427387904, 4)", 0), float1, "announces"},
		{file("[('t', '|u1'), ('at', '<f4', (2,))]", "False", "(16,)", 144), tagged, "a record of 9 bytes"},
		{file("[('t', '|u1', (99999999999,))]", "False", "(1,)", 16), tagged, "shorter than one item"},
		{file("'<f4'", "Maybe", "(1,)", 4), float1, "damaged"},
		{file("'<f4'", "False", "(1,)", 4)[:20], float1, "cut short"},
		{[]byte("raw bytes, not an array"), float1, "not a .npy file"},
	} {
		_, _, err := Decode(test.file, test.t)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q as %s: got %v, want %q", test.file, test.t.Name, err, test.want)
		}
	}
}

func TestHeader(t *testing.T) {
	for typ, want := range map[*artifact.Type]string{
		float1: "{'descr': '<f4', 'fortran_order': False, 'shape': (5,), }",
		float3: "{'descr': '<f4', 'fortran_order': False, 'shape': (5, 4), }",
		tagged: "{'descr': [('tag', '|u1'), ('', '|V7'), ('at', '<f4', (2,))], 'fortran_order': False, 'shape': (5,), }",
	} {
		header := Header(typ, 5)
		if got := strings.TrimSpace(string(header[10:])); got != want || len(header)%64 != 0 {
			t.Errorf("got %q in %d bytes, want %q", got, len(header), want)
		}
		data := bytes.Repeat([]byte{7}, 5*int(typ.Size))
		if _, got, err := Decode(append(header, data...), typ); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s does not come back: %v", typ.Name, err)
		}
	}
}
