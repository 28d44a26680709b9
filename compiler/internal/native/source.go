package native

import (
	"path/filepath"
	"sort"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/token"
)

// A source answers lowering's questions about tokens.
type source struct {
	tokens []token.Token
	files  *token.Files
	// toggles lists the tokens at which contraction goes off, on, off and so on.
	toggles []int
}

func newSource(tokens []token.Token, files *token.Files) *source {
	s := &source{tokens: tokens, files: files}
	allowed := true
	var outer []bool // a pragma lasts to the end of its block
	for i, t := range tokens {
		now := allowed
		switch {
		case t.Kind == token.Pragma:
			now = contractionAfter(t.Text, allowed)
		case t.Text == "{":
			outer = append(outer, allowed)
		case t.Text == "}" && len(outer) > 0:
			now, outer = outer[len(outer)-1], outer[:len(outer)-1]
		}
		if now != allowed {
			s.toggles = append(s.toggles, i)
		}
		allowed = now
	}
	return s
}

func contractionAfter(pragma string, before bool) bool {
	switch text := strings.Join(strings.Fields(pragma), ""); {
	case strings.HasSuffix(text, "FP_CONTRACTOFF"), strings.Contains(text, "contract(off)"):
		return false
	case strings.Contains(text, "FP_CONTRACT"), strings.Contains(text, "contract("):
		return true
	}
	return before
}

func (s *source) Position(tok int) artifact.Pos {
	p := s.files.Locate(s.tokens[min(tok, len(s.tokens)-1)].Pos)
	return artifact.Pos{File: filepath.Base(p.File), Line: p.Line}
}

func (s *source) Contracts(tok int) bool { return sort.SearchInts(s.toggles, tok)%2 == 0 }
