// Package probes holds the kernels that measure a device, for hpart calibrate and for a
// context that finds no profile.
package probes

import _ "embed" // for Source

// Source is OpenCL C.
//
//go:embed probes.cl
var Source string

// The work of one trip of a work-item's loop.
const (
	LoopedOperations = 8 // in the kernel looped
	SpecialCalls     = 3 // in the kernel special
)
