package plaintext

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestDecode(t *testing.T) {
	const clean = "a = 1\n# café\n"
	saved := map[string]string{
		"UTF-8": clean, "marked": "\ufeff" + clean,
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
	}
	for name, order := range map[string]unicode.Endianness{"LE": unicode.LittleEndian, "BE": unicode.BigEndian} {
		for mark, policy := range map[string]unicode.BOMPolicy{"marked": unicode.UseBOM, "unmarked": unicode.IgnoreBOM} {
			wide, err := unicode.UTF16(order, policy).NewEncoder().String(saved["CRLF"])
			if err != nil {
				t.Fatal(err)
			}
			saved[mark+" UTF-16"+name] = wide
		}
	}
	for name, data := range saved {
		if got, err := Decode([]byte(data)); got != clean || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if got, err := Decode([]byte("\ufeffcaf\xe9")); got != "caf\xe9" || err != nil {
		t.Errorf("Latin-1: got %q, %v", got, err)
	}
	if _, err := Decode([]byte("\xff\xfe\x00\x00a\x00\x00\x00")); err == nil || !strings.Contains(err.Error(), "UTF-32") {
		t.Errorf("UTF-32: got %v", err)
	}
}

func TestExplainJSON(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"n\": 1,\n}":            "line 3: it is not JSON",
		"{\n\"n\": 1.0}":             "line 2: n must be a whole number without a point, and not the number 1.0",
		`{"n": "1"}`:                 "n must be a whole number without a point, and not the string",
		`{"at": "2026-01-01 00:00"}`: `the time "2026-01-01 00:00" must have the form`,
	} {
		var file struct {
			N  int       `json:"n"`
			At time.Time `json:"at"`
		}
		if err := ExplainJSON([]byte(text), json.Unmarshal([]byte(text), &file)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
