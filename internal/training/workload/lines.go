package workload

import (
	"regexp"
	"strings"

	"github.com/hpart/hpart/internal/plaintext"
)

// decodeText returns a file's text in the form that a row of a sweep holds. Bytes that
// are not UTF-8, which JSON cannot hold, become U+FFFD.
func decodeText(data []byte) (string, error) {
	text, err := plaintext.Decode(data)
	return string([]rune(text)), err
}

// A line is one line of a workload file.
type line struct {
	number int
	// code is what stands before any comment, and mark what starts the comment.
	code, mark, comment string
	// ini is the line for the INI parser, which knows # and ; itself, and quotes that hide them.
	ini string
}

var (
	blockComment = regexp.MustCompile(`(^|[ \t])/\*.*?\*/`)
	slashComment = regexp.MustCompile(`(?:^|[ \t])//`)
	commentMark  = regexp.MustCompile(`[#;]|(?:^|[ \t])//`)
)

// readLines returns the lines that are more than a comment.
func readLines(text string) []line {
	var lines []line
	for i, whole := range strings.Split(plaintext.Untypeset(text), "\n") {
		whole = strings.Join(blockComment.Split(whole, -1), " ")
		l := line{number: i + 1, code: whole, ini: slashComment.Split(whole, 2)[0]}
		if at := commentMark.FindStringIndex(whole); at != nil {
			l.code = whole[:at[0]]
			l.mark = whole[at[0]:at[1]]
			l.comment = whole[at[1]:]
		}
		if strings.TrimSpace(l.code) != "" {
			lines = append(lines, l)
		}
	}
	return lines
}

// continues reports whether l holds more of the list that the line before it left at a comma.
func (l line) continues(before line) bool {
	return strings.HasSuffix(strings.TrimSpace(before.code), ",") && !l.isSection() && !strings.ContainsAny(l.code, "=:")
}

func (l line) isSection() bool { return strings.HasPrefix(strings.TrimSpace(l.code), "[") }

// iniText returns the lines as the INI parser takes them: each list on one line.
func iniText(lines []line) []byte {
	var text []byte
	for i, l := range lines {
		if i+1 < len(lines) && lines[i+1].continues(l) {
			text = append(text, l.code+" "...)
		} else {
			text = append(text, l.ini+"\n"...)
		}
	}
	return text
}
