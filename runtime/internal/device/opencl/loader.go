package opencl

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/hpart/hpart/internal/icd"
)

// bypassed says that the loader leads to the drop-in, so drivers are called without it.
var bypassed = sync.OnceValue(icd.Bypassed)

// openFunctions returns what finds each of OpenCL's functions. A result is an address or
// an [icd.Slot], so every call must go through [icd.Resolve].
func openFunctions() (find func(name string) (uintptr, error), err error) {
	if bypassed() {
		return func(name string) (uintptr, error) { return icd.Slot(name), nil }, nil
	}
	library, err := openLibrary()
	return func(name string) (uintptr, error) { return findSymbol(library, name) }, err
}

// listPlatforms leaves out the drop-in's, which stands for the others.
func listPlatforms() []uintptr {
	if bypassed() {
		return icd.Platforms()
	}
	var platforms [64]uintptr
	var count uint32
	status := call(api.getPlatformIDs, uintptr(len(platforms)), uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&count)))
	if int32(status) != 0 {
		return nil
	}
	return slices.DeleteFunc(platforms[:min(int(count), len(platforms))], func(platform uintptr) bool {
		return text(query(api.getPlatformInfo, platform, platformName)) == icd.PlatformName
	})
}
