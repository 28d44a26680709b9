package workload

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/quantity"
)

// checkAmbiguity refuses what has a meaning, but probably not the one that was meant:
// 65,536 as two numbers, and n // 4 as n with a comment.
func (w *Workload) checkAmbiguity() error {
	if err := w.checkComments(); err != nil {
		return err
	}
	if err := checkSizes(w.sizes); err != nil {
		return fmt.Errorf("sizes: %w", err)
	}
	counts := []setting{{"sizes", w.sizes}, {"global", w.global}, {"local", w.local}}
	for i, s := range slices.Concat(counts, w.lets, w.args) {
		if err := checkNumbers(s.value, i < len(counts)); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// wordSetting starts a line whose value is no formula.
var wordSetting = regexp.MustCompile(`(?i)^\s*(?:version|family|bound|source|kernel|options)\s*[=:]`)

func (w *Workload) checkComments() error {
	// Any values will do that tell the names apart.
	names := scope{"n": 4096, "N": 4096}
	for i, let := range w.lets {
		names[let.name] = 8192 + i
	}
	inSection := false
	for _, l := range readLines(w.Text) {
		inSection = inSection || l.isSection()
		if l.isSection() || !inSection && wordSetting.MatchString(l.code) {
			continue
		}
		if err := l.checkComment(names); err != nil {
			return fmt.Errorf("line %d: %w", l.number, err)
		}
	}
	return nil
}

// checkComment refuses a comment that reads as more of the line's formula.
func (l line) checkComment(names scope) error {
	code := strings.TrimSpace(l.code[strings.IndexAny(l.code, "=:")+1:])
	comment := strings.TrimSpace(commentMark.Split(l.comment, 2)[0])
	divides := strings.HasSuffix(l.mark, "//") && !strings.HasSuffix(code, ",")
	separates := l.mark == ";" && strings.HasSuffix(l.code, code)
	if !divides && !separates || code == "" || comment == "" {
		return nil
	}
	// Inside brackets, the comment would close them.
	if strings.Count(code, "(") > strings.Count(code, ")") {
		comment = code + " / " + comment
	}
	rest, err := parse(comment, false)
	if err != nil {
		return nil
	}
	value, err := rest(names)
	before, _ := names.list(code) // an error here is the line's own
	switch {
	case errors.Is(err, errUnknownName):
		return nil
	case separates:
		return errors.New("; starts a comment: separate values by commas, or put a space before the comment")
	case len(before) > 0 && fmt.Sprint(flatten(value)) == fmt.Sprint(before[len(before)-1:]):
		return nil // 4096 // 64 * 64
	}
	return errors.New("// starts a comment, and does not divide: write floor(a / b), or start the comment with #")
}

// run is numbers with a bare comma or one space between them. It does not start at a
// bare comma, as in uniform(n,1,100).
var run = regexp.MustCompile(`(^|[^\w.,^]|,\s)(\d+(?:[, ]\d+)+)($|[^\w.^])`)

// checkNumbers refuses thousands separators, and sizes in bytes where elements are counted.
func checkNumbers(formulas string, areCounts bool) error {
	if quantity.Padded(formulas) {
		return quantity.Separators(formulas)
	}
	for _, at := range run.FindAllStringSubmatchIndex(formulas, -1) {
		before := strings.TrimSpace(formulas[:at[4]])
		numbers := formulas[at[4]:at[5]]
		inCall := callStart.MatchString(before)
		switch {
		case inCall && strings.HasSuffix(before, "(") && quantity.MaybeGrouped(numbers),
			inCall && quantity.SurelyGrouped(numbers),
			!inCall && strings.Contains(formulas, ", ") && quantity.Grouped(numbers): // 10,500, 20,500
			return quantity.Separators(numbers)
		}
	}
	tokens, _ := scan(formulas) // evaluating them reports that
	for i, t := range tokens {
		isCount := i > 1 && takesCount(tokens[i-2].text) && i+1 < len(tokens) && strings.Contains(",)", tokens[i+1].text)
		switch {
		case (isCount || areCounts) && quantity.DottedThousands(t.text) && strings.HasSuffix(t.text, ".000"):
			return quantity.Separators(t.text)
		case isCount && quantity.IsBytes(t.text):
			return fmt.Errorf("%s counts elements, and not bytes: divide %s by the size of one", tokens[i-2].text, t.text)
		}
	}
	return nil
}

var callStart = regexp.MustCompile(`\w\s*\(`)

func takesCount(name string) bool {
	f, _ := findFunction(name) // what is no function has no counts
	return f.counts > 0
}

// barePair finds each number that a bare comma joins to three digits.
var barePair = regexp.MustCompile(`\b\d{1,3},\d{3}\b`)

// checkSizes is stricter than checkNumbers, since nothing else shows how many sizes were meant.
func checkSizes(formulas string) error {
	list := strings.Trim(formulas, " ,()[]{}")
	sizes, _ := scope{}.counts(formulas, false) // Parse has reported that
	suspect := quantity.MaybeGrouped(list)
	if !slices.IsSorted(sizes) { // 1024,65,536
		suspect = suspect || slices.ContainsFunc(barePair.FindAllString(list, -1), quantity.SurelyGrouped)
	}
	if suspect {
		return fmt.Errorf("%w; between two sizes, put a comma and a space", quantity.Separators(list))
	}
	return nil
}
