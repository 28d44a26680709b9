//go:build unix

package cl

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

func openLibrary() (uintptr, error) {
	name := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		name = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	// The oclgrind command preloads its library in place of the loader. Beside it PoCL crashes.
	for _, preloaded := range strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' }) {
		if strings.HasPrefix(filepath.Base(preloaded), "liboclgrind-rt.") {
			name = preloaded
		}
	}
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, fmt.Errorf("the OpenCL library cannot be loaded: %w", err)
	}
	return library, nil
}

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }
