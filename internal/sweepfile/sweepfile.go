// Package sweepfile defines the rows of a sweep and appends them to its file, for hpart sweep
// and for programs that save what they learned.
//
// A sweep file is JSON Lines with one Row for each launch. A row stands alone:
// it names its machine and holds its kernel's source and arguments. So files
// merge by concatenation, and features are recomputed with no new sweep.
//
// Only the last row of a sweep can be cut short, by a kill or a crash. Readers ignore
// it, and Append removes it, so it never comes to lie between whole rows.
package sweepfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/hpart/hpart/internal/wholefile"
)

// rowStart is how every row that hpart writes begins.
const rowStart = `{"hpart_sweep":`

// Padding is what may surround a row. After a power cut, a file can end in zeros.
const Padding = " \t\r\n\x00\ufeff"

// GzipMagic begins a compressed sweep.
const GzipMagic = "\x1f\x8b"

// IsCutShort reports whether a line without Padding is a proper prefix of a row.
func IsCutShort(line string) bool {
	if !strings.HasPrefix(line, rowStart) {
		return strings.HasPrefix(rowStart, line)
	}
	var row json.RawMessage
	return errors.Is(json.NewDecoder(strings.NewReader(line)).Decode(&row), io.ErrUnexpectedEOF)
}

// Check refuses a path to which rows could not be added, or should not.
func Check(path string) error {
	start, err := readStart(path)
	line := strings.Trim(start, Padding)
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(start, GzipMagic) || strings.HasSuffix(path, ".gz"):
		return fmt.Errorf("%s: cannot append to a compressed file; record into a plain one and compress it afterwards", path)
	case strings.Contains(start, "{\x00\"\x00"):
		return fmt.Errorf("%s: cannot append to a file in UTF-16; save it as UTF-8", path)
	case !IsCutShort(line) && !strings.Contains(line, `"hpart_sweep"`):
		return fmt.Errorf("%s is not a sweep", path)
	}
	return nil
}

// readStart returns enough of a file to hold a row's keys in any order, or "" if the
// file has yet to be made.
func readStart(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(path))
		return "", err
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() && path != os.DevNull:
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	start, err := io.ReadAll(io.LimitReader(file, 1<<20))
	return string(start), errors.Join(err, file.Close())
}

// Append adds whole lines to a file that has passed Check, and creates it if need be.
// It adds all of them or none. Processes may append at once.
func Append(path string, rows []byte) error {
	file, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err == nil {
		err = appendRows(file, rows)
		err = cmp.Or(err, file.Close())
	}
	return wholefile.CannotWrite(path, err)
}

func appendRows(file *lockedfile.File, rows []byte) error {
	start, tail, err := readTail(file)
	if err != nil {
		return err
	}
	end := start + int64(len(tail))
	switch {
	case len(tail) == 0:
	case IsCutShort(strings.Trim(tail, Padding)):
		end = start
		err = file.Truncate(end)
	case !strings.HasSuffix(tail, "\n"):
		rows = append([]byte("\n"), rows...)
	}
	if err != nil {
		return err
	}
	if _, err := file.WriteAt(rows, end); err != nil {
		_ = file.Truncate(end) // otherwise the next Append removes the part
		return err
	}
	return nil
}

// readTail returns the last line that is more than Padding, with all that follows it,
// and where it starts.
func readTail(file *lockedfile.File) (start int64, tail string, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	for length := int64(1 << 16); err == nil; length *= 4 {
		start = max(size-length, 0)
		data := make([]byte, size-start)
		_, err = file.ReadAt(data, start)
		lineStart := bytes.LastIndexAny(bytes.TrimRight(data, Padding), "\r\n") + 1
		if lineStart > 0 || start == 0 {
			return start + int64(lineStart), string(data[lineStart:]), err
		}
	}
	return 0, "", err
}

// Flush puts what was appended on the disk.
func Flush(path string) error {
	if path == os.DevNull {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = cmp.Or(file.Sync(), file.Close())
	}
	return wholefile.CannotWrite(path, err)
}
