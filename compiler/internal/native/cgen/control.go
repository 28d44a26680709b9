package cgen

// Control flow. Where lanes agree it is C's own. Where they do not, a mask says
// which lanes are active, and a lane that jumps waits at the end of its Block for the
// others. Statements run only while some lane is active.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// maxUnguarded is how many operations are done for no lane, rather than pay for a branch around them.
const maxUnguarded = 32

// A scope is a divergent If or Block. Its end is where to go when no lane is left in it.
type scope struct {
	stmt *ir.Stmt
	mask string
}

func (p *printer) labelName(s *ir.Stmt) string {
	if p.copied != nil && s.Inside(p.copied) {
		return fmt.Sprintf("unchecked_join_%d", s.Seq)
	}
	return fmt.Sprintf("%sjoin_%d", p.prefix, s.Seq)
}

func (p *printer) goTo(s *ir.Stmt) string {
	p.labels[s] = true
	return "goto " + p.labelName(s) + ";"
}

func (p *printer) label(s *ir.Stmt) {
	if p.labels[s] {
		p.line("%s:;", p.labelName(s))
	}
}

// newMask defines a mask that lasts as long as s.
func (p *printer) newMask(role string, s *ir.Stmt, text string) string {
	name := fmt.Sprintf("%s_%d", role, s.Seq)
	if p.keepMasks && s.Contains(ir.Barrier) {
		p.keptMasks = append(p.keptMasks, name)
		p.line("EACH(kept->%s[u] = %s)", name, text)
		return "kept->" + name
	}
	p.line("LET(mask, %s, %s)", name, text)
	return name
}

func (p *printer) body(s *ir.Stmt, in scope) {
	for i, inner := range s.Body {
		p.compute(slot{s, i})
		p.locate(inner)
		p.stmt(inner, in)
	}
	p.compute(slot{s, len(s.Body)})
}

func (p *printer) compute(at slot) {
	for _, v := range p.before[at] {
		p.define(v, p.expression(v))
	}
}

func (p *printer) stmt(s *ir.Stmt, in scope) {
	switch s.Kind {
	case ir.Block:
		p.block(s, in)
	case ir.Loop:
		p.loop(s, in)
	case ir.If:
		p.ifStmt(s, in)
	case ir.Jump:
		p.jump(s, in)
	case ir.Barrier:
		number := slices.Index(p.barriers, s) + 1
		p.line("kept->resume = %d;", number)
		p.line("waiting = 1;")
		p.line("goto next_gang;")
		p.line("resume_%d: ENTER", number)
	case ir.Fence:
		p.line("__atomic_thread_fence(__ATOMIC_ACQ_REL);")
	case ir.Load, ir.Store:
		p.access(s, in.mask+"[u]")
	default:
		p.call(s, in.mask+"[u]")
	}
}

func (p *printer) block(s *ir.Stmt, in scope) {
	for _, result := range s.Results {
		switch start := p.defaults[result]; {
		case start != nil:
			p.define(result, p.operand(start, p.varies(result)))
		case p.varies(result):
			p.define(result, fmt.Sprintf("vsplat_%s(0)", result.Type))
		default:
			p.define(result, "0")
		}
	}
	if !p.Shapes.Diverges(s) {
		p.body(s, in)
		p.label(s)
		return
	}
	leaks := len(s.Exits()) > 0
	var arrived string
	if leaks {
		arrived = p.newMask("arrived", s, "vsplat_bool(0)")
		p.arrived[s] = arrived
	} else {
		arrived = p.newMask("entered", s, in.mask+"[u]")
	}
	p.body(s, scope{s, in.mask})
	p.label(s)
	p.line("EACH(%s[u] = %s[u])", in.mask, arrived)
	if leaks {
		p.leaveIfEmpty(s, in)
	}
}

// needsNoLane reports whether the rest of a body is harmless and cheap with no lane active.
func (p *printer) needsNoLane(from slot) bool {
	return from.owner.Kind != ir.Loop && p.idleWork(from, from) <= maxUnguarded
}

// idleWork counts the operations in the rest of a body, which lies in the rest of another, region.
// Anything that needs an active lane counts as too many.
func (p *printer) idleWork(from, region slot) (total int) {
	for i := from.index; i < len(from.owner.Body) && total <= maxUnguarded; i++ {
		s := from.owner.Body[i]
		total += p.work(p.before[slot{from.owner, i}]) + p.inlineWork(s.Args)
		switch {
		case s.Kind == ir.Block, s.Kind == ir.If && !s.Rare:
			total += 1 + p.idleWork(slot{s, 0}, region)
		case s.OnlyChecks():
			total++
		case s.Kind != ir.Jump:
			total += maxUnguarded + 1
		case s.Target != region.owner && s.Target.Inside(region.owner):
		case !p.Shapes.Diverges(s.Target), slices.ContainsFunc(s.Target.Results, func(v *ir.Value) bool { return !p.varies(v) }):
			total += maxUnguarded + 1
		}
	}
	return total
}

// work counts the operations in the expressions of values. A division or a root counts as too many.
func (p *printer) work(values []*ir.Value) (total int) {
	for _, v := range values {
		total += 1 + p.inlineWork(v.Args)
		if isDivision(v) || v.Op == ir.Sqrt {
			total += maxUnguarded
		}
	}
	return total
}

// inlineWork is work for those of values that are written out where they are used.
func (p *printer) inlineWork(values []*ir.Value) int {
	return p.work(slices.DeleteFunc(slices.Clone(values), func(v *ir.Value) bool {
		pl := p.values[v]
		return pl == nil || !pl.inline || pl.level != inBody || len(v.Args) == 0
	}))
}

// leaveIfEmpty follows a statement that lanes may have jumped out of.
func (p *printer) leaveIfEmpty(s *ir.Stmt, in scope) {
	if at := p.slots[s]; !p.needsNoLane(slot{at.owner, at.index + 1}) {
		p.line("if (!ANY(%s)) %s", in.mask, p.goTo(in.stmt))
	}
}

func (p *printer) loop(s *ir.Stmt, in scope) {
	for i, result := range s.Results {
		p.define(result, p.operand(s.Args[i], p.varies(result)))
	}
	if c := p.Counted[s]; c != nil {
		p.uncheckedCopy(s, c, in)
	}
	p.repeat(s, in)
}

func (p *printer) repeat(s *ir.Stmt, in scope) {
	p.open("for (;;) {")
	p.body(s, in)
	for i, result := range s.Results {
		if p.varies(result) {
			p.line("LET(%s, next_%d, %s)", cType(result.Type, true), result.ID, p.vector(s.Next[i]))
		} else {
			p.line("%s next_%d = %s;", cType(result.Type, false), result.ID, p.scalar(s.Next[i]))
		}
	}
	for _, result := range s.Results {
		if p.varies(result) {
			p.assign(result, fmt.Sprintf("next_%d[u]", result.ID))
		} else {
			p.assign(result, fmt.Sprintf("next_%d", result.ID))
		}
	}
	p.close()
}

func (p *printer) ifStmt(s *ir.Stmt, in scope) {
	if atomic := p.guardedAtomic(s); atomic != nil {
		p.updateEitherWay(s, atomic)
		return
	}
	if !p.Shapes.Diverges(s) {
		p.open("if (%s) {", bare(p.scalar(s.Args[0])))
		p.body(s, in)
		p.close()
		return
	}
	taken := p.newMask("taken", s, fmt.Sprintf("%s[u] & %s", in.mask, p.vector(s.Args[0])))
	p.line("EACH(%s[u] ^= %s[u])", in.mask, taken)
	if !s.Rare && p.needsNoLane(slot{s, 0}) {
		p.open("{")
	} else {
		p.open("if (ANY(%s)) {", taken)
	}
	p.body(s, scope{s, taken})
	p.label(s)
	p.close()
	p.leaveIfEmpty(s, in)
}

// bare returns an expression without the parentheses around it, which it has if it starts with one.
func bare(expression string) string {
	if strings.HasPrefix(expression, "(") {
		return expression[1 : len(expression)-1]
	}
	return expression
}

func (p *printer) jump(s *ir.Stmt, in scope) {
	target := s.Target
	masked := p.Shapes.Diverges(target)
	for i, result := range target.Results {
		arg := s.Args[i]
		if arg.Op == ir.Undef || arg == p.defaults[result] {
			continue
		}
		fresh := !p.written[result] && p.defaults[result] == nil && !uniform.LeavesLoop(s)
		if masked && p.varies(result) && !fresh && !p.outlastsLanes(result) {
			p.assign(result, p.blend(result, arg, in.mask+"[u]"))
		} else {
			p.assign(result, p.operand(arg, p.varies(result)))
		}
		p.written[result] = true
	}
	if arrived := p.arrived[target]; arrived != "" {
		p.line("EACH(%s[u] |= %s[u])", arrived, in.mask)
	}
	if masked {
		target = in.stmt
	}
	if s.Parent != target {
		p.line("%s", p.goTo(target))
	}
}

// blend returns a Block's result with arg in the lanes of a mask. Those still hold the default, if there is one.
func (p *printer) blend(result, arg *ir.Value, mask string) string {
	if arg.Op == ir.Select && arg.Args[2] == p.defaults[result] && p.values[arg].inline {
		mask += " & " + p.vector(arg.Args[0])
		arg = arg.Args[1]
	}
	return fmt.Sprintf("vselect_%s(%s, %s, %s[u])", result.Type, mask, p.vector(arg), p.name(result))
}

// outlastsLanes reports whether every jump brings a Block's result the same value of a loop right inside
// it, which the loop changes only under masks and after those jumps. Lanes that have left still find theirs there.
func (p *printer) outlastsLanes(result *ir.Value) bool {
	carried := result.Inputs()[0]
	if carried.Op != ir.Result || carried.Def.Kind != ir.Loop || carried.Def.Parent != result.Def || !p.varies(carried) {
		return false
	}
	next := carried.Def.Next[carried.Aux]
	firstChange := next
	for p.defaults[next] != nil && p.varies(next) {
		firstChange, next = next, p.defaults[next]
	}
	return next == carried && !slices.ContainsFunc(result.Def.Jumps, func(jump *ir.Stmt) bool {
		return jump.Args[result.Aux] != carried || p.numbers[p.slots[jump]] > p.numbers[p.slots[firstChange.Def]]
	})
}
