package model

// Native code is priced by the roofline that prices every device, with constants of its
// own and the terms in this file.

import (
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/features"
)

// The constants of native code are for vectors of fullLanes work-items, and for
// usualCores with fullCaches bytes of cache between them.
const (
	fullLanes  = 16
	fullCaches = 128 << 20
)

// onDriver returns a native CPU as it runs a kernel that has no native code.
func (d *Device) onDriver() Device {
	driver := *d
	driver.Lanes = 0
	driver.Rates = Rates{Memory: d.Rates.Memory}
	return driver
}

// nativeCycles returns a core's cycles for the instructions of one work-item.
func (p *Prior) nativeCycles(v *features.Vector, d *Device) float64 {
	byVector, byLane := v[features.NativeGuesses]*p[guessCycles], 0.0
	for i := range artifact.Instruction(len(instructionCycles)) {
		priced := i
		if i == artifact.TinyGather && d.Lanes < fullLanes {
			priced = artifact.TableGather
		}
		cycles := v[features.Native(i)] * p[instructionConstants+int(priced)]
		if i.IsByLane() {
			byLane += cycles
		} else {
			byVector += cycles
		}
	}
	guessed := func(share features.Feature, factor int) float64 { return 1 + min(v[share], 1)*(p[factor]-1) }
	return (byVector/filledLanes(v, d) + byLane) * guessed(features.NativeMasked, maskedFactor) * guessed(features.NativeUneven, unevenFactor)
}

// cycleLength returns a core's cycle over that which follows from its rate of arithmetic, which is lower with narrower vectors.
func (p *Prior) cycleLength(d *Device) float64 {
	const avx2Lanes = 8
	if d.Lanes == avx2Lanes && d.Rates.Flops > 0 {
		return d.width() / p[starvedProbe]
	}
	return d.width()
}

// filledLanes returns the mean number of work-items in a vector. The last of a row may have few.
func filledLanes(v *features.Vector, d *Device) float64 {
	row := max(v[features.NativeRow], 1)
	return row / math.Ceil(row/float64(d.Lanes))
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
