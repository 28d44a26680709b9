package model

import (
	"slices"
	"strings"
)

// isVersion1 reports whether the file is from before native code. Its features are
// today's, less those of native code.
func (f *file) isVersion1() bool { return f.Version == 1 && f.Features == 2 }

// learnNative migrates the parameters of version 1. They take the constants of native code
// from another prior, and their networks ignore the later inputs and leave the later factors
// at 1. Every other device is priced as before.
func (p *Parameters) learnNative(from *Prior) {
	for i := range p.Prior {
		if strings.HasPrefix(constantName(i), "native.") {
			p.Prior[i] = from[i]
		}
	}
	if p.Head == nil {
		return
	}
	p.Head.Projection.AddInputs(len(launchNames), numInputs-len(launchNames))
	const before, added = nativeLatency, NumFactors - nativeLatency
	for _, n := range p.Head.Networks {
		if len(n) == 0 {
			continue // New refuses it
		}
		last := &n[len(n)-1]
		last.Weights = slices.Concat(last.Weights, make([]float32, len(last.Weights)/before*added))
		last.Bias = slices.Concat(last.Bias, make([]float32, added))
	}
}
