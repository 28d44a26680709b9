// Package native runs kernels on the host's cores, without a driver. It has the system's
// compiler build the C in an artifact, keeps the results in a cache, loads them, and
// deals a launch out to the worker pool. Package abi is its contract with that C.
//
//	Builder -> Library (a kernel's builds) -> Kernel (one, for a shape of launch) -> Call
package native

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/toolchain"
)

// A Library is the builds of one kernel. It is safe for concurrent use.
type Library struct {
	builder *Builder
	program *artifact.Program
	kernel  *artifact.Kernel
	// digest is that of the kernel's C.
	digest func() [sha256.Size]byte

	mu     sync.Mutex
	builds []*Build
	// embedded is the artifact's own object, once it has been looked for.
	embedded *Build
	// failure is the first of any build. No more are started after it.
	failure error
	told    bool
}

// A Build is a variant of a kernel, which the compiler may still be working on.
type Build struct {
	variant abi.Variant
	// lastFailure is that of an earlier process's build of the same variant.
	lastFailure error
	// object and err are set before done is closed. Loading replaces object with code.
	done   chan struct{}
	object []byte
	code   *code
	err    error
}

// Ended reports whether the compiler is through with the build.
func (b *Build) Ended() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// Done returns a channel that is closed once the build has Ended.
func (b *Build) Done() <-chan struct{} { return b.done }

func finishedBuild(variant abi.Variant, object []byte, err error) *Build {
	b := &Build{variant: variant, done: make(chan struct{}), object: object, err: err}
	close(b.done)
	return b
}

// Refusal says why a kernel has no native code, or returns nil.
func Refusal(k *artifact.Kernel) error {
	switch {
	case k.Native == nil:
		return errors.New("it was compiled by an earlier hpart, without native code")
	case k.Native.Refusal != nil:
		return errors.New(k.Native.Refusal.String())
	case k.KeepsState:
		return fmt.Errorf("%s: native code has no program-scope variables", k.Pos)
	}
	return nil
}

// Library returns a kernel's, or its Refusal.
func (b *Builder) Library(p *artifact.Program, k *artifact.Kernel) (*Library, error) {
	if err := Refusal(k); err != nil {
		return nil, err
	}
	l := &Library{builder: b, program: p, kernel: k}
	l.digest = sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256([]byte(p.NativeSource(k))) })
	return l, nil
}

// maxVariants of a kernel are built for particular launches. The general one serves all others.
const maxVariants = 4

// Request returns the best loaded code for a launch of which facts holds, and the build
// that will better it, if the compiler is at work on one. Either may be nil; if both are,
// the error says why. It starts a build only if start is set, and never waits for one.
func (l *Library) Request(facts abi.Variant, start bool) (*Kernel, *Build, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.kernel.Native.Grouped {
		facts.Local = [3]int64{}
	}
	wanted := l.wanted(facts, start)
	pending := wanted != nil && !wanted.Ended() // asked first, so that the caller misses no end
	best := l.best(facts)
	if !pending {
		wanted = nil
	}
	switch {
	case best != nil:
		return newKernel(l.kernel, best), wanted, nil
	case pending:
		return nil, wanted, nil
	}
	return nil, nil, cmp.Or(l.embedded.err, l.builder.Missing(), l.failure, errors.New("its native code has not been built"))
}

// NewFailure returns the failure of a build, unless it has returned one before. While the compiler
// is at work, an earlier process's counts, or a program that always ends first would never hear of it.
func (l *Library) NewFailure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.told {
		return nil
	}
	failure := l.failure
	for _, b := range l.builds {
		if b.Ended() {
			failure = cmp.Or(failure, b.err)
		} else {
			failure = cmp.Or(failure, b.lastFailure)
		}
	}
	l.told = failure != nil
	return failure
}

// wanted returns the build that a launch should have, or nil if it cannot be had.
func (l *Library) wanted(facts abi.Variant, start bool) *Build {
	find := func(v abi.Variant) int {
		return slices.IndexFunc(l.builds, func(b *Build) bool { return b.variant == v })
	}
	if find(facts) < 0 && len(l.builds) >= maxVariants {
		facts = abi.Variant{}
	}
	if i := find(facts); i >= 0 {
		return l.builds[i]
	}
	if l.failure != nil || l.builder.Missing() != nil {
		return nil
	}
	b := l.builder.build(l, facts, start)
	if b != nil {
		l.builds = append(l.builds, b)
	}
	return b
}

// best returns the code that takes most for granted, among that which serves a launch.
func (l *Library) best(facts abi.Variant) *code {
	var best *Build
	for _, b := range l.builds {
		if !b.Ended() || !b.variant.Serves(facts) || best != nil && b.variant.Rank() <= best.variant.Rank() {
			continue
		}
		if b.load() == nil {
			best = b
		}
		l.failure = cmp.Or(l.failure, b.err)
	}
	if best != nil {
		return best.code
	}
	if l.embedded == nil {
		l.embedded = l.loadEmbedded()
	}
	return l.embedded.code
}

// load returns the error of a build that has ended, or of loading it.
func (b *Build) load() error {
	if b.object != nil {
		b.code, b.err = load(b.object)
		b.object = nil
	}
	return b.err
}

// loadEmbedded returns the best of the artifact's objects that loads here. Without any,
// the build has no code; its error is nil unless that is the reason for having none at all.
func (l *Library) loadEmbedded() *Build {
	objects, missing := l.kernel.Native.Objects, l.builder.Missing()
	cause := errors.New("none is for this processor")
	for _, target := range toolchain.Supported() {
		if objects[target] == nil {
			continue
		}
		b := finishedBuild(abi.Variant{}, objects[target], nil)
		cause = b.load()
		if cause == nil {
			return b
		}
	}
	if len(objects) == 0 || missing == nil {
		return new(Build)
	}
	return &Build{err: fmt.Errorf("no embedded object serves (%w), and %w", cause, missing)}
}

// Release unloads the library's code, none of which may be in use. A compiler that is
// at work goes on, for the cache.
func (l *Library) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range append(l.builds, l.embedded) {
		if b != nil && b.code != nil {
			b.code.release()
		}
	}
	l.builds, l.embedded = nil, nil
}

// code is a loaded shared object.
type code struct {
	handle       uintptr
	gang         int64
	scratch, run uintptr
	tally        tallyCode
}
