package cost

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hpart/hpart/internal/plaintext"
	"github.com/hpart/hpart/internal/quantity"
)

// An Error is a mistake at some place in a platform file or an expression.
type Error struct {
	File         string
	Line, Column int
	Message      string
	// excerpt is the line, and a caret under it.
	excerpt string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: error: %s\n%s", e.File, e.Line, e.Column, e.Message, e.excerpt)
}

type source struct {
	file, text string
	starts     []int // of the lines
}

// A position is a place in a source. The zero position is nowhere.
type position struct {
	source *source
	offset int
}

func (p position) line() int {
	if p.source == nil {
		return 0
	}
	return sort.SearchInts(p.source.starts, p.offset+1)
}

// wrap says that an error is at the position.
func (p position) wrap(err error) error {
	if p.source == nil {
		return err
	}
	line := p.line()
	before := []rune(p.source.text[p.source.starts[line-1]:p.offset])
	rest, _, _ := strings.Cut(p.source.text[p.offset:], "\n")
	after := []rune(rest)
	column := len(before) + 1
	const shown = 80 // on either side
	before = before[max(0, len(before)-shown):]
	after = after[:min(len(after), shown)]
	printable := func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}
	excerpt := strings.Map(printable, string(before)+string(after)) + "\n" + strings.Repeat(" ", len(before)) + "^"
	return &Error{p.source.file, line, column, err.Error(), excerpt}
}

// maxText bounds a file, and maxItems what its ranges may stand for.
const maxText, maxItems = 16 << 20, 1 << 18

func readFile(path, what string) (text []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer func() { _ = f.Close() }() // only read
		text, err = io.ReadAll(io.LimitReader(f, maxText+1))
	}
	var cause *fs.PathError
	if errors.As(err, &cause) {
		return nil, fmt.Errorf("%s: cannot read the %s: %w", path, what, cause.Err)
	}
	return text, err
}

// A scanner reads tokens from a text. After the first error it is at the end.
type scanner struct {
	*source
	// The next token is text[start:end]. The one before it ended at previous.
	previous, start, end int
	// newLine says that the next token is the first on its line.
	newLine bool
	// items counts the names and terms so far, with ranges expanded.
	items int
	err   error
}

func newScanner(file string, data []byte) *scanner {
	if len(data) > maxText {
		return &scanner{source: &source{}, err: fmt.Errorf("%s: the file is larger than %d MiB", file, maxText>>20)}
	}
	decoded, err := plaintext.Decode(data)
	if err != nil {
		return &scanner{source: &source{}, err: fmt.Errorf("%s: %w", file, err)}
	}
	text := plaintext.Untypeset(decoded)
	s := &scanner{source: &source{file: file, text: text, starts: []int{0}}}
	for i, c := range text {
		if c == '\n' {
			s.starts = append(s.starts, i+1)
		}
	}
	s.next()
	return s
}

// token returns the next token, or "" at the end.
func (s *scanner) token() string { return s.text[s.start:s.end] }

func (s *scanner) here() position { return position{s.source, s.start} }

// next consumes a token, and returns it.
func (s *scanner) next() string {
	token := s.token()
	s.previous = s.end
	s.start = s.end
	s.newLine = false
	for comment := false; s.start < len(s.text); {
		r, width := utf8.DecodeRuneInString(s.text[s.start:])
		comment = r == '#' || comment && r != '\n'
		if !comment && !unicode.IsSpace(r) {
			break
		}
		s.start += width
		s.newLine = s.newLine || r == '\n'
	}
	s.end = s.start + tokenLength(s.text[s.start:])
	return token
}

// tokenLength finds the end of an operator, or of a word: a name, a keyword, a
// number with its unit, or something misspelt.
func tokenLength(text string) int {
	for i, r := range text {
		length := 0
		if strings.HasPrefix(text[i:], "->") || strings.HasPrefix(text[i:], "||") {
			length = 2
		} else if strings.ContainsRune("();=|#", r) || unicode.IsSpace(r) {
			length = 1
		}
		if length > 0 {
			return cmp.Or(i, length)
		}
	}
	return len(text)
}

func (s *scanner) accept(token string) bool {
	if s.token() != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) fail(at position, format string, args ...any) {
	if s.err == nil {
		s.err = at.wrap(fmt.Errorf(format, args...))
	}
	s.start, s.end = len(s.text), len(s.text)
}

// lineEnded reports whether nothing more stands on the line of the last token.
func (s *scanner) lineEnded() bool { return s.newLine || s.token() == "" }

// unexpected fails at the next token.
func (s *scanner) unexpected(wanted string) {
	if s.token() == "" {
		s.fail(position{s.source, s.previous}, "expected %s, but the text ends", wanted)
	} else {
		s.fail(s.here(), "expected %s, not %.40q", wanted, s.token())
	}
}

// missing fails for an operand, which has to be on the line of the last token.
func (s *scanner) missing(wanted string) {
	if s.lineEnded() {
		s.fail(position{s.source, s.previous}, "expected %s, but the line ends", wanted)
	} else {
		s.unexpected(wanted)
	}
}

// header reads "hpart WHAT VERSION".
func (s *scanner) header(what string, version int64) {
	if !s.accept("hpart") || !s.accept(what) {
		s.unexpected(fmt.Sprintf(`the first line to be "hpart %s %d"`, what, version))
	}
	at := s.here()
	found := s.count()
	if found != version {
		s.fail(at, "the %s has format version %d, but this hpart reads version %d", what, found, version)
	}
}

var rangePattern = regexp.MustCompile(`^([^\[]*)\[(\d{1,9})\.\.(\d{1,9})\](.*)$`)

func (s *scanner) atNumber() bool {
	digits, _ := quantity.Cut(s.token())
	return digits != ""
}

// count reads a whole number.
func (s *scanner) count() int64 {
	n, err := quantity.BigInt(s.token())
	switch {
	case s.lineEnded() || !s.atNumber() || err != nil:
		s.missingNumber("a whole number")
	case !n.IsInt64() || n.Int64() > 1e15:
		s.fail(s.here(), "a count can be at most 1e15")
	default:
		s.next()
		return n.Int64()
	}
	return 0
}

// missingNumber is like missing, and adds a hint if the token is a number with a comma.
func (s *scanner) missingNumber(wanted string) {
	if strings.Contains(s.token(), ",") && s.atNumber() {
		wanted += ", with a decimal point and no thousands separator"
	}
	s.missing(wanted)
}

// numberAndUnit consumes a number, and a unit that is joined to it or follows it on its line.
// A word that follows is left alone if a number of the measure needs none.
func (s *scanner) numberAndUnit(m *measure) (digits, unit string) {
	digits, unit = quantity.Cut(s.next())
	if unit == "" && !s.lineEnded() && (m.Has(s.token()) || !m.Has("") || isName(s.token())) {
		unit = s.next()
	}
	return digits, unit
}

// amount reads a number with a unit of one of the measures, and says which. Only a size
// may lack a unit: a time here is as likely to be meant in microseconds as in seconds.
func (s *scanner) amount(measures ...*measure) (float64, *measure) {
	var wanted []string
	for _, m := range measures {
		wanted = append(wanted, m.Example)
		ahead := *s
		digits, unit := ahead.numberAndUnit(m)
		x, ok := m.value(digits, unit)
		if s.lineEnded() || !ok {
			continue
		}
		switch {
		case !sound(x):
			s.fail(s.here(), "the number is out of range")
		case unit == "" && quantity.DottedThousands(digits):
			s.fail(s.here(), "%v", quantity.Separators(digits))
		default:
			*s = ahead
			return x, m
		}
		return 0, m
	}
	s.missingNumber(strings.Join(wanted, ", or "))
	return 0, measures[0]
}

// maxName leaves room for a node's full domain name and port.
const maxName = 300

func isName(text string) bool {
	for i, r := range text {
		if !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && r != '_' && r != '.' && r != '-') {
			return false
		}
	}
	return text != "" && len(text) <= maxName
}

// names reads a name, or a range of them such as gpu[0..3]. It returns at least one.
func (s *scanner) names() []string {
	names := []string{s.token()}
	m := rangePattern.FindStringSubmatch(s.token())
	if m != nil && len(m[1])+len(m[4]) < maxName {
		first, _ := strconv.Atoi(m[2]) // the pattern allows only short numbers
		last, _ := strconv.Atoi(m[3])
		if last < first {
			s.fail(s.here(), "the range is empty")
		}
		s.reserve(last - first)
		for i := first; i <= last && s.err == nil; i++ {
			// n[01..12] keeps its zeros.
			names = append(names[:i-first], fmt.Sprintf("%s%0*d%s", m[1], len(m[2]), i, m[4]))
		}
	}
	s.reserve(1)
	if !isName(names[len(names)-1]) {
		s.unexpected("a name such as gpu0, or a range such as gpu[0..3]")
	}
	s.next()
	return names
}

// operandNames reads names that must be on the line of the last token.
func (s *scanner) operandNames() []string {
	if s.lineEnded() {
		s.missing("a name")
	}
	return s.names()
}

// reserve counts n more items, and fails beyond maxItems.
func (s *scanner) reserve(n int) {
	s.items += n
	if s.items > maxItems {
		s.fail(s.here(), "the text stands for more than %d names", maxItems)
	}
}

// pair passes each name of the longer list with its partner in the shorter, which
// deals them out in blocks: a0 gets b0 and b1, and a1 gets b2 and b3.
func (s *scanner) pair(at position, a, b []string, yield func(a, b string)) {
	n := max(len(a), len(b))
	if n%min(len(a), len(b)) != 0 {
		s.fail(at, "ranges of %d and %d names cannot be paired: one count must divide the other", len(a), len(b))
	}
	for i := 0; i < n && s.err == nil; i++ {
		yield(dealt(a, i, n), dealt(b, i, n))
	}
}

// dealt returns the name that gets the i-th of n items, if they are dealt out in equal blocks.
func dealt(names []string, i, n int) string { return names[i/(n/len(names))] }
