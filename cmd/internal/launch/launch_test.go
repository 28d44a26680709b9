package launch

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/internal/element"
)

const source = `kernel void k(int2 v, global float *x, global uchar *y, local int *tmp, read_only image2d_t img, sampler_t s) {}`

// parse gives each parameter a valid value, unless changes has another.
func parse(t *testing.T, spec Spec, changes ...string) (*Launch, error) {
	t.Helper()
	compiled, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	spec.Args = changes
	for _, arg := range []string{"v=1,2", "x=zeros:4", "y=null", "tmp=local:4", "img=image:2x2:rgba:float", "s=sampler:clamp:linear"} {
		name := arg[:strings.Index(arg, "=")+1]
		if !slices.ContainsFunc(changes, func(change string) bool { return strings.HasPrefix(change, name) }) {
			spec.Args = append(spec.Args, arg)
		}
	}
	return Parse(compiled.Program, spec)
}

func TestMistakes(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, size := range map[string]int{"odd.bin": 7, "empty.bin": 0} {
		if err := os.WriteFile(name, make([]byte, size), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for args, want := range map[string]string{
		"v":                              "NAME=VALUE",
		"v=1":                            "has 1 numbers, but int2 takes 2",
		"v=1,2 v=1,2":                    "given twice",
		"x=4":                            "a buffer of float takes @FILE",
		"x=zeros:0":                      "less than 1",
		"x=zeros:1,024":                  "thousands separator",
		"x=values:1,024":                 "thousands separator",
		"x=zeros:6B":                     "not a multiple of the 4",
		"x=zeros:9223372036854775807":    "overflows",
		"x=zeros:1000000000000000000":    "no memory",
		"x=@odd.bin":                     "not a multiple of the 4",
		"x=@empty.bin":                   "no data",
		"x=@/dev/zero":                   "is a device",
		"x=same:x":                       "itself",
		"x=same:v":                       "not a buffer",
		"x=same:y y=same:x":              "circle",
		"x=random:4:1:1":                 "LO below HI",
		"y=random:4:0:257":               "out of range for uchar",
		"tmp=zeros:4":                    "local:BYTES",
		"img=image:4:r:float":            "WIDTHxHEIGHT",
		"img=image:2x2:rgb:float":        "does not go with",
		"img=image:2x2:red:float":        "unknown channel order",
		"img=image:2x2:r:float:values:1": "have 4 bytes, but the image takes 16",
		"s=sampler:clamp":                "sampler:ADDRESSING:FILTER",
	} {
		if _, err := parse(t, Spec{Global: "4"}, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
	for _, spec := range []Spec{
		{Global: "0"}, {Global: "1,1,1,1"}, {Global: "4,4", Local: "4"}, {Global: "4", Offset: "-1"}, {Global: "4", Kernel: "other"},
	} {
		if _, err := parse(t, spec); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
}

func TestRandom(t *testing.T) {
	var runs [2]*Launch
	for i := range runs {
		var err error
		runs[i], err = parse(t, Spec{Global: "4"}, "x=random:1000:-3:-1", "y=random:5000:0:256")
		if err != nil {
			t.Fatal(err)
		}
	}
	x, y := runs[0].Args[1].Data, runs[0].Args[2].Data
	if !bytes.Equal(x, runs[1].Args[1].Data) {
		t.Error("the numbers differ between runs")
	}
	for number := range slices.Chunk(x, 4) {
		if f := (element.Scalar{Class: element.Float, Size: 4}).Float(number); f < -3 || f > -1 {
			t.Fatalf("%g is out of bounds", f)
		}
	}
	if slices.Min(y) != 0 || slices.Max(y) != 255 {
		t.Errorf("the bytes run from %d to %d", slices.Min(y), slices.Max(y))
	}
}

func TestCloneKeepsAliases(t *testing.T) {
	l, err := parse(t, Spec{Global: "4"}, "x=same:y", "y=values:1,2,3,4")
	if err != nil {
		t.Fatal(err)
	}
	clone, err := l.Clone(Allocate)
	if err != nil {
		t.Fatal(err)
	}
	clone.Args[1].Data[0] = 9
	if got := clone.Args[2].Data; !bytes.Equal(got, []byte{9, 2, 3, 4}) || l.Args[1].Data[0] != 1 {
		t.Errorf("the clone holds %v, and the original %v", got, l.Args[1].Data)
	}
	if address := uintptr(unsafe.Pointer(&l.Args[1].Data[0])); address%4096 != 0 {
		t.Errorf("a buffer starts at %#x", address)
	}
}
