package types

import (
	"slices"
	"strings"
)

// A form is a family of a builtin's signatures, written like
//
//	"T = T, w*I"    frexp: floatN frexp(floatN, intN *), and likewise for half and double
//
// T ranges over the form's kinds. The number of lanes, N, is that of the first
// vector among the arguments. A type is one of:
//
//	T t    the kind, with N lanes and with one
//	S U    the signed and unsigned integer of T's size, with N lanes
//	W      the integer twice as wide as T, with N lanes
//	I F    intN and floatN
//	R      what a comparison of Ts gives
//	V      the kind, with as many lanes as the builtin's name says
//	A      the atomic type of the kind
//	?      the argument's own type, whatever it is; as a result, that of the first
//	name   any predeclared type
//
// A pointer is r*, w*, m* or n* and a type, for one that is read, written,
// modified or not touched. It may end in @g or @l if it must be global or
// local. After the last parameter, "..." admits more arguments.
type form struct {
	kinds    []Kind
	lanes    []int // the values of N allowed; nil for any
	result   string
	params   []formParam
	variadic bool
}

type formParam struct {
	name    string
	pointer bool
	effect  Access
	space   Space // Private for any
}

func parseForm(kinds []Kind, lanes []int, text string) form {
	result, params, _ := strings.Cut(text, " =")
	f := form{kinds: kinds, lanes: lanes, result: result}
	for _, word := range strings.FieldsFunc(params, func(r rune) bool { return r == ',' || r == ' ' }) {
		if word == "..." {
			f.variadic = true
			continue
		}
		p := formParam{name: word}
		if effect, elem, ok := strings.Cut(word, "*"); ok {
			elem, space, _ := strings.Cut(elem, "@")
			p = formParam{name: elem, pointer: true, effect: Access(strings.Index("nrwm", effect))}
			if space != "" {
				p.space = Space(strings.Index("pgcl", space))
			}
		}
		f.params = append(f.params, p)
	}
	return f
}

func (f form) takes(args int) bool {
	return args == len(f.params) || args > len(f.params) && f.variadic
}

// formType resolves a type of a form of b, for one kind and number of lanes.
func (c *checker) formType(name string, b *Builtin, k Kind, lanes int) *Type {
	switch name {
	case "T":
		return c.vector(k, lanes)
	case "t":
		return Basic(k)
	case "S", "U":
		return c.vector(integerOfSize(Basic(k).Size(), name == "S").Kind, lanes)
	case "W":
		return c.vector(k+2, lanes)
	case "I":
		return c.vector(Int, lanes)
	case "F":
		return c.vector(Float, lanes)
	case "R":
		return c.maskType(c.vector(k, lanes))
	case "V":
		return c.vector(k, b.Lanes)
	case "A":
		return c.predeclaredType("atomic_" + basicNames[k])
	case "void":
		return Basic(Void)
	case "bool":
		return Basic(Bool)
	}
	return c.predeclaredType(name)
}

// lanesOf returns N for a call of f.
func (f form) lanesOf(args []Expr) int {
	for i, p := range f.params {
		t := args[i].Type()
		if t.Kind == Pointer {
			t = t.Elem
		}
		if len(p.name) == 1 && t.Kind == Vector {
			return t.Lanes()
		}
	}
	return 1
}

// builtinCandidates appends the signatures of b that could take args.
func (c *checker) builtinCandidates(all []*candidate, b *Builtin, args []Expr) []*candidate {
	if len(b.forms) == 0 {
		return append(all, c.irregularCandidates(b, args)...)
	}
	for _, f := range b.forms {
		if !f.takes(len(args)) {
			continue
		}
		lanes := f.lanesOf(args)
		if f.lanes != nil && !slices.Contains(f.lanes, lanes) {
			continue
		}
		for _, kind := range f.kinds {
			if k := c.instantiate(b, f, kind, lanes, args); k != nil && !slices.ContainsFunc(all, k.duplicates) {
				all = append(all, k)
			}
		}
	}
	return all
}

// duplicates reports whether k and other are one builtin signature, as "T = T, T"
// and "T = T, t" are for scalars.
func (k *candidate) duplicates(other *candidate) bool {
	return other.fn == nil && slices.EqualFunc(k.params, other.params, Identical)
}

// instantiate returns one signature of f, or nil if it plainly cannot take args.
func (c *checker) instantiate(b *Builtin, f form, kind Kind, lanes int, args []Expr) *candidate {
	params := make([]*Type, len(f.params))
	for i, p := range f.params {
		given := args[i].Type()
		params[i] = given
		if p.name != "?" {
			params[i] = c.formType(p.name, b, kind, lanes)
		}
		if !p.pointer {
			if !convertible(args[i], params[i]) {
				return nil
			}
			continue
		}
		if given.Kind != Pointer {
			return nil
		}
		if space := given.Elem.Space; p.space != Private && space != p.space || p.effect&Write != 0 && space == Constant {
			return nil
		}
		if b.Class == ClassAtomic && i == 0 && p.name == "t" && given.Elem.Space == Private {
			return nil // the atomics of OpenCL 1 take only global and local memory
		}
		if p.name != "?" {
			params[i] = c.pointerTo(c.partOf(given.Elem, params[i]))
		}
	}
	k := &candidate{params: params, variadic: f.variadic}
	if f.result == "?" {
		k.result = params[0]
	} else {
		k.result = c.formType(f.result, b, kind, lanes)
	}
	return k
}

// irregularCandidates returns the signatures of the builtins that no form describes.
func (c *checker) irregularCandidates(b *Builtin, args []Expr) []*candidate {
	if len(args) == 0 {
		return nil
	}
	first, last := args[0].Type(), args[len(args)-1].Type()
	only := func(ok bool, result *Type, params ...*Type) []*candidate {
		if !ok {
			return nil
		}
		return []*candidate{{result: result, params: params}}
	}
	switch b.Class {
	case ClassConvert:
		if first.Kind == Bool {
			first = Basic(Int)
		}
		return only(first.Scalar().IsArithmetic() && first.Lanes() == b.target.Lanes(), b.target, first)
	case ClassAsType:
		return only(first.Size() == b.target.Size(), b.target, first)
	case ClassShuffle:
		if first.Kind != Vector || last.Kind != Vector {
			return nil
		}
		params := []*Type{first, c.formType("U", b, first.Elem.Kind, last.Lanes())}
		if b.Name == "shuffle2" {
			params = slices.Insert(params, 0, first)
		}
		return only(true, c.vector(first.Elem.Kind, last.Lanes()), params...)
	case ClassAddressSpace:
		if first.Kind != Pointer {
			return nil
		}
		return only(first.Elem.Space != Constant, c.pointerTo(c.inSpace(first.Elem, b.target.Space)), first)
	}
	if first.Kind != Image || first.Access&b.Effect(0) != b.Effect(0) {
		return nil
	}
	return c.imageCandidates(b, first)
}

func (c *checker) imageCandidates(b *Builtin, t *Type) (all []*candidate) {
	add := func(result *Type, params ...*Type) {
		all = append(all, &candidate{result: result, params: append([]*Type{t}, params...)})
	}
	padded := func(k Kind, n int) *Type { return c.vector(k, n+n/3) }
	image, pixel := t.Image, b.target
	if b.Class == ClassImageQuery {
		if pixel == nil { // get_image_dim
			pixel = padded(Int, max(image.Dims, 2))
		}
		add(pixel)
		return all
	}
	if image.Depth {
		pixel = pixel.Elem
	}
	axes := image.Dims + int(bit(image.Array))
	whole, fractional := padded(Int, axes), padded(Float, axes)
	sampler, gradient := c.predeclaredType("sampler_t"), padded(Float, image.Dims)
	switch {
	case b.Class == ClassImageWrite:
		add(Basic(Void), whole, pixel)
		add(Basic(Void), whole, Basic(Int), pixel)
	case image.MSAA:
		add(pixel, whole, Basic(Int))
	default:
		add(pixel, whole)
		add(pixel, sampler, whole)
		add(pixel, sampler, fractional)
		add(pixel, sampler, fractional, Basic(Float))
		add(pixel, sampler, fractional, gradient, gradient)
	}
	return all
}
