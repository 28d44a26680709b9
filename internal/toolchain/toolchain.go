// Package toolchain finds the system's C compiler, and knows the processors that it
// builds native code for. The runtime and `hpart compile --native` share it.
package toolchain

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/words"
)

// A Compiler is the command that runs gcc or clang: a path, and any first arguments.
type Compiler []string

var errNoCompiler = errors.New("there is no C compiler: install gcc or clang " +
	"(Debian and Ubuntu: apt install gcc libc6-dev; Fedora: dnf install gcc), or name one in CC")

// Find returns the compiler that $CC names, or else the first of the usual ones.
func Find() (Compiler, error) {
	given := strings.TrimSpace(os.Getenv("CC"))
	if given == "" {
		for _, name := range []string{"cc", "gcc", "clang"} {
			if path, err := locate(name); err == nil {
				return Compiler{path}, nil
			}
		}
		return nil, errNoCompiler
	}
	if path, err := locate(given); err == nil { // the path may have spaces
		return Compiler{path}, nil
	}
	command, err := words.Shell.Split(given)
	if err != nil || len(command) == 0 {
		return nil, fmt.Errorf("CC is %q, which is no command", given)
	}
	command[0], err = locate(command[0])
	if err != nil {
		return nil, fmt.Errorf("there is no C compiler %q, which CC names: install it, or gcc or clang and unset CC", given)
	}
	return command, nil
}

func locate(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Identity returns text that changes when the compiler is replaced. It runs nothing.
func (c Compiler) Identity() string {
	var text strings.Builder
	for _, word := range c { // a wrapper such as ccache has the compiler as an argument
		fmt.Fprintf(&text, "%q\n", word)
		path, err := exec.LookPath(word)
		if err != nil {
			continue
		}
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&text, info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}

// Command returns the command that builds the C on its standard input into a shared
// object. The processor's flag is from a Target, or is ThisProcessor.
func (c Compiler) Command(variant abi.Variant, processor, object string) []string {
	flags, libraries := variant.Flags()
	return slices.Concat(c, flags, []string{processor, "-Werror=implicit-function-declaration", "-s", "-o", object, "-x", "c", "-"}, libraries)
}

// Build returns the shared object that runs any launch of a kernel on a target.
func (c Compiler) Build(source string, target Target) ([]byte, error) {
	dir, err := os.MkdirTemp("", "hpart-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	object := filepath.Join(dir, "kernel.so")
	line := c.Command(abi.Variant{}, target.flag(), object)
	command := exec.Command(line[0], line[1:]...)
	command.Stdin = strings.NewReader(source)
	log, err := command.CombinedOutput()
	if err != nil {
		return nil, c.Failure(log, err)
	}
	built, err := os.ReadFile(object)
	if err != nil {
		return nil, c.Failure(log, errors.New("it wrote no object"))
	}
	return built, nil
}

// Failure returns the error for a build that left a log. The cause serves if that is empty.
func (c Compiler) Failure(log []byte, cause error) error {
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	first := max(slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error") }), 0)
	if lines[first] == "" {
		return fmt.Errorf("%s failed: %w", c[0], cause)
	}
	return fmt.Errorf("%s failed: %.400s", c[0], lines[first])
}
