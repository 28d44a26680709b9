package rewrite

// The slice: which functions receive it, and how the work-item functions use it.

import (
	"fmt"
	"strings"

	"github.com/hpart/hpart/compiler/internal/types"
)

const linearID = "get_global_linear_id"

// corrections names, for each work-item function that a slice would get wrong,
// the member of the slice to add.
var corrections = []struct{ function, member string }{
	{"get_global_id", "item"},
	{"get_global_size", "items_outside"},
	{"get_group_id", "group"},
	{"get_num_groups", "groups_outside"},
}

// correction returns the member to add to a call's result, or "".
func correction(call *types.Call) string {
	for _, c := range corrections {
		if call.Builtin != nil && call.Builtin.Name == c.function {
			return c.member
		}
	}
	return ""
}

func isLinearID(call *types.Call) bool { return call.Builtin != nil && call.Builtin.Name == linearID }

// findSliced marks the kernels, the functions that ask where they are in the
// range, and all callers of those.
func (r *rewriter) findSliced() {
	r.sliced = map[*types.Func]bool{}
	callers := map[*types.Func][]*types.Func{}
	var work []*types.Func
	mark := func(f *types.Func) {
		if !r.sliced[f] {
			r.sliced[f] = true
			work = append(work, f)
		}
	}
	for _, f := range r.program.Funcs {
		if f.Kernel {
			mark(f)
		}
		for _, call := range f.Calls {
			if call.Func != nil {
				callers[call.Func] = append(callers[call.Func], f)
			} else if correction(call) != "" || isLinearID(call) {
				mark(f)
			}
		}
	}
	for i := 0; i < len(work); i++ {
		for _, caller := range callers[work[i]] {
			mark(caller)
		}
	}
}

// addParameters adds the hidden parameters to every declaration of f.
func (r *rewriter) addParameters(f *types.Func) {
	params := "@slice @s"
	for _, v := range buffers(f) {
		params += ", long " + shiftName(v)
	}
	for _, d := range f.Decls {
		if d.Lparen < 0 {
			continue
		}
		if len(d.Params) == 0 {
			for void := d.Lparen + 1; void < d.Rparen; void++ {
				r.replace(void, "")
			}
		}
		r.extendList(f, d.Lparen, d.Rparen, len(d.Params) == 0, params)
	}
	for _, d := range f.Decls {
		if d.Lparen < 0 && f.Def != nil {
			r.spellOutPrototype(f, d)
		}
	}
}

// spellOutPrototype replaces a declaration through a typedef, "fn_t f;", which
// has no list to extend, with the head of f's definition.
func (r *rewriter) spellOutPrototype(f *types.Func, d *types.FuncDecl) {
	r.replace(d.NameTok, r.hidden(fmt.Sprintf("@unused%d", d.NameTok)))
	end := d.End
	for !r.is(end, ";") && end < len(r.tokens)-1 {
		end++
	}
	r.edit(end).after += " " + r.spell(f.Def.Start, f.Def.Lbrace) + ";"
}

// extendList adds text to the parameters or arguments of f: at the end, unless
// "..." is there.
func (r *rewriter) extendList(f *types.Func, lparen, rparen int, empty bool, text string) {
	text = r.hidden(text)
	switch {
	case empty:
		r.edit(rparen).before = text
	case f.Variadic:
		r.edit(lparen).after = text + ", "
	default:
		r.edit(rparen).before = ", " + text
	}
}

// passSlice extends a call of f. A kernel that is called gets pointers that are
// already shifted.
func (r *rewriter) passSlice(f *types.Func, lparen, rparen int, slice string) {
	r.extendList(f, lparen, rparen, rparen == lparen+1, slice+strings.Repeat(", 0", len(buffers(f))))
}

func (r *rewriter) correctCalls(f *types.Func) {
	for _, call := range f.Calls {
		if f.Def == nil || call.NameTok < f.Def.Lbrace || call.NameTok > f.Def.Rbrace {
			r.passZeros(call)
			continue
		}
		switch member := correction(call); {
		case r.sliced[call.Func]:
			r.passSlice(call.Func, call.Lparen, call.Rparen, "@s")
		case isLinearID(call):
			r.callStandIn(call)
		case member != "":
			dim, isConstant := call.Args[0].(*types.IntConst)
			if !isConstant {
				r.callStandIn(call)
			} else if dim.Value >= 0 && dim.Value < 3 {
				r.edit(call.Start).before = "("
				r.edit(call.Rparen).after = r.hidden(fmt.Sprintf(" + @s.%s[%d])", member, dim.Value))
			}
		}
	}
}

// callStandIn redirects a work-item function to its version in the prelude.
func (r *rewriter) callStandIn(call *types.Call) {
	r.queries[call.Builtin.Name] = true
	r.replace(call.NameTok, r.prefix+call.Builtin.Name)
	r.edit(call.Rparen).before = r.hidden(", @s")
	if len(call.Args) == 0 {
		r.edit(call.Rparen).before = r.hidden("@s")
	}
}

// passZeros extends a call where no slice is in scope: in the operand of a
// sizeof or typeof outside any body, or in a block at program scope.
func (r *rewriter) passZeros(call *types.Call) {
	if r.sliced[call.Func] {
		r.passSlice(call.Func, call.Lparen, call.Rparen, "(@slice){{0}}")
	}
}

// prelude declares the slice's type, and the stand-ins that the program calls.
// These select rather than index, so that the slice can stay in registers.
func (r *rewriter) prelude() string {
	var b strings.Builder
	b.WriteString("typedef struct { ulong item[3], items_outside[3], group[3], groups_outside[3]; } @slice;\n")
	for _, c := range corrections {
		if r.queries[c.function] {
			fmt.Fprintf(&b, standIn, c.function, c.member)
		}
	}
	if r.queries[linearID] {
		b.WriteString(linearStandIn)
	}
	if r.program.Uses&types.UsesWideLiterals != 0 {
		b.WriteString(wideCheck)
	}
	b.WriteString(r.emulated())
	return r.hidden(b.String())
}

const standIn = `size_t @%[1]s(uint d, @slice s) {
    return %[1]s(d) + (size_t)(d == 0 ? s.%[2]s[0] : d == 1 ? s.%[2]s[1] : d == 2 ? s.%[2]s[2] : 0);
}
`

const linearStandIn = `size_t @get_global_linear_id(@slice s) {
    size_t x = get_global_id(0) - get_global_offset(0) + (size_t)s.item[0];
    size_t y = get_global_id(1) - get_global_offset(1) + (size_t)s.item[1];
    size_t z = get_global_id(2) - get_global_offset(2) + (size_t)s.item[2];
    size_t width = get_global_size(0) + (size_t)s.items_outside[0];
    size_t height = get_global_size(1) + (size_t)s.items_outside[1];
    return (z * height + y) * width + x;
}
`
