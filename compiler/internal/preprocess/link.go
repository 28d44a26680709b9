package preprocess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
)

// Link joins translation units into one that means the same, or else does not compile. Each
// unit's static and inline names get its number, and a type that several define alike, as by a
// header that they share, is defined once.
func Link(units []Result, log *diag.Log) Result {
	joined := Result{Undefined: map[string]int{}}
	defined := map[string]bool{}
	for number, u := range units {
		for name := range u.Undefined {
			if _, earlier := joined.Undefined[name]; !earlier {
				joined.Undefined[name] = len(joined.Tokens)
			}
		}
		all := declarations(u.Tokens[:len(u.Tokens)-1])
		if len(all) > 0 && !all[len(all)-1].ended {
			log.Errorf(all[len(all)-1].tokens[0].Pos, "the unit ends within this declaration")
		}
		renameInternal(all, fmt.Sprint("_hpart_unit", number), log)
		for _, d := range all {
			if d.definesType() {
				text := d.text()
				if defined[text] {
					continue
				}
				defined[text] = true
			}
			joined.Tokens = append(joined.Tokens, d.tokens...)
		}
		joined.Files = appendNew(joined.Files, u.Files)
		joined.Assumptions = appendNew(joined.Assumptions, u.Assumptions)
		joined.Absent = appendNew(joined.Absent, u.Absent)
	}
	last := units[len(units)-1].Tokens
	joined.Tokens = append(joined.Tokens, last[len(last)-1])
	return joined
}

func appendNew[T comparable](all, more []T) []T {
	for _, x := range more {
		if !slices.Contains(all, x) {
			all = append(all, x)
		}
	}
	return all
}

// A declaration is one at file scope, or a pragma there.
type declaration struct {
	tokens []token.Token
	// outline has the texts of the tokens that no brackets enclose, and of the brackets that open,
	// without attributes.
	outline []string
	// inAttribute says of each token whether it is part of one.
	inAttribute []bool
	ended       bool
}

func declarations(tokens []token.Token) (all []declaration) {
	for len(tokens) > 0 {
		d := firstDeclaration(tokens)
		all = append(all, d)
		tokens = tokens[len(d.tokens):]
	}
	return all
}

func firstDeclaration(tokens []token.Token) (d declaration) {
	depth := 0
	attributeDepth := -1 // at which the open attribute began
	for i, t := range tokens {
		if attributeDepth < 0 && strings.HasPrefix(t.Text, "__attribute") && t.Kind == token.Ident {
			attributeDepth = depth
		}
		d.tokens = tokens[:i+1]
		d.inAttribute = append(d.inAttribute, attributeDepth >= 0)
		if depth == 0 && attributeDepth < 0 {
			d.outline = append(d.outline, t.Text)
		}
		switch {
		case t.Kind == token.Pragma && i == 0:
			d.ended = true
			return d
		case t.Kind != token.Punct:
		case t.Text == "(", t.Text == "[", t.Text == "{":
			depth++
		case t.Text == ")", t.Text == "]", t.Text == "}":
			depth--
			if depth == attributeDepth {
				attributeDepth = -1
			}
		}
		if depth <= 0 && t.Kind == token.Punct && (t.Text == ";" || t.Text == "}" && d.isFunction()) {
			d.ended = true
			return d
		}
	}
	return d
}

func (d *declaration) has(words ...string) bool {
	return slices.ContainsFunc(d.outline, func(text string) bool { return slices.Contains(words, text) })
}

// isFunction reports whether the outline ends with parameters and a body.
func (d *declaration) isFunction() bool {
	return slices.Equal(d.outline[max(len(d.outline)-2, 0):], []string{"(", "{"}) && !d.has("=")
}

// definesType reports whether the declaration makes no object and no function.
func (d *declaration) definesType() bool {
	onlyTag := slices.Equal(d.outline[max(len(d.outline)-2, 0):], []string{"{", ";"}) && !d.has("=")
	return d.has("typedef") || onlyTag
}

func (d *declaration) text() string {
	var text strings.Builder
	for _, t := range d.tokens {
		text.WriteString(t.Text + " ")
	}
	return text.String()
}

// enclosesName reports whether parentheses stand around a declarator, as in "int (f)(void)" and "int (*p)[2]".
func (d *declaration) enclosesName() bool {
	head := d.outline
	if i := slices.Index(head, "="); i >= 0 {
		head = head[:i+1]
	}
	i := slices.Index(head, "(")
	return i >= 0 && i+1 < len(head) && slices.Contains([]string{"(", "[", "="}, head[i+1])
}

// names returns what the declaration declares, as far as no parentheses enclose that.
func (d *declaration) names() (names []string) {
	wanted := true // no name has come since the last comma
	for i := 1; i < len(d.outline); i++ {
		text := d.outline[i]
		if wanted && slices.Contains([]string{"(", "[", "=", ",", ";"}, text) && d.outline[i-1] != "{" {
			names = append(names, d.outline[i-1])
			wanted = false
		}
		wanted = wanted || text == ","
	}
	return names
}

// renameInternal adds a suffix to each name that other units must not see, wherever it stands.
func renameInternal(unit []declaration, suffix string, log *diag.Log) {
	internal := map[string]bool{}
	for _, d := range unit {
		if !d.has("static", "inline", "__inline", "__inline__") || d.has("kernel", "__kernel") {
			continue
		}
		if d.enclosesName() {
			log.Errorf(d.tokens[0].Pos, "a static name in parentheses cannot be linked")
		}
		for _, name := range d.names() {
			internal[name] = true
		}
	}
	for _, d := range unit {
		for i := range d.tokens {
			if t := &d.tokens[i]; t.Kind == token.Ident && internal[t.Text] && !d.inAttribute[i] {
				t.Text += suffix
			}
		}
	}
}
