package region

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// A kernel may lean on a GPU's warp if two work-items of a group touch one place
// with no barrier between, and one of them writes it:
//
//	t[lid] += t[lid + 16];
//	t[lid] += t[lid + 8];    // item 0 reads what item 8 has just written
//
// The proof that none do takes each pair of steps, for two arbitrary work-items of an
// arbitrary group. That they differ, that both guards hold, that no barrier lies between
// and that the bytes overlap are linear constraints once the launch's sizes are numbers.
// The invariant is that every real collision satisfies them, so a pair is safe if they
// contradict each other. Whatever is not proved counts as a race.

// The most work for a whole proof, and for a question that has another way to an answer.
const proofWork, shortTry = 1 << 22, 1 << 11

// Race returns the first place at which a launch may rely on work-items running in
// step, or nil if it is proved not to. The answer does not depend on the contents of buffers.
func Race(k *artifact.Kernel, l *Launch) *artifact.Note {
	if items := (Slice{Hi: l.Local}).Items(); k.SubGroupSlots != 0 && items > k.SubGroupSlots {
		return &artifact.Note{
			Pos:     k.Pos,
			Message: fmt.Sprintf("a local array has room for %d sub-groups, and on some devices a group has %d", k.SubGroupSlots, items),
			Remedy:  "give it an element for each work-item of the group",
		}
	}
	p := &prover{kernel: k, launch: l, places: l.Places}
	p.work = proofWork
	p.readSteps()
	for j := range p.steps {
		b := &p.steps[j]
		if b.Kind == artifact.Wait && p.diverges(b) {
			return &artifact.Note{
				Pos: b.Pos, Message: "only some work-items of a group may reach the barrier, which works only on a GPU",
				Remedy: "let all work-items reach it, and put the condition around the work on either side",
			}
		}
		if b.Kind == artifact.Wait || !p.written[b.place.Buffer] {
			continue
		}
		for i := j; i >= 0 && (i > b.barrierBefore || len(b.loops) > 0); i-- {
			if a := &p.steps[i]; p.conflict(a, b) && p.races(a, b) {
				return p.describe(a, b)
			}
		}
	}
	return nil
}

// A prover holds the proof for one launch.
type prover struct {
	theory
	kernel  *artifact.Kernel
	launch  *Launch
	places  []Place // by Step.Memory
	written []bool  // by Place.Buffer
	steps   []step
	// barriers has the steps that are barriers.
	barriers []*step

	size  [3]int64  // of a work-group
	group [3]linear // its index
	items [2]*scope
	// distinct says that the two items differ, and lie in the range.
	distinct *clause

	results map[operation]linear
	squares map[int]square // by symbol
	uniform sym.Uniformity
	// apart has the answers of plainlyApart.
	apart map[operation]bool
}

// wavefront is the most work-items that run in step.
const wavefront = 64

// start sets up the two work-items, when the first question needs them.
func (p *prover) start() {
	if p.distinct != nil {
		return
	}
	p.size = p.groupSize()
	p.results = make(map[operation]linear)
	p.apart = make(map[operation]bool)
	for _, serial := range p.kernel.Uniform {
		put(&p.uniform.Unknowns, serial, true)
	}
	if p.kernel.SeesGroups && p.launch.Uneven() {
		p.work = 0 // expressions take all groups to be of one size
	}
	common := &scope{prover: p}
	common.common = common
	p.items = [2]*scope{{prover: p, common: common}, {prover: p, common: common}}
	var inRange, differ []*clause
	for d, size := range p.size {
		global := p.launch.Global[d]
		p.group[d] = p.some(interval{0, max(global-1, 0) / size})
		for _, item := range p.items {
			item.lane[d] = p.some(interval{0, size - 1})
			inRange = append(inRange, p.below(p.sum(item.lane[d], size, p.group[d]), constant(global)))
		}
		a, b := p.items[0].lane[d], p.items[1].lane[d]
		differ = append(differ, p.below(a, b), p.below(b, a))
	}
	p.distinct = allOf(anyOf(differ...), allOf(inRange...))
}

// groupSize returns the launch's local size. If that is left open, a program can count
// on no more than that a wavefront is made of neighbours.
func (p *prover) groupSize() [3]int64 {
	size := p.launch.Local
	open := !p.kernel.SeesGroups && size[0]*size[1]*size[2] <= 1
	left := int64(wavefront)
	for d := range size {
		if open {
			size[d] = min(left, p.launch.Global[d])
		}
		size[d] = max(size[d], 1)
		left /= size[d]
	}
	return size
}

// conflict reports whether the order of two steps of different work-items can matter,
// should they touch the same bytes.
func (p *prover) conflict(a, b *step) bool {
	switch {
	case a.Kind == artifact.Wait, a.place.Buffer != b.place.Buffer, a == b && len(a.loops) == 0:
		return false
	case a.Commutes != "" && a.Commutes == b.Commutes:
		return false
	case a.Kind == artifact.Read || b.Kind == artifact.Read:
		return a.Kind != b.Kind
	}
	// Nothing is read. Writes at places that the data gives are a scatter, and writes that all
	// groups make to one place have no order on a GPU either.
	if p.isPlain(a) && p.isPlain(b) {
		placed := func(s *step) bool {
			return !usesData(s.Offset) && !s.reachesAsFarAsDataSays() && s.Offset.Uses&sym.UsesItems != 0
		}
		return placed(a) && placed(b)
	}
	return !usesData(a.Offset) || !usesData(b.Offset)
}

// isPlain reports whether a step is in a buffer, with no sign that work-items talk through it.
func (p *prover) isPlain(s *step) bool {
	return !s.Ordered && s.Memory < len(p.kernel.Params) && p.kernel.Params[s.Memory].Kind != artifact.Local
}

// A meeting is a way in which two work-items come to two steps, the second after the first.
type meeting struct {
	steps [2]*step
	// Both are in the same iteration of their outermost shared loops. If carried is set,
	// the second is in a later iteration of the next loop. Other counters are unrelated.
	shared  int
	carried bool
}

// races reports whether two work-items may collide in two steps, a not after b in the source.
func (p *prover) races(a, b *step) bool {
	common := 0
	for common < min(len(a.loops), len(b.loops)) && a.loops[common] == b.loops[common] {
		common++
	}
	// Without a barrier in the loop, two work-items may be in any two of its iterations.
	depth := 0
	for ; depth < common && (a == b || p.holdsBarrier(a.loops[depth])); depth++ {
		if p.meets(meeting{[2]*step{a, b}, depth, true}) || a != b && p.meets(meeting{[2]*step{b, a}, depth, true}) {
			return true
		}
	}
	return a != b && p.meets(meeting{[2]*step{a, b}, depth, false})
}

func (p *prover) meets(m meeting) bool {
	if p.alwaysHasBarrier(m) {
		return false
	}
	p.start()
	return p.collides(m, nil)
}

// A counter is that of a loop around one of a meeting's steps.
type counter struct{ side, depth int }

// collides reports whether the bytes may overlap in a meeting, with some counters fixed.
// Where that may be only because a counter is used in a way that is not linear, as in
// lid ^ (1 << k), it asks again for each of the counter's values.
func (p *prover) collides(m meeting, fixed map[counter]int64) bool {
	p.work -= nodeCost
	if p.work < 0 {
		return true
	}
	scopes, free := p.enter(m, fixed)
	collision, distance := p.collision(m, scopes)
	symbolOf := func(c counter) int { return scopes[c.side][c.depth+1].counter.terms[0].variable }
	nonlinearCounter := func(symbols []int) int {
		const fewIterations = 256
		return slices.IndexFunc(free, func(c counter) bool {
			return p.symbols[symbolOf(c)].hi <= fewIterations && p.dependsNonlinearly(symbols, symbolOf(c))
		})
	}

	// An address that is nonlinear gets one short try for all values at once.
	budget := p.work
	nonlinear := nonlinearCounter(distance.symbols())
	if nonlinear >= 0 {
		budget = shortTry
	}
	used, may := p.consistent(budget, collision)
	if may && nonlinear < 0 {
		nonlinear = nonlinearCounter(used)
	}
	if !may || nonlinear < 0 {
		return may
	}
	c := free[nonlinear]
	defer func() { delete(fixed, c) }()
	for k := range p.symbols[symbolOf(c)].hi + 1 {
		put(&fixed, c, k)
		if p.collides(m, fixed) {
			return true
		}
	}
	return false
}

// enter returns, for each side of a meeting, its scope in each of its loops, from none
// to all. Free lists the counters that are symbols.
func (p *prover) enter(m meeting, fixed map[counter]int64) (scopes [2][]*scope, free []counter) {
	for side, step := range m.steps {
		s := p.items[side]
		scopes[side] = append(make([]*scope, 0, 1+len(step.loops)), s)
		for depth, loop := range step.loops {
			k, isFixed := fixed[counter{side, depth}]
			value := constant(k)
			switch {
			case side == 1 && depth < m.shared:
				value = scopes[0][depth+1].counter
			case !isFixed:
				value = s.counterOf(loop)
				if !value.isConstant() {
					free = append(free, counter{side, depth})
				}
			}
			s = s.at(loop.X, value)
			scopes[side] = append(scopes[side], s)
		}
	}
	return scopes, free
}

// collision returns the clause that the bytes overlap in a meeting, and the distance of the addresses.
func (p *prover) collision(m meeting, scopes [2][]*scope) (*clause, linear) {
	a, b := m.steps[0], m.steps[1]
	s, t := scopes[0][len(a.loops)], scopes[1][len(b.loops)]
	distance := p.sum(s.value(a.Offset).plus(a.place.Offset-b.place.Offset), -1, t.value(b.Offset))
	sizes := [2]linear{s.value(a.Size), t.value(b.Size)}
	if p.plainlyApart(distance, sizes) {
		return never, linear{}
	}
	order := always
	if m.carried {
		order = p.below(scopes[0][m.shared+1].counter, scopes[1][m.shared+1].counter)
	}
	premise := allOf(p.dataPremise(m, scopes), p.squaresIn(distance))
	all := allOf(p.overlap(distance, sizes[0], sizes[1]), p.distinct, order, premise, s.test(a.Guard, true), t.test(b.Guard, true), p.noBarrierBetween(m, scopes))
	return all, distance
}

// overlap says that two runs of bytes overlap, the first starting so far after the second.
func (p *prover) overlap(distance, firstSize, secondSize linear) *clause {
	return allOf(p.below(distance, secondSize), p.below(distance.negated(), firstSize))
}

// plainlyApart reports whether the addresses alone keep two accesses apart. Unrolled
// code asks that about the same few distances many times.
func (p *prover) plainlyApart(distance linear, sizes [2]linear) bool {
	if !sizes[0].isConstant() || !sizes[1].isConstant() {
		return false
	}
	key := operation{x: distance.key(), y: linear{sizes[0].constant, []term{{0, sizes[1].constant}}}.key()}
	apart, ok := p.apart[key]
	if !ok {
		_, may := p.consistent(shortTry, p.overlap(distance, sizes[0], sizes[1]), p.distinct)
		apart = !may
		p.apart[key] = apart
	}
	return apart
}

func (p *prover) describe(a, b *step) *artifact.Note {
	if a.Kind == artifact.Read {
		a, b = b, a
	}
	verb, flag := "written", "CLK_LOCAL_MEM_FENCE"
	if b.Kind == artifact.Read {
		verb = "read"
	}
	var name string
	if params := p.kernel.Params; b.Memory >= len(params) {
		name = p.kernel.Locals[b.Memory-len(params)]
	} else {
		name = params[b.Memory].Name
		if params[b.Memory].Kind != artifact.Local {
			flag = "CLK_GLOBAL_MEM_FENCE"
		}
	}
	return &artifact.Note{
		Pos: b.Pos,
		Message: fmt.Sprintf("%s is %s where another work-item may write it at line %d with no barrier between, which works only within a GPU's warp",
			name, verb, a.Pos.Line),
		Remedy: fmt.Sprintf("put barrier(%s) between the two, or keep each work-item to elements of its own", flag),
	}
}
