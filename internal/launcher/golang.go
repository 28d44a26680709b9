package launcher

import (
	"cmp"
	"fmt"
	"go/format"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
)

// goWords are the predeclared names and the packages that a launcher's functions use.
const goWords = "any hpart int error bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64"

// A goLauncher is what the Go template prints.
type goLauncher struct {
	Notice, Package, File string
	Program               string
	ArtifactName          string
	ModelName             string
	Artifact, Model       string // literals
	Sampler               string // the type's name, if a kernel takes one
	Types                 []declaration
	Functions             []goFunction
	Omitted               []string

	names   *scope
	records *records
}

type goFunction struct {
	function
	Variable string // holds the kernel, so that a call does not look it up
}

// writeGo returns a launcher in Go.
func writeGo(p *artifact.Program, opts Options) ([]File, error) {
	start, err := prefix(p, opts)
	if err != nil {
		return nil, err
	}
	words := wordSet(goWords)
	l := &goLauncher{
		Notice: notice(p), Package: cmp.Or(opts.Package, "main"), File: comment(p.Name),
		names: newScope(func(name string) bool { return words[name] || token.IsKeyword(name) }),
	}
	if !token.IsIdentifier(l.Package) || l.Package == "_" {
		return nil, fmt.Errorf("%q is not the name of a Go package", l.Package)
	}
	start = camel(start)
	exported := func(name string) string { return l.names.declare(start + camel(name)) }
	private := func(name string) string { return l.names.declare("hpart" + start + name) }

	kernels, omitted := launchable(p)
	l.Omitted = omitted
	names := make([]string, len(kernels))
	for i, k := range kernels {
		if camel(k.Name) == start {
			names[i] = exported("")
		} else {
			names[i] = exported(k.Name)
		}
	}
	l.records = collectRecords(kernels)
	for _, r := range l.records.list {
		r.name = exported(r.label)
	}
	l.Program = exported("program")
	l.ArtifactName = private("Artifact")
	l.ModelName = private("Model")
	l.Artifact = goQuote(artifact.Encode(p))
	l.Model = goQuote(opts.Model)
	variables := make([]string, len(kernels))
	for i, k := range kernels {
		variables[i] = private("Kernel" + camel(k.Name))
		if l.Sampler == "" && slices.ContainsFunc(k.Params, func(p artifact.Param) bool { return p.Kind == artifact.Sampler }) {
			l.Sampler = exported("sampler")
		}
	}
	for _, r := range l.records.list {
		l.Types = append(l.Types, l.declare(r))
	}
	for i, k := range kernels {
		l.Functions = append(l.Functions, goFunction{l.function(k, names[i]), variables[i]})
	}

	text, err := render("launcher.go.tmpl", l)
	if err == nil {
		text, err = format.Source(text)
	}
	name := strings.TrimLeft(fileName(p, ".go"), "._") // the go command would pass over the file
	return []File{{name, text}}, err
}

func (l *goLauncher) function(k *artifact.Kernel, name string) function {
	f := newFunction(k, name, strconv.Quote(k.Name))
	locals := l.names.inner()
	names := make([]string, len(k.Params))
	for i, p := range k.Params {
		names[i] = locals.declare(plain(p.Name))
	}
	f.Context = locals.declare("ctx")
	f.Range = locals.declare("r")

	// Pixels and void pointers take a slice of anything.
	var typeParams []string
	anything := func(name string) string {
		typeParams = append(typeParams, locals.declare(camel(name)+"Elem"))
		return typeParams[len(typeParams)-1]
	}
	for i, p := range k.Params {
		name := names[i]
		var param, arg string
		switch element := innermost(p.Type); {
		case p.Kind == artifact.Value:
			param, arg = name+" "+l.typeName(p.Type), fmt.Sprintf("hpart.Value(%s)", name)
		case p.Kind == artifact.Sampler:
			param, arg = name+" "+l.Sampler, fmt.Sprintf("hpart.Sampler(%s.Normalized, %[1]s.Addressing, %[1]s.Filter)", name)
		case p.Kind == artifact.Image:
			layout := locals.declare(name + "Layout")
			param = fmt.Sprintf("%s []%s, %s hpart.ImageLayout", name, anything(name), layout)
			arg = fmt.Sprintf("hpart.Image(%s, %s)", layout, name)
		case p.Kind == artifact.Local:
			size, what := unit(p.Type)
			n := locals.declare(name + "Len")
			f.Notes = append(f.Notes, fmt.Sprintf("%s is each work-group's local memory, in %s.", n, what))
			param, arg = n+" int", fmt.Sprintf("hpart.Local(%s*%d)", n, size)
		case isVoid(element):
			param, arg = name+" []"+anything(name), fmt.Sprintf("hpart.Buffer(%s)", name)
		default:
			param, arg = name+" []"+l.typeName(element), fmt.Sprintf("hpart.Buffer(%s)", name)
		}
		f.Params = append(f.Params, param)
		f.Args = append(f.Args, arg)
	}
	if len(typeParams) > 0 {
		f.TypeParams = "[" + strings.Join(typeParams, ", ") + " any]"
	}
	return f
}

// goQuote prefers a raw string, in which JSON stays legible.
func goQuote(data []byte) string {
	text := string(data)
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
		return strconv.Quote(text)
	}
	return "`" + strings.ReplaceAll(text, "`", "` + \"`\" + `") + "`"
}
