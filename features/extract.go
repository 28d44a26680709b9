package features

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// ceiling bounds every feature, so that absurd trip counts stay finite in the
// products that the model forms.
const ceiling = 1e18

// Extract returns the features of a launch. The evaluator must be that of the
// same kernel and launch. memory has an entry for each parameter; missing ones
// are Ordinary.
func Extract(k *artifact.Kernel, l *region.Launch, e *region.Evaluator, memory []Memory) Vector {
	var v Vector
	p := e.Profile()
	copy(v[:], p.Counts[:])
	copy(v[LoadUniform:], p.Loads[:])
	copy(v[StoreUniform:], p.Stores[:])
	v[Accesses] = p.Accesses
	v[InLoops] = p.InLoops
	v[Guessed] = p.Guessed

	v[WorkItems], v[GroupSize] = 1, 1
	for d := range l.Global {
		v[WorkItems] *= float64(l.Global[d])
		v[GroupSize] *= float64(max(l.Local[d], 1))
	}
	v[Dimensions] = float64(l.Dims)
	v[Width] = float64(l.Global[0])
	v[GroupRows] = float64(max(l.Local[1], 1) * max(l.Local[2], 1))
	if k.Native != nil && k.Native.Refusal == nil {
		v.addNative(k.Native, l, p.Edges)
	}
	v[LocalBytes] = float64(k.LocalBytes)
	for i := range min(len(k.Params), len(l.Args)) {
		if k.Params[i].Kind == artifact.Local {
			v[LocalBytes] += float64(l.Args[i].Size)
		}
	}
	if v[WorkItems] > 0 {
		v.addTraffic(k, l, e, p.Flows, memory)
	}

	for f, x := range v {
		if !(x > 0) { // also NaN
			x = 0
		}
		v[f] = min(x, ceiling)
	}
	return v
}

// addTraffic divides the bytes to move into those that shrink with a device's
// share and those that do not, by drawing a line through the traffic of the
// whole range and that of half of it. If the whole reads 12 MB and a half reads
// 8 MB, then 8 MB are splittable and every device needs the other 4 MB.
func (v *Vector) addTraffic(k *artifact.Kernel, l *region.Launch, e *region.Evaluator, flows []region.Flow, memory []Memory) {
	whole := e.Traffic(l.Whole())
	part, share, slabs := cheapestHalf(l, e, whole)
	v[Slabs] = float64(slabs)
	for i, t := range whole {
		in, out := float64(t.In), float64(t.Out)
		inSplit, outSplit := 0.0, 0.0
		if part != nil {
			inSplit = min(in, max(0, in-float64(part[i].In))/(1-share))
			outSplit = min(out, max(0, out-float64(part[i].Out))/(1-share))
		}
		v[InSplit] += inSplit
		v[InWhole] += in - inSplit
		v[OutSplit] += outSplit
		v[OutWhole] += out - outSplit
		if i < len(memory) && memory[i] == Pinned {
			v[PinnedIn] += in
			v[PinnedOut] += out
		}
		if t.Scattered || part != nil && part[i].Scattered {
			v[MergeBytes] += out
		}
		if region.WorthScanning(k, l, i) {
			v[IndexBytes] += in
		}
		if max(t.In, t.Out) < t.Window {
			v[GappedBytes] += out
		}
		if isStream(flows[i], v[WorkItems], in, out) {
			v[StreamBytes] += in + out
		}
		if flows[i].Worst == region.Irregular {
			v[GatherBytes] += max(in, out)
		}
		if part != nil && v[GroupRows] > 1 && 2*part[i].Window > 3*max(part[i].In, part[i].Out) {
			v[CrossedBytes] += max(in, out)
		}
		v[Footprint] += max(in, out)
		v[Transfers] += min(in, 1) + min(out, 1)
	}
	v[PinnedIn] /= max(v[InSplit]+v[InWhole], 1)
	v[PinnedOut] /= max(v[OutSplit]+v[OutWhole], 1)
}

// isStream reports whether the range touches each byte of a buffer once, and
// neighbouring work-items touch neighbouring bytes.
func isStream(flow region.Flow, items, in, out float64) bool {
	const slack = 1.25
	return flow.Worst == region.Unit && !flow.Uniform && flow.Loads*items <= slack*in && flow.Stores*items <= slack*out
}

// fewBytes move so quickly that it does not matter which of them a share needs.
const fewBytes = 64 << 10

// cheapestHalf cuts the range near its middle along the dimension that moves
// least, as the runtime does. It returns the traffic of the first part, that
// part's share and the number of slabs along the dimension; or nil if the range
// is a single work-group.
func cheapestHalf(l *region.Launch, e *region.Evaluator, whole []region.Traffic) (part []region.Traffic, share float64, slabs int64) {
	slabs = 1
	least := 0.0
	for d := len(l.Global) - 1; d >= 0; d-- {
		local := max(l.Local[d], 1)
		n := l.Global[d] / local
		if n < 2 {
			continue
		}
		if moved(whole) < fewBytes {
			return make([]region.Traffic, len(whole)), 0, n
		}
		half := l.Whole()
		half.Hi[d] = n / 2 * local
		s := float64(half.Hi[d]) / float64(l.Global[d])
		traffic := e.Traffic(half)
		if cost := moved(traffic) / s; part == nil || cost < alike*least {
			part = traffic
			share = s
			slabs = n
			least = cost
		}
		if alike*least <= moved(whole) {
			break // no cut moves less than its share
		}
	}
	return part, share, slabs
}

// alike is the ratio above which two cuts move the same, but for halos and rounding.
const alike = 0.95

func moved(traffic []region.Traffic) (bytes float64) {
	for _, t := range traffic {
		bytes += float64(t.In) + float64(t.Out) + float64(t.Window)
	}
	return bytes
}
