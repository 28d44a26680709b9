package model

import (
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

// A line is a time as a function of a device's share.
type line struct{ fixed, slope float64 }

// anchor is the share at which, besides 1, a line meets the curve that it stands for.
const anchor = 0.25

func lineThrough(atAnchor, atOne float64) line {
	slope := min(max(atOne-atAnchor, 0)/(1-anchor), atOne)
	return line{atOne - slope, slope}
}

func (l line) whole() float64 { return l.fixed + l.slope }

// terms is the prior's account of one device's time.
type terms struct {
	class        class
	latency      float64
	kernel, link line
	load         float64 // the share of the host's cores and memory that it takes
	sensitivity  float64
	memoryBound  float64 // the share of the kernel's time that is spent on memory
}

// whole returns the device's time for the whole launch.
func (t *terms) whole() float64 { return t.latency + t.kernel.whole() + t.link.whole() }

// An estimate is a prior's account of a launch, before the network corrects it.
type estimate struct {
	devices []terms
	join    float64
	// joinedBy is the factor of a correction that applies to join.
	joinedBy int
	slabs    float64
	sharing  *sharing
}

// estimate prices a launch on each device. It reuses the storage of e.
func (p *Prior) estimate(e *estimate, v *features.Vector, devices []Device) {
	if cap(e.devices) < len(devices) {
		e.devices = make([]terms, len(devices))
	}
	e.devices = e.devices[:len(devices)]
	e.join = p.pair(joinSeconds, pinnedShare(v))
	e.joinedBy = joinFactor
	inPlace := allInPlace(devices)
	for i := range devices {
		e.devices[i] = p.terms(v, &devices[i])
		if inPlace { // nothing is staged, as on pinned memory
			p.contend(&e.devices[i], 1)
		}
		if e.devices[i].class == nativeClass {
			e.join = p.nativeJoinSeconds(v)
			e.joinedBy = nativeJoin
		}
	}
	e.join += v[features.MergeBytes] / p[mergeRate]
	e.slabs = v[features.Slabs]
	e.sharing = p.share(v, devices)
}

// terms prices a launch on one device: a kernel bound by arithmetic or by memory,
// and, unless the device works in place, transfers that partly overlap with it.
func (p *Prior) terms(v *features.Vector, d *Device) terms {
	if d.class() == nativeClass && v[features.NativeRow] == 0 {
		driver := d.onDriver()
		return p.terms(v, &driver)
	}
	k, r := p.of(d.class()), p.rates(d)
	t := terms{class: d.class(), latency: r.Latency * k[latencyFactor]}

	missed := p.missed(v, d)
	itemSeconds := p.itemCost(v, d, &r, missed) * flopsPerCycle[t.class] * d.units() / r.Flops
	compute := itemSeconds * v[features.WorkItems] / d.units()
	memory := (v[features.Footprint] + k[writeCost]*(v[features.OutSplit]+v[features.OutWhole])) *
		(missed + (1-missed)/k[cacheGain]) / (r.Memory * k[memoryFactor])
	if v[features.GroupRows] > 1 {
		memory *= 1 + k[tileCost] + k[crossCost]*min(v[features.CrossedBytes]/max(v[features.Footprint], 1), 1)
	}
	t.kernel.slope = max(math.Sqrt(compute*compute+memory*memory+2*k[stall]*compute*memory), 1e-12)
	t.memoryBound = memory * memory / max(memory*memory+compute*compute, 1e-30)
	// However small the share, some compute unit runs one batch of work-items.
	batch := max(k[saturation], v[features.GroupSize]/2)
	if d.Type == CPU {
		batch = min(batch, v[features.WorkItems])
	} else {
		batch *= d.width()
	}
	t.kernel.fixed = itemSeconds * batch
	wake := r.Latency * k[wakeFactor]
	t.latency += wake * rise(t.kernel.slope, wake)
	if t.class == nativeClass {
		t.latency += p.poolSeconds(t.kernel.slope, d.units())
	}

	pinned := pinnedShare(v)
	if d.HostMemory {
		p.contend(&t, pinned)
		return t
	}
	t.latency += v[features.Transfers]*r.Transfer*p[transferFactor] + p.scanSeconds(v[features.IndexBytes])
	streams := streamShare(v)
	t.latency += (streams*p.pair(streamSeconds, pinned) + (1-streams)*p.pair(pipeSeconds, pinned)) * rise(v[features.Footprint], p[tinyBytes])
	o := p.overlap(v, &r, pinned)
	way := p.path(d, &r)
	t.link = lineThrough(o.exposed(v, &way, t.kernel, anchor), o.exposed(v, &way, t.kernel, 1))
	t.link.slope /= 1 - streams + streams*p.pair(streamGain, pinned)
	t.link.slope += v[features.GappedBytes] / p[gappedRate]
	moving := t.link.whole() / (t.link.whole() + t.kernel.whole())
	t.load = moving*p.pair(movingLoad, pinned) + p[waitingCores]/d.cores()
	t.sensitivity = moving * p.pair(linkSensitivity, pinned)
	return t
}

// missed returns the share of a launch's bytes that no cache still holds from the call before.
func (p *Prior) missed(v *features.Vector, d *Device) float64 {
	bytes := v[features.Footprint]
	knee := p.of(d.class())[cacheBytes]
	if d.class() != nativeClass {
		return rise(bytes, knee)
	}
	// Each thread returns to the stretch that it had, so little is missed until the caches are full.
	knee *= d.caches()
	return rise(bytes*bytes, knee*knee)
}

// contend sets the load and the sensitivity of a device that works in place.
func (p *Prior) contend(t *terms, pinned float64) {
	between := func(memory, compute float64) float64 { return t.memoryBound*memory + (1-t.memoryBound)*compute }
	if t.class == nativeClass {
		t.load = between(p.pair(nativeMemoryLoad, pinned), p.pair(nativeComputeLoad, pinned))
		t.sensitivity = between(p.pair(nativeMemorySensitivity, pinned), p.pair(nativeComputeSensitivity, pinned))
		return
	}
	t.load = between(1, p.pair(computeLoad, pinned))
	t.sensitivity = between(p.pair(memorySensitivity, pinned), p.pair(computeSensitivity, pinned))
}

// scanSeconds returns how long the host takes to read index data: one thread at first,
// and several as it grows.
func (p *Prior) scanSeconds(bytes float64) float64 {
	return p[scanBytes]*rise(bytes, p[scanBytes])/p[scanRate] + bytes/p[sharedScanRate]
}

// itemCost returns the cycles of a compute unit that one work-item takes.
func (p *Prior) itemCost(v *features.Vector, d *Device, r *Rates, missed float64) float64 {
	k := p.of(d.class())
	scattered := (v[features.LoadIrregular] + v[features.StoreIrregular]) * rise(v[features.GatherBytes], k[gatherBytes])
	waits := scattered*k[missCycles] + v[features.StoreStrided]*missed*k[strideCycles]
	if v[features.GroupSize] > 1 {
		waits += k[groupCycles] / v[features.GroupSize]
	}
	if d.class() == nativeClass {
		return (p.nativeCycles(v, d) + waits) * p.cycleLength(d)
	}
	return p.driverCycles(v, d.class(), r, waits)
}

// driverCycles is itemCost for the code of a driver, of which only the source is known.
func (p *Prior) driverCycles(v *features.Vector, c class, r *Rates, waits float64) float64 {
	k := p.ofDriver(c)
	var arithmetic, lanes, rest float64
	for f := range features.Count(artifact.FloatSpecial) {
		arithmetic += k[f] * v[f]
		lanes += v[f]
	}
	for f := features.Count(artifact.FloatSpecial); f <= features.Count(artifact.NativeSpecial); f++ {
		rest += k[f] * v[f]
	}
	rest *= specialShare[c] * r.Flops / r.Specials
	for f := int(artifact.NativeSpecial) + 1; f < counted; f++ {
		rest += k[f] * v[f]
	}
	rest += v[features.Accesses]*k[accessCycles] + k[itemCycles]
	// A CPU overlaps or vectorises neighbouring work-items only where they have no
	// loop of their own. Explicit vectors do several lanes for the price of one.
	vectors := v[features.Count(artifact.VectorOp)] / max(lanes, 1)
	inLoops := min(v[features.InLoops], 1)
	arithmetic *= ((1-inLoops)*flatGain[c]*r.Flops/r.FlatFlops + inLoops*k[loopFactor]) / (1 + k[vectorGain]*vectors)
	// A core runs ahead into the next work-item, unless this one is long.
	chains := (1 + k[chainCost]*rise(lanes+v[features.Accesses], k[chainOperations])) / (1 + k[chainCost]/2)
	return (arithmetic + rest + waits) * chains
}

// An overlap says how much of the shorter stages a long pipeline hides.
type overlap struct {
	duplex, kernel float64
	pieceBytes     float64
}

func (p *Prior) overlap(v *features.Vector, r *Rates, pinned float64) overlap {
	measured := pinned*duplex(r.Pinned, r.PinnedDown, r.PinnedBoth) + (1-pinned)*duplex(r.Ordinary, r.OrdinaryDown, r.OrdinaryBoth)
	streams := streamShare(v)
	return overlap{
		duplex:     measured / (1 + p.pair(duplexExposure, pinned)),
		kernel:     streams/(1+p.pair(streamExposure, pinned)) + (1-streams)/(1+p.pair(kernelExposure, pinned)),
		pieceBytes: p.pair(pieceBytes, pinned),
	}
}

// streamShare is 1 for a kernel that touches each of its bytes once and in order, and
// falls quickly with any that it does not.
func streamShare(v *features.Vector) float64 {
	share := min(v[features.StreamBytes]/max(v[features.InSplit]+v[features.OutSplit], 1), 1)
	return share * share
}

// exposed returns the time that transfers add to the kernel's, at a share. Bytes
// that every piece needs move before or after it. The others flow through a
// pipeline which, once it has many pieces, hides part of its shorter stages.
func (o *overlap) exposed(v *features.Vector, way *path, kernel line, share float64) float64 {
	stage := func(whole, split, pinned features.Feature, direction int) (serial, piped float64) {
		bytes := v[whole] + share*v[split]
		if bytes == 0 {
			return 0, 0
		}
		seconds := way.seconds(direction, bytes, min(v[pinned], 1))
		serial = seconds * v[whole] / bytes
		return serial, seconds - serial
	}
	before, up := stage(features.InWhole, features.InSplit, features.PinnedIn, toDevice)
	after, down := stage(features.OutWhole, features.OutSplit, features.PinnedOut, toHost)
	long := rise(share*(v[features.InSplit]+v[features.OutSplit]), o.pieceBytes)
	piped := up + down - long*o.duplex*min(up, down)
	return before + after + piped - long*o.kernel*min(piped, share*kernel.slope)
}

// pinnedShare returns the share of all bytes to move that lie in pinned memory.
func pinnedShare(v *features.Vector) float64 {
	in := v[features.InSplit] + v[features.InWhole]
	out := v[features.OutSplit] + v[features.OutWhole]
	return min(1, (in*v[features.PinnedIn]+out*v[features.PinnedOut])/max(in+out, 1))
}

// The factors of a correction.
const (
	cpuLatency = iota
	gpuLatency
	cpuKernel
	gpuKernel
	cpuSlowdown
	gpuSlowdown
	linkFixed
	linkSlope
	joinFactor
	nativeLatency
	nativeKernel
	nativeSlowdown
	nativeJoin
	// These change no time. Each is a class's Curve.Doubt over usualDoubt.
	cpuDoubt
	gpuDoubt
	nativeDoubt

	// NumFactors is the number of a correction's factors, and so of a network's outputs.
	NumFactors
)

// factorsOf has the factors that apply to each class.
var factorsOf = [classes]struct{ latency, kernel, slowdown, doubt int }{
	cpuClass:    {cpuLatency, cpuKernel, cpuSlowdown, cpuDoubt},
	gpuClass:    {gpuLatency, gpuKernel, gpuSlowdown, gpuDoubt},
	nativeClass: {nativeLatency, nativeKernel, nativeSlowdown, nativeDoubt},
}

// usualDoubt is the Curve.Doubt of a model that has learnt none.
const usualDoubt = 0.2

// A correction multiplies the terms of an estimate. The network predicts the
// logarithm of each factor.
type correction [NumFactors]float64

// noCorrection returns the correction that changes nothing.
func noCorrection() correction {
	var c correction
	for i := range c {
		c[i] = 1
	}
	return c
}

// forecast applies a correction. It reuses the storage of f.
func (e *estimate) forecast(f *Forecast, c *correction) {
	if cap(f.Devices) < len(e.devices) {
		f.Devices = make([]Curve, len(e.devices))
	}
	f.Devices = f.Devices[:len(e.devices)]
	for i := range e.devices {
		t := &e.devices[i]
		own := factorsOf[t.class]
		kernel := c[own.kernel]
		f.Devices[i] = Curve{
			Fixed:       t.latency*c[own.latency] + t.kernel.fixed*kernel + t.link.fixed*c[linkFixed],
			Work:        t.kernel.slope*kernel + t.link.slope*c[linkSlope],
			isCPU:       t.class != gpuClass,
			moving:      line{t.link.fixed * c[linkFixed], t.link.slope * c[linkSlope]},
			Doubt:       usualDoubt * c[own.doubt],
			Load:        t.load,
			Sensitivity: t.sensitivity * c[own.slowdown],
		}
	}
	f.Join = e.join * c[e.joinedBy]
	f.slabs = e.slabs
	f.sharing = e.sharing
}
