package plan

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/merge"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// overlap returns the bytes that are in any of the sets, and those in several. It joins
// neighbours first, since their runs of bytes tend to become one.
func overlap(n int, set func(i int) region.Set) (some, several region.Set) {
	switch n {
	case 0:
		return nil, nil
	case 1:
		return set(0), nil
	}
	half := n / 2
	first, inFirst := overlap(half, set)
	rest, inRest := overlap(n-half, func(i int) region.Set { return set(half + i) })
	return first.Union(rest), inFirst.Union(inRest).Union(first.Intersect(rest))
}

// shareBuffers fills in a plan's Buffers, and the sets of each use, from its pieces' slices.
// The error is an *Obstacle.
func (r *Request) shareBuffers(p *Plan) error {
	touches := make([][]touch, len(p.Pieces))
	for i := range p.Pieces {
		p.Pieces[i].Uses = make([]Use, len(r.Buffers))
		if r.WholeBuffers {
			touches[i] = r.wholeTouches()
			continue
		}
		var agree bool
		touches[i], agree = r.touches(p.Pieces[i].Slice)
		if !agree && len(p.Pieces) > 1 {
			return &Obstacle{Reason: "the kernel's variants write different bytes for the same work-groups"}
		}
	}
	p.Buffers = make([]Sharing, len(r.Buffers))
	ofBuffer := make([]*touch, len(p.Pieces))
	for b := range r.Buffers {
		for i := range ofBuffer {
			ofBuffer[i] = &touches[i][b]
		}
		var err error
		p.Buffers[b], err = r.share(b, p.Pieces, ofBuffer)
		if err != nil {
			return err
		}
	}
	return nil
}

// share finds the strategy for buffer b, and each piece's sets.
//
// The kernel is race-free, so no piece truly reads what another writes; but the
// regions are only bounds, and where they overlap nothing may reach the host's
// memory while a piece could still be reading it. Bytes that go back without
// being certainly written go up first, so they return as they were.
//
//	piece 0 writes 0-8,  reads 0-8     piece 1 writes 8-16, reads 8-16    Direct
//	piece 0 writes 0-8,  reads 0-16    piece 1 writes 8-16, reads 0-16    Deferred
//	piece 0 may write 0-16             piece 1 may write 0-16             Merge
func (r *Request) share(b int, pieces []Piece, touches []*touch) (Sharing, error) {
	s := Sharing{Buffer: r.Buffers[b]}
	for _, m := range s.Members {
		s.Constant = s.Constant || r.Kernel.Params[m.Param].Kind == artifact.Constant
	}
	use := func(i int) *Use { return &pieces[i].Uses[b] }
	for i, t := range touches {
		use(i).Down = t.Write.Union(t.atomic)
		use(i).Up = t.Read.Union(t.atomic).Union(t.Write.Subtract(t.MustWrite))
	}
	n := len(pieces)
	written, contested := overlap(n, func(i int) region.Set { return use(i).Down })
	if len(written) == 0 {
		if slices.ContainsFunc(touches, func(t *touch) bool { return len(t.Read) > 0 }) {
			s.Strategy = Read
		}
		return s, nil
	}
	_, common := overlap(n, func(i int) region.Set { return use(i).Up.Union(use(i).Down) })
	if !common.Overlaps(written) {
		s.Strategy = Direct
		return s, nil
	}

	for i, t := range touches {
		if t.Volatile != nil && t.volatile.Overlaps(written.Subtract(use(i).Down).Union(contested)) {
			return s, r.obstacle(t.Volatile, "a volatile read of %s may see what other work-groups write")
		}
	}
	partial, err := r.partials(&s, touches, common)
	if err != nil {
		return s, err
	}
	var stores []region.Store
	for i, t := range touches {
		u := use(i)
		for _, op := range s.Operators {
			u.Partial = u.Partial.Union(t.atomic.Intersect(op.Bytes))
		}
		u.Up = u.Up.Subtract(partial)
		u.Down = u.Down.Subtract(partial)
		stores = append(stores, t.Stores...)
	}
	s.Contested = contested.Subtract(partial)
	switch {
	case len(s.Contested) > 0:
		s.Strategy = Merge
		s.Elements = merge.NewElements(stores)
		// A merge tells a write by its difference from the original.
		for i := range pieces {
			use(i).Up = use(i).Up.Union(use(i).Down.Intersect(s.Contested))
		}
	case len(partial) > 0:
		s.Strategy = Partials
	default:
		s.Strategy = Deferred
	}
	return s, nil
}

// partials sets the operators for atomics on bytes that several pieces touch, and
// returns those bytes. Each such byte must have one operator, and no plain access.
func (r *Request) partials(s *Sharing, touches []*touch, common region.Set) (all region.Set, err error) {
	var witnesses []*artifact.Access // one for each operator
	for _, t := range touches {
		for _, a := range t.Atomics {
			shared := a.Bytes.Intersect(common)
			if len(shared) == 0 {
				continue
			}
			op := merge.Operator{Combiner: a.Access.Combiner, Size: a.Size}
			op.Signed = a.Access.Signed && (op.Combiner == artifact.Min || op.Combiner == artifact.Max)
			if op.Combiner == artifact.NoCombiner || op.Size != 4 && op.Size != 8 {
				return nil, r.obstacle(a.Access, "work-groups share an atomic on %s whose result or order matters")
			}
			i := slices.IndexFunc(s.Operators, func(o merge.Partials) bool { return o.Operator == op })
			if i < 0 {
				i = len(s.Operators)
				s.Operators = append(s.Operators, merge.Partials{Operator: op})
				witnesses = append(witnesses, a.Access)
			}
			s.Operators[i].Bytes = s.Operators[i].Bytes.Union(shared)
		}
	}
	for i := range s.Operators {
		op := &s.Operators[i]
		if op.Bytes.Overlaps(all) {
			return nil, r.obstacle(witnesses[i], "work-groups apply different atomic operators to the same part of %s")
		}
		if slices.ContainsFunc(touches, func(t *touch) bool { return op.Bytes.Overlaps(t.Read) || op.Bytes.Overlaps(t.Write) }) {
			return nil, r.obstacle(witnesses[i], "work-groups share an atomic on a part of %s that is also read or written plainly")
		}
		all = all.Union(op.Bytes)
		// A ragged end of the buffer is no element.
		op.Bytes = narrow(op.Bytes.Shift(-s.Anchor), op.Size).Shift(s.Anchor)
	}
	return all, nil
}

func (r *Request) obstacle(at *artifact.Access, format string) error {
	return &Obstacle{Reason: fmt.Sprintf("%s: "+format, at.Pos, r.Kernel.Params[at.Param].Name), Access: at}
}

// windowAlign is the alignment of a cl_mem that kernels may count on: a long16's.
const windowAlign = 128

// smallConstant is the constant memory that every device has.
const smallConstant = 64 << 10

// placeWindow sets a use's window from its sets.
func (r *Request) placeWindow(s *Sharing, u *Use) {
	// Constant memory can have a narrow address space, where a pointer before
	// the window need not survive.
	whole := s.PixelSize != 0 || s.Constant && s.Size <= smallConstant
	for _, m := range s.Members {
		param := &r.Kernel.Params[m.Param]
		whole = whole || param.Whole || param.Declared && r.DistrustPragmas
	}
	touched := u.Up.Union(u.Down).Union(u.Partial)
	switch {
	case whole:
		u.Window = region.Span{End: s.Size}
	case len(touched) == 0:
		u.Window = region.Span{End: 1}
	default:
		u.Window = touched.Hull()
	}
	u.Window.Start -= mod(u.Window.Start-s.Anchor, windowAlign)
}

// copies covers a set with copies of at most limit bytes, unless they need no staging.
func (s *Sharing) copies(set region.Set, limit int64) []transfer.Copy {
	if s.Pinned && s.Strategy < Deferred && s.PixelSize == 0 {
		copies := transfer.Unstaged(set)
		if copies != nil {
			return copies
		}
	}
	return transfer.Copies(set, limit, s.PixelSize == 0)
}
