package plain

import (
	"fmt"
	"os"

	"github.com/ebitengine/purego"
)

// Setenv sets a variable for drivers as well. Without cgo, os.Setenv does not reach them.
func Setenv(name, value string) error {
	var setenv func(name, value string, overwrite int32) int32
	purego.RegisterLibFunc(&setenv, purego.RTLD_DEFAULT, "setenv")
	if setenv(name, value, 1) != 0 {
		return fmt.Errorf("cannot set %s", name)
	}
	return os.Setenv(name, value)
}
