//go:build !linux

package isolate

import "os"

// Run calls command and returns its exit status.
func Run(command func() int) (int, error) { return command(), nil }

// Stdout returns standard output, which kernels share on this system.
func Stdout() (*os.File, error) { return os.Stdout, nil }

// IsChild reports whether this is the second process.
func IsChild() bool { return false }
