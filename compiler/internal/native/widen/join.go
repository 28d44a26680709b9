package widen

// Joining neighbours. Lowering takes a float4, a struct or "a[3*i], a[3*i+1]" apart
// into scalar accesses, each of which would be a gather. Here those that lie side by
// side become one access of up to 16 bytes a lane, and those of a whole gang share a check.
// Loads move up to the first of their group, and stores down to the last.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

const (
	quadBytes = 16
	// sharedBytes is the most that one check covers for a uniform address. bounds.h has room for it.
	sharedBytes = 64
)

// A member is an access, and its place relative to the others of its group.
type member struct {
	stmt   *ir.Stmt
	index  int // in its body
	offset int64
}

// A group is loads or stores whose addresses differ by constants, with nothing between them that could tell.
type group struct {
	key     string
	shape   uniform.Shape
	shared  bool // the whole gang has one address
	members []member
}

type joiner struct {
	*ir.Func
	shapes *uniform.Info
	body   []*ir.Stmt
	open   []*group
	// unpacked leads from four bytes to the word that was loaded for them, and packed to any word that holds them.
	unpacked, packed map[[4]*ir.Value]*ir.Value
}

// Join joins neighbouring accesses.
func Join(f *ir.Func, shapes *uniform.Info) {
	j := joiner{Func: f, shapes: shapes, unpacked: map[[4]*ir.Value]*ir.Value{}, packed: map[[4]*ir.Value]*ir.Value{}}
	f.Body.Walk(func(s *ir.Stmt) {
		j.body = s.Body
		for i, inner := range s.Body {
			j.visit(i, inner)
		}
		j.closeIf(func(*ir.Stmt) bool { return true })
		s.Body = slices.DeleteFunc(s.Body, func(inner *ir.Stmt) bool { return inner == nil })
	})
	shapes.Extend(f)
}

func (j *joiner) visit(index int, s *ir.Stmt) {
	if s.Kind != ir.Load && s.Kind != ir.Store || s.Access.Volatile {
		if !isInert(s) {
			j.closeIf(func(*ir.Stmt) bool { return true })
		}
		return
	}
	address := takeApart(s.Args[0]).withoutAddends()
	shared := j.shapes.Of(s.Args[0]).Uniform()
	key := fmt.Sprint(s.Kind, s.Access.Size, len(s.Access.Objects), shared)
	for _, t := range address.terms {
		key += fmt.Sprint(" ", t.Value.ID, t.Signed, t.Scale)
	}
	own := slices.IndexFunc(j.open, func(g *group) bool { return g.key == key })
	g := &group{key: key, shape: shapeOf(j.shapes, address), shared: shared}
	if own >= 0 && (s.Kind == ir.Load || j.open[own].isClear(address.constant, s.Access.Size)) {
		g = j.open[own]
		j.open = slices.Delete(j.open, own, own+1)
	}
	j.closeIf(func(other *ir.Stmt) bool {
		return (s.Kind == ir.Store || other.Kind == ir.Store) && mayAlias(s.Access, other.Access)
	})
	g.members = append(g.members, member{s, index, address.constant})
	j.open = append(j.open, g)
}

func (g *group) isClear(offset, size int64) bool {
	return !slices.ContainsFunc(g.members, func(m member) bool { return m.offset < offset+size && offset < m.offset+size })
}

// isInert reports whether a statement leaves memory alone, and lets every lane go on.
func isInert(s *ir.Stmt) bool {
	inert := len(s.Exits()) == 0
	s.Walk(func(inner *ir.Stmt) { inert = inert && inner.Access == nil && !inner.HasEffect() })
	return inert
}

func mayAlias(a, b *ir.Access) bool {
	return slices.ContainsFunc(a.Objects, func(x *ir.Object) bool {
		return slices.ContainsFunc(b.Objects, func(y *ir.Object) bool {
			return x == y || x.Space == ir.Buffer && y.Space == ir.Buffer && (!a.Apart || !b.Apart)
		})
	})
}

func (j *joiner) closeIf(ends func(first *ir.Stmt) bool) {
	j.open = slices.DeleteFunc(j.open, func(g *group) bool {
		if !ends(g.members[0].stmt) {
			return false
		}
		members := g.members
		slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.offset, b.offset) })
		for len(members) > 0 {
			n, bytes := g.window(members)
			if n > 1 {
				j.join(members[:n], bytes, g.shared)
			}
			members = members[n:]
		}
		return true
	})
}

// window returns how many of the members go with the first, in an access of how many bytes.
func (g *group) window(members []member) (n int, bytes int64) {
	first := members[0]
	size, loads := first.stmt.Access.Size, first.stmt.Kind == ir.Load
	within := func(bytes int64) (n int, elements int64) {
		for ; n < len(members) && members[n].offset+size <= first.offset+bytes && (members[n].offset-first.offset)%size == 0; n++ {
			if n == 0 || members[n].offset != members[n-1].offset {
				elements++
			}
		}
		return n, elements
	}
	stride := g.shape.Stride
	if g.shape.Kind == uniform.Varies {
		stride = 0
	}
	switch {
	case g.shared && loads:
		n, _ = within(sharedBytes)
		return n, members[n-1].offset + size - first.offset
	case g.shared:
		return 1, size
	}
	for bytes = quadBytes; bytes > size && stride != size; bytes /= 2 {
		n, elements := within(bytes)
		if elements*size == bytes || loads && elements > 1 && elements*size >= bytes/2 && members[n-1].offset-first.offset >= bytes/2 {
			return n, bytes
		}
	}
	n, _ = within(size)
	return n, size
}

// join replaces members by one access.
func (j *joiner) join(members []member, bytes int64, shared bool) {
	first := members[0]
	size := first.stmt.Access.Size
	at := slices.MinFunc(members, func(a, b member) int { return a.index - b.index })
	if first.stmt.Kind == ir.Store {
		at = slices.MaxFunc(members, func(a, b member) int { return a.index - b.index })
	}
	joined := &ir.Stmt{Kind: at.stmt.Kind, Seq: at.stmt.Seq, Pos: at.stmt.Pos, Parent: at.stmt.Parent, Args: []*ir.Value{first.stmt.Args[0]}}
	joined.Access = &ir.Access{Size: size, Count: bytes / size, Objects: first.stmt.Access.Objects}
	joined.Access.Places = slices.Repeat([]artifact.Pos{first.stmt.Pos}, int(bytes/size))
	for _, m := range members {
		element := (m.offset - first.offset) / size
		joined.Access.Used |= 1 << element
		joined.Access.Places[element] = m.stmt.Pos
		j.body[m.index] = nil
	}
	j.body[at.index] = joined
	switch {
	case joined.Kind == ir.Store:
		j.packStores(joined, members)
	case shared:
		j.shareLoads(joined, members)
	default:
		j.unpackLoads(joined, members)
	}
}

// redefine makes the result of a load that is gone stand for bits.
func (j *joiner) redefine(m member, bits *ir.Value) {
	old := m.stmt.Results[0]
	old.Op, old.Args, old.Def = ir.Bitcast, []*ir.Value{bits}, nil
}

// shareLoads gives a joined load a result for each element that is used, in order.
func (j *joiner) shareLoads(joined *ir.Stmt, members []member) {
	var result *ir.Value
	for i, m := range members {
		if i == 0 || m.offset != members[i-1].offset {
			result = j.Result(joined, m.stmt.Results[0].Type)
		}
		j.redefine(m, result)
	}
}

// unit returns the type of the values that a joined access moves for a lane, and how many.
func unit(a *ir.Access) (ir.Type, int64) {
	if a.Size == 8 || a.Bytes() == 8 {
		return ir.I64, a.Bytes() / 8
	}
	return ir.I32, (a.Bytes() + 3) / 4
}

func (j *joiner) unpackLoads(joined *ir.Stmt, members []member) {
	size := joined.Access.Size
	t, count := unit(joined.Access)
	var units []*ir.Value
	for range count {
		units = append(units, j.Result(joined, t))
	}
	if t == ir.I64 && size < 8 {
		units = []*ir.Value{j.Typed(ir.ConvertU, ir.I32, units[0]), j.Typed(ir.ConvertU, ir.I32, j.OpInt(ir.ShrU, units[0], 32))}
	}
	bytes := make([][4]*ir.Value, len(units))
	for _, m := range members {
		offset := m.offset - members[0].offset
		bits := units[offset/max(size, 4)]
		if size < 4 {
			bits = j.OpInt(ir.And, j.OpInt(ir.ShrU, bits, offset%4*8), 1<<(8*size)-1)
			bytes[offset/4][offset%4] = m.stmt.Results[0]
		}
		j.redefine(m, bits)
	}
	for i, word := range units {
		j.unpacked[bytes[i]] = word
	}
}

func (j *joiner) packStores(joined *ir.Stmt, members []member) {
	size := joined.Access.Size
	var units []*ir.Value
	for together := range slices.Chunk(members, int(max(4/size, 1))) {
		units = append(units, j.pack(together, size))
	}
	if len(units) == 2 && size < 8 {
		units = []*ir.Value{j.Op(ir.Pack, units...)}
	}
	joined.Args = append(joined.Args, units...)
}

// pack returns the bits that some stores write, side by side.
func (j *joiner) pack(members []member, size int64) *ir.Value {
	values := make([]*ir.Value, len(members))
	for i, m := range members {
		values[i] = m.stmt.Args[1]
	}
	if size == 8 {
		return j.Typed(ir.Bitcast, ir.I64, values[0])
	}
	if len(values) == 4 {
		if word := j.bytewise([4]*ir.Value(values)); word != nil {
			return word
		}
	}
	word := j.Int(ir.I32, 0)
	for i, value := range values {
		bits := j.OpInt(ir.And, j.Typed(ir.Bitcast, ir.I32, value), 1<<(8*size)-1)
		word = j.Op(ir.Or, word, j.OpInt(ir.Shl, bits, int64(i)*size*8))
	}
	return word
}
