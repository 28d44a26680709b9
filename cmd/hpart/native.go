package main

import (
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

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
