package preprocess

import "github.com/hpart/hpart/compiler/internal/token"

// The limits that bound a run's time and memory. docs/language.md states them.
const (
	maxSourceBytes   = 32 << 20 // over all files, counting each inclusion
	maxIncludeDepth  = 200
	maxIncludes      = 50_000
	maxNesting       = 1000 // of conditionals, of macro calls in arguments, of operators in #if
	maxParameters    = 4096
	maxConditionSize = 50_000 // operands of one #if
	maxOutputTokens  = 4_000_000
	maxOutputBytes   = 64 << 20
	maxSteps         = 24_000_000
	maxLineTokens    = 2_000_000 // in one directive, macro call or replacement
)

// A step is one token read or copied. Other work counts as the number of steps
// that take about as much time or memory.
const (
	costExpansion  = 4
	costSymbol     = 16
	costDefinition = 32
	costOperator   = 48
	costDiagnostic = 64
	costLookup     = 400 // of a path in the file system
)

// budget is what a run has used so far.
type budget struct {
	steps, loadedBytes, sourceBytes, outputBytes, includes int
}

func (p *preprocessor) spend(pos token.Pos, steps int) {
	p.budget.steps += steps
	if p.budget.steps > maxSteps {
		p.outOfSteps(pos)
	}
}

func (p *preprocessor) outOfSteps(pos token.Pos) {
	p.fatalf(pos, "preprocessing and macro expansion exceed the limit of %d steps", maxSteps)
}

// checkLength refuses a token list that has grown too long.
func (p *preprocessor) checkLength(pos token.Pos, n int) {
	if n > maxLineTokens {
		p.fatalf(pos, "one directive or macro expansion exceeds the limit of %d tokens", maxLineTokens)
	}
}
