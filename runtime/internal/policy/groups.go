package policy

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A groupSearch finds the local size for a repeated launch that one GPU runs, where the caller
// has left that open. No rule knows a kernel's registers, or what its groups share.
//
// A round times each size once, and the holder before and after them, so that a loop whose work
// shrinks does not favour the later ones. A round waits until the shape has run for many times
// what it will cost.
//
//	launch   1    2 ... 30   31    32   33   34 ...
//	size     256  512   512  1024  256  512  the fastest
//
// It can only cost time: the kernel cannot see its groups, or the compiler has found that
// they may be joined, and then each size is checked to touch the same bytes.
type groupSearch struct {
	// plan is the one for which the sizes were checked.
	plan *plan.Plan
	// targets has the plan's target with each size. The first has zeros, for the device's own rule.
	targets []Target
	seconds []float64
	best    int
	// gain is what another size's time must be, at most, of the holder's.
	gain float64
	// The round begins at the shape's startAt-th launch. It has made tried trials, of
	// which pending have not ended.
	startAt, tried, pending int
}

const (
	// A kernel's time on the device's clock is steadier than that of a whole call.
	kernelGain, callGain = 0.98, 0.95
	// The first round follows groupPatience seconds of the kernel, and for whole calls at least
	// callPatience of them. Each other round follows groupRest times as many launches as the last.
	groupPatience = 20e-3
	callPatience  = 40
	groupRest     = 64
	// groupLead is how many launches are queued behind a round before its end is awaited.
	groupLead = 2
)

// regroup may give a decision's one target a local size, and have it timed.
func (s *shape) regroup(r *Request, d *Decision, looping bool) {
	if len(d.Targets) > 1 || d.Trial || !s.mayRegroup(r, d.Targets[0].Device) {
		return
	}
	if s.groups == nil || s.groups.plan != d.Plan {
		if !looping || s.launches == 1 || len(d.layout.index.probes) > 0 {
			return
		}
		s.groups = s.planner(r).newGroupSearch(d.layout)
	}
	g := s.groups
	d.size = g.best
	if s.launches >= g.startAt && g.tried <= len(g.targets) && !r.Held {
		d.size = g.next()
		d.groups = g
		d.Timed = true
	} else if g.pending > 0 && s.launches-g.startAt == g.tried+groupLead-1 {
		d.Lead = 0
	}
	d.Targets = g.targets[d.size : d.size+1]
	if ofTactic := d.Tactic.Local(); ofTactic != ([3]int64{}) && ofTactic != d.Targets[0].Local {
		d.Tactic = model.NoTactic
	}
}

func (s *shape) mayRegroup(r *Request, d int) bool {
	l := r.Launch
	if !s.suitsOtherGroups(d) || l.LocalChoice != launch.Free {
		return false
	}
	allowed := s.adapts || s.resident && s.policy.Adapt && !s.policy.Reproducible
	return allowed && (s.localChoice == launch.Free || l.Kernel.AnyGroup && l.Range.Dims == 1)
}

// suitsOtherGroups reports whether a device may get another local size than its own rule's.
func (s *shape) suitsOtherGroups(d int) bool {
	return s.devices[d].Type == model.GPU && s.devices[d].Node == "" && !s.needsWarp
}

func (p *planner) newGroupSearch(l *layout) *groupSearch {
	g := &groupSearch{plan: l.plan, targets: l.targets[:1:1], gain: kernelGain, startAt: math.MaxInt}
	seconds := p.kernelSeconds(l)
	if seconds == 0 {
		return g
	}
	for _, size := range p.groupSizes(l) {
		t := l.targets[0]
		t.Local = size
		g.targets = append(g.targets, t)
	}
	if len(g.targets) == 1 {
		return g
	}
	g.targets[0].Local = [3]int64{}
	start := cmp.Or(p.taughtLocal, l.targets[0].Local)
	g.seconds = make([]float64, len(g.targets))
	// A kernel that seems brief is searched late, and only once if it is.
	wait := int(groupPatience / max(seconds, measured.MinGroupSearch/4))
	if !p.resident {
		g.gain = callGain
		wait = max(wait, callPatience)
	}
	g.startAt = p.launches + wait
	if at := slices.IndexFunc(g.targets, func(t Target) bool { return t.Local == start }); at > 0 {
		g.best = at
	} else if p.localChoice == launch.Fixed {
		g.best = 1 // twice the work-items share what a group does for itself
	}
	return g
}

// kernelSeconds estimates the time of a layout's one kernel. It is 0 for a call that is mostly
// transfers, whose time would not show the kernel's.
func (p *planner) kernelSeconds(l *layout) float64 {
	d := l.targets[0].Device
	least := p.devices[d].LeastSeconds(p.sizes.Whole().Items())
	if p.adapts && p.predict() != nil { // a lesson needs the forecast too
		return 0
	}
	if p.resident {
		return max(l.seconds[0]-p.latency(d), least)
	}
	shares := p.usableShares(l)
	moving := p.forecast.Moving(shares)
	if moving > 0.5 {
		return 0
	}
	return max(p.forecast.Seconds(shares)*(1-moving), least)
}

// groupSizes returns the sizes that are worth a trial in a layout with one target.
func (p *planner) groupSizes(l *layout) (sizes [][3]int64) {
	d := l.targets[0].Device
	device := &p.devices[d]
	whole := p.sizes.Whole()
	ruled := p.local
	if p.localChoice == launch.Free {
		ruled = p.code.OwnLocal(d, l.plan.Pieces[0].Slice)
	}
	for _, tactic := range model.GroupTactics(whole.Hi[1]) {
		size := tactic.Local()
		items := size[0] * size[1]
		fits := items <= device.MaxGroup && size[0] <= device.MaxLocal[0] && size[1] <= device.MaxLocal[1]
		fills := whole.Items() >= 2*items*int64(device.Units)
		if size == ruled || !fits || !fills || !divides(size, l.plan.Pieces) {
			continue
		}
		if p.localChoice == launch.Free || size[0]%ruled[0] == 0 && p.touchesTheSame(l, size) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// divides reports whether all pieces are made of whole groups of a size.
func divides(size [3]int64, pieces []plan.Piece) bool {
	for _, piece := range pieces {
		for dim, n := range size {
			if piece.Slice.Lo[dim]%n != 0 || piece.Slice.Hi[dim]%n != 0 {
				return false
			}
		}
	}
	return true
}

// touchesTheSame reports whether the pieces of a layout use the same bytes with another local size.
func (p *planner) touchesTheSame(l *layout, local [3]int64) bool {
	boxes := make([]region.Slice, len(l.plan.Pieces))
	for i, piece := range l.plan.Pieces {
		boxes[i] = piece.Slice
	}
	var plans [2]*plan.Plan
	for i, size := range [...][3]int64{p.local, local} {
		other := p.planner(p.request)
		other.sizes.Local = size
		request := other.planRequest(l.asked)
		request.Evaluators = other.evaluators()
		if slices.ContainsFunc(request.Evaluators, func(e *region.Evaluator) bool { return e.Check() != nil }) {
			return false
		}
		var err error
		plans[i], err = plan.Boxes(request, boxes)
		if err != nil {
			return false
		}
	}
	sameUse := func(a, b plan.Use) bool {
		return a.Window == b.Window && slices.Equal(a.Up, b.Up) && slices.Equal(a.Down, b.Down) && slices.Equal(a.Partial, b.Partial)
	}
	return slices.EqualFunc(plans[0].Pieces, plans[1].Pieces, func(a, b plan.Piece) bool { return slices.EqualFunc(a.Uses, b.Uses, sameUse) })
}

// next returns the place of the size for a trial.
func (g *groupSearch) next() int {
	if g.tried == 0 {
		for i := range g.seconds {
			g.seconds[i] = math.Inf(1)
		}
	}
	g.tried++
	g.pending++
	return (g.best + g.tried - 1) % len(g.targets)
}

// observe takes in the time of a trial, when the shape has had so many launches. It reports
// whether another size has become the best.
func (g *groupSearch) observe(size int, seconds float64, launches int) (changed bool) {
	g.seconds[size] = min(g.seconds[size], seconds)
	g.pending--
	if g.pending > 0 || g.tried <= len(g.targets) {
		return false
	}
	least := slices.Min(g.seconds)
	changed = least < g.gain*g.seconds[g.best]
	if changed {
		g.best = slices.Index(g.seconds, least)
	}
	g.tried = 0
	g.startAt = groupRest * launches
	if least < measured.MinGroupSearch {
		g.startAt = math.MaxInt
	}
	return changed
}

func (s *shape) observeGroup(d *Decision, seconds float64) {
	g := d.groups
	if s.resident {
		seconds -= s.latency(d.Targets[0].Device)
	}
	if g.observe(d.size, seconds, s.launches) && s.adapts {
		s.taughtLocal = g.targets[g.best].Local
		s.noteLesson(d.layout)
	}
}
