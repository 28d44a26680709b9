package ir

import "github.com/hpart/hpart/compiler/artifact"

// Kind is what a statement does.
type Kind uint8

// The kinds of statement. The Body of a Block or an If ends in a Jump, or never ends.
const (
	// Block runs Body until a Jump to it, whose Args become its Results.
	Block Kind = iota
	// Loop repeats Body until it jumps out. Its Results are Args at first, then Next.
	Loop
	// If runs Body where Args[0] holds.
	If
	// Jump leaves the Block Target.
	Jump
	// Load reads Results from the address Args[0].
	Load
	// Store writes Args[1:] at the address Args[0].
	Store
	// Atomic applies Name, with the operands Args[1:], to the address Args[0], and gives the old value.
	Atomic
	// Call gives the C library's function Name of Args.
	Call
	// Print prints Args by the C format Name.
	Print
	// ReadImage gives four channels of Args: an image, a sampler, and coordinates as in image.h.
	ReadImage
	// WriteImage writes to Args: an image, three coordinates and four channels.
	WriteImage
	// QueryImage gives the member Name of the image Args[0].
	QueryImage
	// BadRead and BadWrite report an access outside the array Name.
	BadRead
	BadWrite
	Barrier
	Fence
)

func (k Kind) String() string {
	return [...]string{"block", "loop", "if", "jump", "load", "store", "atomic", "call", "print", "read_image",
		"write_image", "query_image", "bad_read", "bad_write", "barrier", "fence"}[k]
}

// A Stmt is a statement.
type Stmt struct {
	Kind Kind
	// Seq numbers statements from 1, in the order of the source.
	Seq     int
	Pos     artifact.Pos
	Args    []*Value
	Results []*Value
	Name    string

	Parent *Stmt
	Body   []*Stmt
	Next   []*Value
	Target *Stmt
	Jumps  []*Stmt // to this Block

	Access *Access
	// Rare is set on an If that is worth a test for active lanes, however short its Body.
	Rare bool
	// Source ties a Loop or an If to the source's, for predictions.
	Source Source
}

// A Source is the statement of the user's that a Loop or an If comes from.
type Source struct {
	Origin artifact.Origin
	// Steps is how many of its iterations one trip of a Loop makes, if that is more than one.
	Steps int
	// Else says that the Body of an If is its second arm.
	Else bool
}

// An Access describes the memory of a Load, Store or Atomic.
type Access struct {
	// Size is the bytes of one element. Those of 1 or 2 are read without a sign.
	Size int64
	// Count elements follow each other; it is 1 until neighbours are joined. Used has bit
	// k set if the kernel names element k, and Places has the line that does.
	Count  int64
	Used   uint64
	Places []artifact.Pos

	Volatile bool
	// Public is set on an Atomic that the host or another device may watch while the kernel runs.
	Public bool
	// Speculative is set on a Load that the kernel may not have wanted. It reports nothing outside its memory.
	Speculative bool
	// Apart says that it runs only where no two buffers overlap.
	Apart bool
	// Objects lists what the address may point into.
	Objects []*Object
}

// Bytes returns the length of an access.
func (a *Access) Bytes() int64 { return a.Size * a.Count }

// HasEffect reports whether a statement matters even if nothing uses its results.
func (s *Stmt) HasEffect() bool {
	switch s.Kind {
	case Store, Atomic, Print, WriteImage, BadRead, BadWrite, Barrier, Fence:
		return true
	}
	return s.Kind == Load && s.Access.Volatile
}

// OnlyChecks reports whether s is a Load that has left its result to a speculative one.
func (s *Stmt) OnlyChecks() bool { return s.Kind == Load && len(s.Results) == 0 }

// Coordinates returns those among the Args of a ReadImage or a WriteImage, and nil for another statement.
func (s *Stmt) Coordinates() []*Value {
	switch s.Kind {
	case ReadImage:
		return s.Args[2:]
	case WriteImage:
		return s.Args[1:4]
	}
	return nil
}

// Inside reports whether s is outer or lies in it.
func (s *Stmt) Inside(outer *Stmt) bool {
	for s != nil && s != outer {
		s = s.Parent
	}
	return s != nil
}

// Loop returns the innermost loop that s is or lies in, or nil.
func (s *Stmt) Loop() *Stmt {
	for s != nil && s.Kind != Loop {
		s = s.Parent
	}
	return s
}

// Walk calls visit for s and then for each statement in it, in order.
func (s *Stmt) Walk(visit func(*Stmt)) {
	visit(s)
	for _, inner := range s.Body {
		inner.Walk(visit)
	}
}

// Contains reports whether s, or a statement in it, is of the given kind.
func (s *Stmt) Contains(kind Kind) bool {
	if s.Kind == kind {
		return true
	}
	for _, inner := range s.Body {
		if inner.Contains(kind) {
			return true
		}
	}
	return false
}

// Exits returns the jumps in s that lead out of it.
func (s *Stmt) Exits() (jumps []*Stmt) {
	s.Walk(func(inner *Stmt) {
		if inner.Kind == Jump && !inner.Target.Inside(s) {
			jumps = append(jumps, inner)
		}
	})
	return jumps
}

// Inputs returns the values from which a result of a Block or Loop comes.
func (v *Value) Inputs() []*Value {
	if v.Def.Kind == Loop {
		return []*Value{v.Def.Args[v.Aux], v.Def.Next[v.Aux]}
	}
	inputs := make([]*Value, len(v.Def.Jumps))
	for i, jump := range v.Def.Jumps {
		inputs[i] = jump.Args[v.Aux]
	}
	return inputs
}

// IsPhi reports whether v is the result of a Block or Loop.
func (v *Value) IsPhi() bool { return v.Op == Result && v.Def.Kind <= Loop }

// A Func is a kernel.
type Func struct {
	Builder
	Name   string
	Params []string // their names
	// Body is a Block, which a work-item leaves when it returns.
	Body    *Stmt
	Objects []*Object
	// FrameSize is where a work-item's Private objects end.
	FrameSize int64
}
