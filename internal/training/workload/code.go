package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/words"
)

// Code is all that it takes to compile a kernel again, on any machine.
type Code struct {
	// Kernel may be empty if the source has only one.
	Kernel string
	// Options are -D, -U, -I and -cl-* options.
	Options []string
	Source  string
	// Headers are the included files. Their paths, like those of -I, are relative
	// to the source's folder.
	Headers map[string]string
}

// read fills in the source from a file, and the headers that it includes.
func (c *Code) read(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	for i, option := range c.Options {
		if include, ok := strings.CutPrefix(option, "-I"); ok {
			c.Options[i] = "-I" + relativeTo(dir, include)
		} else if i > 0 && c.Options[i-1] == "-I" {
			c.Options[i] = relativeTo(dir, option)
		}
	}
	options, err := c.compilerOptions(dir)
	if err != nil {
		return err
	}
	result, err := compiler.Compile(path, options)
	if err != nil {
		return err
	}
	c.Headers = map[string]string{}
	for _, file := range result.Files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		text, err := decodeText(data)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if file == path {
			c.Source = text
		} else {
			c.Headers[relativeTo(dir, file)] = text
		}
	}
	return nil
}

// relativeTo rewrites an absolute path as seen from dir.
func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}

func (c *Code) compilerOptions(dir string) (compiler.Options, error) {
	options, err := compiler.ParseOptions(words.Join(c.Options))
	if err != nil {
		return options, fmt.Errorf("options: %w", err)
	}
	for i, include := range options.IncludeDirs {
		options.IncludeDirs[i] = filepath.Join(dir, include)
	}
	return options, nil
}

// Compile compiles the code as the file name.cl.
func (c *Code) Compile(name string) (*artifact.Program, *artifact.Kernel, error) {
	name = filepath.Base(name) + ".cl"
	dir := "."
	if len(c.Headers) > 0 {
		root, err := os.MkdirTemp("", "hpart-headers")
		if err != nil {
			return nil, nil, err
		}
		defer func() { _ = os.RemoveAll(root) }()
		dir, err = c.unpackHeaders(root)
		if err != nil {
			return nil, nil, err
		}
	}
	options, err := c.compilerOptions(dir)
	if err != nil {
		return nil, nil, err
	}
	result, err := compiler.CompileSource(filepath.Join(dir, name), []byte(c.Source), options)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, k := range result.Program.Kernels {
		if k.Name == c.Kernel || c.Kernel == "" && len(result.Program.Kernels) == 1 {
			return result.Program, k, nil
		}
		names = append(names, k.Name)
	}
	return nil, nil, fmt.Errorf("set kernel to one of the source's kernels: [%s]", strings.Join(names, ", "))
}

// unpackHeaders writes the headers under root and returns the source's folder,
// which lies deep enough for paths that begin with "../" to stay under root.
func (c *Code) unpackHeaders(root string) (string, error) {
	depth := 0
	for path := range c.Headers {
		depth = max(depth, strings.Count(path, "../"))
	}
	nest := strings.Repeat("_/", depth)
	for path, text := range c.Headers {
		path = filepath.Join(nest, path)
		if !filepath.IsLocal(path) {
			return "", fmt.Errorf("the header %q has no relative path", path)
		}
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(root, nest)
	return dir, os.MkdirAll(dir, 0o700)
}
