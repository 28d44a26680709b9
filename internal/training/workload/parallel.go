package workload

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// stretchBytes is small enough for a core's cache.
const stretchBytes = 256 << 10

// inStretches covers count elements of stride bytes with calls of do, on all cores.
func inStretches(count, stride int64, do func(first, end int64)) {
	length := max(stretchBytes/stride, 1)
	if count <= length {
		do(0, count)
		return
	}
	var taken atomic.Int64
	var group sync.WaitGroup
	for range min(int64(runtime.GOMAXPROCS(0)), count/length+1) {
		group.Go(func() {
			for {
				first := taken.Add(length) - length
				if first >= count {
					return
				}
				do(first, min(first+length, count))
			}
		})
	}
	group.Wait()
}

// Copy is the built-in copy for large slices of equal length, on all cores.
func Copy(to, from []byte) {
	inStretches(int64(len(from)), 1, func(first, end int64) { copy(to[first:end], from[first:end]) })
}
