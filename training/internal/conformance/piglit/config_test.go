package piglit

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
)

func fixture(t *testing.T) *File {
	source, err := os.ReadFile("testdata/scale.cl")
	if err != nil {
		t.Fatal(err)
	}
	file, err := Parse(string(source))
	if err != nil {
		t.Fatal(err)
	}
	if len(file.Tests) != 3 {
		t.Fatalf("got %d tests, want 3", len(file.Tests))
	}
	return file
}

func TestTestsInheritTheConfig(t *testing.T) {
	file := fixture(t)
	if !slices.Equal(file.Options, []string{"-cl-mad-enable"}) {
		t.Errorf("options are %q", file.Options)
	}
	first, second := file.Tests[0], file.Tests[1]
	if first.Kernel != "scale" || first.Global != [3]int{2} || first.Local != [3]int{1} {
		t.Errorf("the first test is %+v", first)
	}
	if second.Kernel != "third" || second.Dims != 2 || second.Global != [3]int{2, 1} || second.Offset != [3]int{0, 5} || second.Local != [3]int{} {
		t.Errorf("the second test is %+v", second)
	}
}

func TestArgumentsHaveTheDevicesLayout(t *testing.T) {
	tests := fixture(t).Tests
	for name, c := range map[string]struct {
		arg  *Arg
		want []byte
	}{
		"padded vectors": {tests[0].In[1], []byte{1, 2, 3, 0, 0xff, 0x10, 6, 0}},
		"value":          {tests[0].In[2], []byte{2, 0}},
		"local memory":   {tests[0].In[3], make([]byte, 12)},
		"repeated":       {tests[1].In[0], []byte{0, 0, 0x80, 0x3f, 0, 0, 0x80, 0x3f}},
		"pixels":         {tests[2].In[1], []byte{1, 2, 3, 4, 5, 6, 7, 8}},
	} {
		if !bytes.Equal(c.arg.Data, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.arg.Data, c.want)
		}
	}
	if !tests[0].In[3].Null || tests[2].In[1].Settings["image_width"] != 2 || tests[2].In[2].Settings["filter_mode"] != 0x1140 {
		t.Errorf("the arguments are %+v, %+v and %+v", tests[0].In[3], tests[2].In[1], tests[2].In[2])
	}
}

func TestCheckSkipsPaddingAndAllowsTheTolerance(t *testing.T) {
	tests := fixture(t).Tests
	for _, c := range []struct {
		arg      *Arg
		at       int
		by       byte
		accepted bool
	}{
		{tests[0].Out[0], 3, 9, true}, {tests[0].Out[0], 6, 1, false},
		{tests[1].Out[0], 4, 3, true}, {tests[1].Out[0], 4, 4, false},
	} {
		data := slices.Clone(c.arg.Data)
		data[c.at] += c.by
		if err := c.arg.Check(data); (err == nil) != c.accepted {
			t.Errorf("adding %d to byte %d of %v gives %v", c.by, c.at, c.arg.Data, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"arg_in: 0 buffer int[2] 1": "has 2 values", "arg_in: 0 quad 1": "unknown type", "arg_in: 0 int one": "invalid syntax",
		"arg_in: 0": "has an index", "dimensions: 4": "1 to 3", "global_size: 1 1 1 1": "three sizes",
	} {
		if _, err := Parse("/*!\n[test]\n" + line + "\n!*/"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
