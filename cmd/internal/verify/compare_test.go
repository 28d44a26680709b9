package verify

import (
	"math"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
)

var single = element.Scalar{Class: element.Float, Size: 4}

func floats(values ...float64) []byte {
	data := make([]byte, 4*len(values))
	for i, x := range values {
		single.SetFloat(data[4*i:], x)
	}
	return data
}

func TestAgree(t *testing.T) {
	for _, test := range []struct {
		want, got, tolerance float64
		agree                bool
	}{
		{1, 1.00001, 0, false}, {1, 1.00001, 1e-4, true}, {1e6, 1e6 + 50, 1e-4, true}, {1, 1.001, 1e-4, false},
		{0, 1e-5, 1e-4, true}, {math.NaN(), -math.NaN(), 0, true}, {1, math.NaN(), 0.5, false}, {1, math.Inf(1), 0.5, false},
	} {
		if got := agree(single, floats(test.want), floats(test.got), test.tolerance); got != test.agree {
			t.Errorf("%+v: got %v", test, got)
		}
	}
	if agree(element.Byte, []byte{200}, []byte{201}, 0.5) {
		t.Error("integers were given a tolerance")
	}
}

func TestCompareSkipsPadding(t *testing.T) {
	float3 := &artifact.Type{Kind: artifact.Vector, Name: "float3", Size: 16, Align: 16, Elem: single.Type(1), Len: 3}
	want := floats(1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0)
	got := floats(1, 2, 3, 99, 4, 0, 0, 0, 7, 8, 0, 0)
	expected := Difference{Index: 1, Member: ".y", Got: "0", Want: "5", Count: 2, Last: 2}
	if d := compareElements(float3, want, got, 0); d == nil || *d != expected {
		t.Errorf("got %+v, want %+v", d, expected)
	}
}
