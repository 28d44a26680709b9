package programs

import (
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/internal/bench/timing"
)

// Making and checking arrays on the host.

func numbers[T any](array []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(array))), len(array)/int(unsafe.Sizeof(*new(T))))
}

// inParallel calls part for stretches that cover 0 to n, on all cores.
func inParallel(n int, part func(from, to int) error) error {
	var group errgroup.Group
	threads := runtime.GOMAXPROCS(0)
	for t := range threads {
		group.Go(func() error { return part(n*t/threads, n*(t+1)/threads) })
	}
	return group.Wait()
}

// compare checks each number against what want gives for its index: a value and the
// error allowed.
func compare(got []float32, want func(i int) (value, allowed float64)) error {
	return inParallel(len(got), func(from, to int) error {
		for i := from; i < to; i++ {
			if value, allowed := want(i); !(math.Abs(float64(got[i])-value) <= allowed) {
				return fmt.Errorf("%w: number %d is %g, not %g", timing.ErrWrong, i, got[i], value)
			}
		}
		return nil
	})
}

// sineGrid returns a square grid of floats, sin(x * angleX) sin(y * angleY) inside a border of zeros.
func sineGrid(side int, angleX, angleY float64) []byte {
	across := make([]float32, side)
	for x := 1; x < side-1; x++ {
		across[x] = float32(math.Sin(angleX * float64(x)))
	}
	grid := make([]byte, 4*side*side)
	points := numbers[float32](grid)
	for y := 1; y < side-1; y++ {
		height := float32(math.Sin(angleY * float64(y)))
		for x, sine := range across {
			points[y*side+x] = height * sine
		}
	}
	return grid
}

// scaledChecker checks that the first array has become scale times the floats of start.
func scaledChecker(start []byte, scale, allowed float64) func(host [][]byte) error {
	before := numbers[float32](start)
	return func(host [][]byte) error {
		return compare(numbers[float32](host[0]), func(i int) (float64, float64) { return scale * float64(before[i]), allowed })
	}
}
