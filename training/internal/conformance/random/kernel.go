// Package random makes OpenCL C kernels, and launches of them, from a seed.
//
// The kernels are meant to mislead an analysis of their accesses. Most of their
// launches stay in bounds and are free of races and undefined behaviour, but none
// is certain to be: a caller runs each under package native, and drops the others.
//
// Nearly every access gets a buffer of its own, since a region that is too small
// would otherwise hide in its union with the next. Every statement is a line and
// every operation is in parentheses, which is all that [Shrink] knows of C.
package random

import (
	"fmt"
	"strings"
)

// Header declares the types that kernels use. A program has it once, at the top.
const Header = `#pragma clang diagnostic ignored "-Weverything"
typedef struct { int lo; uchar step; short shift; long base; int2 size; uint table[4]; } Settings;
typedef struct { int key; short part[2]; uint rest[2]; } Record;
typedef struct { char tag; int value; } Padded;
typedef struct { int first, count; } Run;
typedef union { uint word; uchar bytes[4]; ushort halves[2]; } Word;
` + choices

// A Kernel is one kernel with its helpers. All their names start with Name.
type Kernel struct {
	Seed   uint64
	Name   string
	Source string
	Params []Param
	// Barriers says that work-items wait for one another.
	Barriers bool
	// LaneStores says that it assigns to lanes of an int4 in a buffer, which
	// compilers do by loading and storing all of it.
	LaneStores bool
	// UsesAtomicResults says that the order of its atomics could show.
	UsesAtomicResults bool

	dims     int
	groups   bool   // it can see its local size, so launches must give one
	far      bool   // it subtracts the offset from every id, so that the offset can be huge
	required [3]int // its reqd_work_group_size
	inPlace  [][2]int
}

// Kind says how an argument is passed.
type Kind int

// The kinds of parameter.
const (
	Value Kind = iota
	Buffer
	Local
)

// A Param is a parameter of a kernel.
type Param struct {
	Name string
	Kind Kind
	// Type is as in a cast, such as "global const int *".
	Type string

	value     func(*launcher) []byte
	contents  contents
	element   integer
	shareable bool // it may overlap another buffer
}

// Options limit the kernels to what a device can build.
type Options struct {
	// Modern allows OpenCL C 2.0's work-item functions.
	Modern bool
	// Deep allows helpers that grow to thousands of calls if they are all inlined.
	Deep bool
	// Pitfalls adds code that compilers need not read alike, as clang does: literals of
	// 128 bits, attributes apart from a definition, operands in an open order and the like.
	Pitfalls bool
	// Indeterminate adds to those the ones that have no one result, such as an int that
	// overflows. Only the regions of such kernels can be checked.
	Indeterminate bool
}

// A generator writes one kernel.
type generator struct {
	dice
	Options
	kernel  *Kernel
	globals strings.Builder // helpers and tables
	namer
	*function
}

// A function is the state of the kernel or helper being written.
type function struct {
	listing
	scope
	helper  bool
	nesting int    // of helpers
	leave   string // the statement that returns, or "" while a barrier is to come
}

// A scope is what a statement can name. A block restores it at its end.
type scope struct {
	integers []variable
	pointers []pointer
	atoms    []func() string // parts of arrays, vectors and structs, all of them small
	jumps    []string        // statements such as break
	loops    int
}

// New returns the kernel for a seed.
func New(seed uint64, opts Options) *Kernel {
	k := &Kernel{Seed: seed, Name: fmt.Sprintf("k%d", seed)}
	g := &generator{dice: newDice(seed, 0), Options: opts, kernel: k, function: &function{}}
	k.dims = pick(g.dice, 1, 1, 1, 2, 2, 3)
	k.groups = g.chance(45)
	k.far = g.chance(12)

	g.identify()
	if k.groups && g.chance(35) {
		for range g.between(1, 2) {
			g.statements(g.between(0, 1))
			g.cooperate()
		}
	}
	g.leave = "return;"
	for range g.between(1, 2) {
		if g.chance(25) {
			g.idiom()
		} else {
			g.statements(g.between(1, 2))
		}
	}
	if g.chance(85) {
		g.linef("%s[slot] = sum;", g.buffer(uintType, written).name)
	} else {
		g.linef("atomic_add(%s, sum);", g.buffer(uintType, written).name)
	}

	attribute := ""
	if k.groups && g.chance(8) {
		k.required = g.localSize(k.dims)
		attribute = fmt.Sprintf("__attribute__((reqd_work_group_size(%d, %d, %d))) ", k.required[0], k.required[1], k.required[2])
	}
	params := make([]string, len(k.Params))
	for i, p := range k.Params {
		params[i] = p.Type + " " + p.Name
	}
	k.Source = g.globals.String() + g.definition(fmt.Sprintf("kernel %svoid %s(%s)", attribute, k.Name, strings.Join(params, ", ")))
	return k
}

// identify declares slot, which no two work-items share, and slots, which is above them all.
func (g *generator) identify() {
	g.linef("uint sum = 1;")
	withOffset := !g.kernel.far && g.chance(50)
	slot, slots := "", ""
	for d := g.kernel.dims - 1; d >= 0; d-- {
		id, size := fmt.Sprintf("get_global_id(%d)", d), fmt.Sprintf("get_global_size(%d)", d)
		switch {
		case withOffset:
			size = fmt.Sprintf("(%s + get_global_offset(%d))", size, d)
		case g.kernel.groups && g.chance(50):
			id = fmt.Sprintf("((get_group_id(%d) * get_local_size(%[1]d)) + get_local_id(%[1]d))", d)
		default:
			id = fmt.Sprintf("(%s - get_global_offset(%d))", id, d)
		}
		name := "xyz"[d : d+1]
		g.declare(variable{name: name, typ: g.wideType(), fixed: true}, id)
		if slot == "" {
			slot, slots = name, size
		} else {
			slot, slots = fmt.Sprintf("((%s * %s) + %s)", slot, size, name), fmt.Sprintf("(%s * %s)", slots, size)
		}
	}
	if g.Modern && g.chance(40) {
		slot = "get_global_linear_id()"
	}
	t := g.wideType()
	g.declare(variable{name: "slot", typ: t, fixed: true}, slot)
	g.linef("%s slots = %s;", t.name, slots)
}

func (g *generator) block(head string, body func()) { writeBlock(&g.listing, &g.scope, head, body) }

// param adds a parameter to the kernel, unless it has one of that name.
func (g *generator) param(p Param) string {
	for _, other := range g.kernel.Params {
		if other.Name == p.Name {
			return p.Name
		}
	}
	g.kernel.Params = append(g.kernel.Params, p)
	return p.Name
}
