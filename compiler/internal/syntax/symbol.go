package syntax

import (
	"strings"

	"github.com/hpart/hpart/compiler/internal/token"
)

// A Sym is what a token means to the grammar. Alternative spellings of a
// keyword, such as global and __global, share one.
type Sym uint8

// The symbols that appear in the tree are exported.
const (
	None Sym = iota
	eof
	ident
	number
	character
	str
	pragma

	lparen
	rparen
	lbrack
	rbrack
	lbrace
	rbrace
	semi
	colon
	question
	dot
	arrow
	ellipsis

	Comma
	Plus
	Minus
	Star
	Slash
	Percent
	Amp
	Bar
	Caret
	Shl
	Shr
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	AndAnd
	OrOr
	Tilde
	Bang
	Inc
	Dec
	Assign
	opAssign // += and the like

	Break
	Continue
	kwIf
	kwElse
	kwFor
	kwWhile
	kwDo
	kwSwitch
	kwCase
	kwDefault
	kwGoto
	kwReturn
	kwAsm
	kwLabel
	kwStaticAssert
	kwExtension

	Sizeof
	Alignof
	VecStep
	AsType
	ConvertVector
	kwGeneric
	kwOffsetof
	kwTypesCompatible

	// From here on, each symbol can begin a declaration.
	Typedef
	Extern
	Static
	Auto // register too
	kwInline
	kwKernel
	kwKernelExec
	kwIgnored // _Noreturn, nullability and the like
	kwAttribute
	kwAlignas

	Void
	Bool
	Char
	Int
	Int128
	Half
	Float
	Double
	AutoType
	kwShort
	kwLong
	kwSigned
	kwUnsigned
	kwStruct
	kwUnion
	kwEnum
	kwTypeof

	// The qualifiers, in the order of the bits of Quals.
	kwConst
	kwVolatile
	kwRestrict
	kwAtomic
	kwPipe
	kwPrivate
	kwGlobal
	kwConstant
	kwLocal
	kwGenericSpace
	kwReadOnly
	kwWriteOnly
	kwReadWrite
)

// Quals is a set of qualifiers.
type Quals uint16

// The qualifiers.
const (
	Const Quals = 1 << iota
	Volatile
	Restrict
	Atomic
	Pipe
	Private
	Global
	Constant
	Local
	Generic
	ReadOnly
	WriteOnly
	ReadWrite

	Spaces   = Private | Global | Constant | Local | Generic
	Accesses = ReadOnly | WriteOnly | ReadWrite
)

// classify gives every token its symbol.
func classify(tokens []token.Token, version int) []Sym {
	syms := make([]Sym, len(tokens))
	for i := range tokens {
		switch t := &tokens[i]; t.Kind {
		case token.Punct:
			syms[i] = punctuator(t.Text)
		case token.Ident:
			syms[i] = keyword(t.Text)
			if syms[i] == ident && i+1 < len(tokens) {
				syms[i] = softKeyword(t.Text, tokens[i+1].Text, version)
			}
		case token.Number:
			syms[i] = number
		case token.Char:
			syms[i] = character
		case token.String:
			syms[i] = str
		case token.Pragma:
			syms[i] = pragma
		case token.EOF:
			syms[i] = eof
		}
	}
	return syms
}

var oneByte = [256]Sym{
	'(': lparen, ')': rparen, '[': lbrack, ']': rbrack, '{': lbrace, '}': rbrace,
	';': semi, ':': colon, '?': question, '.': dot, ',': Comma, '=': Assign,
	'+': Plus, '-': Minus, '*': Star, '/': Slash, '%': Percent, '&': Amp, '|': Bar,
	'^': Caret, '<': Lt, '>': Gt, '~': Tilde, '!': Bang,
}

func punctuator(text string) Sym {
	if len(text) == 1 {
		return oneByte[text[0]]
	}
	switch text {
	case "->":
		return arrow
	case "...":
		return ellipsis
	case "<<":
		return Shl
	case ">>":
		return Shr
	case "==":
		return Eq
	case "!=":
		return Ne
	case "<=":
		return Le
	case ">=":
		return Ge
	case "&&":
		return AndAnd
	case "||":
		return OrOr
	case "++":
		return Inc
	case "--":
		return Dec
	case "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=":
		return opAssign
	}
	return None
}

// softKeyword recognises the words that are ordinary names in some programs.
func softKeyword(text, next string, version int) Sym {
	switch {
	case text == "typeof" && next == "(":
		return kwTypeof
	case text == "asm" && (next == "(" || keyword(next) == kwVolatile):
		return kwAsm
	case text == "pipe" && version >= 200:
		return kwPipe
	case text == "generic" && version >= 200:
		return kwGenericSpace
	}
	return ident
}

// keyword is a switch, not a map, so that it costs nothing at start-up.
func keyword(text string) Sym {
	switch text {
	case "break":
		return Break
	case "continue":
		return Continue
	case "if":
		return kwIf
	case "else":
		return kwElse
	case "for":
		return kwFor
	case "while":
		return kwWhile
	case "do":
		return kwDo
	case "switch":
		return kwSwitch
	case "case":
		return kwCase
	case "default":
		return kwDefault
	case "goto":
		return kwGoto
	case "return":
		return kwReturn
	case "__asm", "__asm__":
		return kwAsm
	case "__label__":
		return kwLabel
	case "_Static_assert":
		return kwStaticAssert
	case "__extension__":
		return kwExtension
	case "sizeof":
		return Sizeof
	case "_Alignof", "__alignof", "__alignof__":
		return Alignof
	case "vec_step":
		return VecStep
	case "__builtin_astype":
		return AsType
	case "__builtin_convertvector":
		return ConvertVector
	case "_Generic":
		return kwGeneric
	case "__builtin_offsetof":
		return kwOffsetof
	case "__builtin_types_compatible_p":
		return kwTypesCompatible
	case "typedef":
		return Typedef
	case "extern":
		return Extern
	case "static":
		return Static
	case "auto", "register":
		return Auto
	case "inline", "__inline", "__inline__":
		return kwInline
	case "kernel", "__kernel":
		return kwKernel
	case "kernel_exec", "__kernel_exec":
		return kwKernelExec
	case "_Noreturn", "_Nonnull", "_Nullable", "_Null_unspecified", "__cdecl":
		return kwIgnored
	case "__attribute", "__attribute__":
		return kwAttribute
	case "_Alignas":
		return kwAlignas
	case "void":
		return Void
	case "bool", "_Bool":
		return Bool
	case "char":
		return Char
	case "int":
		return Int
	case "__int128":
		return Int128
	case "half", "__fp16", "_Float16":
		return Half
	case "float":
		return Float
	case "double":
		return Double
	case "__auto_type":
		return AutoType
	case "short":
		return kwShort
	case "long":
		return kwLong
	case "signed", "__signed", "__signed__":
		return kwSigned
	case "unsigned":
		return kwUnsigned
	case "struct":
		return kwStruct
	case "union":
		return kwUnion
	case "enum":
		return kwEnum
	case "__typeof", "__typeof__":
		return kwTypeof
	case "const", "__const", "__const__":
		return kwConst
	case "volatile", "__volatile", "__volatile__":
		return kwVolatile
	case "restrict", "__restrict", "__restrict__":
		return kwRestrict
	case "_Atomic":
		return kwAtomic
	case "private", "__private":
		return kwPrivate
	case "global", "__global":
		return kwGlobal
	case "constant", "__constant":
		return kwConstant
	case "local", "__local":
		return kwLocal
	case "__generic":
		return kwGenericSpace
	case "read_only", "__read_only":
		return kwReadOnly
	case "write_only", "__write_only":
		return kwWriteOnly
	case "read_write", "__read_write":
		return kwReadWrite
	}
	return ident
}

// SplitLanes splits a name such as "float4" or "vload16" into its stem and a
// legal vector length. Without one it returns the whole name and 1.
func SplitLanes(name string) (stem string, lanes int) {
	if stem, ok := strings.CutSuffix(name, "16"); ok {
		return stem, 16
	}
	if n := len(name) - 1; n > 0 {
		switch name[n] {
		case '2', '3', '4', '8':
			return name[:n], int(name[n] - '0')
		}
	}
	return name, 1
}

// IsPredeclaredType reports whether OpenCL C predeclares name as a type. A
// program may declare the name again.
func IsPredeclaredType(name string) bool {
	switch stem, _ := SplitLanes(name); stem {
	case "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double":
		return true
	}
	switch name {
	case "size_t", "ptrdiff_t", "intptr_t", "uintptr_t", "sampler_t", "event_t",
		"image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t",
		"image2d_depth_t", "image2d_array_depth_t", "image2d_msaa_t", "image2d_array_msaa_t",
		"image2d_msaa_depth_t", "image2d_array_msaa_depth_t", "image3d_t",
		"queue_t", "clk_event_t", "ndrange_t", "reserve_id_t",
		"cl_mem_fence_flags", "memory_scope", "memory_order", "kernel_enqueue_flags_t", "clk_profiling_info",
		"atomic_int", "atomic_uint", "atomic_long", "atomic_ulong", "atomic_half", "atomic_float",
		"atomic_double", "atomic_flag", "atomic_size_t", "atomic_ptrdiff_t", "atomic_intptr_t", "atomic_uintptr_t":
		return true
	}
	return false
}
