package machine

import (
	"slices"
	"testing"
)

func TestPick(t *testing.T) {
	devices := []Description{{Number: 0, Type: "cpu", Name: "Xeon"}, {Number: 1, Type: "gpu", Name: "NVIDIA H100"}, {Number: 2, Type: "gpu", Name: "Radeon"}}
	for list, want := range map[string][]int{"gpu, cpu": {1, 2, 0}, "0,0": {0, 0}, "h100,GPU": {1, 2}, "all": {0, 1, 2}} {
		if got, err := Pick(devices, list); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q picks %v, want %v", list, got, want)
		}
	}
}

func TestCoreCounts(t *testing.T) {
	for _, c := range []struct {
		cores, domains int
		want           []int
	}{
		{1, 1, nil},
		{2, 0, []int{1}},
		{16, 1, []int{1, 2, 4, 8, 12}},
		{48, 4, []int{1, 2, 4, 8, 12, 16, 24, 32, 36}},
	} {
		if got := coreCounts(c.cores, c.domains); !slices.Equal(got, c.want) {
			t.Errorf("%d cores in %d domains: got %v, want %v", c.cores, c.domains, got, c.want)
		}
	}
}
