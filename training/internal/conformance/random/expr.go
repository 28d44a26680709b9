package random

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An integer is one of OpenCL's integer types.
type integer struct {
	name string
	size int
}

var (
	intType, uintType = integer{"int", 4}, integer{"uint", 4}

	integerTypes = []integer{
		{"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, intType, uintType, {"long", 8}, {"ulong", 8},
	}
)

func (g *generator) anyType() integer {
	if g.chance(35) {
		return intType
	}
	return pick(g.dice, integerTypes...)
}

// wideType returns a type that can number all work-items.
func (g *generator) wideType() integer {
	return pick(g.dice, intType, intType, intType, uintType, uintType, integer{"size_t", 8}, integer{"long", 8})
}

// A variable holds an integer that is meant to be small.
type variable struct {
	name  string
	typ   integer
	fixed bool // it is never assigned
}

func (g *generator) declare(v variable, value string) string {
	g.linef("%s %s = %s;", v.typ.name, v.name, value)
	g.integers = append(g.integers, v)
	return v.name
}

var hole = regexp.MustCompile(`\$[A-Za-z]`)

// fill replaces the holes of a template, with expressions up to depth deep:
//
//	$i  an index: mostly from 0 to a few hundred    $c  a constant from 1 to 9
//	$t  a tiny number, the same for all work-items   $s  a shift from 0 to 3
//	$f  a few: from 0 to 7, and anyone's own         $m  a mask
//	$w  wild: any value at all, unsigned             $b  a condition
//	$n  about the number of work-items               $v  a variable or an id
//	$E  an argument of any type and any size, the same throughout the template
//	$T  a type, the same throughout the template     $W  likewise, int or uint
//	$U  likewise, an unsigned type                   $X  likewise, a constant from 1 to 9
func (g *generator) fill(template string, depth int) string {
	same := map[byte]string{
		'T': g.anyType().name, 'W': pick(g.dice, "int", "uint"),
		'U': pick(g.dice, "uchar", "ushort", "uint", "uint", "ulong"), 'X': strconv.Itoa(g.between(1, 9)),
	}
	return hole.ReplaceAllStringFunc(template, func(h string) string {
		switch h[1] {
		case 'i':
			return g.index(depth)
		case 't':
			return g.tiny()
		case 'f':
			return g.few(depth)
		case 'w':
			return g.wild(depth)
		case 'n':
			return g.count()
		case 'v':
			return g.leaf()
		case 'b':
			return g.condition(depth)
		case 'c':
			return strconv.Itoa(pick(g.dice, 1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 9)) + pick(g.dice, "", "", "", "", "", "", "u", "L")
		case 'E':
			if same['E'] == "" {
				same['E'] = g.extreme()
			}
		case 's':
			return strconv.Itoa(g.IntN(4))
		case 'm':
			return pick(g.dice, "1", "3", "7", "15", "31", "63", "6", "12", "0x1c", "0x35", "0xf0", "255")
		}
		return same[h[1]]
	})
}

// expand fills one of the templates.
func (g *generator) expand(depth int, templates ...string) string {
	return g.fill(pick(g.dice, templates...), depth)
}

// linearForms are what the analysis follows exactly, so that its regions are tight.
var linearForms = []string{
	"($i + $i)", "($i + $c)", "($i + $t)", "($i * $c)", "($t * $i)", "(($i * $t) + $i)", "(($i * $c) + $f)",
	"($i - $c)", "(($n + $c) - $v)", "($i << $s)", "($i / $c)", "($i % $c)", "($i >> $s)", "(($T)$i)",
	"((($v / $X) * ($X + $c)) + ($v % $X))", "($b ? $i : $i)",
}

var otherForms = []string{
	"($i - $i)", "($f * $f)", "($v * $f)", "($i / $t)", "($i % $t)", "($i % ($f + 1))", "($i / ($f + 1))",
	"($i >> $f)", "($c << ($f & 3))", "($i << ($s + 64))", "((int)$i >> ($s + 32))",
	"($i & $m)", "($i & ~$m)", "($i & $i)", "($i | $c)", "($i | $i)", "($i ^ $c)", "($i ^ $i)", "(($i << 3) | $f)",
	"(-(int)$i + 90)", "(~(int)$i + 120)", "(($b) + $i)", "($i * ($b))", "((bool)$i)", "($i & -($b))", "($i ?: $i)",

	// Negative operands.
	"((((int)$i - 20) / $X) + 20)", "((((int)$i - 20) % $X) + 9)", "((((long)$i - 30) >> $s) + 30)",
	"(((int)$i / -$X) + 90)", "((((int)$i - 9) % -$X) + 9)", "(((int)$i - 17) & $m)", "((((int)$i - 9) | $X) + 12)",
	"((((int)$i - 9) ^ -$X) + 150)", "((((int)$i - 12) * -$X) / -$X)", "((((int)$i - 20) & -8) + 24)",

	// Wrapping and narrowing.
	"((uchar)($i + 240))", "((uchar)($i * 37))", "((uchar)($i - $c))", "((char)($i + 110) + 128)", "((char)($i * $c) + 128)",
	"((ushort)($i + 65520) % 300)", "((ushort)($i - $c) >> 8)", "(((short)($i + 32750) >> 9) + 64)",
	"(((uint)$i + 0xfffffff0u) + 16u)", "(((uint)$i - $X) / 0x2000000u)", "(((uint)$i - $X) % 61u)",
	"(((uint)$i - $X) >> 26)", "(((uint)$i * 0x10000000u) >> 26)", "(((uint)$i * 0x80000001u) & 255)",
	"(((ulong)$i - $X) >> 58)", "(((ulong)$i - $X) % 37)", "(((ulong)$i - $X) / 0x300000000000000UL)",
	"((uint)((ulong)$i + 0x300000000UL))", "((int)((ulong)$i - $X) + $X)", "(((ulong)$i << 62) >> 60)",
	"(((long)((uint)$i - $X) >> 31) + $i)", "(((ulong)$i + 0x7ffffffffffffff8UL) >> 57)",
	"((((long)$i << 40) + $i) >> 39)", "(((ulong)$i * 0x4000000000000001UL) & 127)",
	"($w % $c)", "($w % 53u)", "($w & $m)", "((uint)$w >> 27)", "((uchar)$w)", "min((ulong)$w, (ulong)$i)",
	"(((int)$w % 9) + 8)", "($w % (uint)$t)",

	"((uint)(((ulong)$E + $i) - $E))", "(((uint)$E + (uint)$i) - (uint)$E)", "(((ulong)$E + $i) % 29)", "((uchar)((ulong)$E - $i))",
	"(((uint)$E + (uint)$i) / 8u - (uint)$E / 8u + 1u & 63)", "((((ulong)$E + $i) >> 2) - ((ulong)$E >> 2) & 127)",
	"(((ulong)$E * $i) >> 59)", "(((long)((ulong)$E + $i) % 7) + 6)", "(((ulong)$E ^ $i) & 63)", "(($i + 9) >> ((uint)$E & 3))",
	"((ulong)$i / ((ulong)$E | 1))", "((ulong)$i % ((ulong)$E | 1))", "(((long)$i >> $E) + 1)",

	// Builtins.
	"min(($T)$i, ($T)$i)", "min(($T)$i, ($T)$n)", "max(($T)$i, ($T)$i)", "max((int)$i - $X, 0)",
	"min((uint)$i - $X, (uint)$n)", "clamp((int)$i - $X, 0, (int)$n)", "clamp(($T)$w, ($T)$f, ($T)($t + 7))",
	"mad24(($W)$i, ($W)$t, ($W)$i)", "mul24(($W)$i, ($W)$c)", "select(($T)$i, ($T)$i, ($T)($b))",
	"select(($T)$i, ($T)$i, ($T)$f)", "abs((int)$i - $X)", "abs((char)($i + 120))", "abs_diff(($T)$i, ($T)$i)",
	"hadd(($T)$i, ($T)$i)", "rhadd(($T)$i, ($T)$i)", "sub_sat(($U)$i, ($U)$i)", "add_sat((uchar)$i, (uchar)230)",
	"(add_sat(($U)$i, ($U)-20) & 63)", "popcount(($T)$w)", "clz(($T)$i)", "bitselect(($T)$i, ($T)$i, ($T)$m)",
	"convert_uchar_sat((int)$i * 9 - 40)", "convert_$U_sat((int)$i - 9)", "(convert_char_sat((uint)$i - $X) + 1)",
	"convert_uchar($i + 250)", "as_uint((int)$i)", "(as_int((uint)$i - $X) + $X)", "as_uchar4((uint)$i * 129u).y",
	"as_uint2((ulong)$i << 31).y", "(as_short2((uint)$i + 65530u).x + 6)",

	// Vectors.
	"(((int2)($i, $i)).yx + (int2)($c)).x", "((int4)($i, (int2)($i), $c) * (int4)(1, 2, 3, 4)).s2",
	"((int4)($i, $i, $c, $t)).hi.lo", "((uint4)($i, $c, $i, $t) >> (uint)$s).even.y",
	"(1 - ((int2)($i, $i) < (int2)($i)).y)", "((uchar2)((uchar)$i) + (uchar2)(1, 250)).y",
	"select((int4)($i), (int4)($i), (int4)((int)$i - $X)).z", "(((int2)((int)$i - $X)) ? (int2)($i) : (int2)($i)).x",
	"min((int4)($i, 1, $i, 2), (int4)($i)).z", "convert_uchar4((int4)((int)$i + 245)).w", "((int3)($i, $i, $i)).zyx.x",
	"(-(!(int2)($f, $f)).y)", "(2 + ((int2)($f) && (int2)($f)).x)", "((uchar2)((uchar)$i) << (uchar2)(9)).x",
	"((int[]){$i, $i, $c})[$i % 3u]", "((Run){$i, $i}).count", "({ int t = $i; t += $c; t; })", "((int4)($i, $c, $i, $t))[$i & 3]", "($c, $i)", "(sizeof(Settings) - $f)",
}

// index returns an expression that is likely to be small and not negative.
func (g *generator) index(depth int) string {
	switch n := g.IntN(100); {
	case depth <= 0 || n < 20:
		return g.leaf()
	case n < 58:
		return g.expand(depth-1, linearForms...)
	case n < 90:
		return g.expand(depth-1, otherForms...)
	case n < 93:
		return g.table(depth - 1)
	case n < 96 && g.nesting < 2:
		return g.pureCall(depth - 1)
	case g.canAddBuffer():
		return fmt.Sprintf("%s[%s]", g.indexBuffer(pick(g.dice, smallNumbers, rising)), g.expand(0, "$v", "$v", "$c", "($v + 1)", "($v / 2)", "($v * 3)"))
	}
	return g.leaf()
}

func (g *generator) leaf() string {
	switch n := g.IntN(100); {
	case n < 15 && len(g.atoms) > 0:
		return pick(g.dice, g.atoms...)()
	case n < 50 && len(g.integers) > 0:
		return g.integers[max(0, len(g.integers)-g.between(1, 2))].name
	case n < 80 && len(g.integers) > 0:
		return pick(g.dice, g.integers...).name
	case n < 93:
		return g.workItem()
	}
	return g.tiny()
}

func (g *generator) workItem() string {
	names := []string{"get_global_id", "get_global_id", "get_global_id", "get_global_size", "get_global_offset"}
	if g.kernel.groups {
		names = append(names, "get_local_id", "get_local_id", "get_group_id", "get_group_id", "get_local_size", "get_num_groups")
		if g.Modern {
			names = append(names, "get_enqueued_local_size")
		}
	}
	dimension := strconv.Itoa(g.IntN(g.kernel.dims))
	switch n := g.IntN(100); {
	case n < 5:
		return "get_work_dim()"
	case n < 15 && g.Modern && g.kernel.groups:
		return "get_local_linear_id()"
	case n < 25 && g.Modern:
		return "get_global_linear_id()"
	case n > 92:
		dimension = g.expand(0, "2", "1", "get_work_dim() - 1", "(uint)$v % 3")
	}
	name := pick(g.dice, names...)
	if g.kernel.far && (name == "get_global_id" || name == "get_global_offset") {
		return strings.ReplaceAll(g.expand(0, "((uint)get_global_id(@) - (uint)get_global_offset(@))", "((uchar)get_global_id(@))",
			"(get_global_id(@) - get_global_offset(@))", "((uint)get_global_id(@) % 24)", "((int)get_global_id(@) & 31)"), "@", dimension)
	}
	return fmt.Sprintf("%s(%s)", name, dimension)
}

// extreme returns an argument that is near the end of some type's range.
func (g *generator) extreme() string {
	if g.helper {
		return pick(g.dice, "0xfffffff9u", "(-5)", "0x7ffffffffffffffaL", "0xfffffffffffffff3UL", "0x2000000000000000L")
	}
	t := pick(g.dice, integerTypes[2:]...)
	return g.param(Param{Name: "e_" + t.name, Type: t.name, value: func(l *launcher) []byte { return t.bytes(l.extreme()) }})
}

// tiny returns a number from 1 to 9 that is the same for all work-items.
func (g *generator) tiny() string {
	if g.helper || g.chance(25) {
		return strconv.Itoa(g.between(1, 9))
	}
	switch g.IntN(10) {
	case 0:
		return g.param(Param{Name: "settings", Type: "Settings", value: (*launcher).settings}) + g.settingsMember(".")
	case 1:
		return g.param(Param{Name: "shape", Type: "int4", value: (*launcher).shape}) + pick(g.dice, ".x", ".s1", ".hi.x", ".wzyx.x")
	case 2:
		space := pick(g.dice, "constant", "global const")
		return g.param(Param{Name: "stored", Kind: Buffer, Type: space + " Settings *", contents: storedSettings}) + g.settingsMember("->")
	}
	t := g.anyType()
	return g.param(Param{Name: "a_" + t.name, Type: t.name, value: func(l *launcher) []byte { return t.bytes(l.between(1, 9)) }})
}

func (g *generator) settingsMember(operator string) string {
	return operator + pick(g.dice, "lo", "step", "shift", "base", "size.x", "size.y", "table[0]", "table[3]")
}

// count returns a number near that of the work-items, the same for all of them.
func (g *generator) count() string {
	if g.helper || g.chance(20) {
		return g.expand(0, "get_global_size(0)", "((int)get_global_size(0))", strconv.Itoa(g.between(5, 60)))
	}
	t := g.wideType()
	if t.name == "size_t" {
		t.name = "ulong"
	}
	return g.param(Param{Name: "n_" + t.name, Type: t.name, value: func(l *launcher) []byte { return t.bytes(l.count()) }})
}

// few returns a number from 0 to 7.
func (g *generator) few(depth int) string {
	return g.expand(depth, "($i & 7)", "($i & 3)", "((uint)$i % 5u)", "((uint)$v % 3)", "($v & 1)", "min((uint)$i, 6u)", "($t & 7)", "($b)")
}

// wild returns an unsigned expression of any size.
func (g *generator) wild(depth int) string {
	if depth <= 0 {
		return g.expand(0, "((uint)$v * 2654435761u)", "((uint)$v - $X)", "((ulong)$v - $X)", "(-(uint)$v)", "(~(ulong)$v)",
			"((ulong)$v * 0x9e3779b97f4a7c15UL)", "((uint)$v + 0x7ffffff0u)", "((uint)$v << 29)",
			"((ulong)$E)", "((ulong)$E + $v)", "((uint)$E - (uint)$v)")
	}
	return g.expand(depth-1, "($w + $w)", "($w - (uint)$i)", "($w * $w)", "($w ^ $w)", "($w | $w)", "($w & $w)", "($w >> $f)",
		"($w << (uint)$i)", "($w / $X)", "($w / ($w | 1))", "((uint)($T)$w)", "((ulong)($T)$w)", "((ulong)((long)$w >> $c))",
		"((ulong)((long)$w / ($X + 1)))", "((ulong)max(($T)$w, ($T)$w))", "($b ? $w : $w)", "((uint)$i)", "((ulong)abs(($U)$w))",
		"((ulong)hadd(($T)$w, ($T)$w))", "((ulong)add_sat(($T)$w, ($T)$w))", "((ulong)convert_$T_sat($w))")
}

func (g *generator) condition(depth int) string {
	relation := pick(g.dice, "<", "<", "<=", ">", ">=", "==", "!=")
	if depth > 0 && g.chance(35) {
		return g.expand(depth-1, "($b && $b)", "($b && $b)", "($b || $b)", "($b || $b)", "(!$b)", "($b & $b)", "($b | $b)",
			"($b ^ $b)", "($b == $b)", "($b ? $b : $b)", "(!($b && $b))")
	}
	if !g.helper && g.chance(6) {
		return g.expand(0, "(sum & 16)", "((sum % 3) == 1)") // depends on the data
	}
	return g.expand(depth-1, "($i "+relation+" $i)", "($v "+relation+" $n)", "($i "+relation+" $n)", "($v "+relation+" $t)",
		"($v "+relation+" $c)", "($i "+relation+" $c)", "($v < $n)", "(($v % $c) "+relation+" $s)", "(($v & $m) "+relation+" $s)",
		"(((uint)$v - $X) "+relation+" $n)", "(((int)$v - $X) "+relation+" $i)", "($w "+relation+" $w)", "($t "+relation+" $t)",
		"(($T)$w "+relation+" $E)", "(($T)$w "+relation+" ($T)$w)", "($E "+relation+" $i)",
		"(!($v & $c))", "((char)($v * 20) "+relation+" 0)", "(min((int)$v, (int)$i) "+relation+" max((int)$t, (int)$v))")
}

// table returns an element of a new constant array.
func (g *generator) table(depth int) string {
	name, t := g.fresh(g.kernel.Name+"_table"), g.anyType()
	length := pick(g.dice, 2, 3, 4, 8, 70)
	values := ""
	for range length - pick(g.dice, 0, 0, 1) {
		values += fmt.Sprintf("%d, ", g.between(2, 40))
	}
	fmt.Fprintf(&g.globals, "constant %s %s[%d] = {%s};\n", t.name, name, length, values)
	if g.chance(25) {
		return fmt.Sprintf("%s[%d]", name, g.IntN(length))
	}
	return fmt.Sprintf("%s[(uint)%s %% %d]", name, g.index(depth), length)
}
