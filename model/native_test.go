package model

import (
	"math"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model/cost"
)

func secondsOn(m *Model, v *features.Vector, d Device) float64 {
	return m.Predict(v, []Device{d}).Devices[0].Seconds(1)
}

// eachVersion is eachModel, and a model from before native code.
func eachVersion(t *testing.T, test func(*testing.T, *Model)) {
	eachModel(t, test)
	t.Run("version 1", func(t *testing.T) { test(t, load(t, "testdata/v1.json")) })
}

func TestNativeCodeBesideAGPU(t *testing.T) {
	eachVersion(t, func(t *testing.T, m *Model) {
		for _, test := range []struct {
			name      string
			launch    *features.Vector
			low, high float64 // the GPU's share
		}{
			{"a small sum", streaming(1<<12, 2, features.Pinned), 0, 0},
			{"a sum that fits the caches", streaming(1<<20, 2, features.Pinned), 0, 0},
			{"a large sum in ordinary memory", streaming(1<<25, 2, features.Ordinary), 0, 0},
			{"as much arithmetic as transfers", streaming(1<<24, 600, features.Pinned), 0.3, 0.8},
			{"much arithmetic", streaming(1<<20, 100000, features.Ordinary), 1, 1},
		} {
			if s := sharesOf(m, test.launch, nativeCPU, serverGPU)[1]; s < test.low || s > test.high {
				t.Errorf("%s: the GPU gets %.2f, want %g to %g", test.name, s, test.low, test.high)
			}
		}
	})
}

func TestOnlyLongerLaunchesPayForThePool(t *testing.T) {
	eachVersion(t, func(t *testing.T, m *Model) {
		tiny := m.Predict(streaming(64, 2, features.Ordinary), []Device{nativeCPU}).Devices[0].Fixed
		pooled := m.Predict(streaming(1<<18, 2, features.Ordinary), []Device{nativeCPU}).Devices[0].Fixed
		if tiny > 8e-6 || pooled < tiny+3e-6 || pooled > 20e-6 {
			t.Errorf("a tiny launch has a fixed time of %g s, and a longer one of %g s", tiny, pooled)
		}
	})
}

func TestWhatVectorsGain(t *testing.T) {
	narrow := nativeCPU
	narrow.Lanes = 8
	driver := nativeCPU
	driver.Lanes = 0
	with := func(f features.Feature, x float64) *features.Vector {
		v := streaming(1<<20, 1000, features.Ordinary)
		v[f] = x
		return v
	}
	plain, atomics := streaming(1<<20, 1000, features.Ordinary), with(features.Native(artifact.OwnAtomic), 1000)
	eachVersion(t, func(t *testing.T, m *Model) {
		over := func(v *features.Vector, d Device) float64 { return secondsOn(m, v, d) / secondsOn(m, plain, nativeCPU) }
		for _, test := range []struct {
			name             string
			times, low, high float64
		}{
			{"with half the lanes", over(plain, narrow), 1.8, 2.1},
			{"on a driver", over(plain, driver), 8, 100},
			{"one work-item at a time", over(with(features.NativeRow, 1), nativeCPU), 4, 30},
			{"in rows of 4", over(with(features.NativeRow, 4), nativeCPU), 3, 4.1},
			{"with 100 gathers", over(with(features.Native(artifact.TableGather), 100), nativeCPU), 2, 20},
			{"without native code", over(with(features.NativeRow, 0), nativeCPU) / over(plain, driver), 0.999, 1.001},
			{"with atomics, on half the lanes", over(atomics, narrow) / over(atomics, nativeCPU), 1, 1.1},
		} {
			if !(test.times >= test.low && test.times <= test.high) {
				t.Errorf("%s, a kernel takes %.3g times as long, want %g to %g", test.name, test.times, test.low, test.high)
			}
		}
	})
}

func TestAVX2IsFasterThanItsProbe(t *testing.T) {
	wide, narrow := nativeCPU, nativeCPU
	wide.Rates.Flops = 385e9 // both were measured on one processor
	narrow.Rates.Flops = 110e9
	narrow.Lanes = 8
	v := streaming(1<<20, 1000, features.Ordinary)
	eachVersion(t, func(t *testing.T, m *Model) {
		if times := secondsOn(m, v, narrow) / secondsOn(m, v, wide); times < 1.5 || times > 2.6 {
			t.Errorf("half the lanes take %.2f times as long", times)
		}
	})
}

func TestMeasuredCachesSayWhatFits(t *testing.T) {
	// Each reads at 400 GB/s from its caches, and at 50 GB/s beyond them.
	cached := func(bytes float64) Device {
		d := nativeCPU
		d.Rates.Memory = 50e9
		d.Speeds = &Speeds{Memory: cost.Table{{}, {Size: bytes, Seconds: bytes / 400e9}, {Size: 2 * bytes, Seconds: 2 * bytes / 50e9}}}
		return d
	}
	small, large := cached(8<<20), cached(128<<20)
	eachVersion(t, func(t *testing.T, m *Model) {
		gain := func(items float64) float64 {
			v := streaming(items, 1, features.Ordinary)
			return secondsOn(m, v, small) / secondsOn(m, v, large)
		}
		if between, beyond := gain(4<<20), gain(1<<30); between < 2 || math.Abs(beyond-1) > 0.01 {
			t.Errorf("larger caches gain %.2f times on 48 MiB, and %.2f times on 12 GiB", between, beyond)
		}
	})
}
