package hpart

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/signals"
)

// DriverProblems says why OpenCL drivers that are installed give no device: one cannot be
// loaded, or write its cache, or the address space is limited. Other devices may still work.
func DriverProblems() (problems []error) {
	_, _ = listDevices() // so that the nodes are settled before the drivers start
	drivers.Lock()
	defer drivers.Unlock()
	if drivers.started {
		signals.Preserve(func() { problems = opencl.Problems() })
	}
	return problems
}

// noDevice returns the error for a machine on which opencl.Devices failed.
func noDevice(cause error) error {
	return fmt.Errorf("%w: %w; %w", ErrNoDevice, cause, remedy(opencl.Problems(), "install your GPU's OpenCL driver, or "+installPoCL))
}

// remedy returns the problems of installed drivers, and only if there are none the advice to install one.
func remedy(problems []error, advice string) error {
	return cmp.Or(errors.Join(problems...), errors.New(advice))
}
