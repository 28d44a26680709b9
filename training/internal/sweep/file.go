package sweep

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rowStart is how every row that a writer writes begins.
const rowStart = `{"hpart_sweep":`

var gzipMagic = []byte{0x1f, 0x8b}

// Read returns the measured rows of the named files, plain or gzipped, in order.
// It leaves out rows that record an error, and a last line cut short by a kill.
// A file with no measured row is an error. The rows may come from unlike
// machines: see Machine.ID.
func Read(paths ...string) ([]Row, error) {
	var all []Row
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		rows, err := decode(path, data)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// decode is Read for the contents of one file. Errors call it name.
func decode(name string, data []byte) ([]Row, error) {
	if bytes.HasPrefix(data, gzipMagic) {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(unzipped)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the compressed file is damaged or truncated: %w", name, err)
		}
	}
	// PowerShell's cat and > write UTF-16.
	if text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = text
	}
	rows, whole, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	var measured []Row
	for _, r := range rows {
		if r.Error == "" {
			measured = append(measured, r)
		}
	}
	switch {
	case len(measured) > 0:
		return measured, nil
	case len(rows) > 0:
		return nil, fmt.Errorf("%s: every launch in the sweep failed, the first with: %s", name, rows[0].Error)
	case whole < len(data):
		return nil, fmt.Errorf("%s: the sweep is truncated in its first row", name)
	}
	return nil, fmt.Errorf("%s: the sweep is empty", name)
}

// parse returns all rows and the length of data without a truncated last line.
func parse(name string, data []byte) (rows []Row, whole int, err error) {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(text) > 0 {
			if !bytes.HasSuffix(line, []byte("\n")) && isCutShort(text) {
				break
			}
			row, err := parseRow(text)
			if err != nil {
				return nil, 0, fmt.Errorf("%s:%d: %w", name, number, err)
			}
			rows = append(rows, row)
		}
		whole += len(line)
	}
	return rows, whole, nil
}

// isCutShort reports whether text is a proper prefix of a row.
func isCutShort(text []byte) bool {
	if !bytes.HasPrefix(text, []byte(rowStart)) {
		return strings.HasPrefix(rowStart, string(text))
	}
	var row json.RawMessage
	return errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(&row), io.ErrUnexpectedEOF)
}

// A truth is a Boolean, also as pandas saves a column of them that has gaps: 1.0 or 0.0.
type truth bool

func (f *truth) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "true", "1", "1.0":
		*f = true
	case "false", "0", "0.0", "null":
		*f = false
	default:
		return fmt.Errorf("want true or false, not %.20s", text)
	}
	return nil
}

func parseRow(text []byte) (Row, error) {
	var stored struct {
		Row
		Synthetic truth `json:"synthetic"`
		Partial   truth `json:"partial"`
	}
	err := json.Unmarshal(text, &stored)
	row := stored.Row
	row.Synthetic, row.Partial = bool(stored.Synthetic), bool(stored.Partial)
	var syntax *json.SyntaxError
	switch {
	case row.Version > Version:
		return row, fmt.Errorf("the row has version %d, and this hpart reads up to version %d", row.Version, Version)
	case row.Version < 1 && (err == nil || !bytes.Contains(text, []byte(`"hpart_sweep"`))):
		return row, errors.New("not a row of an hpart sweep")
	case errors.As(err, &syntax) && syntax.Offset > 0 && isNonFinite(text[syntax.Offset-1:]):
		return row, errors.New("a number is NaN or infinite")
	case err != nil:
		return row, fmt.Errorf("the row is damaged: %w", err)
	}
	return row, row.check()
}

func isNonFinite(text []byte) bool {
	return bytes.HasPrefix(text, []byte("NaN")) || bytes.HasPrefix(text, []byte("Inf"))
}

// A writer appends rows to a sweep file.
type writer struct {
	file *os.File
}

// openWriter opens a sweep file for appending, creating it if need be, and returns the
// rows that it has, failed ones too. It removes a last line cut short by a kill,
// and leaves a file that is not a sweep as it is.
func openWriter(path string) (*writer, []Row, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if bytes.HasPrefix(data, gzipMagic) || strings.HasSuffix(path, ".gz") {
		return nil, nil, fmt.Errorf("%s: cannot append to a compressed file; record into a plain one and compress it afterwards", path)
	}
	rows, whole, err := parse(path, data)
	if err != nil {
		return nil, nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, nil, err
	}
	if whole < len(data) {
		err = os.Truncate(path, int64(whole))
	} else if whole > 0 && data[whole-1] != '\n' {
		_, err = file.WriteString("\n")
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return &writer{file}, rows, nil
}

// Write appends a row, with the current Version, in a single write.
func (w *writer) Write(row Row) error {
	row.Version = Version
	if err := row.check(); err != nil {
		return fmt.Errorf("%s: %s at size %d: %w", w.file.Name(), row.Program, row.Size, err)
	}
	encoder := json.NewEncoder(w.file)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(&row)
}

// Close flushes the file to disk and closes it.
func (w *writer) Close() error {
	return errors.Join(w.file.Sync(), w.file.Close())
}
