package diag

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hpart/hpart/compiler/internal/token"
)

func TestRendering(t *testing.T) {
	files := new(token.Files)
	f := files.Add("k.cl", "#define M x\n\tint é = M;\n")
	log := NewLog(files)
	d := log.At(Error, files.Expand(files.DefineMacro("M", f.Pos(8)), f.Pos(22)), "no %s", "x")
	d.Remedy = "declare it"
	log.Add(d)
	const want = "k.cl:2:11: error: no x\n\tint é = M;\n\t        ^\n" +
		"k.cl:1:9: note: expanded from macro 'M'\n#define M x\n        ^\nhelp: declare it"
	if got := log.List().Error(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLongLinesAreClippedAndControlBytesReplaced(t *testing.T) {
	line := strings.Repeat("a", 5000) + "\x1b[2J\xe9X" + strings.Repeat("b", 5000)
	got := Diagnostic{File: "a\nb", Line: 1, Column: 5006, Message: "bell\a", SourceLine: line}.String()
	lines := strings.Split(got, "\n")
	if len(lines) != 3 || len(got) > 500 || strings.ContainsAny(got, "\x1b\a") || !utf8.ValidString(got) || strings.Index(lines[1], "X") != len(lines[2])-1 {
		t.Errorf("got %q", got)
	}
}

func TestLogDropsRepeatsAndStops(t *testing.T) {
	log := NewLog(new(token.Files))
	log.Warnf(0, "same")
	log.Warnf(0, "same")
	if len(log.List()) != 1 || log.HasErrors() {
		t.Fatalf("two equal warnings give %v", log.List())
	}
	for i := range 100 {
		log.Errorf(0, "number %d", i)
	}
	if list := log.List(); !log.Full() || len(list) != maxErrors+2 || list[len(list)-1].Severity != Note {
		t.Errorf("100 errors give %v", list)
	}
}
