package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"unicode"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/plaintext"
)

const (
	formatName = "hpart-model"
	// formatVersion covers the file's layout and the formulas that its numbers
	// belong to: the prior's, and the network's inputs and outputs.
	formatVersion = 2
	maxFileSize   = 16 << 20
)

// file is a model as stored: one JSON object, in ASCII if its origin is.
type file struct {
	Format   string `json:"format"`
	Version  int    `json:"version"`
	Features int    `json:"feature_version"`
	// Checksum is the CRC-32 of Parameters without white space.
	Checksum   uint32          `json:"checksum"`
	Parameters json.RawMessage `json:"parameters"`
}

// Encode returns the model as the contents of a model file.
func (m *Model) Encode() ([]byte, error) {
	text, err := json.Marshal(m.parameters)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(file{formatName, formatVersion, features.Version, crc32.ChecksumIEEE(text), text})
	return append(data, '\n'), err
}

// Decode reads the contents of a model file. Errors begin with name.
func Decode(name string, data []byte) (*Model, error) {
	m, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	m.source = name
	return m, nil
}

// decode takes from the default what a file of an earlier version lacks.
func decode(data []byte) (*Model, error) {
	data, err := trimText(data)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errors.New("the model file is empty")
	}
	var f file
	err = json.Unmarshal(data, &f)
	switch {
	case err != nil && bytes.Contains(data, []byte(`"`+formatName+`"`)):
		return nil, fmt.Errorf("the model is truncated or damaged: %w", plaintext.ExplainJSON(data, err))
	case err != nil || f.Format != formatName:
		return nil, errors.New("not an hpart model; `hpart train` writes one")
	case f.Version > formatVersion:
		return nil, fmt.Errorf("the model has format version %d, and this hpart reads up to %d: upgrade hpart, or train it again", f.Version, formatVersion)
	case f.Features > features.Version:
		return nil, fmt.Errorf("the model has feature version %d, and this hpart reads up to %d: upgrade hpart, or train it again", f.Features, features.Version)
	case !f.isVersion1() && (f.Version != formatVersion || f.Features != features.Version):
		return nil, fmt.Errorf("the model has format version %d and feature version %d, which no release wrote; train it again", f.Version, f.Features)
	}
	var p Parameters
	if err := json.Unmarshal(f.Parameters, &p); err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", plaintext.ExplainJSON(nil, err))
	}
	if !f.matches(p) {
		return nil, errors.New("the model is damaged, or was edited: its checksum does not match")
	}
	if f.isVersion1() {
		p.learnNative(&Default().parameters.Prior)
	}
	m, err := New(p)
	if err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	return m, nil
}

// matches reports whether the checksum is that of the parameters: as they stand, or as
// Encode spells them, since a tool such as jq sorts keys and spells numbers its own way.
func (f *file) matches(p Parameters) bool {
	var compact bytes.Buffer
	if json.Compact(&compact, f.Parameters) == nil && crc32.ChecksumIEEE(compact.Bytes()) == f.Checksum {
		return true
	}
	text, err := json.Marshal(p)
	return err == nil && crc32.ChecksumIEEE(text) == f.Checksum
}

// Load reads a model file.
func Load(path string) (*Model, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the model: %w", path, err)
	}
	return Decode(path, data)
}

// trimText returns a file's text without the space after it.
func trimText(data []byte) ([]byte, error) {
	text, err := plaintext.Decode(data)
	return bytes.TrimRightFunc([]byte(text), unicode.IsSpace), err
}

// readLimited reads a file. Its error does not name the path.
func readLimited(path string) (data []byte, err error) {
	defer func() {
		if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
			err = cause.Err
		}
	}()
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // only read
	data, err = io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, errors.New("the file is larger than 16 MiB")
	}
	return data, err
}
