package model

import (
	"bytes"
	"testing"

	"github.com/hpart/hpart/features"
)

var (
	intelIntegrated = Device{Type: GPU, Vendor: "Intel(R) Corporation", UnifiedMemory: true, ComputeUnits: 96, ClockMHz: 1300}
	laptopGPU       = Device{Type: GPU, Vendor: "NVIDIA Corporation", ComputeUnits: 20, ClockMHz: 1700}
)

func TestAnIntegratedGPUIsNotPricedAsADiscreteOne(t *testing.T) {
	unknown := intelIntegrated
	unknown.Vendor = "another"
	unknown.ComputeUnits = 48
	eachModel(t, func(t *testing.T, m *Model) {
		for _, d := range []Device{intelIntegrated, unknown} {
			// Its 768 lanes at 1.3 GHz are 19% of what the two have.
			share := sharesOf(m, streaming(1<<22, 1e6, features.Pinned), d, laptopGPU)[0]
			if share < 0.05 || share > 0.25 {
				t.Errorf("%s gets %.2f of a launch bound by arithmetic", d.Vendor, share)
			}
		}
	})
}

func TestAnIntegratedGPUHasTheHostsMemory(t *testing.T) {
	guessed, host := intelIntegrated.Guessed(), laptopCPU.Guessed()
	if guessed.Memory > host.Memory || 2*guessed.Pinned > host.Memory || 2*guessed.PinnedDown > host.Memory {
		t.Errorf("%+v beside a host that reads %g bytes a second", guessed, host.Memory)
	}
}

// Earlier releases refuse a profile with a key that they do not know.
func TestAProfileDoesNotStoreWhatGuessesUse(t *testing.T) {
	var p Profile
	p.Add(Calibration{Identity: Identity{Name: "integrated"}, Device: intelIntegrated})
	text, err := p.Encode()
	if err != nil || bytes.Contains(text, []byte("vendor")) || bytes.Contains(text, []byte("unified")) {
		t.Errorf("%v\n%s", err, text)
	}
	if got := p.Describe(Identity{Name: "integrated"}, intelIntegrated); got.Vendor != intelIntegrated.Vendor {
		t.Errorf("described as %+v", got)
	}
}
