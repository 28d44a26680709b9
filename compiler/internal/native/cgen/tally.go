package cgen

// Tallies. A locked instruction takes as long as dozens of plain ones, and far longer where
// cores fight over its line. But if all that a kernel does to a buffer is the likes of
//
//	atomic_inc(&counts[key]);
//
// then no work-item can tell when that takes effect. Each thread may count in a copy of its own.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// A tally is a buffer that only atomics of one commutative operation reach, whose results nothing uses.
type tally struct {
	buffer    *ir.Object
	operation string
	element   ir.Type
}

// identity returns the operand with which the operation changes nothing, if it commutes.
func (t tally) identity() (bits uint64, commutes bool) {
	ones := t.element.Ones()
	bits, commutes = map[string]uint64{
		"add": 0, "or": 0, "xor": 0, "max": 0, "and": ones, "min": ones, "min_signed": ones / 2, "max_signed": ones/2 + 1,
	}[t.operation]
	return bits, commutes
}

// findTallies returns the kernel's, in the order of their first atomics.
func (p *Plan) findTallies() (tallies []tally) {
	spoiled, public := map[*ir.Object]bool{}, false
	p.Body.Walk(func(s *ir.Stmt) {
		if s.Access == nil {
			return
		}
		public = public || s.Access.Public
		for _, o := range s.Access.Objects {
			t, suits := p.asTally(s)
			if suits && !isTallied(tallies, o) {
				tallies = append(tallies, t)
			}
			spoiled[o] = spoiled[o] || !suits || !slices.Contains(tallies, t)
		}
	})
	return slices.DeleteFunc(tallies, func(t tally) bool { return public || spoiled[t.buffer] || p.showsAddress(t.buffer) })
}

// showsAddress reports whether the kernel may use a buffer's address for more than to reach it. It would see the copy's.
func (p *Plan) showsAddress(buffer *ir.Object) (shown bool) {
	seen := map[*ir.Value]bool{}
	var follow func(values []*ir.Value)
	follow = func(values []*ir.Value) {
		for _, v := range values {
			if seen[v] {
				continue
			}
			seen[v] = true
			shown = shown || v.Op == ir.Address && v.Object == buffer
			if v.IsPhi() {
				follow(v.Inputs())
			} else {
				follow(v.Args)
			}
		}
	}
	p.Body.Walk(func(s *ir.Stmt) {
		switch {
		case s.Kind == ir.Jump, s.Kind == ir.Loop: // their results count where they are used
		case s.Access != nil && slices.Contains(s.Access.Objects, buffer):
			follow(s.Args[1:])
		default:
			follow(s.Args)
		}
	})
	return shown
}

// asTally returns the tally that an access would be part of, and whether it can be.
func (p *Plan) asTally(s *ir.Stmt) (tally, bool) {
	objects := s.Access.Objects
	if s.Kind != ir.Atomic || len(objects) != 1 || objects[0].Space != ir.Buffer || len(p.values[s.Results[0]].uses) > 0 {
		return tally{}, false
	}
	t := tally{objects[0], s.Name, s.Results[0].Type}
	_, commutes := t.identity()
	return t, commutes
}

func isTallied(tallies []tally, o *ir.Object) bool {
	return slices.ContainsFunc(tallies, func(t tally) bool { return t.buffer == o })
}

func reachesTally(tallies []tally, a *ir.Access) bool {
	return len(a.Objects) == 1 && isTallied(tallies, a.Objects[0])
}

// ownership returns the condition under which only this thread touches the memory of an atomic.
func (p *printer) ownership(a *ir.Access) string {
	switch {
	case isOwn(a):
		return "1"
	case reachesTally(p.tallies, a):
		return "tally != 0"
	}
	return "0"
}

// tallySettings returns the macros that tally.h reads.
func (p *printer) tallySettings() string {
	if len(p.tallies) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("#define TALLIES(F)")
	for _, t := range p.tallies {
		identity, _ := t.identity()
		fmt.Fprintf(&text, " F(%d, %s, %s, %#xu)", t.buffer.Param, t.operation, t.element, identity)
	}
	text.WriteString("\n#define BUFFERS(F)")
	for _, o := range p.objects {
		if o.Space == ir.Buffer {
			fmt.Fprintf(&text, " F(%d)", o.Param)
		}
	}
	return text.String() + "\n"
}
