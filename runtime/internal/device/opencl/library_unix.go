//go:build unix

package opencl

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"
)

func openLibrary() (uintptr, error) {
	name := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		name = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	library, err := purego.Dlopen(cmp.Or(Preloaded(), name), purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, fmt.Errorf("the OpenCL library cannot be loaded: %w", err)
	}
	return library, nil
}

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }
