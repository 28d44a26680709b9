package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

func sharesOf(m *Model, v *features.Vector, devices ...Device) []float64 {
	f := m.Predict(v, devices)
	return f.Shares()
}

func eachModel(t *testing.T, test func(*testing.T, *Model)) {
	t.Run("default", func(t *testing.T) { test(t, Default()) })
	t.Run("nominal", func(t *testing.T) { test(t, nominal()) })
}

func TestUnseenMachines(t *testing.T) {
	heavy, tiny := streaming(1<<22, 4000, features.Ordinary), streaming(64, 2, features.Ordinary)
	eachModel(t, func(t *testing.T, m *Model) {
		if s := sharesOf(m, heavy, laptopCPU, laptopCPU); math.Abs(s[0]-0.5) > 1e-9 {
			t.Errorf("two like CPUs share a long launch as %v", s)
		}
		if s := sharesOf(m, tiny, laptopCPU, laptopCPU); s[0] != 1 {
			t.Errorf("two like CPUs share a tiny launch as %v", s)
		}
		if s := sharesOf(m, heavy, laptopCPU, integrated); s[1] < 0.5 {
			t.Errorf("an integrated GPU gets %v of a long launch", s[1])
		}
		long := streaming(1<<22, 1e6, features.Pinned)
		half := serverGPU
		half.ComputeUnits /= 2
		if s := sharesOf(m, long, serverGPU, half, serverGPU); math.Abs(s[0]-0.4) > 0.02 || math.Abs(s[1]-0.2) > 0.02 {
			t.Errorf("GPUs of 2, 1 and 2 parts get %v", s)
		}
		slow := Device{Type: Accelerator, ComputeUnits: 1, ClockMHz: 200}
		if s := sharesOf(m, long, slow, serverGPU); s[0] != 0 {
			t.Errorf("a device a thousand times slower gets %v", s[0])
		}
	})
}

func TestMeasuredRatesReplaceGuesses(t *testing.T) {
	narrow := serverGPU
	narrow.Rates.Pinned = 1e8
	eachModel(t, func(t *testing.T, m *Model) {
		if s := sharesOf(m, streaming(1<<26, 2, features.Pinned), serverCPU, narrow); s[1] != 0 {
			t.Errorf("a GPU behind a slow link gets %v of a streaming launch", s[1])
		}
	})
}

func TestAnyLaunchGetsValidShares(t *testing.T) {
	kinds := []Device{serverCPU, nativeCPU, serverGPU, integrated, {}, {Type: CPU, ComputeUnits: -1, ClockMHz: 1}}
	eachModel(t, func(t *testing.T, m *Model) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 3000 {
			v := randomLaunch(random)
			devices := make([]Device, 1+random.IntN(12))
			for i := range devices {
				devices[i] = kinds[random.IntN(len(kinds))]
			}
			f := m.Predict(v, devices)
			shares, sum, used := f.Shares(), 0.0, 0.0
			for _, s := range shares {
				sum, used = sum+s, used+math.Ceil(s)
			}
			seconds := f.Seconds(shares)
			if !(math.Abs(sum-1) < 1e-9) || slices.Min(shares) < 0 || used > max(1, math.Ceil(v[features.Slabs])) ||
				!(seconds > 0 && seconds <= f.Devices[f.Fastest()].Seconds(1)*(1+1e-9)) {
				t.Fatalf("shares %v take %g s\nfeatures %v\nforecast %+v", shares, seconds, v, f)
			}
		}
		if f := m.Predict(&features.Vector{}, nil); len(f.Shares()) != 0 || f.Fastest() != -1 {
			t.Error("no devices, but a choice")
		}
	})
}

func TestSharesFinishTogether(t *testing.T) {
	f := Forecast{Devices: []Curve{{Fixed: 9, Work: 1}, {Fixed: 1, Work: 24}, {Fixed: 1, Work: 6}}, slabs: 100}
	if got := f.Shares(); got[0] != 0 || math.Abs(got[1]-0.2) > 1e-12 || math.Abs(f.Seconds(got)-5.8) > 1e-12 {
		t.Errorf("shares %v take %g", got, f.Seconds(got))
	}
}

// Evaluation scores Pick, and launches run Shares.
func TestSharesAgreeWithPick(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var grid [][]float64
	for i := range steps + 1 {
		grid = append(grid, []float64{float64(i) / steps, float64(steps-i) / steps})
	}
	for range 2000 {
		f := Forecast{Join: random.Float64() / 5, slabs: 1000}
		for range 2 {
			f.Devices = append(f.Devices, Curve{Fixed: random.Float64(), Work: math.Exp(3 * random.Float64()), Load: random.Float64(), Sensitivity: 2 * random.Float64()})
		}
		if got, want := f.Seconds(f.Shares()), f.Seconds(grid[f.Pick(grid)]); math.Abs(got-want) > 1e-9 {
			t.Fatalf("%+v: planned %g, but a search finds %g", f, got, want)
		}
	}
}

func TestInfluencesNameWhatBoundsALaunch(t *testing.T) {
	all := Default().Influences(streaming(1<<20, 1e5, features.Pinned), server)
	if !slices.ContainsFunc(all[:3], func(i Influence) bool { return i.Feature == features.Count(artifact.FloatOp) }) {
		t.Errorf("arithmetic is not among %v", all[:3])
	}
}

func TestChoosingAllocatesLittle(t *testing.T) {
	m, v := Default(), streaming(1<<24, 8, features.Pinned)
	if n := testing.AllocsPerRun(10, func() { sharesOf(m, v, server...) }); n > 3 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkChoose(b *testing.B) {
	m, v := Default(), streaming(1<<24, 8, features.Pinned)
	b.ReportAllocs()
	for b.Loop() {
		sharesOf(m, v, server...)
	}
}

func BenchmarkChooseAmong1024(b *testing.B) {
	m, v := Default(), streaming(1<<26, 1e7, features.Pinned)
	devices := slices.Repeat([]Device{serverGPU}, 1024)
	for b.Loop() {
		sharesOf(m, v, devices...)
	}
}
