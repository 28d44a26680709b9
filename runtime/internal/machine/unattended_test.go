package machine

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hpart/hpart/model"
)

// openWithGPU opens the CPU's driver, and has the model take it for a discrete GPU.
func openWithGPU(t *testing.T, o Options, own model.Rates) *Machine {
	t.Helper()
	o.Devices, o.CPU = "cpu", PinOpenCL
	m, err := Open(o)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	m.Devices[0].InPlace = false
	gpu := &m.profile.usual[0]
	gpu.Type, gpu.HostMemory, gpu.Rates = model.GPU, false, own
	m.useCachedRates()
	return m
}

// A look is what a context's Activity says from one wait to the next.
type look struct {
	launches int64
	busy     bool
}

// watchThrough runs watch over some looks. A launch begins at the interruptAt-th question, if that is not 0.
func watchThrough(m *Machine, interruptAt int, looks ...look) {
	var now look
	questions := 0
	m.watch(func() (int64, bool) {
		questions++
		if questions == interruptAt {
			now.launches++
		}
		return now.launches, now.busy
	}, func() bool {
		if len(looks) == 0 {
			return false
		}
		now, looks = looks[0], looks[1:]
		return true
	})
}

func TestAGPUIsMeasuredOnceInAPause(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "profile.json")
	const empty = `{"format": "hpart-profile", "version": 1}`
	if err := os.WriteFile(profile, []byte(empty), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HPART_PROFILE", profile)
	o := Options{CacheDir: t.TempDir()}
	m := openWithGPU(t, o, model.Rates{})
	idle, running := look{1, false}, look{1, true}
	watchThrough(m, 0, look{}, look{}, look{}, running, running, idle, look{2, false}, look{3, false})
	watchThrough(m, 4, idle, idle)
	if _, err := os.Stat(o.cachedProfilePath()); err == nil || !slices.Equal(m.unattended.devices, []int{0}) {
		t.Fatal("the device was measured before a first launch, beside one, or across one")
	}
	watchThrough(m, 0, idle, idle)

	next := openWithGPU(t, o, model.Rates{})
	r := next.Calibrations()[0].Rates
	if min(r.Flops, r.Specials, r.Memory, r.Latency, r.Pinned, r.PinnedDown) <= 0 || len(next.unattended.devices) > 0 {
		t.Errorf("the next context has the rates %+v, and would measure %v", r, next.unattended.devices)
	}
	if text, _ := os.ReadFile(profile); string(text) != empty {
		t.Errorf("the user's profile has become %s", text)
	}
	own := model.Rates{Flops: 7}
	if got := openWithGPU(t, o, own).Calibrations()[0].Rates; got != own {
		t.Errorf("the user's rates have become %+v", got)
	}
	o.Reproducible = true
	if m := openWithGPU(t, o, model.Rates{}); m.Calibrations()[0].Rates != (model.Rates{}) || len(m.unattended.devices) > 0 {
		t.Error("a reproducible context depends on the cache")
	}
}

func TestACPUIsMeasuredOnlyBesideAGPU(t *testing.T) {
	t.Setenv("HPART_PROFILE", "")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	m := openWithGPU(t, Options{CacheDir: t.TempDir()}, model.Rates{Flops: 7})
	gpu, cpu := m.profile.usual[0], m.profile.usual[0]
	cpu.Type, cpu.HostMemory, cpu.Rates = model.CPU, true, model.Rates{}
	m.profile.usual = []model.Calibration{cpu}
	if m.useCachedRates(); len(m.unattended.devices) > 0 {
		t.Error("a lone CPU would be measured")
	}
	m.profile.usual = append(m.profile.usual, gpu)
	m.useCachedRates()
	for _, idle := range []bool{false, true} {
		m.unattended.isHostIdle = func() bool { return idle }
		watchThrough(m, 0, look{1, false}, look{1, false})
		if measured := len(m.unattended.devices) == 0; measured != idle {
			t.Errorf("on a host that is idle (%t), measured is %t", idle, measured)
		}
	}
	if m.useCachedRates(); m.Calibrations()[0].Rates.Memory <= 0 || len(m.unattended.devices) > 0 {
		t.Errorf("the CPU has the rates %+v", m.Calibrations()[0].Rates)
	}
}

func TestNothingIsMeasuredThatCouldNotBeKept(t *testing.T) {
	t.Setenv("HPART_PROFILE", "")
	if m := openWithGPU(t, Options{CacheDir: "off"}, model.Rates{}); len(m.unattended.devices) > 0 {
		t.Error("with no cache, every context would measure")
	}
	t.Setenv("HPART_PROFILE", "off")
	if m := openWithGPU(t, Options{CacheDir: t.TempDir()}, model.Rates{}); len(m.unattended.devices) > 0 {
		t.Error("HPART_PROFILE=off is ignored")
	}
}
