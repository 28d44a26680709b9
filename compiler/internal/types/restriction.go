package types

// What C allows and OpenCL C does not. No device would build it, so it is refused
// here, where the message can name its place.

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/syntax"
	"github.com/hpart/hpart/compiler/internal/token"
)

// enabled reports whether the file has a pragma that enables one of clang's extensions.
func (c *checker) enabled(extension string) bool {
	return slices.ContainsFunc(c.tokens, func(t token.Token) bool {
		return t.Kind == token.Pragma && strings.Contains(t.Text, extension) && strings.HasSuffix(t.Text, "enable")
	})
}

// restrictFunc checks the declaration d of fn.
func (c *checker) restrictFunc(fn *Func, s *syntax.Specs, d *syntax.Declarator) {
	switch {
	case fn.Name == "main":
		c.errorf(d.Name, "a function cannot be called 'main'")
	case fn.Kernel && fn.Static:
		c.errorf(d.Name, "a kernel cannot be static")
	case fn.Variadic && fn.Name != "printf" && !strings.HasPrefix(fn.Name, "__") && !c.enabled("__cl_clang_variadic_functions"):
		c.errorf(d.Name, "OpenCL C has no functions with a variable number of arguments")
	case len(d.Steps) == 1 && s.Quals&syntax.Spaces != 0:
		c.errorf(d.Name, "the result of a function cannot have an address space")
	case fn.Result.Kind == Image:
		c.errorf(d.Name, "a function cannot return '%s'", fn.Result)
	case !fn.Kernel && (fn.ReqdWorkGroupSize[0] != 0 || fn.ReqdSubGroupSize != 0):
		c.errorf(d.Name, "only a kernel can require a size of its groups")
	}
}

// restrictVariable says what is wrong with declaring a variable of type t, or "".
func (c *checker) restrictVariable(v *Var, s *syntax.Specs, t *Type) string {
	switch {
	case s.Storage == syntax.Auto && !c.enabled("cl_clang_storage_class_specifiers"):
		return "cannot be 'register' or 'auto' in OpenCL C: remove the word"
	case t.Kind == Event && (v.Storage == Static || t.Space != Private):
		return "is an event, so it must be private and in a function"
	case t.Kind == Sampler && (t.Space == Local || t.Space == Global):
		return "is a sampler, so it cannot be local or global"
	}
	return ""
}

// hostless returns the type, t or one inside it, of which a host cannot know the
// size, or "". A kernel's parameter cannot have it.
func (t *Type) hostless() string {
	switch {
	case t.Kind == Array:
		return t.Elem.hostless()
	case t.IsRecord():
		return t.Record.hostless
	case t.Kind == Bool, t.Kind == Event:
		return t.unqualified().String()
	}
	return t.sized
}
