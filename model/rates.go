package model

import (
	"fmt"
	"math"
)

// Rates are measurements of a device, through the runtime. Zero means not
// measured: the model then guesses from the device's type, vendor, memory, compute units and clock.
type Rates struct {
	// Flops is the single-precision operations a second of a kernel that loops, and
	// FlatFlops of one that does not, which some CPU drivers vectorise.
	Flops     float64 `json:"flops,omitempty"`
	FlatFlops float64 `json:"flat_flops,omitempty"`
	// Specials is the calls a second of exp, log and sin.
	Specials float64 `json:"specials,omitempty"`
	// Memory is the bytes a second that a streaming kernel reads.
	Memory float64 `json:"memory,omitempty"`
	// Pinned and Ordinary are the bytes a second of a large transfer to the device
	// from each kind of host memory. PinnedDown and OrdinaryDown are for the way
	// back, and default to those.
	Pinned       float64 `json:"pinned,omitempty"`
	Ordinary     float64 `json:"ordinary,omitempty"`
	PinnedDown   float64 `json:"pinned_down,omitempty"`
	OrdinaryDown float64 `json:"ordinary_down,omitempty"`
	// PinnedBoth and OrdinaryBoth are the bytes a second in all while as much goes
	// back as goes there.
	PinnedBoth   float64 `json:"pinned_both,omitempty"`
	OrdinaryBoth float64 `json:"ordinary_both,omitempty"`
	// Latency is the seconds that a launch of an empty kernel takes, and Transfer
	// those that each small transfer adds.
	Latency  float64 `json:"latency,omitempty"`
	Transfer float64 `json:"transfer,omitempty"`
}

func (r *Rates) list() []float64 {
	return []float64{r.Flops, r.FlatFlops, r.Specials, r.Memory, r.Latency, r.Transfer,
		r.Pinned, r.Ordinary, r.PinnedDown, r.OrdinaryDown, r.PinnedBoth, r.OrdinaryBoth}
}

// Check returns an error if a rate is one that no device can have.
func (r *Rates) Check() error {
	for _, x := range r.list() {
		if x != 0 && !(x >= 1e-12 && x <= 1e20) {
			return fmt.Errorf("a rate is out of range (%g)", x)
		}
	}
	return nil
}

// rates returns the device's rates, with a guess for each that was not measured.
// The prior's formulas see a device only through these and its compute units.
func (p *Prior) rates(d *Device) Rates {
	k, r := p.of(d.class()), d.Rates
	guess := func(rate *float64, usual float64) {
		if !(*rate > 0) {
			*rate = usual
		}
	}
	guess(&r.Flops, k[usualFlops]*d.units()*d.hertz()*d.width())
	guess(&r.FlatFlops, r.Flops*k[usualFlatGain])
	guess(&r.Specials, r.Flops*k[usualSpecialShare])
	guess(&r.Latency, k[usualLatency])
	switch {
	case d.Type == CPU:
		guess(&r.Memory, k[usualBandwidth]*someCores(d.units()))
	case d.HostMemory || d.UnifiedMemory: // an integrated GPU has the memory of a desktop CPU
		guess(&r.Memory, min(k[usualBandwidth]*d.units()*d.width(), p.of(cpuClass)[usualBandwidth]*someCores(6)))
	default:
		guess(&r.Memory, k[usualBandwidth]*d.units()*d.width())
	}
	if d.HostMemory {
		return r
	}
	if d.Type != CPU && d.UnifiedMemory { // a transfer reads that memory and writes it
		guess(&r.Pinned, r.Memory/2)
	}
	guess(&r.PinnedDown, r.Pinned)
	guess(&r.OrdinaryDown, r.Ordinary)
	guess(&r.Pinned, p[usualPinnedUp])
	guess(&r.PinnedDown, p[usualPinnedDown])
	staging := min(1, math.Sqrt(d.cores()/usualCores))
	guess(&r.Ordinary, r.Pinned*p[usualStagedUp]*staging)
	guess(&r.OrdinaryDown, r.PinnedDown*p[usualStagedDown]*staging)
	guess(&r.PinnedBoth, r.Pinned*p[usualPinnedBoth])
	guess(&r.OrdinaryBoth, r.Ordinary*p[usualOrdinaryBoth]*staging)
	guess(&r.Transfer, p[usualTransfer])
	return r
}

// duplex returns the share of the shorter direction's time that the longer hides.
func duplex(up, down, both float64) float64 {
	return min(max((1/up+1/down-2/both)*max(up, down), 0), 1)
}

// someCores is how many times one core's bandwidth some cores get together.
func someCores(cores float64) float64 { return cores / (1 + cores/32) }

// usualCores is what a host is taken to have if that is unknown.
const usualCores = 16

// Expect sets the prior's guesses to what the compute units of some calibrated devices have on
// average. A device without a calibration is then priced like those that the
// prior was fitted on.
func (p *Prior) Expect(devices []Device) {
	var logs, counts Prior
	for i := range devices {
		d := &devices[i]
		measured, base := d.Rates, int(d.class())*classConstants
		// Each guess is proportional to one constant, given the rates before it.
		note := func(constant int, rate *float64, guessed func(Rates) float64) {
			if known := *rate; known > 0 {
				*rate = 0
				blind := *d
				blind.Rates = measured
				logs[constant] += d.units() * math.Log(known/guessed(p.rates(&blind)))
				counts[constant] += d.units()
				*rate = known
			}
		}
		note(base+usualFlops, &measured.Flops, func(r Rates) float64 { return r.Flops })
		note(base+usualFlatGain, &measured.FlatFlops, func(r Rates) float64 { return r.FlatFlops })
		note(base+usualSpecialShare, &measured.Specials, func(r Rates) float64 { return r.Specials })
		note(base+usualLatency, &measured.Latency, func(r Rates) float64 { return r.Latency })
		discreteGPU := d.Type != CPU && !d.HostMemory && !d.UnifiedMemory
		if discreteGPU || d.Type == CPU && d.HostMemory {
			note(base+usualBandwidth, &measured.Memory, func(r Rates) float64 { return r.Memory })
		}
		if discreteGPU {
			note(usualTransfer, &measured.Transfer, func(r Rates) float64 { return r.Transfer })
			note(usualPinnedBoth, &measured.PinnedBoth, func(r Rates) float64 { return r.PinnedBoth })
			note(usualOrdinaryBoth, &measured.OrdinaryBoth, func(r Rates) float64 { return r.OrdinaryBoth })
			note(usualPinnedUp, &measured.Pinned, func(r Rates) float64 { return r.Pinned })
			note(usualStagedUp, &measured.Ordinary, func(r Rates) float64 { return r.Ordinary })
			measured.Ordinary = 0
			note(usualStagedDown, &measured.OrdinaryDown, func(r Rates) float64 { return r.OrdinaryDown })
			measured.Pinned = 0
			note(usualPinnedDown, &measured.PinnedDown, func(r Rates) float64 { return r.PinnedDown })
		}
	}
	for i, n := range counts {
		if n > 0 {
			p[i] *= math.Exp(logs[i] / n)
		}
	}
}

// rise goes smoothly from 0 to 1 as x grows, and is one half at the knee.
func rise(x, knee float64) float64 { return x / (x + knee) }
