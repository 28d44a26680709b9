package syntax

// A Span is the half-open range tokens[Start:End] of the stream given to [Parse].
type Span struct{ Start, End int }

// Range returns s. Nodes embed a Span and so gain this method.
func (s Span) Range() Span { return s }

// Limits on the shape of a program. They bound the stack and time of every
// pass over the tree.
const (
	// MaxNesting bounds how deeply brackets, blocks, statements, prefix
	// operators, declarators and types may nest. Clang allows 256 brackets.
	MaxNesting = 1024

	// MaxDepth bounds the height of the tree, which also grows along chains
	// such as a+b+c, a?b:c?d:e and else-if.
	MaxDepth = 50_000

	// MaxAttributes bounds the attributes in one place of a declaration.
	MaxAttributes = 64
)
