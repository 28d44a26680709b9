package plain

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

const pocl = "Portable Computing Language"

func openPoCL(t *testing.T) *Device {
	t.Helper()
	device, err := Open(pocl, "", 0)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(device.close)
	return device
}

func TestRunPassesEveryKindOfArgument(t *testing.T) {
	const source = `kernel void k(uchar add, global uchar *a, global uchar *alias, global uchar *none, local uchar *room,
			read_only image2d_t in, sampler_t s, write_only image2d_t out) {
		room[0] = read_imageui(in, s, (int2)(9, 0)).x + add;
		a[0] = room[0];
		alias[1] = (a == alias) + 2 * (none == 0) + FOUR;
		write_imageui(out, (int2)(0, 0), (uint4)(4, 3, 2, 1));
	}`
	const rgba, unsignedInt8, clampToEdge, nearest = 0x10B5, 0x10DA, 0x1131, 0x1140
	program, err := openPoCL(t).Build(source, "-DFOUR=4")
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	buffer := []byte{0, 0, 9}
	in := &Image{rgba, unsignedInt8, 2, 1, 0, []byte{1, 0, 0, 0, 20, 0, 0, 0}}
	out := &Image{rgba, unsignedInt8, 1, 1, 0, make([]byte, 4)}
	err = program.Run("k", Range{Dims: 1, Global: [3]int{1}}, []Arg{
		{Value: []byte{5}}, {Buffer: buffer}, {Buffer: buffer}, {}, {Local: 1},
		{Image: in}, {Sampler: &Sampler{0, clampToEdge, nearest}}, {Image: out},
	})
	if err != nil || !bytes.Equal(buffer, []byte{25, 7, 9}) || !bytes.Equal(out.Pixels, []byte{4, 3, 2, 1}) {
		t.Errorf("got %v and %v, %v", buffer, out.Pixels, err)
	}
}

func TestAFailedBuildGivesItsLog(t *testing.T) {
	_, err := openPoCL(t).Build("kernel void k() { undeclared = 1; }", "")
	if err == nil || !strings.Contains(err.Error(), "undeclared") {
		t.Errorf("got %v", err)
	}
}
