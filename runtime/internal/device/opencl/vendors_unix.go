//go:build unix

package opencl

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebitengine/purego"
)

// registeredDrivers returns the libraries that an ICD loader is told to load.
func registeredDrivers() []string {
	libraries := filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	vendors := cmp.Or(os.Getenv("OCL_ICD_VENDORS"), os.Getenv("OPENCL_VENDOR_PATH"), "/etc/OpenCL/vendors")
	files := []string{vendors}
	if entries, err := os.ReadDir(vendors); err == nil {
		files = nil
		for _, entry := range entries {
			files = append(files, filepath.Join(vendors, entry.Name()))
		}
	}
	for _, file := range files {
		if filepath.Ext(file) != ".icd" {
			continue
		}
		text, _ := os.ReadFile(file) // the loader cannot read it either
		libraries = append(libraries, strings.TrimSpace(string(text)))
	}
	slices.Sort(libraries)
	return slices.DeleteFunc(slices.Compact(libraries), func(name string) bool { return name == "" })
}

// tryDriver loads a driver as the ICD loader does. It is present unless its own file is missing.
func tryDriver(library string) (present bool, err error) {
	_, err = purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	return err == nil || !strings.HasPrefix(err.Error(), library+": cannot open shared object file: No such file"), err
}
