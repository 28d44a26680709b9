//go:build unix

package opencl

import (
	"strings"

	"github.com/ebitengine/purego"
)

// tryDriver loads a driver as the ICD loader does. It is present unless its own file is missing.
func tryDriver(library string) (present bool, err error) {
	_, err = purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	return err == nil || !strings.HasPrefix(err.Error(), library+": cannot open shared object file: No such file"), err
}
