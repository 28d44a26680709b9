package cgen

// Statements that call a function: atomics and the C library, lane by lane.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
)

func (p *printer) call(s *ir.Stmt, mask string) {
	switch s.Kind {
	case ir.Atomic:
		p.atomic(s, mask)
	case ir.Call:
		p.libraryCall(s, mask)
	case ir.Print:
		p.prototype("int printf(const char *, ...);")
		p.prototype("int fflush(void *);")
		p.prototype("extern void *stdout;")
		args := []string{quote(s.Name)}
		for _, arg := range s.Args {
			args = append(args, p.scalar(arg))
		}
		p.line("printf(%s);", strings.Join(args, ", "))
		p.prints = true
	case ir.BadRead, ir.BadWrite:
		number, _ := p.report(s.Name, []artifact.Pos{s.Pos})
		p.line("report(&launch->%s, %d);", s.Kind, number)
	case ir.QueryImage:
		p.define(s.Results[0], fmt.Sprintf("(u32)((const image *)%s)->%s", p.scalar(s.Args[0]), s.Name))
	default:
		p.imageAccess(s, mask)
	}
}

// quote returns a C string that holds only what cannot end it or form a trigraph.
func quote(text string) string {
	var quoted strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?`, b) >= 0 {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}

func (p *printer) prototype(text string) {
	if !slices.Contains(p.prototypes, text) {
		p.prototypes = append(p.prototypes, text)
	}
}

// byLane gives a statement's result for each active lane in turn. setup declares further vectors for call.
func (p *printer) byLane(s *ir.Stmt, mask, setup string, args []*ir.Value, call func(args []string) string) {
	result, loop := s.Results[0], "BY_LANE"
	switch r := p.Routes[s]; {
	case r != nil && r.Safe && len(r.Terms) > 0:
		loop = "BY_OFFSET"
	case r != nil && isOwn(s.Access):
		loop = "BY_LANE_UNROLLED"
	}
	lanes := make([]string, len(args))
	for i, arg := range args {
		if p.Shapes.Of(arg).Uniform() {
			lanes[i] = p.scalar(arg)
			continue
		}
		setup += fmt.Sprintf("v%s a%d_ = %s; ", arg.Type, i, p.vector(arg))
		lanes[i] = fmt.Sprintf("LANE(%s, a%d_)", arg.Type, i)
	}
	switch {
	case !p.varies(result):
		p.define(result, call(lanes))
	case len(p.values[result].uses) == 0:
		p.line("EACH(%s%s(%s, %s))", setup, loop, mask, call(lanes))
	default:
		p.define(result, fmt.Sprintf("({ %sv%s r_ = vsplat_%[2]s(0); %[3]s(%[4]s, LANE(%[2]s, r_) = %[5]s); r_; })", setup, result.Type, loop, mask, call(lanes)))
	}
}

func (p *printer) libraryCall(s *ir.Stmt, mask string) {
	spell := func(t ir.Type) string { return withSign(t, true) }
	var params []string
	for _, arg := range s.Args {
		params = append(params, spell(arg.Type))
	}
	p.prototype(fmt.Sprintf("%s %s(%s);", spell(s.Results[0].Type), s.Name, strings.Join(params, ", ")))
	p.byLane(s, mask, "", s.Args, func(args []string) string { return s.Name + "(" + strings.Join(args, ", ") + ")" })
}

func (p *printer) atomic(s *ir.Stmt, mask string) {
	p.headers["atomic.h"] = true
	r := p.Routes[s]
	offset, setup := p.scalar(r.Base), ""
	switch {
	case len(r.Terms) > 0 && r.Safe:
		offset, setup = offset+" + offset_l", fmt.Sprintf("vu32 offset_ = %s; ", p.wordOffsets(r))
	case len(r.Terms) > 0:
		offset, setup = "LANE(u64, offset_)", fmt.Sprintf("vu64 offset_ = %s; ", p.offsets(offset, r))
	}
	own := p.ownership(s.Access)
	call := func(args []string) string {
		return fmt.Sprintf("atomic_%s_%s(%s)", s.Name, s.Results[0].Type, strings.Join(append([]string{own, p.checked(s, offset)}, args...), ", "))
	}
	if result := s.Results[0]; s.Name == "add" && len(r.Terms) == 0 && p.varies(result) && len(p.values[result].uses) == 0 {
		p.line("{ %s sum_ = 0; EACH(v%[1]s a_ = %s; EACH_ACTIVE(l, mask_bits(%s)) sum_ += LANE(%[1]s, a_)) %[4]s; }",
			result.Type, p.vector(s.Args[1]), mask, call([]string{"sum_"}))
		return
	}
	p.byLane(s, mask, setup, s.Args[1:], call)
}
