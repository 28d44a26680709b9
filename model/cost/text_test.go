package cost

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	textunicode "golang.org/x/text/encoding/unicode"
)

// wantAt checks an error against a text in which @ marks the place, and part of a message.
func wantAt(t *testing.T, marked, message string, read func(text []byte) error) {
	t.Helper()
	before, after, _ := strings.Cut(marked, "@")
	line, column := 1+strings.Count(before, "\n"), len(before)-strings.LastIndex(before, "\n")
	var e *Error
	if err := read([]byte(before + after)); !errors.As(err, &e) || e.Line != line || e.Column != column || !strings.Contains(e.Message, message) {
		t.Errorf("%.80q: got %.300v\nwant %q at %d:%d", marked, err, message, line, column)
	}
}

func TestMistakesInExpressions(t *testing.T) {
	p := platform(t, slowLinks+"device island")
	for marked, message := range map[string]string{
		"@":                                         "the text ends",
		"hpart expression @2\nwait 1s":              "version 2",
		"hpart @platform 1":                         `"hpart expression 1"`,
		"wait@\n1s":                                 "the line ends",
		"wait @1":                                   "a time such as",
		"wait @-1s":                                 "a time such as",
		"wait @1e999s":                              "out of range",
		"wait 1s @wait 2s":                          `"||", ";" or a new line`,
		"wait 1s @| wait 2s":                        `"||", ";" or a new line`,
		"wait 1s ||@":                               "the text ends",
		"wait 1s\n@(wait 1s":                        "never closed",
		"wait 1s@)":                                 "closes nothing",
		"host @a 1MB":                               `"->"`,
		"host -> a @1 Mb":                           "a size such as",
		"host -> a @1,024B":                         "no thousands separator",
		"host -> a 1 @024":                          "a new line",
		"host -> a @1Mb":                            "a size such as",
		"host -> @v[1..0] 1B":                       "empty",
		"host -> @v[0..999999999] 1B":               "more than",
		"@v[0..1] -> d[0..2] 1B":                    "cannot be paired",
		"wait 1s\n  @host -> nobody 1B":             "no place named nobody",
		"(@host -> s 1B)":                           "switch",
		"@host -> island 1B":                        "no links lead",
		"@compute host 1s":                          "only devices compute",
		"@compute a 1Gop":                           "no speed",
		"repeat @1.5 wait 1s":                       "whole number",
		"repeat @99999999999999999999 wait 1s":      "at most",
		"@copies 1e15 host -> a 1B":                 "run at once",
		"copies 1e5 @host -> v[0..1] 1B":            "run at once",
		"repeat 1e15 repeat 1e15 @repeat 2 wait 1s": "multiply",
		"@repeat 1e15 host -> a 1kB || repeat 1e15 host -> a 3kB":          "too many",
		"@copies 1 repeat 1e15 ()":                                         "too many",
		strings.Repeat("(", maxDepth+1) + "@" + strings.Repeat("(", 1<<20): "nested",
	} {
		wantAt(t, marked, message, func(text []byte) error {
			e, err := ParseExpr("e", text)
			if err == nil {
				_, err = p.Evaluate(e)
			}
			return err
		})
	}
}

func TestMistakesInPlatforms(t *testing.T) {
	read := func(text []byte) error {
		_, err := ParsePlatform("p", text)
		return err
	}
	wantAt(t, "@node a", `"hpart platform 1"`, read)
	wantAt(t, "hpart platform @7", "version 7", read)
	for marked, message := range map[string]string{
		"@nod a":                                "expected channel, node",
		"node @1a":                              "a name such as",
		"node a\nnode @a":                       "declared twice",
		"node a @speed 1Gop/s":                  "a new line",
		"device @host":                          "must be a node",
		"device @d in nowhere":                  "no node named nowhere",
		"device @d[0..2] in n[0..1]":            "evenly",
		"device d @sped 1Gop/s":                 "in, via",
		"device d speed @0op/s":                 "more than zero",
		"device d launch 1s @launch 2s":         "twice",
		"device d speed 2op=1s\n @1op=2s":       "must rise",
		"device d speed 1op=2s @2op=1s":         "must not fall",
		"device d speed 1op @2s":                `"="`,
		"channel @c bandwidth 1B/s":             "declared twice",
		"channel @x overhead 1us":               "needs a bandwidth",
		"channel x\n @bandwith 1B/s":            "overhead, bandwidth",
		"channel @x tau 2 1B=1s":                "start at 1",
		"channel @x bandwidth 1B/s tau 1 1B=1s": "not both",
		"node a\nlink host a@\nnode c":          "the name of a channel",
		"node a\nlink host a @x":                "the name of a channel",
		"link @host host c":                     "ends are the same",
		"link @host b c":                        "no place named b",
		"device d in host\nnode n\nlink @n d c": "link that instead",
		"node a[1..5000]\n@node b[1..5000]":     "at most",
	} {
		wantAt(t, "hpart platform 1\nchannel c bandwidth 1B/s\n"+marked, message, read)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean, err := os.ReadFile("testdata/v1.platform")
	if err != nil {
		t.Fatal(err)
	}
	windows := strings.ReplaceAll(string(clean), "\n", "\r\n")
	wide, err := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	want := fixture(t).String()
	for name, text := range map[string]string{
		"BOM, CRLF and Latin-1": "\xef\xbb\xbf# caf\xe9\r\n" + windows + "# \xb5s",
		"UTF-16":                wide,
		"spaces before units":   strings.NewReplacer("10us", "10 µs", "1MB=", "1 MB = ", " 20GB/s", "\t160 Gbit/s").Replace(string(clean)),
		"other units":           strings.NewReplacer("0B=", "0=", "4MB", "4_000kb", "32MB", "32e6", "1Gbit/s", "1Gbps", "=1ms", "=0.001sec").Replace(string(clean)),
		"printed":               want,
	} {
		if p, err := ParsePlatform("p", []byte(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if p.String() != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, p, want)
		}
	}
}

func TestKeywordsCanBeNames(t *testing.T) {
	p := platform(t, "channel link bandwidth 1B/s\ndevice wait\nnode n[08..10]\nlink n08 wait link\nlink n10 n08 link")
	if r := evaluate(t, p.Evaluate, "wait->n10 1B; wait 1s"); r.Seconds != 3 {
		t.Errorf("got %g s, want 3", r.Seconds)
	}
}

func TestOperationsAsDataSheetsWriteThem(t *testing.T) {
	if r := evaluate(t, platform(t, "device d speed 2 TFLOP/s").Evaluate, "compute d 500GFLOP"); r.Seconds != 0.25 {
		t.Errorf("got %g s, want 0.25", r.Seconds)
	}
}

func TestAmountsHaveTheSyntaxOfFlags(t *testing.T) {
	p := platform(t, "channel c overhead 1m30s bandwidth 1MiB/s\ndevice d\nlink host d c")
	if r := evaluate(t, p.Evaluate, "host -> d 2^21"); r.Seconds != 92 {
		t.Errorf("got %g s, want 92", r.Seconds)
	}
}

func TestADomainNameIsAName(t *testing.T) {
	name := "node-" + strings.Repeat("a.", 126) + "b_10998"
	if _, err := NewPlatform([]Place{{Name: name, Kind: Device}}, nil); err != nil {
		t.Error(err)
	}
}

// checkTime fails unless there is an error with a place, or a time.
func checkTime(t *testing.T, r *Result, err error) {
	if err != nil && !errors.As(err, new(*Error)) || err == nil && !(r.Seconds >= 0 && r.Seconds < math.Inf(1)) {
		t.Fatalf("got %+v, %v", r, err)
	}
}

func seed(f *testing.F, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(text)
}

func FuzzExpr(f *testing.F) {
	seed(f, "testdata/v1.cost")
	f.Add([]byte("copies 3 (repeat 2 rover -> n1 1e3kB || host -> rover 0B; compute n[1..2].cpu 1e29op)"))
	p := fixture(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		e, err := ParseExpr("e", text)
		if err != nil {
			checkTime(t, nil, err)
			return
		}
		if _, err := ParseExpr("printed", []byte("()\n"+e.String())); err != nil && !strings.Contains(err.Error(), "more than") {
			t.Fatal(err)
		}
		r, err := p.Evaluate(e)
		checkTime(t, r, err)
	})
}

func FuzzPlatform(f *testing.F) {
	seed(f, "testdata/v1.platform")
	f.Add([]byte("hpart platform 1" + slowLinks))
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := ParsePlatform("p", text)
		if err != nil {
			checkTime(t, nil, err)
			return
		}
		if _, err := ParsePlatform("printed", []byte(p.String())); err != nil && !strings.Contains(err.Error(), "at most") {
			t.Fatal(err)
		}
		for _, place := range p.Places()[:min(len(p.Places()), 12)] {
			e, err := ParseExpr("e", fmt.Appendf(nil, "copies 3 host -> %s 3MB || %[1]s -> %s 0B", place.Name, p.Places()[0].Name))
			if err != nil {
				t.Fatal(err)
			}
			r, err := p.Evaluate(e)
			checkTime(t, r, err)
		}
	})
}

func TestTheDeepestExpressionIsEvaluated(t *testing.T) {
	p, err := ParsePlatform("p", []byte("hpart platform 1\ndevice d[1..2]"))
	if err != nil {
		t.Fatal(err)
	}
	const level = "wait 1s; wait 0s || "
	text := strings.Repeat(level+"(", maxDepth) + level + "compute d[1..2] 1s" + strings.Repeat(")", maxDepth)
	e, err := ParseExpr("e", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if result, err := p.Evaluate(e); err != nil || result.Seconds != maxDepth+2 {
		t.Errorf("got %+v, %v", result, err)
	}
}
