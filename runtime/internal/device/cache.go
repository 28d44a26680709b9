package device

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hpart/hpart/internal/prune"
	"github.com/hpart/hpart/internal/wholefile"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Cache is a folder of built programs. It only ever saves time, so a failure
// to read or write it is not an error.
//
// An entry is cacheHeader, the SHA-256 of the binary, and the binary. Drivers may
// crash on a damaged one, so none reaches them unchecked.
type Cache struct{ Dir string }

const (
	cacheHeader = "hpart binary 1\n"
	cacheSuffix = ".bin"
)

// An entry is the path of one program's file.
type entry string

// cacheKey stands for a source on a device.
func cacheKey(info *opencl.DeviceInfo, source Source) string {
	text := fmt.Appendf(nil, "%q", []string{info.Platform, info.PlatformVersion, info.Name, info.Driver, source.Options, source.Text})
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (c *Cache) entry(key string) entry { return entry(filepath.Join(c.Dir, key+cacheSuffix)) }

// read returns the entry's binary, or nil if the file is missing or damaged.
func (e entry) read() []byte {
	data, err := os.ReadFile(string(e))
	data, ok := bytes.CutPrefix(data, []byte(cacheHeader))
	if err != nil || !ok || len(data) <= sha256.Size {
		return nil
	}
	sum, binary := [sha256.Size]byte(data), data[sha256.Size:]
	if sha256.Sum256(binary) != sum {
		return nil
	}
	return binary
}

func (e entry) write(binary []byte) {
	dir := filepath.Dir(string(e))
	sum := sha256.Sum256(binary)
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = wholefile.Write(string(e), slices.Concat([]byte(cacheHeader), sum[:], binary), 0o600)
	}
	if err == nil {
		prune.Oldest(dir, cacheSuffix)
	}
}
