// Package icd knows how OpenCL's drivers are registered and called: what an ICD loader
// does. Under the drop-in, the loader lists hpart alone, so the runtime does that itself.
package icd

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

const (
	// PlatformName is that of the drop-in's platform.
	PlatformName = "hpart"
	// Shim is the file name of the library that a loader opens for that platform.
	Shim = "libhpart-icd.so"
)

// The variables through which loaders find drivers. ocl-icd reads the first, which may
// name a library. The Khronos loader and CUDA's read both, and want a folder in the first.
const (
	vendorsVariable = "OCL_ICD_VENDORS"
	filesVariable   = "OCL_ICD_FILENAMES"
	// savedPrefix starts the name under which Redirect keeps each.
	savedPrefix = "HPART_EXEC_"
)

// Redirect returns the variables, as NAME=VALUE, under which loaders list only the shim at
// a path, and [Drivers] what it does now.
func Redirect(shim string) []string {
	var settings []string
	for _, name := range []string{vendorsVariable, filesVariable} {
		settings = append(settings, name+"="+shim, savedPrefix+name+"="+original(name))
	}
	return settings
}

func isShim(library string) bool { return filepath.Base(library) == Shim }

// original returns a variable as it was before any Redirect.
func original(name string) string {
	if isShim(os.Getenv(name)) {
		return os.Getenv(savedPrefix + name)
	}
	return os.Getenv(name)
}

var serving atomic.Bool

// Serve notes that the process's loader has called the drop-in.
func Serve() { serving.Store(true) }

// Bypassed reports whether drivers must be reached through [Platforms] and [Slot], and
// not through the loader.
func Bypassed() bool { return serving.Load() || isShim(os.Getenv(filesVariable)) }

const systemFolder = "/etc/OpenCL/vendors"

// A Registration is a file that tells loaders of a driver.
type Registration struct {
	// File has no folder.
	File, Library string
}

// Registrations returns those that loaders are told to read, other than the shim's.
func Registrations() []Registration {
	folder := cmp.Or(os.Getenv("OPENCL_VENDOR_PATH"), systemFolder)
	vendors := cmp.Or(original(vendorsVariable), folder)
	var files []string
	switch entries, err := os.ReadDir(vendors); {
	case err == nil:
		for _, entry := range entries {
			files = append(files, filepath.Join(vendors, entry.Name()))
		}
	case strings.Contains(filepath.Base(vendors), ".so"):
		return []Registration{{File: "given.icd", Library: vendors}}
	case filepath.Base(vendors) == vendors:
		files = []string{filepath.Join(folder, vendors), vendors}
	default:
		files = []string{vendors}
	}
	var all []Registration
	for _, file := range files {
		if filepath.Ext(file) != ".icd" {
			continue
		}
		text, _ := os.ReadFile(file) // a loader cannot read it either
		library := strings.TrimSpace(string(text))
		if library != "" && !isShim(library) {
			all = append(all, Registration{File: filepath.Base(file), Library: library})
		}
	}
	return all
}

// Drivers returns the libraries that loaders are told to open, other than the shim.
func Drivers() []string {
	named := filepath.SplitList(original(filesVariable))
	for _, r := range Registrations() {
		named = append(named, r.Library)
	}
	var libraries []string
	for _, library := range named {
		if library != "" && !isShim(library) && !slices.Contains(libraries, library) {
			libraries = append(libraries, library)
		}
	}
	return libraries
}
