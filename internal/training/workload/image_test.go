package workload

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const paintKernel = `
__kernel void paint(__read_only image3d_t in, __write_only image2d_t out, __global const int *x)
{
	write_imagef(out, (int2)(get_global_id(0), 0), read_imagef(in, (int4)(x[0])));
}`

const paintWorkload = `sizes = 64
global = n
tolerance = 0.02
[args]
in = float_image(n, 2, 3)
out = rgba8_image(n)
x = zeros(1)
`

func loadPaint(t *testing.T, text string) (*Workload, error) {
	t.Helper()
	dir := writeFiles(t, map[string]string{"paint.cl": paintKernel, "paint.workload": text})
	return Load(filepath.Join(dir, "paint.workload"))
}

func TestImages(t *testing.T) {
	w, err := loadPaint(t, paintWorkload)
	if err != nil {
		t.Fatal(err)
	}
	launch := launchOf(t, w, 64)
	in, out := &launch.Args[0], &launch.Args[1]
	if in.Extent() != [4]int64{64, 2, 3, 4} || out.Extent() != [4]int64{64, 1, 1, 4} || launch.Bytes() != 4*(6*64+64+1) {
		t.Errorf("extents %v and %v, in %d bytes", in.Extent(), out.Extent(), launch.Bytes())
	}
	if in.IsOutput() || !out.IsOutput() {
		t.Error("the wrong image is an output")
	}
	want := out.Part(0, out.Bytes)
	if slices.Min(want) > 16 || slices.Max(want) < 240 {
		t.Errorf("the channels span only %d to %d", slices.Min(want), slices.Max(want))
	}
	got := slices.Clone(want)
	got[9] ^= 1
	if err := w.Compare(out, got, want); err != nil {
		t.Errorf("one level of 255 is not rounding: %v", err)
	}
	got[9] ^= 32
	if w.Compare(out, got, want) == nil {
		t.Error("32 levels pass for rounding")
	}
}

func TestMistakesInImagesAreNamed(t *testing.T) {
	for _, mistake := range []struct{ right, wrong, message string }{
		{"rgba8_image(n)", "zeros(n)", "an image wants pixels"},
		{"rgba8_image(n)", "7", "an image wants pixels"},
		{"rgba8_image(n)", "rgba8_image(n), 1", "an image wants one value"},
		{"rgba8_image(n)", "rgba8_image(n, 2, 2)", "image2d_t has 2 dimensions"},
		{"rgba8_image(n)", "rgba8_image(n, 0)", "not between 1 and"},
		{"(n, 2, 3)", "(2^20, 2^20, 2^40)", "larger than 2^40"},
		{"zeros(1)", "float_image(1)", "a buffer wants contents"},
	} {
		_, err := loadPaint(t, strings.Replace(paintWorkload, mistake.right, mistake.wrong, 1))
		if err == nil || !strings.Contains(err.Error(), mistake.message) {
			t.Errorf("%s: got %v, want %q", mistake.wrong, err, mistake.message)
		}
	}
}
