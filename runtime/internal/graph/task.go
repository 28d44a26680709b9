package graph

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/compiler/region"
)

// Access is what the host does with some memory.
type Access int

// The kinds of access. Write reads too, and Overwrite does not.
const (
	Read Access = iota + 1
	Write
	Overwrite
)

// A Use is Size bytes at Data that the host needs, as the user has described them.
type Use struct {
	Data          unsafe.Pointer
	Size, Element int
	Access        Access
	// If Tiled, only the first Width of every Pitch elements count.
	Tiled        bool
	Width, Pitch int
}

func (u *Use) check() error {
	switch {
	case u.Access < Read || u.Access > Overwrite:
		return errors.New("its access is none of Read, Write and Overwrite")
	case u.Tiled && (u.Width < 0 || u.Pitch < max(u.Width, 1)):
		return fmt.Errorf("rows of %d cannot lie %d apart", u.Width, u.Pitch)
	}
	return checkMemory(u.Data, int64(u.Size))
}

func (u *Use) bytes() []byte { return unsafe.Slice((*byte)(u.Data), u.Size) }

// set returns the use's bytes, which start at an offset.
func (u *Use) set(offset int64) region.Set {
	end, count := offset+int64(u.Size), u.Size/u.Element
	if !u.Tiled || u.Width == u.Pitch {
		return region.Set{{Start: offset, End: end}}
	}
	width, pitch := int64(min(u.Width, count)*u.Element), int64(min(u.Pitch, count)*u.Element)
	var rows []region.Span
	for at := offset; at < end; at += pitch {
		rows = append(rows, region.Span{Start: at, End: min(at+width, end)})
	}
	return region.NewSet(rows...)
}

// A hostUse is bytes of a buffer that the host needs.
type hostUse struct {
	buffer *Buffer
	set    region.Set
	// read says that it needs their contents, and write that it replaces them.
	read, write bool
}

// resolve checks the user's uses, and sorts them into managed and ordinary memory.
func (g *Graph) resolve(uses []Use, acquiring bool) (managed []hostUse, ordinary []touch, err error) {
	managed = make([]hostUse, 0, len(uses))
	for i := range uses {
		u, view := &uses[i], View{}
		err = u.check()
		if err == nil && u.Size > 0 {
			view, err = g.Find(u.bytes())
		}
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("use %d: %w", i+1, err)
		case u.Size == 0:
		case view.Buffer == nil:
			ordinary = append(ordinary, touch{view.Host, u.Access != Read, u.Access == Overwrite && !u.Tiled})
		case acquiring && u.Access != Read && view.Buffer.home != nil:
			return nil, nil, fmt.Errorf("use %d: an adopted buffer cannot be acquired for writing; write it with OpenCL, or in a task", i+1)
		default:
			managed = append(managed, hostUse{view.Buffer, u.set(view.Offset), u.Access != Overwrite, u.Access != Read})
		}
	}
	return managed, ordinary, nil
}

// Acquire returns once the caller may use some memory.
func (g *Graph) Acquire(uses []Use) error {
	managed, ordinary, err := g.resolve(uses, true)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(managed, func(u hostUse) bool { return u.write }) {
		// The devices' copies are given up only once the host has its own.
		fetched := append(make([]hostUse, 0, 8), managed...)
		for i := range fetched {
			fetched[i].write = false
		}
		err = g.acquire(fetched, ordinary)
		if err != nil || g.grant(managed) {
			return err
		}
	}
	return g.acquire(managed, ordinary)
}

func (g *Graph) acquire(managed []hostUse, ordinary []touch) error {
	g.Lock()
	op := g.task(nil, managed, ordinary, &acquisition)
	g.Unlock()
	return Lost(g.Wait(op))
}

var acquisition = Order{Attended: true}

// grant does what acquire would, if the host has the bytes already and nothing is in the
// way. It reports whether that was so, and otherwise changes nothing. A device may be idle
// until the caller's next launch, so this is worth a path of its own.
func (g *Graph) grant(uses []hostUse) bool {
	g.Lock()
	defer g.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	written := make([]*part, 0, 8)
	for _, u := range uses {
		p := u.buffer.part(u.set)
		if !p.isReadyOnHost(u.read, u.write) {
			return false
		}
		if u.write {
			written = append(written, p)
		}
	}
	for _, p := range written {
		p.wrote(host)
	}
	return true
}

// isReadyOnHost reports whether the host may read or write a part, which may be nil, without any operation.
func (p *part) isReadyOnHost(read, write bool) bool {
	if p == nil {
		return true
	}
	stale := read && len(p.missing(host)) > 0
	return !stale && p.buffer.home == nil && !p.buffer.damaged() && !p.isHeldUp(host, write)
}

// Go submits a task of the user's.
func (g *Graph) Go(task func() error, uses []Use, order Order) *Op {
	order.Unheld = true
	if task == nil {
		return g.refuse(errors.New("the task is nil"), &order)
	}
	managed, ordinary, err := g.resolve(uses, false)
	if err != nil {
		return g.refuse(err, &order)
	}
	g.Lock()
	op := g.task(&hostWork{taskStep, recovering(task)}, managed, ordinary, &order)
	g.Unlock()
	g.Throttle()
	return op
}

// recovering makes a task's panic its error, since no caller could recover it.
func recovering(task func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the task panicked: %v\n%s", cause, debug.Stack())
			}
		}()
		return task()
	}
}

// OnHost submits a launch that run carries out on the host's memory, once all of each view
// is there. Run may be nil. The caller must hold the Lock.
func (g *Graph) OnHost(run func() error, views []View, order *Order) *Op {
	var managed []hostUse
	for _, v := range views {
		if v.Buffer != nil {
			managed = append(managed, hostUse{v.Buffer, region.Set{v.span()}, true, v.Written})
		}
	}
	return g.task(&hostWork{run: run}, managed, appendTouches(nil, views), order)
}

// hostWork is what a task does. It is traced if it has a step.
type hostWork struct {
	step step
	run  func() error
}

// task submits work for the host, and returns its event. Without work, the end of that
// gives the bytes to the caller, who must wait for it if it has any uses.
func (g *Graph) task(work *hostWork, uses []hostUse, ordinary []touch, order *Order) *Op {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.begin(order)
	defer s.reset()
	for _, u := range uses {
		if u.write {
			s.use(u.buffer, u.set)
		} else {
			s.use(u.buffer, nil)
		}
	}
	for _, t := range ordinary {
		s.touch(t)
	}
	s.attended = work == nil
	g.enter()
	parts := make([]*part, 0, 8)
	for i, u := range uses {
		parts = append(parts, u.buffer.part(u.set))
		if u.read {
			g.fetch(parts[i], host)
		}
	}
	op := g.newOp(nil, "")
	s.work(op)
	if work != nil {
		op.name = string(work.step)
		op.step = work.step
		op.task = work.run
	}
	if op.step == taskStep {
		g.tasks++
	}
	for i, u := range uses {
		if u.read {
			op.reads(parts[i], host)
		}
		if u.write {
			op.writes(parts[i], host)
		}
	}
	simple := s.isSimple()
	if simple {
		s.conclude(op)
		op.driven = work == nil
	}
	g.submit(op)
	for i, u := range uses {
		if u.write {
			parts[i].wrote(host)
		}
	}
	if simple {
		return op
	}
	for i, u := range uses {
		if u.write {
			g.deliver(parts[i])
		}
	}
	return g.leave()
}
