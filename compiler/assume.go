package compiler

import (
	"path/filepath"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
)

const doubleMacro, halfMacro = "cl_khr_fp64", "cl_khr_fp16"

// announcements pairs optional features with the macros by which a device announces them.
var announcements = [...]struct {
	feature types.Feature
	macro   string
}{
	{types.UsesDouble, doubleMacro},
	{types.UsesHalf, halfMacro},
	{types.UsesAtomics64, "cl_khr_int64_base_atomics"},
	{types.UsesImages, "__IMAGE_SUPPORT__"},
	{types.UsesImage3DWrites, "cl_khr_3d_image_writes"},
}

// recordAssumptions lists the device macros that the source tests, and those of
// the features that it uses without asking.
func (c *compilation) recordAssumptions() {
	c.program.Assumptions = slices.Clone(c.unit.Assumptions)
	for _, a := range announcements {
		tested := slices.ContainsFunc(c.program.Assumptions, func(t artifact.Assumption) bool { return t.Macro == a.macro })
		if c.checked.Uses&a.feature == 0 || tested {
			continue
		}
		pos := artifact.Pos{File: c.program.Name, Line: 1}
		if i := slices.IndexFunc(c.checked.Funcs, func(f *types.Func) bool { return f.Uses&a.feature != 0 }); i >= 0 {
			at := c.files.Locate(c.unit.Tokens[c.checked.Funcs[i].Decls[0].NameTok].Pos)
			pos = artifact.Pos{File: filepath.Base(at.File), Line: at.Line}
		}
		c.program.Assumptions = append(c.program.Assumptions, artifact.Assumption{Macro: a.macro, Defined: true, Pos: pos})
	}
}
