package cgen

// The copy of a counted loop that runs without checks, where a test before it finds them needless.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

func (p *printer) uncheckedCopy(loop *ir.Stmt, c *widen.Counted, in scope) {
	p.open("if (%s) {", p.needsNoChecks(c))
	p.copied = loop
	p.repeat(loop, in)
	p.copied = nil
	p.close()
}

// isUnchecked reports whether the test before the loop being copied covers a load.
func (p *printer) isUnchecked(load *ir.Stmt) bool {
	c := p.Counted[p.copied]
	return c != nil && (slices.Contains(c.Direct, load) || slices.Contains(c.Indirect, load))
}

// needsNoChecks returns the test. Counters that pass it are the same with and without a sign.
func (p *printer) needsNoChecks(c *widen.Counted) string {
	first, end := p.scalar(c.Counter), p.scalar(c.End)
	tests := []string{fmt.Sprintf("%s <= %s && %[2]s <= INT32_MAX", first, end)}
	for _, load := range c.Direct {
		tests = append(tests, fmt.Sprintf("(%s || %s <= %s)", p.sure(load), end, p.elements(load)))
	}
	for _, load := range c.Indirect {
		p.testsOverlap = true
		scan := fmt.Sprintf("scanned_%d", len(p.scans))
		p.scans = append(p.scans, scan)
		words := fmt.Sprintf("%s, %s, %s, %s", p.memory(c.Source.Access, ""), p.scalar(p.Routes[c.Source].Base), first, end)
		tests = append(tests, fmt.Sprintf("(%s || (apart && words_below(&%s, %s, %s)))", p.sure(load), scan, words, p.elements(load)))
	}
	return "likely(" + strings.Join(tests, " && ") + ")"
}

// elements returns how many values of its index, from zero, keep a load inside its memory.
func (p *printer) elements(load *ir.Stmt) string {
	r := p.Routes[load]
	return fmt.Sprintf("elements(%s, %s, %du, %d)", p.memory(load.Access, ""), p.scalar(r.Base), r.Index.Scale, load.Access.Bytes())
}
