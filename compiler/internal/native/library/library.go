// Package library holds the builtin functions of native code. They are scalar
// OpenCL C, which the generator inlines and widens like a kernel's own functions.
//
// The builtin NAME is the overloadable function __hp_NAME. A file is checked once
// for each type that it is asked for, with T defined as that type, and its folder
// says which types it serves. cl/library.h lists the primitives, which are
// functions without a body that the generator supplies.
package library

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/syntax"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

//go:embed cl
var sources embed.FS

const prefix = "__hp_"

// served lists, for each folder, the lane types of the first argument that its
// files serve. The files of cl/fixed name their types themselves.
var served = map[string][]types.Kind{
	"cl/integer": {types.Char, types.UChar, types.Short, types.UShort, types.Int, types.UInt, types.Long, types.ULong},
	"cl/real":    {types.Float, types.Double},
}

// Find returns the overload of a builtin whose parameters are exactly args, or nil.
// Pointers match by their element types alone. A conversion goes by the name of its
// scalar form, such as convert_uchar_sat_rte. Many goroutines may call Find at once.
func Find(name string, args []*types.Type) *types.Func {
	if len(args) == 0 {
		return nil
	}
	kind := args[0].Scalar().Kind
	if target, isConversion := strings.CutPrefix(name, "convert_"); isConversion {
		u, ok := conversion(target, kind)
		if !ok {
			return nil
		}
		return u.find("convert", args)
	}
	for _, file := range definers()[name] {
		u := unit{file: file}
		if kinds, generic := served[path.Dir(file)]; generic {
			if !slices.Contains(kinds, kind) {
				continue
			}
			u.kind = kind
		}
		if fn := u.find(name, args); fn != nil {
			return fn
		}
	}
	return nil
}

// definers returns the files that define each builtin. The library calls builtins
// of other files by their plain names, so a file mentions only what it defines.
var definers = sync.OnceValue(func() map[string][]string {
	index := map[string][]string{}
	definition := regexp.MustCompile(prefix + `(\w+)`)
	files, _ := fs.Glob(sources, "cl/*/*.cl") // the pattern is well formed
	for _, file := range files {
		text, _ := sources.ReadFile(file) // it is embedded
		for _, match := range definition.FindAllSubmatch(text, -1) {
			name := string(match[1])
			if !slices.Contains(index[name], file) {
				index[name] = append(index[name], file)
			}
		}
	}
	return index
})

// A unit is a file with the values of its macros.
type unit struct {
	file string
	kind types.Kind // T; Invalid if the file has none

	// These are for conversions.
	to       types.Kind
	saturate bool
	rounding string
}

// conversion returns the unit that converts from a kind to a target such as "uchar_sat_rte".
func conversion(target string, from types.Kind) (u unit, ok bool) {
	u = unit{file: "cl/convert.cl", kind: from}
	for _, mode := range []string{"rte", "rtz", "rtp", "rtn"} {
		if rest, found := strings.CutSuffix(target, "_"+mode); found {
			target, u.rounding = rest, mode
			break
		}
	}
	target, u.saturate = strings.CutSuffix(target, "_sat")
	for kind := types.Char; kind <= types.Double; kind++ {
		if types.Basic(kind).String() == target {
			u.to = kind
		}
	}
	return u, u.to != types.Invalid && from >= types.Char && from <= types.Double && from != types.Half
}

// programs maps each unit that has been asked for to a func() *types.Program.
var programs sync.Map

func (u unit) find(name string, args []*types.Type) *types.Func {
	program, _ := programs.LoadOrStore(u, sync.OnceValue(u.check))
	for _, fn := range program.(func() *types.Program)().Funcs {
		if fn.Name == prefix+name && slices.EqualFunc(fn.Params, args, takes) {
			return fn
		}
	}
	return nil
}

func takes(param *types.Var, arg *types.Type) bool {
	if param.Type.Kind == types.Pointer && arg.Kind == types.Pointer {
		return types.Identical(param.Type.Elem, arg.Elem)
	}
	return types.Identical(param.Type, arg)
}

// check panics if the library's own source is at fault.
func (u unit) check() *types.Program {
	const version = 120
	files := new(token.Files)
	log := diag.NewLog(files)
	config := preprocess.Config{Path: u.file, FS: sources, IncludeDirs: []string{"cl"}, Version: version, Defines: u.defines()}
	tree := syntax.Parse(preprocess.Run(config, files, log).Tokens, version, log)
	// Where T is float, so are the literals.
	program := types.Check(tree, types.Config{Version: version, SinglePrecisionConstant: u.kind == types.Float}, log)
	if log.HasErrors() {
		panic(fmt.Sprintf("library: %+v: %v", u, log.List()))
	}
	return program
}

func (u unit) defines() []preprocess.Define {
	var all []preprocess.Define
	define := func(name string, value any) {
		all = append(all, preprocess.Define{Text: fmt.Sprintf("%s=%v", name, value)})
	}
	describe := func(name, stem string, t *types.Type) {
		define(name, t)
		define(stem+"BITS", 8*t.Size())
		if t.IsFloat() {
			define(stem+"REAL", 1)
		}
		if t.IsSigned() {
			define(stem+"SIGNED", 1)
		}
	}
	if u.kind != types.Invalid {
		describe("T", "", types.Basic(u.kind))
	}
	if u.to != types.Invalid {
		describe("TO", "TO_", types.Basic(u.to))
	}
	if u.saturate {
		define("SATURATE", 1)
	}
	if u.rounding != "" {
		define(strings.ToUpper(u.rounding), 1)
	}
	return all
}
