package native

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/toolchain"
)

// A Builder turns C into shared objects for this processor. It is safe for concurrent use.
type Builder struct {
	compiler func() (toolchain.Compiler, error)
	// identity is that of the compiler and the processor.
	identity func() string
	cache    func() cache
}

// NewBuilder returns one that keeps its objects in a folder, or with "" keeps none.
// It looks at the machine only at first need.
func NewBuilder(folder string) *Builder {
	b := &Builder{compiler: sync.OnceValues(toolchain.Find)}
	b.cache = sync.OnceValue(func() cache { return openCache(folder) })
	b.identity = sync.OnceValue(func() string {
		compiler, _ := b.compiler() // Missing has been asked
		return compiler.Identity() + Host().identity
	})
	return b
}

// SpareFolder holds the objects of a user whose own folder will not do, as in a home that is read-only.
func SpareFolder() string {
	return filepath.Join(os.TempDir(), fmt.Sprint("hpart-native-", os.Geteuid()))
}

// Missing says what the machine lacks for building native code, or returns nil.
func (b *Builder) Missing() error {
	if Unsupported != nil {
		return Unsupported
	}
	_, err := b.compiler()
	return err
}

// compilers bounds those that the process runs at once.
var compilers = make(chan struct{}, max(runtime.NumCPU(), 8))

// build returns a variant from the cache, or else sets the compiler to work on it. If it
// may not start one, it returns nil.
func (b *Builder) build(l *Library, variant abi.Variant, start bool) *Build {
	compiler, _ := b.compiler()
	command := func(object string) []string { return compiler.Command(variant, toolchain.ThisProcessor, object) }
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%x %q %s", l.digest(), command(""), b.identity())))
	if object := b.cache().read(key); object != nil {
		return finishedBuild(variant, object, nil)
	}
	if !start {
		return nil
	}
	j := &job{compiler: compiler, command: command, source: l.program.NativeSource(l.kernel), cache: b.cache(), key: key}
	build := &Build{variant: variant, done: make(chan struct{}), lastFailure: j.lastFailure()}
	// The compiler starts before this returns, since the process may be about to end.
	admitted := false
	select {
	case compilers <- struct{}{}:
		admitted = true
		j.start()
	default:
	}
	go func() {
		if !admitted {
			compilers <- struct{}{}
		}
		build.object, build.err = j.finish()
		<-compilers
		close(build.done)
	}()
	return build
}
