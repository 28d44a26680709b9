package hpart

import "github.com/hpart/hpart/runtime/internal/drivers"

// DriverProblems says why OpenCL drivers that are installed give no device: one cannot be
// loaded, or write its cache, or the address space is limited. Other devices may still work.
func DriverProblems() []error { return drivers.Problems() }
