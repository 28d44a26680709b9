package device

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

// AllocatePages returns zeroed, page-aligned memory outside Go's heap.
func AllocatePages(size int64) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes of host memory: %w", size, err)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

// FreePages frees what AllocatePages returned.
func FreePages(pages []byte) {
	// It fails only for memory that VirtualAlloc did not return.
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&pages[0])), 0, windows.MEM_RELEASE)
}
