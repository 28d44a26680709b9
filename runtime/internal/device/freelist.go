package device

import (
	"math/bits"
	"slices"
	"sync"
)

// A freeList keeps idle memory up to a total size, and frees the longest idle first.
// It holds so few entries that a slice is faster than a map.
type freeList[K comparable, T any] struct {
	limit int64
	free  func(T)

	mu      sync.Mutex
	entries []freeEntry[K, T] // oldest first
	bytes   int64
}

type freeEntry[K comparable, T any] struct {
	key    K
	memory T
	size   int64
}

const maxFreeEntries = 256

// get takes the newest entry that has a key.
func (l *freeList[K, T]) get(key K) (memory T, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := len(l.entries) - 1; i >= 0; i-- {
		if l.entries[i].key == key {
			return l.removeLocked(i), true
		}
	}
	return memory, false
}

func (l *freeList[K, T]) put(key K, memory T, size int64) {
	if size > l.limit {
		l.free(memory)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, freeEntry[K, T]{key, memory, size})
	l.bytes += size
	l.shrinkLocked(l.limit)
}

// shrink frees entries until at most limit bytes are left.
func (l *freeList[K, T]) shrink(limit int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shrinkLocked(limit)
}

func (l *freeList[K, T]) shrinkLocked(limit int64) {
	for l.bytes > limit || len(l.entries) > maxFreeEntries {
		l.free(l.removeLocked(0))
	}
}

func (l *freeList[K, T]) removeLocked(i int) T {
	memory := l.entries[i].memory
	l.bytes -= l.entries[i].size
	l.entries = slices.Delete(l.entries, i, i+1)
	return memory
}

// sizeClass rounds up, by at most a quarter above 1 MiB, so that launches of
// nearly the same size reuse each other's memory.
func sizeClass(size int64) int64 {
	power := powerOfTwo(max(size, 256))
	if power <= 1<<20 {
		return power
	}
	step := power / 8
	return (size + step - 1) / step * step
}

// powerOfTwo returns the least one that is at least size.
func powerOfTwo(size int64) int64 { return 1 << bits.Len64(uint64(size-1)) }
