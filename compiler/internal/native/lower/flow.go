package lower

// Control flow, and the SSA form of what it merges.

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// maxSpeculated is the cost up to which both arms of a branch are computed, and selected from.
const maxSpeculated = 24

// An env holds the value of each cell, a scalar part of a variable. A cell that is out of scope is nil.
type env []*ir.Value

func (e env) get(cell int) *ir.Value {
	if cell < len(e) {
		return e[cell]
	}
	return nil
}

func (l *lowering) set(cell int, v *ir.Value) {
	for len(l.env) <= cell {
		l.env = append(l.env, nil)
	}
	l.env[cell] = v
}

func (f *facts) newCells(n int) (first int) {
	f.cellCount += n
	return f.cellCount - n
}

func (l *lowering) undef(t ir.Type) *ir.Value { return l.Leaf(ir.Undef, t, 0) }

// merged lends body a cell of each type, and returns what they hold after it.
func (l *lowering) merged(kinds []ir.Type, body func(cells []int)) []*ir.Value {
	cells := make([]int, len(kinds))
	for i, t := range kinds {
		if len(l.freeCells) == 0 {
			l.freeCells = append(l.freeCells, l.newCells(1))
		}
		last := len(l.freeCells) - 1
		cells[i], l.freeCells = l.freeCells[last], l.freeCells[:last]
		l.set(cells[i], l.undef(t))
	}
	body(cells)
	values := make([]*ir.Value, len(cells))
	for i, cell := range cells {
		values[i] = l.env[cell]
		l.env[cell] = nil
	}
	l.freeCells = append(l.freeCells, cells...)
	return values
}

func (l *lowering) setAll(cells []int, values []*ir.Value) {
	for i, cell := range cells {
		l.set(cell, values[i])
	}
}

func (l *lowering) newStmt(kind ir.Kind, args ...*ir.Value) *ir.Stmt {
	s := l.Stmt(kind, args...)
	s.Pos = l.pos
	return s
}

func (l *lowering) emit(kind ir.Kind, args ...*ir.Value) *ir.Stmt {
	s := l.newStmt(kind, args...)
	if !l.dead {
		l.body = append(l.body, s)
	}
	return s
}

// capture returns the statements that body emits.
func (l *lowering) capture(body func()) []*ir.Stmt {
	outer := l.body
	l.body = nil
	body()
	captured := l.body
	l.body = outer
	return captured
}

// A target is an open Block, and the env at each jump to it.
type target struct {
	stmt *ir.Stmt
	envs []env
}

func (l *lowering) jump(to *target) {
	if l.dead {
		return
	}
	jump := l.emit(ir.Jump)
	jump.Target = to.stmt
	to.stmt.Jumps = append(to.stmt.Jumps, jump)
	to.envs = append(to.envs, slices.Clone(l.env))
	l.dead = true
}

// block runs body, and goes on from its end and from each jump to exit.
func (l *lowering) block(body func(exit *target)) {
	exit := &target{stmt: l.newStmt(ir.Block)}
	entry := slices.Clone(l.env)
	exit.stmt.Body = l.capture(func() {
		body(exit)
		l.jump(exit)
	})
	l.close(exit, entry)
}

// close emits a finished Block. A cell gets a result if the jumps disagree on it,
// or if its value is made inside, where the statements that follow cannot see it.
func (l *lowering) close(exit *target, entry env) {
	s := exit.stmt
	if len(s.Jumps) == 0 {
		l.body = append(l.body, s.Body...)
		return
	}
	l.dead = false
	if last := len(s.Body) - 1; len(s.Jumps) == 1 && s.Body[last] == s.Jumps[0] {
		l.body = append(l.body, s.Body[:last]...)
		l.env = exit.envs[0]
		return
	}
	l.body = append(l.body, s)
	l.env = entry
	for cell, before := range entry {
		if before == nil {
			continue
		}
		value, agreed := l.common(exit.envs, cell, before.Type)
		if agreed && value.Pin < s.Seq {
			l.env[cell] = value
			continue
		}
		l.env[cell] = l.Result(s, before.Type)
		l.env[cell].Name = value.Name
		for i, jump := range s.Jumps {
			jump.Args = append(jump.Args, l.orUndef(exit.envs[i].get(cell), before.Type))
		}
	}
}

func (l *lowering) orUndef(v *ir.Value, t ir.Type) *ir.Value {
	if v == nil {
		return l.undef(t)
	}
	return v
}

// common returns a value of a cell, and whether it is its only defined one.
func (l *lowering) common(envs []env, cell int, t ir.Type) (value *ir.Value, agreed bool) {
	for _, e := range envs {
		switch v := e.get(cell); {
		case v == nil || v.Op == ir.Undef || v == value:
		case value == nil:
			value = v
		default:
			return value, false
		}
	}
	return l.orUndef(value, t), true
}

// An arm is one side of a branch, lowered but not yet emitted.
type arm struct {
	body []*ir.Stmt
	env  env
	dead bool
}

func (l *lowering) arm(entry env, body func()) arm {
	l.env, l.dead = slices.Clone(entry), false
	stmts := l.capture(body)
	return arm{stmts, l.env, l.dead}
}

func (l *lowering) resume(a arm) {
	l.body = append(l.body, a.body...)
	l.env, l.dead = a.env, a.dead
}

func nothing() {}

// branch runs then where cond holds, and otherwise elsewhere.
func (l *lowering) branch(cond *ir.Value, then, otherwise func()) {
	l.fork(cond, 0, false, then, otherwise)
}

// fork is branch for a statement of the source. If then is rare, it never becomes selects.
func (l *lowering) fork(cond *ir.Value, origin artifact.Origin, rare bool, then, otherwise func()) {
	switch {
	case l.dead:
		return
	case cond.IsConst(1):
		then()
		return
	case cond.IsConst(0):
		otherwise()
		return
	}
	join := &target{stmt: l.newStmt(ir.Block)}
	test := l.newStmt(ir.If, cond)
	test.Rare = rare
	test.Source.Origin = origin
	entry, made := l.env, len(l.Values)
	first, second := l.arm(entry, then), l.arm(entry, otherwise)
	if !rare && len(first.body)+len(second.body) == 0 && cost(l.Values[made:]) <= maxSpeculated {
		l.selectCells(cond, entry, first.env, second.env)
		return
	}
	if second.dead && !first.dead {
		first, second = second, first
		test.Args[0] = l.Op(ir.Not, cond)
		test.Source.Else = true
	}
	test.Body = l.capture(func() {
		l.resume(first)
		l.jump(join)
	})
	join.stmt.Body = l.capture(func() {
		l.body = append(l.body, test)
		l.resume(second)
		l.jump(join)
	})
	l.close(join, entry)
}

func cost(values []*ir.Value) (total int) {
	for _, v := range values {
		switch {
		case v.Op == ir.DivS, v.Op == ir.DivU, v.Op == ir.Sqrt:
			total += maxSpeculated + 1
		case len(v.Args) > 0:
			total++
		}
	}
	return total
}

func (l *lowering) selectCells(cond *ir.Value, entry, then, otherwise env) {
	l.env = entry
	for cell, before := range entry {
		if x, y := then.get(cell), otherwise.get(cell); before != nil && (x != before || y != before) {
			l.env[cell] = l.Op(ir.Select, cond, l.orUndef(x, before.Type), l.orUndef(y, before.Type))
		}
	}
}

// choose is a branch whose arms give values of the given types.
func (l *lowering) choose(cond *ir.Value, kinds []ir.Type, then, otherwise func() []*ir.Value) []*ir.Value {
	return l.merged(kinds, func(cells []int) {
		l.branch(cond, func() { l.setAll(cells, then()) }, func() { l.setAll(cells, otherwise()) })
	})
}

func (l *lowering) jumpUnless(cond *ir.Value, to *target) {
	l.branch(cond, nothing, func() { l.jump(to) })
}

// repeat runs body until it jumps out. key names the loop in every round.
func (l *lowering) repeat(key any, source ir.Source, body func()) {
	if l.dead {
		return
	}
	loop := l.emit(ir.Loop)
	loop.Source = source
	if s, ok := key.(*types.Loop); ok {
		l.loops[loop] = s
	}
	var cells []int
	for cell, before := range l.env {
		if before != nil && l.changed[key][cell] {
			cells = append(cells, cell)
			loop.Args = append(loop.Args, before)
			l.env[cell] = l.Result(loop, before.Type)
		}
	}
	header := slices.Clone(l.env)
	loop.Body = l.capture(body)
	if l.dead {
		l.env = header
	}
	l.dead = true
	for _, cell := range cells {
		loop.Next = append(loop.Next, l.orUndef(l.env.get(cell), header[cell].Type))
		header[cell].Name = loop.Next[len(loop.Next)-1].Name
	}
	for cell, before := range header {
		if before != nil && l.env.get(cell) != before && !l.changed[key][cell] {
			if l.changed[key] == nil {
				l.changed[key] = map[int]bool{}
			}
			l.changed[key][cell] = true
			l.learned = true
		}
	}
}

// count runs body for each index from first, by step, below end.
func (l *lowering) count(first, end, step *ir.Value, body func(index *ir.Value)) {
	l.block(func(exit *target) {
		if l.dead {
			return
		}
		loop := l.emit(ir.Loop, first)
		index := l.Result(loop, first.Type)
		loop.Body = l.capture(func() {
			l.jumpUnless(l.Op(ir.LtU, index, end), exit)
			body(index)
		})
		loop.Next = []*ir.Value{l.Op(ir.Add, index, step)}
		l.dead = true
	})
}
