package workload

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/datasets"
)

const scaleKernel = `
typedef struct { char tag; double weight; } Item;
__kernel void scale(float2 a, __global const Item *x, __global float *y, __local int *scratch, uchar k)
{
	y[get_global_id(0)] = a.x * x[get_global_id(0)].weight + a.y + k;
}`

const scaleWorkload = `# Scales.
family = streaming
sizes = 2^8, 1000
global = padded
local = 64

[let]
padded = roundup(n, 64)

[args]
a = 0.5, -2
x = uniform(padded, 1, 9)
y = zeros(padded)
scratch = local(3)
k = n % 7
`

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my kernels")
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadScale(t *testing.T, text string) (*Workload, error) {
	t.Helper()
	dir := writeFiles(t, map[string]string{"scale.cl": scaleKernel, "scale.workload": text})
	return Load(filepath.Join(dir, "scale.workload"))
}

func launchOf(t *testing.T, w *Workload, size int64) *Launch {
	t.Helper()
	_, kernel, err := w.Code.Compile(w.Name)
	if err != nil {
		t.Fatal(err)
	}
	launch, err := w.At(kernel, size)
	if err != nil {
		t.Fatal(err)
	}
	return launch
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(scaleWorkload)
	if err != nil {
		t.Fatal(err)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(scaleWorkload) }
	for name, text := range map[string]string{
		"clean":      scaleWorkload,
		"BOM, CRLF":  "\ufeff" + replace("\n", "\r\n"),
		"CR":         replace("\n", "\r"),
		"UTF-16":     utf16,
		"Latin-1":    "# Gr\xf6\xdfe\n" + scaleWorkload,
		"no newline": strings.TrimSpace(scaleWorkload),
		"indented":   replace("\n", "  \n\t "),
		"colons":     replace(" = ", ": "),
		"comments":   replace("\n", " # why\n", "local(3)", "local(3);"),
		"capitals":   replace("sizes", "Sizes", "[args]", "[ Args ]", "streaming", "Streaming"),
		"quotes":     replace("streaming", "\u201cstreaming\u201d", "zeros(padded)", `"zeros(padded)"`),
		"pasted":     replace(" = ", "\u00a0=\u00a0", "-2", "\u22122"),
		"lists":      replace("2^8, 1000", "[1e3, 2**8, 1_000,]"),
	} {
		t.Run(name, func(t *testing.T) {
			w, err := loadScale(t, text)
			if err != nil {
				t.Fatal(err)
			}
			l := launchOf(t, w, 1000)
			got := []any{w.Family, w.Sizes, l.Global, l.Local, l.Args[0].Text, l.Args[1].Bytes, l.Args[3].Bytes, l.Args[4].Data}
			want := []any{"streaming", []int64{256, 1000}, []int64{1024}, []int64{64}, "0.5,-2", int64(16384), int64(12), []byte{6}}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"family", "famly", "famly: unknown setting"},
		{"family = streaming", "streaming", `want NAME = VALUE, not "streaming"`},
		{"family = streaming", "kernel = other", "[scale]"},
		{"family = streaming", "source = gone.cl", "gone.cl"},
		{"family = streaming", "options = -funroll-loops", "-funroll-loops"},
		{"family = streaming", "tolerance = 2", "tolerance: want a number from 0"},
		{"sizes = 2^8, 1000\n", "", "no sizes"},
		{"2^8", "-4", "not between 1 and"},
		{"2^8", "1 % 0", "sizes"},
		{"global = padded", "global = n / 3", "not a whole number"},
		{"global = padded", "global = n", "at size 1000: the local size [64] does not divide"},
		{"[let]", "[lets]", "unknown section"},
		{"k = n % 7", "k = 1\nk = 2", "k is set twice"},
		{"k = n % 7", "", "no line for the parameter k"},
		{"k = n % 7", "j = 1", "no parameter j"},
		{"n % 7", "256", "k: 256 does not fit"},
		{"n % 7", "0.5", "k: 0.5 does not fit"},
		{"n % 7", "m", "unknown name m"},
		{"n % 7", "zeros(3)", "k: want a number"},
		{"0.5, -2", "1, 2, 3", "want 2 numbers"},
		{"zeros(padded)", "4", "y: a buffer wants contents"},
		{"zeros(padded)", "zeros()", "want zeros(count)"},
		{"zeros(padded)", "zeros(2^39)", "larger than"},
		{"local(3)", "zeros(3)", "wants local(count)"},
	} {
		_, err := loadScale(t, strings.Replace(scaleWorkload, c.old, c.new, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "scale.workload") {
			t.Errorf("with %q: got %v, want the file's name and %q", c.new, err, c.want)
		}
	}
}

func TestCodeOutlivesItsFiles(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"types.h":      "typedef short sample;",
		"include/by.h": "#define BY (FACTOR * 2)",
		"src/k.cl":     "#include \"../types.h\"\n#include <by.h>\nkernel void k(global sample *y) { y[get_global_id(0)] *= BY; }",
		"w/k.workload": "source = ..\\src\\k.cl\noptions = -I ../include -DFACTOR=2\nsizes = 10\nglobal = n\n[args]\ny = ramp(n)",
	})
	w, err := Load(filepath.Join(dir, "w", "k.workload"))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if got := launchOf(t, w, 10).Bytes(); got != 20 {
		t.Errorf("the buffer has %d bytes, want 20", got)
	}
}

func TestBuiltinPrograms(t *testing.T) {
	all, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	bounds := map[string]int{}
	sealed := 0
	for _, w := range all {
		bounds[w.Bound]++
		if slices.Contains(datasets.SealedFamilies, w.Family) {
			sealed++
		}
		_, kernel, err := w.Code.Compile(w.Name)
		if err != nil {
			t.Errorf("%s: %v", w.Name, err)
			continue
		}
		if len(kernel.Blockers) > 0 {
			t.Errorf("%s does not split: %v", w.Name, kernel.Blockers)
		}
		for _, size := range w.Sizes {
			launch, err := w.At(kernel, size)
			if err != nil {
				t.Fatalf("%s: %v", w.Name, err)
			}
			bound := &region.Launch{Dims: len(launch.Global), Global: [3]int64{1, 1, 1}, Local: [3]int64{1, 1, 1}}
			copy(bound.Global[:], launch.Global)
			copy(bound.Local[:], launch.Local)
			for _, a := range launch.Args {
				bound.Args = append(bound.Args, region.Arg{Data: a.Data, Size: a.Bytes, Image: a.Extent()})
			}
			if race := region.Race(kernel, bound); race != nil {
				t.Errorf("%s at size %v does not split: %v", w.Name, size, race)
			}
			if err := region.New(kernel, bound).Check(); err != nil || launch.Bytes() >= 512<<20 {
				t.Errorf("%s at %d: %d bytes, error %v", w.Name, size, launch.Bytes(), err)
			}
		}
	}
	if len(bounds) != 3 || min(bounds["memory"], bounds["transfer"], bounds["compute"]) < len(all)/4 {
		t.Errorf("programs by bound: %v", bounds)
	}
	if len(all) < 120 || 5*sealed < len(all) {
		t.Errorf("%d of %d programs are sealed", sealed, len(all))
	}
}

func numbers(p pattern) []float64 {
	values := make([]float64, p.count)
	for i := range values {
		values[i] = p.at(7, int64(i), 0)
	}
	return values
}

func TestStructuredPatterns(t *testing.T) {
	for _, n := range []int64{1, 2, 31, 32, 33, 1000, 4096} {
		shuffled := numbers(permutation(n))
		if !slices.Equal(slices.Sorted(slices.Values(shuffled)), numbers(ramp(n, 0, 1))) || n > 2 && slices.IsSorted(shuffled) {
			t.Errorf("permutation(%d) is not a shuffle", n)
		}
		for skew := 1; skew <= 4; skew++ {
			if s := numbers(csrOffsets(n, 5, skew)); !slices.IsSorted(s) || s[0] != 0 || s[n] != float64(5*n) {
				t.Errorf("csr_offsets(%d, 5, %d) does not rise from 0 to %d", n, skew, 5*n)
			}
		}
		byRow, bySlot := numbers(columns(n, 5, 3, false)), numbers(columns(n, 5, 3, true))
		for i := range 5 * n {
			for row, column := range map[int64]float64{i / 5: byRow[i], i % n: bySlot[i]} {
				if column < 0 || column >= float64(n) || math.Abs(column-float64(row)) > 3 {
					t.Fatalf("row %d of %d has column %v", row, n, column)
				}
			}
		}
	}
}

func TestFillAndCompare(t *testing.T) {
	w, err := loadScale(t, scaleWorkload)
	if err != nil {
		t.Fatal(err)
	}
	const count = 64000 // several stretches
	x := &launchOf(t, w, count).Args[1]
	tag, weight := x.lanes[0], x.lanes[1]
	want := make([]byte, x.Bytes)
	x.Fill(want)
	for element := range slices.Chunk(want, 16) {
		if g, v := tag.get(element), weight.get(element); g < 1 || g > 8 || v < 1 || v >= 9 {
			t.Fatalf("uniform(count, 1, 9) gave {%v, %v}", g, v)
		}
	}
	for name, c := range map[string]struct {
		change   func(element []byte)
		outliers float64
		same     bool
	}{
		"padding":    {func(e []byte) { e[3]++ }, 0, true},
		"rounding":   {func(e []byte) { weight.set(e, weight.get(e)*1.0005) }, 0, true},
		"an outlier": {func(e []byte) { weight.set(e, 0) }, 1e-4, true},
		"a float":    {func(e []byte) { weight.set(e, weight.get(e)*1.01) }, 0, false},
		"a NaN":      {func(e []byte) { weight.set(e, math.NaN()) }, 0, false},
		"infinity":   {func(e []byte) { weight.set(e, math.Inf(1)) }, 0, false},
		"an integer": {func(e []byte) { e[0]++ }, 0, false},
	} {
		got := slices.Repeat([]byte{0xff}, len(want))
		x.Fill(got)
		c.change(got[16*(count-1):])
		w.Outliers = c.outliers
		err := w.Compare(x, got, want)
		if (err == nil) != c.same || err != nil && !strings.HasPrefix(err.Error(), "x[63999] is") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
