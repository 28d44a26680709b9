// Package depfile writes the Make rules in which a compiler lists the files that
// it read, as gcc's -MD does.
package depfile

import (
	"fmt"
	"strings"
)

// Escape quotes a file's name for Make, as gcc does.
func Escape(name string) (string, error) {
	if strings.ContainsAny(name, "\r\n") {
		return "", fmt.Errorf("a dependency file cannot name %q: Make has no way to quote a line break", name)
	}
	var b strings.Builder
	backslashes := 0
	for _, c := range []byte(name) {
		switch c {
		case ' ', '\t':
			b.WriteString(strings.Repeat(`\`, backslashes+1)) // those before a blank are doubled
		case '#':
			b.WriteByte('\\')
		case '$':
			b.WriteByte('$')
		}
		b.WriteByte(c)
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	return b.String(), nil
}

// Rule says that the targets, which are already quoted, depend on the inputs.
// With phony, each input but the first gets an empty rule, so that deleting a
// header does not stop the build.
func Rule(targets, inputs []string, phony bool) ([]byte, error) {
	rule := []byte(strings.Join(targets, " ") + ":")
	var empty []byte
	for i, input := range inputs {
		name, err := Escape(input)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			rule = fmt.Appendf(rule, " %s", name)
			continue
		}
		rule = fmt.Appendf(rule, " \\\n %s", name)
		if phony {
			empty = fmt.Appendf(empty, "%s:\n", name)
		}
	}
	return append(append(rule, '\n'), empty...), nil
}
