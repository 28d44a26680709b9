package token

import (
	"fmt"
	"sort"
	"strings"
	"sync"
)

// fromMacro marks a Pos that indexes the expansions rather than the files.
const fromMacro Pos = 1 << 31

// Files resolves every Pos of one compilation. The zero value is ready to use.
// Once preprocessing has ended, its methods may be called concurrently.
//
// A Pos is either a byte of a file, or one expansion of a macro. Tokens from a
// macro's body share the Pos of the expansion; tokens from its arguments keep
// their own.
type Files struct {
	files      []*File
	size       Pos
	macros     []macro
	expansions []expansion
}

type macro struct {
	name       string
	definition Pos
}

type expansion struct {
	macro MacroID
	use   Pos
}

// A MacroID names one definition of a macro.
type MacroID uint32

// A File is one inclusion of a source file. Its text has LF line ends.
type File struct {
	name, text string
	base       Pos
	renumbered []renumbering

	once   sync.Once
	starts []int32 // the offset of each line, built on first use
}

// A renumbering is the effect of one #line.
type renumbering struct {
	offset int // of the first line that it applies to
	line   int
	name   string
}

// A Position is a Pos as a person reads it. For a token that came from a
// macro, it is the place where the outermost macro was used.
type Position struct {
	File       string // as changed by #line
	Line       int    // from 1, as changed by #line; 0 for no place
	Column     int    // in bytes, from 1
	SourceLine string // the line's text, without its end
	Expansions []Expansion
}

// An Expansion is a macro that a token came through. In a Position the
// outermost comes first.
type Expansion struct {
	Macro      string
	Definition Pos
}

// IsValid reports whether p is a place.
func (p Position) IsValid() bool { return p.Line > 0 }

// String returns "file:line:column", or "" for no place.
func (p Position) String() string {
	if !p.IsValid() {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Add registers a file. The caller keeps the total of all texts below 2 GiB.
func (fs *Files) Add(name, text string) *File {
	f := &File{name: name, text: text, base: fs.size + 1}
	fs.size += Pos(len(text)) + 1
	fs.files = append(fs.files, f)
	return f
}

// DefineMacro registers a macro definition for use with Expand.
func (fs *Files) DefineMacro(name string, definition Pos) MacroID {
	fs.macros = append(fs.macros, macro{name, definition})
	return MacroID(len(fs.macros) - 1)
}

// Expand returns the Pos of the tokens that a macro yields when used at use.
func (fs *Files) Expand(m MacroID, use Pos) Pos {
	fs.expansions = append(fs.expansions, expansion{m, use})
	return fromMacro | Pos(len(fs.expansions)-1)
}

// Site returns the place in a file that pos stands for: pos itself, or the use
// of the outermost macro that it came through.
func (fs *Files) Site(pos Pos) Pos {
	for pos&fromMacro != 0 {
		pos = fs.expansions[pos&^fromMacro].use
	}
	return pos
}

// Position resolves pos. The zero Pos gives the zero Position.
func (fs *Files) Position(pos Pos) Position {
	if fs == nil {
		return Position{}
	}
	p := fs.Locate(pos)
	depth := 0
	for at := pos; at&fromMacro != 0; at = fs.expansions[at&^fromMacro].use {
		depth++
	}
	if depth > 0 {
		p.Expansions = make([]Expansion, depth)
	}
	for pos&fromMacro != 0 {
		e := fs.expansions[pos&^fromMacro]
		depth--
		p.Expansions[depth] = Expansion{fs.macros[e.macro].name, fs.macros[e.macro].definition}
		pos = e.use
	}
	return p
}

// Locate is Position without the expansions. It does not allocate.
func (fs *Files) Locate(pos Pos) Position {
	if fs == nil {
		return Position{}
	}
	pos = fs.Site(pos)
	if pos == 0 || pos > fs.size {
		return Position{}
	}
	f := fs.files[sort.Search(len(fs.files), func(i int) bool { return fs.files[i].base > pos })-1]
	offset := int(pos - f.base)
	index := f.lineIndex(offset)
	start, end := int(f.starts[index]), len(f.text)
	if index+1 < len(f.starts) {
		end = int(f.starts[index+1]) - 1
	}
	p := Position{File: f.name, Line: index + 1, Column: offset - start + 1, SourceLine: f.text[start:end]}
	if n := sort.Search(len(f.renumbered), func(i int) bool { return f.renumbered[i].offset > offset }); n > 0 {
		r := f.renumbered[n-1]
		p.File = r.name
		p.Line = r.line + index - f.lineIndex(r.offset)
	}
	return p
}

// Pos returns the place of a byte of the file. The offset may equal its length.
func (f *File) Pos(offset int) Pos { return f.base + Pos(offset) }

// Renumber records a #line: the line that starts at offset gets the given
// number, and the given name unless that is empty. Offsets must increase.
func (f *File) Renumber(offset, line int, name string) {
	if name == "" {
		name = f.name
		if n := len(f.renumbered); n > 0 {
			name = f.renumbered[n-1].name
		}
	}
	f.renumbered = append(f.renumbered, renumbering{offset, line, name})
}

// lineIndex returns the physical line, from 0, that holds offset.
func (f *File) lineIndex(offset int) int {
	f.once.Do(func() {
		f.starts = make([]int32, 1, strings.Count(f.text, "\n")+1)
		for at := 0; ; {
			n := strings.IndexByte(f.text[at:], '\n')
			if n < 0 {
				break
			}
			at += n + 1
			f.starts = append(f.starts, int32(at))
		}
	})
	return sort.Search(len(f.starts), func(i int) bool { return int(f.starts[i]) > offset }) - 1
}
