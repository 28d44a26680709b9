package compiler

import (
	"fmt"
	"go/ast"
	"strings"

	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// The functions here print what each pass leaves, for those who work on the compiler.

// dumpTokens prints the preprocessed tokens, a line for each line of the source.
func (c *compilation) dumpTokens(w *strings.Builder) {
	var last token.Position
	for _, t := range c.unit.Tokens[:len(c.unit.Tokens)-1] {
		if at := c.files.Locate(t.Pos); at.File != last.File || at.Line != last.Line {
			fmt.Fprintf(w, "\n%s:%d:", at.File, at.Line)
			last = at
		}
		fmt.Fprint(w, " ", t.Text)
	}
	fmt.Fprintln(w)
}

func (c *compilation) dumpSyntax(w *strings.Builder) {
	_ = ast.Fprint(w, nil, c.tree, ast.NotNilFilter) // a Builder takes all that is written
}

// dumpTypedTree prints each function's nodes, with the types of its expressions.
func (c *compilation) dumpTypedTree(w *strings.Builder) {
	var dump func(n types.Node, depth int)
	dump = func(n types.Node, depth int) {
		fmt.Fprint(w, strings.Repeat("  ", depth), strings.TrimPrefix(fmt.Sprintf("%T", n), "*types."))
		if e, ok := n.(types.Expr); ok {
			fmt.Fprintf(w, " <%s> %s", e.Type(), c.excerpt(n))
		}
		fmt.Fprintln(w)
		types.Inspect(n, func(child types.Node) bool {
			if child != n {
				dump(child, depth+1)
			}
			return child == n
		})
	}
	for _, f := range c.checked.Funcs {
		if f.Defined() {
			fmt.Fprintln(w, "function", f.Name)
			dump(f.Body, 1)
		}
	}
}

// excerpt returns the first tokens of a node.
func (c *compilation) excerpt(n types.Node) string {
	const shown = 12
	var words []string
	for _, t := range c.unit.Tokens[n.Range().Start:n.Range().End] {
		if len(words) == shown {
			return strings.Join(words, " ") + " ..."
		}
		words = append(words, t.Text)
	}
	return strings.Join(words, " ")
}

func (c *compilation) dumpSource(w *strings.Builder) { fmt.Fprint(w, c.program.Source) }

func (c *compilation) dumpAssumptions(w *strings.Builder) {
	for _, a := range c.program.Assumptions {
		fmt.Fprintf(w, "%+v\n", a)
	}
}

// dumpAccesses prints each kernel's accesses, and then the expressions that they name by number.
func (c *compilation) dumpAccesses(w *strings.Builder) {
	for _, k := range c.program.Kernels {
		fmt.Fprintln(w, "kernel", k.Name)
		var listing sym.Listing
		for _, a := range k.Accesses {
			fmt.Fprintf(w, "  %s: %s %s: offset %d, size %d, guard %d\n",
				a.Pos, a.Kind, k.Params[a.Param].Name, listing.Add(a.Offset), listing.Add(a.Size), listing.Add(a.Guard))
		}
		for i, line := range listing.Lines {
			fmt.Fprintf(w, "  %d = %s\n", i, line)
		}
	}
}
