package random

import (
	"slices"
	"strings"
)

// Shrink returns a shorter source of which fails still holds. It tries deleting
// lines and blocks, unwrapping blocks, and replacing what is in parentheses or
// brackets by a part of it. Many of those are not valid C: fails must say no to them.
func Shrink(source string, fails func(string) bool) string {
	for before := ""; before != source; {
		before = source
		source = shrinkExpressions(shrinkLines(source, fails), fails)
	}
	return source
}

func shrinkLines(source string, fails func(string) bool) string {
	lines := slices.Collect(strings.Lines(source))
	for i := len(lines) - 1; i >= 0; i-- {
		end := i
		for open := 0; end < len(lines); end++ {
			if open += strings.Count(lines[end], "{") - strings.Count(lines[end], "}"); open <= 0 {
				break
			}
		}
		if end == len(lines) || strings.TrimSpace(lines[i]) == "}" {
			continue
		}
		candidates := [][]string{slices.Concat(lines[:i], lines[end+1:])}
		if end > i {
			candidates = append(candidates, slices.Concat(lines[:i], lines[i+1:end], lines[end+1:]))
		}
		for _, shorter := range candidates {
			// A helper without its return is valid C, but has no meaning.
			if !strings.HasPrefix(lines[i], "  return ") && fails(strings.Join(shorter, "")) {
				lines = shorter
				break
			}
		}
	}
	return strings.Join(lines, "")
}

func shrinkExpressions(source string, fails func(string) bool) string {
	for i := 0; i < len(source); i++ {
		end := closing(source, i)
		if end < 0 {
			continue
		}
		inner := source[i+1 : end]
		for _, part := range append([]string{"0", "1"}, operands(inner)...) {
			if shorter := source[:i+1] + part + source[end:]; len(part) < len(inner) && fails(shorter) {
				source = shorter
				i--
				break
			}
		}
	}
	return source
}

// closing returns where the bracket that opens at i is closed, or -1.
func closing(text string, i int) int {
	if text[i] != '(' && text[i] != '[' {
		return -1
	}
	for open := 0; i < len(text); i++ {
		switch text[i] {
		case '(', '[':
			open++
		case ')', ']':
			open--
			if open == 0 {
				return i
			}
		}
	}
	return -1
}

// operands returns the words of an expression, counting what is in brackets as part of a word.
func operands(expression string) (words []string) {
	if expression != "" && closing(expression, 0) == len(expression)-1 {
		return []string{expression[1 : len(expression)-1]}
	}
	start := 0
	for i := 0; i <= len(expression); i++ {
		if i == len(expression) || expression[i] == ' ' {
			words, start = append(words, strings.TrimSuffix(expression[start:i], ",")), i+1
		} else if end := closing(expression, i); end >= 0 {
			i = end
		}
	}
	return words
}
