package access

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// kernel analyses a kernel and gathers the result.
func (u *unit) kernel(f *types.Func) *artifact.Kernel {
	a := u.follow(f)
	for !a.broadcastsHold() {
		a = u.follow(f)
	}
	a.guard = a.Const(1)
	followed := slices.Clone(a.records)
	if f.ReqdSubGroupSize != 0 {
		a.needsWarp = true
		a.block(f.Def.NameTok, "remove the attribute if the kernel does not rely on it", "the kernel requires a fixed sub-group size")
	}
	if u.program.Uses&types.UsesWideTypes != 0 {
		a.opaque = true
		a.block(f.Def.NameTok, "write long or double", "the file uses long long or long double, whose sizes differ between devices")
	}
	a.widenWildAccesses(f)
	a.markUnsetWrites()
	a.applyPragmas(f)

	k := &artifact.Kernel{Name: f.Name, Pos: a.position(f.Def.NameTok), RequiredLocal: f.ReqdWorkGroupSize}
	k.LocalBytes = a.localBytes(f)
	k.SubGroupSlots = a.subGroupSlots
	k.Accesses = a.accesses(f)
	for i, p := range f.Params {
		k.Params = append(k.Params, a.param(p, a.params[i], k.Accesses))
	}
	findIndexes(k)
	findCastAlignments(k, f)
	k.Blockers = a.blockers
	k.NeedsWarp = a.needsWarp || a.opaque
	k.KeepsState = a.keepsState
	k.SeesGroups = a.seesGroups || a.opaque || f.ReqdWorkGroupSize != [3]int64{}
	k.AnyGroup = k.SeesGroups && !a.opaque && !k.NeedsWarp && k.RequiredLocal == [3]int64{} && suitsAnyGroup(f)
	if !k.NeedsWarp {
		k.Steps, k.Locals = a.stepsOf(f, followed)
		k.Uniform = a.uniformUnknowns(k.Steps)
	}
	k.Blocks = a.mergedBlocks()
	k.Edges = a.edges
	k.Compact()
	return k
}

// follow runs a kernel on symbols.
func (u *unit) follow(f *types.Func) *analysis {
	a := u.newAnalysis(inlineBudget)
	a.fillWork = fillBudget
	a.readsImage = slices.ContainsFunc(f.Params, isReadableImage)
	a.followsFloats = a.readsImage || u.shapeOf(f).truncates
	if len(f.Pragmas) > 0 {
		a.named = make(map[string]*sym.Expr)
	}
	a.run(f, a.argument)
	return a
}

// localBytes returns the size of the kernel's local variables. Like a device's
// compiler, it leaves out those that only dead code names.
func (a *analysis) localBytes(f *types.Func) (bytes int64) {
	for _, v := range f.Locals {
		if v.Type.Space == types.Local && (a.opaque || a.mentioned[v]) {
			bytes += v.Type.Size()
		}
	}
	return bytes
}

// argument returns the value of a kernel's by-value parameter.
func (a *analysis) argument(p *types.Var) value {
	at := func(offset int64, t sym.Type) *sym.Expr {
		return a.New(sym.Node{Op: sym.Arg, Type: t, Index: int32(p.Index), Value: offset})
	}
	switch scalar := p.Type.Scalar(); {
	case scalar.Kind == types.Sampler:
		return samplerValue(at(0, sym.Int))
	case scalar.IsFloat() && a.readsImage:
		return a.floatLanes(p.Type, func(i int) *sym.Expr { return at(int64(i)*scalar.Size(), floatType(scalar)) })
	}
	return build(p.Type, 4*maxParts, at)
}

func isBuffer(o *object) bool {
	return o != nil && o.param >= 0 && (o.space == types.Global || o.space == types.Constant)
}

// accesses returns the distinct accesses to buffers and images.
func (a *analysis) accesses(f *types.Func) []artifact.Access {
	var list []artifact.Access
	index := make(map[artifact.Access]int)
	distinct := make([]int, len(f.Params))
	widened := make(map[record]record)
	for _, r := range a.records {
		if !isBuffer(r.object) || r.Guard.Is(0) || r.Size.Is(0) {
			continue
		}
		times := r.Times
		if distinct[r.object.param] >= maxAccesses {
			key := r
			key.Offset = nil
			key.Guard = nil
			key.Times = 0
			key.tok = 0
			key.commutes = ""
			if _, ok := widened[key]; !ok {
				widened[key] = a.anywhere(r.object, r)
			}
			r = widened[key]
		}
		key := r.Access
		key.Param, key.Times = r.object.param, 0
		i, ok := index[key]
		if !ok {
			i, index[key] = len(list), len(list)
			key.Pos = a.position(r.tok)
			list = append(list, key)
			distinct[key.Param]++
		}
		list[i].Times += times
	}
	return append(list, a.writesOnBothPaths(list)...)
}

func (a *analysis) mergedBlocks() []artifact.Block {
	var blocks []artifact.Block
	index := make(map[*sym.Expr]int)
	for _, b := range a.blocks {
		if i, ok := index[b.Guard]; ok {
			addCounts(&blocks[i].Counts, b.Counts, 1)
		} else if !b.Guard.Is(0) {
			index[b.Guard] = len(blocks)
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// findIndexes fills in Param.Indexes: a buffer indexes another if a value read
// from it is part of the address, bounds a loop that the address follows, or is
// the same for all work-items and guards the access.
func findIndexes(k *artifact.Kernel) {
	type seen struct{ address, guard map[*sym.Expr]bool }
	seenFor := make(map[int]seen)
	for _, access := range k.Accesses {
		if (access.Offset.Uses|access.Guard.Uses)&sym.UsesLoad == 0 {
			continue
		}
		s, ok := seenFor[access.Param]
		if !ok {
			s = seen{make(map[*sym.Expr]bool), make(map[*sym.Expr]bool)}
			seenFor[access.Param] = s
		}
		indexes := func(load *sym.Expr) {
			if p := &k.Params[load.Index]; !slices.Contains(p.Indexes, access.Param) {
				p.Indexes = append(p.Indexes, access.Param)
			}
		}
		inAddress := func(x *sym.Expr) bool {
			if x.Op == sym.Load {
				indexes(x)
			}
			return x.Op != sym.Load
		}
		access.Offset.Walk(s.address, inAddress)
		for _, condition := range access.Guard.Conjuncts() {
			if condition.Op == sym.Reached && s.address[condition.X] {
				condition.Y.Walk(s.address, inAddress)
			}
			condition.Walk(s.guard, func(x *sym.Expr) bool {
				if x.Op == sym.Load && x.X.Uses&(sym.UsesItems|sym.UsesIter|sym.UsesUnknown) == 0 {
					indexes(x)
				}
				return x.Uses&sym.UsesLoad != 0
			})
		}
	}
}
