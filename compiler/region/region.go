// Package region binds a kernel's symbolic accesses to one launch, and so finds
// the bytes that any slice of the launch may read, may write and must write.
//
// Whatever cannot be bounded is widened to the whole buffer: a Footprint's Read,
// Write and Atomics hold every byte touched, and MustWrite only bytes written.
package region

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// A Launch is one call of a kernel.
type Launch struct {
	Dims int
	// Global and Local are 1 in unused dimensions. Local is all ones if none was
	// given and the kernel cannot see it.
	Global, Local, Offset [3]int64
	// Args has an entry for each of the kernel's parameters.
	Args []Arg
	// Places has one too, or is nil if no arguments overlap. Footprints do not depend on it.
	Places []Place
	// ScanAll says that an index buffer is worth reading whatever its size, since the footprints
	// will serve many launches.
	ScanAll bool
}

// A Place says where an argument lies. Arguments that overlap have the same Buffer,
// which is the number of one of them, and each starts Offset bytes into it.
type Place struct {
	Buffer int
	Offset int64
}

// An Arg is what the analysis needs to know of an argument.
type Arg struct {
	// Data is the bytes of a value, or what Sampler returns. It may hold a buffer's
	// contents, but only if the launch cannot write them through any argument.
	Data []byte
	// Size is the bytes in a buffer, an image or local memory.
	Size int64
	// Image is an image's width, height, depth and bytes a pixel. The size of an
	// image array is the dimension after the last spatial one.
	Image [4]int64
}

// A Slice is a box of work-items, from Lo up to but without Hi, counted from the
// launch's offset.
type Slice struct{ Lo, Hi [3]int64 }

// Items returns the number of work-items.
func (s Slice) Items() int64 {
	n := int64(1)
	for d := range s.Lo {
		n = product(n, max(0, s.Hi[d]-s.Lo[d]))
	}
	return n
}

// Whole returns the slice of all the launch's work-items.
func (l *Launch) Whole() Slice { return Slice{Hi: l.Global} }

// Uneven reports whether the last work-groups are smaller than the others.
func (l *Launch) Uneven() bool {
	for d, global := range l.Global {
		if global%max(1, l.Local[d]) != 0 {
			return true
		}
	}
	return false
}

// uniform returns the value of a leaf that is the same for all work-items.
func (l *Launch) uniform(x *sym.Expr) (int64, bool) {
	switch x.Op {
	case sym.Arg:
		if data := l.Args[x.Index].Data; x.Value <= int64(len(data))-int64(x.Type.Bits+7)/8 {
			return x.Type.Read(data[x.Value:])
		}
	case sym.ImageSize:
		return max(1, l.Args[x.Index].Image[x.Value]), true
	case sym.GlobalSize:
		return l.Global[x.Index], true
	case sym.LocalSize:
		return max(1, l.Local[x.Index]), true
	case sym.GlobalOffset:
		return l.Offset[x.Index], true
	case sym.WorkDim:
		return int64(l.Dims), true
	}
	return 0, false
}

// Eval returns the value of an expression, if the launch's sizes and scalars settle it.
func (l *Launch) Eval(x *sym.Expr) (int64, bool) {
	if x.Uses&^sym.UsesLocalSize != 0 {
		return 0, false
	}
	return sym.NewPoint(int(x.ID)+1, l.uniform).Eval(x)
}

// A Footprint is what a slice does to one argument, in bytes from its start.
type Footprint struct {
	// Read and Write hold all that plain accesses may touch, and MustWrite bytes
	// that are certainly overwritten.
	Read, Write, MustWrite Set
	// Atomics are both read and written.
	Atomics []Atomic
	// Stores tells where the elements that make up Write begin and end.
	Stores []Store
	// Volatile is a volatile read, if there is one.
	Volatile *artifact.Access
}

// An Atomic is the bytes on which one atomic access may operate, Size at a time.
type Atomic struct {
	Access *artifact.Access
	Size   int64
	Bytes  Set
}

// A Store says that a write takes Size bytes at offsets that are congruent to
// Phase modulo Period; or, if Period is 0, at Phase.
type Store struct {
	Access              *artifact.Access
	Period, Phase, Size int64
}

// An Evaluator answers questions about one launch. It is not safe for concurrent use.
type Evaluator struct {
	kernel *artifact.Kernel
	launch *Launch
	exprs  int // above the ID of every expression of the kernel
	scans  scanner
	walker walker
	walks  []walk
	spare  []touch
	boxes  [][]box

	profile Profile
}

// New returns an Evaluator for a launch of k. The launch must not change while it is in use.
func New(k *artifact.Kernel, l *Launch) *Evaluator {
	exprs := countExprs(k)
	return &Evaluator{
		kernel: k, launch: l, exprs: exprs,
		scans:  scanner{kernel: k, launch: l},
		walker: walker{launch: l, memo: make([]memoEntry, exprs)},
	}
}

// countExprs relies on operands being numbered before what uses them.
func countExprs(k *artifact.Kernel) int {
	last := int32(-1)
	for i := range k.Accesses {
		a := &k.Accesses[i]
		last = max(last, a.Offset.ID, a.Size.ID, a.Guard.ID)
	}
	for i := range k.Blocks {
		last = max(last, k.Blocks[i].Guard.ID)
	}
	for _, e := range k.Edges {
		last = max(last, e.From.ID, e.To.ID)
	}
	return int(last) + 1
}

// Reset makes the Evaluator forget what it has read in buffers, so that the launch's
// arguments may show other contents, or none. It keeps all that it found without them.
func (e *Evaluator) Reset() { e.scans.found = nil }

// Footprints returns what a slice does to each argument, clipped to the argument's size.
func (e *Evaluator) Footprints(slice Slice) []Footprint {
	footprints := make([]Footprint, len(e.kernel.Params))
	reads, writes := e.lists()
	for _, t := range e.touches(slice, &e.scans, false) {
		t.exact = t.exact && overwrites(t.access)
		i := t.access.Param
		f := &footprints[i]
		switch t.access.Kind {
		case artifact.Read:
			reads[i] = append(reads[i], t.box)
			if t.access.Volatile {
				f.Volatile = t.access
			}
		case artifact.Write:
			writes[i] = append(writes[i], t.box)
			if n := len(f.Stores); n == 0 || f.Stores[n-1] != t.store {
				f.Stores = append(f.Stores, t.store)
			}
		default:
			t.limit(e.launch.Args[i].Size)
			t.coarsen(true)
			if n := len(f.Atomics); n > 0 && f.Atomics[n-1].Access == t.access {
				f.Atomics[n-1].Bytes = f.Atomics[n-1].Bytes.Union(t.set())
			} else {
				f.Atomics = append(f.Atomics, Atomic{t.access, t.store.Size, t.set()})
			}
		}
	}
	for i := range footprints {
		f := &footprints[i]
		for _, b := range prepare(reads[i], e.launch.Args[i].Size) {
			f.Read = f.Read.Union(b.set())
		}
		f.Write, f.MustWrite = written(writes[i], e.launch.Args[i].Size, slice != e.launch.Whole())
	}
	return footprints
}

// written lists the bytes that the writes to one buffer may and must touch. shared says that other slices write it too.
func written(boxes []box, size int64, shared bool) (may, must Set) {
	boxes = confine(boxes, size)
	if shared {
		may, must, ok := interleaved(boxes)
		if ok {
			return may, must
		}
	}
	for i := range boxes {
		boxes[i].coarsen(false)
	}
	return list(boxes)
}

// list returns the bytes of some boxes, and those of the exact ones.
func list(boxes []box) (all, exact Set) {
	for _, b := range boxes {
		set := b.set()
		all = all.Union(set)
		if b.exact {
			exact = exact.Union(set)
		}
	}
	return all, exact
}

// lists returns two empty lists of boxes for each argument, valid until the next call.
func (e *Evaluator) lists() (a, b [][]box) {
	n := len(e.kernel.Params)
	if e.boxes == nil {
		e.boxes = make([][]box, 2*n)
	}
	for i := range e.boxes {
		e.boxes[i] = e.boxes[i][:0]
	}
	return e.boxes[:n], e.boxes[n:]
}

func overwrites(a *artifact.Access) bool { return a.Kind == artifact.Write && !a.Padded }

// prepare readies the boxes of one buffer for listing.
func prepare(boxes []box, size int64) []box {
	boxes = confine(boxes, size)
	for i := range boxes {
		boxes[i].coarsen(false)
	}
	return boxes
}

// confine fuses the boxes of one buffer, and clips them to it.
func confine(boxes []box, size int64) []box {
	boxes = fuse(boxes)
	for i := range boxes {
		boxes[i].limit(size)
	}
	return boxes
}
