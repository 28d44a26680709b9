package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// The kernel's scalars choose what it does, so that one build serves every case.
const medleySource = `
kernel __attribute__((reqd_work_group_size(32, 1, 1)))
void medley(global const int *in, int inPitch, global const int *table, int entries, int rounds,
		global int *out, int outPitch, int adds, global uchar *low, int lowPitch, int lowStep,
		global int *bins, int counts) {
	int x = get_global_id(0), y = get_global_id(1);
	uint value = in[y * inPitch + x];
	for (int i = 0; i < rounds; i++)
		value = value * 5 + 1;
	if (entries > 0)
		value += table[value % entries];
	if (adds)
		value += out[y * outPitch + x];
	out[y * outPitch + x] = value;
	if (lowStep > 0)
		low[y * lowPitch + x * lowStep] = value;
	if (counts)
		atomic_inc(&bins[value % 16]);
}`

// A medley is a launch of that kernel. Its buffers lie in one arena, all of which is
// compared, so that a stray write shows too.
type medley struct {
	width, height                          int
	inPitch, outPitch, lowPitch, lowStep   int
	entries, rounds, adds, counts          int
	in, table, out, low, bins, arenaLength int // in words, but low in bytes
}

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func randomMedley(random *rand.Rand) (m medley) {
	m.width, m.height = 32*(1+random.IntN(oneOf(random, 2, 12, 40))), 1+random.IntN(oneOf(random, 1, 16, 100))
	gap := func() int { return random.IntN(oneOf(random, 1, 1, 8, 300)) }
	m.entries, m.lowStep = oneOf(random, 0, 0, 9, 30011), oneOf(random, 0, 0, 1, 1, 3)
	m.adds, m.counts = random.IntN(2), oneOf(random, 0, 0, 0, 1)
	if m.width*m.height < 1<<13 {
		m.rounds = oneOf(random, 0, 0, 2000) // the last outlasts its copies
	}
	m.inPitch, m.outPitch, m.lowPitch = m.width+gap(), m.width+gap(), m.width*m.lowStep+gap()
	take := func(words int) int {
		start := m.arenaLength + random.IntN(40)
		m.arenaLength = start + words
		return start
	}
	m.in, m.table, m.out = take(m.height*m.inPitch), take(m.entries+1), take(m.height*m.outPitch)
	m.low, m.bins = 4*take(m.height*m.lowPitch/4+2)+random.IntN(4), take(16)
	if random.IntN(6) == 0 {
		m.in, m.inPitch = m.out, m.outPitch
	}
	return m
}

func (m *medley) args(arena []int32) []Arg {
	value := func(n int) Arg { return Value(int32(n)) }
	return []Arg{
		Buffer(arena[m.in:][:m.height*m.inPitch]), value(m.inPitch), Buffer(arena[m.table:][:m.entries+1]), value(m.entries), value(m.rounds),
		Buffer(arena[m.out:][:m.height*m.outPitch]), value(m.outPitch), value(m.adds),
		Buffer(bytesOf(arena)[m.low:][:m.height*m.lowPitch+1]), value(m.lowPitch), value(m.lowStep),
		Buffer(arena[m.bins:][:16]), value(m.counts),
	}
}

// apply does in Go what the kernel does.
func (m *medley) apply(arena []int32) {
	factor, term := uint32(1), uint32(0)
	for range m.rounds {
		factor, term = factor*5, term*5+1
	}
	for i := range m.width * m.height {
		x, y := i%m.width, i/m.width
		value, out := uint32(arena[m.in+y*m.inPitch+x])*factor+term, &arena[m.out+y*m.outPitch+x]
		if m.entries > 0 {
			value += uint32(arena[m.table+int(value%uint32(m.entries))])
		}
		value += uint32(*out) * uint32(m.adds)
		if *out = int32(value); m.lowStep > 0 {
			bytesOf(arena)[m.low+y*m.lowPitch+x*m.lowStep] = byte(value)
		}
		arena[m.bins+int(value%16)] += int32(m.counts)
	}
}

// A mishap fails the n-th time that a device takes a step. A stuck device then
// cannot be drained either.
type mishap struct {
	step  devicetest.Step
	n     int64
	stuck bool
	count atomic.Int64
}

func (m *mishap) try(step devicetest.Step) error {
	if step == m.step && m.count.Add(1) == m.n || step == devicetest.Drain && m.stuck {
		return errPlanted
	}
	return nil
}

func (m *mishap) struck() bool { return m.n > 0 && m.count.Load() >= m.n }

func randomMishap(random *rand.Rand) *mishap {
	step := oneOf(random, devicetest.Allocate, devicetest.Stage, devicetest.Upload, devicetest.Run, devicetest.Download, devicetest.Finish)
	return &mishap{step: step, n: random.Int64N(oneOf[int64](random, 3, 6, 30)), stuck: random.IntN(8) == 0}
}

// HPART_TEST_ROUNDS asks for a longer search.
func TestRandomPipelinesSurviveRandomFaults(t *testing.T) {
	rounds := must(strconv.Atoi(cmp.Or(os.Getenv("HPART_TEST_ROUNDS"), "100")))
	before, kernel := opencl.Live(), compile(t, medleySource)
	taken := map[model.Tactic]bool{}
	for mode, c := range []*Context{
		open(t, Options{Discrete: true}), open(t, Options{Discrete: true, InPlace: "first"}),
		openReaching(t, Options{Discrete: true}), openReaching(t, Options{Discrete: true, InPlace: "first"}),
		openReaching(t, Options{Discrete: true, Trace: filepath.Join(t.TempDir(), "trace.json")}),
		open(t, Options{Discrete: true, InPlace: "first", CPU: BackendOpenCL}), open(t, Options{Discrete: true, CPU: BackendNative}),
		openIntegrated(t),
	} {
		const arenaWords = 1 << 19
		noise, resumed := randomInts(1, arenaWords), 0
		arenas := [][]int32{make([]int32, arenaWords), must(Alloc[int32](shrinkPieces(c), arenaWords))}
		for round := range rounds {
			random := rand.New(rand.NewPCG(uint64(mode), uint64(round)))
			m := randomMedley(random)
			arena := oneOf(random, arenas...)[:m.arenaLength]
			copy(arena, noise)
			report, err := m.runDespiteFaults(c, kernel, arena, random)
			if err != nil {
				t.Fatalf("mode %d, round %d, %+v: %v\n%v", mode, round, m, err, report)
			}
			taken[report.Tactic] = true
			if len(report.Warnings) > 0 && report.Devices[0].Pieces > 0 && report.Devices[1].Pieces > 0 {
				resumed++
			}
		}
		if mustDo(c.Close()); resumed == 0 {
			t.Errorf("mode %d: no device finished what another had begun", mode)
		}
	}
	for _, path := range model.PathTactics() {
		if !taken[path] {
			t.Errorf("no launch took the path %s", path)
		}
	}
	if opencl.Live() != before {
		t.Errorf("%d OpenCL objects leaked", opencl.Live()-before)
	}
}

// runDespiteFaults launches with random tuning and faults. The error says how the
// outcome differs from what is promised.
func (m *medley) runDespiteFaults(c *Context, kernel *Kernel, arena []int32, random *rand.Rand) (*Report, error) {
	piece := oneOf[int64](random, 2<<10, 8<<10, 32<<10, 400<<10)
	pipeline := plan.Pipeline{Overhead: 1, MinPiece: piece, MaxPiece: piece, Depth: oneOf(random, 1, 2, 3, 6, 10)}
	c.engine.Policy.Tuning = plan.Tuning{Threads: oneOf(random, 1, 3), Staged: pipeline, Pinned: pipeline}
	c.Forget()
	mishaps := []*mishap{{}, {}}
	for range oneOf(random, 0, 1, 1, 1, 2) {
		mishaps[random.IntN(2)] = randomMishap(random)
	}
	for d, mishap := range mishaps {
		inject(c, d, mishap.try)
	}
	share := oneOf[float64](random, 0, 10, 50, 70, 100)
	o := Overrides{Split: []float64{share, 100 - share}, Scheduler: oneOf(random, Static, Auto, Dynamic, HGuided), Report: new(Report)}
	o.Tactic = oneOf(random, model.NoTactic, model.NoTactic, model.ByCopyEngine, model.ByCopyKernel, model.ByMapping, model.HalfCores)

	original, want := slices.Clone(arena), slices.Clone(arena)
	m.apply(want)
	err := c.With(o).Run(kernel, Range2D(m.width, m.height), m.args(arena)...)

	struck, stuck := 0, false
	for _, mishap := range mishaps {
		if mishap.struck() {
			struck, stuck = struck+1, stuck || mishap.stuck
		}
	}
	// The analysis may take thousands of strided stores as a bound, which then goes up too.
	rereads := m.adds+m.counts > 0 || m.in == m.out || m.lowStep > 1 && m.width*m.height > 1<<10
	switch lost := errors.Is(err, ErrDataLost); {
	case err == nil && !slices.Equal(arena, want):
		return o.Report, errors.New("the result is wrong")
	case err == nil && len(o.Report.Warnings) != struck:
		return o.Report, fmt.Errorf("%d faults struck, and the warnings are %q", struck, o.Report.Warnings)
	case err == nil:
		return o.Report, nil
	case !strings.Contains(err.Error(), "planted"), struck < 2 && (!lost || !rereads && !stuck):
		return o.Report, fmt.Errorf("the launch could have been finished: %w", err)
	case !lost && !slices.Equal(arena, original):
		return o.Report, fmt.Errorf("buffers changed, which the error does not say: %w", err)
	}
	return o.Report, nil
}

// openIntegrated returns a context whose second device copies as an integrated GPU does.
func openIntegrated(tb testing.TB) *Context {
	tb.Helper()
	tb.Setenv("HPART_ZERO_COPY", "0")
	defer tb.Setenv("HPART_ZERO_COPY", "")
	c := open(tb, Options{Discrete: true, InPlace: "first"})
	info := *c.engine.Devices[1].Info
	info.NeedsNoStaging = true
	c.engine.Devices[1].Info = &info
	return c
}

func TestAnIntegratedGPUIsStagedOnlyToSaveItsInputs(t *testing.T) {
	c, o := shrinkPieces(openIntegrated(t)), Overrides{Split: []float64{0, 100}}
	staged := plant(c, 1, devicetest.Stage, 1)
	report := must(scenarios[0].run(t, c, o, false))
	if staged() || report.Devices[1].BytesOut == 0 {
		t.Errorf("staging was asked for: %v; %v", staged(), report)
	}
	struck := plant(c, 1, devicetest.Finish, 1)
	must(named("in place").run(t, c, o, false))
	if !struck() {
		t.Error("no fault struck")
	}
}

func TestAPieceDoesNotRunAgainWhileItsDeviceMayStillWrite(t *testing.T) {
	c := open(t, Options{Discrete: true, InPlace: "first"})
	for _, pinned := range []bool{false, true} {
		inject(c, 1, (&mishap{step: devicetest.Finish, n: 1, stuck: true}).try)
		// Only pinned memory is given to the device to write.
		_, err := scenarios[0].run(t, c, Overrides{Split: []float64{0, 100}}, pinned)
		if errors.Is(err, ErrDataLost) != pinned || (err != nil) != pinned {
			t.Errorf("pinned is %v, and the error %v", pinned, err)
		}
	}
}

// Both kinds of buffer are copied even by a device in place, so either device can
// fail at any step and leave the caller's inputs intact.
func TestFaultsWithImagesAndMisalignedBuffers(t *testing.T) {
	const width, height = 96, 80
	c, flip := shrinkPieces(openReaching(t, Options{Discrete: true, InPlace: "first"})), compile(t, imageSource)
	in, o := randomInts(1, 4*width*height), Overrides{Split: []float64{30, 70}}
	flipped := func() []int32 {
		out := randomInts(2, len(in))
		clamp := Sampler(false, AddressClampToEdge, FilterNearest)
		mustDo(c.With(o).Run(flip, Range2D(width, height), Image(rgba(width, height, 0), in), clamp, Image(rgba(width, height, 0), out)))
		return out
	}
	want, strikes := flipped(), map[devicetest.Step]int{}
	for _, step := range []devicetest.Step{devicetest.Allocate, devicetest.Stage, devicetest.Upload, devicetest.Run, devicetest.Download, devicetest.Finish} {
		for i := range 6 {
			for _, launch := range []func(){
				func() { same(t, flipped(), want) },
				func() { must(named("misaligned for a cast").run(t, c, o, i%3 == 1)) },
			} {
				c.Forget()
				struck := plant(c, i%2, step, int64(1+i))
				if launch(); struck() {
					strikes[step]++
				}
				inject(c, i%2, nil)
			}
		}
		if strikes[step] == 0 {
			t.Errorf("no fault struck at %s", step)
		}
	}
}

func TestPipelinesShareThePoolAndTheCopyKernel(t *testing.T) {
	c, kernel := shrinkPieces(openReaching(t, Options{Discrete: true, InPlace: "first"})), compile(t, medleySource)
	c.engine.Policy.Tuning.Staged.MinPiece, c.engine.Policy.Tuning.Staged.MaxPiece = 400<<10, 400<<10 // too much for one thread
	var threads sync.WaitGroup
	for thread := range uint64(8) {
		threads.Go(func() {
			random := rand.New(rand.NewPCG(thread, 0))
			for round := range 20 {
				m := randomMedley(random)
				arena := randomInts(thread, m.arenaLength)
				want := slices.Clone(arena)
				m.apply(want)
				view := c.With(Overrides{Split: []float64{10, 90}, Scheduler: oneOf(random, Static, Auto, Dynamic, HGuided)})
				if err := view.Run(kernel, Range2D(m.width, m.height), m.args(arena)...); err != nil || !slices.Equal(arena, want) {
					t.Errorf("thread %d, round %d, %+v: a wrong result, or %v", thread, round, m, err)
				}
			}
		})
	}
	threads.Wait()
}

// PoCL's kernels take turns, which hides this mistake from the results.
func TestOtherQueuesWaitForSharedUploads(t *testing.T) {
	c := shrinkPieces(open(t, Options{Discrete: true}))
	c.engine.Policy.Tuning.Staged.MinPiece, c.engine.Policy.Tuning.Staged.MaxPiece = 128<<10, 128<<10 // the table takes one batch
	counts := map[devicetest.Step]int{}
	inject(c, 1, func(step devicetest.Step) error {
		if counts[step]++; counts[devicetest.Run] == 2 && counts[devicetest.Finish] == 0 {
			return errors.New("the second queue's kernel began before any batch had ended")
		}
		return nil
	})
	report := must(named("shared table").run(t, c, Overrides{Split: []float64{0, 100}}, false))
	if len(report.Warnings) > 0 || report.Devices[1].Pieces < 2 {
		t.Errorf("want several pieces and no warning: %v %q", report, report.Warnings)
	}
}

// Only results this large bypass the processor's caches.
func TestALargeLaunchWithTheDefaultTuning(t *testing.T) {
	const n = 3<<20 + 5
	a, b := randomInts(1, n+1)[1:], randomInts(2, n)
	for _, open := range []func(testing.TB, Options) *Context{open, openReaching} {
		sum, want := slices.Clone(b), slices.Clone(b)
		for i := 3; i < n; i++ {
			want[i] += a[i]
		}
		c := open(t, Options{Discrete: true, Split: []float64{0, 100}})
		mustDo(c.Run(kernels().Kernel("add"), Range1D(n-3).WithOffset(3), Buffer(a), Buffer(sum), Buffer(sum)))
		same(t, sum, want)
	}
}
