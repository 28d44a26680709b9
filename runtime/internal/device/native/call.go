package native

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A Kernel is code for one shape of launch, and how fast that has been running.
// It is safe for concurrent use.
type Kernel struct {
	code   *code
	native *artifact.Native
	loops  bool
	// pace is the bits of the nanoseconds that a work-item took in the last call, or 0.
	pace atomic.Uint64
	// lockedPace is pace for the last call that had no tallies.
	lockedPace atomic.Uint64
	// scratch is one more than the bytes that a thread needs, or 0 until the first call.
	scratch atomic.Uint64
}

func newKernel(k *artifact.Kernel, c *code) *Kernel {
	loops := slices.ContainsFunc(k.Blocks, func(b artifact.Block) bool { return b.Counts[artifact.LoopIteration] > 0 })
	return &Kernel{code: c, native: k.Native, loops: loops}
}

const (
	maxBoxesPerThread = 512
	// maxWork keeps an estimate in nanoseconds from overflowing.
	maxWork = float64(1 << 60)
)

// Work estimates the time that one thread would take for so many work-items.
func (k *Kernel) Work(items int64) time.Duration {
	if pace := k.pace.Load(); pace != 0 {
		return time.Duration(min(math.Float64frombits(pace)*float64(items), maxWork))
	}
	if k.loops { // they may run for any time
		return 10*measured.LongWork + time.Duration(min(100*float64(items), maxWork))
	}
	return time.Duration(items)
}

// A Call runs slices of launches, one at a time. Once it has grown it allocates nothing.
// It must not be on a stack, and nor may the memory of its arguments.
type Call struct {
	kernel *Kernel
	launch abi.Launch
	args   []abi.Arg
	images []abi.Image
	// scratchBytes and tallyBytes are what each thread needs.
	scratchBytes, tallyBytes int

	grid       grid
	loop       pool.Loop
	threads    []thread
	settlement settlement
}

// A thread holds what one of a call's threads needs.
type thread struct {
	box            abi.Box
	words          [5]uintptr
	scratch, tally []byte
	// tallying says that tally has been cleared for this call.
	tallying bool
	busy     time.Duration
	_        [128]byte // keeps it out of its neighbour's cache lines
}

// call calls native code. The words are passed from t, so that they need no allocation.
func (t *thread) call(function uintptr, words ...uintptr) uintptr {
	n := copy(t.words[:], words)
	result, _, _ := purego.SyscallN(function, t.words[:n]...)
	return result
}

// aligned returns the address of so many bytes in *memory, which it replaces if it is too short.
func aligned(memory *[]byte, size int) uintptr {
	if len(*memory) < size+abi.ScratchAlign {
		*memory = make([]byte, size+abi.ScratchAlign)
	}
	return (address.Of(*memory) + abi.ScratchAlign - 1) &^ (abi.ScratchAlign - 1)
}

// Begin starts a launch. Each of its arguments must then be set.
func (c *Call) Begin(k *Kernel, r *region.Launch) {
	c.kernel = k
	c.args = slices.Grow(c.args[:0], len(r.Args))[:len(r.Args)]
	c.launch = abi.Launch{Dims: uint64(r.Dims), Args: address.Of(c.args)}
	for dim := range r.Global {
		c.launch.Offset[dim] = uint64(r.Offset[dim])
		c.launch.Global[dim] = uint64(r.Global[dim])
		c.launch.Local[dim] = uint64(r.Local[dim])
	}
}

// Set sets an argument.
func (c *Call) Set(i int, arg abi.Arg) { c.args[i] = arg }

// SetImage sets an argument to an image.
func (c *Call) SetImage(i int, image abi.Image) {
	if len(c.images) < len(c.args) {
		c.images = make([]abi.Image, len(c.args))
	}
	c.images[i] = image
	c.args[i] = abi.Arg{Pointer: address.Of(c.images[i:])}
}

// maxScratch bounds a thread's local and private memory.
const maxScratch = 1 << 30

// Execute runs a slice on up to so many cores. If it fails, it has run nothing.
func (c *Call) Execute(workers *pool.Pool, cores int, slice region.Slice) error {
	k, items := c.kernel, slice.Items()
	work := k.Work(items)
	threads := 1
	if work >= measured.SoloWork {
		threads = int(max(min(int64(cores), int64(work/measured.ThreadWork), pool.MaxThreads), 1))
	}
	if len(c.threads) < threads {
		c.threads = append(c.threads, make([]thread, threads-len(c.threads))...)
	}
	size := c.scratchSize()
	if size > maxScratch {
		return fmt.Errorf("each thread would need %d bytes of local and private memory", size)
	}
	c.scratchBytes = int(size)

	boxes := int64(1)
	if threads > 1 {
		boxes = int64(threads) * min(1+int64(work/measured.BoxWork)/int64(threads), maxBoxesPerThread)
	}
	chunks := c.grid.cut(slice, c.cell(), boxes)
	threads = min(threads, chunks)
	c.tallyBytes = c.tallySize(items, threads)
	c.loop.Cores = cores
	c.loop.Long = work >= measured.LongWork
	c.spread(workers, c, chunks, threads)
	if c.tallyBytes > 0 {
		c.settle(workers, threads)
	}
	busy := time.Nanosecond
	for i := range threads {
		busy += c.threads[i].busy
		c.threads[i].busy = 0
	}
	pace := math.Float64bits(float64(busy) / float64(items))
	k.pace.Store(pace)
	if c.tallyBytes == 0 {
		k.lockedPace.Store(pace)
	}
	return nil
}

// spread runs the chunks of a body on up to so many threads.
func (c *Call) spread(workers *pool.Pool, body pool.Body, chunks, threads int) {
	l := &c.loop
	l.Body = body
	l.Chunks = chunks
	l.Threads = min(threads, chunks)
	if l.Threads > 1 {
		workers.Run(l)
		return
	}
	for chunk := range chunks {
		body.Run(0, chunk)
	}
}

func (c *Call) scratchSize() uint64 {
	k := c.kernel
	if k.scratch.Load() == 0 {
		size := c.threads[0].call(k.code.scratch, uintptr(unsafe.Pointer(&c.launch)))
		k.scratch.Store(min(uint64(size), math.MaxInt64) + 1)
	}
	return k.scratch.Load() - 1
}

// cell returns the least box that the kernel runs well.
func (c *Call) cell() [3]int64 {
	k, local := c.kernel, &c.launch.Local
	if k.native.Grouped {
		return [3]int64{int64(local[0]), int64(local[1]), int64(local[2])}
	}
	cell := [3]int64{1, 1, 1}
	cell[min(max(k.native.Dim, 0), 2)] = k.code.gang
	return cell
}

// epoch lets time.Since read one clock, where time.Now reads two.
var epoch = time.Now()

// Run is part of pool.Body.
func (c *Call) Run(thread, chunk int) {
	t := &c.threads[thread]
	t.box = c.grid.box(chunk)
	scratch := aligned(&t.scratch, c.scratchBytes)
	run, tally := c.kernel.code.run, uintptr(0) // which hpart_run ignores
	if c.tallyBytes > 0 {
		run, tally = c.kernel.code.tally.run, c.openTally(t)
	}
	start := time.Since(epoch)
	t.call(run, uintptr(unsafe.Pointer(&c.launch)), uintptr(unsafe.Pointer(&t.box)), scratch, tally)
	t.busy += time.Since(epoch) - start
}

// Strays is the accesses outside their memory that a launch has tried, one of each kind.
type Strays struct{ Write, Read *artifact.Site }

// Strays returns those since Begin.
func (c *Call) Strays() Strays {
	return Strays{c.site(c.launch.BadWrite), c.site(c.launch.BadRead)}
}

var unknownSite = artifact.Site{Memory: "its memory"}

func (c *Call) site(number uint32) *artifact.Site {
	switch sites := c.kernel.native.Sites; {
	case number == 0:
		return nil
	case int(number) > len(sites):
		return &unknownSite
	default:
		return &sites[number-1]
	}
}

// Err returns the failure of a launch that has tried a stray write, and otherwise nil.
func (s Strays) Err() error {
	if s.Write == nil {
		return nil
	}
	return fmt.Errorf("%s: it writes outside %s (the write was dropped)", s.Write.Pos, s.Write.Memory)
}

// Warning returns that of a launch that has tried a stray read, and otherwise "".
func (s Strays) Warning() string {
	if s.Read == nil {
		return ""
	}
	return fmt.Sprintf("%s: it reads outside %s (the read gave zero)", s.Read.Pos, s.Read.Memory)
}
