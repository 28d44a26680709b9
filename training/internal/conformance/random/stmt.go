package random

import (
	"fmt"
	"slices"
	"strings"
)

const maxDepth = 3

// write writes a line from one of the templates. In them, @ stands for name.
func (g *generator) write(name string, templates ...string) {
	g.linef("%s", g.phrase(name, templates...))
}

func (g *generator) phrase(name string, templates ...string) string {
	return strings.ReplaceAll(g.expand(pick(g.dice, 0, 1, 1, 1, 2, 2), templates...), "@", name)
}

// statements writes n statements, and then an access that shows what they did.
func (g *generator) statements(n int) {
	for range n {
		g.statement()
	}
	g.access()
}

func (g *generator) body() { g.statements(pick(g.dice, 0, 0, 1, 1, 2)) }

func (g *generator) statement() {
	if g.Pitfalls && g.canAddBuffer() && g.chance(40) {
		g.pitfall()
		return
	}
	simple := []func(){
		g.newVariable, g.newVariable, g.assign, g.assign, g.assign, g.aggregate,
		g.newPointer, g.movePointer, g.movePointer, g.jump, g.jump, g.access,
	}
	nested := []func(){g.branch, g.branch, g.branch, g.loop, g.loop, g.loop, g.loop, g.loop, g.selection, g.tangle, g.call}
	if g.depth+g.nesting < maxDepth && len(g.lines) < 40 && g.chance(60-15*g.depth) {
		pick(g.dice, nested...)()
	} else {
		pick(g.dice, simple...)()
	}
}

func (g *generator) newVariable() {
	if v := (variable{name: g.fresh("v"), typ: g.anyType()}); g.chance(10) {
		g.write(v.name, v.typ.name+" @; if ($b) @ = $i; else @ = $i;", "bool @ = $f;")
		if strings.Contains(g.lines[len(g.lines)-1], "bool "+v.name) {
			v.typ = integer{"bool", 1}
		}
		g.integers = append(g.integers, v)
		return
	}
	g.declare(variable{name: g.fresh("v"), typ: g.anyType()}, g.index(g.between(0, 2)))
}

// mutable returns a variable that may be assigned, declaring one if need be.
func (g *generator) mutable() variable {
	choices := slices.DeleteFunc(slices.Clone(g.integers), func(v variable) bool { return v.fixed })
	if len(choices) == 0 {
		g.newVariable()
		return g.integers[len(g.integers)-1]
	}
	v := pick(g.dice, choices...)
	g.integers = append(g.integers, v) // recent ones are likelier to be used
	return v
}

func (g *generator) assign() {
	v := g.mutable()
	if v.typ.name != "bool" && g.chance(12) {
		p := g.fresh("r")
		g.linef("%s *%s = &%s;", v.typ.name, p, v.name)
		g.write(p, "*@ = $i;", "*@ += $c;", "@[0]++;", "*(uchar *)@ = $f;", "if ($b) *@ = $i;")
		return
	}
	other := g.mutable()
	g.write(v.name, "@ = $i;", "@ += $c;", "@ += $t;", "@ += $i;", "@++;", "++@;", "@--;", "@ -= $c;", "@ *= 2;", "@ <<= 1;",
		"@ >>= 1;", "@ /= $c;", "@ %= $t;", "@ ^= $f;", "@ |= $c;", "@ &= $m;", "if ($b) @ += $c;", "@ += ($b ? $c : $c);",
		"@ += ($b);", "@ = (uchar)(@ + 100);", "@ = ($b ? @ : $i);", "(void)($b && (@ += $c));", "(void)($b || @++);",
		"(void)($b ? (@ = $i) : (@ += 2));", "@ = ((@ + 1) % $t);", "@ = ($c - @) + 9;", "@ += ($b ? $X : -1);",
		"@ += "+other.name+";", fmt.Sprintf("{ long t = @; @ = %s; %[1]s = t; }", other.name))
}

// aggregate declares an array, a vector, a struct or a union, and changes a part of it.
func (g *generator) aggregate() {
	name := g.fresh("g")
	kind := pick(g.dice, []struct {
		declarations, changes, parts []string
	}{
		{
			[]string{"$T @[4] = {$i, $i, $c, $t};", "int @[4] = {$i, $c};", "uint @[4] = {[2] = $i};"},
			[]string{"@[$s] = $i;", "@[$v & 3] = $i;", "*(@ + $s) += $c;", "for (int j = 0; j < 4; j++) @[j] += j;", "((uchar *)@)[0] = $c;"},
			[]string{"@[$s]", "@[$s]", "@[get_global_id(0) & 3]", "(*@)"},
		},
		{
			[]string{"int @[4] = {$i, $i, $c, $c};"},
			[]string{"vstore2((int2)($i, $i), 1, @);", "vstore3((int3)($i), 0, @ + 1);"},
			[]string{"@[$s]", "vload2(1, @).y"},
		},
		{
			[]string{"int4 @ = (int4)($i, $i, $c, $t);", "int4 @ = (int4)($i);"},
			[]string{"@.y = $i;", "@.wx = (int2)($i, $c);", "@.hi += @.lo;", "@ = @.yzwx;", "@ += (int4)($c);", "@.odd.y = $i;", "@.z++;", "((int *)&@)[$s] = $i;"},
			[]string{"@.x", "@.y", "@.z", "@.s3", "@.lo.y"},
		},
		{
			[]string{"Run @ = {$i, $i};", "Run @ = {.count = $i};"},
			[]string{"@.first += $i;", "@ = (Run){@.count, @.first};", "(&@)->count = $i;", "{ Run t = {$i, $c}; if ($b) @ = t; }"},
			[]string{"@.first", "@.count"},
		},
		{
			[]string{"Word @ = {$i};", "Word @ = {$w};"},
			[]string{"@.bytes[$s] = $i;", "@.halves[0] += $c;", "@.word += 250;"},
			[]string{"@.bytes[$s]", "@.bytes[0]", "(@.word & 127)", "(@.halves[1] % 50)"},
		},
	}...)
	g.write(name, kind.declarations...)
	part := func() string { return g.phrase(name, kind.parts...) }
	g.atoms = append(g.atoms, part)
	switch change := func() { g.write(name, kind.changes...) }; g.IntN(5) {
	case 0:
		g.block(g.phrase("", "if ($b)"), change)
	case 1:
		g.block(g.phrase(g.fresh("i"), "for (int @ = 0; @ < $s; @++)"), func() { g.access(); change() })
	case 2, 3:
		change()
	}
	g.declare(variable{name: g.fresh("v"), typ: g.anyType()}, part())
}

// jump writes a conditional return, break, continue or goto.
func (g *generator) jump() {
	jumps := slices.Clone(g.jumps)
	if g.leave != "" && (len(jumps) == 0 || g.chance(30)) {
		jumps = []string{g.leave}
	}
	if len(jumps) == 0 {
		g.assign()
		return
	}
	g.block(g.phrase("", "if ($b)", "if ($v >= $n)", "if ($v == $c)"), func() {
		if g.chance(25) {
			g.statement()
		}
		g.linef("%s", pick(g.dice, jumps...))
	})
}

func (g *generator) branch() {
	g.mutable()
	g.block(g.phrase("", "if ($b)"), g.body)
	if g.chance(20) {
		g.block(g.phrase("", "else if ($b)"), g.body)
	}
	if g.chance(40) {
		g.block("else", g.body)
	}
}

func (g *generator) selection() {
	g.mutable()
	g.block(g.phrase("", "switch ($f)", "switch ($v % 4)", "switch ($i)", "switch ($t)", "switch ((char)($v - 2))"), func() {
		g.jumps = append(slices.Clip(g.jumps), "break;")
		labels := []string{"case 0:", "case 1:", "case 2: case 5:", "case 3:", "case -1:", "case 6 ... 9:", "default:", "default:"}
		labels = labels[:len(labels)-g.IntN(2)-1]
		g.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
		for _, label := range labels[:g.between(2, 4)] {
			g.block(label, pick(g.dice, g.assign, g.assign, g.access, g.body))
			if g.chance(55) {
				g.linef("break;")
			}
		}
	})
}

// tangle writes control flow that is made of gotos, or jumps into a statement.
func (g *generator) tangle() {
	g.mutable()
	label, counter := g.fresh("label"), variable{name: g.fresh("i"), typ: intType, fixed: true}
	switch g.IntN(9) {
	case 0, 1: // forwards, out of whatever the body holds
		g.block("", func() {
			g.jumps = append(slices.Clip(g.jumps), "goto "+label+";")
			g.write(label, "if ($b) goto @;")
			g.statements(g.between(1, 2))
		})
		g.linef("%s: ;", label)
	case 2: // forwards, into a branch
		g.write(label, "if ($b) goto @;")
		g.block(g.phrase("", "if ($b)"), func() {
			g.block("", g.assign)
			g.linef("%s: ;", label)
			g.body()
		})
	case 3, 4: // backwards
		g.declare(counter, "0")
		g.linef("%s: ;", label)
		g.block("", g.body)
		g.write(counter.name, "if (++@ < $f) goto "+label+";", "if (@++ < $s) goto "+label+";")
	case 5: // into a loop
		g.declare(counter, "1")
		g.write(label, "if ($b) goto @;")
		g.block(g.phrase(counter.name, "for (@ = 0; @ < $t; @++)"), func() {
			g.block("", g.body)
			g.linef("%s: ;", label)
			g.block("", g.body)
		})
	case 6: // not a loop
		g.block("do", func() {
			g.jumps = append(slices.Clip(g.jumps), "break;", "continue;")
			g.jump()
			g.body()
		})
		g.linef("while (0);")
	case 7: // out of a loop
		g.block("", func() {
			g.jumps = append(slices.Clip(g.jumps), "goto "+label+";", "goto "+label+";")
			g.loop()
			g.assign()
		})
		g.linef("%s: ;", label)
	default: // Duff's device
		g.declare(counter, g.phrase("", "$s"))
		g.block(g.phrase("", "switch ($v & 1)"), func() {
			g.block("case 0: do", func() {
				g.block("", g.body)
				g.block("case 1:", g.body)
			})
			g.linef("while (--%s > 0);", counter.name)
		})
	}
}

// Heads of loops over @, which has been given the first value.
var loopForms = []struct{ first, test, step string }{
	{"0", "@ < $t", "@++"}, {"0", "@ < $c", "++@"}, {"0", "@ <= $f", "@++"}, {"$s", "@ < $t + 3", "@ += $c"},
	{"0", "@ != $t", "@ += 1"}, {"0", "$t > @", "@ = @ + 1"}, {"0", "@ < $t && $b", "@++"}, {"0", "@ < $s || @ < $f", "@++"},
	{"-$X", "@ <= $s", "@++"}, {"$f", "@ < $t", "@++"}, {"0", "@ * @ < $n", "@++"}, {"0", "@ * $c + $v < $n", "@ += 3"},
	{"0", "@ < min((int)$v, (int)$t)", "@++"}, {"0", "@ <= $v % 6", "@++"}, {"0", "@ < $t", "@ += 1 + ($b)"},
	{"0", "@ < 12", "@ += $f + 1"}, {"0", "@ != $X * 3", "@ += 3"}, {"0", "!(@ >= $t)", "@++"}, {"0", "@ / 2 < $s", "@++"},
	// Over a range that is shared out.
	{"$v", "@ < $n", "@ += get_global_size(0)"}, {"$v", "@ < $n * 3", "@ += $n + 1"}, {"$v", "@ <= $n", "@ += 16"},
	{"$v", "@ < $n", "@ += $t + 6"}, {"$v", "(@ & 3) != 0", "@++"}, {"$v", "@ % 5", "@--"},
	// Down.
	{"$t", "@ > 0", "@--"}, {"$t", "@ >= 1", "--@"}, {"$f", "@ != 0", "@ -= 1"}, {"$t", "(char)@ >= 0", "@ -= $c"},
	{"$v", "@ > 8", "@ -= 9"}, {"$t", "@", "@--"}, {"$t", "@-- > 0", ""}, {"0", "@++ < $t", ""}, {"$t", "--@", ""},
	// Through a wrap.
	{"$t", "(uint)@ < 10u", "@--"}, {"250", "(uchar)@ != $s", "@++"}, {"120", "(char)@ > 0", "@ += $c"},
	{"$s", "(uchar)@ < 200", "@ += 77"},
	{"0", "(uint)@ + (uint)$E > 20u && @ < 30", "@++"}, {"0", "(uchar)(@ * $c + $v) < 40", "@++"},
	// Geometric.
	{"1", "@ < $n", "@ *= 2"}, {"1", "@ <= 32", "@ <<= 1"}, {"$n", "@ > 0", "@ >>= 1"}, {"$v", "@ > 0", "@ /= 2"},
	{"$t", "@ < 40", "@ *= 3"}, {"$v", "@ > 1", "@ /= 3"}, {"$t", "@ < 60", "@ += @"}, {"$f", "@ < 50", "@ = 2 * @ + 1"},
	{"$v", "@ > 0", "@ &= @ - 1"}, {"$t", "(uchar)@", "@ <<= 2"}, {"-$X * 4", "@ < -1", "@ /= 2"}, {"-$X * 4", "@ < -1", "@ >>= 1"},
}

func (g *generator) loop() {
	if g.loops >= 2 {
		g.branch()
		return
	}
	carried := g.mutable()
	form := pick(g.dice, loopForms...)
	counter := variable{name: g.fresh("i"), typ: g.anyType(), fixed: g.chance(90)}
	if form.first[0] == '-' {
		counter.typ = pick(g.dice, intType, integer{"char", 1}, integer{"long", 8})
	}
	first, test, step := g.phrase("", form.first), g.phrase(counter.name, form.test), g.phrase(counter.name, form.step)
	body := func(jumps ...string) {
		g.loops++
		g.jumps = append(slices.DeleteFunc(slices.Clone(g.jumps), func(j string) bool { return j == "continue;" }), jumps...)
		g.integers = append(g.integers, counter)
		if g.chance(30) {
			g.jump()
		}
		g.body()
		switch g.IntN(8) {
		case 0:
			g.write(carried.name, "@ += $c;", "@++;", "@ += $t;", "if ($b) @++;", "@ += "+counter.name+";", "@ = "+counter.name+";")
		case 1:
			g.movePointer()
		case 2:
			g.assign()
		case 3:
			g.jump()
		}
	}
	style := g.IntN(10)
	if style < 5 {
		g.block(fmt.Sprintf("for (%s %s = %s; %s; %s)", counter.typ.name, counter.name, first, test, step), func() { body("break;", "continue;") })
		g.integers = append(g.integers, carried)
		return
	}
	g.declare(counter, first)
	switch style {
	case 5, 6:
		g.block(fmt.Sprintf("for (; %s; %s)", test, step), func() { body("break;", "continue;") })
	case 7:
		g.block(fmt.Sprintf("while (%s)", test), func() { body("break;"); g.linef("%s;", step) })
	case 8:
		g.block("do", func() { body("break;"); g.linef("%s;", step) })
		g.linef("while (%s);", test)
	default:
		g.block(pick(g.dice, "for (;;)", "while (1)"), func() {
			g.linef("if (!(%s)) break;", test)
			body("break;")
			g.linef("%s;", step)
		})
	}
}
