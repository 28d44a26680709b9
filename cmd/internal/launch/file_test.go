package launch

import (
	"archive/zip"
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/cmd/internal/npy"
	"github.com/hpart/hpart/internal/element"
)

func archive(t *testing.T, members map[string]string) string {
	t.Helper()
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for name, contents := range members {
		member, err := w.Create(name)
		if err == nil {
			_, err = member.Write([]byte(contents))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestAFileIsKnownByItsContents(t *testing.T) {
	t.Chdir(t.TempDir())
	const floats, table, prose = "\x00\x00\x80\x3f\x00\x00\x00\x40", "1.0\n2.0\n", "some words\non two lines\n"
	array := string(npy.Header(element.Scalar{Class: element.Float, Size: 4}.Type(1), 2)) + floats
	for _, test := range []struct{ arg, contents, data, refusal string }{
		{arg: "x=@a.dat", contents: array, data: floats},
		{arg: "x=@a.npz", contents: archive(t, map[string]string{"arr_0.npy": array}), data: floats},
		{arg: "x=@a.bin", contents: archive(t, map[string]string{"w.npy": "", "x.npy": array}), data: floats},
		{arg: "x=@a.npz", contents: archive(t, map[string]string{"a.npy": array, "b.npy": array}), refusal: "none named x"},
		{arg: "x=@a.xlsx", contents: archive(t, map[string]string{"sheet.xml": ""}), refusal: "ZIP archive"},
		{arg: "y=@a.dat", contents: array, refusal: "the dtype is float32"},
		{arg: "y=@a.dat", contents: archive(t, map[string]string{"a.npy": array}), refusal: "the dtype is float32"},

		{arg: "x=@a.csv", contents: table, refusal: "it is text"},
		{arg: "y=@a.csv", contents: table, refusal: "it is text"},
		{arg: "x=@a.bin", contents: table, refusal: "it is text"},
		{arg: "v=@a.bin", contents: "[10, 20]", refusal: "it is text"},
		{arg: "x=@a.bin", contents: "\xff\xfe1\x00,\x002\x00", refusal: "it is text"},
		{arg: "x=@a.bin", contents: "1\x00,\x002\x00\n\x00", refusal: "it is text"},
		{arg: "x=@a.bin", contents: prose, refusal: "it is text"},
		{arg: "x=@a.gz", contents: "\x1f\x8b\x08\x00" + strings.Repeat("\x00", 20), refusal: "gzip"},
		{arg: "x=@a.bin", contents: "\x80\x04\x95\x05\x00\x00\x00\x00\x00\x00\x00]\x94K\x01.", refusal: "pickle"},
		{arg: "v=@a.bin", contents: "RIFF\x04\x00\x00\x00WAVE", refusal: "WAV"},
		{arg: "x=@a.bin", contents: strings.Repeat("\x00", 257) + "ustar\x0000", refusal: "tar archive"},

		{arg: "x=raw:a.csv", contents: table, data: table},
		{arg: "y=@a.txt", contents: prose, data: prose},
		{arg: "x=@a.csv", contents: floats, data: floats},
		{arg: "x=@a.bin", contents: strings.Repeat("333?", 8), data: strings.Repeat("333?", 8)}, // 0.7f
		{arg: "v=@a.bin", contents: "1\x00 \x002\x00\n\x00", data: "1\x00 \x002\x00\n\x00"},
	} {
		if err := os.WriteFile(test.arg[strings.IndexAny(test.arg, "@:")+1:], []byte(test.contents), 0o666); err != nil {
			t.Fatal(err)
		}
		l, err := parse(t, Spec{Global: "4"}, test.arg)
		switch {
		case err != nil && (test.refusal == "" || !strings.Contains(err.Error(), test.refusal)):
			t.Errorf("%s with %q: got %v, want %q", test.arg, test.contents, err, test.refusal)
		case err == nil && string(l.Args[strings.IndexByte("vxy", test.arg[0])].Data) != test.data:
			t.Errorf("%s with %q was misread", test.arg, test.contents)
		}
	}
}

func TestNumbersAsPeopleTypeThem(t *testing.T) {
	l, err := parse(t, Spec{Global: "1Kx768", Local: "16, 4", Offset: "0x10"}, "v=(1e6, -1K)", "x=zeros:4KiB", "y=zeros:3x5", "tmp=local:1KiB")
	if err != nil {
		t.Fatal(err)
	}
	int32s := element.Scalar{Class: element.Signed, Size: 4}
	got := []int{
		l.Range.Global[0], l.Range.Global[1], l.Range.Local[1], l.Range.Offset[1], int(int32s.Int(l.Args[0].Data)), int(int32s.Int(l.Args[0].Data[4:])),
		len(l.Args[1].Data), len(l.Args[2].Data), l.Args[3].LocalBytes,
	}
	if want := []int{1024, 768, 4, 10, 1e6, -1024, 4096, 15, 1024}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
