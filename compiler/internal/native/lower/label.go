package lower

// Switch and goto, made structured. Cases and labels are marks. A work-item that
// jumps to a mark holds its number in the cell "seeking", passes over every statement
// that does not contain it, and clears the cell on arrival:
//
//	goto end; a(); end: b();    is    seeking = end; if (!seeking) a(); seeking = 0; b();
//
// The statements from a label to the last goto that leads back to it are a loop. It takes in
// no more than that, so that work-items which leave it early do not run ahead to a barrier.

import (
	"cmp"
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// A labelled block is the innermost that holds a label and all its gotos.
type labelled struct {
	block    *types.Block
	restarts map[*types.Label]*target // go to the first statement of each label's loop
	next     *target                  // goes past the statements being lowered
	end      int                      // the token after those
}

func (l *lowering) markNumber(mark types.Stmt) *ir.Value {
	return l.Int(ir.I32, int64(mark.Range().Start)+1)
}

func owns(b *types.Block, mark types.Stmt) bool {
	label, ok := mark.(*types.Label)
	return ok && !slices.ContainsFunc(label.Gotos, func(g *types.Goto) bool { return g.Start < b.Start || g.Start >= b.End })
}

// marksIn returns the marks in s that are reached from outside it.
func (l *lowering) marksIn(s types.Stmt) []types.Stmt {
	marks, known := l.marks[s]
	if known {
		return marks
	}
	switch s := s.(type) {
	case *types.Case:
		marks = append(marks, s)
	case *types.Label:
		if len(s.Gotos) > 0 {
			marks = append(marks, s)
		}
	case *types.Block:
		marks = slices.DeleteFunc(l.marksOfList(s.List), func(mark types.Stmt) bool { return owns(s, mark) })
	case *types.If:
		marks = slices.Concat(l.marksIn(s.Then), l.marksIn(s.Else))
	case *types.Loop:
		marks = l.marksIn(s.Body)
	case *types.Switch:
		marks = slices.DeleteFunc(slices.Clone(l.marksIn(s.Body)), func(mark types.Stmt) bool {
			_, isCase := mark.(*types.Case)
			return isCase
		})
	}
	l.marks[s] = marks
	return marks
}

func (l *lowering) marksOfList(list []types.Stmt) (marks []types.Stmt) {
	for _, s := range list {
		marks = append(marks, l.marksIn(s)...)
	}
	return marks
}

func (l *lowering) running() *ir.Value { return l.OpInt(ir.Eq, l.env[l.seeking], 0) }

func (l *lowering) stopSeeking() { l.set(l.seeking, l.Int(ir.I32, 0)) }

// seeks returns whether the mark being sought is in s.
func (l *lowering) seeks(s types.Stmt) *ir.Value {
	found := l.Bool(false)
	for _, mark := range l.marksIn(s) {
		found = l.Op(ir.Or, found, l.Op(ir.Eq, l.env[l.seeking], l.markNumber(mark)))
	}
	return found
}

func (l *lowering) whenRunning(body func()) {
	l.branch(l.running(), func() {
		l.stopSeeking()
		body()
	}, nothing)
}

// unlessSeeking returns the condition of s, or for a work-item that seeks a mark, whether that is in inner.
func (l *lowering) unlessSeeking(s types.Stmt, cond func() *ir.Value, inner types.Stmt) *ir.Value {
	if len(l.marksIn(s)) == 0 {
		return cond()
	}
	evaluate := func() []*ir.Value {
		l.stopSeeking()
		return []*ir.Value{cond()}
	}
	return l.choose(l.running(), []ir.Type{ir.Bool}, evaluate, func() []*ir.Value { return []*ir.Value{l.seeks(inner)} })[0]
}

func (l *lowering) switchStmt(s *types.Switch) {
	l.declareAll(s.Body)
	l.block(func(exit *target) {
		l.frame.breaks[s] = exit
		l.whenRunning(func() { l.set(l.seeking, l.chosenCase(s)) })
		l.stmt(s.Body)
	})
	l.stopSeeking()
}

// chosenCase returns the number of the case that a switch goes to, or one that no mark has.
func (l *lowering) chosenCase(s *types.Switch) *ir.Value {
	tag := l.scalar(s.Tag)
	l.conditions[s.Tag] = append(l.conditions[s.Tag], tag)
	chosen := l.Int(ir.I32, -1)
	if i := slices.IndexFunc(s.Cases, func(c *types.Case) bool { return c.Default }); i >= 0 {
		chosen = l.markNumber(s.Cases[i])
	}
	for _, c := range s.Cases {
		matches := l.OpInt(ir.Eq, tag, c.Lo)
		if c.Hi != c.Lo {
			matches = l.OpInt(ir.LeU, l.OpInt(ir.Sub, tag, c.Lo), c.Hi-c.Lo)
		}
		if !c.Default {
			chosen = l.Op(ir.Select, matches, l.markNumber(c), chosen)
		}
	}
	return chosen
}

func (l *lowering) goTo(s *types.Goto) {
	region := l.frame.regions[s.Label]
	if region == nil {
		l.refuse("a goto leads out of an expression's header")
	}
	l.set(l.seeking, l.markNumber(s.Label))
	if s.Label.Start >= region.end {
		l.jump(region.next)
	} else {
		l.jump(region.restarts[s.Label])
	}
}

// declareAll brings the variables of a block into scope at once, since a jump may pass their declarations.
func (l *lowering) declareAll(b *types.Block) {
	types.Inspect(b, func(n types.Node) bool {
		if decl, ok := n.(*types.Decl); ok {
			l.declareIfNew(decl.Var)
		}
		return true
	})
}

// list lowers the statements of a block.
func (l *lowering) list(b *types.Block) {
	marks := l.marksOfList(b.List)
	if len(marks) == 0 {
		l.whenRunning(func() {
			for _, s := range b.List {
				l.stmt(s)
			}
		})
		return
	}
	l.declareAll(b)
	region := &labelled{block: b, restarts: map[*types.Label]*target{}}
	var cycles []cycle
	for _, mark := range marks {
		if owns(b, mark) {
			label := mark.(*types.Label)
			l.frame.regions[label] = region
			if c := l.cycleOf(b, label); c.from < c.to {
				cycles = append(cycles, c)
			}
		}
	}
	slices.SortFunc(cycles, func(a, b cycle) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	l.withCycles(region, 0, len(b.List), cycles)
	if len(l.marksIn(b)) == 0 {
		l.stopSeeking()
	}
}

// A cycle is the statements List[from:to] of a block, which gotos to a label repeat.
type cycle struct {
	label    *types.Label
	from, to int
}

func (l *lowering) cycleOf(b *types.Block, label *types.Label) cycle {
	c := cycle{label: label}
	c.from = slices.IndexFunc(b.List, func(s types.Stmt) bool { return slices.Contains(l.marksIn(s), types.Stmt(label)) })
	last := slices.MaxFunc(label.Gotos, func(a, b *types.Goto) int { return a.Start - b.Start })
	c.to = c.from
	for c.to < len(b.List) && b.List[c.to].Range().Start <= last.Start {
		c.to++
	}
	return c
}

// withCycles lowers List[from:to], which holds cycles in the order of their starts, the longest
// first. A cycle that lies in another is an inner loop, and those that only overlap share one.
func (l *lowering) withCycles(region *labelled, from, to int, cycles []cycle) {
	for len(cycles) > 0 {
		outer := cycles[0]
		labels := []*types.Label{outer.label}
		var inner []cycle
		for cycles = cycles[1:]; len(cycles) > 0 && cycles[0].from < outer.to; cycles = cycles[1:] {
			if c := cycles[0]; c.to > outer.to {
				outer.to = c.to
				labels = append(labels, c.label)
			} else {
				inner = append(inner, c)
			}
		}
		l.markedList(region, from, outer.from)
		l.block(func(exit *target) {
			l.repeat(outer.label, ir.Source{}, func() {
				l.block(func(restart *target) {
					for _, label := range labels {
						region.restarts[label] = restart
					}
					l.withCycles(region, outer.from, outer.to, inner)
					l.jump(exit)
				})
			})
		})
		from = outer.to
	}
	l.markedList(region, from, to)
}

// markedList lowers, in turn, each statement of List[from:to] that has marks and each run of statements that have none.
func (l *lowering) markedList(region *labelled, from, to int) {
	list := region.block.List[from:to]
	for len(list) > 0 && !l.dead {
		n := slices.IndexFunc(list, func(s types.Stmt) bool { return len(l.marksIn(s)) > 0 })
		if n < 0 {
			n = len(list)
		}
		item := list[:max(n, 1)]
		list = list[len(item):]
		region.end = item[len(item)-1].Range().End
		if following := region.block.List[to-len(list):]; n > 0 && len(following) > 0 {
			region.end = min(region.end, following[0].Range().Start)
		}
		l.block(func(next *target) {
			region.next = next
			l.markedItem(item)
		})
	}
}

func (l *lowering) markedItem(item []types.Stmt) {
	first := item[0]
	if len(l.marksIn(first)) == 0 {
		l.whenRunning(func() {
			for _, s := range item {
				l.stmt(s)
			}
		})
		return
	}
	switch first.(type) {
	case *types.Label, *types.Case:
		l.set(l.seeking, l.Op(ir.Select, l.seeks(first), l.Int(ir.I32, 0), l.env[l.seeking]))
	default:
		l.branch(l.Op(ir.Or, l.running(), l.seeks(first)), func() { l.stmt(first) }, nothing)
	}
}
