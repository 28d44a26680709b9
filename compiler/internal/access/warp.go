package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/sym"
	"github.com/hpart/hpart/compiler/internal/types"
)

// A kernel leans on a GPU's warp if one work-item reads local memory that another
// writes with no barrier in between:
//
//	t[lid] += t[lid + 16];
//	t[lid] += t[lid + 8];    // item 0 reads what item 8 has just written
//
// The search runs the recorded accesses of one warp, and reports only work-items
// that it has seen collide. Such kernels usually declare the memory volatile, and
// there it also takes conditions on data and arguments to hold, and data to be equal.

const (
	warpSize        = 32
	probeSize       = 1024 // stands for the global size and for every integer argument
	probeIterations = 8    // followed of each loop
	probeSteps      = 200_000
)

type warpProbe struct {
	*analysis
	point       *sym.Point
	local, item [3]int64
	steps       int
	equalData   bool
	// barriers has, for each loop counter, the conditions of each barrier in the loop.
	barriers map[*sym.Expr][][]*sym.Expr
}

func (a *analysis) findWarpRace(f *types.Func) {
	type interval struct {
		object *object
		epoch  int
	}
	var order []interval
	groups := make(map[interval][]record)
	var uses sym.Uses
	for _, r := range a.records {
		if r.object != nil && r.object.space == types.Local && r.Kind != artifact.Atomic && r.Times > 0 {
			key := interval{r.object, r.epoch}
			if groups[key] == nil {
				order = append(order, key)
			}
			groups[key] = append(groups[key], r)
			uses |= r.Offset.Uses | r.Guard.Uses
		}
	}
	if len(order) == 0 {
		return
	}
	p := &warpProbe{analysis: a, steps: probeSteps, barriers: a.barriersByLoop()}
	p.point = sym.NewPoint(a.Len(), p.leaf)
	for _, p.local = range probeGroups(f, uses) {
		for _, key := range order {
			if read, write, found := p.collide(groups[key]); found {
				a.needsWarp = true
				a.block(read.tok, "put barrier(CLK_LOCAL_MEM_FENCE) between the write and the read",
					"%s is read with no barrier after another work-item writes it at line %d, which works only within a GPU's warp",
					key.object.variable.Name, a.position(write.tok).Line)
				return
			}
		}
	}
}

func (a *analysis) barriersByLoop() map[*sym.Expr][][]*sym.Expr {
	barriers := make(map[*sym.Expr][][]*sym.Expr)
	for _, b := range a.blocks {
		if b.Counts[artifact.Barrier] == 0 {
			continue
		}
		var loop *sym.Expr
		for _, c := range b.Guard.Conjuncts() {
			if c.Op == sym.Reached {
				loop = c.X
				barriers[loop] = append(barriers[loop], nil)
			} else if list := barriers[loop]; loop != nil {
				list[len(list)-1] = append(list[len(list)-1], c)
			}
		}
	}
	return barriers
}

// probeGroups returns the work-group sizes to try, in the dimensions that the kernel uses.
func probeGroups(f *types.Func, uses sym.Uses) [][3]int64 {
	switch {
	case f.ReqdWorkGroupSize != [3]int64{}:
		return [][3]int64{f.ReqdWorkGroupSize}
	case uses&(sym.UsesItem<<2) != 0:
		return [][3]int64{{4, 4, 2}}
	case uses&(sym.UsesItem<<1) != 0:
		return [][3]int64{{8, 4, 1}, {warpSize, 8, 1}}
	}
	return [][3]int64{{warpSize, 1, 1}, {8 * warpSize, 1, 1}}
}

func (p *warpProbe) leaf(x *sym.Expr) (int64, bool) {
	switch x.Op {
	case sym.Item:
		return p.item[x.Index], true
	case sym.LocalSize:
		return p.local[x.Index], true
	case sym.GlobalSize:
		return probeSize * p.local[x.Index], true
	case sym.GlobalOffset:
		return 0, true
	case sym.Arg, sym.ImageSize:
		return probeSize, true
	}
	return 0, p.equalData
}

// A spot is an address, and a number for the stretch between barriers in loops.
type spot struct{ address, stretch int64 }

// collide looks for a place that one work-item writes and another reads. Several
// writers usually mean that the probe's group does not suit the kernel.
func (p *warpProbe) collide(records []record) (read, write record, found bool) {
	isRead := func(r record) bool { return r.Kind == artifact.Read }
	if !slices.ContainsFunc(records, isRead) || !slices.ContainsFunc(records, func(r record) bool { return !isRead(r) }) {
		return record{}, record{}, false
	}
	type writer struct{ item, record int }
	const several = -1
	writers := make(map[spot]writer)
	for i, r := range records {
		if !isRead(r) {
			p.addresses(r, func(item int, address spot) {
				if w, ok := writers[address]; !ok {
					writers[address] = writer{item, i}
				} else if w.item != item {
					writers[address] = writer{several, i}
				}
			})
		}
	}
	for _, r := range records {
		if isRead(r) && !found {
			p.addresses(r, func(item int, address spot) {
				if w, ok := writers[address]; ok && w.item != item && (w.item != several || r.Volatile) && !exclusive(r, records[w.record]) {
					read, write, found = r, records[w.record], true
				}
			})
		}
	}
	return read, write, found
}

// exclusive reports whether two accesses are in the two arms of a branch that all
// work-items take alike.
func exclusive(r, w record) bool {
	others := w.Guard.Conjuncts()
	return slices.ContainsFunc(r.Guard.Conjuncts(), func(c *sym.Expr) bool {
		return c.Uses&(sym.UsesItems|sym.UsesIter) == 0 && slices.ContainsFunc(others, func(d *sym.Expr) bool {
			return c.Op == sym.Not && c.X == d || d.Op == sym.Not && d.X == c
		})
	})
}

// addresses passes visit the places that each work-item of the warp gives r.
func (p *warpProbe) addresses(r record, visit func(item int, at spot)) {
	if p.steps < 0 {
		return
	}
	conditions := r.Guard.Conjuncts()
	p.steps -= len(conditions)
	items := int64(warpSize)
	if p.equalData = r.Volatile; r.Volatile {
		items *= 2 // a wavefront, on other GPUs
	}
	for item := range min(p.local[0]*p.local[1]*p.local[2], items) {
		p.item = [3]int64{item % p.local[0], item / p.local[0] % p.local[1], item / p.local[0] / p.local[1]}
		p.point.Moved()
		p.follow(conditions, r.Volatile, 0, func(stretch int64) {
			if address, ok := p.point.Eval(r.Offset); ok {
				visit(int(item), spot{address, stretch})
			}
		})
	}
}

// holds evaluates a condition. If bold is set, one that the probe cannot truly judge holds.
func (p *warpProbe) holds(x *sym.Expr, bold bool) bool {
	v, known := p.point.Eval(x)
	doubtful := !known || x.Uses&(sym.UsesItems|sym.UsesIter) == 0 || x.Uses&(sym.UsesLoad|sym.UsesUnknown) != 0
	return known && v != 0 || bold && doubtful
}

// follow calls arrive for each combination of iterations in which all conditions hold.
func (p *warpProbe) follow(conditions []*sym.Expr, bold bool, stretch int64, arrive func(stretch int64)) {
	if p.steps--; p.steps < 0 {
		return
	}
	if len(conditions) == 0 {
		arrive(stretch)
		return
	}
	c := conditions[0]
	if c.Op != sym.Reached {
		if p.holds(c, bold) {
			p.follow(conditions[1:], bold, stretch, arrive)
		}
		return
	}
	passed := func(barrier []*sym.Expr) bool {
		return !slices.ContainsFunc(barrier, func(c *sym.Expr) bool { return !p.holds(c, true) })
	}
	for k := range int64(probeIterations) {
		p.point.Set(c.X, k)
		if p.follow(conditions[1:], bold, stretch, arrive); !p.holds(c.Y, bold) {
			return
		}
		if slices.ContainsFunc(p.barriers[c.X], passed) {
			stretch = 1_000_003*stretch + int64(c.X.Serial) // any number that no other stretch has
		}
	}
}
