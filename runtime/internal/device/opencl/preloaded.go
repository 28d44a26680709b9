package opencl

import (
	"os"
	"path/filepath"
	"strings"
)

// Preloaded returns the library that the oclgrind command has put in place of the loader,
// or "". Beside it PoCL crashes.
func Preloaded() string {
	for _, library := range strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' }) {
		if strings.HasPrefix(filepath.Base(library), "liboclgrind-rt.") {
			return library
		}
	}
	return ""
}
