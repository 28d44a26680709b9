package widen

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// A load is what the busiest part of a kernel asks of the processor, for one vector of work-items.
type load struct {
	operations int  // on vectors
	chain      int  // cycles from the values that a loop carries to their next ones
	held       int  // registers that last through the loop
	accesses   int  // whose addresses differ between lanes
	gathers    int  // from buffers, whose lines would crowd the cache
	lookups    int  // gathers from small tables, which only take long
	fetches    int  // of pixels
	divisions  int  // of 64-bit integers, which go lane by lane
	rows       bool // a gather moves 16 bytes a lane
	branches   bool // lanes disagree on an If
	exits      int  // by which lanes leave the loop at different times
}

// BuildTime estimates the milliseconds that gcc takes for one vector of work-items, beyond what any kernel takes.
func BuildTime(f *ir.Func, shapes *uniform.Info, routes map[*ir.Stmt]*Route) int {
	total := measure(f.Body, shapes).operations / 4
	f.Body.Walk(func(s *ir.Stmt) {
		switch r := routes[s]; {
		case s.Coordinates() != nil && IsRow(s, shapes):
			total += 16
		case s.Coordinates() != nil:
			total += 30 * Fetches(s)
		case r == nil || r.Way == Once || s.OnlyChecks():
		case r.Way == Even && r.Stride == s.Access.Bytes():
			total += 3
		default:
			total += 10
		}
	})
	return total
}

// Registers returns how many vectors of work-items should run at once on processors with
// 16 and with 32 vector registers. More of them hide the latency of dependent operations
// and of gathers, until their values no longer fit, they follow too many streams of
// memory, or the C takes too long to build. The limits were measured on AMD's processors.
func Registers(f *ir.Func, shapes *uniform.Info, buildTime int) (of16, of32 int) {
	const gatherLatency = 16
	const maxTimeForTwo, maxTimeForFour = 720, 560 // the second vector gains more than the next two
	l, loop := busiestPart(f, shapes)
	streams := l.accesses - l.gathers - l.lookups
	if l.gathers+l.lookups+l.fetches > 0 && l.accesses <= 16 {
		l.chain += gatherLatency
	}
	waits := float64(l.chain) / float64(max(l.operations, 1)) // cycles of latency for each operation
	fit := func(registers int, forTwo, forFour, despiteExits float64) int {
		switch {
		case 2*buildTime > maxTimeForTwo, waits < forTwo, 2*l.held > 3*registers, streams > 16 && waits < 0.7:
			return 1
		case l.branches && 4*l.held > 3*registers: // a larger gang takes a branch more often, and holds its values twice
			return 1
		case 4*buildTime > maxTimeForFour, waits < forFour, 4*l.held > 3*registers, streams > 6:
			return 2
		case l.rows, l.gathers > 0 && l.accesses > 2 && l.operations < 12*l.accesses, l.exits > 0 && waits < despiteExits:
			return 2
		}
		return 4
	}
	of16 = fit(16, 0.125, 0.33, 1.5)
	if loop != nil && streams <= 1 && (!l.branches || 4*l.held <= 32) { // only latency holds such a loop back
		return of16, fit(32, 0.125, 0.33, 1)
	}
	// Vectors of AVX-512 are twice as wide, so a gang needs more reason to outgrow short rows.
	return of16, fit(32, 0.33, 1, 1.5)
}

// Unprofitable returns why vectors would be slower than one work-item at a time, or nil. A gather
// costs about what a load for each lane does, and is paid for lanes that have left the loop too.
func Unprofitable(f *ir.Func, shapes *uniform.Info) *artifact.Note {
	const operationsPerGather, operationsPerDivision, operationsPerExit = 4, 32, 12
	l, loop := busiestPart(f, shapes)
	switch {
	case loop == nil || l.exits == 0:
	case l.gathers > 1 && l.gathers*operationsPerGather >= l.operations:
		return &artifact.Note{Pos: loop.Pos, Message: "the loop does little but gather, and its length differs between work-items"}
	case l.divisions*operationsPerDivision >= l.operations:
		return &artifact.Note{Pos: loop.Pos, Message: "the loop does little but divide 64-bit integers, and its length differs between work-items"}
	case l.exits > 2 && l.exits*operationsPerExit >= l.operations:
		return &artifact.Note{Pos: loop.Pos, Message: "the loop does little but branch, and its length differs between work-items"}
	}
	return nil
}

// busiestPart returns the largest of the deepest loops, or with no loop the whole kernel.
func busiestPart(f *ir.Func, shapes *uniform.Info) (busiest load, loop *ir.Stmt) {
	f.Body.Walk(func(s *ir.Stmt) {
		if s.Kind != ir.Loop || s.Contains(ir.Barrier) {
			return
		}
		l := measure(s, shapes)
		if d := depth(s); l.operations > 0 && (d > depth(loop) || d == depth(loop) && l.operations > busiest.operations) {
			busiest, loop = l, s
		}
	})
	if loop == nil {
		return measure(f.Body, shapes), nil
	}
	return busiest, loop
}

func measure(region *ir.Stmt, shapes *uniform.Info) (l load) {
	ready := map[*ir.Value]int{} // the cycle by which a value is
	var visit func(v *ir.Value) int
	visit = func(v *ir.Value) int {
		if cycle, seen := ready[v]; seen || !shapes.Of(v).Varying() {
			return cycle
		}
		ready[v] = 0
		registers := int(v.Type.Bits()+31) / 32
		if region.Kind == ir.Loop && (v.Pin < region.Seq || v.Def == region) {
			l.held += registers
			return 0
		}
		if (v.Op == ir.DivS || v.Op == ir.DivU) && v.Type == ir.I64 {
			l.divisions++
		}
		inputs := v.Args
		if v.IsPhi() {
			inputs = v.Inputs()
		} else if v.Op != ir.Bitcast {
			l.operations += registers
		}
		for _, input := range inputs {
			ready[v] = max(ready[v], visit(input)+Latency(v))
		}
		return ready[v]
	}
	region.Walk(func(s *ir.Stmt) {
		if s.OnlyChecks() {
			return
		}
		for _, values := range [][]*ir.Value{s.Args, s.Next} {
			for _, v := range values {
				if s.Access == nil || v != s.Args[0] {
					l.chain = max(l.chain, visit(v))
				}
			}
		}
		if s.Access != nil && !shapes.Of(s.Args[0]).Uniform() {
			l.accesses++
		}
		if at := s.Coordinates(); at != nil {
			l.fetches += Fetches(s)
			if shapes.Of(at[0]).Kind == uniform.Mostly { // the interior makes it a row
				l.accesses++
			}
		}
		switch {
		case s.Access == nil || !isGather(shapes, s):
		case region.Kind == ir.Loop && s.Kind == ir.Load && len(s.Access.Objects) == 1 && s.Access.Objects[0].Space != ir.Buffer:
			l.lookups++
		default:
			l.gathers++
			l.rows = l.rows || s.Access.Bytes() == quadBytes
		}
		l.branches = l.branches || s.Kind == ir.If && !s.Rare && shapes.Diverges(s)
		if s.Kind == ir.Jump && !s.Target.Inside(region) && shapes.Diverges(s.Target) {
			l.exits++
		}
	})
	return l
}

func Latency(v *ir.Value) int {
	switch {
	case v.Op == ir.Bitcast:
		return 0
	case v.Op == ir.DivS, v.Op == ir.DivU, v.Op == ir.Sqrt:
		return 12
	case v.Op == ir.Mul, v.Op == ir.MulHigh, v.Type.IsFloat() && v.Op != ir.Select:
		return 4
	}
	return 1
}
