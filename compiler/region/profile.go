package region

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// Stride classifies an access by the distance between the addresses of neighbouring work-items.
type Stride int

// The classes of stride.
const (
	Uniform   Stride = iota // the same address
	Unit                    // adjacent addresses
	Strided                 // a known, larger distance
	Irregular               // wherever the data says
)

// A Profile estimates what the mean work-item does.
type Profile struct {
	Counts artifact.Counts
	// Loads and Stores are bytes of global memory, by Stride.
	Loads, Stores [4]float64
	// Accesses is the number of global loads and stores.
	Accesses float64
	// InLoops is the share of all operations that are inside a loop.
	InLoops float64
	// Guessed is the share of all operations whose count depends on the data.
	Guessed float64
	// Flows has an entry for each parameter.
	Flows []Flow
	// Edges has the loops and ifs that the work-items come to.
	Edges map[artifact.Origin]Frequency
}

// A Frequency says how often a work-item comes to a statement, and how often it enters its body.
type Frequency struct {
	Arrivals, Entries float64
	Guess             Guess
}

// A Guess says what stands in for data that decides a branch or a loop.
type Guess int

// The guesses.
const (
	NoGuess     Guess = iota
	Halfway           // a branch is taken half the time, and a loop ends halfway to its bound
	WholeBuffer       // between them, the work-items walk all of a buffer
	Blind             // a loop makes UnknownTrips
)

// A Flow is what the mean work-item does to one buffer.
type Flow struct {
	// Loads and Stores are bytes; Accesses is their number.
	Loads, Stores, Accesses float64
	// Worst is the last, in the order of their declaration, of its accesses' strides.
	// Uniform says that some access has that stride. An atomic counts as Irregular.
	Worst   Stride
	Uniform bool
}

// samples are the work-items that Profile follows: where each lies in the range,
// in its work-group, and in each of its loops.
var samples = [...]struct{ group, local, iteration float64 }{
	{1.0 / 2, 1.0 / 6, 1.0 / 2},
	{1.0 / 6, 1.0 / 2, 5.0 / 6},
	{5.0 / 6, 5.0 / 6, 1.0 / 6},
}

// UnknownTrips is the guess for a loop of which nothing is known.
const UnknownTrips = 8

// A weight says how often a work-item gets to a place.
type weight struct {
	times   float64
	guesses int   // how many of the factors of times depend on the data
	latest  Guess // the last of those
	inLoop  bool
	set     bool
}

type profiler struct {
	*Evaluator
	point     *sym.Point
	item      [3]int64
	iteration float64
	weights   []weight // by the ID of a guard
	loopTests []bool   // by ID
	data      int64    // what strideOf has all data read as, or -1
}

// Profile evaluates the kernel's operation counts. It never looks at buffer contents.
// The caller must not change its Flows or Edges.
func (e *Evaluator) Profile() Profile {
	if e.profile.Flows == nil {
		e.profile = e.measure()
	}
	return e.profile
}

func (e *Evaluator) measure() Profile {
	p := &profiler{Evaluator: e, weights: make([]weight, e.exprs), loopTests: make([]bool, e.exprs), data: -1}
	p.point = sym.NewPoint(e.exprs, p.leaf)
	result := Profile{Flows: make([]Flow, len(e.kernel.Params)), Edges: map[artifact.Origin]Frequency{}}
	var total float64
	tally := func(w weight, n float64) {
		total += n
		if w.inLoop {
			result.InLoops += n
		}
		if w.guesses > 0 {
			result.Guessed += n
		}
	}
	strides := make([]Stride, len(e.kernel.Accesses))
	for n, sample := range samples {
		for d, global := range e.launch.Global {
			local := max(1, e.launch.Local[d])
			p.item[d] = int64(sample.group*float64(global/local))*local + int64(sample.local*float64(local))
		}
		p.iteration = sample.iteration
		p.point.Moved()
		clear(p.weights)
		for i := range e.kernel.Blocks {
			block := &e.kernel.Blocks[i]
			w := p.weigh(block.Guard)
			var sum float64
			for op, count := range &block.Counts {
				result.Counts[op] += count * w.times
				sum += count
			}
			tally(w, sum*w.times)
		}
		for i := range e.kernel.Accesses {
			a := &e.kernel.Accesses[i]
			flow := &result.Flows[a.Param]
			if a.Kind == artifact.Atomic {
				flow.Worst = Irregular
			}
			if a.Times == 0 || a.Kind == artifact.Atomic {
				continue
			}
			w := p.weigh(a.Guard)
			size, _ := p.point.Eval(a.Size)
			if n == 0 {
				strides[i] = p.strideOf(a, size)
			}
			times := w.times * float64(a.Times)
			if a.Kind == artifact.Read {
				result.Loads[strides[i]] += times * float64(size)
				flow.Loads += times * float64(size)
			} else {
				result.Stores[strides[i]] += times * float64(size)
				flow.Stores += times * float64(size)
			}
			flow.Accesses += times
			flow.Worst = max(flow.Worst, strides[i])
			flow.Uniform = flow.Uniform || strides[i] == Uniform
			result.Accesses += times
			tally(w, times)
		}
		p.countEdges(result.Edges)
	}
	if total > 0 {
		result.InLoops = result.InLoops / total
		result.Guessed = result.Guessed / total
	}
	return result
}

// countEdges adds the present sample.
func (p *profiler) countEdges(edges map[artifact.Origin]Frequency) {
	for _, e := range p.kernel.Edges {
		from, to := p.weigh(e.From), p.weigh(e.To)
		if from.times == 0 {
			continue
		}
		f := edges[e.Origin]
		f.Arrivals += from.times
		f.Entries += to.times
		if to.guesses > from.guesses {
			f.Guess = to.latest
		}
		edges[e.Origin] = f
	}
}

func (p *profiler) leaf(x *sym.Expr) (int64, bool) {
	switch x.Op {
	case sym.Item:
		return p.item[x.Index], true
	case sym.Load:
		// Data at one address is one value, whatever it is.
		if p.data >= 0 {
			offset, known := p.point.Eval(x.X)
			return offset % 1021 * 1031, known
		}
	case sym.Unknown, sym.Iter:
		return p.data, p.data >= 0
	}
	return p.launch.uniform(x)
}

// strideOf compares the addresses of this work-item and the next.
func (p *profiler) strideOf(a *artifact.Access, size int64) Stride {
	d := 0
	for d < 2 && p.launch.Global[d] == 1 {
		d++
	}
	var offsets [2]int64
	known := true
	for i := range offsets {
		p.data = int64(i)
		p.item[d] = p.item[d] + int64(i)
		p.point.Moved()
		offset, ok := p.point.Eval(a.Offset)
		offsets[i], known = offset, known && ok
	}
	p.data = -1
	p.item[d]--
	p.point.Moved()
	switch distance := abs(offsets[1] - offsets[0]); {
	case !known || a.Offset.Uses&sym.UsesUnknown != 0:
		return Irregular
	case distance == 0:
		return Uniform
	case distance <= size:
		return Unit
	case a.Offset.Uses&sym.UsesLoad != 0 && !walksStretch(a):
		return Irregular
	}
	return Strided
}

// weigh returns how often the sample reaches a guard, divided by the number of
// samples. It leaves the counters of the guard's loops at the sample's iteration.
func (p *profiler) weigh(guard *sym.Expr) weight {
	if w := p.weights[guard.ID]; w.set {
		return w
	}
	w, condition := weight{times: 1.0 / float64(len(samples)), set: true}, guard
	if guard.Op == sym.And {
		w, condition = p.weigh(guard.X), guard.Y
	}
	holds, known := p.point.Eval(condition)
	switch {
	case condition.Op == sym.Reached:
		trips, guess := p.trips(condition)
		if guess != NoGuess {
			w.guesses++
			w.latest = guess
			for _, test := range condition.Y.Conjuncts() {
				p.loopTests[test.ID] = true
			}
		}
		p.point.Set(condition.X, int64(p.iteration*trips))
		w.times = w.times * max(trips, 1)
		w.inLoop = true
	case condition.Op == sym.And:
		for _, part := range condition.Conjuncts() {
			w = p.branch(w, part)
		}
	case !known || holds == 0:
		w = p.branch(w, condition)
	}
	p.weights[guard.ID] = w
	return w
}

// branch scales a weight by the chance that a condition holds.
func (p *profiler) branch(w weight, condition *sym.Expr) weight {
	holds, known := p.point.Eval(condition)
	switch {
	case !known && p.loopTests[condition.ID]:
		// The trip count has allowed for it.
	case !known:
		w.times /= 2
		w.guesses++
		w.latest = Halfway
	case holds == 0 && condition.Op == sym.Equal && condition.Uses&sym.UsesLocalSize != 0:
		// One work-item of each group, which no sample happens to be.
		w.times /= float64(max(1, p.launch.Local[0]))
	case holds == 0:
		w.times = 0
	}
	return w
}

// trips estimates a loop's iterations.
func (p *profiler) trips(loop *sym.Expr) (float64, Guess) {
	bound, certain := p.point.Trips(loop.X, loop.Y)
	switch {
	case bound >= 0 && certain:
		return float64(bound), NoGuess
	case bound >= 0:
		return float64(bound) / 2, Halfway
	}
	for i := range p.kernel.Accesses {
		a := &p.kernel.Accesses[i]
		if a.Offset.Newest == loop.X.Serial && a.Offset.Uses&sym.UsesLoad != 0 && a.Size.Op == sym.Const && a.Size.Value > 0 {
			stretch := float64(p.launch.Args[a.Param].Size/a.Size.Value) / p.walkers(a.Offset)
			if len(loop.Y.Conjuncts()) > 1 { // a search, which may end sooner
				return stretch / 2, Halfway
			}
			return stretch, WholeBuffer
		}
	}
	return UnknownTrips, Blind
}

// walkers returns how many work-items differ in an offset. Those along a dimension that it ignores walk the same stretch.
func (p *profiler) walkers(offset *sym.Expr) float64 {
	n := 1.0
	for d, global := range p.launch.Global {
		if offset.Uses&(sym.UsesItem<<d) != 0 || offset.Uses&sym.UsesItems == 0 {
			n *= float64(global)
		}
	}
	return n
}
