package widen

// Joining neighbours. Lowering takes a float4, a struct or "a[3*i], a[3*i+1]" apart
// into scalar accesses, each of which would be a gather. Here those that lie side by
// side become one access of up to 16 bytes a lane, and those of a whole gang share a check.
// Loads move up to the first of their group, and stores down to the last.

import (
	"cmp"
	"fmt"
	"math/bits"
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

func (m member) size() int64 { return m.stmt.Access.Size }
func (m member) end() int64  { return m.offset + m.size() }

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
	// unpacked has the bytes that were loaded as parts of words, and packed what bytewise has found.
	unpacked map[*ir.Value]loadedByte
	packed   map[quartet]packedWord
}

// Join joins neighbouring accesses.
func Join(f *ir.Func, shapes *uniform.Info) {
	speculate(f, shapes)
	j := joiner{Func: f, shapes: shapes, unpacked: map[*ir.Value]loadedByte{}, packed: map[quartet]packedWord{}}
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
	if s.OnlyChecks() {
		return
	}
	if s.Kind != ir.Load && s.Kind != ir.Store || s.Access.Volatile {
		if !isInert(s) {
			j.closeIf(func(*ir.Stmt) bool { return true })
		}
		return
	}
	address := takeApart(s.Args[0]).withoutAddends()
	shared := j.shapes.Of(s.Args[0]).Uniform()
	key := fmt.Sprint(s.Kind, len(s.Access.Objects), shared, s.Access.Speculative)
	if shared {
		key += fmt.Sprint(s.Access.Size)
	}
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
	return !slices.ContainsFunc(g.members, func(m member) bool { return m.offset < offset+size && offset < m.end() })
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

// within returns the members that fit some bytes from the first one's offset, and the set of those bytes that they cover.
func within(members []member, bytes int64) (n int, covered uint64) {
	start := members[0].offset
	for _, m := range members {
		if m.end() > start+bytes || (m.offset-start)%m.size() != 0 {
			break
		}
		covered |= (1<<m.size() - 1) << (m.offset - start)
		n++
	}
	return n, covered
}

// window returns how many of the members go with the first, in an access of how many bytes.
func (g *group) window(members []member) (n int, bytes int64) {
	size, loads := members[0].size(), members[0].stmt.Kind == ir.Load
	switch {
	case g.shared && loads:
		n, covered := within(members, sharedBytes)
		return n, int64(bits.Len64(covered))
	case g.shared:
		return 1, size
	}
	if n, covered := within(members, 3); !loads && size == 1 && n == 3 && covered == 0b111 && g.shape == (uniform.Shape{Stride: 3}) {
		return 3, 3
	}
	widest := int64(quadBytes)
	if stride := g.shape.Stride; g.shape.Kind != uniform.Varies && stride >= size && quadBytes%stride == 0 {
		widest = stride // such lanes are a plain vector
	}
	for bytes = widest; bytes > size; bytes /= 2 {
		n, covered := within(members, bytes)
		used := int64(bits.OnesCount64(covered))
		if used == bytes || loads && used >= bytes/2 && covered>>(bytes/2) != 0 {
			return n, bytes
		}
	}
	n, _ = within(members, size)
	return n, size
}

// join replaces members by one access, whose elements have the size of the smallest.
func (j *joiner) join(members []member, bytes int64, shared bool) {
	first := members[0]
	size := slices.MinFunc(members, func(a, b member) int { return cmp.Compare(a.size(), b.size()) }).size()
	at := slices.MinFunc(members, func(a, b member) int { return a.index - b.index })
	if first.stmt.Kind == ir.Store {
		at = slices.MaxFunc(members, func(a, b member) int { return a.index - b.index })
	}
	joined := &ir.Stmt{Kind: at.stmt.Kind, Seq: at.stmt.Seq, Pos: at.stmt.Pos, Parent: at.stmt.Parent, Args: []*ir.Value{first.stmt.Args[0]}}
	joined.Access = &ir.Access{Size: size, Count: bytes / size, Objects: first.stmt.Access.Objects, Speculative: first.stmt.Access.Speculative}
	joined.Access.Places = slices.Repeat([]artifact.Pos{first.stmt.Pos}, int(bytes/size))
	for _, m := range members {
		for offset := m.offset; offset < m.end(); offset += size {
			element := (offset - first.offset) / size
			joined.Access.Used |= 1 << element
			joined.Access.Places[element] = m.stmt.Pos
		}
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

// redefine makes the result of a load that is gone stand for the bits of another value.
func redefine(result, other *ir.Value) {
	result.Op = ir.Bitcast
	result.Args = []*ir.Value{other}
	result.Def = nil
}

// shareLoads gives a joined load a result for each element that is used, in order.
func (j *joiner) shareLoads(joined *ir.Stmt, members []member) {
	var result *ir.Value
	for i, m := range members {
		if i == 0 || m.offset != members[i-1].offset {
			result = j.Result(joined, m.stmt.Results[0].Type)
		}
		redefine(m.stmt.Results[0], result)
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
		units = j.words(units[0])
	}
	for _, m := range members {
		offset := m.offset - members[0].offset
		value := units[offset/max(size, 4)]
		switch {
		case m.size() == 8 && size < 8:
			value = j.Op(ir.Pack, value, units[offset/4+1])
		case m.size() < 4:
			value = j.OpInt(ir.And, j.OpInt(ir.ShrU, value, offset%4*8), 1<<(8*m.size())-1)
		}
		if m.size() == 1 {
			j.unpacked[m.stmt.Results[0]] = loadedByte{units[offset/4], uint64(offset % 4)}
		}
		redefine(m.stmt.Results[0], value)
	}
}

func (j *joiner) packStores(joined *ir.Stmt, members []member) {
	var units []*ir.Value
	for len(members) > 0 {
		n, _ := within(members, max(members[0].size(), 4))
		packed := j.pack(members[:n])
		if packed.Type == ir.I64 && joined.Access.Size < 8 {
			units = append(units, j.words(packed)...)
		} else {
			units = append(units, packed)
		}
		members = members[n:]
	}
	if len(units) == 2 && joined.Access.Size < 8 {
		units = []*ir.Value{j.Op(ir.Pack, units...)}
	}
	joined.Args = append(joined.Args, units...)
}

// words returns the low and the high word of an I64.
func (j *joiner) words(v *ir.Value) []*ir.Value {
	return []*ir.Value{j.Typed(ir.ConvertU, ir.I32, v), j.Typed(ir.ConvertU, ir.I32, j.OpInt(ir.ShrU, v, 32))}
}

// pack returns the bits that the stores to one word write, or those of a store of 8 bytes.
func (j *joiner) pack(members []member) *ir.Value {
	values := make([]*ir.Value, len(members))
	for i, m := range members {
		values[i] = m.stmt.Args[1]
	}
	if members[0].size() == 8 {
		return j.Typed(ir.Bitcast, ir.I64, values[0])
	}
	if len(values) == 4 {
		if word := j.bytewise(quartet(values)).word; word != nil {
			return word
		}
	}
	word := j.Int(ir.I32, 0)
	for i, m := range members {
		part := j.OpInt(ir.And, j.Typed(ir.Bitcast, ir.I32, values[i]), 1<<(8*m.size())-1)
		word = j.Op(ir.Or, word, j.OpInt(ir.Shl, part, 8*(m.offset-members[0].offset)))
	}
	return word
}
