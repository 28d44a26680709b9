package pipeline

import (
	"cmp"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A worker runs one device's pieces in native code, one after another, each with the
// crew's help. It works in the caller's memory where it may, and otherwise in blocks: for
// a merge, for alignment, or because the device is to have memory of its own.
type worker struct {
	launch *Launch
	index  int
	target *Target
	// For each buffer: where the piece in hand finds it, and the block if that is one.
	windows []Window
	blocks  [][]byte
	// runAside, being made once, lets a go statement allocate nothing.
	runAside func()
}

func (l *Launch) worker(target int) *worker {
	for len(l.workers) <= target {
		l.workers = append(l.workers, nil)
	}
	if l.workers[target] == nil {
		w := &worker{launch: l, index: target}
		w.runAside = func() {
			w.run(l.Plan.Common[target])
			l.unfinished.Add(-1)
			l.aside.Done()
		}
		l.workers[target] = w
	}
	return l.workers[target]
}

// run carries out all the pieces that the device is dealt, or stops at a failure.
func (w *worker) run(common []plan.Use) {
	l := w.launch
	w.target = &l.Targets[w.index]
	w.windows = append(w.windows[:0], make([]Window, len(l.Buffers))...)
	w.blocks = append(w.blocks[:0], make([][]byte, len(l.Buffers))...)
	err := w.place(common, true)
	if err == nil {
		err = w.runClaims()
	}
	w.target.Err = err
	for b := range w.blocks {
		w.drop(b)
	}
	clear(w.windows) // they refer to the caller's memory
}

func (w *worker) runClaims() error {
	l, t := w.launch, w.target
	for now := time.Since(l.Start); !l.lost.Load(); {
		first, stop := l.queue.Claim(w.index, now)
		if first == stop {
			break
		}
		for first < stop {
			end := first + 1
			if l.Plan.Devices[w.index].Batch {
				end = stop
			}
			if err := w.runPieces(first, end); err != nil {
				return err
			}
			t.Time = time.Since(l.Start)
			l.queue.Done(w.index, first, end, now, t.Time)
			first, now = end, t.Time
		}
	}
	return nil
}

// runPieces runs one piece, or adjacent ones that need no blocks.
func (w *worker) runPieces(first, end int) error {
	l, t := w.launch, w.target
	pieces := l.Plan.Pieces[first:end]
	if err := w.place(pieces[0].Uses, false); err != nil {
		return err
	}
	slice := region.Slice{Lo: pieces[0].Slice.Lo, Hi: pieces[len(pieces)-1].Slice.Hi}
	if err := w.call(slice); err != nil {
		return err
	}
	exposed := false
	for b := range w.blocks {
		exposed = exposed || w.blocks[b] == nil && l.Plan.Buffers[b].Strategy == plan.Direct
	}
	if exposed {
		l.changed.Store(true)
	}
	if err := cmp.Or(w.tryApart(device.Download), t.Device.Try(device.Finish)); err != nil {
		for i := range pieces {
			if exposed && pieces[i].Rereads {
				l.lost.Store(true)
			}
		}
		return err
	}
	w.deliver(first)
	for i := first; i < end; i++ {
		l.done[i] = true
	}
	t.Items += slice.Items()
	t.Pieces++
	return nil
}

func (w *worker) call(slice region.Slice) error {
	l, t := w.launch, w.target
	threads := t.Device.Info.ComputeUnits
	if l.mixed {
		threads = BesideDriver(threads)
	}
	start := w.startSpan()
	in := Invocation{Kernel: l.Kernel, Range: l.Range, Args: l.Args, Device: t.Device, Built: t.Kernel}
	strays, err := in.Call(l.Pool, threads, w.windows, slice)
	if strays != (native.Strays{}) {
		l.mu.Lock()
		l.Strays.Write = cmp.Or(l.Strays.Write, strays.Write)
		l.Strays.Read = cmp.Or(l.Strays.Read, strays.Read)
		l.mu.Unlock()
	}
	if local := l.Range.Local; l.Tracing {
		w.endSpan(Kernel, start, max(slice.Items()/(local[0]*local[1]*local[2]), 1))
	}
	return err
}

// tryApart asks about a step that only a device with memory of its own takes.
func (w *worker) tryApart(step device.Step) error {
	if w.target.Device.InPlace {
		return nil
	}
	return w.target.Device.Try(step)
}

// place gives a window to each buffer that is Shared, or to each that is not.
func (w *worker) place(uses []plan.Use, shared bool) error {
	l, d := w.launch, w.target.Device
	for b := range l.Buffers {
		s, buffer := &l.Plan.Buffers[b], &l.Buffers[b]
		if s.Shared != shared {
			continue
		}
		w.windows[b] = Window{Bytes: buffer.Host, Image: &buffer.Image}
		if d.InPlace && (s.InPlace() || buffer.SuitsNative && s.Strategy < plan.Deferred && !l.ImageAlias) {
			continue
		}
		if err := w.fill(b, &uses[b]); err != nil {
			return err
		}
	}
	return nil
}

// fill puts a use of a buffer in a block.
func (w *worker) fill(b int, use *plan.Use) error {
	l, t := w.launch, w.target
	if err := cmp.Or(w.tryApart(device.Allocate), w.tryApart(device.Upload)); err != nil {
		return err
	}
	start := w.startSpan()
	block, err := l.Blocks.Get(use.Window.Len())
	if err != nil {
		return err
	}
	if t.Device.Poison {
		spoil(block)
	}
	l.fillBlock(block, b, use)
	w.blocks[b] = block
	w.windows[b].Bytes = block
	w.windows[b].Origin = use.Window.Start
	t.BytesIn += transfer.Bytes(use.In)
	w.endSpan(Upload, start, transfer.Bytes(use.In))
	return nil
}

// deliver hands on what a piece has left in blocks.
func (w *worker) deliver(piece int) {
	l := w.launch
	for b, block := range w.blocks {
		s := &l.Plan.Buffers[b]
		if block == nil || s.Shared {
			continue
		}
		use, start := &l.Plan.Pieces[piece].Uses[b], w.startSpan()
		switch {
		case s.Strategy >= plan.Deferred:
			l.results[piece*len(w.blocks)+b] = block
			w.blocks[b] = nil
		case s.Strategy == plan.Direct:
			l.changed.Store(true)
			l.threads().CopySet(l.Buffers[b].Host, 0, block, use.Window.Start, use.Down)
		}
		w.drop(b)
		w.target.BytesOut += transfer.Bytes(use.Out)
		w.endSpan(Download, start, transfer.Bytes(use.Out))
	}
}

func (w *worker) drop(b int) {
	if w.blocks[b] != nil {
		w.launch.Blocks.Put(w.blocks[b])
		w.blocks[b] = nil
	}
}

func (w *worker) startSpan() time.Time {
	if !w.launch.Tracing {
		return time.Time{}
	}
	return time.Now()
}

// endSpan records a step, when tracing.
func (w *worker) endSpan(step Step, start time.Time, amount int64) {
	if w.launch.Tracing && amount > 0 {
		w.launch.addSpan(Span{Step: step, Target: w.index, Queue: 1, Start: start, End: time.Now(), Amount: amount})
	}
}
