// Package address gives C code the addresses of Go memory.
package address

import "unsafe"

// Of returns the address of a slice's first element. The slice must not be on a stack,
// which Go may move, and the caller must keep it alive while the address is in use.
func Of[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// Stable returns a slice of n elements on the heap, whose address therefore stays good.
//
//go:noinline
func Stable[T any](n int) []T { return make([]T, n) }

// Pointer is the reverse of Of.
func Pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }
