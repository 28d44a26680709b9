package hpart

import (
	"strings"
	"testing"
)

func openCPU(t *testing.T, opts Options) *Context {
	opts.Devices, _, _ = strings.Cut(testDevices(t), ",")
	c := open(t, opts)
	if len(c.engine.CoreCounts(c.engine.Usual(0))) == 0 && c.Devices()[0].ComputeUnits > 1 {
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
		// A search begins only once the calls add up to milliseconds.
		for calls := 0; !fewer && calls < 20_000; calls++ {
			r.run(Overrides{}, 1)
			fewer = r.report.Devices[0].Cores > 0
		}
		if fewer != (a == AdaptWalk && r.c.Devices()[0].ComputeUnits > 1) {
			t.Errorf("%s: fewer cores ran: %t", a, fewer)
		}
	}
}
