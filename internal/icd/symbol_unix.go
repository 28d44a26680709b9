//go:build unix

package icd

import "github.com/ebitengine/purego"

// symbol opens a library as loaders do, and returns the address of a function in it, or 0.
func symbol(library, name string) uintptr {
	handle, err := purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return 0
	}
	address, _ := purego.Dlsym(handle, name)
	return address
}
