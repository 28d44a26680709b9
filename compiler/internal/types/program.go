// Package types checks a parsed OpenCL C file and turns it into a small typed
// tree in which nothing is implicit.
//
//	file := syntax.Parse(tokens, version, log)
//	program := types.Check(file, types.Config{Version: version}, log)
//
// Every position is an index into the tokens. The tree is complete only if the
// log holds no error.
package types

import "github.com/hpart/hpart/compiler/internal/syntax"

// A Span is a half-open range of token indices.
type Span = syntax.Span

// Config holds the build options that change the language.
type Config struct {
	Version                 int  // 100, 110, 120, 200 or 300; 0 means 120
	VersionGiven            bool // by -cl-std
	SinglePrecisionConstant bool // -cl-single-precision-constant
}

// A Program is a checked file.
type Program struct {
	Funcs   []*Func // every function, in order of first declaration
	Kernels []*Func // the kernels that have a body, in the same order
	Globals []*Var  // program-scope variables, and static or extern ones in functions
	Calls   []*Call // those outside any function's body: in sizeof, typeof, initialisers and blocks
	Uses    Feature // of the whole file, all of which a device must build

	// Spellings replace text that not every device would read as the tree has it.
	Spellings []Spelling
	// Wide has the expressions whose value a device computes with 128 bits, and may
	// differ from the tree's. See UsesWideLiterals.
	Wide map[Expr]bool
	// Later is the first thing that needs OpenCL C 2.0, if the version is earlier.
	Later *Need
}

// A Spelling is the text that devices get in place of some tokens.
type Spelling struct {
	Span
	Text string
}

// A Need is something that a file uses, described for a message.
type Need struct {
	Tok  int
	What string
}

// Feature is a set of things that not every device has.
type Feature uint16

// The features.
const (
	// UsesDouble: a double type is named, or a builtin makes one. A literal such
	// as 1.0 does not count, nor does sqrt(1.0), since a device without doubles reads it as a float.
	UsesDouble         Feature = 1 << iota
	UsesHalf                   // half values; pointers to half and vload_half do not count
	UsesAtomics64              // atomics on 64-bit objects
	UsesImages                 // image or sampler types
	UsesImage3DWrites          // a writable image3d_t
	UsesSubGroups              // sub-group functions
	UsesGeneric                // a pointer moves between the generic address space and global or local
	UsesGlobalVariable         // program-scope or static variables in global memory
	UsesPipes                  // pipe types
	UsesBlocks                 // block literals or variables
	UsesEnqueue                // device-side enqueue
	UsesAsm                    // inline assembly

	// UsesWideTypes: long long, long double or __int128 is named. Compilers
	// disagree on their sizes. The tree has them as long and double, so its
	// layouts and offsets cannot be trusted.
	UsesWideTypes
	// UsesWideLiterals: arithmetic with a literal such as 1ULL may need its 128 bits.
	// The tree has 64, so the values of Program.Wide cannot be trusted.
	UsesWideLiterals
)

// A Func is a function of the program. Each overload is a Func of its own.
// The call graph has no cycle.
type Func struct {
	Name    string
	Result  *Type
	Params  []*Var      // of the definition if there is one, else of the first prototype
	Body    *Block      // nil if the function is declared but never defined
	Decls   []*FuncDecl // prototypes and the definition, in source order
	Def     *FuncDecl   // the one of Decls that has the body; nil if none
	Locals  []*Var      // variables of the body, compound literals included, in source order
	Labels  []*Label
	Calls   []*Call // every call in the source of the body, builtins and unevaluated ones included
	Callees []*Func // the distinct functions among Calls
	Pragmas []Pragma
	Uses    Feature // of its own declarations and body, not its callees'

	Kernel       bool
	Static       bool
	Inline       bool
	Overloadable bool
	Variadic     bool
	Shadows      bool // it has a body, and the name of a builtin

	// Builtin is set if this only redeclares a builtin, with no body. Calls
	// then have Call.Builtin and not Call.Func.
	Builtin *Builtin

	ReqdWorkGroupSize [3]int64 // zeros if not given
	ReqdSubGroupSize  int64    // intel_reqd_sub_group_size; 0 if not given

	typ *Type
}

// Defined reports whether the function has a body.
func (f *Func) Defined() bool { return f.Body != nil }

// A FuncDecl locates one prototype or definition.
type FuncDecl struct {
	Span                       // from the first specifier to the end of the declarator or body
	NameTok        int         // the function's name
	Lparen, Rparen int         // around the parameters; -1 if it was declared through a typedef
	Params         []ParamDecl // empty for () and (void)
	Lbrace, Rbrace int         // around the body; -1 in a prototype
	Kernel         bool        // this declaration has the kernel keyword
}

// A ParamDecl locates one parameter of a FuncDecl.
type ParamDecl struct {
	Span
	NameTok int // -1 if it has no name
}

// A Pragma is a pragma whose first word is "hpart". It stands in a function's
// body or declaration, or directly before the declaration.
type Pragma struct {
	Tok  int
	Text string // as in the token, beginning with "hpart"
}

// Storage says how long a variable lives.
type Storage uint8

// The kinds of storage.
const (
	Auto   Storage = iota // declared in a function, in any address space
	Param                 // a parameter
	Static                // program scope, or static or extern in a function
)

// A Var is a variable or parameter.
type Var struct {
	Name    string // "" for a compound literal or unnamed parameter
	Type    *Type  // with its address space; array parameters have become pointers
	NameTok int    // its name, or its first token if it has none
	Storage Storage
	Index   int // of a Param, its position

	// AddrTaken is set if a pointer into the variable is formed anywhere: by &,
	// or by the decay of an array that is, or is part of, it.
	AddrTaken bool

	// Assigned is set if it, or a member or lane of it, is directly the target
	// of an assignment, ++, -- or asm output. The initialiser does not count.
	Assigned bool

	Extern  bool // declared but not defined in this file
	HasInit bool
	Init    []Init // if HasInit, the bytes that no entry covers are zero

	value *constant // if it is const and its initialiser folds
	align int64     // from an attribute; 0 if none
}

// An Init stores one value in an object being initialised. Entries apply in
// order, and a later one may overwrite an earlier. A scalar variable has
// exactly one.
//
// Value has been converted to the type stored: a scalar, vector, pointer, whole
// struct or union. For a char array it may also be a *StringLit, whose type is
// then cut to the bytes that it fills.
type Init struct {
	Offset int64
	Value  Expr
}
