package preprocess

import (
	"hash/maphash"

	"github.com/hpart/hpart/compiler/internal/token"
)

// A pptoken is a token inside the preprocessor: small, and free of pointers so
// that the collector need not scan the millions of them.
type pptoken struct {
	sym   symbolID
	pos   token.Pos
	kind  token.Kind
	flags flags
	param uint16 // in a macro's body, 1 + the index of the parameter it names
}

type flags uint8

const (
	spaced    flags = 1 << iota // white space stands before it
	lineStart                   // first on its line
	painted                     // named a macro inside that macro's expansion: never expands
	overdue                     // a standard constant at a point where a device would have expanded it
)

// A symbolID stands for a spelling. Equal spellings have equal IDs.
type symbolID uint32

// The spellings that the preprocessor itself looks for. A punctuator of one
// byte has that byte as its ID.
const (
	symPaste symbolID = 128 + iota
	symEllipsis
	symDefined
	symVarArgs
	symVarOpt
	symPragmaOperator
)

var fixedSpellings = []string{"##", "...", "defined", "__VA_ARGS__", "__VA_OPT__", "_Pragma"}

type symbol struct {
	text      string
	macro     *macro
	param     uint16 // while a definition is read, as in pptoken
	undefined bool   // by #undef, and not used since
	claimed   bool   // the user has defined or undefined it, so no device has a say
}

// symbolTable interns spellings by open addressing.
type symbolTable struct {
	all   []symbol
	slots []slot // a power of two, at most half full
	seed  maphash.Seed
}

type slot struct {
	hash uint32
	id   symbolID // 0 if free
}

func (st *symbolTable) init() {
	st.seed = maphash.MakeSeed()
	st.slots = make([]slot, 2048)
	st.all = make([]symbol, 1, 1024)
	for c := rune(1); c < rune(symPaste); c++ {
		st.intern(string(c))
	}
	for _, text := range fixedSpellings {
		st.intern(text)
	}
}

func (st *symbolTable) intern(text string) symbolID {
	hash, mask := uint32(maphash.String(st.seed, text)), uint32(len(st.slots)-1)
	i := hash & mask
	for ; st.slots[i].id != 0; i = (i + 1) & mask {
		if s := st.slots[i]; s.hash == hash && st.all[s.id].text == text {
			return s.id
		}
	}
	id := symbolID(len(st.all))
	st.all = append(st.all, symbol{text: text})
	st.slots[i] = slot{hash, id}
	if 2*len(st.all) > len(st.slots) {
		st.grow()
	}
	return id
}

func (st *symbolTable) grow() {
	old := st.slots
	st.slots = make([]slot, 2*len(old))
	mask := uint32(len(st.slots) - 1)
	for _, s := range old {
		if s.id == 0 {
			continue
		}
		i := s.hash & mask
		for st.slots[i].id != 0 {
			i = (i + 1) & mask
		}
		st.slots[i] = s
	}
	all := make([]symbol, len(st.all), len(st.slots)/2+1)
	copy(all, st.all)
	st.all = all
}

// intern charges the budget for new spellings.
func (p *preprocessor) intern(text string) symbolID {
	known := len(p.symbols.all)
	id := p.symbols.intern(text)
	if len(p.symbols.all) > known {
		p.budget.steps += costSymbol
	}
	return id
}

// synthesize makes a token that stands where at does.
func (p *preprocessor) synthesize(kind token.Kind, text string, at pptoken) pptoken {
	p.spend(at.pos, 1+len(text)/4)
	return pptoken{sym: p.intern(text), pos: at.pos, kind: kind, flags: at.flags & spaced}
}
