package drivers

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hpart/hpart/internal/signals"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// ErrNoDevice is wrapped by the error for a machine on which nothing can run a kernel.
var ErrNoDevice = errors.New("no OpenCL device")

// InstallPoCL is the advice for a CPU that needs a driver.
const InstallPoCL = "install PoCL (Debian and Ubuntu: apt install pocl-opencl-icd; Fedora: dnf install pocl)"

// Problems says why drivers that are installed give no device.
func Problems() (problems []error) {
	_, _ = List() // so that the nodes are settled before the drivers start
	process.Lock()
	defer process.Unlock()
	if process.started {
		signals.Preserve(func() { problems = opencl.Problems() })
	}
	return problems
}

// noDevice returns the error for a machine on which opencl.Devices failed.
func noDevice(cause error) error {
	return fmt.Errorf("%w: %w; %w", ErrNoDevice, cause, Remedy(opencl.Problems(), "install your GPU's OpenCL driver, or "+InstallPoCL))
}

// Remedy returns the problems of installed drivers, and only if there are none the advice to install one.
func Remedy(problems []error, advice string) error {
	return cmp.Or(errors.Join(problems...), errors.New(advice))
}
