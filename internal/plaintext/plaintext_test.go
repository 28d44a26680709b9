package plaintext

import (
	"strings"
	"testing"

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
