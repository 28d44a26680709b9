package access

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// Devices differ in the size of their sub-groups, so a kernel may be split only if its results
// do not depend on it. That holds for a reduction whose results, one for each sub-group, are
// combined by the same operator: with an atomic, or in a loop over a local array.
//
//	sum = sub_group_reduce_add(x);
//	if (get_sub_group_local_id() == 0) atomic_add(total, sum);
//
//	if (get_sub_group_local_id() == 0) parts[get_sub_group_id()] = sum;
//	barrier(CLK_LOCAL_MEM_FENCE);
//	for (int s = 0; s < get_num_sub_groups(); s++) all += parts[s];
//
// It also holds for a sub_group_barrier that no work-item needs, which region.Race proves by
// leaving it out. The invariant is that each call of a sub-group function, and each mention of
// a variable that holds its result, is part of one of these forms.

// subGroupCall follows a call of a sub-group function.
func (a *analysis) subGroupCall(c *types.Call) {
	a.seesGroups = true
	a.count(artifact.Barrier, 1)
	name := c.Builtin.Name
	uses := a.subGroupUsesOf(a.frame.function)
	if !uses.portable || a.usesResult {
		a.needsWarp = true
		a.opaque = a.opaque || strings.Contains(name, "block_")
		a.block(c.NameTok, "use work-group functions or local memory with barriers",
			"%s depends on the size of a sub-group, which differs between devices", name)
		return
	}
	for array := range uses.operators {
		if a.subGroupSlots == 0 || array.Type.Len < a.subGroupSlots {
			a.subGroupSlots = array.Type.Len
		}
	}
	if name == "sub_group_barrier" {
		a.fences = true
		a.subGroupBarrier = c
	}
	if !strings.HasPrefix(name, "get_") {
		a.converge(c.NameTok, a.Const(0))
	}
}

// converges is the kind of a record that the whole work-group must reach, with one Offset.
const converges artifact.AccessKind = "converges"

func (a *analysis) converge(tok int, offset *sym.Expr) {
	where := sym.Formulas{Offset: offset, Size: a.Const(0), Guard: a.guard}
	a.records = append(a.records, record{Access: artifact.Access{Kind: converges, Formulas: where}, tok: tok})
}

// checkConvergence removes the records of converge, and blocks the kernel if one is not uniform.
// Which work-items then meet in a sub-group would depend on its size.
func (a *analysis) checkConvergence() {
	var uniform sym.Uniformity
	for _, r := range a.records {
		if r.Kind == converges && (!uniform.Holds(r.Guard) || !uniform.Holds(r.Offset)) {
			a.needsWarp = true
			a.block(r.tok, "let the whole work-group make the call, and combine the results in one place",
				"the work-items of a group may differ here, so the result depends on the size of a sub-group")
		}
	}
	a.records = slices.DeleteFunc(a.records, func(r record) bool { return r.Kind == converges })
}

// checkScatter blocks a kernel that has a sub_group_barrier and writes where the data says.
// region.Race takes such writes to need no order, but the barrier may be there to give them one.
func (a *analysis) checkScatter() {
	scatters := func(r record) bool {
		return r.Kind != artifact.Read && r.Offset.Uses&(sym.UsesLoad|sym.UsesUnknown) != 0
	}
	if a.subGroupBarrier != nil && slices.ContainsFunc(a.records, scatters) {
		a.needsWarp = true
		a.block(a.subGroupBarrier.NameTok, "use barrier, which holds the whole work-group",
			"sub_group_barrier may order writes at indices that the data gives, which depends on the size of a sub-group")
	}
}

// combineAtomically is told of each atomic. One that combines the results of sub-groups
// must be at the same place for all their work-items. Its guard is that of the reduction.
func (a *analysis) combineAtomically(c *types.Call, p *pointer) {
	if uses := a.subGroups[a.frame.function]; uses == nil || !uses.claimed[c] {
		return
	}
	t, single := p.single()
	if !single {
		t.offset = a.unknown(sym.Long)
	}
	guard := a.guard
	a.guard = a.Const(1)
	a.converge(c.NameTok, t.offset)
	a.guard = guard
}
