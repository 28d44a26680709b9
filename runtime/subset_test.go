package hpart

import (
	"slices"
	"strings"
	"testing"
)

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

func openCPU(t *testing.T, opts Options) *Context {
	opts.Devices, _, _ = strings.Cut(testDevices(t), ",")
	c := open(t, opts)
	if len(c.engine.parts(0, c.engine.usual(0))) == 0 && c.Devices()[0].ComputeUnits > 1 {
		t.Fatal("the CPU has no parts")
	}
	return c
}

func TestLaunchOnOneCore(t *testing.T) {
	r := newRepeater(t, openCPU(t, Options{}))
	want := min(1, r.c.Devices()[0].ComputeUnits-1) // a whole device is reported as 0
	for range 30 {
		if r.run(Overrides{Cores: 1}, 1); r.report.Devices[0].Cores != want || r.report.Trial {
			t.Fatalf("got %v", &r.report)
		}
	}
	if r.run(Overrides{Cores: 1 << 20}, 1); r.report.Devices[0].Cores != 0 {
		t.Errorf("got %v", &r.report)
	}
}

func TestOnlyASearchTriesFewerCores(t *testing.T) {
	for _, a := range []Adaptation{AdaptSplit, AdaptWalk} {
		r, fewer := newRepeater(t, openCPU(t, Options{Adapt: a})), false
		for range 200 {
			r.run(Overrides{}, 1)
			fewer = fewer || r.report.Devices[0].Cores > 0
		}
		if fewer != (a == AdaptWalk && r.c.Devices()[0].ComputeUnits > 1) {
			t.Errorf("%s: fewer cores ran: %t", a, fewer)
		}
	}
}
