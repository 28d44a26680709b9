package types

// A Node is an expression or statement.
type Node interface {
	// Range returns the node's tokens. An implicit node has those of its
	// operand. Parentheses around an expression are not part of it.
	Range() Span
}

// An Expr is a typed expression.
//
// An lvalue (see [IsLvalue]) names an object and reads nothing. It appears only
// as the X of Load, AddrOf, Member, Swizzle, Lane and IncDec, as the LHS of an
// assignment, and as an Asm output. Every other operand is a value.
//
// A condition is a scalar or pointer of any type, compared with zero.
type Expr interface {
	Node
	Type() *Type
}

type expr struct {
	Span
	typ *Type
}

func (e *expr) Type() *Type { return e.typ }

// Op is an operator.
type Op uint8

// The operators.
const (
	Add Op = iota + 1
	Sub
	Mul
	Div
	Rem
	And
	Or
	Xor
	Shl
	Shr
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	LogAnd
	LogOr
	Neg    // -x
	BitNot // ~x
	Not    // !x
)

func (o Op) String() string {
	return [...]string{"?", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>",
		"==", "!=", "<", "<=", ">", ">=", "&&", "||", "-", "~", "!"}[o]
}

// IsComparison reports whether o is one of == != < <= > >=.
func (o Op) IsComparison() bool { return o >= Eq && o <= Ge }

// Lvalues.
type (
	// A VarRef names a variable.
	VarRef struct {
		expr
		Var *Var
	}

	// A Deref is *Ptr. a[i] is Deref{PtrAdd{a, i}} and p->m is Member{Deref{p}}.
	Deref struct {
		expr
		Ptr Expr
	}

	// A Member is X.Field, an lvalue if X is one. A name inside an anonymous
	// member gives one Member per level.
	Member struct {
		expr
		X      Expr
		Field  *Field
		Offset int64 // in bytes, from the start of X
	}

	// A Swizzle selects lanes of the vector X, and is an lvalue if X is one.
	// One lane gives a scalar. X is never itself a Swizzle. The hi and odd
	// halves of a 3-vector include its padding, lane 3.
	Swizzle struct {
		expr
		X     Expr
		Lanes []int
	}

	// A Lane is X[Index] for a vector X and an index that is not constant. It
	// is an lvalue if X is one.
	Lane struct {
		expr
		X, Index Expr
	}

	// A CompoundLit is (T){...}: it initialises the unnamed Var and names it.
	// An array inside a value, as in f().a[i], is put in one too.
	CompoundLit struct {
		expr
		Var *Var
	}

	// A StringLit is an array of constant char.
	StringLit struct {
		expr
		Value string // without the final NUL
	}
)

// Values.
type (
	// An IntConst is a folded integer constant expression, or the value of a
	// const integer variable initialised with one. Value is as [Type.Wrap] leaves it.
	IntConst struct {
		expr
		Value int64
	}

	// A FloatConst is a floating constant.
	FloatConst struct {
		expr
		Value float64
	}

	// A Load reads the lvalue X.
	Load struct {
		expr
		X Expr
	}

	// An AddrOf is &X or, with Decay, the address of the first element of the array X.
	AddrOf struct {
		expr
		X     Expr
		Decay bool
	}

	// A PtrAdd is the address Ptr + Index*Scale bytes. Index keeps its own
	// integer type, and is widened to 64 bits as that type's sign demands.
	// Scale is the size of the element, negated for p - i.
	PtrAdd struct {
		expr
		Ptr, Index Expr
		Scale      int64
	}

	// A PtrDiff is (X - Y) / Scale, for pointers X and Y.
	PtrDiff struct {
		expr
		X, Y  Expr
		Scale int64
	}

	// A Convert is a cast or implicit conversion of X. One that changes nothing
	// leaves no node.
	Convert struct {
		expr
		X    Expr
		Kind ConvertKind
	}

	// A Unary is Neg, BitNot or Not. For the first two X has the node's type.
	Unary struct {
		expr
		Op Op
		X  Expr
	}

	// A Binary evaluates both operands, which have one type, except that the
	// count of a shift keeps its own (and is taken modulo the width of X's
	// lanes). A comparison, of pointers too, gives the int 0 or 1, and for vectors 0
	// or -1 in each lane. LogAnd and LogOr appear here only for vectors.
	Binary struct {
		expr
		Op   Op
		X, Y Expr
	}

	// A Logical is LogAnd or LogOr of two conditions; Y is evaluated only if needed.
	Logical struct {
		expr
		Op   Op
		X, Y Expr
	}

	// A Cond is Cond ? Then : Else. If Cond is a vector, all three are evaluated
	// and the top bit of each lane selects. Then is nil in "a ?: b", where the
	// value is that of Cond, evaluated once and converted to the node's type.
	Cond struct {
		expr
		Cond, Then, Else Expr
	}

	// A Comma evaluates X, then yields Y.
	Comma struct {
		expr
		X, Y Expr
	}

	// An Assign stores RHS, which has the type of LHS, and yields it.
	Assign struct {
		expr
		LHS, RHS Expr
	}

	// An OpAssign is LHS Op= RHS: the old value is converted to Comp, combined
	// with RHS as in a Binary, converted back, stored and yielded. For a
	// pointer, Comp is its type and it moves by RHS*Scale bytes, as in a
	// PtrAdd: Scale is negative for -=.
	OpAssign struct {
		expr
		Op       Op
		LHS, RHS Expr
		Comp     *Type
		Scale    int64
	}

	// An IncDec is ++ or --. It adds Delta to X: 1 or -1, or for a pointer
	// that many elements in bytes. With Post it yields the old value.
	IncDec struct {
		expr
		X     Expr
		Delta int64
		Post  bool
	}

	// A VectorLit builds a vector from scalars and shorter vectors of its lane
	// type. Lanes that no part covers are zero. (float4)(x) is a Splat instead.
	VectorLit struct {
		expr
		Parts []Init
	}

	// A Call has exactly one of Func, Builtin and Block. Args have been
	// converted to the parameter types, except that a pointer given to a
	// builtin stays in its own address space.
	Call struct {
		expr
		Func           *Func
		Builtin        *Builtin
		Block          Expr
		Args           []Expr
		NameTok        int // the callee's name
		Lparen, Rparen int
		Emulated       bool // some drivers lack Builtin, in the file's version or for these types
	}

	// A StmtExpr is ({ Body; Result; }). Result is nil if the type is void.
	StmtExpr struct {
		expr
		Body   *Block
		Result Expr
	}

	// A BlockLit is ^(Params){ Body }. Its calls, variables and labels are
	// listed in the enclosing function.
	BlockLit struct {
		expr
		Params []*Var
		Body   *Block
	}
)

// ConvertKind says what a Convert does.
type ConvertKind uint8

// The kinds of conversion.
const (
	Numeric  ConvertKind = iota // between arithmetic types other than to bool
	ToBool                      // X != 0, for a scalar or pointer
	Splat                       // X, already of the lane type, fills a vector
	PtrToPtr                    // the same address, with another element type or address space
	PtrToInt
	IntToPtr // the null pointer too
	ToOpaque // an integer becomes a sampler, or 0 a null event or queue
	Bitcast  // the same bytes as another type: __builtin_astype, or a cast to a union
	ToVoid
)

// IsLvalue reports whether e names an object.
func IsLvalue(e Expr) bool {
	switch e := e.(type) {
	case *VarRef, *Deref, *CompoundLit, *StringLit:
		return true
	case *Member:
		return IsLvalue(e.X)
	case *Swizzle:
		return IsLvalue(e.X)
	case *Lane:
		return IsLvalue(e.X)
	}
	return false
}

// A Stmt is a statement.
type Stmt interface {
	Node
	isStmt()
}

type stmt struct{ Span }

func (*stmt) isStmt() {}

// Statements. Labels and cases are markers that stand in a Block before the
// statement they label.
type (
	// A Block is a sequence. The empty statement is an empty Block.
	Block struct {
		stmt
		List []Stmt
	}

	// A Decl brings an Auto variable to life, and runs its initialiser if it has one.
	Decl struct {
		stmt
		Var *Var
	}

	// An ExprStmt evaluates X and drops the value.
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
		Init    *Block
		Cond    Expr
		Post    Expr
		Body    Stmt
		DoWhile bool // Body runs before the first test
	}

	// A Switch jumps to the one of Cases that matches Tag, a promoted integer.
	Switch struct {
		stmt
		Tag   Expr
		Body  *Block
		Cases []*Case // in source order, the default included

		// Irregular is set if some case is not directly in Body.List but inside
		// a nested statement, as in Duff's device.
		Irregular bool
	}

	// A Case marks where its switch goes for the values Lo to Hi, which are
	// equal except in a case range and wrapped to the tag's type.
	Case struct {
		stmt
		Lo, Hi  int64
		Default bool
	}

	// A Label marks the target of Gotos.
	Label struct {
		stmt
		Name  string
		Gotos []*Goto
	}

	// A Goto jumps to Label.
	Goto struct {
		stmt
		Label *Label
	}

	// A Break leaves Target, a *Loop or *Switch.
	Break struct {
		stmt
		Target Stmt
	}

	// A Continue goes on to the Post and Cond of Target.
	Continue struct {
		stmt
		Target *Loop
	}

	// A Return has a nil X if it has no operand. In a void function X is void.
	Return struct {
		stmt
		X Expr
	}

	// An Asm is inline assembly, whose effects are unknown.
	Asm struct {
		stmt
		Outputs, Inputs []Expr
	}
)
