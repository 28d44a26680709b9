//go:build unix

package device

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// AllocatePages returns zeroed, page-aligned memory outside Go's heap.
func AllocatePages(size int64) ([]byte, error) {
	pages, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes of host memory: %w", size, err)
	}
	return pages, nil
}

// FreePages frees what AllocatePages returned.
func FreePages(pages []byte) {
	_ = unix.Munmap(pages) // it fails only for memory that Mmap did not return
}
