package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/cmd/internal/interrupt"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/toolchain"
)

// embedObjects builds each kernel's native code for each target, and stores the objects in
// the program. It warns of the kernels that have no native code.
func embedObjects(p *artifact.Program, targets []toolchain.Target, warnings io.Writer) error {
	cc, err := toolchain.Find()
	if err != nil {
		return fmt.Errorf("--native: %w", err)
	}
	remove, err := confineTemporaries()
	if err != nil {
		return fmt.Errorf("--native: %w", err)
	}
	defer remove()
	var mu sync.Mutex
	var builds errgroup.Group
	builds.SetLimit(runtime.GOMAXPROCS(0))
	for _, k := range p.Kernels {
		source := p.NativeSource(k)
		if source == "" {
			_, _ = fmt.Fprintf(warnings, "hpart: warning: kernel %s has no native code: %v\n", k.Name, k.Native.Refusal)
			continue
		}
		objects := map[string][]byte{}
		k.Native.Objects = objects
		for _, target := range targets {
			builds.Go(func() error {
				object, err := cc.Build(source, target)
				if err != nil {
					return fmt.Errorf("--native: kernel %s for %s: %w", k.Name, target.Name, err)
				}
				mu.Lock()
				defer mu.Unlock()
				objects[target.Name] = object
				return nil
			})
		}
	}
	return builds.Wait()
}

// confineTemporaries puts the temporary files of this process and its compilers in one
// folder, which Ctrl-C removes too.
func confineTemporaries() (remove func(), err error) {
	dir, err := os.MkdirTemp("", "hpart-")
	if err != nil {
		return nil, err
	}
	stop := interrupt.Before(func(os.Signal) { _ = os.RemoveAll(dir) })
	remove = func() {
		_ = os.RemoveAll(dir) // at worst the system clears it
		stop()
	}
	return remove, os.Setenv("TMPDIR", dir)
}
