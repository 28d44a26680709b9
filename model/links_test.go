package model

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model/cost"
)

// gpusOn returns n GPUs, at the places d1 to dn of a platform in which the host
// reaches a switch s over the channel trunk. text adds the rest.
func gpusOn(t testing.TB, n int, text string) []Device {
	t.Helper()
	p, err := cost.ParsePlatform("p", fmt.Appendf(nil, "hpart platform 1\nswitch s\ndevice d[1..%d]\n%s\nlink host s trunk", n, text))
	if err != nil {
		t.Fatal(err)
	}
	devices := slices.Repeat([]Device{serverGPU}, n)
	for i := range devices {
		devices[i].Topology, devices[i].Place = p, fmt.Sprint("d", i+1)
	}
	return devices
}

func used(shares []float64) int {
	return len(slices.DeleteFunc(slices.Clone(shares), func(share float64) bool { return share == 0 }))
}

func TestANodeThatWouldSlowTheCallIsLeftOut(t *testing.T) {
	devices := gpusOn(t, 3, "channel trunk bandwidth 100GB/s\nchannel slow bandwidth 1MB/s\nlink s d[1..2] trunk\nlink s d3 slow")
	eachModel(t, func(t *testing.T, m *Model) {
		if s := sharesOf(m, streaming(1<<24, 40000, features.Pinned), devices...); s[2] != 0 || math.Abs(s[0]-0.5) > 0.01 {
			t.Errorf("the shares are %v", s)
		}
	})
}

func TestASharedLinkLimitsTheDevicesWorthUsing(t *testing.T) {
	// Every device needs all of a table.
	v := *streaming(1<<18, 2e7, features.Pinned)
	v[features.InWhole] = 4 << 20
	const link = "channel lan bandwidth 1GB/s\nlink s d[1..32] lan\n"
	eachModel(t, func(t *testing.T, m *Model) {
		wide := m.Predict(&v, gpusOn(t, 32, link+"channel trunk bandwidth 32GB/s"))
		narrow := m.Predict(&v, gpusOn(t, 32, link+"channel trunk bandwidth 1GB/s"))
		many, few := wide.Shares(), narrow.Shares()
		if used(few) < 2 || used(few) > used(many)/2 || narrow.Seconds(few) >= narrow.Seconds(many) {
			t.Errorf("behind a wide trunk %d devices are used, and behind a narrow one %d", used(many), used(few))
		}
		if a, b := wide.Moving(many), narrow.Moving(many); !(0 < a && a < b && b < 1) {
			t.Errorf("transfers are %g and %g of the time", a, b)
		}
	})
}

func TestDelaysAreTheCostModels(t *testing.T) {
	v := *streaming(1<<24, 100, features.Pinned)
	v[features.InWhole] = 8 << 20
	devices := gpusOn(t, 4, "channel trunk bandwidth 2GB/s\nchannel lan bandwidth 1GB/s\nlink s d[1..4] lan")
	f := nominal().Predict(&v, devices)
	var up, down []cost.Expr
	for _, d := range devices {
		up = append(up, cost.Send(cost.Host, d.Place, v[features.InWhole]+v[features.InSplit]/4))
		down = append(down, cost.Send(d.Place, cost.Host, v[features.OutWhole]+v[features.OutSplit]/4))
	}
	r, err := devices[0].Topology.Evaluate(cost.Seq(cost.Par(up...), cost.Par(down...)))
	if err != nil {
		t.Fatal(err)
	}
	got := f.delayed([]int{0, 1, 2, 3}, []float64{0.25, 0.25, 0.25, 0.25}).Devices[0].Fixed - f.Devices[0].Fixed
	if want := r.Critical.Contention; want == 0 || math.Abs(got/want-1) > 1e-6 {
		t.Errorf("the delay is %g s, and the contention %g s", got, want)
	}
}

func TestSharesFollowAPlatformsSpeedBySize(t *testing.T) {
	// Past 1 Top, the first device is a tenth as fast.
	p, err := cost.ParsePlatform("p", []byte("hpart platform 1\nchannel c bandwidth 50GB/s\n"+
		"device d0 speed 0op=0s 1Top=1s 2Top=11s\ndevice d1\nlink host d[0..1] c"))
	if err != nil {
		t.Fatal(err)
	}
	devices := []Device{serverGPU, serverGPU}
	devices[0].Topology, devices[0].Place, devices[1].Topology, devices[1].Place = p, "d0", p, "d1"
	// Of 13 Top it does 2, in the time that the other takes for 11.
	for operations, want := range map[float64]float64{2e12: 0.5, 13e12: 2.0 / 13} {
		f := nominal().Predict(streaming(1<<22, operations/(1<<22), features.Pinned), devices)
		if s := f.Shares(); math.Abs(s[0]-want) > 0.02 || f.Fastest() != 1 {
			t.Errorf("of %g operations the shares are %v, want %.2f for the first; the fastest is %d", operations, s, want, f.Fastest())
		}
	}
}

// BenchmarkShares1024 predicts and shares out a launch on simulated devices of unequal speed.
func BenchmarkShares1024(b *testing.B) {
	v := streaming(1<<30, 4e7, features.Pinned)
	shared := gpusOn(b, 1024, "channel trunk bandwidth 50GB/s\nchannel lan bandwidth 10GB/s\nswitch n[1..256]\n"+
		"link s n[1..256] lan\nlink n[1..256] d[1..1024] trunk")
	for i := range shared {
		shared[i].ComputeUnits -= i % 60
	}
	own := slices.Clone(shared)
	for i := range own {
		own[i].Topology = nil
	}
	sized, places := slices.Clone(shared), slices.Clone(shared[0].Topology.Places())
	for i := range places {
		places[i].Times = cost.Table{{}, {Size: 1e13 * float64(1+i%7), Seconds: 1}, {Size: 1e14 * float64(1+i%7), Seconds: 20}}
	}
	platform, err := cost.NewPlatform(places, shared[0].Topology.Links())
	if err != nil {
		b.Fatal(err)
	}
	for i := range sized {
		sized[i].Topology = platform
	}
	for name, devices := range map[string][]Device{"own links": own, "shared links": shared, "speeds by size": sized} {
		b.Run(name, func(b *testing.B) {
			n := 0
			for b.Loop() {
				n = used(sharesOf(Default(), v, devices...))
			}
			b.ReportMetric(float64(n), "devices")
		})
	}
}
