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
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Check compares what there is now with the listing in a file. With update, it adds new
// lines to the file. It never takes a line out.
func Check(path string, now []string, update bool) error {
	if len(now) == 0 {
		return fmt.Errorf("%s: nothing was found to list", path)
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	now = slices.Compact(slices.Sorted(slices.Values(now)))
	lost, added := without(promised, now), without(now, promised)
	switch {
	case len(lost) > 0:
		return fmt.Errorf("%s: these were released, and are gone or changed:\n\t%s", path, strings.Join(lost, "\n\t"))
	case len(added) > 0 && !update:
		return fmt.Errorf("%s: these are new; if they are to stay for ever, run go test ./cmd/hpart -run Surface -update:\n\t%s",
			path, strings.Join(added, "\n\t"))
	case len(added) > 0:
		return os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o666)
	}
	return nil
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
