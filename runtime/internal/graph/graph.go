// Package graph knows a context's memory, keeps managed buffers on devices between
// launches, and runs all that is queued as a graph: launches, copies, fills and host tasks.
//
// Everything is decided when it is submitted, in program order: which bytes are
// stale where, and so which copies are needed. Each step then becomes an operation
// that follows the earlier ones with which it shares bytes of one memory, if either
// writes them. Besides, a submission follows the jobs that it was told to come after.
//
//	launch 1 writes rows 0-49 on the GPU      kernel ---> download row 49 --+
//	launch 2 reads rows 49-99 on the CPU                                    +--> kernel
//
// An operation is enqueued as soon as all that it follows has been enqueued on the
// same device, or has ended. So a chain of launches on one device never waits for
// the host, and nothing sits in a queue behind work of another device or of the host.
//
// An operation that fails marks the bytes that it should have written as lost. One
// that would read lost bytes fails in turn, without running. A copy moves the rest.
//
// The files, from the outside in:
//
//	what is submitted    launch, task, copy, fill; each goes through submission, and gives an event
//	where bytes are      allocation, buffer, coherence, transit, window, image; ordinary and adopt for the user's own
//	what follows what    op, part
//	how it is run        queues, stream, submitthread, call, hostcopy, stager, wait
package graph

import (
	"cmp"
	"sync"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/pool"
)

// A Graph is the memory and the operations of one context. It is safe for concurrent use,
// but for the methods whose caller must hold the Lock.
type Graph struct {
	Config
	// Pace may be changed before the first launch.
	Pace     Pace
	registry registry

	// submitting is held while anything is submitted, and mu, which comes second, while
	// anything below is used. Every wait releases mu.
	submitting sync.Mutex
	mu         sync.Mutex
	// progress is signalled when an operation that someone waits for moves on.
	progress    sync.Cond
	devices     []*deviceState
	home        *deviceState // has the adopted queue
	homeContext opencl.Context
	standIn     *Op // the last for which that queue was made to wait
	chain       *opencl.Chain
	waits       []opencl.Event
	callers     []*opencl.Caller // idle ones, for waits outside the lock
	watchers    sync.WaitGroup
	closed      bool
	epoch       time.Time

	lastID int64
	ops    []*Op // in order; it holds all that have not ended
	open   int
	tasks  int   // the user's, among the open
	ready  []*Op // to be looked at again
	// succeeded is the event of whatever has ended well by the time that it was submitted.
	succeeded *Op
	// hostCalls has the copies within the host's memory.
	hostCalls callQueue
	// failures has the first unheld operations that have failed since the last WaitAll.
	failures []*Op
	// timed has the timed operations that may not have ended, and samples their results.
	timed   []*Op
	samples []Sample
	// idleAt is when the last open operation ended, and paused the sum of all pauses.
	idleAt, paused time.Duration

	// versions counts the numbers that Version has given out.
	versions uint64
	ordinary ordinaryMemory
	// userOps has the open ones. If refusal is not nil, new ones fail with it.
	userOps map[*Op]bool
	refusal error

	submission submission
	// transient has the events of submissions that have transient buffers, of amount bytes.
	transient      []*Op
	free           freeLists
	lastHandedOver *stream // whose submit thread was last given work
}

// Config is what a graph works with.
type Config struct {
	Devices []*device.Device
	Names   []string
	// Capacity has, for each device, the most bytes that it may hold.
	Capacity []int64
	Blocks   *device.Blocks
	Pool     *pool.Pool
	// Threads is the most that work on one copy or merge.
	Threads int
	// Poison says to overwrite the host's bytes when they become stale, so that a missing Acquire shows.
	Poison bool
	// Trace, if not nil, is told of each operation that has run. It must not call the graph.
	Trace func(Span)
	// Outcome is told of each failure of a device, and with nil of the next kernel to succeed there.
	// It must not call the graph.
	Outcome func(device int, err error)
	// Logf writes a line of the log. It must not call the graph.
	Logf func(format string, args ...any)
}

// New returns an empty graph.
func New(config Config) *Graph {
	g := &Graph{Config: config, chain: opencl.NewChain(), epoch: time.Now(), userOps: map[*Op]bool{}}
	g.Pace = Pace{measured.BurstInterval, measured.WakeEnqueues}
	g.progress.L = &g.mu
	g.succeeded = &Op{graph: g, state: over}
	for d := range config.Devices {
		g.devices = append(g.devices, newDeviceState(d, &config))
	}
	return g
}

// Lock lets the caller plan and submit a launch with nothing in between. The order in which
// goroutines get it is the program's.
func (g *Graph) Lock() { g.submitting.Lock() }

// Unlock ends a Lock.
func (g *Graph) Unlock() { g.submitting.Unlock() }

// Close waits for everything, and frees all allocations and queues. Its error is WaitAll's.
func (g *Graph) Close() error {
	err := g.WaitAll()
	err = cmp.Or(err, g.freeAll())
	g.mu.Lock()
	g.closed = true
	for _, dev := range g.devices {
		for _, s := range dev.streams {
			if s.thread.ringBuffer != nil {
				close(s.thread.wake)
			}
			for _, w := range [...]watcher{s.prompt, s.lazy} {
				if w.wanted != nil {
					w.wanted.Signal()
				}
			}
		}
	}
	g.mu.Unlock()
	g.watchers.Wait()
	for _, dev := range g.devices {
		dev.close()
	}
	return err
}
