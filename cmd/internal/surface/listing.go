// Package surface lists what a release promises to keep: Go names, the C header,
// environment variables and JSON keys. Only tests use it.
//
// A listing is sorted lines, each of which is one promise. They are worded so that a
// compatible change only adds lines, and any other change loses one:
//
//	field runtime.Options.Devices string
//	member hpart_options.devices at 8: *const char
package surface

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Read returns the promises in a listing's file.
func Read(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }), err
}

// Check fails if a promise in a listing's file is not among the lines of now. Other lines are welcome.
func Check(path string, now []string) error {
	promised, err := Read(path)
	if err != nil {
		return err
	}
	if len(promised) == 0 {
		return fmt.Errorf("%s promises nothing", path)
	}
	lost := slices.DeleteFunc(promised, func(line string) bool { return slices.Contains(now, line) })
	if len(lost) > 0 {
		return fmt.Errorf("%s: these were released, and are gone or changed:\n\t%s", path, strings.Join(lost, "\n\t"))
	}
	return nil
}

// Extend adds promises to a listing's file. It never takes one out.
func Extend(path string, more []string) error {
	promised, err := Read(path)
	if err != nil {
		return err
	}
	lines := slices.Concat(promised, more)
	slices.Sort(lines)
	return os.WriteFile(path, []byte(strings.Join(slices.Compact(lines), "\n")+"\n"), 0o666)
}
