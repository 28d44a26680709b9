package npy

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// InArchive reports whether a ZIP archive begins with an array file, as an .npz does.
func InArchive(archive []byte) bool {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	return err == nil && len(reader.File) > 0 && Named(reader.File[0].Name)
}

// Extract returns one array file of an .npz archive: its only one, or else the one of that name.
func Extract(archive []byte, name string) ([]byte, error) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	var names []string
	for _, f := range reader.File {
		if stem, isArray := strings.CutSuffix(f.Name, ".npy"); isArray {
			names = append(names, stem)
		}
	}
	switch {
	case len(names) == 0:
		return nil, errors.New("it is a ZIP archive with no NumPy array; unpack it")
	case len(names) == 1:
		name = names[0]
	case !slices.Contains(names, name):
		return nil, fmt.Errorf("it has the arrays %s, and none named %s; save it as numpy.savez(FILE, %[2]s=...) does", strings.Join(names, ", "), name)
	}
	member, err := reader.Open(name + ".npy")
	if err != nil {
		return nil, err
	}
	file, err := io.ReadAll(member)
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged: %w", err)
	}
	return file, member.Close()
}
