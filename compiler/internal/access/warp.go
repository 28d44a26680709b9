package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/compiler/sym"
)

// A kernel leans on a GPU's warp if one work-item reads local memory that another
// writes with no barrier in between:
//
//	t[lid] += t[lid + 16];
//	t[lid] += t[lid + 8];    // item 0 reads what item 8 has just written
//
// The search runs the recorded accesses of one warp, and reports only a pair of
// work-items that it has seen collide. A race that depends on the data goes
// unseen unless the memory is volatile, as in such kernels it usually is.

const (
	probeSize       = 1024 // stands for the global size and for every integer argument
	probeIterations = 8    // followed of each loop
	probeSteps      = 200_000
)

type warpProbe struct {
	*analysis
	point       *sym.Point
	local, item [3]int64
	steps       int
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
	p := &warpProbe{analysis: a, local: probeGroup(f, uses), steps: probeSteps}
	p.point = sym.NewPoint(a.Len(), p.leaf)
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

// probeGroup returns a work-group of about a warp, in the dimensions that the kernel uses.
func probeGroup(f *types.Func, uses sym.Uses) [3]int64 {
	switch {
	case f.ReqdWorkGroupSize != [3]int64{}:
		return f.ReqdWorkGroupSize
	case uses&(sym.UsesItem<<2) != 0:
		return [3]int64{4, 4, 2}
	case uses&(sym.UsesItem<<1) != 0:
		return [3]int64{8, 4, 1}
	}
	return [3]int64{32, 1, 1}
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
	return 0, false
}

// collide looks for a byte that just one work-item writes and another reads.
func (p *warpProbe) collide(records []record) (read, write record, found bool) {
	isRead := func(r record) bool { return r.Kind == artifact.Read }
	if !slices.ContainsFunc(records, isRead) || !slices.ContainsFunc(records, func(r record) bool { return !isRead(r) }) {
		return record{}, record{}, false
	}
	type writer struct{ item, record int }
	const several = -1
	writers := make(map[int64]writer)
	for i, r := range records {
		if !isRead(r) {
			p.addresses(r, func(item int, address int64) {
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
			p.addresses(r, func(item int, address int64) {
				if w, ok := writers[address]; ok && w.item != item && w.item != several {
					read, write, found = r, records[w.record], true
				}
			})
		}
	}
	return read, write, found
}

// addresses passes visit the addresses that each work-item of the warp gives r.
func (p *warpProbe) addresses(r record, visit func(item int, address int64)) {
	const warps = 64
	conditions := r.Guard.Conjuncts()
	for item := range min(p.local[0]*p.local[1]*p.local[2], warps) {
		p.item = [3]int64{item % p.local[0], item / p.local[0] % p.local[1], item / p.local[0] / p.local[1]}
		p.point.Moved()
		p.follow(conditions, r.Volatile, func() {
			if address, ok := p.point.Eval(r.Offset); ok {
				visit(int(item), address)
			}
		})
	}
}

// follow calls arrive for each combination of iterations in which all conditions
// hold. One without a value counts as holding only if bold is set.
func (p *warpProbe) follow(conditions []*sym.Expr, bold bool, arrive func()) {
	if p.steps--; p.steps < 0 {
		return
	}
	if len(conditions) == 0 {
		arrive()
		return
	}
	holds := func(x *sym.Expr) bool {
		v, known := p.point.Eval(x)
		return known && v != 0 || !known && bold
	}
	c := conditions[0]
	if c.Op != sym.Reached {
		if holds(c) {
			p.follow(conditions[1:], bold, arrive)
		}
		return
	}
	for k := range int64(probeIterations) {
		p.point.Set(c.X, k)
		p.follow(conditions[1:], bold, arrive)
		// Later iterations of a loop with a barrier lie beyond that barrier.
		if slices.Contains(p.synced, c.X) || !holds(c.Y) {
			return
		}
	}
}
