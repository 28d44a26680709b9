package random

import (
	"fmt"
	"slices"
	"strings"
)

// A role says what is done through a pointer.
type role int

const (
	// A source is only read.
	source role = iota
	// A sink is only given bytes of one value, so work-items may write it anywhere.
	sink
	// A written buffer is used by a statement that keeps work-items apart by itself.
	written
)

// mark is what sinks are given.
const mark = "0x5b5b5b5b5b5b5b5bUL"

// A pointer is a name or an lvalue that points into a buffer.
type pointer struct {
	name    string
	space   string // with its qualifiers
	element integer
	role    role
}

func (p pointer) typ() string { return p.space + " " + p.element.name + " *" }

func (g *generator) canAddBuffer() bool { return !g.helper && len(g.kernel.Params) < 24 }

// buffer adds a parameter. Some are moved forwards at once, so that negative indices are in bounds.
func (g *generator) buffer(element integer, r role) pointer {
	p := pointer{name: g.fresh([...]string{"in", "marks", "out"}[r]), space: "global", element: element, role: r}
	constants := 0
	for _, other := range g.kernel.Params {
		if strings.HasPrefix(other.Type, "constant") {
			constants++
		}
	}
	if r == source {
		p.space = "global const"
		if constants < 2 && g.chance(8) {
			p.space = "constant"
		}
	}
	g.param(Param{Name: p.name, Kind: Buffer, Type: p.typ(), element: element, shareable: p.space != "constant"})
	if r != written && g.chance(60) {
		g.top = append(g.top, fmt.Sprintf("  %s += %d;", p.name, pick(g.dice, 16, 64, 160)))
	}
	return p
}

// indexBuffer adds a parameter whose contents are fit to be indices.
func (g *generator) indexBuffer(c contents) string {
	t := pick(g.dice, intType, intType, uintType, integer{"ushort", 2}, integer{"long", 8})
	if c == smallNumbers {
		t = g.anyType()
	}
	return g.param(Param{Name: g.fresh("index"), Kind: Buffer, Type: "global const " + t.name + " *", element: t, contents: c})
}

// somePointer returns a source or a sink: mostly a new buffer, unless a pointer variable wants using.
func (g *generator) somePointer() pointer {
	if len(g.pointers) > 0 && (g.chance(65) || !g.canAddBuffer()) {
		return g.pointers[max(0, len(g.pointers)-g.between(1, 2))]
	}
	return g.buffer(g.anyType(), pick(g.dice, source, sink))
}

// like returns a pointer that can be assigned to p.
func (g *generator) like(p pointer) pointer {
	if g.canAddBuffer() && p.space != "constant" && g.chance(60) {
		if q := g.buffer(p.element, p.role); q.space == p.space {
			return q
		}
	}
	choices := slices.DeleteFunc(slices.Clone(g.pointers), func(q pointer) bool { return q.typ() != p.typ() })
	return pick(g.dice, append(choices, p)...)
}

func (g *generator) newPointer() {
	from := g.somePointer()
	p, other := from, g.like(from).name
	p.name = g.fresh("p")
	value := g.phrase(from.name, "@", "(@ + $i)", "(&@[$i])", "($i + @)", "((@ + $i) - $f)", "($b ? @ : "+other+")",
		"($b ? (@ + $i) : ("+other+" + $i))", "(("+p.typ()+")(("+p.space+" char *)@ + $i * sizeof *@))")
	switch g.IntN(14) {
	case 0, 1:
		p.element = pick(g.dice, integerTypes[:2*g.between(1, 4)]...)
		if p.element.size > from.element.size {
			value = from.name
		}
		g.linef("%s%s = (%[1]s)%[3]s;", p.typ(), p.name, value)
	case 2:
		g.linef("%s%s[2] = {%s, %s};", p.typ(), p.name, value, other)
		p.name += g.phrase("", "[0]", "[1]", "[get_global_id(0) & 1]")
	case 3:
		g.linef("struct { int pad; %sto; } %s = {1, %s};", p.typ(), p.name, value)
		p.name += ".to"
	case 4:
		g.linef("%s%s = %s;", p.typ(), p.name, value)
		g.linef("%s*to_%s = &%[2]s;", p.typ(), p.name)
		g.pointers = append(g.pointers, p)
		p.name = "(*to_" + p.name + ")"
	case 5:
		g.linef("%s%s = (%[1]s)((uintptr_t)%[3]s + %s * sizeof *%[2]s);", p.typ(), p.name, value, g.few(0))
	case 6:
		g.linef("%s%s = %s;", p.typ(), p.name, g.phrase(from.name, "($b ? (@ + $i) : 0)"))
		g.block(g.phrase(p.name, "if (@)", "if (@ != 0)"), func() { g.through(p) })
		return
	case 8:
		g.linef("%s%s = %s;", p.typ(), p.name, value)
		g.declare(variable{name: g.fresh("v"), typ: g.anyType()}, g.phrase(p.name, "(@ + $i) - @", "@ + $f > @ + $f", "(@ + $v == @ + $c) * 9"))
	case 7:
		if g.loops < 2 {
			g.walk(p, value)
			return
		}
		fallthrough
	default:
		g.linef("%s%s = %s;", p.typ(), p.name, value)
	}
	g.pointers = append(g.pointers, p)
}

// walk writes a loop whose counter is a pointer.
func (g *generator) walk(p pointer, first string) {
	g.linef("%s%s = %s;", p.typ(), p.name, first)
	g.write(p.name, p.typ()+"@_end = @ + $t;", p.typ()+"@_end = @ + $f;")
	g.block(g.phrase(p.name, "for (; @ < @_end; @ += $c)", "for (; @ != @_end; ++@)", "for (; @_end - @ > 0; @++)",
		"while (@++ < @_end)", "for (; @_end > @; @_end--, @++)"), func() { g.through(p) })
	g.pointers = append(g.pointers, p)
}

func (g *generator) movePointer() {
	if len(g.pointers) == 0 {
		g.newPointer()
		return
	}
	p := pick(g.dice, g.pointers...)
	other := g.like(p).name
	g.write(p.name, "@++;", "@ += $c;", "@ += $t;", "@ += $i;", "@ -= $f;", "--@;", "@ = &@[$c];", "if ($b) @ += $c;",
		"@ = "+other+";", "if ($b) @ = "+other+" + $i;", fmt.Sprintf("{ %st = @; @ = %s; %[2]s = t; }", p.typ(), other))
	g.pointers = append(g.pointers, p)
}

// access reads or writes a buffer.
func (g *generator) access() {
	switch n := g.IntN(100); {
	case n < 8 && g.canAddBuffer():
		g.atomic()
	case n < 20 && g.canAddBuffer():
		g.ownStore()
	case n < 28 && g.canAddBuffer():
		g.composite()
	default:
		g.through(g.somePointer())
	}
}

// through reads a source or marks a sink.
func (g *generator) through(p pointer) {
	if g.chance(12) {
		lanes := pick(g.dice, 2, 3, 4, 8)
		place := g.phrase(p.name, "$i, @", "$f, @ + $i", "0, &@[$i]")
		if p.role == source {
			g.linef("sum = sum * 31 + (uint)vload%d(%s).s%d;", lanes, place, g.IntN(lanes))
		} else {
			g.linef("vstore%d((%s%[1]d)((%[2]s)%s), %s);", lanes, p.element.name, mark, place)
		}
		return
	}
	if g.chance(12) {
		g.neighbours(p)
		return
	}
	place := g.phrase(p.name, "@[$i]", "@[$i]", "@[$i]", "@[$i]", "@[$i + $v]", "@[$v]", "*(@ + $i)", "@[$v * $t + $v]")
	if len(g.pointers) > 0 && slices.Contains(g.pointers, p) && g.chance(40) {
		place = g.phrase(p.name, "*@", "*@++", "*++@", "@[$s]", "*@--")
	}
	g.linef("%s", p.touch(place))
}

func (p pointer) touch(place string) string {
	if p.role == source {
		return fmt.Sprintf("sum = sum * 31 + (uint)%s;", place)
	}
	return fmt.Sprintf("%s = (%s)%s;", place, p.element.name, mark)
}

// neighbours touches places close to one another, or one place on several paths,
// whose regions the analysis will want to join.
func (g *generator) neighbours(p pointer) {
	base := g.phrase("", "$v * $c", "$i * $c", "$v * $t + $v")
	near := func() string { return p.touch(fmt.Sprintf("%s[%s + %d]", p.name, base, g.IntN(3))) }
	for range g.between(1, 3) {
		first := near()
		g.write("", first, first, "if ($b) "+first, "if ($b) "+first+" else "+near(), "if ($b) "+first+" else if ($b) "+first+" else "+first,
			"if ($b) { if ($b) "+first+" } else "+first)
	}
}

// composite accesses a buffer of vectors or structs.
func (g *generator) composite() {
	form := pick(g.dice, []struct {
		element integer
		role    role
		line    string
	}{
		{integer{"int4", 16}, source, "sum += @[$i].z;"},
		{integer{"int3", 16}, source, "sum += @[$i].y;"},
		{integer{"uchar8", 8}, source, "sum += @[$i].odd.y;"},
		{integer{"long4", 32}, source, "sum += @[$v].w;"},
		{integer{"Record", 16}, source, "sum += @[$i].rest[$v & 1];"},
		{integer{"Record", 16}, source, "{ Record r = @[$i]; sum += r.part[1]; }"},
		{integer{"Padded", 8}, source, "sum += (@ + $i)->value;"},
		{integer{"short2", 4}, sink, "@[$i] = (short2)(0x5b5b);"},
		{integer{"Record", 16}, sink, "@[$i].part[$v & 1] = 0x5b5b;"},
		{integer{"Padded", 8}, sink, "@[$i].tag = 0x5b;"},
		{integer{"Run", 8}, sink, "@[$i] = (Run){0x5b5b5b5b, 0x5b5b5b5b};"},
		{integer{"Word", 4}, sink, "@[$i].bytes[$s] = 0x5b;"},
		{integer{"Record", 16}, written, "@[slot].key = sum;"},
		{integer{"Record", 16}, written, "{ Record r = @[slot]; r.rest[1] = sum; @[slot] = r; }"},
		{integer{"Padded", 8}, written, "{ @[slot].value = sum; if ($b) @[slot].tag = $i; }"},
		{integer{"Run", 8}, written, "{ @[slot].first = sum; @[slot].count = $i; }"},
		{integer{"int4", 16}, written, "@[slot] = (int4)(sum, $i, 2, 3);"},
		{integer{"int4", 16}, written, "@[slot].y = sum;"},
		{integer{"int4", 16}, written, "@[slot].wx = (int2)(sum, $i);"},
		{integer{"int4", 16}, written, "@[slot].hi.x ^= sum;"},
		{integer{"int4", 16}, written, "{ @[slot].even = (int2)(sum); if ($b) @[slot].odd = (int2)($i); }"},
		{intType, written, "((global int4 *)@)[slot] = (int4)(sum);"},
		{intType, written, "vstore3((int3)(sum, 1, 2), slot, @);"},
		{intType, written, "vstore2((int2)(sum), 0, @ + slot * 3 + 1);"},
	}...)
	g.kernel.LaneStores = g.kernel.LaneStores || form.element.name == "int4" && form.role == written
	g.write(g.buffer(form.element, form.role).name, form.line)
}

// own returns an index that no other work-item has.
func (g *generator) own() string {
	forms := []string{
		"slot", "slot", "slot + $t", "slot * $c", "slot * 8 + $f", "slot * $X + (uint)$i % $X", "slots - 1 - slot",
		"$f * slots + slot", "slot ^ $c", "(slot % $X) * slots + slot / $X", "(slot / $X) * ($X + 2) + slot % $X",
		"(slot + $t) % slots", "(slot << 3) | $f", "(slot & 1) ? slot / 2 : slots + slot / 2", "(uchar)(slot + 200)",
		"(slot & ~3) + 3 - (slot & 3)", "slot * (slot + 1) / 2",
	}
	if g.kernel.dims == 2 {
		const height = "(get_global_size(1) + get_global_offset(1))"
		forms = append(forms, "x * "+height+" + y", "x * ("+height+" + $t) + y", "y * 40 + x", "(y * 2 + ($v & 1)) * 50 + x * 2")
	}
	return g.phrase("", forms...)
}

// ownStore writes what the work-item has read to a place of its own.
func (g *generator) ownStore() {
	out, at := g.buffer(g.anyType(), written), g.own()
	place := fmt.Sprintf("%s[%s]", out.name, at)
	if g.chance(25) {
		in := g.buffer(out.element, written)
		n := len(g.kernel.Params)
		if g.kernel.Params[n-2].Name == out.name {
			g.kernel.inPlace = append(g.kernel.inPlace, [2]int{n - 2, n - 1})
		}
		g.linef("%s = %s[%s] ^ sum;", place, in.name, at)
		return
	}
	g.write(place, "@ = sum;", "@ = sum;", "@ = sum + $v;", "@ ^= sum;", "@ += (ulong)sum;", "if ($b) @ = sum; else @ = 7;",
		"if ($b) @ = sum; else if ($b) @ = 7;", "{ @ = 1; sum += @; }", "sum += @++;")
}

func (g *generator) atomic() {
	t := pick(g.dice, intType, uintType)
	p := g.buffer(t, written)
	operand := "(" + t.name + ")(sum * 2654435761u + (uint)$v)"
	forms := []string{"atomic_inc(@)", "atomic_dec(@)"}
	for _, name := range []string{"add", "sub", "min", "max", "and", "or", "xor"} {
		forms = append(forms, "atomic_"+name+"(@, "+operand+")")
	}
	shared := func() string { return g.phrase(p.name, "@", "@ + $f", "&@[$i]", "@ + sum % 16", "@ + $v / 4") }
	switch g.IntN(10) {
	case 0, 1: // any operation, on a place that no other work-item has
		g.kernel.UsesAtomicResults = true
		forms = append(forms, "atomic_xchg(@, "+operand+")", "atomic_cmpxchg(@, *(@), "+operand+")")
		g.linef("sum += %s;", g.phrase(p.name+" + slot", forms...))
	case 2: // two operators, side by side
		g.linef("%s;", g.phrase(g.phrase(p.name, "@ + $f"), forms...))
		g.linef("%s;", g.phrase(g.phrase(p.name, "@ + 8 + $f", "@ + 8 + slot"), forms...))
	case 3: // beside plain stores
		g.linef("%s;", g.phrase(g.phrase(p.name, "@ + 2 * $f"), forms...))
		g.write(p.name, "@[2 * slot + 1] = sum;", "@[16 + slot] = sum;")
	case 4:
		g.linef("atomic_add(%s, %s);", shared(), g.phrase("", operand))
		g.linef("atomic_dec(%s);", shared())
	default:
		g.linef("%s;", g.phrase(shared(), forms...))
	}
}
