package model

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/model/cost"
)

// cachedCPU reads its first 32 MiB four times as fast as the rest.
func cachedCPU() Device {
	return Device{
		Type: CPU, ComputeUnits: 8, HostMemory: true, Rates: Rates{Flops: 1e12, Memory: 1e10, Latency: 1e-6},
		Speeds: &Speeds{Memory: cost.Table{{}, {Size: 32 << 20, Seconds: 1e-3}, {Size: 64 << 20, Seconds: 5e-3}}},
	}
}

func withoutSpeeds(devices []Device) []Device {
	devices = slices.Clone(devices)
	for i := range devices {
		devices[i].Speeds = nil
	}
	return devices
}

// reading returns a launch that does little but read so many bytes.
func reading(bytes float64) *features.Vector {
	v := streaming(1<<12, 1, features.Ordinary)
	v[features.Footprint], v[features.InSplit], v[features.OutSplit] = bytes, bytes, 0
	return v
}

func TestSpeedsChangeOnlyTheTimesOfShares(t *testing.T) {
	devices := []Device{cachedCPU()}
	eachModel(t, func(t *testing.T, m *Model) {
		bent, straight := m.Predict(reading(64<<20), devices).Devices[0], m.Predict(reading(64<<20), withoutSpeeds(devices)).Devices[0]
		if bent.Seconds(0) != straight.Seconds(0) || bent.Seconds(1) != straight.Seconds(1) {
			t.Errorf("the ends have moved: %+v, %+v", bent, straight)
		}
		if half := (bent.Seconds(0.5) - bent.Fixed) / bent.Work; math.Abs(half-0.2) > 0.02 {
			t.Errorf("the half that fits the cache takes %.2f of the time, want 0.2", half)
		}
		// A share of this launch reads all the bytes.
		v := reading(64 << 20)
		v[features.InWhole], v[features.InSplit] = v[features.InSplit], 0
		if c := m.Predict(v, devices).Devices[0]; c.bend != nil {
			t.Errorf("the curve is bent: %+v", c.bend)
		}
	})
}

func TestSharesFollowMeasuredSpeeds(t *testing.T) {
	// The first device does the first half in a tenth of its time.
	first := Device{Type: GPU, ComputeUnits: 1, HostCores: 1024, Rates: Rates{Flops: 1e9, Latency: 1e-6}}
	other := first
	first.Speeds = &Speeds{ItemOperations: 1, Arithmetic: cost.Table{{}, {Size: 1 << 20, Seconds: 1}, {Size: 1 << 21, Seconds: 10}}}
	v := streaming(1<<21, 1e5, features.Ordinary)
	for _, n := range []int{2, 4, 20} {
		devices := append([]Device{first}, slices.Repeat([]Device{other}, n-1)...)
		for _, platform := range []bool{false, true} {
			if platform {
				for i, on := range gpusOn(t, n, "channel trunk bandwidth 1TB/s\nlink s d[1.."+strconv.Itoa(n)+"] trunk") {
					devices[i].Topology, devices[i].Place = on.Topology, on.Place
				}
			}
			f := Default().Predict(v, devices)
			shares, even := f.Shares(), sharesOf(Default(), v, withoutSpeeds(devices)...)
			if math.Abs(even[0]*float64(n)-1) > 0.01 || shares[0] < 1.15*even[0] || !(f.Seconds(shares) < f.Seconds(even)) {
				t.Errorf("%d devices, on a platform %v: the shares are %.3f, and %.3f without speeds", n, platform, shares, even)
			}
			if a, b := f.Devices[0].Seconds(shares[0]), f.Devices[1].Seconds(shares[1]); n > 2 && math.Abs(a/b-1) > 0.01 {
				t.Errorf("%d devices, on a platform %v: two finish after %g and %g s", n, platform, a, b)
			}
		}
	}
}

func TestAPlatformHasTheMeasuredSpeeds(t *testing.T) {
	d := cachedCPU()
	d.Speeds.Arithmetic, d.Speeds.ItemOperations = cost.Table{{}, {Size: 1000, Seconds: 1e-3}, {Size: 3000, Seconds: 2e-3}}, 2048
	made, names, err := (*Cluster)(nil).Platform([]Calibration{{Device: d}}, []int{0}, false)
	if err != nil {
		t.Fatal(err)
	}
	whole := func(text string) float64 {
		on := d
		if on.Topology, err = cost.ParsePlatform("written", []byte(text)); err != nil {
			t.Fatal(err)
		}
		on.Place = names[0]
		return Default().Predict(reading(64<<20), []Device{on}).Devices[0].Seconds(1)
	}
	place := made.Place(names[0])
	if a, b := place.Seconds(2048e3, 0)-place.Launch, place.Seconds(0, 48<<20)-place.Launch; math.Abs(a-1e-3) > 1e-9 || math.Abs(b-3e-3) > 1e-9 {
		t.Errorf("the platform gives %g s for operations and %g s for bytes:\n%v", a, b, made)
	}
	// The file that calibration wrote changes no prediction, until someone edits it.
	want := Default().Predict(reading(64<<20), []Device{d}).Devices[0].Seconds(1)
	if same, paging := whole(made.String()), whole(strings.Replace(made.String(), "=5ms", "=500ms", 1)); same != want || paging < 50*want {
		t.Errorf("the launch takes %g s, %g with the file, and %g with a slower table", want, same, paging)
	}
}

func TestSpeedsInAProfile(t *testing.T) {
	p, err := LoadProfile("testdata/profile-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	c := p.Devices[0]
	if s := p.Describe(c.Identity, c.Device).Speeds; s == nil || s.Memory.Seconds(32<<20) != 2e-4 || s.Arithmetic.Seconds(4096) != 6e-5 || s.ItemOperations != 2048 {
		t.Errorf("the speeds are %+v", s)
	}
	if c.ComputeUnits = 12; p.Describe(c.Identity, c.Device).Speeds != nil {
		t.Error("the speeds of 16 cores are given to 12")
	}
	if up, _, _, err := p.Cluster.Link("node1").Rates(); err != nil || math.Abs(up/1e8-1) > 0.01 || p.Cluster.Exchange != 1e-3 {
		t.Errorf("the cluster is %+v: %g, %v", p.Cluster, up, err)
	}
	for want, bad := range map[string]Speeds{
		"must not fall":   {Memory: cost.Table{{Seconds: 2}, {Size: 1, Seconds: 1}}},
		"must rise":       {Memory: cost.Table{{Size: 1}, {Size: 1}}},
		"out of range":    {Memory: cost.Table{{Size: -1}}},
		"item_operations": {Arithmetic: cost.Table{{}, {Size: 1, Seconds: 1}}},
	} {
		p.Devices[0].Speeds = &bad
		data, err := p.Encode()
		if err == nil {
			_, err = decodeProfile(data)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
