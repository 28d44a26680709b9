package cgen

// Where each pure value is computed. It goes to the innermost body that holds all
// its uses, so that a rare branch pays for its own values; then out of the loops in
// which it does not change; and there it stands where the source had it, near the
// loads that it uses up.

import (
	"slices"
	"sort"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

// maxNesting is how deep values with one use are written into each other.
const maxNesting = 4

// A slot is the place before statement index of owner's body, or after its last.
type slot struct {
	owner *ir.Stmt
	index int
}

// level says how often a value is computed.
type level uint8

const (
	perLaunch level = iota
	perResume       // whenever a gang starts or goes on after a barrier; in the interior, once for a stretch
	inBody
)

// A placed value has a place in the C.
type placed struct {
	earliest slot // just after the last statement on which it depends
	at       slot
	uses     []slot
	level    level
	nesting  int
	inline   bool
	kept     bool // it lives across a barrier
}

// A Plan is a kernel that is ready to be printed.
type Plan struct {
	*ir.Func
	Shapes  *uniform.Info
	Routes  map[*ir.Stmt]*widen.Route
	Counted map[*ir.Stmt]*widen.Counted
	// Registers is what widen.Registers gives.
	Registers [2]int
	Grouped   bool
	// Interior, if set, is the plan for the copy that widen.Interior makes. That plan has Further.
	Interior *Plan
	Further  *ir.Value

	values   map[*ir.Value]*placed
	ordered  []*ir.Value // arguments before their users
	before   map[slot][]*ir.Value
	slots    map[*ir.Stmt]slot
	numbers  map[slot]int // in the order of the text
	defaults map[*ir.Value]*ir.Value

	barriers  []*ir.Stmt
	keepMasks bool
}

// Schedule places every value that a statement needs.
func (p *Plan) Schedule() {
	p.values = map[*ir.Value]*placed{}
	p.before = map[slot][]*ir.Value{}
	p.slots = map[*ir.Stmt]slot{}
	p.numbers = map[slot]int{}
	p.defaults = map[*ir.Value]*ir.Value{}
	p.number(p.Body)
	p.Body.Walk(p.noteUses)
	if p.Further != nil {
		p.use(p.Further, slot{p.Body, 0})
	}
	for i := len(p.ordered) - 1; i >= 0; i-- {
		p.place(p.ordered[i])
	}
	for _, v := range p.ordered {
		pl := p.values[v]
		if v.Op == ir.Result {
			continue
		}
		for _, arg := range v.Args {
			if p.values[arg].inline {
				pl.nesting = max(pl.nesting, p.values[arg].nesting+1)
			}
		}
		hoisted := pl.level != inBody && !isDivision(v) // the C compiler leaves a division in its loop
		once := len(pl.uses) == 1 && (pl.level == inBody && pl.at == pl.uses[0] || hoisted) && pl.nesting < maxNesting
		pl.inline = once || len(v.Args) == 0
		if !pl.inline && pl.level == inBody {
			p.before[pl.at] = append(p.before[pl.at], v)
		}
	}
	for at, values := range p.before {
		p.before[at] = p.interleave(values)
	}
}

func (p *Plan) number(s *ir.Stmt) {
	for i, inner := range s.Body {
		p.slots[inner] = slot{s, i}
		p.numbers[slot{s, i}] = len(p.numbers)
		if inner.Kind == ir.Barrier {
			p.barriers = append(p.barriers, inner)
		}
		if inner.Kind <= ir.If {
			p.number(inner)
		}
	}
	p.numbers[slot{s, len(s.Body)}] = len(p.numbers)
}

func (p *Plan) noteUses(s *ir.Stmt) {
	here := p.slots[s]
	args := s.Args
	if r := p.Routes[s]; r != nil {
		args = args[1:]
		p.use(r.Base, here)
		if r.Way != widen.Once || len(s.Access.Objects) > 1 {
			p.use(r.Base, here) // the quick and the slow path both name it
		}
		if r.Index != nil {
			p.use(r.Index.Value, here)
		}
		for _, t := range r.Terms {
			p.use(t.Value, here)
			p.use(t.Value, here)
		}
	}
	if c := p.Counted[s]; c != nil {
		p.use(c.End, here)
		for _, load := range slices.Concat(c.Direct, c.Indirect) {
			p.use(p.Routes[load].Base, here)
		}
	}
	for i, v := range args {
		if s.Kind != ir.Jump || v.Op != ir.Undef && v != p.defaults[s.Target.Results[i]] {
			p.use(v, here)
		}
	}
	for _, v := range s.Next {
		p.use(v, slot{s, len(s.Body)})
	}
	for _, result := range s.Results {
		p.visit(result)
		if s.Kind == ir.Block && p.Shapes.Diverges(s) {
			p.chooseDefault(result, here)
		}
	}
}

// chooseDefault starts a result off with an input that exists before its Block. The jumps that bring it then do nothing.
func (p *Plan) chooseDefault(result *ir.Value, block slot) {
	for _, input := range result.Inputs() {
		if input.Op != ir.Undef && (input.Op == ir.Const || input.Seq < result.Def.Seq || input.Op == ir.Result) && input.Pin < result.Def.Seq {
			p.defaults[result] = input
			p.use(input, block)
			return
		}
	}
}

func (p *Plan) use(v *ir.Value, at slot) {
	pl := p.visit(v)
	pl.uses = append(pl.uses, at)
}

func (p *Plan) visit(v *ir.Value) *placed {
	if pl := p.values[v]; pl != nil {
		return pl
	}
	pl := &placed{earliest: slot{p.Body, 0}}
	p.values[v] = pl
	switch {
	case v.Op == ir.Result && v.Def.Kind == ir.Loop:
		pl.earliest, pl.level = slot{v.Def, 0}, inBody
	case v.Op == ir.Result:
		def := p.slots[v.Def]
		pl.earliest, pl.level = slot{def.owner, def.index + 1}, inBody
	case v.Op == ir.Item, v.Op == ir.LocalID, v.Op == ir.GroupID, v.Op == ir.Lane, v.Op == ir.Frame:
		pl.level = perResume
	case v.Op == ir.Along:
		pl.level = inBody
	}
	for _, arg := range v.Args {
		from := p.visit(arg)
		pl.level = max(pl.level, from.level)
		if p.numbers[from.earliest] > p.numbers[pl.earliest] {
			pl.earliest = from.earliest
		}
	}
	if pl.level == perResume && len(v.Args) > 0 && !p.suitsResuming(v) {
		pl.level = inBody
	}
	p.ordered = append(p.ordered, v)
	return pl
}

// suitsResuming reports whether a value that depends on no statement is best computed at the level perResume.
func (p *Plan) suitsResuming(v *ir.Value) bool {
	cheap := !v.Type.IsFloat() && !isDivision(v)
	return !p.Shapes.Of(v).Varying() && (p.Further != nil || len(p.barriers) > 0 && cheap)
}

func isDivision(v *ir.Value) bool { return v.Op == ir.DivS || v.Op == ir.DivU }

// place chooses a value's slot, once all its users have theirs.
func (p *Plan) place(v *ir.Value) {
	pl := p.values[v]
	pl.at = pl.earliest
	if v.Op != ir.Result && pl.level == inBody {
		pl.at = pl.uses[0]
		for _, use := range pl.uses[1:] {
			pl.at = p.enclosing(pl.at, use)
		}
		if p.Shapes.Of(v).Varying() {
			pl.at = p.raised(v, pl)
		}
	}
	for _, arg := range v.Args {
		p.values[arg].uses = append(p.values[arg].uses, pl.at)
	}
}

// enclosing returns the last slot that comes before both a and b on every path.
func (p *Plan) enclosing(a, b slot) slot {
	for !b.owner.Inside(a.owner) {
		a = p.slots[a.owner]
	}
	for b.owner != a.owner {
		b = p.slots[b.owner]
	}
	return slot{a.owner, min(a.index, b.index)}
}

func (p *Plan) raised(v *ir.Value, pl *placed) slot {
	at := pl.at
	for owner := at.owner; owner != pl.earliest.owner; owner = owner.Parent {
		if owner.Kind == ir.Loop {
			at = p.slots[owner]
		}
	}
	if v.Op == ir.Select && len(pl.uses) == 1 && at == pl.at && at.index < len(at.owner.Body) && at.owner.Body[at.index].Kind == ir.Jump {
		return at // the jump may blend it in with its own mask
	}
	first := 0
	if at.owner == pl.earliest.owner {
		first = pl.earliest.index
	}
	between := at.owner.Body[first:at.index]
	at.index = first + sort.Search(len(between), func(i int) bool { return between[i].Seq > v.Seq })
	return at
}
