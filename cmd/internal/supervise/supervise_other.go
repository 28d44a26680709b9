//go:build !linux

package supervise

import (
	"errors"
	"os"
)

// An Ending is how a program ended.
type Ending struct{}

// Run fails.
func Run(_, _ []string) (Ending, error) {
	return Ending{}, errors.New("programs are run only on Linux")
}

// Repeat ends this process with a failure.
func (Ending) Repeat() { os.Exit(1) }
