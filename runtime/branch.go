package hpart

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// branchFor returns the first of p and its branches that a device can run, or else p.
func branchFor(d *opencl.DeviceInfo, p *artifact.Program) *artifact.Program {
	if unfit, _ := fitProgram(d, p); unfit == "" {
		return p
	}
	for _, branch := range p.Branches {
		if unfit, _ := fitProgram(d, branch); unfit == "" {
			return branch
		}
	}
	return p
}

// unfitFor says why a build cannot run the named kernel, or "". A branch may lack it.
func (b *build) unfitFor(kernel string) string {
	if b.unfit == "" && b.compiled.Kernel(kernel) == nil {
		return b.branched + ", and the source has no such kernel with the same parameters for other devices"
	}
	return b.unfit
}
