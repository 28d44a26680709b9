package hpart

import (
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A groupSearch finds the local size for a loop that one GPU runs, where the caller
// has left that open. No rule knows a kernel's registers, or what its groups share.
//
// A round times each size once on the device's clock, and the holder before and after
// them, so that a loop whose work shrinks does not favour the later ones. Timing slows a
// launch, so a round waits until the loop has run for many times what it will cost.
//
//	launch   1    2 ... 30   31    32   33   34 ...
//	size     256  512   512  1024  256  512  the fastest
//
// It can only cost time: the kernel cannot see its groups, or the compiler has found that
// they may be joined, and then each size is checked to touch the same bytes.
type groupSearch struct {
	device int
	// sizes starts with zeros, which stand for the rule's choice.
	sizes   [][3]int64
	seconds []float64
	best    int
	// The round begins at the shape's startAt-th launch. It has made tried trials, of
	// which pending have not ended.
	startAt, tried, pending int
}

const (
	// minGroupSearch is the seconds of a kernel below which the host sets the pace.
	minGroupSearch = 15e-6
	// groupGain is what another size's time must be, at most, of the holder's.
	groupGain = 0.98
	// The first round follows groupPatience seconds of the kernel, and each other one
	// groupRest times as many launches as the last.
	groupPatience = 20e-3
	groupRest     = 64
	// groupLead is how many launches are queued behind a round before its end is awaited.
	groupLead = 2
	// briefestItem is about the fewest seconds in which a compute unit gets through a work-item.
	briefestItem = 0.5e-9
)

// regroup sets the local size of a layout's launch, and may have it timed.
func (c *call) regroup(s *shape, l *layout, looping bool) {
	p, part := &s.placement, &l.placed[0]
	if part.Group = [3]int64{}; len(l.parts) > 1 || !l.built {
		return
	}
	if p.groups == nil || p.groups.device != part.Device {
		if !looping || !c.mayRegroup(s, part.Device) {
			return
		}
		p.groups = c.newGroupSearch(s, l)
	}
	g := p.groups
	if g.pending > 0 && p.launches-g.startAt == g.tried+groupLead {
		// Or a queued loop would be laid out to its end before the first time is known.
		c.engine.graph.AwaitSamples(0)
		c.engine.collectSamples()
	}
	size := g.best
	if p.launches >= g.startAt && g.tried <= len(g.sizes) && len(c.order.After) == 0 {
		if c.tag == nil {
			c.time(s, l, nil)
		}
		size, c.tag.(*timing).groups = g.next(), g
	}
	if t, ok := c.tag.(*timing); ok {
		t.size = size
	}
	part.Group = g.sizes[size]
}

func (c *call) newGroupSearch(s *shape, l *layout) *groupSearch {
	part, sizes := &l.placed[0], c.groupSizes(s, l)
	g := &groupSearch{device: part.Device, sizes: sizes, seconds: make([]float64, len(sizes)), startAt: math.MaxInt}
	if len(sizes) == 1 {
		return g
	}
	if s.localChoice == launch.Fixed {
		g.best = 1 // twice the work-items share what a group does for itself
	}
	own := part.Seconds - c.engine.latency(part.Device)
	if part.Seconds == 0 { // with no other choice, the model is not asked
		own = float64(c.shape.Whole().Items()) * briefestItem / float64(max(c.engine.devices[part.Device].Info.ComputeUnits, 1))
	}
	// A kernel that seems brief is searched late, and only once if it is.
	g.startAt = s.placement.launches + int(groupPatience/max(own, minGroupSearch/4))
	return g
}

// next returns the size for a trial.
func (g *groupSearch) next() int {
	if g.tried == 0 {
		for i := range g.seconds {
			g.seconds[i] = math.Inf(1)
		}
	}
	g.tried, g.pending = g.tried+1, g.pending+1
	return (g.best + g.tried - 1) % len(g.sizes)
}

// observe takes in the time of a trial, when the shape has had so many launches.
func (g *groupSearch) observe(size int, seconds float64, launches int) {
	g.seconds[size] = min(g.seconds[size], seconds)
	if g.pending--; g.pending > 0 || g.tried <= len(g.sizes) {
		return
	}
	least := slices.Min(g.seconds)
	if least < groupGain*g.seconds[g.best] {
		g.best = slices.Index(g.seconds, least)
	}
	if g.startAt, g.tried = groupRest*launches, 0; least < minGroupSearch {
		g.startAt = math.MaxInt
	}
}

func (c *call) mayRegroup(s *shape, d int) bool {
	e, k := c.engine, c.kernel
	return c.localChoice == launch.Free && !s.needsWarp && e.described[d].Type == "gpu" && e.devices[d].Info.Node() == "" &&
		e.options.Adapt != AdaptOff && !e.options.Reproducible && (s.localChoice == launch.Free || k.AnyGroup && c.shape.Dims == 1)
}

// groupSizes returns the sizes that are worth a trial in a layout of one part.
func (c *call) groupSizes(s *shape, l *layout) [][3]int64 {
	d := l.parts[0].device
	if sizes := s.groupSizes[d]; sizes != nil {
		return sizes
	}
	info, whole := c.engine.devices[d].Info, c.shape.Whole()
	ruled, tried := s.local, [][3]int64{{512, 1, 1}, {1024, 1, 1}}
	if s.localChoice == launch.Free {
		ruled, _ = device.OwnLocal(c.kernel.Kernel, info, l.placed[0].Kernel.MaxGroup, whole)
	}
	if whole.Hi[1] > 1 {
		tried = [][3]int64{{256, 1, 1}, {128, 2, 1}, {32, 8, 1}}
	}
	sizes := [][3]int64{{}}
	for _, size := range tried {
		divides := whole.Hi[0]%size[0] == 0 && whole.Hi[1]%size[1] == 0
		fills := whole.Items() >= 2*size[0]*size[1]*int64(info.ComputeUnits)
		if size != ruled && divides && fills && device.Fits(info, size, info.MaxGroup) &&
			(s.localChoice == launch.Free || size[0]%ruled[0] == 0 && c.touchesTheSame(s, l, size)) {
			sizes = append(sizes, size)
		}
	}
	if s.groupSizes == nil {
		s.groupSizes = map[int][][3]int64{}
	}
	s.groupSizes[d] = sizes
	return sizes
}

// touchesTheSame reports whether a layout's plan holds for another local size.
func (c *call) touchesTheSame(s *shape, l *layout, local [3]int64) bool {
	request := c.chooserFor(&shape{unfit: s.unfit, local: local, localChoice: s.localChoice}).request()
	if slices.ContainsFunc(request.Evaluators, func(e *region.Evaluator) bool { return e.Check() != nil }) {
		return false
	}
	other, err := plan.Boxes(request, []region.Slice{l.parts[0].slice})
	return err == nil && slices.EqualFunc(other.Pieces[0].Uses, l.plan.Pieces[0].Uses, func(a, b plan.Use) bool {
		return a.Window == b.Window && slices.Equal(a.Up, b.Up) && slices.Equal(a.Down, b.Down) && slices.Equal(a.Partial, b.Partial)
	})
}
