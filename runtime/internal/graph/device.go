package graph

import (
	"errors"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A deviceState is a device, with its queues and what it holds.
type deviceState struct {
	index  int
	name   string
	handle *device.Device
	Traffic

	capacity int64
	windows  []*window

	streams []*stream
	// compute has the queues for kernels, of which there may be maxCompute.
	compute  []*stream
	up, down *stream
	// arrivals are used in rotation for the packed copies from other machines, which arrivalCount counts.
	arrivals     [8]*stream
	arrivalCount int
	// adopted is the user's own queue.
	adopted *stream
	// subDeviceStreams has a queue for each number of cores that a launch was kept to.
	subDeviceStreams map[int]*stream
	anchorQueue      *device.Queue // lends its anchor to kernels that work in place
	// blank stands for the arguments that a kernel does not touch.
	blank  device.Memory
	bounce bounceBuffer
	stager stager

	// calls has a queue for synchronous downloads, and one for the other synchronous operations.
	calls [2]callQueue

	kernels map[*artifact.Kernel]*kernel

	// roundTrips counts the downloads that a small copier could have made.
	roundTrips int

	open int
	// due is when it is expected to have finished all that it was given.
	due float64
	// failing says that it has failed since a kernel last succeeded. note is told of both.
	failing bool
	note    func(device int, err error)
}

// Traffic is a device's running totals.
type Traffic struct {
	// BytesDirect is the part of BytesIn that came straight from another device.
	BytesIn, BytesOut, BytesDirect int64
	// Held is the bytes that it has allocated now.
	Held               int64
	Evictions, Kernels int64
}

func newDeviceState(index int, config *Config) *deviceState {
	return &deviceState{
		index: index, name: config.Names[index], handle: config.Devices[index], capacity: config.Capacity[index], note: config.Outcome,
		subDeviceStreams: map[int]*stream{}, kernels: map[*artifact.Kernel]*kernel{},
	}
}

// eventless reports whether the device's commands need no events to report failures.
func (dev *deviceState) eventless() bool { return dev.handle.Info.FinishReportsFaults }

func (dev *deviceState) mayOverlap() bool {
	return dev.handle.Info.WritesSideBySide && dev.handle.Info.Node() == ""
}

// maxCompute returns how many queues for kernels the device may have.
func (dev *deviceState) maxCompute() int { return max(dev.handle.Info.KernelQueues, 1) }

func (dev *deviceState) close() {
	for _, s := range dev.streams {
		if s.smallCopier != nil {
			_ = opencl.NewCaller().Finish(s.queue) // its last kernel has only to return
			s.smallCopier.Release()
		}
		s.queue.Release()
	}
	if dev.bounce.release != nil {
		dev.bounce.release()
	}
	dev.blank.Free()
	if dev.anchorQueue != nil {
		dev.anchorQueue.Release()
	}
}

// memory returns the number of the memory in which the device works on a buffer.
func (dev *deviceState) memory(b *Buffer) int {
	if dev.handle.InPlace && b.home != dev {
		return host
	}
	return dev.index + 1
}

func (dev *deviceState) blame(err error) error {
	dev.failing = true
	dev.note(dev.index, err)
	return &DeviceError{Device: dev.index, Name: dev.name, Err: err}
}

// refuse returns the error of a device that cannot take its part of a launch. A lack of room is no fault.
func (dev *deviceState) refuse(err error) error {
	if errors.Is(err, ErrNoRoom) {
		return &DeviceError{Device: dev.index, Name: dev.name, Err: err}
	}
	return dev.blame(err)
}

// succeed notes that one of the device's kernels has.
func (dev *deviceState) succeed() {
	if dev.failing {
		dev.failing = false
		dev.note(dev.index, nil)
	}
}

// isSound reports whether the device is alive, and has not failed since its last good kernel.
func (dev *deviceState) isSound() bool { return !dev.failing && dev.death() == nil }

// death returns why the device's node has been lost, or nil.
func (dev *deviceState) death() error {
	if health := dev.handle.Info.Health(); health != nil {
		return health.Err()
	}
	return nil
}

// expect enters an operation in the device's timetable.
func (dev *deviceState) expect(op *Op, g *Graph) {
	if dev.open == 0 {
		dev.due = 0
	}
	dev.open++
	if op.seconds == 0 {
		return
	}
	now := g.now()
	free := max(dev.due, now)
	op.due = max(op.due, free) + op.seconds
	if c, ok := op.command.(*kernelCommand); ok && dev.maxCompute() > 1 {
		// Others run beside a kernel that cannot fill the device, and while it waits.
		taken := op.seconds * dev.fill(c.Slice.Items())
		dev.due, op.kernel.due = free+taken, min(max(op.kernel.due, now), free)+taken
	} else {
		dev.due = op.due
	}
}

// fill returns the part of the device that a kernel takes.
func (dev *deviceState) fill(items int64) float64 {
	const itemsPerUnit = 512
	if dev.maxCompute() == 1 {
		return 1
	}
	return min(max(float64(items)/float64(itemsPerUnit*max(dev.handle.Info.ComputeUnits, 1)), 1/float64(dev.maxCompute())), 1)
}

// backlog estimates the seconds for which the device's work would hold up a kernel.
// The kernel waits for all launches of the same kernel, whose times are scaled already. Past
// the others it can slip, as far as it leaves room for them.
func (dev *deviceState) backlog(k *artifact.Kernel, items int64, now float64) float64 {
	if dev.open == 0 {
		return 0
	}
	all := max(dev.due-now, 0)
	own := min(max(dev.kernel(k).due-now, 0), all)
	return own + (all-own)*dev.fill(items)
}

func (g *Graph) now() float64 { return time.Since(g.epoch).Seconds() }

// addStream makes a queue. One that keeps times slows a GPU's every command, so there
// it is made only if asked for.
func (dev *deviceState) addStream(info *opencl.DeviceInfo, timed bool) (*stream, error) {
	context, err := dev.handle.Context()
	if err != nil {
		return nil, err
	}
	create := context.NewQueue
	if timed || !dev.eventless() {
		create = context.NewTimedQueue
	}
	queue, err := create(info)
	if err != nil {
		return nil, err
	}
	s := dev.newStream(queue, info)
	s.timed = timed && dev.eventless()
	return s, nil
}

// Traffic returns each device's totals.
func (g *Graph) Traffic(all []Traffic) []Traffic {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, dev := range g.devices {
		all = append(all, dev.Traffic)
	}
	return all
}

// Unsound returns why a device cannot be reached any more, or nil.
func (g *Graph) Unsound(d int) error { return g.devices[d].death() }

// MayOverlap reports whether a device can copy some of a buffer while kernels work on the rest.
func (g *Graph) MayOverlap(d int) bool { return g.devices[d].mayOverlap() }
