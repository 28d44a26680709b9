// Package prune keeps a folder of cached builds from growing without end.
package prune

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Entries is how many a folder may hold.
const Entries = 1024

// Oldest removes the oldest quarter of a full cache. The folder may be one that holds
// other things, so only files that are named by a SHA-256 and the suffix count.
func Oldest(dir, suffix string) {
	files, _ := os.ReadDir(dir) // those that could be listed will do
	if len(files) <= Entries {
		return
	}
	written := map[string]time.Time{}
	var names []string
	for _, file := range files {
		if len(file.Name()) != 2*sha256.Size+len(suffix) || filepath.Ext(file.Name()) != suffix {
			continue
		}
		if info, err := file.Info(); err == nil {
			names = append(names, file.Name())
			written[file.Name()] = info.ModTime()
		}
	}
	if len(names) <= Entries {
		return
	}
	slices.SortFunc(names, func(a, b string) int { return written[a].Compare(written[b]) })
	for _, name := range names[:len(names)/4] {
		_ = os.Remove(filepath.Join(dir, name)) // another process may have been first
	}
}
