package native

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

// usualTrips is how often a census takes each loop to run.
const usualTrips = 8

// A tally is a weighted count, and the part of it that has some property.
type tally struct{ all, part float64 }

func (t *tally) add(weight float64, has bool) {
	t.all += weight
	if has {
		t.part += weight
	}
}

func (t *tally) share() float64 { return rounded(t.part / max(t.all, 1)) }

// rounded makes a share the same on every processor.
func rounded(share float64) float64 { return math.Round(100*share) / 100 }

// A setting is where a statement stands.
type setting struct {
	// weight is how often it runs.
	weight float64
	// masked says that some lanes may be idle, and uneven that they may have left a loop.
	masked, uneven bool
}

// A census says what becomes of a kernel's work in vectors. The source's counts cannot
// tell: table[i] in local memory is a gather, a vector load or one scalar load for the
// whole gang, and these differ by tens of times.
type census struct {
	shapes *uniform.Info
	routes map[*ir.Stmt]*widen.Route
	seen   map[*ir.Value]bool

	gathered, integers, sharedFloats tally
	masked, uneven                   tally
	byLane, strided, leaping         tally
}

// takeCensus returns the mix of a widened kernel that runs so many vectors at once.
func takeCensus(f *ir.Func, shapes *uniform.Info, routes map[*ir.Stmt]*widen.Route, registers int) artifact.Mix {
	c := &census{shapes: shapes, routes: routes, seen: map[*ir.Value]bool{}}
	c.statement(f.Body, setting{weight: 1})
	return artifact.Mix{
		Gathered: c.gathered.share(), VaryingIntegers: c.integers.share(), SharedFloats: c.sharedFloats.share(),
		Masked: c.masked.share(), UnevenLoops: c.uneven.share(), Stalls: rounded(widen.Stalls(f, shapes, registers)),
		ByLane: c.byLane.share(), Strided: c.strided.share(), Leaping: c.leaping.share(),
	}
}

func (c *census) statement(s *ir.Stmt, at setting) {
	args := s.Args
	if route := c.routes[s]; route != nil {
		c.access(s, route, at)
		args = args[1:]
	}
	c.values(args, at, true)
	switch s.Kind {
	case ir.If:
		at.masked = at.masked || c.shapes.Diverges(s)
	case ir.Loop:
		at.weight = min(at.weight*usualTrips, 1e9)
		at.uneven = at.uneven || isUneven(s, c.shapes)
	}
	for _, inner := range s.Body {
		c.statement(inner, at)
	}
	c.values(s.Next, at, true)
}

// isUneven reports whether lanes may leave a loop at different times.
func isUneven(loop *ir.Stmt, shapes *uniform.Info) bool {
	return slices.ContainsFunc(loop.Exits(), func(jump *ir.Stmt) bool { return shapes.Diverges(jump.Target) })
}

func (c *census) access(s *ir.Stmt, route *widen.Route, at setting) {
	byLane := route.Way == widen.Uneven && route.Stride == 0
	objects := s.Access.Objects
	switch {
	case s.Kind == ir.Atomic || len(objects) == 0:
	case objects[0].Space != ir.Buffer:
		c.gathered.add(at.weight, byLane)
	default:
		c.byLane.add(at.weight, byLane)
		c.strided.add(at.weight, route.Stride != 0 && route.Stride != s.Access.Size)
		c.leaping.add(at.weight, route.Ahead)
	}
	// Lanes that lie evenly need only the first one's address.
	c.values(s.Args[:1], at, byLane)
}

// values counts the operations behind some values, each at its first use.
func (c *census) values(list []*ir.Value, at setting, everyLane bool) {
	for _, v := range list {
		if c.seen[v] || len(v.Args) == 0 {
			continue
		}
		c.seen[v] = true
		if v.Op != ir.Bitcast {
			c.operation(v, at, everyLane && !c.shapes.Of(v).Uniform())
		}
		c.values(v.Args, at, everyLane)
	}
}

func (c *census) operation(v *ir.Value, at setting, varying bool) {
	if v.Type.IsFloat() || v.Args[0].Type.IsFloat() {
		c.sharedFloats.add(at.weight, !varying)
	} else {
		c.integers.add(at.weight, varying)
	}
	c.masked.add(at.weight, at.masked || at.uneven)
	c.uneven.add(at.weight, at.uneven)
}
