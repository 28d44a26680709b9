package cgen

// The copy of a counted loop that runs without checks, where a test before it finds them needless.

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

// uncheckedCopy finds the counter's values that need no checks, unless an earlier work-item has.
func (p *printer) uncheckedCopy(loop *ir.Stmt, c *widen.Counted, in scope) {
	safe := fmt.Sprintf("safe_%d", loop.Seq)
	first, end := p.scalar(c.Counter), p.scalar(c.End)
	isPerLaunch := func(load *ir.Stmt) bool { return p.values[p.Routes[load].Base].level == perLaunch }
	if loads := slices.Concat(c.Direct, c.Indirect); len(slices.DeleteFunc(loads, isPerLaunch)) == 0 {
		p.spans = append(p.spans, safe)
	} else {
		p.line("span %s = {1, 0};", safe)
	}
	p.open("if (!likely(holds(%s, %s, %s))) {", safe, first, end)
	p.line("span found = {%s, INT32_MAX};", p.lowestCounter(c))
	for _, load := range c.Direct {
		p.line("if (!%s) found.end = min_u64(found.end, %s);", p.sure(load), p.elements(load))
	}
	for _, load := range c.Indirect {
		p.testsOverlap = true
		words := p.memory(c.Source.Access, "") + ", " + p.scalar(p.Routes[c.Source].Base)
		p.line("if (!%s) found.end = apart ? scan_words(%s, %s, min_u64(found.end, worth_scanning(%s, %[3]s, %[5]s)), %[6]s) : 0;",
			p.sure(load), words, first, safe, end, p.elements(load))
	}
	p.line("%s = found;", safe)
	p.close()
	p.open("if (likely(holds(%s, %s, %s))) {", safe, first, end)
	p.copied = loop
	p.repeat(loop, in)
	p.copied = nil
	p.close()
}

func (p *printer) lowestCounter(c *widen.Counted) string {
	if c.Source == nil {
		return "0"
	}
	return p.scalar(c.Counter)
}

// isUnchecked reports whether the test before the loop being copied covers a load.
func (p *printer) isUnchecked(load *ir.Stmt) bool {
	c := p.Counted[p.copied]
	return c != nil && (slices.Contains(c.Direct, load) || slices.Contains(c.Indirect, load))
}

// elements returns how many values of its index, from zero, keep a load inside its memory.
func (p *printer) elements(load *ir.Stmt) string {
	r := p.Routes[load]
	return fmt.Sprintf("elements(%s, %s, %du, %d, INT32_MAX)", p.memory(load.Access, ""), p.scalar(r.Base), r.Index.Scale, load.Access.Bytes())
}
