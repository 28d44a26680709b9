// Package env reads the HPART_* environment variables, in the syntax of package
// quantity. A variable that is empty is not set, and each error names its variable.
package env

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/quantity"
)

// Fill parses a variable into a field, unless the field has a value already.
func Fill[T comparable](field *T, name string, parse func(text string) (T, error)) error {
	var unset T
	text := os.Getenv(name)
	if *field != unset || strings.TrimSpace(text) == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	*field = value
	return nil
}

// Switch returns whether a variable is on, or unset if it says neither.
func Switch(name string, unset bool) (bool, error) {
	text := os.Getenv(name)
	if strings.TrimSpace(text) == "" {
		return unset, nil
	}
	on, err := quantity.Switch(text)
	if err != nil {
		return false, fmt.Errorf("%s: %w", name, err)
	}
	return on, nil
}

// IsOff reports whether the value of a setting that names something turns it off instead.
func IsOff(text string) bool {
	on, err := quantity.Switch(text)
	return err == nil && !on
}

// IsOn reports whether the value of a setting that names something only turns it on.
func IsOn(text string) bool {
	on, _ := quantity.Switch(text) // a name is not on
	return on
}

// Path reads a setting that names a file. It returns "" for off. A file that is
// called off is ./off.
func Path(text string) (string, error) {
	switch {
	case IsOff(text):
		return "", nil
	case IsOn(text):
		return "", fmt.Errorf("%q does not say which file: give its path, or off", text)
	case slices.Contains([]string{"-", "stdout", "stderr"}, strings.ToLower(strings.TrimSpace(text))):
		return "", fmt.Errorf("%q names no file: give a path, such as ./%[1]s", text)
	}
	return text, nil
}

// File returns the Path that a variable holds.
func File(name string) (path string, err error) {
	err = Fill(&path, name, Path)
	return path, err
}
