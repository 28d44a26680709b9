package random

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A lane is a scalar type.
type lane struct {
	name         string
	bytes        int
	signed, real bool
}

var (
	intLane, uintLane     = lane{"int", 4, true, false}, lane{"uint", 4, false, false}
	floatLane, doubleLane = lane{"float", 4, true, true}, lane{"double", 8, true, true}
)

func integerLane(bytes int, signed bool) lane {
	name := map[int]string{1: "char", 2: "short", 4: "int", 8: "long"}[bytes]
	if !signed {
		name = "u" + name
	}
	return lane{name, bytes, signed, false}
}

// A numeric is a scalar or vector type.
type numeric struct {
	lane
	lanes int
}

func (t numeric) String() string {
	if t.lanes == 1 {
		return t.name
	}
	return fmt.Sprint(t.name, t.lanes)
}

func (t numeric) size() int {
	if t.lanes == 3 {
		return 4 * t.bytes
	}
	return t.lanes * t.bytes
}

func (t numeric) scalar() numeric { return numeric{t.lane, 1} }

func (t numeric) asInteger(signed bool) numeric {
	return numeric{integerLane(t.bytes, signed), t.lanes}
}

func (m *mixer) anyLane() lane {
	other := integerLane(1<<m.IntN(4), m.chance(50))
	return pick(m.dice, intLane, intLane, uintLane, floatLane, floatLane, floatLane, doubleLane, other, other, other)
}

func (m *mixer) anyNumeric() numeric {
	lanes := pick(m.dice, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4)
	if m.chance(4 * m.extra) {
		lanes = pick(m.dice, 8, 8, 16)
	}
	return numeric{m.anyLane(), lanes}
}

// These are templates for a value of some type. Their holes are:
//
//	$T  the type        $x  a value of it      $s  a value of its lane type
//	$U  it, unsigned    $u  a value of that    $m  the result of comparing two values of its size
//	$b  a condition     $c  a constant from 1 to 9
var (
	anyForms  = []string{"($b ? $x : $x)", "($m ? $x : $x)", "select($x, $x, $m)"}
	realForms = []string{
		"($x + $x)", "($x + $x)", "($x - $x)", "($x * $x)", "($x * $s)", "($x / $x)", "($x / $c)", "(-$x)", "(($x * $x) + $x)",
		"fma($x, $x, $x)", "sqrt(fabs($x))", "floor($x)", "ceil($x)", "trunc($x)", "rint($x)", "round($x)",
		// Adding 0 hides which of two zeros was chosen.
		"(fmin($x, $x) + 0)", "(fmax($x, $s) + 0)",
	}
	integerForms = []string{
		"($x & $x)", "($x | $x)", "($x ^ $x)", "(~$x)", "($x >> $x)", "($x >> $c)", "($x / ($T)$c)", "($x % ($T)$c)",
		"($x / (($x & ($T)63) + ($T)1))", "($x % (($x & ($T)126) | ($T)1))", "($x / (($x | ($T)2) & ~($T)1))", "$m",
		"min($x, $x)", "max($x, $x)", "clamp($x, ($T)$c, ($T)99)", "abs($x)", "abs_diff($x, $x)", "add_sat($x, $x)", "sub_sat($x, $x)",
		"hadd($x, $x)", "mul_hi($x, $x)", "rotate($x, $x)", "clz($x)", "popcount($x)", "bitselect($x, $x, $x)",
	}
	// These would overflow if they were signed, or promoted to int.
	wrappingForms = []string{"($u + $u)", "($u + $u)", "($u - $u)", "($u * $u)", "($u * ($U)$c)", "($u + ($U)$c)", "(-$u)", "($u << $u)", "($u << $c)"}

	mixedHole = regexp.MustCompile(`\$[TUxsumbc]`)
)

// value returns an expression of exactly the type t.
func (m *mixer) value(t numeric, depth int) string {
	if depth <= 0 || m.chance(12) {
		return m.leaf(t)
	}
	switch n := m.IntN(100); {
	case n < 15:
		return m.converted(t, depth-1)
	case n < 25:
		return m.rearranged(t, depth-1)
	case n < 35:
		return m.fill(pick(m.dice, anyForms...), t, depth-1)
	case t.real:
		return m.fill(pick(m.dice, realForms...), t, depth-1)
	case n < 70:
		return m.fill(pick(m.dice, integerForms...), t, depth-1)
	}
	return m.fill(pick(m.dice, wrappingForms...), t, depth-1)
}

func (m *mixer) fill(template string, t numeric, depth int) string {
	unsigned := t.asInteger(false)
	if t.lanes == 1 {
		unsigned.lane = integerLane(max(t.bytes, 4), false)
	}
	text := mixedHole.ReplaceAllStringFunc(template, func(hole string) string {
		switch hole[1] {
		case 'T':
			return t.String()
		case 'U':
			return unsigned.String()
		case 'x':
			return m.value(t, depth)
		case 's':
			return m.value(t.scalar(), depth)
		case 'u':
			return retyped(unsigned, m.value(t, depth))
		case 'm':
			return m.comparison(t, depth)
		case 'b':
			return m.condition(depth)
		}
		return strconv.Itoa(m.between(1, 9))
	})
	if t.real {
		return text
	}
	return retyped(t, text)
}

// retyped gives an integer another type, which for a vector must have the same size.
func retyped(t numeric, text string) string {
	if t.lanes == 1 {
		return fmt.Sprintf("((%s)%s)", t, text)
	}
	return fmt.Sprintf("as_%s(%s)", t, text)
}

// comparison returns a signed integer of t's size and lanes.
func (m *mixer) comparison(t numeric, depth int) string {
	text := fmt.Sprintf("(%s %s %s)", m.value(t, depth), pick(m.dice, "<", "<", ">", "<=", ">=", "==", "!="), m.value(t, depth-1))
	if t.real && m.chance(10) {
		text = fmt.Sprintf("%s(%s)", pick(m.dice, "isnan", "isfinite", "isinf"), m.value(t, depth))
	}
	return retyped(t.asInteger(true), text)
}

func (m *mixer) condition(depth int) string {
	switch n := m.IntN(100); {
	case n < 15 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", m.condition(depth-1), pick(m.dice, "&&", "||", "&", "!="), m.condition(depth-1))
	case n < 20 && depth > 0:
		return fmt.Sprintf("(!%s)", m.condition(depth-1))
	case n < 27:
		return fmt.Sprintf("%s(%s)", pick(m.dice, "any", "all"), m.comparison(numeric{m.anyLane(), m.between(2, 4)}, depth-1))
	case n < 55:
		return fmt.Sprintf("(%s %s %s)", m.index(depth-1), pick(m.dice, "<", "<", ">=", "==", "!=", "&"), pick(m.dice, "n", "1", "5", "16", "37", "(n * 9)"))
	}
	return m.comparison(numeric{m.anyLane(), 1}, depth)
}

// few returns an int from 0 to 9.
func (m *mixer) few(depth int) string {
	choices := append([]string{"n", strconv.Itoa(m.IntN(7))}, m.counts...)
	if depth >= 0 && m.chance(50) {
		return fmt.Sprintf("((int)(%s %s))", m.value(numeric{uintLane, 1}, depth), pick(m.dice, "& 3", "% 6", "% 6"))
	}
	if !m.uniform {
		choices = append(choices, "(x & 7)", "((int)(slot % 5))", "((int)(slot / 16))")
	}
	return pick(m.dice, choices...)
}

// index returns a number under indexLimit, which often steps evenly between work-items.
func (m *mixer) index(depth int) string {
	switch {
	case depth >= 0 && m.chance(20):
		return fmt.Sprintf("(%s & 255)", m.value(numeric{intLane, 1}, depth))
	case m.uniform || m.chance(15):
		return fmt.Sprintf("((%s * 7) + %s)", m.few(-1), m.few(-1))
	}
	form := pick(m.dice, "slot", "slot", "x", "(slot + $)", "(slot + ($ * 8))", "(x + $)", "((slot * 2) + 1)", "(200 - slot)", "((x / 2) + $)",
		"((uchar)(slot + 240))", "((char)(x + 120) + 128)", "((slot * $) & 255)", "max(x - $, 0)", "min(x + 1, $ * 9)", "((slot + 250u) % 256u)",
		"((x + 0xfffffff8u) >> 24)", "((long)(x + 0xfffffffcu) % 251)", "(slot ^ 1)")
	return strings.Replace(form, "$", m.few(-1), 1)
}

func (m *mixer) leaf(t numeric) string {
	usable := slices.DeleteFunc(slices.Clone(m.places), func(p place) bool { return m.uniform && !p.uniform })
	if len(usable) > 0 && m.chance(65) {
		p := pick(m.dice, usable...)
		if i := slices.IndexFunc(usable, func(p place) bool { return p.typ == t }); i >= 0 && p.typ != t && m.chance(60) {
			p = usable[i]
		}
		return m.convert(t, numeric{p.typ.lane, t.lanes}, m.swizzle(p.text(), p.typ, t.lanes))
	}
	switch n := m.IntN(100); {
	case n < 55:
		return m.load(t)
	case n < 70:
		return fmt.Sprintf("((%s)((%s)%s))", t, t.name, m.index(-1))
	case t.real:
		return fmt.Sprintf("((%s)((%s)%s))", t, t.name, pick(m.dice, "f", "f", "0", "-0.0f", "1", "0.5f", "-3.25", "0.1", "1e9f"))
	}
	return fmt.Sprintf("((%s)((%s)%s))", t, t.name, pick(m.dice, "n", "0", "1", "-1", "2", "7", "16", "100", "0x7fffffff", "0x80000000", "0x123456789abcdefL"))
}

func (m *mixer) load(t numeric) string {
	buffer := "bytes"
	if t.real {
		buffer = t.name + "s"
	}
	if t.lanes > 1 && m.chance(50) {
		return fmt.Sprintf("vload%d(%s, (global const %s *)%s)", t.lanes, m.index(-1), t.name, buffer)
	}
	return fmt.Sprintf("((global const %s *)%s)[%s]", t, buffer, m.index(m.IntN(2)-1))
}

// swizzle returns so many lanes of text, which has the type from.
func (m *mixer) swizzle(text string, from numeric, lanes int) string {
	switch {
	case from.lanes == lanes && (lanes == 1 || m.chance(70)):
		return text
	case from.lanes == 1:
		return fmt.Sprintf("((%s)(%s))", numeric{from.lane, lanes}, text)
	case from.lanes == 2*lanes && m.chance(50):
		return fmt.Sprintf("(%s).%s", text, pick(m.dice, "lo", "hi", "even", "odd"))
	}
	chosen := ""
	for range lanes {
		chosen += fmt.Sprintf("%x", m.IntN(from.lanes))
	}
	return fmt.Sprintf("(%s).s%s", text, chosen)
}

// convert converts text between types with the same lanes.
func (m *mixer) convert(to, from numeric, text string) string {
	switch {
	case to == from:
		return text
	case from.real && !to.real:
		// Drivers differ on NaN and at the ends of the range, whatever the specification says.
		text = fmt.Sprintf("fmin(fmax(%s, (%s)-2e9), (%[2]s)2e9)", text, from.name)
		return fmt.Sprintf("convert_%s_sat%s(%s)", to, pick(m.dice, "", "", "_rte", "_rtn", "_rtp"), text)
	case !to.real && m.chance(20):
		return fmt.Sprintf("convert_%s_sat(%s)", to, text)
	case to.lanes == 1:
		return fmt.Sprintf("((%s)%s)", to, text)
	}
	return fmt.Sprintf("convert_%s(%s)", to, text)
}

func (m *mixer) converted(t numeric, depth int) string {
	from := numeric{integerLane(1<<m.IntN(4), m.chance(50)), 0}
	from.lanes = t.size() / from.bytes
	if !t.real && t.lanes != 3 && from.lanes >= 1 && from.lanes <= 8 && m.chance(25) {
		return fmt.Sprintf("as_%s(%s)", t, m.value(from, depth))
	}
	from = numeric{m.anyLane(), t.lanes}
	return m.convert(t, from, m.value(from, depth))
}

// rearranged builds a value from the lanes of others.
func (m *mixer) rearranged(t numeric, depth int) string {
	from := numeric{t.lane, pick(m.dice, 2, 4, 4)}
	switch n := m.IntN(100); {
	case t.lanes == 1 || n < 30:
		return m.swizzle(m.value(from, depth), from, t.lanes)
	case t.lanes != 3 && n < 45:
		return fmt.Sprintf("shuffle(%s, %s & (%s)%d)", m.value(from, depth), m.value(t.asInteger(false), depth), t.asInteger(false), from.lanes-1)
	}
	var parts []string
	for left := t.lanes; left > 0; left -= from.lanes {
		from.lanes = min(left, max(t.lanes/4, m.between(1, 2)))
		parts = append(parts, m.value(from, depth-1))
	}
	return fmt.Sprintf("((%s)(%s))", t, strings.Join(parts, ", "))
}
