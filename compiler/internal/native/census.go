package native

import (
	"math"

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

// share is rounded, so that it is the same on every processor.
func (t *tally) share() float64 { return math.Round(100*t.part/max(t.all, 1)) / 100 }

// A census says what becomes of a kernel's work in vectors. The source's counts cannot
// tell: table[i] in local memory is a gather, a vector load or one scalar load for the
// whole gang, and these differ by tens of times.
type census struct {
	shapes *uniform.Info
	routes map[*ir.Stmt]*widen.Route
	seen   map[*ir.Value]bool

	gathered, integers tally
}

// takeCensus returns the mix of a widened kernel.
func takeCensus(f *ir.Func, shapes *uniform.Info, routes map[*ir.Stmt]*widen.Route) artifact.Mix {
	c := &census{shapes: shapes, routes: routes, seen: map[*ir.Value]bool{}}
	c.statement(f.Body, 1)
	return artifact.Mix{Gathered: c.gathered.share(), VaryingIntegers: c.integers.share()}
}

func (c *census) statement(s *ir.Stmt, weight float64) {
	args := s.Args
	if route := c.routes[s]; route != nil {
		c.access(s, route, weight)
		args = args[1:]
	}
	c.values(args, weight, true)
	if s.Kind == ir.Loop {
		weight = min(weight*usualTrips, 1e9)
	}
	for _, inner := range s.Body {
		c.statement(inner, weight)
	}
	c.values(s.Next, weight, true)
}

func (c *census) access(s *ir.Stmt, route *widen.Route, weight float64) {
	byLane := route.Way == widen.Uneven && route.Stride == 0
	if objects := s.Access.Objects; s.Kind != ir.Atomic && len(objects) > 0 && objects[0].Space != ir.Buffer {
		c.gathered.add(weight, byLane)
	}
	// Lanes that lie evenly need only the first one's address.
	c.values(s.Args[:1], weight, byLane)
}

// values counts the operations behind some values, each at its first use.
func (c *census) values(list []*ir.Value, weight float64, everyLane bool) {
	for _, v := range list {
		if c.seen[v] || len(v.Args) == 0 {
			continue
		}
		c.seen[v] = true
		if v.Op != ir.Bitcast && !v.Type.IsFloat() && !v.Args[0].Type.IsFloat() {
			c.integers.add(weight, everyLane && !c.shapes.Of(v).Uniform())
		}
		c.values(v.Args, weight, everyLane)
	}
}
