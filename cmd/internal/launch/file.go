package launch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hpart/hpart/cmd/internal/npy"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
	"github.com/hpart/hpart/internal/plaintext"
)

// isFile reports whether an argument's text names a file: as @FILE, which may be an array
// file, or as raw:FILE, whose bytes are taken whatever they look like.
func isFile(text string) bool { return strings.HasPrefix(text, "@") || strings.HasPrefix(text, "raw:") }

// load reads elements of type t from the file that text names.
func (a *Arg) load(text string, t *artifact.Type) error {
	path, inspect := strings.CutPrefix(text, "@")
	if !inspect {
		path = strings.TrimPrefix(text, "raw:")
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeDevice != 0 {
		return fmt.Errorf("%s is a device, not a file", path) // it might never end
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if inspect {
		a.npyHeader, data, err = unwrap(path, data, a.Name, t)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(data) == 0 {
		return fmt.Errorf("%s holds no data", path)
	}
	// A struct may end in an array of open length.
	if size := element.Size(t); len(data)%size != 0 && (t.Kind != artifact.Struct || len(data) < size) {
		return fmt.Errorf("%s holds %d bytes, which is not a multiple of the %d that %s takes",
			path, len(data), size, element.Name(t))
	}
	if err := a.allocate(len(data)); err != nil {
		return err
	}
	copy(a.Data, data)
	return nil
}

const zipMagic = "PK\x03\x04"

// unwrap returns the elements that a file holds, and their header if they are a NumPy array.
// It goes by the contents, since a pipe has no name and a name can lie.
func unwrap(path string, file []byte, name string, t *artifact.Type) (header, data []byte, err error) {
	// A kernel that takes bytes may be there to hash or to parse any file at all.
	takesBytes := element.Size(t) == 1
	if bytes.HasPrefix(file, []byte(zipMagic)) && (!takesBytes || npy.InArchive(file)) {
		file, err = npy.Extract(file, name)
		if err != nil {
			return nil, nil, err
		}
	}
	if npy.Is(file) || npy.Named(path) {
		header, data, err = npy.Decode(file, t)
		return bytes.Clone(header), data, err
	}
	format := ""
	switch {
	case takesBytes && !isTable(path):
	case isText(path, file, t):
		format = "text"
	default:
		format = formatOf(file)
	}
	if format == "" {
		return nil, file, nil
	}
	return nil, nil, errors.New("it is " + format + ", and not raw " + element.Name(t) + " data: " +
		"save the numbers with numpy.save, or pass the file's very bytes as raw:FILE")
}

// formats have signatures so long that raw numbers all but never begin with one.
var formats = map[string]string{
	"\x1f\x8b\x08\x00": "compressed by gzip", "\x1f\x8b\x08\x08": "compressed by gzip", "BZh91AY&SY": "compressed by bzip2",
	"\xfd7zXZ\x00": "compressed by xz", "\x28\xb5\x2f\xfd": "compressed by zstd",
	"\x89HDF\r\n": "an HDF5 file", "MATLAB ": "a MATLAB file", "PAR1\x15": "a Parquet file", "ARROW1": "an Arrow file",
	"\x80\x02cnumpy": "a Python pickle", "\x80\x03cnumpy": "a Python pickle",
	"\x89PNG\r\n": "a PNG image", "\xff\xd8\xff\xe0\x00\x10JFIF": "a JPEG image", "II*\x00\x08\x00": "a TIFF image",
}

func formatOf(file []byte) string {
	for signature, format := range formats {
		if bytes.HasPrefix(file, []byte(signature)) && len(file) > 16 {
			return format
		}
	}
	has := func(at int, text string) bool { return len(file) > at && bytes.HasPrefix(file[at:], []byte(text)) }
	switch {
	// From its fourth protocol on, a pickle opens with the length of a frame, which is about 64 KiB at most.
	case has(0, "\x80") && has(2, "\x95") && has(6, "\x00\x00\x00\x00\x00") && bytes.HasSuffix(file, []byte(".")):
		return "a Python pickle"
	case has(0, "RIFF") && has(8, "WAVE"):
		return "a WAV file"
	case has(257, "ustar"):
		return "a tar archive"
	}
	return ""
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func isTable(path string) bool { return hasExtension(path, ".csv", ".tsv") }

// isText reports whether a file was written for people. Raw numbers can all be printable,
// as 0.7f is "333?", so it takes more: its name says so, most of its words are numbers, or it
// has lines and the kernel wants floating-point numbers, which prose never is.
func isText(path string, file []byte, t *artifact.Type) bool {
	const sample = 1 << 16
	start := file[:min(len(file), sample)]
	text, err := plaintext.Decode(start)
	wantsFloats := slices.ContainsFunc(element.Members(t), func(m element.Member) bool { return m.Class == element.Float })
	// Small integers would pass for UTF-16 that has no mark.
	isMarked := bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	mayBeIntegers := !wantsFloats && !isMarked && bytes.IndexByte(start, 0) >= 0
	isBinary := err != nil || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\x1a' && !unicode.IsSpace(r) })
	switch {
	case isTable(path):
		return err != nil || !isBinary
	case isBinary || mayBeIntegers:
		return false
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;[](){}"`, r) })
	numbers := 0
	for _, word := range words {
		if _, err := strconv.ParseFloat(word, 64); err == nil {
			numbers++
		}
	}
	hasLines := strings.Contains(text, "\n")
	if 2*numbers >= len(words) && numbers > 0 && (numbers > 1 || hasLines && len(words) == 1) {
		return true
	}
	return wantsFloats && (hasExtension(path, ".txt", ".json") || hasLines && len(start) >= 8 && (utf8.Valid(start) || isMostlyASCII(text)))
}

func isMostlyASCII(text string) bool {
	others := 0
	for _, r := range text {
		if r > unicode.MaxASCII {
			others++
		}
	}
	return others < len(text)/16+1
}
