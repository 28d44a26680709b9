package preprocess

import (
	"io/fs"
	"strings"

	"github.com/hpart/hpart/internal/plaintext"
)

// A source is a file's text after the first two phases of translation. It is
// shared by all inclusions of the file.
type source struct {
	path   string
	info   fs.FileInfo // nil if it did not come from a file
	lines  string      // as a person sees it: UTF-8 or any 8-bit encoding, LF line ends
	text   string      // lines, with trigraphs replaced and continued lines joined
	shifts []shift
	guard  symbolID // the macro whose #ifndef encloses the whole file, or 0
	once   bool
}

// A shift says that from offset on, text lies this far behind lines.
type shift struct{ offset, behind int32 }

func newSource(path, content string) (*source, error) {
	lines, err := plaintext.Decode([]byte(content))
	if err != nil {
		return nil, err
	}
	s := &source{path: path, lines: lines}
	s.splice()
	return s, nil
}

// splice derives text and shifts from lines.
func (s *source) splice() {
	in := s.lines
	trigraphs := strings.Contains(in, "??")
	var out strings.Builder
	copied := 0
	for at := 0; ; {
		n := 0
		if trigraphs {
			n = strings.IndexAny(in[at:], `\?`)
		} else {
			n = strings.IndexByte(in[at:], '\\')
		}
		if n < 0 {
			break
		}
		start := at + n
		with, end := replacement(in, start)
		at = end
		if end == start+1 {
			continue
		}
		if copied == 0 {
			out.Grow(len(in))
		}
		out.WriteString(in[copied:start])
		out.WriteString(with)
		copied = end
		if n := len(s.shifts); n > 0 && int(s.shifts[n-1].offset) == out.Len() {
			s.shifts = s.shifts[:n-1]
		}
		s.shifts = append(s.shifts, shift{int32(out.Len()), int32(end - out.Len())})
	}
	s.text = in
	if copied > 0 {
		out.WriteString(in[copied:])
		s.text = out.String()
	}
}

// replacement reads the trigraph or line continuation at start, and returns
// what stands for it and where it ends. If there is none, end is start+1.
func replacement(in string, start int) (with string, end int) {
	const thirds, meanings = `=/'()!<>-`, `#\^[]|{}~`
	with, end = in[start:start+1], start+1
	if strings.HasPrefix(in[start:], "??") && start+2 < len(in) {
		if i := strings.IndexByte(thirds, in[start+2]); i >= 0 {
			with, end = meanings[i:i+1], start+3
		}
	}
	if with == `\` {
		// Like other compilers, allow the blanks that an editor left after it.
		if rest := strings.TrimLeft(in[end:], " \t\f\v"); rest == "" || rest[0] == '\n' {
			return "", min(len(in)-len(rest)+1, len(in))
		}
	}
	return with, end
}
