package hpart

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/runtime/internal/cl"
	"github.com/hpart/hpart/runtime/internal/signals"
)

// DriverProblems says why OpenCL drivers that are installed give no device: one cannot be
// loaded, or write its cache, or the address space is limited. Other devices may still work.
func DriverProblems() (problems []error) {
	_, _ = listDevices() // so that the nodes are settled before the drivers start
	drivers.Lock()
	defer drivers.Unlock()
	if drivers.started {
		signals.Preserve(func() { problems = cl.Problems() })
	}
	return problems
}

// noDevice returns the error for a machine on which cl.Devices failed.
func noDevice(cause error) error {
	if problems := cl.Problems(); len(problems) > 0 {
		return errors.Join(fmt.Errorf("%w: %w", ErrNoDevice, cause), errors.Join(problems...))
	}
	return fmt.Errorf("%w: %w; install your GPU's OpenCL driver, or PoCL for the CPU "+
		"(Debian and Ubuntu: apt install pocl-opencl-icd; Fedora: dnf install pocl)", ErrNoDevice, cause)
}
