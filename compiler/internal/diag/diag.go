// Package diag holds the compiler's errors and warnings as values, and renders
// them in the form that editors read:
//
//	file:line:col: error: message
//	  the source line
//	      ^
package diag

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Severity says whether a diagnostic stops the compilation.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
	Note
)

// String returns "error", "warning" or "note".
func (s Severity) String() string {
	switch s {
	case Warning:
		return "warning"
	case Note:
		return "note"
	}
	return "error"
}

// A Diagnostic is one message about the source.
type Diagnostic struct {
	Severity     Severity
	File         string
	Line, Column int // from 1; 0 when the message is about no line
	Message      string
	SourceLine   string
	Notes        []Diagnostic
	Remedy       string // what to change, if that is known
}

// Rendering keeps this many bytes of a line on each side of the caret, and of a message.
const (
	lineContext = 100
	maxMessage  = 1000
)

// String renders d with its notes and remedy, without a final newline.
func (d Diagnostic) String() string {
	var b strings.Builder
	switch {
	case d.Line > 0:
		fmt.Fprintf(&b, "%s:%d:%d: ", harmless(d.File), d.Line, d.Column)
	case d.File != "":
		fmt.Fprintf(&b, "%s: ", harmless(d.File))
	}
	fmt.Fprintf(&b, "%s: %s", d.Severity, harmless(head(d.Message, maxMessage)))
	if d.SourceLine != "" {
		caret := min(max(d.Column-1, 0), len(d.SourceLine))
		before := harmless(tail(d.SourceLine[:caret], lineContext))
		after := harmless(head(d.SourceLine[caret:], lineContext))
		fmt.Fprintf(&b, "\n%s%s\n%s^", before, after, strings.Map(blank, before))
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&b, "\n%s", note)
	}
	if d.Remedy != "" {
		fmt.Fprintf(&b, "\nhelp: %s", harmless(d.Remedy))
	}
	return b.String()
}

// A List is diagnostics in the order in which they were found.
type List []Diagnostic

// Error renders every diagnostic, without a final newline.
func (l List) Error() string {
	parts := make([]string, len(l))
	for i, d := range l {
		parts[i] = d.String()
	}
	return strings.Join(parts, "\n")
}

// blank keeps tabs, so that the caret lines up whatever their width.
func blank(r rune) rune {
	if r == '\t' {
		return r
	}
	return ' '
}

// harmless replaces what could steer a terminal, or is not UTF-8, with '?'.
func harmless(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || r != utf8.RuneError && unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, s)
}

func head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return s[:n] + "..."
}

func tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return "..." + s[len(s)-n:]
}
