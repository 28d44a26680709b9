package policy

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// testdata/decisions.txt has the first decision for each kernel, size and kind of memory, on two machines.
func TestFirstDecisions(t *testing.T) {
	want := strings.Split(string(must(os.ReadFile("testdata/decisions.txt"))), "\n")
	for _, first := range []model.Device{cpu, gpu} {
		m := newMachine(t, first, gpu)
		m.policy.Adapt = false
		for _, name := range []string{"scale", "stencil", "square", "recurrence", "histogram", "prints"} {
			for _, side := range []int{64, 1024, 4096} {
				for _, memory := range []string{"ordinary", "pinned", "managed"} {
					c := m.call(name, side, memory)
					l := c.decide().shape.modelled[0]
					c.Decision.layout, c.Decision.Targets = l, l.targets
					rows := c.shares()
					got := fmt.Sprintf("%s+gpu %s %d %s: rows %.0f+%.0f, %d pieces, policy %d, %s; %s", first.Type, name, side, memory,
						rows[0]*float64(side), rows[1]*float64(side), len(l.plan.Pieces), l.plan.Policy, l.plan.Buffers[1].Strategy, l.reason)
					if got != want[0] {
						t.Errorf("got  %s\nwant %s", got, want[0])
					}
					want = want[1:]
				}
			}
		}
	}
}

func TestThePolicyImportsNoDriver(t *testing.T) {
	imports := string(must(exec.Command("go", "list", "-deps", ".").Output()))
	if !strings.Contains(imports, "runtime/internal/plan") || strings.Contains(imports, "runtime/internal/device") || strings.Contains(imports, "purego") {
		t.Errorf("it depends on:\n%s", imports)
	}
}

func TestAVariantIsPricedByItsOwnFeatures(t *testing.T) {
	light := compile(`kernel void square(int n, global const float *x, global float *y)
		{ int at = get_global_id(1) * n + get_global_id(0); y[at] = x[at]; }`).Kernel("square")
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, gpu, gpu)
		if c := m.call("square", 2048, memory); c.decide() != nil && c.shares()[0] != 0.5 {
			t.Fatalf("%s memory: like devices got %v", memory, c.shares())
		}
		m = newMachine(t, gpu, gpu)
		m.kernel("square", light)
		if c := m.call("square", 2048, memory); c.decide() != nil && c.shares()[1] < 0.7 {
			t.Errorf("%s memory: the device that does far less got %v", memory, c.shares())
		}
	}
}

func TestASlowDeviceGetsNoGroupThatWouldDelayTheCall(t *testing.T) {
	m := newMachine(t, gpu, gpu)
	for groups, want := range map[int]bool{2: true, 8: true, 10: false, 40: false} {
		r := launch.Range{Global: [3]int{64 * groups}, Local: [3]int{64}}
		k := m.load(compile("kernel void k(global int *a) { a[get_global_id(0)] = get_local_id(0); }"), "k")
		c := m.bind(k, r, m.buffer(4*64*groups, "ordinary").arg())
		c.Split, c.Schedule = []float64{10, 90}, schedule.Static
		d := c.decide()
		d.shape.forecast = &model.Forecast{Devices: []model.Curve{{Work: 9}, {Work: 1}}}
		if got := d.shape.isCutTooCoarsely(d.layout); got != want {
			t.Errorf("%d groups: too coarse is %v, want %v", groups, got, want)
		}
	}
}

func TestADeviceWhoseBuildFailsIsLeftOut(t *testing.T) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, cpu, gpu)
		m.failing[1] = true
		c := m.call("square", 2048, memory)
		if d := c.decide(); c.shares()[0] != 1 || d.LeftOut[1] != "the build failed" {
			t.Errorf("%s memory: got %v, left out for %q", memory, c.shares(), d.LeftOut)
		}
	}
}

func TestAKernelThatNeedsAWarpFailsWithItsGPU(t *testing.T) {
	p := compile(`kernel void k(global int *a)
		{ local int t[64]; t[get_local_id(0)] = 1; a[get_global_id(0)] = t[get_local_id(0) ^ 1]; }`)
	for _, memory := range []string{"ordinary", "managed"} {
		for _, failure := range []string{"build", "run"} {
			m := newMachine(t, cpu, gpu)
			c := m.bind(m.load(p, "k"), launch.Range{Global: [3]int{640}, Local: [3]int{64}}, m.buffer(4*640, memory).arg())
			m.failing[1] = failure == "build"
			if failure == "run" {
				c.Failed = []string{"", "it failed"}
			}
			var none *NoDevice
			if err := c.tryDecide(); !errors.As(err, &none) {
				t.Errorf("%s memory, a failed %s: got %v on %v", memory, failure, err, c.Decision.Targets)
			}
		}
	}
}

func TestADeviceThatKeepsFailingIsLeftOutWhileAnotherIsLeft(t *testing.T) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, cpu, gpu)
		c := m.call("square", 2048, memory)
		c.Split, c.Schedule = []float64{0, 100}, schedule.Static
		fail := func(device, times int) {
			for range times {
				if d := c.decide(); d.Targets[0].Device != device {
					t.Fatalf("%s memory: got %v, want device %d", memory, d.Targets, device)
				}
				c.Decision.Fail(device, "planted")
			}
		}
		fail(1, GiveUpAfter-1)
		c.decide().Succeed()
		fail(1, GiveUpAfter)
		fail(0, GiveUpAfter)
		fail(1, 1) // both keep failing, so neither is left out
		m.policy.Forget()
		fail(1, GiveUpAfter)
	}
}

func TestDecidingAgainAllocatesNothing(t *testing.T) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(t, cpu, gpu)
		m.truth = m.taking(1*ms, 0.2*ms)
		c := m.call("recurrence", 1024, memory)
		c.repeat(300)
		if n := testing.AllocsPerRun(100, func() { c.decide() }); n > 0 {
			t.Errorf("%s memory: %g allocations", memory, n)
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	for _, memory := range []string{"ordinary", "managed"} {
		m := newMachine(b, cpu, gpu)
		m.truth = m.taking(1*ms, 0.2*ms)
		c := m.call("stencil", 256, memory)
		b.Run(memory+"/new", func(b *testing.B) {
			for b.Loop() {
				c.kernel.keep(c.key, nil)
				c.decide()
			}
		})
		c.repeat(1000)
		b.Run(memory+"/repeated", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_ = c.kernel.Decide(&c.Request, &c.Decision)
			}
		})
	}
}

// BenchmarkDecide1024 plans for 1,024 GPUs of unequal speeds.
func BenchmarkDecide1024(b *testing.B) {
	devices := make([]model.Device, 1024)
	for d := range devices {
		devices[d] = gpu
		devices[d].Rates = model.Rates{Flops: 1e6 * float64(4+d%5), Pinned: 1e10, Ordinary: 1e10, Latency: 1e-5, Transfer: 1e-5}
	}
	m := newMachine(b, devices...)
	for _, name := range []string{"stencil", "square"} {
		for _, memory := range []string{"ordinary", "managed"} {
			c := m.call(name, 4096, memory)
			b.Run(name+"/"+memory, func(b *testing.B) {
				for b.Loop() {
					c.kernel.keep(c.key, nil)
					b.ReportMetric(float64(len(c.decide().Targets)), "devices")
				}
			})
		}
	}
}

func TestAStateKernelComesBackAfterFailures(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	k := m.kernel("scale")
	k.Analysis.KeepsState = true
	c := m.call("scale", 64, "ordinary")
	for range GiveUpAfter {
		d := c.decide()
		d.Fail(d.Targets[0].Device, "it failed: out of resources")
	}
	if err := c.tryDecide(); err != nil {
		t.Error(err)
	}
}
