package launcher

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
)

// cWords are the keywords of C and C++, and the names of macros and types that
// compilers or common headers define.
const cWords = `
	alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
	class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue
	contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false
	float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or
	or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof
	static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
	typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq
	int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t ptrdiff_t intptr_t uintptr_t
	max_align_t offsetof errno stdin stdout stderr complex imaginary noreturn linux unix i386 sun near far
	NULL EOF I NAN INFINITY BUFSIZ RAND_MAX`

func cReserved() func(string) bool {
	words := wordSet(cWords)
	return func(name string) bool {
		isLimit := strings.Contains(name, "INT") || strings.HasPrefix(name, "SIZE_") || strings.HasPrefix(name, "PTRDIFF_")
		return words[name] || isLimit && (strings.HasSuffix(name, "_MAX") || strings.HasSuffix(name, "_MIN"))
	}
}

// cName keeps a name out of the namespace of hpart.h.
func cName(name string) string {
	name = plain(name)
	if lower := strings.ToLower(name); lower == "hpart" || strings.HasPrefix(lower, "hpart_") {
		return "x" + name
	}
	return name
}

// A cLauncher is what the C templates print.
type cLauncher struct {
	Notice, Header, Guard string
	Program               string
	ArtifactName          string
	ModelName             string
	Artifact, Model       [][]string // pieces, as lines of literals
	Check                 string     // starts the names of the static assertions
	Types                 []declaration
	Functions             []function
	Omitted               []string

	names   *scope
	records *records
}

// writeC returns a launcher in C: its source, then its header.
func writeC(p *artifact.Program, opts Options) ([]File, error) {
	start, err := prefix(p, opts)
	if err != nil {
		return nil, err
	}
	l := &cLauncher{Notice: notice(p), Header: fileName(p, ".h"), names: newScope(cReserved())}
	if strings.ContainsAny(l.Header, "\"\r\n\x00") || strings.Contains(l.Header, "??") {
		return nil, fmt.Errorf("a C file cannot include a header named %q: rename the kernel's file", l.Header)
	}
	if slices.Contains(opts.Model, 0) {
		return nil, fmt.Errorf("the model holds a zero byte, so it is not a model file")
	}
	global := func(name string) string {
		return l.names.declare(cName(start + "_" + strings.TrimLeft(identifier(name), "_")))
	}

	kernels, omitted := launchable(p)
	l.Omitted = omitted
	names := make([]string, len(kernels))
	for i, k := range kernels {
		if k.Name == start && p.Kernel("run") == nil {
			names[i] = global("run")
		} else {
			names[i] = global(k.Name)
		}
	}
	l.records = collectRecords(kernels)
	for _, r := range l.records.list {
		r.name = global(r.label)
	}
	l.Program = global("program")
	l.ArtifactName = global("artifact")
	l.ModelName = global("model")
	l.Check = "hpart_layout_" + start
	l.Guard = "HPART_LAUNCHER_" + start + "_H"
	l.Artifact = cPieces(artifact.Encode(p))
	l.Model = cPieces(opts.Model)
	for _, r := range l.records.list {
		l.Types = append(l.Types, l.declare(r))
	}
	for i, k := range kernels {
		l.Functions = append(l.Functions, l.function(k, names[i]))
	}

	source, err := render("launcher.c.tmpl", l)
	if err != nil {
		return nil, err
	}
	header, err := render("launcher.h.tmpl", l)
	return []File{{fileName(p, ".c"), source}, {l.Header, header}}, err
}

func (l *cLauncher) function(k *artifact.Kernel, name string) function {
	f := newFunction(k, name, cQuote([]byte(k.Name)))
	locals := l.names.inner()
	names := make([]string, len(k.Params))
	for i, p := range k.Params {
		name := cName(p.Name)
		if name == strings.ToUpper(name) { // the caller may well have a macro N
			name += "_"
		}
		names[i] = locals.declare(name)
	}
	f.Context = locals.declare("ctx")
	f.Range = locals.declare("range")
	f.List = locals.declare("args")

	for i, p := range k.Params {
		param, arg := l.parameter(&f, &p, names[i], locals)
		f.Params = append(f.Params, param)
		f.Args = append(f.Args, arg)
	}
	return f
}

// parameter returns the C parameters for p, and the members of its hpart_arg.
func (l *cLauncher) parameter(f *function, p *artifact.Param, name string, locals *scope) (param, arg string) {
	byValue := func(kind, typ string) (string, string) {
		return typ + " " + name, fmt.Sprintf("HPART_ARG_%s, &%s, 1, sizeof %[2]s", kind, name)
	}
	count := func() string { return locals.declare(strings.TrimRight(name, "_") + "_count") }
	switch p.Kind {
	case artifact.Image:
		return byValue("IMAGE", "hpart_image")
	case artifact.Sampler:
		return byValue("SAMPLER", "hpart_sampler")
	case artifact.Local:
		size, what := unit(p.Type)
		n := count()
		f.Notes = append(f.Notes, fmt.Sprintf("%s is each work-group's local memory, in %s.", n, what))
		return "size_t " + n, fmt.Sprintf("HPART_ARG_LOCAL, NULL, %s, %d", n, size)
	case artifact.Value:
		const stackAlignment = 16 // compilers disagree on how to pass what needs more
		if l.align(p.Type) <= stackAlignment {
			return byValue("VALUE", l.typeName(p.Type))
		}
		return fmt.Sprintf("const %s *%s", l.typeName(p.Type), name), fmt.Sprintf("HPART_ARG_VALUE, %s, 1, sizeof *%[1]s", name)
	}

	n, typ, size := count(), "void", "1"
	if element := innermost(p.Type); isVoid(element) {
		f.Notes = append(f.Notes, n+" is in bytes.")
	} else {
		typ, size = l.typeName(element), "sizeof *"+name
	}
	if p.ReadOnly || p.Kind == artifact.Constant {
		typ = "const " + typ
	}
	return fmt.Sprintf("%s *%s, size_t %s", typ, name, n), fmt.Sprintf("HPART_ARG_BUFFER, %s, %s, %s", name, n, size)
}

// cPieces cuts text into strings that every compiler accepts, and those into lines.
func cPieces(text []byte) [][]string {
	const (
		pieceSize = 4000 // C99 promises 4095 characters
		lineSize  = 80
	)
	var pieces [][]string
	for piece := range slices.Chunk(text, pieceSize) {
		var lines []string
		for line := range slices.Chunk(piece, lineSize) {
			lines = append(lines, cQuote(line))
		}
		pieces = append(pieces, lines)
	}
	return pieces
}

func cQuote(text []byte) string {
	quoted := []byte{'"'}
	for i, c := range text {
		switch {
		case c == '"', c == '\\', c == '?' && i > 0 && text[i-1] == '?':
			quoted = append(quoted, '\\', c)
		case c == '\n':
			quoted = append(quoted, `\n`...)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
