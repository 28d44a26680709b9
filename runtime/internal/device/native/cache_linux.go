package native

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hpart/hpart/internal/prune"
)

// A cache is folders of shared objects. It only ever saves time, so a failure to read or
// write it is no error. What it holds is run, so it uses no folder and no file that
// another user could have written.
//
// An entry is sealed: it is the object, its key, and the SHA-256 of both in hexadecimal.
type cache struct {
	readable []string
	// writable is one of those, or "".
	writable string
}

const (
	entrySuffix = ".so"
	// workPrefix starts the name of the folder in which a compiler works.
	workPrefix = "hpart-build-"
)

// openCache uses a folder if it can, and otherwise the SpareFolder.
func openCache(folder string) (c cache) {
	if folder == "" {
		return c
	}
	for _, dir := range []string{folder, SpareFolder()} {
		_ = os.MkdirAll(dir, 0o700) // it may be there already, on a file system that is read-only
		dir, ok := private(dir)
		if !ok {
			continue
		}
		c.readable = append(c.readable, dir)
		if unix.Access(dir, unix.W_OK) == nil {
			c.writable = dir
			break
		}
	}
	return c
}

// private returns a folder's real path, and whether no other user can change what it holds.
func private(dir string) (string, bool) {
	dir, err := filepath.EvalSymlinks(dir)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", false
	}
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() || !ownOnly(info) {
		return "", false
	}
	for child := dir; child != "/"; child = filepath.Dir(child) {
		info, err := os.Stat(filepath.Dir(child))
		if err != nil || owner(info) != 0 && owner(info) != os.Geteuid() || shared(info) && info.Mode()&fs.ModeSticky == 0 {
			return "", false
		}
	}
	return dir, true
}

func owner(info fs.FileInfo) int    { return int(info.Sys().(*syscall.Stat_t).Uid) }
func shared(info fs.FileInfo) bool  { return info.Mode()&0o022 != 0 }
func ownOnly(info fs.FileInfo) bool { return owner(info) == os.Geteuid() && !shared(info) }

// read returns the object for a key, or nil.
func (c cache) read(key string) []byte {
	for _, dir := range c.readable {
		file, err := os.OpenFile(filepath.Join(dir, key+entrySuffix), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		var object []byte
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && ownOnly(info) {
			object = unseal(contents(file), key)
		}
		_ = file.Close()
		if object != nil {
			return object
		}
	}
	return nil
}

// note returns the file that has the compiler's output if the last build of a key failed.
func (c cache) note(key string) string { return filepath.Join(c.writable, workPrefix+key+".log") }

// contents returns what can be read of a file, up to a size that no object has.
func contents(file *os.File) []byte {
	data, _ := io.ReadAll(io.NewSectionReader(file, 0, 256<<20))
	return data
}

// unseal returns the object in an entry, or nil if that is damaged or has another key.
func unseal(entry []byte, key string) []byte {
	end := max(len(entry)-2*sha256.Size, 0)
	object, ok := bytes.CutSuffix(entry[:end], []byte(key))
	if !ok || fmt.Sprintf("%x", sha256.Sum256(entry[:end])) != string(entry[end:]) {
		return nil
	}
	return object
}

// tidy bounds the entries, and removes what compilers that were killed have left.
func (c cache) tidy() {
	if c.writable == "" {
		return
	}
	prune.Oldest(c.writable, entrySuffix)
	files, _ := os.ReadDir(c.writable)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), workPrefix) {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(c.writable, file.Name()))
		}
	}
}
