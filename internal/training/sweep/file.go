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

	"github.com/hpart/hpart/internal/plaintext"
	"github.com/hpart/hpart/internal/sweepfile"
)

// Read returns the measured rows of the named files, plain or gzipped, in order.
// It leaves out rows that record an error, and a last line cut short by a kill.
// A file with no measured row is an error. The rows may come from unlike
// machines: see Machine.ID.
func Read(paths ...string) ([]sweepfile.Row, error) {
	var all []sweepfile.Row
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
func decode(name string, data []byte) ([]sweepfile.Row, error) {
	if bytes.HasPrefix(data, []byte(sweepfile.GzipMagic)) {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(unzipped)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the compressed file is damaged or truncated: %w", name, err)
		}
	}
	rows, cut, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	var measured []sweepfile.Row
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
	case cut:
		return nil, fmt.Errorf("%s: the sweep is truncated in its first row", name)
	}
	return nil, fmt.Errorf("%s: the sweep is empty", name)
}

// parse returns all rows, and whether it left out a last one that was cut short.
func parse(name string, data []byte) (rows []sweepfile.Row, cut bool, err error) {
	text, err := plaintext.Decode(data)
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", name, err)
	}
	lines := strings.Split(strings.TrimRight(text, sweepfile.Padding), "\n")
	for i, line := range lines {
		line = strings.Trim(line, sweepfile.Padding)
		if line == "" {
			continue
		}
		row, err := parseRow([]byte(line))
		switch isCut := err != nil && sweepfile.IsCutShort(line); {
		case isCut && i == len(lines)-1:
			return rows, true, nil
		case line == "{" || line[0] == '[':
			return nil, false, fmt.Errorf("%s:%d: not a row of an hpart sweep, which has one JSON object on each line", name, i+1)
		case isCut:
			return nil, false, fmt.Errorf("%s:%d: the row is damaged: it is cut short; delete that line", name, i+1)
		case err != nil:
			return nil, false, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		rows = append(rows, row)
	}
	return rows, false, nil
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

func parseRow(text []byte) (sweepfile.Row, error) {
	var stored struct {
		sweepfile.Row
		Synthetic truth `json:"synthetic"`
		Partial   truth `json:"partial"`
	}
	err := json.Unmarshal(text, &stored)
	row := stored.Row
	row.Synthetic = bool(stored.Synthetic)
	row.Partial = bool(stored.Partial)
	var syntax *json.SyntaxError
	switch {
	case row.Version > sweepfile.Version:
		return row, fmt.Errorf("the row has version %d, and this hpart reads up to version %d", row.Version, sweepfile.Version)
	case row.Version < 1 && (err == nil || !bytes.Contains(text, []byte(`"hpart_sweep"`))):
		return row, errors.New("not a row of an hpart sweep")
	case errors.As(err, &syntax) && syntax.Offset > 0 && isNonFinite(text[syntax.Offset-1:]):
		return row, errors.New("a number is NaN or infinite")
	case err != nil:
		return row, fmt.Errorf("the row is damaged: %w", plaintext.ExplainJSON(text, err))
	}
	return row, row.Check()
}

func isNonFinite(text []byte) bool {
	return bytes.HasPrefix(text, []byte("NaN")) || bytes.HasPrefix(text, []byte("Inf"))
}

// A writer appends rows to a sweep file.
type writer struct {
	path string
}

// openWriter prepares a sweep file for appending, creating it if need be, and returns the
// rows that it has, failed ones too. It removes a last line cut short by a kill,
// and leaves a file that is not a sweep as it is.
func openWriter(path string) (*writer, []sweepfile.Row, error) {
	if err := sweepfile.Check(path); err != nil {
		return nil, nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	rows, _, err := parse(path, data)
	if err != nil {
		return nil, nil, err
	}
	return &writer{path}, rows, sweepfile.Append(path, nil)
}

// Write appends a row, with the current Version, whole or not at all.
func (w *writer) Write(row sweepfile.Row) error {
	row.Version = sweepfile.Version
	if err := row.Check(); err != nil {
		return fmt.Errorf("%s: %s at size %d: %w", w.path, row.Program, row.Size, err)
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(&row); err != nil {
		return err
	}
	return sweepfile.Append(w.path, line.Bytes())
}

// Close flushes the file to disk.
func (w *writer) Close() error { return sweepfile.Flush(w.path) }
