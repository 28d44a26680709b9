package launch

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/npy"
	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
)

// Saves returns the files for a list of NAME=FILE. They refer to the arguments'
// data, so that writing them after the launch saves its results.
func (l *Launch) Saves(assignments []string) ([]output.File, error) {
	var files []output.File
	for _, assignment := range assignments {
		i, path, err := l.cutName("--save", "FILE", assignment)
		if err != nil {
			return nil, err
		}
		a := &l.Args[i]
		if !a.InMemory() {
			return nil, cmdline.Misusef("--save %s: only a buffer that is not null, or an image, can be saved", a.Name)
		}
		if hasExtension(path, ".npz") || isTable(path) && element.Size(a.Element()) > 1 {
			return nil, cmdline.Misusef("--save %s: %s would hold raw bytes, which its name denies; use .npy or .bin", a.Name, path)
		}
		var header []byte
		if npy.Named(path) {
			header, err = a.arrayHeader()
			if err != nil {
				return nil, fmt.Errorf("--save %s: %w", a.Name, err)
			}
		}
		files = append(files, output.File{Path: path, Parts: [][]byte{header, a.Data}})
	}
	return files, nil
}

// arrayHeader keeps the shape of an array that came from a NumPy file.
func (a *Arg) arrayHeader() ([]byte, error) {
	t := a.Element()
	size := element.Size(t)
	switch {
	case a.npyHeader != nil:
		return a.npyHeader, nil
	case a.Kind == artifact.Image:
		shape := []int64{int64(a.Image.Depth), int64(a.Image.Height), int64(a.Image.Width)}
		return npy.Header(t, slices.DeleteFunc(shape, func(n int64) bool { return n == 0 })...), nil
	case len(a.Data)%size != 0:
		return nil, fmt.Errorf("its %d bytes are not a whole number of %s; save them raw", len(a.Data), element.Name(t))
	}
	return npy.Header(t, int64(len(a.Data)/size)), nil
}
