package graph

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A fill writes nothing when it is submitted, since nobody knows yet who will want the
// bytes. The buffer keeps its pattern, and each memory that needs them makes them itself.

// A pattern is what some bytes of a buffer have been filled with.
type pattern struct {
	// bytes has the value of the byte at each address, modulo its length. Windows keep
	// addresses modulo windowAlign, so it holds for their offsets too.
	bytes []byte
	// set has the bytes that nothing has written since.
	set ledger
	// conditions are those of the fill's submission.
	conditions []*Op
}

// maxPatterns bounds those of one buffer, each of which every write has to look at.
const maxPatterns = 16

func (f *pattern) isPending() bool { return slices.ContainsFunc(f.conditions, (*Op).isOpen) }

// Fill submits the repetition of a value over some memory.
func (g *Graph) Fill(target Rect, value []byte, order Order) *Op {
	order.Unheld, order.reportedOnce = true, true
	to, err := g.findBox(target)
	if err == nil {
		err = to.checkPattern(int64(len(value)))
	}
	if err != nil {
		return g.refuse(fmt.Errorf("the memory to fill: %w", err), &order)
	}
	if to.width == 0 {
		return g.Marker(order)
	}
	to.markWritten()
	set := mappingOf(&to, &to).set(targetSide)
	g.Lock()
	g.mu.Lock()
	op := g.submitFill(&to.View, set, byAddress(value, address.Of(to.Host)), &order)
	g.mu.Unlock()
	g.Unlock()
	g.Throttle()
	return op
}

func (b *box) checkPattern(size int64) error {
	switch {
	case size == 0 || windowAlign%size != 0:
		return fmt.Errorf("its pattern must have 1, 2, 4, 8, 16, 32, 64 or 128 bytes, and not %d", size)
	case b.width%size != 0 || b.height > 1 && b.rowPitch%size != 0 || b.depth > 1 && b.slicePitch%size != 0:
		return fmt.Errorf("its width and pitches must be multiples of the pattern's %d bytes", size)
	}
	return nil
}

// byAddress returns a pattern's bytes, as few as can be, for a value that is repeated from an address on.
func byAddress(value []byte, start uintptr) []byte {
	for len(value) > 1 && bytes.Equal(value[:len(value)/2], value[len(value)/2:]) {
		value = value[:len(value)/2]
	}
	first := len(value) - int(start%uintptr(len(value)))
	return slices.Concat(value[first:], value[:first])
}

func (g *Graph) submitFill(to *View, set region.Set, value []byte, order *Order) *Op {
	s := g.begin(order)
	defer s.reset()
	g.place(to)
	g.enter()
	b := to.Buffer
	p := b.part(set.Shift(to.Offset))
	// The event keeps its place among the jobs that conflict with it, but nothing has to wait for it.
	op := g.newOp(nil, "")
	s.work(op)
	for at := range b.valid {
		access{region: p, at: at, write: true}.follow(op)
	}
	simple := s.isSimple()
	if simple {
		s.conclude(op)
		op.driven = true
	}
	g.submit(op)
	g.keepPattern(p, value)
	noteFill(b, p.set)
	if simple {
		return op
	}
	g.deliver(p)
	return g.leave()
}

// patternOf returns the value that a copy repeats from its target's start on, if all of its
// source has one pattern and its runs keep in step with that; and otherwise nil.
func patternOf(from *View, runs mapping) []byte {
	b := from.Buffer
	if b == nil || b.home != nil || len(b.patterns) == 0 {
		return nil
	}
	source := runs.set(sourceSide).Shift(from.Offset)
	for _, f := range b.patterns {
		size := int64(len(f.bytes))
		outOfStep := slices.ContainsFunc(runs, func(r run) bool { return (r.to-r.from)%size != 0 })
		if len(f.conditions) == 0 && !outOfStep && len(f.set.missing(source)) == 0 {
			first := address.Of(from.Host) % uintptr(size)
			return slices.Concat(f.bytes[first:], f.bytes[:first])
		}
	}
	return nil
}

// keepPattern notes that a part's bytes are in no memory, and have a pattern's values.
func (g *Graph) keepPattern(p *part, value []byte) {
	b, conditions := p.buffer, g.submission.conditions
	p.changed()
	b.dropPatterns(p.set)
	for at := range b.valid {
		p.invalidate(b.valid[at].common(p.set), at)
	}
	for _, other := range p.near {
		other.sole, other.copied = nowhere, nil
	}
	i := slices.IndexFunc(b.patterns, func(f *pattern) bool {
		return bytes.Equal(f.bytes, value) && len(f.conditions)+len(conditions) == 0
	})
	if i < 0 {
		i = len(b.patterns)
		b.patterns = append(b.patterns, &pattern{bytes: value, conditions: slices.Clone(conditions)})
	}
	b.patterns[i].set.add(p.set)
	if len(b.patterns) > maxPatterns {
		unwritten := b.patterns[0].set.common(region.Set{b.all()})
		for at := range b.valid {
			unwritten = b.valid[at].missing(unwritten)
		}
		g.fetch(b.part(unwritten), host)
		b.patterns = slices.Delete(b.patterns, 0, 1)
	}
}

// dropPatterns forgets those of some bytes, which have been written or are valid somewhere.
func (b *Buffer) dropPatterns(set region.Set) {
	b.patterns = slices.DeleteFunc(b.patterns, func(f *pattern) bool {
		f.set.remove(f.set.common(set))
		return f.set.isEmpty()
	})
}

// withGaps joins the runs of a set that has many. One long fill beats many short ones, and
// after one column of a matrix the next is likely to be wanted.
func withGaps(set region.Set) region.Set {
	const manyRuns, smallGap = 64, 64 << 10
	if len(set) < manyRuns {
		return set
	}
	return set.Coalesce(smallGap)
}

// withHeldGaps is withGaps for the stretches of which a memory holds every byte. Looking into
// the others would take as long as they have runs, and each column that is copied adds some.
func (b *Buffer) withHeldGaps(set region.Set, at int) region.Set {
	var held region.Set
	for _, span := range withGaps(set) {
		if all, _ := b.valid[at].compare(span); all {
			held = append(held, span)
		}
	}
	return set.Union(held)
}

// withoutPatterns returns the bytes of a set that no pattern gives.
func (b *Buffer) withoutPatterns(set region.Set) region.Set {
	for _, f := range b.patterns {
		set = f.set.missing(set)
	}
	return set
}

// fillIn has a memory make those of its missing bytes that patterns give.
func (g *Graph) fillIn(b *Buffer, missing region.Set, at int) {
	if !g.awaitsUser() { // or the gaps could tie other bytes to a task
		missing = b.valid[at].missing(withGaps(missing))
	}
	for _, f := range b.patterns {
		for w, set := range b.byWindow(f.set.common(missing), at) {
			p := b.part(set)
			b.copied(p, set, at)
			op := g.newFill(p, w, f.bytes)
			for _, condition := range f.conditions {
				op.need(condition)
			}
			if b.transient && g.submission.job != nil {
				op.profile = g.submission.job.profile
			}
			op.writes(p, at)
			op.copy = g.free.copies.take()
			op.copy.booking = booking{p, nowhere, at}
			g.submit(op)
		}
	}
}

// newFill returns the operation that writes a pattern to a part, in a window or on the host.
func (g *Graph) newFill(p *part, w *window, value []byte) *Op {
	strides, memory := p.strides(), p.buffer.Host
	if w != nil {
		op := g.newOp(w.device, fillStep)
		op.name = string(fillStep)
		op.amount = p.set.Bytes()
		op.command = &windowFill{strides, w, value}
		return op
	}
	return g.hostOp(fillStep, p.set.Bytes(), func() error {
		g.inParallel(strides, func(s stride) {
			for row := range s.to.Count {
				device.FillBytes(memory[s.to.Offset+row*s.to.Pitch:][:s.to.Width], value)
			}
		})
		return nil
	})
}

// A windowFill writes a pattern to a window.
type windowFill struct {
	strides []stride
	window  *window
	value   []byte
}

func (c *windowFill) run(chain *opencl.Chain, _ *stream) error {
	for _, s := range c.strides {
		err := c.fillRows(chain, c.window.rows(s.to))
		if err != nil {
			return err
		}
	}
	return nil
}

// fillRows fills the first few rows, and then doubles what it has by copying: OpenCL fills no rectangles.
func (c *windowFill) fillRows(chain *opencl.Chain, r opencl.Rows) (err error) {
	const fewRows = 4
	backend, memory := c.window.device.handle.Backend, &c.window.memory
	for done := int64(0); done < r.Count && err == nil; {
		source, target := r, r
		target.Offset += done * r.Pitch
		if done < fewRows || r.Pitch%int64(len(c.value)) != 0 {
			err = backend.Fill(chain, memory, region.Span{Start: target.Offset, End: target.Offset + r.Width}, c.value)
			done++
			continue
		}
		target.Count = min(done, r.Count-done)
		source.Count = target.Count
		err = backend.CopyBuffer(chain, memory, source, memory, target)
		done += target.Count
	}
	return err
}
