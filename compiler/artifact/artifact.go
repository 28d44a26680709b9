// Package artifact defines what the compiler hands to the runtime: the
// rewritten source of a program, and what the analysis found in each kernel.
// Launchers embed it in the versioned form that Encode writes.
//
// # Hidden arguments
//
// Every kernel in Program.Source takes, after its own parameters,
//
//  1. a struct of twelve ulongs, item[3], items_outside[3], group[3] and
//     groups_outside[3]: for each dimension, the slice's first work-item and
//     first work-group, counted from the start of the whole range, and how many
//     of the range's work-items and work-groups lie outside the slice;
//  2. a long for each Global or Constant parameter, in order: the bytes to add
//     to the pointer passed to get the pointer that the user's code sees.
//
// A slice is enqueued with its own size and the caller's global offset. With
// zeros for all hidden arguments a kernel behaves as the original does.
package artifact

import (
	"fmt"

	"github.com/hpart/hpart/internal/sym"
)

// SliceArgSize is the size in bytes of a kernel's first hidden argument.
const SliceArgSize = 12 * 8

// A Program is one compiled OpenCL C file.
type Program struct {
	// Name is the base name of the user's file.
	Name string `json:"name"`
	// Source is preprocessed, rewritten and self-contained.
	Source string `json:"source"`
	// Options are the -cl-* options with which devices must build Source.
	Options []string `json:"options,omitempty"`
	// VendorOptions has more options for the devices of some vendors, such as "nvidia".
	VendorOptions map[string][]string `json:"vendor_options,omitempty"`
	// Branches are the same file as compiled for devices that cannot take this program:
	// such a device runs the first that it can. A branch has no branches and no native
	// code, and only those of the kernels that take the same arguments as this program's.
	Branches []*Program `json:"-"`
	// Language is the OpenCL C version that a device needs, such as 120.
	Language int `json:"language"`
	// Assumptions is what a device must be like for Source to be the user's program.
	Assumptions []Assumption `json:"assumptions,omitempty"`
	Kernels     []*Kernel    `json:"kernels"`
	// Headers holds, by name, the C that the kernels' native code shares.
	Headers map[string]string `json:"headers,omitempty"`
}

// Kernel returns the kernel with the given name, or nil.
func (p *Program) Kernel(name string) *Kernel {
	for _, k := range p.Kernels {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// An Assumption is something taken for granted about a macro that only a device
// defines: because the source tests it, or uses the feature that it announces.
type Assumption struct {
	Macro   string `json:"macro"`
	Defined bool   `json:"defined"`
	// Min and Max bound the macro's value, if Max is not zero.
	Min int64 `json:"min,omitempty"`
	Max int64 `json:"max,omitempty"`
	Pos Pos   `json:"pos"`
}

// Pos is a line of the user's source. File is a base name.
type Pos struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// String returns "file:line".
func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Note is something in the source that blocks or slows a split.
type Note struct {
	Pos     Pos    `json:"pos"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// String returns "file:line: message".
func (n Note) String() string { return n.Pos.String() + ": " + n.Message }

// A Kernel is what the analysis knows of one kernel.
type Kernel struct {
	Name   string  `json:"name"`
	Pos    Pos     `json:"pos"`
	Params []Param `json:"params"`
	// RequiredLocal is the reqd_work_group_size attribute, or zeros.
	RequiredLocal [3]int64 `json:"required_local"`
	// SeesGroups says that the kernel can observe its local size, so that all
	// devices must use the same one and slices are whole work-groups.
	SeesGroups bool `json:"sees_groups,omitempty"`
	// AnyGroup says that it sees its groups, but that in a range of one dimension its
	// results stay the same if neighbouring groups are joined into larger ones.
	AnyGroup bool `json:"any_group,omitempty"`
	// LocalBytes is the local memory that the kernel itself declares.
	LocalBytes int64 `json:"local_bytes,omitempty"`
	// SubGroupSlots, unless it is zero, is the length of the shortest local array that has an
	// element for each sub-group. A larger work-group needs sub-groups of some least size.
	SubGroupSlots int64 `json:"sub_group_slots,omitempty"`
	// Blockers keep every launch on one device. Without any, the regions of each
	// launch decide.
	Blockers []Note `json:"blockers,omitempty"`
	// NeedsWarp says that the one device should be a GPU, if there is one, whatever
	// the launch. For other kernels region.Race decides that.
	NeedsWarp bool `json:"needs_warp,omitempty"`
	// KeepsState says that the kernel uses program-scope variables, so that all
	// such kernels of the program must always run on the same device.
	KeepsState bool `json:"keeps_state,omitempty"`
	// Native is nil in an artifact of version 1.
	Native *Native `json:"native,omitempty"`

	// Accesses covers everything that the kernel can do to its buffers and images.
	Accesses []Access `json:"-"`
	// Blocks counts the kernel's operations.
	Blocks []Block `json:"-"`
	// Edges says how often the Parts of the native code run.
	Edges []Edge `json:"-"`

	// Steps is in the order of the source. A kernel from a version 1 artifact has none.
	Steps []Step `json:"-"`
	// Locals names the variables in local memory that Steps touch.
	Locals []string `json:"locals,omitempty"`
	// Uniform numbers the unknown values in Steps that are the same for a whole work-group.
	Uniform []int32 `json:"uniform,omitempty"`
}

// ParamKind says how an argument is passed.
type ParamKind string

// The kinds of parameter.
const (
	Value    ParamKind = "value"
	Global   ParamKind = "global"
	Constant ParamKind = "constant"
	Local    ParamKind = "local"
	Image    ParamKind = "image"
	Sampler  ParamKind = "sampler"
	Pipe     ParamKind = "pipe"
	Queue    ParamKind = "queue"
)

// A Param is one of a kernel's own parameters.
type Param struct {
	Name string    `json:"name"`
	Kind ParamKind `json:"kind"`
	// Type is the value's type, or what the pointer points to. That of an image
	// is Opaque, with a Name such as "image2d_t".
	Type *Type `json:"type"`
	// ReadOnly says that the parameter is declared const or read_only and that
	// the kernel never writes through it.
	ReadOnly bool `json:"read_only,omitempty"`
	// Whole says that the kernel observes the buffer's address, so that a device
	// must hold all of it and not a window.
	Whole bool `json:"whole,omitempty"`
	// Declared says that a pragma, not the analysis, gave some of its regions.
	Declared bool `json:"declared,omitempty"`
	// CastAlign is the alignment that casts may assume of the buffer's address, if
	// that is more than Type's.
	CastAlign int64 `json:"cast_align,omitempty"`
	// Indexes lists the parameters whose addresses depend on this one's contents.
	Indexes []int `json:"indexes,omitempty"`
}

// IsBuffer reports whether the parameter points to global or constant memory.
func (p *Param) IsBuffer() bool { return p.Kind == Global || p.Kind == Constant }

// TypeKind classifies a Type.
type TypeKind string

// The kinds of type.
const (
	Scalar TypeKind = "scalar"
	Vector TypeKind = "vector"
	Array  TypeKind = "array"
	Struct TypeKind = "struct"
	Union  TypeKind = "union"
	Opaque TypeKind = "opaque" // void, an incomplete struct, an image or another handle
)

// A Type is a type with the layout that devices give it.
type Type struct {
	Kind TypeKind `json:"kind"`
	// Name is OpenCL's for a scalar ("uint") or vector ("float4"), and the user's,
	// if any, for a struct or union. Enums, bools and pointers appear as integers.
	Name   string  `json:"name,omitempty"`
	Size   int64   `json:"size"`
	Align  int64   `json:"align"`
	Elem   *Type   `json:"elem,omitempty"` // of a vector or array
	Len    int64   `json:"len,omitempty"`  // of a vector or array
	Fields []Field `json:"fields,omitempty"`
}

// A Field is a member of a struct or union. Its name may be empty.
type Field struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"`
	Type   *Type  `json:"type"`
}

// AccessKind says what an access does.
type AccessKind string

// The kinds of access.
const (
	Read   AccessKind = "read"
	Write  AccessKind = "write"
	Atomic AccessKind = "atomic"
)

// Combiner is the operator that joins the partial results of an atomic.
type Combiner string

// The combiners. Subtraction, increment and decrement combine by Sum.
const (
	NoCombiner Combiner = "" // the result is used, or the order of the operations matters
	Sum        Combiner = "sum"
	Min        Combiner = "min"
	Max        Combiner = "max"
	And        Combiner = "and"
	Or         Combiner = "or"
	Xor        Combiner = "xor"
)

// An Access is one read or write that each work-item may do, in a loop or under a
// condition. An image counts as its pixels, packed row after row.
type Access struct {
	Param int        `json:"param"`
	Kind  AccessKind `json:"kind"`
	Pos   Pos        `json:"pos"`

	sym.Formulas `json:"-"`

	// Partial says that some or all of the bytes may be left untouched.
	Partial bool `json:"partial,omitempty"`
	// Padded says that the write happens, but may skip bytes such as a struct's padding.
	Padded bool `json:"padded,omitempty"`
	// Covered says that a pragma's region stands for this access, which is only counted.
	Covered bool `json:"covered,omitempty"`
	// Volatile says that the access is through a volatile pointer.
	Volatile bool `json:"volatile,omitempty"`
	// Combiner and Signed describe an Atomic.
	Combiner Combiner `json:"combiner,omitempty"`
	Signed   bool     `json:"signed,omitempty"`
	// Times is how often the kernel has this access, for counting. It is zero for
	// one that only bounds other accesses.
	Times int `json:"times,omitempty"`
}

// A Block counts the operations that run whenever one condition holds.
type Block struct {
	Guard  *sym.Expr
	Counts Counts
}

// An Edge leads into the body of a loop, or the first arm of an if. From guards the
// statement, and To that body.
type Edge struct {
	Origin   Origin
	From, To *sym.Expr
}

// An Origin tells the statements of the source apart. It is 0 for none.
type Origin int

// OriginAt returns the Origin of the statement that starts at a token of the program.
func OriginAt(token int) Origin { return Origin(token + 1) }

// Counts has a number for each Operation.
type Counts [numOperations]float64

// Operation is a kind of thing that a kernel does. Arithmetic is counted by lane.
type Operation int

// The operations. Reads and writes of global memory are counted by Accesses.
const (
	Int32Op Operation = iota // 32 bits or fewer
	Int64Op
	IntDivide
	HalfOp
	FloatOp
	FloatDivide // and square root
	DoubleOp
	DoubleDivide // and square root
	FloatSpecial // exp, sin, pow and the like
	DoubleSpecial
	NativeSpecial // native_ and half_ functions
	VectorOp      // an instruction on several lanes, counted once
	PrivateIndex  // an access to a private array at a computed index
	LocalAccess
	ConstantAccess
	ImageAccess
	Branch
	DivergentBranch // a Branch whose condition differs between work-items
	LoopIteration
	Barrier
	GlobalAtomic
	LocalAtomic

	numOperations
)

var operationNames = [numOperations]string{
	"int32", "int64", "int_divide", "half", "float", "float_divide", "double", "double_divide",
	"float_special", "double_special", "native_special", "vector", "private_index", "local_access",
	"constant_access", "image_access", "branch", "divergent_branch", "loop_iteration", "barrier",
	"global_atomic", "local_atomic",
}

// String returns the operation's name in artifacts and reports.
func (o Operation) String() string { return operationNames[o] }
