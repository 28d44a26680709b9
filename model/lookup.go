package model

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/hpart/hpart/internal/env"
)

//go:generate go run ../cmd/hpart train -o default.json ../datasets/sweeps/h100-native.jsonl.gz ../datasets/sweeps/h100.jsonl.gz ../datasets/sweeps/epyc-avx512.jsonl.gz ../datasets/sweeps/epyc-avx2.jsonl.gz

//go:embed default.json
var defaultFile []byte

// defaultModel reads the file in one pass, since a first launch waits for it. A test checks the rest.
var defaultModel = sync.OnceValue(func() *Model {
	var stored struct{ Parameters Parameters }
	err := json.Unmarshal(defaultFile, &stored)
	m, invalid := New(stored.Parameters)
	if err != nil || invalid != nil {
		// Only between a change of the features and `go generate`.
		return nominal()
	}
	m.source = "built-in default"
	return m
})

// Default returns the model that is built into hpart.
func Default() *Model { return defaultModel() }

// installedModels names this machine's model in each format version, the latest first.
// Programs built with an earlier release go on reading theirs.
var installedModels = [formatVersion]string{"model-v2", "model"}

// InstalledPath returns where `hpart train --install` keeps this machine's model:
// hpart/model-v2.json in the user's configuration folder.
func InstalledPath() (string, error) { return configPath(installedModels[0]) }

func configPath(what string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no place for this machine's %s: %w", what, err)
	}
	return filepath.Join(dir, "hpart", what+".json"), nil
}

// installed returns the path of this machine's model or profile, or "" if it has none.
func installed(what string) string {
	path, err := configPath(what)
	if err != nil {
		return ""
	}
	// A service's home may be no folder at all, or someone else's.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return ""
	}
	return path
}

// Find returns the first of these that exists:
//
//  1. the file at path, unless path is empty;
//  2. the file that HPART_MODEL names;
//  3. this machine's model, at InstalledPath, or else the one that an earlier release installed;
//  4. compiled, the contents of the file given to `hpart compile --model`;
//  5. the default.
//
// A model that is named or present but unusable is an error, not a reason to
// take the next.
func Find(path string, compiled []byte) (*Model, error) {
	if path != "" {
		return Load(path)
	}
	path, err := env.File("HPART_MODEL")
	if err != nil {
		return nil, err
	}
	if path != "" {
		m, err := Load(path)
		if err != nil {
			return nil, fmt.Errorf("HPART_MODEL: %w", err)
		}
		return m, nil
	}
	for _, name := range installedModels {
		if path := installed(name); path != "" {
			return Load(path)
		}
	}
	if len(compiled) > 0 {
		return Decode("the launcher's model", compiled)
	}
	return Default(), nil
}
