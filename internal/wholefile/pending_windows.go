package wholefile

import (
	"bytes"
	"io/fs"

	"github.com/google/renameio/v2/maybe"
)

// A pendingFile stays in memory, since renameio cannot stage a file on Windows.
type pendingFile struct {
	bytes.Buffer
	path string
	perm fs.FileMode
}

func newPendingFile(path string, perm fs.FileMode) (*pendingFile, error) {
	return &pendingFile{path: path, perm: perm}, nil
}

func (p *pendingFile) Sync() error    { return nil }
func (p *pendingFile) Cleanup() error { return nil }

func (p *pendingFile) CloseAtomicallyReplace() error {
	return maybe.WriteFile(p.path, p.Bytes(), p.perm)
}
