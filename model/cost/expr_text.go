package cost

// exprVersion is the version of the text form. A text may open with it.
const exprVersion = 1

// ParseExpr reads an expression. Errors, also those of evaluating it, name the file and line.
//
//	sequence   = concurrent { (";" | new line) concurrent }
//	concurrent = term { "||" term }
//	term       = "(" sequence ")" | "repeat" COUNT term | "copies" COUNT term
//	           | NAMES "->" NAMES SIZE | "wait" TIME
//	           | "compute" NAMES (TIME | OPERATIONS [SIZE])
func ParseExpr(file string, text []byte) (Expr, error) {
	s := newScanner(file, text)
	if s.atKeyword("hpart") {
		s.header("expression", exprVersion)
	}
	if s.token() == "" {
		s.unexpected(aTerm)
	}
	e := s.sequence(0)
	if s.token() != "" {
		s.fail(s.here(), "this bracket closes nothing")
	}
	if s.err != nil {
		return Expr{}, s.err
	}
	return e, nil
}

// LoadExpr reads an expression from a file.
func LoadExpr(path string) (Expr, error) {
	text, err := readFile(path, "expression")
	if err != nil {
		return Expr{}, err
	}
	return ParseExpr(path, text)
}

const aTerm = `a term such as "host -> gpu0 4MiB", or compute, wait, repeat or copies`

// atKeyword reports whether a word comes next, other than as the name of a sender.
func (s *scanner) atKeyword(word string) bool {
	if s.token() != word {
		return false
	}
	ahead := *s
	ahead.next()
	return ahead.token() != "->"
}

// sequence reads up to a closing bracket or the end.
func (s *scanner) sequence(depth int) Expr {
	var steps []Expr
	for s.token() != "" && s.token() != ")" {
		if s.accept(";") {
			continue
		}
		terms := []Expr{s.term(depth)}
		for s.accept("||") {
			terms = append(terms, s.term(depth))
		}
		steps = append(steps, Par(terms...))
		if !s.lineEnded() && s.token() != ";" && s.token() != ")" {
			s.unexpected(`"||", ";" or a new line`)
		}
	}
	return Seq(steps...)
}

func (s *scanner) term(depth int) (e Expr) {
	at := s.here()
	s.reserve(1)
	switch {
	case depth > maxDepth:
		s.fail(at, "the expression is nested more than %d deep", maxDepth)
	case s.accept("("):
		e = s.sequence(depth + 1)
		if !s.accept(")") {
			s.fail(at, "this bracket is never closed")
		}
		if e.op != opSeq && e.op != opPar {
			return e
		}
	case s.atKeyword("repeat"), s.atKeyword("copies"):
		keyword := s.next()
		e.op = opRepeat
		if keyword == "copies" {
			e.op = opCopies
		}
		e.count = s.count()
		e.terms = []Expr{s.term(depth + 1)}
	case s.atKeyword("wait"):
		s.next()
		seconds, _ := s.amount(duration)
		e = Wait(seconds)
	case s.atKeyword("compute"):
		e = s.computation()
	case isName(s.token()) || rangePattern.MatchString(s.token()):
		e = s.transmission()
	default:
		s.unexpected(aTerm)
	}
	e.at = at
	return e
}

func (s *scanner) computation() Expr {
	at := s.here()
	s.next()
	devices := s.operandNames()
	amount, kind := s.amount(duration, work)
	e := Compute("", amount)
	if kind == work {
		e = Work("", amount, 0)
		if s.atNumber() && !s.lineEnded() {
			e.bytes, _ = s.amount(size)
		}
	}
	terms := make([]Expr, len(devices))
	for i, device := range devices {
		e.from = device
		e.at = at
		terms[i] = e
	}
	return Par(terms...)
}

func (s *scanner) transmission() Expr {
	at := s.here()
	senders := s.names()
	if !s.accept("->") {
		s.missing(`"->" after the sender's name`)
	}
	receivers := s.operandNames()
	bytes, _ := s.amount(size)
	var terms []Expr
	s.pair(at, senders, receivers, func(from, to string) {
		e := Send(from, to, bytes)
		e.at = at
		terms = append(terms, e)
	})
	return Par(terms...)
}
