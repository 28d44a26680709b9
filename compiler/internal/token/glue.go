package token

import "strings"

// Glues reports whether two token spellings, written with nothing between
// them, might be read as something else. It errs towards true.
func Glues(left, right string) bool {
	if left == "" || right == "" {
		return false
	}
	a, b := left[len(left)-1], right[0]
	isNumber := isDigit(left[0]) || left[0] == '.' && len(left) > 1 && isDigit(left[1])
	switch {
	case isNumber && (isWord(b) || b == '.'):
		return true
	case isNumber && (b == '+' || b == '-'):
		return strings.IndexByte("eEpP", a) >= 0
	case isWord(a):
		return isWord(b) || b == '"' || b == '\''
	case a == '.':
		return b == '.' || isDigit(b)
	}
	return strings.IndexByte(continuations[a], b) >= 0
}

// continuations lists, for the last byte of a punctuator, the bytes that would
// make a longer punctuator, a comment, a digraph or a trigraph of it.
var continuations = [256]string{
	'+': "+=", '-': "-=>", '*': "=/", '/': "=/*", '%': "=>:", '&': "&=", '|': "|=", '^': "^=",
	'<': "<=:%", '>': ">=", '=': "=", '!': "=", '#': "#", ':': ":>", '?': "?",
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c == '\\' || c >= 0x80
}
