// Package obstacle finds what in a process's surroundings makes an OpenCL driver fail.
// A driver that cannot write its cache, or map its compiler, only reports that it has no
// device or that a build failed. These checks are for after such a failure.
package obstacle

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Folder returns the error with which a small file cannot be written in dir, which it
// creates if need be.
func Folder(dir string) error {
	const size = 1 << 20 // about what one build writes
	err := os.MkdirAll(dir, 0o700)
	if err != nil {
		return errors.Unwrap(err)
	}
	probe, err := os.CreateTemp(dir, ".hpart-probe")
	if err != nil {
		return errors.Unwrap(err)
	}
	_, err = probe.Write(make([]byte, size))
	return errors.Unwrap(cmp.Or(err, probe.Close(), os.Remove(probe.Name())))
}

// PoCLCache returns an error if PoCL cannot write its cache, without which it neither
// starts nor builds.
func PoCLCache() error {
	dir := os.Getenv("POCL_CACHE_DIR")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			base = os.TempDir()
		}
		dir = filepath.Join(base, "pocl", "kcache")
	}
	if err := Folder(dir); err != nil {
		return fmt.Errorf("PoCL cannot write its cache in %s: %w; set POCL_CACHE_DIR to a folder that has room and can be written", dir, err)
	}
	return nil
}

// FullCache is PoCLCache for a disk that is full.
func FullCache() error {
	if err := PoCLCache(); IsFull(err) {
		return err
	}
	return nil
}

// IsFull reports whether a write failed for lack of room: on the disk, in a quota or under ulimit -f.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// neededAddressSpace is enough for Go's runtime and PoCL on a few cores, without any data.
const neededAddressSpace = 3 << 30

// AddressSpace returns an error if the process's address space has any limit. Drivers
// reserve far more than they use, and one for a GPU more than the GPU's memory.
func AddressSpace() error {
	limit, limited := addressSpaceLimit()
	if !limited {
		return nil
	}
	return fmt.Errorf("ulimit -v limits the address space to %d MiB; hpart with a CPU's driver needs %d MiB or more besides its data, "+
		"and a GPU's driver far more: raise the limit, or remove it with ulimit -v unlimited", limit>>20, neededAddressSpace>>20)
}

// LowAddressSpace is AddressSpace for a limit at which even a CPU's driver may fail.
func LowAddressSpace() error {
	if limit, _ := addressSpaceLimit(); limit >= neededAddressSpace {
		return nil
	}
	return AddressSpace()
}
