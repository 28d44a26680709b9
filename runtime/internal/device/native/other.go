//go:build !linux

package native

import (
	"errors"
	"runtime"

	"github.com/hpart/hpart/internal/toolchain"
)

// Unsupported says why this kind of machine runs no native code.
var Unsupported = errors.New("native code does not run on " + runtime.GOOS)

type cache struct{}

func openCache(string) cache     { return cache{} }
func (cache) read(string) []byte { return nil }

type job struct {
	compiler    toolchain.Compiler
	command     func(object string) []string
	source, key string
	cache       cache
}

func (*job) lastFailure() error      { return nil }
func (*job) start()                  {}
func (*job) finish() ([]byte, error) { return nil, Unsupported }

func load([]byte) (*code, error) { return nil, Unsupported }
func (*code) release()           {}
