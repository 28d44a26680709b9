package random

import (
	"fmt"
	"strings"
)

// define writes a helper with the given result and parameters, and returns its name.
func (g *generator) define(result, params string, body func()) string {
	name, caller := g.fresh(g.kernel.Name+"_f"), g.function
	g.function = &function{helper: true, nesting: caller.nesting + 1}
	body()
	text := g.definition(fmt.Sprintf("%s%s %s(%s)", pick(g.dice, "", "static ", "static inline "), result, name, params))
	g.globals.WriteString(text)
	g.function = caller
	return name
}

// pureCall returns a call of a new helper that computes an index.
func (g *generator) pureCall(depth int) string {
	a, b := variable{name: "a", typ: g.anyType()}, variable{name: "b", typ: g.anyType()}
	result, params := g.anyType().name, fmt.Sprintf("%s a, %s b", a.typ.name, b.typ.name)
	if g.chance(15) {
		name := g.define("Run", params, func() {
			g.integers = []variable{a, b}
			g.write("", "if ($b) return (Run){$i, $c};", "a += b;")
			g.write("", "return (Run){$i, $i};")
		})
		return fmt.Sprintf("%s(%s, %s).%s", name, g.index(depth), g.index(depth), pick(g.dice, "first", "count"))
	}
	name := g.define(result, params, func() {
		g.integers = []variable{a, b}
		switch g.IntN(5) {
		case 0:
			g.write("", "if ($b) return $i;")
		case 1:
			g.assign()
		case 2:
			g.write("", "for (int i = 0; i < 4; i++) if (a + i > $c) return i + b;", "while (a > 9) a -= 7;")
		}
		g.write("", "return $i;")
	})
	if g.Deep && g.chance(10) {
		name = g.chain(name, result, params, "return b & 1 ? @(a, b / 2) : @(a + 1, b / 2);", 8)
	}
	return fmt.Sprintf("%s(%s, %s)", name, g.index(depth), g.index(depth))
}

// chain puts levels of helpers in front of one. Each names the next twice and calls it once.
func (g *generator) chain(name, result, params, line string, levels int) string {
	for range levels {
		name = g.define(result, params, func() { g.linef("%s", strings.ReplaceAll(line, "@", name)) })
	}
	return name
}

// call writes a call of a new helper that accesses a buffer.
func (g *generator) call() {
	arg, out := g.somePointer(), g.mutable()
	p, a := arg, variable{name: "a", typ: g.anyType()}
	p.name = "p"
	if g.chance(20) {
		name := g.define(p.typ(), fmt.Sprintf("%sp, %[1]sq, %s a", p.typ(), a.typ.name), func() {
			g.integers = []variable{a}
			g.write("", "if ($b) return q + $i;", "p += $t;", "while (a > 20) a /= 2, p++;")
			g.write("", "return p + $i;", "return &p[a];")
		})
		p.name = g.fresh("p")
		g.linef("%s%s = %s(%s, %s, %s);", p.typ(), p.name, name, arg.name, g.like(arg).name, g.index(1))
		g.pointers = append(g.pointers, p)
		return
	}

	params := fmt.Sprintf("%sp, %s a, %s *result, Run run, uint sum", p.typ(), a.typ.name, out.typ.name)
	name := g.define("uint", params, func() {
		g.integers = []variable{{name: "(*result)", typ: out.typ}, {name: "run.first", typ: intType}, a}
		g.pointers, g.leave = []pointer{p}, "return sum;"
		g.body()
		if g.chance(60) {
			g.write("", "*result = $i;", "*result += $c;", "if ($b) *result = $i;")
		}
		g.linef("return sum;")
	})
	if g.Deep && g.chance(8) {
		name = g.chain(name, "uint", params, "return run.count & 1 ? @(p, a, result, run, sum) : @(p + 1, a, result, run, sum);", 11)
	}
	for range pick(g.dice, 1, 1, 2) {
		g.write(g.like(arg).name, "sum = "+name+"("+pick(g.dice, "@", "@ + $i")+", $i, &"+out.name+", (Run){$i, $v}, sum);")
	}
}
