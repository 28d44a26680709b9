package random

// What both generators write with.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A listing is the body of a function that is being written.
type listing struct {
	top, lines []string // top is the declarations that must come first
	depth      int
}

func (l *listing) linef(format string, args ...any) {
	l.lines = append(l.lines, strings.Repeat("  ", l.depth+1)+fmt.Sprintf(format, args...))
}

// definition returns the function's text.
func (l *listing) definition(head string) string {
	return head + " {\n" + strings.Join(slices.Concat(l.top, l.lines), "\n") + "\n}\n"
}

// writeBlock writes head, and body in braces. It then restores scope, which says what statements can name.
func writeBlock[Scope any](l *listing, scope *Scope, head string, body func()) {
	l.linef("%s", strings.TrimSpace(head+" {"))
	outer := *scope
	l.depth++
	body()
	l.depth--
	*scope = outer
	l.linef("}")
}

// A namer counts the names in a program.
type namer struct{ names int }

// fresh returns a name that has not been used.
func (n *namer) fresh(prefix string) string {
	n.names++
	return fmt.Sprint(prefix, n.names)
}

// dice makes the random choices.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// between returns a number from lo to hi, both included.
func (d dice) between(lo, hi int) int { return lo + d.IntN(hi-lo+1) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
