package cgen

// Loads and stores, through the macros of bounds.h and access.h.

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

// report returns the number by which the runtime learns of a bad access, and the step to that of its next element.
func (p *printer) report(memory string, places []artifact.Pos) (number, step int) {
	if !slices.ContainsFunc(places, func(pos artifact.Pos) bool { return pos != places[0] }) {
		site := artifact.Site{Memory: memory, Pos: places[0]}
		if p.reported[site] == 0 {
			p.native.Sites = append(p.native.Sites, site)
			p.reported[site] = len(p.native.Sites)
		}
		return p.reported[site], 0
	}
	number = len(p.native.Sites) + 1
	for _, pos := range places {
		p.native.Sites = append(p.native.Sites, artifact.Site{Memory: memory, Pos: pos})
	}
	return number, 1
}

// site returns the index of an access in the table of sites.
func (p *printer) site(a *ir.Access) int {
	names, reach := []string{}, ""
	for _, o := range a.Objects {
		names = append(names, o.Name)
		reach += fmt.Sprintf("%d, ", p.object(o))
	}
	if len(names) == 0 {
		names = append(names, "a null pointer")
	}
	number, step := 0, 0
	if !a.Speculative {
		number, step = p.report(strings.Join(names, " or "), a.Places)
	}
	simple := 0
	if a.Count == 1 && len(a.Objects) == 1 {
		simple = 1
	}
	text := fmt.Sprintf("{%#x, %d, %d, %d, %d, %d, (const int[]){%s-1}}", a.Used, a.Size, a.Count, number, step, simple, reach)
	index, known := p.siteIndex[text]
	if !known {
		index = len(p.sites)
		p.siteIndex[text] = index
		p.sites = append(p.sites, text)
	}
	return index
}

// memory returns the memory against which an access is checked quickly. Of several, it is the one that holds probe.
func (p *printer) memory(a *ir.Access, probe string) string {
	if len(a.Objects) == 0 {
		return "((memory){0, 0})"
	}
	text := p.memoryOf(a.Objects[0])
	for _, o := range a.Objects[1:] {
		text = fmt.Sprintf("either(%s, %s, %s)", probe, p.memoryOf(o), text)
	}
	return text
}

// sure returns the condition under which an access needs no check.
func (p *printer) sure(s *ir.Stmt) string {
	a, r := s.Access, p.Routes[s]
	readsBeyond := a.Used>>(a.Count-1) == 0
	switch {
	case r.Safe, p.isUnchecked(s):
		return "1"
	case !r.Provable || len(a.Objects) != 1 || a.Objects[0].Space != ir.Buffer || a.Objects[0].Param >= 64 || readsBeyond:
		return "0"
	}
	return fmt.Sprintf("proved(%d)", a.Objects[0].Param)
}

// relative returns an offset from a route's origin as one in the chosen memory.
func relative(a *ir.Access, offset string) string {
	if len(a.Objects) > 1 {
		return offset + " - in_.start"
	}
	return offset
}

// checked returns the address at an offset from a route's origin, or a harmless one.
func (p *printer) checked(s *ir.Stmt, offset string) string {
	a, macro := s.Access, "WRITABLE"
	if s.Kind == ir.Load {
		macro = "READABLE"
	}
	return fmt.Sprintf("%s(%d, %s, %s, %s, %d)", macro, p.site(a), p.memory(a, offset), p.sure(s), relative(a, offset), a.Bytes())
}

// element returns the C type that moves a value in size bytes.
func element(t ir.Type, size int64) string {
	if size < 4 {
		return fmt.Sprintf("u%d", 8*size)
	}
	return t.String()
}

// indexed returns the operands of ELEMENT.
func (p *printer) indexed(s *ir.Stmt) string {
	a, r := s.Access, p.Routes[s]
	extend := "(u64)"
	if r.Index.Value.Type == ir.I32 {
		extend = "u64_from_" + withSign(ir.I32, r.Index.Signed)
	}
	index := fmt.Sprintf("%s, %s, %s", r.Index.Value.Type, extend, p.scalar(r.Index.Value))
	return fmt.Sprintf("%d, %s, %s, %s, %s, %du, %d", p.site(a), p.memory(a, ""), p.sure(s), p.scalar(r.Base), index, r.Index.Scale, a.Bytes())
}

func (p *printer) scalarAccess(s *ir.Stmt) {
	a := s.Access
	if a.Volatile {
		p.line(`__asm__ volatile("" ::: "memory");`)
	}
	if s.Kind == ir.Load && a.Count == 1 && p.Routes[s].Index != nil {
		p.define(s.Results[0], fmt.Sprintf("GET_ELEMENT(%s, %s)", element(s.Results[0].Type, a.Size), p.indexed(s)))
		return
	}
	address := p.checked(s, p.scalar(p.Routes[s].Base))
	if p.Routes[s].Index != nil {
		address = "ELEMENT(" + p.indexed(s) + ")"
	}
	switch {
	case s.Kind == ir.Store:
		t := element(s.Args[1].Type, a.Size)
		p.line("put_%s(%s, (%[1]s)%[3]s);", t, address, p.scalar(s.Args[1]))
	case a.Count == 1:
		p.define(s.Results[0], fmt.Sprintf("get_%s(%s)", element(s.Results[0].Type, a.Size), address))
	default:
		p.line("u64 at_%d = %s;", s.Seq, address)
		used := a.Used
		for _, result := range s.Results {
			offset := int64(bits.TrailingZeros64(used)) * a.Size
			p.define(result, fmt.Sprintf("get_%s(at_%d + %d)", element(result.Type, a.Size), s.Seq, offset))
			used &= used - 1
		}
	}
}

func (p *printer) access(s *ir.Stmt, mask string) {
	a, r := s.Access, p.Routes[s]
	if r.Way == widen.Once {
		p.scalarAccess(s)
		return
	}
	kind := fmt.Sprintf("u%d", 8*a.Bytes())
	switch {
	case a.Bytes() == 16 && a.Size == 8:
		kind = "duos"
	case a.Bytes() == 16:
		kind = "quads"
	case a.Bytes() == 4 && r.Stride == 4 && r.Way == widen.Even && !r.Safe && isOwn(a):
		kind = "own"
	}
	macros, how := [2]string{"READ", "WRITE"}, p.evenly
	if r.Way == widen.Uneven {
		macros, how = [2]string{"GATHER_FROM", "SCATTER_TO"}, p.unevenly
	}
	operands := fmt.Sprintf("%s, %d, %s, %s, %s", kind, p.site(a), how(s, mask), mask, p.addresses(a, r))
	if r.Near {
		macros[0] = "GATHER_NEAR"
	}
	if r.Prefetch != "" {
		p.line("EACH(PREFETCH(%s, %s, %s))", r.Prefetch, kind, p.evenly(s, mask))
	}
	if s.Kind == ir.Store {
		p.line("EACH(lanes_%s x_ = %s; %s(%s, x_))", kind, p.stored(s.Args[1:]), macros[1], operands)
		return
	}
	loaded := fmt.Sprintf("%s(%s)", macros[0], operands)
	if s.OnlyChecks() {
		p.line("if (!%s) { EACH((void)%s) }", p.sure(s), loaded)
	}
	if len(s.Results) > 1 {
		p.line("LET(lanes_%s, row_%d, %s)", kind, s.Seq, loaded)
	}
	for i, result := range s.Results {
		switch {
		case len(s.Results) > 1:
			loaded = fmt.Sprintf("row_%d[u].w[%d]", s.Seq, i)
		case result.Type.IsFloat():
			loaded = fmt.Sprintf("v%s_bits(%s)", result.Type, loaded)
		}
		p.define(result, loaded)
	}
}

func isOwn(a *ir.Access) bool {
	return len(a.Objects) > 0 && !slices.ContainsFunc(a.Objects, func(o *ir.Object) bool { return !o.IsOwn() })
}

func (p *printer) stored(values []*ir.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = p.vector(v)
		if v.Type.IsFloat() {
			texts[i] = fmt.Sprintf("vu%d_bits(%s)", v.Type.Bits(), texts[i])
		}
	}
	if len(texts) > 1 {
		return "{{" + strings.Join(texts, ", ") + "}}"
	}
	return texts[0]
}

// offsets returns a route's value for every lane, in 64 bits.
func (p *printer) offsets(base string, r *widen.Route) string {
	text := "vsplat_u64(" + base + ")"
	for _, t := range r.Terms {
		index := p.vector(t.Value)
		if t.Value.Type == ir.I32 {
			index = fmt.Sprintf("vu64_from_%s(%s)", withSign(ir.I32, t.Signed), index)
		}
		text = fmt.Sprintf("vscale(%s, %s, %s)", text, index, integer(ir.I64, t.Scale))
	}
	return text
}

func (p *printer) addresses(a *ir.Access, r *widen.Route) string {
	if len(a.Objects) == 1 {
		return p.offsets("in_.start + "+p.scalar(r.Base), r)
	}
	return p.offsets(p.scalar(r.Base), r)
}

// evenly returns the operands in, sure, first, steady and stride of READ or WRITE.
func (p *printer) evenly(s *ir.Stmt, _ string) string {
	a, r := s.Access, p.Routes[s]
	first, steady := p.scalar(r.Base), []string{}
	for _, t := range r.Terms {
		index := p.scalar(t.Value)
		if t.Value.Type == ir.I32 {
			// Own memory is so small that a word near wrapping is far outside, with or without a sign.
			sign := withSign(ir.I32, t.Signed || isOwn(a))
			if !isOwn(a) {
				steady = append(steady, fmt.Sprintf("steady_%s(%s, %d)", sign, index, p.Shapes.Of(t.Value).Stride))
			}
			index = fmt.Sprintf("u64_from_%s(%s)", sign, index)
		}
		first += fmt.Sprintf(" + %s * %s", index, integer(ir.I64, t.Scale))
	}
	in, proof := p.memory(a, first), p.sure(s)
	first = relative(a, first)
	if len(steady) == 0 {
		steady = append(steady, "1")
	} else if proof != "0" {
		first = fmt.Sprintf("UNWRAPPED(%s, %s, %d)", proof, first, r.Nudge)
	}
	return fmt.Sprintf("%s, %s, %s, %s, %d", in, proof, first, strings.Join(steady, " && "), r.Stride)
}

// wordOffsets returns the low words of the sum of a route's terms.
func (p *printer) wordOffsets(r *widen.Route) string {
	terms := []string{"vsplat_u32(0)"}
	for i, t := range r.Terms {
		index := p.vector(t.Value)
		switch shape := p.Shapes.Of(t.Value); {
		case t.Value.Type == ir.I32:
		case shape.Varying():
			index = "vu32_from_u64(" + index + ")"
		default:
			index = fmt.Sprintf("vsteps_u32((u32)%s, %#xu, u)", p.scalar(t.Value), uint32(shape.Stride))
		}
		terms = append(terms[:i], fmt.Sprintf("%s * %s", index, integer(ir.I32, int64(int32(t.Scale)))))
	}
	return strings.Join(terms, " + ")
}

// unevenly returns the operands in, sure, base, offsets, small and guess of GATHER_FROM or SCATTER_TO.
func (p *printer) unevenly(s *ir.Stmt, mask string) string {
	a, r := s.Access, p.Routes[s]
	probe, offsets := p.scalar(r.Base), p.wordOffsets(r)
	base := relative(a, probe)
	small := []string{"vsplat_bool(1)"}
	for i, t := range r.Terms {
		most := (1 << 30) / max(t.Scale, -t.Scale, 1) / int64(len(r.Terms))
		small = append(small[:i], fmt.Sprintf("small_%s(%s, %d)", withSign(ir.I32, t.Signed), p.vector(t.Value), most))
	}
	if slices.ContainsFunc(r.Terms, func(t widen.Term) bool { return t.Value.Type == ir.I64 }) {
		// The sum is tested whole, so the base may be anything.
		probe = fmt.Sprintf("first_active(%s, %s)", p.offsets(probe, r), mask)
		small = []string{"small_u64(" + p.offsets(base, r) + ")"}
		offsets += " + (u32)(" + base + ")"
		base = "0"
	}
	return fmt.Sprintf("%s, %s, %s, %s, %s, %d", p.memory(a, probe), p.sure(s), base, offsets, strings.Join(small, " & "), r.Stride)
}
