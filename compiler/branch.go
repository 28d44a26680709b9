package compiler

// A source whose text depends on what a device has is compiled for the usual device
// first. Then, for each assumption of each result, it is compiled again for a device
// that fails it:
//
//	#ifdef cl_khr_fp64
//	typedef double sum_t;    // the program, which assumes cl_khr_fp64
//	#else
//	typedef float sum_t;     // a branch, which assumes nothing
//	#endif
//
// Invariant: each result is right on every device that meets its own assumptions.

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/preprocess"
	"github.com/hpart/hpart/compiler/internal/token"
	"github.com/hpart/hpart/compiler/internal/types"
)

const (
	maxLesserDevices = 24 // for which one file is compiled again
	maxGuesses       = 8  // at the extension that an #error asks for
)

// A target is what a file is compiled for.
type target struct {
	device preprocess.Device
	// later is the language of a file that needs more than the default, and names none.
	later int
}

func (t target) lacks(a artifact.Assumption) bool {
	return a.Defined && slices.Contains(t.device.Lacks, a.Macro)
}

// readMain reads the file for the usual device or, if an #error refuses that, for
// one that has an extension more.
func (s *settings) readMain() *compilation {
	usual := target{later: latestLanguage}
	c := s.readFor(usual)
	isRefusal := func(d diag.Diagnostic) bool { return strings.HasPrefix(d.Message, "#error") }
	if !slices.ContainsFunc(c.log.List(), isRefusal) {
		return c
	}
	for _, macro := range c.unit.Absent[:min(len(c.unit.Absent), maxGuesses)] {
		other := s.readFor(target{usual.device.With(macro), usual.later})
		if !other.log.HasErrors() {
			return other
		}
	}
	return c
}

// readFor runs the passes that read the file, more than once if it turns out to
// need more than it was read for.
func (s *settings) readFor(t target) *compilation {
	c := s.read(t)
	if c.checked == nil {
		return c
	}
	other := *s
	switch noDoubles := slices.Contains(t.device.Lacks, doubleMacro); {
	case c.log.HasErrors() && noDoubles && !s.checks.SinglePrecisionConstant:
		// Such a device reads 0.5 as a float, so that v * 0.5 suits a float4.
		other.checks.SinglePrecisionConstant = true
		other.config.Options = append(slices.Clip(s.config.Options), "-cl-single-precision-constant")
		return other.readFor(t)
	case c.log.HasErrors():
	case c.checked.Uses&types.UsesHalf != 0 && slices.Contains(c.unit.Absent, halfMacro):
		t.device = t.device.With(halfMacro)
		if with := s.readFor(t); !with.log.HasErrors() {
			return with
		}
	case c.checked.Later != nil && s.checks.VersionGiven:
		need := c.checked.Later
		c.log.Errorf(c.unit.Tokens[need.Tok].Pos, "%s needs OpenCL C 2.0 or later: build with -cl-std=CL3.0", need.What)
	case c.checked.Later != nil:
		other.setLanguage(t.later)
		return other.readFor(t)
	}
	return c
}

// lessers returns the targets that just fail to run c.
func (s *settings) lessers(c *compilation) (list []target) {
	for _, a := range c.unit.Assumptions {
		list = append(list, target{c.target.device.Failing(a), c.target.later})
	}
	if c.program.Language == latestLanguage && s.config.Version != latestLanguage {
		earlier := c.target.device
		earlier.Version = defaultLanguage
		list = append(list, target{c.target.device, 200}, target{earlier, c.target.later})
	}
	return list
}

// addBranches gives main its branches, those for the more capable devices first.
func (s *settings) addBranches(main *compilation) {
	all, tried := []*compilation{main}, map[string]bool{}
	for queue := s.lessers(main); len(queue) > 0 && len(tried) < maxLesserDevices; queue = queue[1:] {
		t := queue[0]
		if tried[fmt.Sprint(t)] {
			continue
		}
		tried[fmt.Sprint(t)] = true
		c := s.readFor(t)
		for _, file := range c.unit.Files {
			if !slices.Contains(main.unit.Files, file) {
				main.unit.Files = append(main.unit.Files, file)
			}
		}
		if c.log.HasErrors() {
			continue
		}
		queue = append(queue, s.lessers(c)...)
		switch i := slices.IndexFunc(all, c.relaxes); {
		case slices.ContainsFunc(c.program.Assumptions, t.lacks): // it uses the feature all the same
		case i >= 0:
			all[i].program.Assumptions = c.program.Assumptions
		case c.run(analysing) && c.keepCompatible(main):
			all = append(all, c)
		}
	}
	for _, c := range all[1:] {
		branch := c.program // a copy, so that the trees can be collected
		main.program.Branches = append(main.program.Branches, &branch)
	}
}

// relaxes reports whether c has the code of other, and asks no more of a device.
func (c *compilation) relaxes(other *compilation) bool {
	for _, a := range c.program.Assumptions {
		implies := func(b artifact.Assumption) bool {
			return b.Macro == a.Macro && b.Defined == a.Defined && b.Min >= a.Min
		}
		if !slices.ContainsFunc(other.program.Assumptions, implies) {
			return false
		}
	}
	return c.program.Language == other.program.Language && slices.Equal(codeLines(c.program.Source), codeLines(other.program.Source))
}

// codeLines returns the lines of a rewritten source, less those that change no result.
func codeLines(source string) (lines []string) {
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#line ") && !strings.HasPrefix(line, "#pragma OPENCL EXTENSION ") {
			lines = append(lines, line)
		}
	}
	return lines
}

// keepCompatible drops the kernels of a branch that cannot take the arguments of
// main's, and reports whether any is left. A host lays out its data for main.
func (c *compilation) keepCompatible(main *compilation) bool {
	views := main.bufferViews()
	for at, sizes := range c.bufferViews() {
		if want, ok := views[at]; ok && !slices.Equal(sizes, want) {
			return false
		}
	}
	c.program.Kernels = slices.DeleteFunc(c.program.Kernels, func(k *artifact.Kernel) bool {
		own := main.program.Kernel(k.Name)
		return own == nil || own.RequiredLocal != k.RequiredLocal || !slices.EqualFunc(own.Params, k.Params, accepts)
	})
	return len(c.program.Kernels) > 0
}

// accepts reports whether a branch's parameter takes the argument meant for main's.
func accepts(main, branch artifact.Param) bool {
	if main.Kind == artifact.Local {
		return branch.Kind == artifact.Local && branch.Type.Size <= main.Type.Size
	}
	return branch.Kind == main.Kind && reflect.DeepEqual(branch.Type, main.Type)
}

// A place is where a token stands in the user's files.
type place struct {
	file         string
	line, column int
}

func (c *compilation) place(pos token.Pos) place {
	at := c.files.Locate(pos)
	return place{at.File, at.Line, at.Column}
}

// bufferViews returns, for each place that accesses a buffer, the sizes of the
// elements that it takes the buffer to hold, in order.
func (c *compilation) bufferViews() map[place][]int64 {
	views := map[place][]int64{}
	add := func(n types.Node, pointer *types.Type) {
		if pointer.Kind != types.Pointer || pointer.Elem.Space != types.Global && pointer.Elem.Space != types.Constant {
			return
		}
		at := c.place(c.unit.Tokens[n.Range().Start].Pos)
		if i, found := slices.BinarySearch(views[at], pointer.Elem.Size()); !found {
			views[at] = slices.Insert(views[at], i, pointer.Elem.Size())
		}
	}
	visit := func(n types.Node) bool {
		switch n := n.(type) {
		case *types.Deref:
			if !namesTable(n.Ptr) {
				add(n, n.Ptr.Type())
			}
		case *types.Call:
			if n.Builtin != nil {
				for _, arg := range n.Args {
					add(n, arg.Type())
				}
			}
		}
		return true
	}
	for _, f := range c.checked.Funcs {
		if f.Defined() {
			types.Inspect(f.Body, visit)
		}
	}
	return views
}

// namesTable reports whether a pointer is plainly into one of the program's own arrays.
func namesTable(pointer types.Expr) bool {
	switch e := pointer.(type) {
	case *types.PtrAdd:
		return namesTable(e.Ptr)
	case *types.AddrOf:
		return namesTable(e.X)
	case *types.Deref:
		return namesTable(e.Ptr)
	case *types.VarRef:
		return true
	}
	return false
}
