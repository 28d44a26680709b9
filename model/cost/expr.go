package cost

import (
	"fmt"
	"slices"
	"strings"
)

// An Expr is transmissions and computation, in sequence and concurrently. The zero
// Expr does nothing.
type Expr struct {
	op op
	// from is also the device that computes.
	from, to                   string
	bytes, operations, seconds float64
	count                      int64
	terms                      []Expr
	at                         position
}

type op uint8

const (
	opSeq op = iota
	opPar
	opRepeat
	opCopies
	opSend
	opCompute
	opWork
	opWait
)

// Send is a transmission between two nodes or devices. One of no bytes still has its overhead.
func Send(from, to string, bytes float64) Expr {
	return Expr{op: opSend, from: from, to: to, bytes: bytes}
}

// Compute keeps a device busy for a time, or for longer if it does other work meanwhile.
func Compute(device string, seconds float64) Expr {
	return Expr{op: opCompute, from: device, seconds: seconds}
}

// Work is Compute for the time that the platform gives: see Place.Seconds.
func Work(device string, operations, bytes float64) Expr {
	return Expr{op: opWork, from: device, operations: operations, bytes: bytes}
}

// Wait lets time pass.
func Wait(seconds float64) Expr { return Expr{op: opWait, seconds: seconds} }

// Seq starts each term when the one before it has ended.
func Seq(terms ...Expr) Expr { return join(opSeq, terms) }

// Par starts all terms at once, and ends with the last.
func Par(terms ...Expr) Expr { return join(opPar, terms) }

// Repeat is e, n times in sequence.
func Repeat(n int64, e Expr) Expr { return Expr{op: opRepeat, count: n, terms: []Expr{e}} }

func join(op op, terms []Expr) Expr {
	terms = slices.DeleteFunc(slices.Clone(terms), Expr.empty)
	switch len(terms) {
	case 0:
		return Expr{}
	case 1:
		return terms[0]
	}
	return Expr{op: op, terms: terms, at: terms[0].at}
}

func (e Expr) empty() bool { return e.op == opSeq && len(e.terms) == 0 }

// String returns the text that ParseExpr reads.
func (e Expr) String() string {
	var b strings.Builder
	e.print(&b, "")
	return b.String()
}

// lineWidth is the most that terms in brackets may take on one line.
const lineWidth = 100

// print writes e with each term on a line, of which the first is already indented.
func (e *Expr) print(b *strings.Builder, indent string) {
	if e.op != opSeq && e.op != opPar {
		e.printTerm(b, indent)
		return
	}
	for i := range e.terms {
		if i > 0 {
			b.WriteString([]string{opSeq: "\n", opPar: " ||\n"}[e.op] + indent)
		}
		e.terms[i].printTerm(b, indent)
	}
}

func (e *Expr) printTerm(b *strings.Builder, indent string) {
	text, whole := e.oneLine(lineWidth - len(indent))
	if whole {
		b.WriteString(text)
		return
	}
	if e.op == opRepeat || e.op == opCopies {
		b.WriteString(e.head())
		e.terms[0].printTerm(b, indent)
		return
	}
	b.WriteString("(\n" + indent + "    ")
	e.print(b, indent+"    ")
	b.WriteString("\n" + indent + ")")
}

// head returns what stands before the terms of e: all of it, if it has none.
func (e *Expr) head() string {
	switch e.op {
	case opRepeat:
		return fmt.Sprintf("repeat %d ", e.count)
	case opCopies:
		return fmt.Sprintf("copies %d ", e.count)
	case opSend:
		return e.from + " -> " + e.to + " " + size.format(e.bytes)
	case opCompute:
		return "compute " + e.from + " " + duration.format(e.seconds)
	case opWork:
		text := "compute " + e.from + " " + work.format(e.operations)
		if e.bytes > 0 {
			text += " " + size.format(e.bytes)
		}
		return text
	case opWait:
		return "wait " + duration.format(e.seconds)
	}
	return "("
}

// oneLine returns e on one line. It stops soon after width, and then reports false.
func (e *Expr) oneLine(width int) (text string, whole bool) {
	text = e.head()
	for i := range e.terms {
		if i > 0 {
			text += []string{opSeq: "; ", opPar: " || "}[e.op]
		}
		if len(text) > width {
			return text, false
		}
		term, whole := e.terms[i].oneLine(width - len(text))
		text += term
		if !whole {
			return text, false
		}
	}
	if e.op == opSeq || e.op == opPar {
		text += ")"
	}
	return text, len(text) <= width || len(e.terms) == 0
}
