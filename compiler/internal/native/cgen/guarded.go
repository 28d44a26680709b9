package cgen

// Guarded atomics. One work-item at a time, a test of data is often mispredicted, which costs more
// than an update of a tally does. So "if (c) atomic_min(p, x)" updates either way: where c fails,
// it applies the operation's identity to the tally's first element.

import (
	"fmt"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// maxGuardedWork is how many operations are done in vain, rather than risk a branch.
const maxGuardedWork = 8

// guardedAtomic returns the only statement of an If before its Jump, if that updates a tally, and otherwise nil.
func (p *printer) guardedAtomic(s *ir.Stmt) *ir.Stmt {
	if p.native.Scalar == nil || len(s.Body) != 2 || s.Body[0].Kind != ir.Atomic || !reachesTally(p.tallies, s.Body[0].Access) {
		return nil
	}
	atomic, block := s.Body[0], s.Parent
	hasElse := len(block.Body) != 2 || block.Body[0] != s || block.Body[1].Target != block
	work := p.work(p.before[slot{s, 0}]) + p.inlineWork([]*ir.Value{p.Routes[atomic].Base, atomic.Args[1]})
	if hasElse || s.Body[1].Target != block || len(block.Results) > 0 || work > maxGuardedWork {
		return nil
	}
	return atomic
}

// updateEitherWay prints an If that has a guardedAtomic.
func (p *printer) updateEitherWay(s, atomic *ir.Stmt) {
	t, _ := p.asTally(atomic)
	identity, _ := t.identity()
	p.line("u64 wanted_%d = all_or_none(%s);", s.Seq, p.scalar(s.Args[0]))
	p.open("if (tally || wanted_%d) {", s.Seq)
	p.headers["atomic.h"] = true
	p.compute(slot{s, 0})
	address := p.checked(atomic, fmt.Sprintf("(%s & wanted_%d)", p.scalar(p.Routes[atomic].Base), s.Seq))
	operand := fmt.Sprintf("(%s)(((%s ^ %#xu) & wanted_%d) ^ %#[3]xu)", t.element, p.scalar(atomic.Args[1]), identity, s.Seq)
	p.line("atomic_%s_%s(%s, %s, %s);", t.operation, t.element, p.ownership(atomic.Access), address, operand)
	p.close()
}
