package main

// #include "bridge.h"
import "C"

import "unsafe"

// A block lays out structs and strings that point to each other in one piece of
// C memory, which one call of free releases.
type block struct {
	base unsafe.Pointer // nil while measuring
	size uintptr
}

// build calls fill twice: to measure the block, then to fill it. The result must
// be the first thing that fill places.
func build[T any](fill func(*block) *T) *T {
	var measure block
	fill(&measure)
	b := block{base: C.malloc(C.size_t(measure.size))}
	clear(unsafe.Slice((*byte)(b.base), measure.size)) // Go's write barrier reads what a store replaces
	return fill(&b)
}

// place reserves n zeroed values.
func place[T any](b *block, n int) []T {
	const alignment = 8
	start := b.size
	b.size += (uintptr(n)*unsafe.Sizeof(*new(T)) + alignment - 1) &^ (alignment - 1)
	if b.base == nil {
		return make([]T, n)
	}
	return unsafe.Slice((*T)(unsafe.Add(b.base, start)), n)
}

func (b *block) text(s string) *C.char {
	chars := place[byte](b, len(s)+1)
	copy(chars, s)
	return (*C.char)(unsafe.Pointer(&chars[0]))
}
