package pipeline

import (
	"cmp"
	"time"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A synchronousRunner is the runner for native code, which has no queues to keep full. It runs
// one piece after another, each with the worker pool's help. A piece works in the caller's
// memory where it may, and otherwise in blocks: for a merge, for alignment, or because the
// device is to have memory of its own.
type synchronousRunner struct {
	launch *Launch
	index  int // of the target
	target *Target
	common []plan.Use
	// For each buffer: where the current piece finds it, and the block if that is one.
	windows    []device.Window
	blocks     [][]byte
	invocation device.Invocation
}

func (r *synchronousRunner) start(_ int, common []plan.Use) {
	r.target = &r.launch.Targets[r.index]
	r.common = common
}

func (r *synchronousRunner) finish() {
	l := r.launch
	r.windows = zeroed(r.windows, len(l.Buffers))
	r.blocks = zeroed(r.blocks, len(l.Buffers))
	err := r.place(r.common, true)
	if err == nil {
		err = r.runClaims()
	}
	r.target.Err = err
	for _, block := range r.blocks {
		if block != nil {
			l.Blocks.Put(block)
		}
	}
	// These refer to the caller's memory.
	clear(r.windows)
	r.invocation = device.Invocation{}
}

// runClaims runs all the pieces that the scheduler deals the device, or stops at a failure.
func (r *synchronousRunner) runClaims() error {
	l := r.launch
	for now := time.Since(l.Start); !l.Lost(); {
		first, stop := l.scheduler.Claim(r.index, now)
		if first == stop {
			break
		}
		for first < stop {
			end := first + 1
			if l.Plan.Devices[r.index].Batch {
				end = stop
			}
			err := r.runPieces(first, end)
			if err != nil {
				return err
			}
			l.scheduler.Done(r.index, first, end, now, r.target.Time)
			first = end
			now = r.target.Time
		}
	}
	return nil
}

// runPieces runs one piece, or adjacent ones that need no blocks.
func (r *synchronousRunner) runPieces(first, end int) error {
	l := r.launch
	if err := r.place(l.Plan.Pieces[first].Uses, false); err != nil {
		return err
	}
	if err := r.runKernel(first, end); err != nil {
		return err // nothing has run
	}
	exposed := r.writesCallersMemory()
	if exposed {
		l.changed.Store(true)
	}
	err := r.target.Device.Backend.Outcome(nil, nil)
	if err != nil {
		if exposed && l.rereads(first, end) {
			l.lost.Store(true)
		}
		return err
	}
	r.deliver(first)
	l.markDone(first, end, &r.target.Outcome)
	return nil
}

func (r *synchronousRunner) runKernel(first, end int) error {
	l, in := r.launch, &r.invocation
	*in = l.invocation(r.target, first, end, r.windows)
	in.Pool = l.Pool
	in.Threads = r.target.Device.Info.ComputeUnits
	if l.mixed {
		in.Threads = device.BesideDriver(in.Threads)
	}
	steps := l.startSteps(r.index, nil)
	strays, err := in.Run(nil)
	if strays != (native.Strays{}) {
		l.mu.Lock()
		l.Strays.Write = cmp.Or(l.Strays.Write, strays.Write)
		l.Strays.Read = cmp.Or(l.Strays.Read, strays.Read)
		l.mu.Unlock()
	}
	if l.Tracing {
		steps.record(Kernel, in.WorkGroups())
	}
	return err
}

// writesCallersMemory reports whether the current piece's kernel itself writes any of the caller's buffers.
func (r *synchronousRunner) writesCallersMemory() bool {
	for b, block := range r.blocks {
		if block == nil && r.launch.Plan.Buffers[b].Strategy == plan.Direct {
			return true
		}
	}
	return false
}

// place gives a window to each buffer that is Shared, or to each that is not.
func (r *synchronousRunner) place(uses []plan.Use, shared bool) error {
	l := r.launch
	for b := range l.Buffers {
		sharing, buffer := &l.Plan.Buffers[b], &l.Buffers[b]
		if sharing.Shared != shared {
			continue
		}
		r.windows[b] = device.Window{Bytes: buffer.Host, Image: &buffer.Image}
		usable := sharing.InPlace() || buffer.SuitsNative && sharing.Strategy < plan.Deferred && !l.ImageAlias
		if r.target.Device.InPlace && usable {
			continue
		}
		err := r.placeInBlock(b, &uses[b])
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *synchronousRunner) placeInBlock(b int, use *plan.Use) error {
	l := r.launch
	steps := l.startSteps(r.index, nil)
	block, err := l.Blocks.Get(use.Window.Len())
	if err != nil {
		return err
	}
	if r.target.Device.Poison {
		device.PoisonBytes(block)
	}
	l.fillBlock(block, b, use)
	r.blocks[b] = block
	r.windows[b].Bytes = block
	r.windows[b].Origin = use.Window.Start
	bytes := transfer.Bytes(use.In)
	r.target.BytesIn += bytes
	steps.record(Upload, bytes)
	return nil
}

// deliver hands on what a piece has left in blocks.
func (r *synchronousRunner) deliver(piece int) {
	l := r.launch
	for b, block := range r.blocks {
		if block == nil || l.Plan.Buffers[b].Shared {
			continue
		}
		steps := l.startSteps(r.index, nil)
		l.deliverBlock(piece, b, block)
		r.blocks[b] = nil
		bytes := transfer.Bytes(l.Plan.Pieces[piece].Uses[b].Out)
		r.target.BytesOut += bytes
		steps.record(Download, bytes)
	}
}
