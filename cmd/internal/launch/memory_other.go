//go:build !unix

package launch

import "unsafe"

// Allocate returns size zeroed bytes that start on a page.
func Allocate(size int) ([]byte, error) {
	const page = 4096
	block := make([]byte, size+page)
	start := int(-uintptr(unsafe.Pointer(&block[0])) % page)
	return block[start : start+size : start+size], nil
}
