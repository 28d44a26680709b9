package wholefile

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Lock waits until no other process has locked the file at path, which need not exist.
// Those that read a file, change it and replace it hold the lock throughout. Readers
// need none.
//
// The lock is on a file beside it, since a rename would replace the file under its lock.
func Lock(path string) (unlock func(), err error) {
	if err := checkReplaceable(path); err != nil {
		return nil, CannotWrite(path, err)
	}
	target, err := resolve(path)
	if err != nil {
		return nil, CannotWrite(path, err)
	}
	name := filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+".lock")
	for {
		lock, err := lockedfile.Edit(name)
		if err != nil {
			return nil, CannotWrite(path, err)
		}
		// The last holder removed its file, so a lock on that one excludes nobody.
		held, _ := lock.Stat() // SameFile takes nil for another file
		named, _ := os.Stat(name)
		if os.SameFile(held, named) {
			return func() {
				_ = os.Remove(name) // one that stays is used again
				_ = lock.Close()    // nothing was written
			}, nil
		}
		_ = lock.Close()
	}
}
