package hpart

import (
	"cmp"
	_ "embed"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/plan"
)

//go:embed testdata/kernels.cl
var kernelSource string

var kernels = sync.OnceValue(func() *Program {
	return NewProgram(must(compiler.CompileSource("kernels.cl", []byte(kernelSource), compiler.Options{})).Program)
})

// testDevices returns two devices: HPART_TEST_DEVICES, or the first CPU twice.
func testDevices(tb testing.TB) string {
	tb.Helper()
	devices, err := Devices()
	if errors.Is(err, ErrNoDevice) && os.Getenv("CI") == "" {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
	cpu := "0"
	for _, d := range devices {
		if d.HostMemory {
			cpu = strconv.Itoa(d.Number)
			break
		}
	}
	return cmp.Or(os.Getenv("HPART_TEST_DEVICES"), cpu+","+cpu)
}

// oneCPU returns the number of the first test device, which a list may name several times.
func oneCPU(tb testing.TB) string {
	first, _, _ := strings.Cut(testDevices(tb), ",")
	return strconv.Itoa(numberOf(first))
}

// twoCPUs is testDevices for a test that a GPU would not suit.
func twoCPUs(tb testing.TB) string { return oneCPU(tb) + "," + oneCPU(tb) }

// numberOf returns that of the first device that a list names.
func numberOf(list string) int { return must(machine.Pick(must(machine.List()), list))[0] }

// testCache lets the tests share their builds.
var testCache string

func TestMain(m *testing.M) {
	testCache = must(os.MkdirTemp("", "hpart-test-"))
	defer func() { mustDo(os.RemoveAll(testCache)) }()
	m.Run()
}

// open returns a context on the two test devices, which run native code from the first
// launch on if they work in place. InPlace may be "first".
func open(tb testing.TB, opts Options) *Context {
	tb.Helper()
	opts.Devices, opts.CacheDir = cmp.Or(opts.Devices, testDevices(tb)), cmp.Or(opts.CacheDir, testCache)
	opts.WaitForBuilds = true
	if opts.CPU == BackendNative && os.Getenv("HPART_CPU") == string(BackendOpenCL) {
		opts.CPU = "" // this run is there to test a driver
	}
	if opts.InPlace == "first" {
		opts.InPlace, _, _ = strings.Cut(opts.Devices, ",")
	}
	c, err := Open(opts)
	if err != nil {
		tb.Fatal(err)
	}
	c.Forget() // the lessons that other tests have left in the cache
	tb.Cleanup(func() { mustDo(c.Close()) })
	return c
}

// openReaching is open, with kernels that address pinned memory as an NVIDIA GPU's do.
func openReaching(tb testing.TB, opts Options) *Context {
	tb.Helper()
	tb.Setenv("HPART_ZERO_COPY", "1")
	defer tb.Setenv("HPART_ZERO_COPY", "")
	c := open(tb, opts)
	queue := must(c.engine.Devices[1].Queue())
	defer queue.Release()
	if queue.HostAccess() == device.NoHostAccess {
		tb.Fatal("the device does not reach pinned memory")
	}
	return c
}

// shrinkPieces makes small launches go through pipelines, as large ones do.
func shrinkPieces(c *Context) *Context {
	pipeline := plan.Pipeline{Overhead: 1 << 10, MinPiece: 2 << 10, MaxPiece: 16 << 10, Depth: 5}
	c.engine.Policy.Tuning = plan.Tuning{Threads: 4, Staged: pipeline, Pinned: pipeline}
	for _, d := range slices.Concat(c.engine.Devices, c.engine.Natives) {
		if d == nil {
			continue
		}
		small := *d.Info
		small.ComputeUnits = 2
		d.Info = &small
	}
	return c
}

// compile returns the first kernel of a source.
func compile(tb testing.TB, source string, options ...string) *Kernel {
	tb.Helper()
	result, err := compiler.CompileSource("test.cl", []byte(source), compiler.Options{BuildOptions: options})
	if err != nil {
		tb.Fatal(err)
	}
	return NewProgram(result.Program).Kernel(result.Program.Kernels[0].Name)
}

func randomInts(seed uint64, n int) []int32 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]int32, n)
	for i := range values {
		values[i] = int32(random.Uint32())
	}
	return values
}

func permutation(n int) []int32 {
	values := make([]int32, n)
	for i, v := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		values[i] = int32(v)
	}
	return values
}

func same[T comparable](tb testing.TB, got, want []T) {
	tb.Helper()
	for i := range want {
		if got[i] != want[i] {
			tb.Fatalf("element %d of %d is %v, want %v", i, len(want), got[i], want[i])
		}
	}
}

func wantError(tb testing.TB, err error, text string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		tb.Errorf("got error %v, want one with %q", err, text)
	}
}

func bytesOf[T any](s []T) []byte {
	a := Buffer(s).arg
	return a.Bytes()
}

func overlap(a, b []byte) bool {
	return address.Of(a) < address.Of(b)+uintptr(len(b)) && address.Of(b) < address.Of(a)+uintptr(len(a))
}

func must[T any](v T, err error) T {
	mustDo(err)
	return v
}

func mustDo(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}
