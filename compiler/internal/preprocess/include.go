package preprocess

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
)

var (
	errDirectory = errors.New("it is a directory")
	errSpecial   = errors.New("it is a pipe or a device, not a regular file")
	errTooLarge  = fmt.Errorf("it exceeds the limit of %d MiB on source size", maxSourceBytes>>20)
)

// builtinHeaders declare only what every device declares by itself.
var builtinHeaders = []string{"opencl-c.h", "opencl-c-base.h"}

func (p *preprocessor) mainSource() *source {
	var src *source
	var err error
	switch {
	case p.cfg.Source == nil:
		src, err = p.load(p.cfg.Path)
	case len(p.cfg.Source) > maxSourceBytes:
		err = errTooLarge
	default:
		src, err = newSource(p.cfg.Path, string(p.cfg.Source))
	}
	if err != nil {
		p.log.Add(diag.Diagnostic{File: p.cfg.Path, Message: "cannot read the file: " + cause(err)})
		panic(stop{})
	}
	return src
}

// cause drops the operation and path that the message around it already gives.
func cause(err error) string {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return err.Error()
}

// load reads a file, or finds it already read under another path.
func (p *preprocessor) load(path string) (*source, error) {
	stat, open := os.Stat, func(name string) (fs.File, error) { return os.Open(name) }
	if fsys := p.cfg.FS; fsys != nil {
		stat, open = func(name string) (fs.FileInfo, error) { return fs.Stat(fsys, name) }, fsys.Open
	}
	// Look before opening: opening a pipe would wait for a writer.
	info, err := stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errDirectory
	case !info.Mode().IsRegular():
		return nil, errSpecial
	case info.Size() > maxSourceBytes:
		return nil, errTooLarge
	}
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // read only
	var content strings.Builder
	content.Grow(int(info.Size()))
	if _, err := io.Copy(&content, io.LimitReader(f, maxSourceBytes+1)); err != nil {
		return nil, err
	}
	p.budget.loadedBytes += content.Len()
	if p.budget.loadedBytes > maxSourceBytes {
		return nil, errTooLarge
	}
	src, err := newSource(path, content.String())
	if err != nil {
		return nil, err
	}
	src.info = info
	p.sources[path] = src
	p.read = append(p.read, path)
	return src, nil
}

// A header is the operand of #include.
type header struct {
	name   string
	angled bool
	pos    token.Pos
}

// find searches for a header. It returns nil if there is none, and otherwise
// also the include directory at which #include_next would go on.
func (p *preprocessor) find(h header, next bool) (*source, int) {
	name := strings.ReplaceAll(h.name, `\`, "/") // as written on Windows
	if filepath.IsAbs(name) {
		return p.try(h, "", name), 0
	}
	first := 0
	if next && p.lex.parent != nil {
		first = p.lex.nextDir
	} else if !h.angled {
		dir, _ := filepath.Split(p.lex.path)
		if src := p.try(h, dir, name); src != nil {
			return src, 0
		}
	}
	for i := first; i < len(p.cfg.IncludeDirs); i++ {
		if src := p.try(h, p.cfg.IncludeDirs[i], name); src != nil {
			return src, i + 1
		}
	}
	return nil, 0
}

// try returns the file dir/name, or nil if there is none.
func (p *preprocessor) try(h header, dir, name string) *source {
	path := name
	if dir != "" {
		path = strings.TrimSuffix(dir, "/") + "/" + name
	}
	// Cleaning "link/../x" would name another file, if link is symbolic.
	if p.cfg.FS != nil || !strings.Contains(path, "..") {
		path = filepath.Clean(path)
	}
	p.spend(h.pos, len(path))
	if src, seen := p.sources[path]; seen {
		return src
	}
	p.spend(h.pos, costLookup)
	src, err := p.load(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errDirectory), errors.Is(err, syscall.ENOTDIR):
		p.sources[path] = nil
	case err != nil:
		p.fatalf(h.pos, "cannot read '%s': %s", path, cause(err))
	}
	return src
}

// include handles #include, #include_next and #import.
func (p *preprocessor) include(directive pptoken) {
	if p.inCall > 0 {
		p.fatalf(directive.pos, "#%s cannot stand among the arguments of a macro", p.text(directive))
	}
	h, ok := p.lex.literalHeader()
	if !ok {
		line := p.expandLine(p.lex.restOfLine(nil))
		h, ok = p.computedHeader(line)
		if !ok {
			p.fatalf(directive.pos, `expected "FILENAME" or <FILENAME> after #%s`, p.text(directive))
		}
	}
	p.lex.skipLine()
	src, nextDir := p.find(h, p.text(directive) == "include_next")
	if src == nil {
		if slices.Contains(builtinHeaders, h.name) {
			return
		}
		d := p.log.At(diag.Error, h.pos, "'%s' file not found", h.name)
		d.Remedy = "check the name, or add the file's directory with -I"
		p.log.Add(d)
		panic(stop{})
	}
	if p.isRepeat(src, h.pos) {
		return
	}
	if p.text(directive) == "import" {
		p.markOnce(src)
	}
	p.enter(src, nextDir, h.pos)
}

// isRepeat reports whether including src again would yield nothing.
func (p *preprocessor) isRepeat(src *source, pos token.Pos) bool {
	if src.once || src.guard != 0 && p.symbols.all[src.guard].macro != nil {
		return true
	}
	p.spend(pos, len(p.onlyOnce))
	return slices.ContainsFunc(p.onlyOnce, func(other *source) bool { return os.SameFile(src.info, other.info) })
}

func (p *preprocessor) markOnce(src *source) {
	if !src.once {
		src.once = true
		p.onlyOnce = append(p.onlyOnce, src)
	}
}

// literalHeader reads "name" or <name>, in which no escape or comment counts.
func (l *lexer) literalHeader() (header, bool) {
	l.skipSpace()
	closing := byte('"')
	switch l.peek(l.offset) {
	case '<':
		closing = '>'
	case '"':
	default:
		return header{}, false
	}
	start := l.offset + 1
	n := strings.IndexByte(l.text[start:l.lineEnd(start)], closing)
	if n <= 0 {
		return header{}, false
	}
	h := header{name: l.text[start : start+n], angled: closing == '>', pos: l.pos(l.offset)}
	l.offset = start + n + 1
	return h, true
}

// computedHeader reads a header's name from tokens.
func (p *preprocessor) computedHeader(line []pptoken) (header, bool) {
	if len(line) == 0 {
		return header{}, false
	}
	if text := p.text(line[0]); line[0].kind == token.String && text[0] == '"' {
		return header{name: text[1 : len(text)-1], pos: line[0].pos}, len(text) > 2
	}
	end := slices.IndexFunc(line, func(t pptoken) bool { return t.sym == '>' })
	if line[0].sym != '<' || end < 2 {
		return header{}, false
	}
	return header{name: p.spell(line[1:end], spellAsWritten), angled: true, pos: line[0].pos}, true
}

// enter makes src the file that tokens come from.
func (p *preprocessor) enter(src *source, nextDir int, at token.Pos) {
	l := &lexer{source: src, p: p, parent: p.lex, nextDir: nextDir}
	if p.lex != nil {
		l.depth = p.lex.depth + 1
	}
	p.budget.includes++
	p.budget.sourceBytes += len(src.lines)
	switch {
	case l.depth > maxIncludeDepth:
		p.fatalf(at, "#include is nested deeper than the limit of %d; does '%s' include itself?", maxIncludeDepth, src.path)
	case p.budget.includes > maxIncludes:
		p.fatalf(at, "the number of inclusions exceeds the limit of %d", maxIncludes)
	case p.budget.sourceBytes > maxSourceBytes:
		p.fatalf(at, "the source and its includes exceed the limit of %d MiB on source size", maxSourceBytes>>20)
	}
	l.file = p.files.Add(src.path, src.lines)
	p.lex = l
}

// leave closes the innermost file.
func (p *preprocessor) leave() {
	l := p.lex
	for _, c := range l.conditionals {
		p.errorf(c.pos, "unterminated conditional: no #endif matches it")
	}
	if l.guardState == guardClosed {
		l.guard = l.guardName
	}
	p.lex = l.parent
}
