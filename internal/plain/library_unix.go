//go:build unix

package plain

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func openLibrary() (find func(name string) (uintptr, error), err error) {
	path := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		path = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	library, err := purego.Dlopen(path, purego.RTLD_NOW)
	return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, err
}
