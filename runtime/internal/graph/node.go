package graph

import (
	"errors"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A node is a device, with its queues and what it holds.
type node struct {
	index  int
	name   string
	device *device.Device
	Traffic

	capacity int64
	windows  []*window

	streams []*stream
	// compute has the queues for kernels, of which there may be maxCompute.
	compute    []*stream
	maxCompute int
	up, down   *stream
	// arrivals take turns at the parcels from other machines, which parcels counts.
	arrivals [8]*stream
	parcels  int
	// adopted is the user's own queue.
	adopted *stream
	// parts has a queue for each number of cores that a launch was kept to.
	parts  map[int]*stream
	lane   *device.Queue // for its anchor
	blank  device.Memory
	bounce bounceBuffer

	// calls has a queue for synchronous downloads, and one for the other synchronous operations.
	calls [2]callQueue

	// eventless says that commands need no events to report failures, and prompt
	// that they start without a flush.
	eventless, prompt bool
	imitates          bool // see ImitateGPU
	kernels           map[*artifact.Kernel]*kernel
	// sideBySide says that several queues may write different bytes of one buffer.
	sideBySide bool

	// roundTrips counts the downloads that a courier could have made.
	roundTrips int

	open int
	// due is when it is expected to have finished all that it was given.
	due float64
	// strikes counts its failures since a kernel last succeeded.
	strikes int
	failure error
}

// Traffic is a device's running totals.
type Traffic struct {
	// BytesDirect is the part of BytesIn that came straight from another device.
	BytesIn, BytesOut, BytesDirect int64
	// Held is the bytes that it has allocated now.
	Held               int64
	Evictions, Kernels int64
}

func newNode(index int, name string, d *device.Device, capacity int64) *node {
	n := &node{index: index, name: name, device: d, capacity: capacity, maxCompute: 1, parts: map[int]*stream{}, kernels: map[*artifact.Kernel]*kernel{}}
	n.eventless = d.Info.FinishReportsFaults
	n.prompt = d.Info.StartsUnflushed
	n.sideBySide = d.Info.WritesSideBySide
	if n.sideBySide && d.Info.Type != "cpu" {
		n.maxCompute = gpuQueues
	}
	return n
}

func (n *node) close() {
	for _, s := range n.streams {
		if s.courier != nil {
			_ = opencl.NewCaller().Finish(s.queue) // its last kernel has only to return
			s.courier.Release()
		}
		s.queue.Release()
	}
	if n.bounce.release != nil {
		n.bounce.release()
	}
	if n.blank.Free(); n.lane != nil {
		n.lane.Release()
	}
}

// memory returns the number of the memory in which the device works on a buffer.
func (n *node) memory(b *Buffer) int {
	if n.device.InPlace && b.home != n {
		return host
	}
	return n.index + 1
}

func (n *node) blame(err error) error {
	n.strikes, n.failure = n.strikes+1, err
	return &DeviceError{Device: n.index, Name: n.name, Err: err}
}

// refuse returns the error of a device that cannot take its part of a launch. A lack of room is no fault.
func (n *node) refuse(err error) error {
	if errors.Is(err, ErrNoRoom) {
		return &DeviceError{Device: n.index, Name: n.name, Err: err}
	}
	return n.blame(err)
}

// maxStrikes failures in a row make a device unsound.
const maxStrikes = 3

func (n *node) unsound() error {
	if fate := n.device.Info.Health(); fate != nil && fate.Err() != nil {
		return fate.Err()
	}
	if n.strikes >= maxStrikes {
		return n.failure
	}
	return nil
}

// isSound reports whether the device is alive, and has not failed since its last good kernel.
func (n *node) isSound() bool { return n.strikes == 0 && n.unsound() == nil }

// expect enters an operation in the device's timetable.
func (n *node) expect(op *Op, g *Graph) {
	if n.open == 0 {
		n.due = 0
	}
	if n.open++; op.seconds == 0 {
		return
	}
	now := g.now()
	free := max(n.due, now)
	op.due = max(op.due, free) + op.seconds
	if c, ok := op.command.(*kernelCommand); ok && n.maxCompute > 1 {
		// Others run beside a kernel that cannot fill the device, and while it waits.
		taken := op.seconds * n.fill(c.Slice.Items())
		n.due, op.kernel.due = free+taken, min(max(op.kernel.due, now), free)+taken
	} else {
		n.due = op.due
	}
}

// fill returns the part of the device that a kernel takes.
func (n *node) fill(items int64) float64 {
	const itemsPerUnit = 512
	if n.maxCompute == 1 {
		return 1
	}
	return min(max(float64(items)/float64(itemsPerUnit*max(n.device.Info.ComputeUnits, 1)), 1.0/gpuQueues), 1)
}

// backlog estimates the seconds for which the device's work would hold up a kernel.
// It takes its turn among launches of the same kernel, whose times are scaled already. Past
// the others it can slip, as far as it leaves room for them.
func (n *node) backlog(k *artifact.Kernel, items int64, now float64) float64 {
	if n.open == 0 {
		return 0
	}
	all := max(n.due-now, 0)
	own := min(max(n.kernel(k).due-now, 0), all)
	return own + (all-own)*n.fill(items)
}

func (g *Graph) now() float64 { return time.Since(g.epoch).Seconds() }

// addStream makes a queue. One that keeps times slows a GPU's every command, so there
// it is made only if asked for.
func (n *node) addStream(info *opencl.DeviceInfo, timed bool) (*stream, error) {
	context, err := n.device.Context()
	if err != nil {
		return nil, err
	}
	create := context.NewQueue
	if timed || !n.eventless {
		create = context.NewTimedQueue
	}
	queue, err := create(info)
	if err != nil {
		return nil, err
	}
	s := n.newStream(queue, info)
	s.timed = timed && n.eventless
	return s, nil
}

// Traffic returns each device's totals.
func (g *Graph) Traffic(all []Traffic) []Traffic {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, n := range g.nodes {
		all = append(all, n.Traffic)
	}
	return all
}

// Unsound returns why a device should be given no more work, or nil.
func (g *Graph) Unsound(d int) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.nodes[d].unsound()
}
