package programs

import (
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/examples"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// A program is an example, at each of the sizes.
type program struct {
	name, source string
	// kernels names those that the hand-written version makes, in its order.
	kernels  []string
	problems map[string]problem
}

// sizeNames lists the sizes. The first only tests the benchmark.
var sizeNames = []string{"tiny", "small", "medium", "large"}

var catalogue = []program{
	{"jacobi", examples.Source("jacobi"), []string{"jacobi", "jacobi"}, map[string]problem{
		"tiny": jacobi{256, 20}, "small": jacobi{1024, 1000}, "medium": jacobi{4096, 500}, "large": jacobi{8192, 500},
	}},
	{"kmeans", examples.Source("kmeans"), []string{"kmeans"}, map[string]problem{
		"tiny": kmeans{1 << 12, 3}, "small": kmeans{1 << 20, 50}, "medium": kmeans{1 << 22, 50}, "large": kmeans{1 << 24, 50},
	}},
	{"cholesky", examples.Source("cholesky"), []string{"factor", "solve", "update"}, map[string]problem{
		"tiny": cholesky{64, 4}, "small": cholesky{256, 8}, "medium": cholesky{256, 16}, "large": cholesky{512, 16},
	}},
}

// A problem is a program at one size. Its data is a list of arrays. A run starts with
// the input in the host's arrays, and ends with the answer there.
type problem interface {
	fmt.Stringer
	// arrays returns the bytes of each array.
	arrays() []int
	// input returns what the leading arrays hold at the start.
	input() [][]byte
	// checker returns a function that checks the arrays after a run.
	checker(input [][]byte) func(host [][]byte) error
	// sample returns a short problem that fits the same arrays, and how many times
	// more work the whole has.
	sample() (problem, float64)

	// onHpart runs it as the example does, on managed arrays. The example has no setting.
	onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error

	// pieces cuts the arrays into the buffers of the hand-written version.
	pieces(host [][]byte) [][]byte
	// knobs lists the choices that the hand-written version has. The first of each
	// is the likeliest.
	knobs() []knob
	byHand(d *byHand, buffers []*plain.Buffer, host [][]byte, s setting) error
}

// A knob is a local size, or a count in the first place of one.
type knob struct {
	name    string
	choices [][3]int
}

// A setting has a choice for each knob.
type setting [][3]int

// apply gives a range the local size that a knob chose, if there is a setting.
func (s setting) apply(knob int, r hpart.Range) hpart.Range {
	for dim, size := range r.Global {
		if s != nil && size > 0 {
			r.Local[dim] = s[knob][dim]
		}
	}
	return r
}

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
