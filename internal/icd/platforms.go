package icd

import (
	"os"
	"slices"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Call calls a function that is a [Slot] or an address. What its arguments point to is
// moved to the heap, where a growing stack cannot take it away.
//
//go:uintptrescapes
func Call(function uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(Resolve(function, args), args...)
	return result
}

// Platforms opens the [Drivers], and returns their platforms in the order in which a loader
// would list them. Like a loader, it passes over a driver that does not work.
var Platforms = sync.OnceValue(func() []uintptr {
	var platforms []uintptr
	for _, library := range Drivers() {
		for _, platform := range platformsOf(library) {
			if !slices.Contains(platforms, platform) {
				platforms = append(platforms, platform)
			}
		}
	}
	// Only ocl-icd sorts, and a machine that names files has another loader.
	if original(filesVariable) == "" && os.Getenv("OCL_ICD_PLATFORM_SORT") != "none" {
		slices.SortStableFunc(platforms, func(a, b uintptr) int { return slices.Compare(deviceCounts(b), deviceCounts(a)) })
	}
	return platforms
})

func platformsOf(library string) []uintptr {
	findExtension := symbol(library, "clGetExtensionFunctionAddress")
	if findExtension == 0 {
		return nil
	}
	name := []byte("clIcdGetPlatformIDsKHR\x00")
	list := Call(findExtension, uintptr(unsafe.Pointer(&name[0])))
	if list == 0 {
		return nil
	}
	var platforms [64]uintptr
	var count uint32
	status := Call(list, uintptr(len(platforms)), uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&count)))
	if int32(status) != 0 {
		return nil
	}
	return platforms[:min(int(count), len(platforms))]
}

// deviceCounts returns how many GPUs, CPUs and devices of any type a platform has.
func deviceCounts(platform uintptr) []uint32 {
	const gpu, cpu, all = 1 << 2, 1 << 1, 0xFFFFFFFF
	counts := make([]uint32, 3)
	for i, kind := range []uintptr{gpu, cpu, all} {
		Call(Slot("clGetDeviceIDs"), platform, kind, 0, 0, uintptr(unsafe.Pointer(&counts[i])))
	}
	return counts
}
