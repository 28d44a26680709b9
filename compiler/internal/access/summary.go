package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// A summary is what a function does for any arguments: to which of them, but not
// where. It stands in for calls that are not followed in detail, and is made once
// for each function, from the summaries of its callees.
type summary struct {
	findings
	effects  []effect
	observed []int // the parameters whose addresses it looks at
	counts   artifact.Counts
}

// An effect is a kind of access to somewhere behind a parameter.
type effect struct {
	param       int // -1 for a wild pointer
	space       types.Space
	kind        artifact.AccessKind
	combiner    artifact.Combiner
	signed      bool
	volatile    bool
	size, grain int64
}

func (u *unit) summaryOf(f *types.Func) *summary {
	if s := u.summaries[f]; s != nil {
		return s
	}
	a := u.newAnalysis(0)
	a.usesResult = true
	a.run(f, func(p *types.Var) value { return a.anything(p.Type) })
	s := &summary{findings: a.findings, counts: a.typicalCounts()}
	u.summaries[f] = s

	add := func(e effect) {
		if !slices.Contains(s.effects, e) {
			s.effects = append(s.effects, e)
		}
	}
	for _, r := range a.records {
		if r.Kind == artifact.Wait {
			continue // the order of its effects is lost
		}
		e := effect{-1, r.space, r.Kind, r.Combiner, r.Signed, r.Volatile, r.grain, r.grain}
		if r.Kind == artifact.Atomic {
			e.size = r.Size.Value
		}
		if r.object != nil {
			e.param = r.object.param
			if e.param < 0 {
				continue
			}
		}
		add(e)
	}
	for i, o := range a.params {
		if o != nil && o.observed {
			s.observed = append(s.observed, i)
		}
	}
	return s
}

// typicalCounts adds up the blocks, with guesses for the loops and branches that
// depend on arguments.
func (a *analysis) typicalCounts() artifact.Counts {
	const guessedTrips = 8
	var point *sym.Point
	weights := map[*sym.Expr]float64{a.Const(1): 1, a.Const(0): 0}
	var weigh func(guard *sym.Expr) float64
	weigh = func(guard *sym.Expr) float64 {
		w, ok := weights[guard]
		if ok {
			return w
		}
		w, condition := 1, guard
		if guard.Op == sym.And {
			w, condition = weigh(guard.X), guard.Y
		}
		switch {
		case condition.Op == sym.Reached:
			if point == nil {
				point = sym.NewPoint(a.Len(), func(*sym.Expr) (int64, bool) { return 0, false })
			}
			trips, _ := point.Trips(condition.X, condition.Y)
			if trips < 0 {
				trips = guessedTrips
			}
			w = min(w*float64(trips), maxCount)
		case condition.Uses&sym.UsesIter == 0:
			w /= 2
		}
		weights[guard] = w
		return w
	}
	var counts artifact.Counts
	for _, b := range a.blocks {
		addCounts(&counts, b.Counts, weigh(b.Guard))
	}
	return counts
}

// apply has a call do what the callee's summary says.
func (a *analysis) apply(s *summary, c *types.Call, args []value) {
	a.include(s.findings)
	addCounts(a.counts(), s.counts, 1)
	if s.opaque {
		a.forgetExposed()
	}
	for _, arg := range args {
		arg.pointer.escape()
		a.noteCopy(arg.pointer)
	}
	for _, i := range s.observed {
		a.observe(args[i].pointer)
	}
	a.spend(len(s.effects))
	for _, e := range s.effects {
		var p *pointer
		if e.param >= 0 {
			p = args[e.param].pointer
			if c.Args[e.param].Type().Kind == types.Image {
				a.applyToImage(p, e.kind, c.NameTok)
				continue
			}
		}
		if a.misaligned && e.kind != artifact.Atomic {
			e.size, e.grain = 1, 1
		}
		if p != nil {
			p = a.advance(p, a.somewhere(e.grain))
		}
		a.noteBytes(p, record{
			Access: artifact.Access{
				Kind: e.kind, Partial: true, Formulas: sym.Formulas{Size: a.Const(e.size)},
				Volatile: e.volatile, Combiner: e.combiner, Signed: e.signed,
			},
			space: e.space, grain: e.grain, tok: c.NameTok,
		})
		if e.kind != artifact.Read {
			a.noteChange(p, 1, false)
			a.clobber(p, e.space)
		}
	}
}

func (a *analysis) applyToImage(p *pointer, kind artifact.AccessKind, tok int) {
	if t, ok := p.single(); ok {
		a.records = append(a.records, a.wholeImage(t.object, kind, tok))
	} else {
		a.refuse(tok, "an image that is chosen at run time")
	}
}
