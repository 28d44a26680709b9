package native

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/toolchain"
)

// Unsupported says why this kind of machine runs no native code, or is nil.
var Unsupported = func() error {
	if toolchain.ThisProcessor == "" {
		return errors.New("native code does not run on " + runtime.GOARCH)
	}
	return nil
}()

// memoryFile returns a file that has no name, at its start.
func memoryFile(data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("hpart", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "hpart")
	if _, err := file.WriteAt(data, 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// uniquePath returns a path to an open file by which no other library is loaded. dlopen knows a
// library by its path, and a descriptor is reused, by other copies of hpart in the process too. So
// the file's inode is spelled out in binary, in steps that lead nowhere: 5 is ".//./".
func uniquePath(file *os.File) (string, error) {
	var status unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &status); err != nil {
		return "", os.NewSyscallError("fstat", err)
	}
	process, _ := os.Readlink("/proc/self") // to a debugger, self would be the debugger
	steps := strings.NewReplacer("1", "./", "0", "/").Replace(strconv.FormatUint(status.Ino, 2))
	return fmt.Sprintf("/proc/%s/fd/%s%d", cmp.Or(process, "self"), steps, file.Fd()), nil
}

// load maps an object from memory. So the bytes that were checked are those that run,
// whatever becomes of the cache, and however its file system is mounted.
func load(object []byte) (*code, error) {
	file, err := memoryFile(object)
	if err != nil {
		return nil, fmt.Errorf("loading native code: %w", err)
	}
	defer func() { _ = file.Close() }()
	path, err := uniquePath(file)
	if err != nil {
		return nil, fmt.Errorf("loading native code: %w", err)
	}
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("loading native code: %w", err)
	}
	gang, gangErr := purego.Dlsym(handle, abi.GangSymbol)
	scratch, scratchErr := purego.Dlsym(handle, abi.ScratchSymbol)
	run, runErr := purego.Dlsym(handle, abi.RunSymbol)
	c := &code{handle: handle, scratch: scratch, run: run}
	if err := cmp.Or(gangErr, scratchErr, runErr); err != nil {
		c.release()
		return nil, fmt.Errorf("loading native code: %w", err)
	}
	c.tally = findTallyCode(handle)
	width, _, _ := purego.SyscallN(gang)
	c.gang = max(int64(width), 1)
	return c, nil
}

func findTallyCode(handle uintptr) tallyCode {
	var found [len(abi.TallySymbols)]uintptr
	for i, name := range abi.TallySymbols {
		function, err := purego.Dlsym(handle, name)
		if err != nil {
			return tallyCode{}
		}
		found[i] = function
	}
	return tallyCode{size: found[0], clear: found[1], run: found[2], settle: found[3]}
}

func (c *code) release() { _ = purego.Dlclose(c.handle) } // it fails only for what is no handle
