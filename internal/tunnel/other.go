//go:build !linux

package tunnel

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the host and the nodes must run Linux")

func runChild(*exec.Cmd) error { return errNotLinux }

// Isolate refuses: only Linux has network namespaces.
func Isolate(...string) (int, error) { return 0, errNotLinux }

// Serve refuses, as Isolate does.
func Serve() error { return errNotLinux }
