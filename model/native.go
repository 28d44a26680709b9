package model

// Native code is priced by the roofline that prices every device, with constants of its
// own and the terms in this file.

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

// The constants of native code are for vectors of fullLanes work-items, and for
// usualCores with fullCaches bytes of cache between them.
const (
	fullLanes  = 16
	fullCaches = 128 << 20
)

// goesByLane marks the counted features for which a vector takes one work-item after another.
var goesByLane = [counted]bool{
	artifact.ImageAccess:    true,
	artifact.GlobalAtomic:   true,
	artifact.LocalAtomic:    true,
	features.LoadStrided:    true,
	features.LoadIrregular:  true,
	features.StoreStrided:   true,
	features.StoreIrregular: true,
}

// onDriver returns a native CPU as it runs a kernel that has no native code.
func (d *Device) onDriver() Device {
	driver := *d
	driver.Lanes = 0
	driver.Rates = Rates{Memory: d.Rates.Memory}
	return driver
}

// idleLanes returns how many times longer vector operations take than with every lane
// at work. A short row leaves lanes empty. Where the data decides what runs, lanes wait
// under a mask for the others.
func (p *Prior) idleLanes(v *features.Vector, d *Device) float64 {
	lanes := float64(d.Lanes)
	used := min(max(v[features.NativeRow], 1), lanes)
	if used == 1 {
		return lanes * p[scalarCost]
	}
	return lanes / used * (1 + p[maskCost]*min(v[features.Guessed], 1))
}

// sparedCycles returns the cycles of integer arithmetic that a work-item is spared, since
// counters and most addresses are computed once for a whole gang.
func (p *Prior) sparedCycles(v *features.Vector) float64 {
	k := p.of(nativeClass)
	narrow := features.Count(artifact.Int32Op)
	wide := features.Count(artifact.Int64Op)
	shared := 1 - min(v[features.NativeIntegers]/max(v[narrow]+v[wide], 1e-9), 1)
	return (k[narrow]*v[narrow] + k[wide]*v[wide]) * shared / (1 + p[sharedIntegers])
}

// poolSeconds returns what the pool of threads adds to a kernel that takes some seconds on
// all units. A kernel with little work stays on the caller's thread.
func (p *Prior) poolSeconds(seconds, units float64) float64 {
	return p[poolSeconds] * (1 - 1/units) * rise(seconds*units, p[callerSeconds])
}

// nativeJoinSeconds returns what it adds to use other devices beside native code, merges apart.
func (p *Prior) nativeJoinSeconds(v *features.Vector) float64 {
	return p.pair(nativeJoinSeconds, pinnedShare(v)) + p[scanWait]*p.scanSeconds(v[features.IndexBytes])
}

// caches returns the size of the device's caches over fullCaches.
func (d *Device) caches() float64 {
	if bytes := d.Speeds.cachedBytes(); bytes > 0 {
		return bytes / fullCaches
	}
	return d.units() / usualCores
}
