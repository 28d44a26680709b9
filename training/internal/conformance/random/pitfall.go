package random

// Pitfalls: code that an analysis and a device's compiler could read differently.

import "fmt"

// choices lets the oracle take one of the readings that a compiler may take, where
// clang without optimisation would always take another.
const choices = `#ifdef ORACLE
#define NEVER_WRAPS(a, op, b) ((long)(a) op (b))
#define WRAPS(a, op, b) ((int)((uint)(a) op (uint)(b)))
#define DROPPED(store) if (slot != 0) store
#else
#define NEVER_WRAPS(a, op, b) ((a) op (b))
#define WRAPS(a, op, b) ((a) op (b))
#define DROPPED(store) store
#endif
`

func (g *generator) pitfall() {
	kinds := []func(){g.wideLiteral, g.lateLayout, g.bypass, g.openOrder, g.doubleConstant}
	if g.Indeterminate {
		kinds = append(kinds, g.overflowingGuard, g.unsetMembers)
	}
	pick(g.dice, kinds...)()
}

// touchAt accesses a new buffer at an index.
func (g *generator) touchAt(index string) string {
	p := g.buffer(g.anyType(), pick(g.dice, source, sink))
	return p.touch(fmt.Sprintf("%s[%s]", p.name, index))
}

// wideLiteral computes an index with a literal of 128 bits.
func (g *generator) wideLiteral() {
	g.script("ulong wide = " + pick(g.dice,
		"((ulong)$i & ((1ULL << ($f + 61)) - 1))", "((1ULL << ($t + 60)) >> 62)", "((($w * 0x9e3779b97f4a7c15ULL) >> 58) & 511)",
		"(((ulong)$i + 0xfffffffffffffff0ULL) >> 60)", "(((ulong)$v - 9LL) < 0 ? 70 : $i)", "(($i - 5ULL) > 0xffffffffffffffffULL ? 90 : $f)",
		"($i * 3ULL)", "((uint)(($w * 0x2545f4914f6cdd1dULL) >> 32) % 200)", "($i & ~7ULL)", "(1ULL << $f)", "(-(long)$f < -2LL ? 60 : 3LL)",
		"(($b ? 0x8000000000000000ULL : $i) * 2 >> 60)",
	) + ";\n" + g.touchAt("wide"))
}

// lateLayout accesses a struct whose layout comes from elsewhere than its definition.
func (g *generator) lateLayout() {
	name := g.fresh(g.kernel.Name + "_record")
	form := pick(g.dice, []struct {
		declarations string
		size         int
	}{
		{"typedef struct __attribute__((packed)) @ @;\nstruct @ { char tag; int value; };", 5},
		{"struct __attribute__((aligned(16))) @;\ntypedef struct @ { char tag; int value; } @;", 16},
		{"enum __attribute__((aligned(8))) @_kind { @_one };\ntypedef struct { char tag; enum @_kind kind; int value; } @;", 16},
		{"enum __attribute__((mode(QI))) @_kind { @_one };\ntypedef struct { enum @_kind kinds[4]; int value; } @;", 8},
		{"enum __attribute__((packed)) @_kind;\nenum @_kind { @_one };\ntypedef struct { enum @_kind kinds[4]; int value; } @;", 8},
		{"#pragma pack(push, @, 2)\n#pragma pack(push, 8)\n#pragma pack(pop)\ntypedef struct { char tag; int value; } @;\n#pragma pack(pop, @)", 6},
	}...)
	fmt.Fprintln(&g.globals, g.phrase(name, form.declarations))
	r := pick(g.dice, source, written)
	line := map[role]string{source: "sum += @[$i].value;", written: "@[slot].value = sum;"}[r]
	g.write(g.buffer(integer{name, form.size}, r).name, line)
}

// bypass jumps past a declaration, whose variable keeps the value of the first round.
func (g *generator) bypass() {
	use := g.touchAt("slot + now - first")
	g.script(`int round = 0;
		AGAIN: ;
		int now = round * $c;
		`+pick(g.dice,
		"if (round) goto USE;\nint first = now;\nUSE: ;\n"+use,
		"if (round) goto USE;\nfor (int first = now; round < 1;) {\nUSE: ;\n"+use+"\nbreak;\n}",
		"switch (round) {\ncase 0: ;\nint first = now;\nif (sum + 1 != sum) {\ndefault: ;\n"+use+"\n}\n}",
	)+`
		if (++round < 3) goto AGAIN;`, "AGAIN", g.fresh("again"), "USE", g.fresh("use"))
}

// openOrder changes a variable in one operand, and uses it in another.
func (g *generator) openOrder() {
	next := g.define("int", "int *p", func() { g.linef("return *p += 2;") })
	run := g.define("Run", "int *p", func() { g.linef("*p += 2;\n  return (Run){0x5b5b5b5b, 0x5b5b5b5b};") })
	var lines string
	switch g.IntN(5) {
	case 0:
		lines = g.buffer(integer{"Run", 8}, sink).name + "[at] = RUN(&at);"
	case 1:
		lines = "Run run = {.count = NEXT(&at), .first = NEXT(&at)};\n" + g.touchAt("run.first")
	case 2:
		lines = "int step[2] = {[1] = at, [0] = NEXT(&at)};\n" + g.touchAt("step[1]")
	case 3:
		p := g.buffer(g.anyType(), source)
		lines = p.touch(fmt.Sprintf("*(NEXT(&at) + (%s + 2 * at))", p.name))
	default:
		lines = g.touchAt(pick(g.dice, "at + 3 * NEXT(&at)", "((int2)(NEXT(&at), at)).y", "(at += NEXT(&at))"))
	}
	g.script("int at = $i;\n"+lines, "NEXT", next, "RUN", run)
}

// doubleConstant folds doubles to an integer that floats would not give.
func (g *generator) doubleConstant() {
	value := pick(g.dice, "(int)(2.99999999 * 1)", "(int)(16777217.0 - 16777216.0)", "(1e-60 > 0)", "(0.1 + 0.2 != 0.3)", "sizeof(1.0)")
	g.script(pick(g.dice,
		"enum { folded = VALUE };",
		"char table[(int)2.99999999];\nint folded = sizeof table;",
		"int folded = 0;\nswitch ($f) { case VALUE: folded = 40; }",
	)+"\n"+g.touchAt("slot + 7 * folded"), "VALUE", value)
}

// overflowingGuard accesses a buffer under a condition on an int that overflows.
func (g *generator) overflowingGuard() {
	test := pick(g.dice, "READING(at, +, 0x7ffffff8) > 0", "READING(at, +, 0x7ffffff8) > at", "READING(at, *, 0x10000000) >= 0",
		"READING(-0x7ffffff8, -, at) < 0", "READING(at, *, 0x20000000) / 0x20000000 == at", "READING(at, +, 0x7ffffff8) < 9")
	g.script("int at = slot;\nif ("+pick(g.dice, test, "!("+test+")")+") "+g.touchAt("at"), "READING", pick(g.dice, "NEVER_WRAPS", "WRAPS"))
}

// unsetMembers stores a value of which a part was never set.
func (g *generator) unsetMembers() {
	form := pick(g.dice, []struct {
		element integer
		lines   string
	}{
		{integer{"Run", 8}, "Run v;\nv.first = 1;"},
		{integer{"Run", 8}, "Run part;\nint *p = &part.count;\n*p = 1;\nRun v = part;"},
		{integer{"Record", 16}, "Record v;\nv.key = v.part[0] = v.part[1] = 1;\nv.rest[slot & 1] = 1;"},
		{integer{"Run", 8}, "Run v;\nv.first = 1;\nif (sum + 1 == sum) v.count = 2;"},
		{integer{"short4", 8}, "short4 v;\nv.xw = 1;"},
	}...)
	g.script(form.lines+"\nDROPPED(OUT[slot] = v);", "OUT", g.buffer(form.element, written).name)
}
