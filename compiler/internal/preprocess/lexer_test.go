package preprocess

import (
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/internal/token"
)

// The rewrite and pragmas rely on Glues to keep tokens apart.
func TestTokensThatDoNotGlueReadBack(t *testing.T) {
	spellings := strings.Fields(`a L e é 1 1. .5 1e 0xe 0x1p "s" 'c' L"w" ( ) [ ] { } , ; ? : . ... -> ~ ! != = == + ++ += - -- -=
		* *= / /= % %= & && &= | || |= ^ ^= < << <= <<= > >> >= >>= # ##`)
	for _, left := range spellings {
		for _, right := range spellings {
			if token.Glues(left, right) {
				continue
			}
			if got := runFiles("; " + left + right).words(t); !slices.Equal(got[1:], []string{left, right}) {
				t.Errorf("%s and %s read back as %q", left, right, got[1:])
			}
		}
	}
}
