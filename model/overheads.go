package model

import (
	"math"

	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/partition"
)

// This file prices what the runtime's searches compare and sweeps do not measure: mixes of
// resident launches, and parts of a CPU. Measured times correct each of these prices.

// The constants, in seconds unless they say otherwise. Their source is runs of
// "hpart bench adaptation", "subsets" and "programs" on an H100 beside 16 Xeon cores.
const (
	// ExchangeSeconds is what the host adds to a resident launch that waits for another device.
	ExchangeSeconds = 50e-6
	// mixSeconds wakes the threads of a mix. stagedMixSeconds also has the cores that
	// staging copies take from a CPU.
	mixSeconds, stagedMixSeconds = 40e-6, 75e-6
	// wakingPart is the part of a CPU's fixed time that goes on waking its cores.
	wakingPart = 0.35
	// An atomic takes ownedAtomic on a cache line that its core holds, and contendedAtomic
	// on one that it must take from another core.
	ownedAtomic, contendedAtomic = 10e-9, 30e-9
	// channelCores is the part of a CPU's cores that fills its memory's channels.
	channelCores = 0.5
	// briefestItem is about the least in which a GPU's compute unit gets through a work-item.
	briefestItem = 0.5e-9
)

// JoinSeconds returns about the least that a mix adds to a call on the host's memory.
// staged says that the host's cores copy much of its data.
func JoinSeconds(staged bool) float64 {
	if staged {
		return stagedMixSeconds
	}
	return mixSeconds
}

// LeastSeconds returns a lower estimate for any kernel of so many work-items on a GPU.
func (d Device) LeastSeconds(items int64) float64 {
	return float64(items) * briefestItem / float64(max(d.ComputeUnits, 1))
}

// WithCores returns a CPU as it is when only so many of its cores run.
func (d Device) WithCores(cores int) Device {
	part := float64(cores) / float64(d.ComputeUnits)
	d.ComputeUnits = cores
	d.Rates.Flops *= part
	d.Rates.FlatFlops *= part
	d.Rates.Specials *= part
	d.Rates.Memory *= bandwidthOf(part)
	return d
}

// bandwidthOf returns the part of a CPU's bandwidth that a part of its cores gets.
func bandwidthOf(part float64) float64 { return min(part/channelCores, 1) }

// Atomics describes a launch's atomics on global memory.
type Atomics struct {
	// Count is their number, and Bytes the size of the memory that they fall in.
	Count, Bytes float64
}

// OnCores returns the fixed time and the work of a launch on some of all the cores of a CPU.
// whole is its curve on the CPU, and part that on Device.WithCores.
//
// It adds what a model trained on whole devices does not know. Fewer cores wake sooner. And
// atomics on a few cache lines do not get faster with more cores, which only take the lines
// from each other.
func OnCores(whole, part *Curve, cores, all int, atomics Atomics) (fixed, work float64) {
	const lineBytes = 64
	fixed = whole.Seconds(0) * (1 - wakingPart*(1-float64(cores)/float64(all)))
	lines := math.Ceil(atomics.Bytes / lineBytes)
	if lines == 0 || lines >= float64(4*all) {
		return fixed, part.Seconds(1) - part.Seconds(0)
	}
	contended := func(cores int) float64 { return atomics.Count * contendedAtomic / min(float64(cores), max(lines/2, 1)) }
	work = contended(cores)
	if cores == 1 {
		work = atomics.Count * ownedAtomic
	}
	// The whole CPU's predicted time may be mostly these atomics already.
	rest := max(whole.Seconds(1)-whole.Seconds(0)-contended(all), 0)
	return fixed, work + rest*float64(all)/float64(cores)
}

// HaloSeconds returns the time that the devices of a resident problem take to send each
// other what the next step reads.
//
// Each pair of devices is looked at, so of very many only a sample is. What passes through
// the host then takes longer in proportion.
func HaloSeconds(p *partition.Problem) float64 {
	const most = 32
	if len(p.Shares) > most {
		sample := *p
		sample.Devices = make([]string, most)
		sample.Shares = make([]float64, most)
		for i := range most {
			sample.Devices[i] = p.Devices[i*len(p.Shares)/most]
			sample.Shares[i] = p.Shares[i*len(p.Shares)/most]
		}
		seconds := HaloSeconds(&sample)
		if place := p.Platform.Place(p.Devices[0]); place != nil && place.Via != "" {
			seconds *= float64(len(p.Shares)) / most
		}
		return seconds
	}
	result, err := p.Platform.Evaluate(p.Communication(p.Cut()))
	if err != nil {
		return math.Inf(1)
	}
	return result.Seconds
}

// Distance returns the seconds that two devices of a platform take to exchange a small halo.
func Distance(p *cost.Platform, a, b string) float64 {
	const (
		halo = 64 << 10
		// Devices that exchange through the host are still nearer for each link to it that they share.
		sharedLink = 0.9
	)
	route, err := p.Route(a, b)
	if err != nil {
		return 1
	}
	seconds := route.Seconds(halo)
	toA, _ := p.Route(cost.Host, a) // no route has no links
	toB, _ := p.Route(cost.Host, b)
	for link := range toA.Loads(halo) {
		for other := range toB.Loads(halo) {
			if link == other {
				seconds *= sharedLink
			}
		}
	}
	return seconds
}
