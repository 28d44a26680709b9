package cgen

// The census counts what the C will do, for the model. The source's counts cannot tell:
// table[i] is a gather, a vector load or one scalar load for the whole gang, and these
// differ by tens of times. How often each loop and arm runs is left to the launch.

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

type census struct {
	*Plan
	// computed has the values of each slot, those that are written into others included.
	computed map[slot][]*ir.Value
	// shared is what one vector pays of the work that is done once for the gang.
	shared  float64
	tallies []tally
	// arms is how many lie around the statement that is being counted.
	arms int
}

// maxArms keeps a long chain of else-ifs from nesting deeper than an artifact can be read.
const maxArms = 32

// Census returns what most gangs do, in a plan that has been scheduled and cut.
func (p *Plan) Census() artifact.Part {
	if p.Interior != nil {
		return p.Interior.Census()
	}
	c := &census{Plan: p, computed: map[slot][]*ir.Value{}, shared: 1 / float64(max(p.Registers[1], 1))}
	c.tallies = p.findTallies()
	fallbacks := p.fallbacks()
	for _, v := range p.ordered {
		if pl := p.values[v]; pl.level == inBody && !fallbacks[v] {
			at := c.hoisted(pl)
			c.computed[at] = append(c.computed[at], v)
		}
	}
	var whole artifact.Part
	whole.Counts[artifact.Test] = c.shared
	c.body(&whole, p.Body, 0)
	c.addStalls(&whole, p.Body)
	return whole
}

// fallbacks returns the values that only a processor with no instructions for halves computes.
func (p *Plan) fallbacks() map[*ir.Value]bool {
	only, idleUses := map[*ir.Value]bool{}, map[*ir.Value]int{}
	for _, v := range slices.Backward(p.ordered) {
		switch {
		case idleUses[v] > 0 && idleUses[v] == len(p.values[v].uses):
			only[v] = true
			for _, arg := range v.Args {
				idleUses[arg]++
			}
		case v.Op == ir.Select && v.Args[0].Op == ir.Halves:
			idleUses[v.Args[2]]++
		}
	}
	return only
}

// hoisted returns a value's slot once the C compiler has taken it out of the loops in which it does not change.
func (c *census) hoisted(pl *placed) slot {
	at := pl.at
	for owner := at.owner; owner != nil && owner != pl.earliest.owner; owner = owner.Parent {
		if owner.Kind == ir.Loop {
			at = c.slots[owner]
		}
	}
	return at
}

// body counts the statements of s, from the first-th on.
func (c *census) body(part *artifact.Part, s *ir.Stmt, first int) {
	for i := first; i <= len(s.Body); i++ {
		for _, v := range c.computed[slot{s, i}] {
			c.value(&part.Counts, v)
		}
		if i == len(s.Body) {
			return
		}
		inner := s.Body[i]
		c.stmt(part, inner)
		if inner.Kind == ir.If && s.Kind == ir.Block && i == 0 && s != c.Body && inner.Source.Origin != 0 {
			c.arm(part, inner, true)
			return
		}
	}
}

func (c *census) stmt(part *artifact.Part, s *ir.Stmt) {
	counts := &part.Counts
	switch s.Kind {
	case ir.Block:
		c.body(part, s, 0)
	case ir.Loop:
		c.loop(part, s)
	case ir.If:
		counts[artifact.Test] += c.shared
		if c.Shapes.Diverges(s) {
			counts[artifact.VectorSimple] += 2
		}
		if !s.Rare {
			c.arm(part, s, false)
		}
	case ir.Jump:
		if c.Shapes.Diverges(s.Target) {
			counts[artifact.VectorSimple] += float64(len(s.Args))
		}
	case ir.Load, ir.Store:
		c.access(counts, s)
	case ir.Atomic:
		c.atomic(counts, s)
	case ir.ReadImage, ir.WriteImage:
		if widen.IsRow(s, c.Shapes) {
			counts[artifact.PixelRow]++
		} else {
			counts[artifact.PixelFetch] += float64(widen.Fetches(s))
		}
	case ir.Call, ir.Print:
		counts[artifact.LaneCall]++
	case ir.Barrier:
		counts[artifact.Resume] += c.shared
	}
}

func (c *census) loop(outer *artifact.Part, s *ir.Stmt) {
	// What is left after blocks of steps counts with them.
	if last := len(outer.Parts) - 1; last >= 0 && outer.Parts[last].Steps > max(s.Source.Steps, 1) && outer.Parts[last].Origin == s.Source.Origin {
		return
	}
	part := artifact.Part{Origin: s.Source.Origin, Steps: max(s.Source.Steps, 1)}
	if c.Shapes.IsUneven(s) {
		part.Lanes = artifact.ScatteredLanes
	}
	c.body(&part, s, 0)
	c.addStalls(&part, s)
	outer.Parts = append(outer.Parts, part)
}

// arm counts the body of an If, or else the rest of the Block that the If begins.
func (c *census) arm(outer *artifact.Part, test *ir.Stmt, rest bool) {
	part := artifact.Part{Origin: test.Source.Origin, Else: test.Source.Else != rest}
	switch {
	case !c.Shapes.Diverges(test):
	case c.splitsOnce(test.Args[0], 4):
		part.Lanes = artifact.LeadingLanes
	default:
		part.Lanes = artifact.ScatteredLanes
	}
	into := &part
	if c.arms >= maxArms {
		into = outer
	}
	c.arms++
	if rest {
		c.body(into, test.Parent, 1)
	} else {
		c.body(into, test, 0)
	}
	c.arms--
	if len(part.Parts) > 0 || part.Counts != (artifact.Instructions{}) {
		outer.Parts = append(outer.Parts, part)
	}
}

// splitsOnce reports whether a condition compares only values that step evenly.
func (c *census) splitsOnce(cond *ir.Value, depth int) bool {
	if cond.Op.IsComparison() {
		return !slices.ContainsFunc(cond.Args, c.varies)
	}
	if !c.varies(cond) {
		return true
	}
	return depth > 0 && cond.Op != ir.Result && !slices.ContainsFunc(cond.Args, func(v *ir.Value) bool { return !c.splitsOnce(v, depth-1) })
}

func (c *census) value(counts *artifact.Instructions, v *ir.Value) {
	pl := c.values[v]
	if pl.kept && c.varies(v) {
		counts[artifact.VectorSpill] += float64(1 + len(pl.uses))
	}
	if len(v.Args) == 0 || v.Op == ir.Bitcast {
		return
	}
	divides := isDivision(v) && (v.Type.IsFloat() || v.Args[1].Op != ir.Const) || v.Op == ir.Sqrt
	if !c.varies(v) {
		if divides {
			counts[artifact.ScalarDivide] += c.shared
		} else {
			counts[artifact.ScalarSimple] += c.shared
		}
		return
	}
	words := math.Ceil(float64(max(v.Type.Bits(), v.Args[0].Type.Bits())) / 32)
	switch {
	case isDivision(v) && v.Type == ir.I64:
		counts[artifact.LaneDivide]++
	case divides && v.Type.IsFloat():
		counts[artifact.VectorDivide] += words * words
	case divides:
		counts[artifact.VectorIntDivide]++
	case isDivision(v), v.Op == ir.MulHigh:
		counts[artifact.VectorMultiply] += 3 * words
	case v.Op == ir.Mul && !v.Type.IsFloat():
		counts[artifact.VectorMultiply] += words * words
	case v.Op != ir.Select && (v.Type.IsFloat() || v.Args[0].Type.IsFloat()):
		counts[artifact.VectorFloat] += words
	default:
		counts[artifact.VectorSimple] += words
	}
}

func (c *census) access(counts *artifact.Instructions, s *ir.Stmt) {
	// wrongGuesses is how often lanes fail a test for a stride, where no interior spares them it.
	const wrongGuesses = 0.25
	a, r := s.Access, c.Routes[s]
	words := math.Ceil(float64(a.Bytes()) / 4)
	switch {
	case s.OnlyChecks(): // the launch usually proves it needless
	case r.Way == widen.Once:
		counts[artifact.ScalarAccess] += float64(a.Count) * c.shared
	case r.Stride == a.Bytes():
		move := artifact.VectorStore
		if s.Kind == ir.Load {
			move = artifact.VectorLoad
		}
		counts[move] += words
		if r.Way == widen.Uneven {
			counts[byLane(s)] += wrongGuesses
		}
	case r.Stride != 0 && max(r.Stride, -r.Stride) <= max(4*a.Bytes(), 32):
		counts[artifact.VectorStrided] += words
	default:
		counts[byLane(s)]++
		counts[artifact.VectorStrided] += words - 1 // the lanes' words are transposed
	}
}

// byLane returns the instruction for an access whose lanes lie anywhere.
func byLane(s *ir.Stmt) artifact.Instruction {
	switch a := s.Access; {
	case s.Kind == ir.Store:
		return artifact.Scatter
	case isTiny(a):
		return artifact.TinyGather
	case len(a.Objects) > 0 && a.Objects[0].Space == ir.Buffer:
		return artifact.BufferGather
	}
	return artifact.TableGather
}

// isTiny reports whether an access is to a table that a few vectors hold.
func isTiny(a *ir.Access) bool {
	return len(a.Objects) == 1 && a.Objects[0].Space != ir.Private && a.Objects[0].Param < 0 && a.Objects[0].Size <= 256
}

func (c *census) atomic(counts *artifact.Instructions, s *ir.Stmt) {
	if isOwn(s.Access) || reachesTally(c.tallies, s.Access) {
		counts[artifact.OwnAtomic]++
	} else {
		counts[artifact.SharedAtomic]++
	}
}

// addStalls counts the cycles that a loop or a kernel with no loop in it waits for its own results.
func (c *census) addStalls(part *artifact.Part, s *ir.Stmt) {
	// A core starts two operations a cycle, and looks this many ahead for them.
	const width, window = 2, 100
	if slices.ContainsFunc(s.Body, func(inner *ir.Stmt) bool { return inner.Contains(ir.Loop) }) {
		return
	}
	operations := max(issued(part)/c.shared, 1)
	depth, recurrence := widen.Chains(s)
	chain := max(recurrence, depth*min(operations/window, 1))
	busy := operations / width
	part.Counts[artifact.Stall] = math.Round(math.Hypot(chain, busy)-busy) * c.shared
}

// issued returns about how many operations a part takes for one vector.
func issued(part *artifact.Part) (total float64) {
	const lanes = 16
	for i, n := range part.Counts {
		if artifact.Instruction(i).IsByLane() {
			n *= lanes
		}
		total += n
	}
	for i := range part.Parts {
		total += issued(&part.Parts[i])
	}
	return total
}
