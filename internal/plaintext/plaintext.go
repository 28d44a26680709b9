// Package plaintext turns the bytes of a file that someone saved into text. Every
// reader of a text file goes through Decode.
package plaintext

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns a file's text with LF line ends and no byte-order mark. UTF-16
// becomes UTF-8. The bytes of any other encoding stay as they are, so that a string
// literal in Latin-1 keeps its value.
func Decode(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", errors.New("it is encoded as UTF-32; save it as UTF-8")
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked(data)), data)
	return lineEnds.Replace(string(decoded)), err
}

// unmarked returns the decoder for data without a byte-order mark. Version 1 of kernels
// and workloads allows such UTF-16, which shows in the zero half of its first character.
func unmarked(data []byte) transform.Transformer {
	if len(data) < 2 || (data[0] == 0) == (data[1] == 0) {
		return transform.Nop
	}
	return unicode.UTF16(unicode.Endianness(data[1] == 0), unicode.IgnoreBOM).NewDecoder()
}

var typeset = strings.NewReplacer(
	"\u00a0", " ", "\u2009", " ", "\u202f", " ", // spaces that do not break
	"\u200b", "", "\ufeff", "", "\x1a", "", // marks that do not show
	"\u2212", "-", "\u2013", "-",
	"\u201c", `"`, "\u201d", `"`, "\u2018", "'", "\u2019", "'")

// Untypeset undoes what word processors and web pages do to spaces, minus signs and quotes.
func Untypeset(text string) string { return typeset.Replace(text) }
