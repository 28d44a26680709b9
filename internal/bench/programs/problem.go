package programs

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/examples"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// A program is a whole application, at each of the sizes.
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
	{"maxwell", maxwellSource, []string{"update_hx", "update_hy", "update_ez"}, map[string]problem{
		"tiny": maxwell{256, 10}, "small": maxwell{1024, 500}, "medium": maxwell{4096, 200}, "large": maxwell{8192, 100},
	}},
	{"cg", cgSource, cgKernels, map[string]problem{
		"tiny": cg{256, 16}, "small": cg{512, 200}, "medium": cg{2048, 200}, "large": cg{4096, 100},
	}},
	{"filters", filtersSource, []string{"blur_rows", "blur_columns", "sharpen", "despeckle"}, map[string]problem{
		"tiny": filters{128, 2}, "small": filters{1024, 12}, "medium": filters{4096, 12}, "large": filters{8192, 12},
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

	// onHpart runs it on managed arrays. A nil setting leaves the local sizes to hpart.
	onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error

	// buffers makes those of the hand-written version. After an error it returns those that it has made.
	buffers(d *plain.Device, host [][]byte, inPlace bool) ([]*plain.Buffer, error)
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

// The local sizes to try for ranges of one and two dimensions. Zero leaves it to the driver.
var (
	lineSizes = [][3]int{{256, 1, 1}, {}, {128, 1, 1}, {512, 1, 1}, {1024, 1, 1}}
	gridSizes = [][3]int{{256, 1, 1}, {}, {128, 1, 1}, {128, 2, 1}, {128, 4, 1}, {64, 4, 1}, {32, 8, 1}, {1024, 1, 1}}
)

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

func line(items int, local [3]int) *plain.Range {
	return &plain.Range{Dims: 1, Global: [3]int{items, 1, 1}, Local: local}
}

func square(side int, local [3]int) *plain.Range {
	return &plain.Range{Dims: 2, Global: [3]int{side, side, 1}, Local: local}
}

// zeroWord is the pattern that clears an array.
var zeroWord = make([]byte, 4)

// newBuffers makes a buffer for each piece of host memory.
func newBuffers(d *plain.Device, pieces [][]byte, inPlace bool) (buffers []*plain.Buffer, err error) {
	for _, piece := range pieces {
		buffer, err := d.NewBuffer(piece, inPlace)
		if err != nil {
			return buffers, err
		}
		buffers = append(buffers, buffer)
	}
	return buffers, nil
}

// A launcher queues a program's kernels on hpart. After an error it queues no more.
type launcher struct {
	queue   *hpart.Context
	program *hpart.Program
	err     error
}

func newLauncher(ctx *hpart.Context, p *hpart.Program) *launcher {
	return &launcher{queue: ctx.Async(), program: p}
}

func (l *launcher) run(kernel string, r hpart.Range, args ...hpart.Arg) {
	if l.err == nil {
		l.err = l.queue.Run(l.program.Kernel(kernel), r, args...)
	}
}

// read brings the answer to the host, and returns the first error.
func (l *launcher) read(answer []byte) error {
	return errors.Join(l.err, l.queue.Acquire(hpart.Reads(answer)))
}
