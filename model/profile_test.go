package model

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/abi"
)

var (
	xeon = Identity{Name: "cpu-skylake-avx512-Intel(R) Xeon(R) Processor", Platform: "Portable Computing Language", Driver: "5.0"}
	card = Identity{Name: "A GPU", Platform: "A vendor", Driver: "1.0"}
)

func storedProfile(t *testing.T) *Profile {
	t.Helper()
	p, err := LoadProfile("testdata/profile-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestProfileMatchesDevices(t *testing.T) {
	p := storedProfile(t)
	cpu := func(cores int) Device {
		return Device{Type: CPU, ComputeUnits: cores, HostMemory: true, HostCores: cores}
	}
	gpu := func(cores int) Device { return Device{Type: GPU, ComputeUnits: 100, HostCores: cores} }
	renamed, remote, other := xeon, card, card
	renamed.Name, renamed.Driver = "pthread-sapphirerapids-Intel(R)  Xeon(R) Processor", "6.0"
	remote.Node, other.Name = "node:1", "Another GPU"
	for name, c := range map[string]struct {
		id              Identity
		device          Device
		flops, ordinary float64
		doubt           string
	}{
		"as measured":            {xeon, cpu(16), 160e9, 0, ""},
		"measured with a cap":    {xeon, cpu(4), 48e9, 0, ""},
		"another cap":            {xeon, cpu(2), 24e9, 0, "number of cores"},
		"a new driver":           {renamed, cpu(16), 160e9, 0, "driver 5.0"},
		"a GPU":                  {card, gpu(16), 40e12, 40e9, ""},
		"a GPU with fewer cores": {card, gpu(4), 40e12, 20e9, "number of cores"},
		"a GPU with more cores":  {card, gpu(64), 40e12, 50e9, "number of cores"},
		"another GPU":            {other, gpu(16), 0, 0, "not calibrated"},
		"its like on a new node": {remote, gpu(16), 0, unknownNode.Ordinary, "not calibrated"},
	} {
		got := p.Describe(c.id, c.device)
		if got.Rates.Flops != c.flops || got.Rates.Ordinary != c.ordinary || !strings.Contains(got.Doubt, c.doubt) || (got.Doubt == "") != (c.doubt == "") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := (*Profile)(nil).Describe(card, gpu(16)); got.Rates != (Rates{}) {
		t.Errorf("no profile gives %+v", got)
	}
}

func TestCalibratingAgainReplacesWhatIsOutdated(t *testing.T) {
	p := storedProfile(t)
	again := p.Devices[0]
	again.Rates.Flops = 1e9
	if p.Add(again); len(p.Devices) != 3 || p.Describe(again.Identity, again.Device).Rates.Flops != 1e9 {
		t.Errorf("after the same device: %+v", p.Devices)
	}
	again.Driver = "6.0"
	if p.Add(again); len(p.Devices) != 2 {
		t.Errorf("after a new driver: %+v", p.Devices)
	}
}

func TestProfileFiles(t *testing.T) {
	data, err := storedProfile(t).Encode()
	if err != nil {
		t.Fatal(err)
	}
	good, path := string(data), filepath.Join(t.TempDir(), "my profile.json")
	t.Setenv("HPART_PROFILE", path)
	if _, err := FindProfile(); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	for text, want := range map[string]string{
		"\ufeff" + strings.ReplaceAll(good, "\n", "\r\n"): "",
		"":                  "empty",
		good[:len(good)/2]:  "truncated",
		string(defaultFile): "not an hpart profile",
		strings.Replace(good, `"version": 1`, `"version": 2`, 1): "version 2",
		strings.Replace(good, `"flops": `, `"flops": -`, 1):      "out of range",
		strings.Replace(good, `"flops": `, `"flop": `, 1):        `unknown field "flop"`,
		strings.Replace(good, `160000000000`, `NaN`, 1):          "damaged",
	} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		switch p, err := FindProfile(); {
		case want == "" && (err != nil || len(p.Devices) != 3):
			t.Errorf("as an editor saves it: %v", err)
		case want != "" && (err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want)):
			t.Errorf("got %v, want the file's name and %q", err, want)
		}
	}
	t.Setenv("HPART_PROFILE", "off")
	if p, err := FindProfile(); p != nil || err != nil {
		t.Errorf("off gives %v, %v", p, err)
	}
}

func TestGuessesFollowTheDevicesTrainedOn(t *testing.T) {
	stored := storedProfile(t)
	measured := []Device{stored.Devices[0].Device, stored.Devices[2].Device}
	blind := []Device{measured[0], measured[1]}
	blind[0].Rates, blind[1].Rates = Rates{}, Rates{}
	p := NominalPrior()
	p.Expect(measured)
	m, err := New(Parameters{Prior: p})
	if err != nil {
		t.Fatal(err)
	}
	for _, memory := range []features.Memory{features.Ordinary, features.Pinned} {
		v := streaming(1<<22, 12, memory)
		want, got := m.Predict(v, measured), m.Predict(v, blind)
		for d := range blind {
			if ratio := got.Devices[d].Seconds(1) / want.Devices[d].Seconds(1); math.Abs(ratio-1) > 1e-9 {
				t.Errorf("without its rates, device %d takes %g times as long", d, ratio)
			}
		}
	}
}

func TestASimulatorGetsNoWork(t *testing.T) {
	oclgrind := (*Profile)(nil).Describe(Identity{Platform: "Oclgrind"}, Device{Type: GPU, ComputeUnits: 1, ClockMHz: 1})
	for items := 64.0; items < 1e8; items *= 16 {
		if s := sharesOf(Default(), streaming(items, 8, features.Ordinary), laptopCPU, oclgrind.Device); s[1] != 0 {
			t.Errorf("of %g work-items it gets %g", items, s[1])
		}
	}
}

func TestANativeCalibrationHasOnlyTheKeysOfVersion1(t *testing.T) {
	id := Identity{Name: "Xeon", Platform: abi.Platform}
	measured := Calibration{Identity: id, Device: Device{Type: CPU, ComputeUnits: 16, Lanes: 16, Rates: Rates{Flops: 1e12}}}
	p := &Profile{Devices: []Calibration{measured}}
	data, err := p.Encode()
	if err != nil || bytes.Contains(data, []byte("lanes")) || p.Devices[0].Lanes != 16 {
		t.Fatalf("wrote %s, %v, and left %+v", data, err, p)
	}
	if p, err = decodeProfile(data); err != nil {
		t.Fatal(err)
	}
	if got := p.Describe(id, Device{Type: CPU, ComputeUnits: 16, Lanes: 16}).Device; got != measured.Device {
		t.Errorf("got %+v, want %+v", got, measured.Device)
	}
}
