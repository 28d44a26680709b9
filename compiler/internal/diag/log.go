package diag

import (
	"fmt"

	"github.com/hpart/hpart/compiler/internal/token"
)

const (
	maxErrors     = 20
	maxWarnings   = 50
	maxMacroNotes = 4
)

// A Log collects the diagnostics of one compilation. It drops repeats, and
// whatever comes after the first 20 errors or 50 warnings.
type Log struct {
	files            *token.Files
	list             List
	errors, warnings int
}

// NewLog returns an empty log that resolves positions in files.
func NewLog(files *token.Files) *Log { return &Log{files: files} }

// Errorf records an error at pos, which may be zero.
func (l *Log) Errorf(pos token.Pos, format string, args ...any) {
	if !l.Full() {
		l.Add(l.At(Error, pos, format, args...))
	}
}

// Warnf records a warning at pos, which may be zero.
func (l *Log) Warnf(pos token.Pos, format string, args ...any) {
	if l.warnings < maxWarnings {
		l.Add(l.At(Warning, pos, format, args...))
	}
}

// At builds a diagnostic without recording it, so that the caller can attach
// notes or a remedy before Add. It notes the macros that pos came through.
func (l *Log) At(severity Severity, pos token.Pos, format string, args ...any) Diagnostic {
	p := l.files.Position(pos)
	d := located(severity, p, fmt.Sprintf(format, args...))
	if severity == Note {
		return d
	}
	for i, e := range p.Expansions {
		// Of a long chain, the macros at both ends tell the most.
		if i < maxMacroNotes/2 || i >= len(p.Expansions)-maxMacroNotes/2 {
			d.Notes = append(d.Notes, located(Note, l.files.Locate(e.Definition), "expanded from macro '"+e.Macro+"'"))
		}
	}
	return d
}

func located(severity Severity, p token.Position, message string) Diagnostic {
	return Diagnostic{Severity: severity, File: p.File, Line: p.Line, Column: p.Column, Message: message, SourceLine: p.SourceLine}
}

// Add records d.
func (l *Log) Add(d Diagnostic) {
	count, limit := &l.warnings, maxWarnings
	if d.Severity == Error {
		count, limit = &l.errors, maxErrors
	}
	if *count >= limit {
		return
	}
	for _, old := range l.list {
		if old.Line == d.Line && old.Column == d.Column && old.File == d.File && old.Severity == d.Severity && old.Message == d.Message {
			return
		}
	}
	*count++
	l.list = append(l.list, d)
	if d.Severity == Error && l.Full() {
		l.list = append(l.list, Diagnostic{Severity: Note, Message: fmt.Sprintf("stopped after %d errors", maxErrors)})
	}
}

// HasErrors reports whether an error was recorded.
func (l *Log) HasErrors() bool { return l.errors > 0 }

// Full reports whether further errors would be dropped: a pass may as well stop.
func (l *Log) Full() bool { return l.errors >= maxErrors }

// List returns what was recorded.
func (l *Log) List() List { return l.list }
