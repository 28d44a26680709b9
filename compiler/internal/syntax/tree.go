package syntax

import "github.com/hpart/hpart/compiler/internal/token"

// A File is a parsed translation unit. In its nodes, an int named after a
// token is an index into Tokens, or -1 if that token is absent.
type File struct {
	Tokens  []token.Token
	Decls   []Stmt // each a *Decl or *StaticAssert
	Pragmas []int  // the pragmas whose first word is "hpart"
}

// An Expr is an expression.
type Expr interface {
	Range() Span
	isExpr()
}

// A Stmt is a statement or declaration.
type Stmt interface {
	Range() Span
	isStmt()
}

type expr struct{ Span }

func (*expr) isExpr() {}

type stmt struct{ Span }

func (*stmt) isStmt() {}

// Expressions. Parentheses leave no node, except as an Operands.
type (
	// A Name is an identifier.
	Name struct{ expr }

	// A Literal is a number, a character constant, or adjacent strings.
	Literal struct{ expr }

	// An Operands is the parenthesised list directly after a cast. Only the
	// type tells whether (T)(a, b).x is a vector literal or holds a comma operator.
	Operands struct {
		expr
		List []Expr
	}

	// A Prefix is a prefix operator and its operand.
	Prefix struct {
		expr
		Op Sym
		X  Expr
	}

	// A Postfix is X++ or X--.
	Postfix struct {
		expr
		Op Sym
		X  Expr
	}

	// A Binary is X Op Y, or with Compound X Op= Y.
	Binary struct {
		expr
		Op       Sym
		Compound bool
		OpTok    int
		X, Y     Expr
	}

	// A Conditional is Cond ? Then : Else. Then may be nil.
	Conditional struct {
		expr
		Question         int
		Cond, Then, Else Expr
	}

	// An Index is X[Index].
	Index struct {
		expr
		X, Index Expr
	}

	// A Selector is X.Name or X->Name.
	Selector struct {
		expr
		X     Expr
		Arrow bool
		Name  int
	}

	// A Call is Func(Args).
	Call struct {
		expr
		Func   Expr
		Lparen int
		Args   []Expr
	}

	// A Cast is (Type)X. If X is an *InitList, it is a compound literal.
	Cast struct {
		expr
		Type *TypeName
		X    Expr
	}

	// A TypeOp is Sizeof, Alignof or VecStep of one of Type and X, or AsType or
	// ConvertVector of both.
	TypeOp struct {
		expr
		Op   Sym
		Type *TypeName
		X    Expr
	}

	// An Offsetof is __builtin_offsetof(Type, Path).
	Offsetof struct {
		expr
		Type *TypeName
		Path []Designator
	}

	// A TypesCompatible is __builtin_types_compatible_p(A, B).
	TypesCompatible struct {
		expr
		A, B *TypeName
	}

	// A Selection is _Generic(X, Types[0]: Values[0], ...). The default has a nil type.
	Selection struct {
		expr
		X      Expr
		Types  []*TypeName
		Values []Expr
	}

	// A StmtExpr is ({ ... }).
	StmtExpr struct {
		expr
		Body *Block
	}

	// A BlockLit is ^Result(Params){ ... }. Result and Params may be nil.
	BlockLit struct {
		expr
		Result *TypeName
		Params *Params
		Body   *Block
	}

	// An InitList is a braced initialiser.
	InitList struct {
		expr
		Items []InitItem
	}
)

// An InitItem is one entry of an InitList.
type InitItem struct {
	Path  []Designator
	Value Expr
}

// A Designator is .Tok if Index is nil, and otherwise [Index] or [Index ... Last].
type Designator struct {
	Tok         int
	Index, Last Expr
}

// Statements. Labels and cases are markers in a Block, before what they label.
type (
	// A Block is a compound statement, the empty statement, or a labelled
	// statement together with its labels.
	Block struct {
		stmt
		List []Stmt
	}

	// An ExprStmt is X;.
	ExprStmt struct {
		stmt
		X Expr
	}

	// An If has a nil Else if there is none.
	If struct {
		stmt
		Cond       Expr
		Then, Else Stmt
	}

	// A Loop is a for, while or do loop. Init, Cond and Post may be nil.
	Loop struct {
		stmt
		Init       Stmt
		Cond, Post Expr
		Body       Stmt
		DoWhile    bool
	}

	// A Switch is switch (Tag) Body.
	Switch struct {
		stmt
		Tag  Expr
		Body Stmt
	}

	// A Case is case Lo:, case Lo ... Hi:, or with neither default:.
	Case struct {
		stmt
		Lo, Hi Expr
	}

	// A Label is a name and a colon.
	Label struct{ stmt }

	// A LocalLabels is __label__ Names;.
	LocalLabels struct {
		stmt
		Names []int
	}

	// A Goto is goto Name;.
	Goto struct {
		stmt
		Name int
	}

	// A Branch is Break or Continue.
	Branch struct {
		stmt
		Op Sym
	}

	// A Return has a nil X if it has no operand.
	Return struct {
		stmt
		X Expr
	}

	// An Asm is inline assembly.
	Asm struct {
		stmt
		Outputs, Inputs []Expr
	}

	// A StaticAssert is _Static_assert(Cond, Message). Message may be nil.
	StaticAssert struct {
		stmt
		Cond, Message Expr
	}

	// A Decl is a declaration. With a Body it defines its one declarator, a function.
	Decl struct {
		stmt
		Specs       Specs
		Declarators []Declarator
		Body        *Block
	}
)

// Specs are the specifiers that begin a declaration. At most one of Base,
// Name, Record, Enum, TypeOf and TypeOfExpr gives the type; with none it is int.
type Specs struct {
	Span
	Storage        Sym // Typedef, Extern, Static, Auto or None
	Inline, Kernel bool
	Quals          Quals
	Attrs          []Attr

	Base                    Sym // Void to AutoType, or None
	Short, Signed, Unsigned bool
	Longs                   uint8
	Name                    int // a typedef name
	Record                  *Record
	Enum                    *Enum
	TypeOf                  *TypeName
	TypeOfExpr              Expr
}

// An Attr is an attribute, named without surrounding underscores. Only those
// that affect types or launches have their Args parsed. _Alignas is "aligned".
type Attr struct {
	Tok  int
	Name string
	Args []Expr
}

// A Record is a struct or union specifier.
type Record struct {
	Span
	Union   bool
	Tag     int
	HasBody bool
	Members []Stmt // each a *Decl or *StaticAssert
	Attrs   []Attr
	Pack    int64 // the #pragma pack in force, or 0
}

// An Enum is an enum specifier.
type Enum struct {
	Span
	Tag        int
	Underlying *TypeName // of enum E : T; usually nil
	Values     []Enumerator
	Attrs      []Attr
}

// An Enumerator has a nil Value if none is written.
type Enumerator struct {
	Name  int
	Value Expr
}

// A Declarator names one thing and derives its type from the specifiers'.
type Declarator struct {
	Span
	Name  int
	Steps []Step // in the order they apply: "*a[2]" is a pointer step, then an array step
	Attrs []Attr
	Init  Expr
}

// StepKind is a way to derive one type from another.
type StepKind uint8

// The kinds of step.
const (
	PointerTo StepKind = iota
	BlockOf
	ArrayOf
	FuncOf
)

// A Step is one *, ^, [] or () of a declarator.
type Step struct {
	Kind   StepKind
	Quals  Quals
	Tok    int
	Len    Expr // of an array; may be nil
	Params *Params
}

// Params is a parameter list with its parentheses. (void) has an empty List.
type Params struct {
	Span
	List     []*TypeName
	Variadic bool
}

// A TypeName is a type as written in a cast, or a parameter.
type TypeName struct {
	Span
	Specs      Specs
	Declarator Declarator
}
