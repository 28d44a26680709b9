package artifact_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

func fixture(t *testing.T) []byte {
	data, err := os.ReadFile("testdata/v1.artifact")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func ints(values ...uint32) region.Arg {
	var data []byte
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, v)
	}
	return region.Arg{Data: data, Size: int64(len(data))}
}

func TestVersion1KeepsItsMeaning(t *testing.T) {
	p, err := artifact.Decode(fixture(t))
	if err != nil {
		t.Fatal(err)
	}
	k, buffer := p.Kernel("rows"), region.Arg{Size: 4000}
	launch := &region.Launch{
		Dims: 1, Global: [3]int64{4, 1, 1}, Local: [3]int64{2, 1, 1},
		Args: []region.Arg{ints(0, 10, 20, 35, 40), buffer, buffer, buffer, ints(8, 1), {Size: 16}},
	}
	e := region.New(k, launch)
	f := e.Footprints(region.Slice{Lo: [3]int64{2}, Hi: [3]int64{4, 1, 1}})
	got := []region.Set{f[1].Read, f[2].MustWrite, f[3].Atomics[0].Bytes}
	want := []region.Set{{{Start: 80, End: 160}}, {{Start: 68, End: 72}, {Start: 100, End: 104}}, {{Start: 4, End: 8}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got regions %v, want %v", got, want)
	}
	if f[3].Atomics[0].Access.Combiner != artifact.Max || k.Params[4].Type.Fields[1].Offset != 4 || !k.SeesGroups ||
		e.Profile().Counts[artifact.GlobalAtomic] != 1 || !strings.Contains(p.Source, "void rows(") {
		t.Errorf("the kernel is %+v", k)
	}
}

func TestEncodingIsASCIIAndLossless(t *testing.T) {
	p, err := artifact.Decode(fixture(t))
	if err != nil {
		t.Fatal(err)
	}
	p.Name = "größe 😀\x7f.cl"
	data := artifact.Encode(p)
	if i := bytes.IndexFunc(data, func(r rune) bool { return r > '~' }); i >= 0 {
		t.Errorf("byte %d is not printable ASCII", i)
	}
	if again, err := artifact.Decode(data); err != nil || !reflect.DeepEqual(again, p) {
		t.Errorf("the program changed on its way (error: %v)", err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	good := string(fixture(t))
	for data, want := range map[string]string{
		"":                 "not an hpart artifact",
		"{}":               "not an hpart artifact",
		good[:len(good)/2]: "damaged",
		strings.Replace(good, "artifact 1", "artifact 99", 1): "format version 99",
		strings.Replace(good, `"param":1`, `"param":9`, 1):    "an access is malformed",
		strings.Replace(good, "load i32 0", "load i32 7", 1):  "names no parameter",
		strings.Replace(good, "item 0", "atom 0", 1):          "unknown operation",
	} {
		if _, err := artifact.Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
