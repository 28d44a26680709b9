package sym

import "sort"

// A Point evaluates expressions for one work-item at one moment.
type Point struct {
	leaf     func(*Expr) (int64, bool)
	counters []int64 // by ID, where set says so
	set      []bool
	memo     []result
	// changes says when the leaves from each Serial on last changed. Both rise along it.
	changes []change
	now     uint32
	steps   int
}

type result struct {
	value int64
	when  uint32
	known bool
}

type change struct {
	serial int32
	when   uint32
}

// maxSteps bounds the work of a Point. Beyond it nothing more is known.
const maxSteps = 1 << 21

// NewPoint returns a Point for expressions with IDs below exprs. It asks leaf
// for the value of every operation from Arg to Load, except for the loop
// counters that have been Set.
func NewPoint(exprs int, leaf func(*Expr) (int64, bool)) *Point {
	p := &Point{leaf: leaf, counters: make([]int64, exprs), set: make([]bool, exprs), memo: make([]result, exprs)}
	p.Moved()
	return p
}

// Moved tells the Point that its leaves have new values.
func (p *Point) Moved() { p.changed(0) }

// Set gives a loop counter a value.
func (p *Point) Set(iter *Expr, value int64) {
	p.counters[iter.ID] = value
	p.set[iter.ID] = true
	p.changed(iter.Serial)
}

// changed outdates the values that can depend on a leaf with the given Serial.
// Older ones stay, such as the trip count of an earlier loop.
func (p *Point) changed(serial int32) {
	p.now++
	p.changes = append(p.changes[:p.changesUpTo(serial-1)], change{serial, p.now})
}

func (p *Point) changesUpTo(serial int32) int {
	return sort.Search(len(p.changes), func(i int) bool { return p.changes[i].serial > serial })
}

// Eval returns the value of e, if it is known and fits an int64. Reached is
// taken to hold, and Trips is as Point.Trips finds it.
func (p *Point) Eval(e *Expr) (int64, bool) {
	if e.Op == Const {
		return e.Value, true
	}
	if r := p.memo[e.ID]; r.when != 0 && r.when >= p.changes[p.changesUpTo(e.Newest)-1].when {
		return r.value, r.known
	}
	p.steps++
	if p.steps > maxSteps {
		return 0, false
	}
	value, known := p.compute(e)
	p.memo[e.ID] = result{value, p.now, known}
	return value, known
}

func (p *Point) compute(e *Expr) (int64, bool) {
	switch e.Op {
	case Iter:
		if p.set[e.ID] {
			return p.counters[e.ID], true
		}
	case Reached:
		return 1, true
	case Sample:
		return 0, false
	case Trips:
		n, certain := p.Trips(e.X, e.Y)
		return n, certain && n >= 0
	}
	if e.Op <= Load {
		return p.leaf(e)
	}
	x, xKnown := p.Eval(e.X)
	switch e.Op {
	case Not:
		return 1 - x, xKnown
	case Wrap:
		v, ok := e.Type.Convert(x)
		return v, ok && xKnown
	case Narrow:
		v, _ := e.Type.Convert(x)
		return x, xKnown && v == x
	case Select:
		if !xKnown {
			return 0, false
		}
		if x != 0 {
			return p.Eval(e.Y)
		}
		return p.Eval(e.Z)
	}
	y, yKnown := p.Eval(e.Y)
	if e.Op == And || e.Op == Or {
		if absorbing := truth(e.Op == Or); xKnown && x == absorbing || yKnown && y == absorbing {
			return absorbing, true
		}
	}
	if !xKnown || !yKnown {
		return 0, false
	}
	return Apply(e.Op, x, y)
}

// Trips finds the first value of the counter at which again fails, or -1 if it
// finds none. It takes each conjunct to fail for good once it has failed, so it
// serves estimates, not proofs. Certain says that all conjuncts had values.
func (p *Point) Trips(iter, again *Expr) (n int64, certain bool) {
	n, certain = -1, true
	for _, test := range again.Conjuncts() {
		k, known := p.firstFailure(iter, test)
		certain = certain && known
		if n < 0 || k >= 0 && k < n {
			n = k
		}
	}
	return n, certain
}

func (p *Point) firstFailure(iter, again *Expr) (n int64, known bool) {
	p.Set(iter, 0)
	holds, known := p.Eval(again)
	switch {
	case !known:
		return -1, false
	case holds == 0:
		return 0, true
	case again.Newest < iter.Serial:
		return -1, true
	}
	fails := func(k int64) bool {
		p.Set(iter, k)
		holds, known := p.Eval(again)
		return known && holds == 0
	}
	if k := p.crossing(iter, again); k > 0 {
		for n := k; n <= k+1; n++ {
			if fails(n) && !fails(n-1) {
				return n, true
			}
		}
	}
	return search(fails), true
}

// crossing extends the two sides of a comparison in a straight line from
// iterations 0 and 1, and returns about where they meet.
func (p *Point) crossing(iter, test *Expr) int64 {
	if test.Op == Not {
		test = test.X
	}
	if test.Op != Less && test.Op != Equal {
		return 0
	}
	var gap [2]int64
	for k := range gap {
		p.Set(iter, int64(k))
		x, _ := p.Eval(test.X)
		y, _ := p.Eval(test.Y)
		gap[k] = y - x
	}
	k, _ := Apply(Div, gap[0], gap[0]-gap[1])
	return k
}

// search steps through the iterations that a shifting counter can last,
// and then doubles and bisects.
func search(fails func(int64) bool) int64 {
	const stepped, longest = 64, 1 << 32
	for k := int64(1); k <= stepped; k++ {
		if fails(k) {
			return k
		}
	}
	lo, hi := int64(stepped), int64(2*stepped)
	for ; !fails(hi); lo, hi = hi, 2*hi {
		if hi >= longest {
			return -1
		}
	}
	for lo+1 < hi {
		if mid := (lo + hi) / 2; fails(mid) {
			hi = mid
		} else {
			lo = mid
		}
	}
	return hi
}
