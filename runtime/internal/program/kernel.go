package program

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/background"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// A Kernel is one kernel of a Program.
type Kernel struct {
	*launch.Kernel
	Program *Program
	// For each device:
	drivers []driverKernel
	natives []nativeKernel
}

// A driverKernel is a kernel as one device's driver builds it.
type driverKernel struct {
	// variant is the place of its analysis among the kernel's Variants.
	variant int
	once    sync.Once
	// kernel and err are set before ended is.
	kernel *device.Kernel
	err    error
	ended  atomic.Bool
	// prepared says that a build has been started that nobody waits for, and used that a
	// launch has been given the kernel.
	prepared, used atomic.Bool
}

// A nativeKernel is a kernel's native code for one device, or why it has none.
type nativeKernel struct {
	variant int
	library *native.Library
	err     error
	// others may take its place, and have a library.
	others []nativeKernel
}

// Kernel returns a new handle for the kernel of that name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	own, err := find(p.Compiled, name)
	if err != nil {
		return nil, err
	}
	var variants []*artifact.Kernel
	for d, b := range p.builds {
		variants = append(variants, b.main.Kernel(name), b.compiled.Kernel(name))
		for _, other := range b.others {
			if p.machine.Natives[d] != nil {
				variants = append(variants, other.Kernel(name))
			}
		}
	}
	joined, err := launch.NewKernel(p.Compiled, own, variants...)
	if err != nil {
		return nil, err
	}
	k := &Kernel{Kernel: joined, Program: p, drivers: make([]driverKernel, len(p.builds)), natives: make([]nativeKernel, len(p.builds))}
	for d, b := range p.builds {
		k.drivers[d].variant = max(slices.Index(k.Variants, b.compiled.Kernel(name)), 0)
		if p.machine.Natives[d] == nil {
			continue
		}
		k.natives[d] = k.inNativeCode(d, b.main)
		for _, program := range b.others {
			if other := k.inNativeCode(d, program); other.err == nil && !k.KeepsState {
				k.natives[d].others = append(k.natives[d].others, other)
			}
		}
	}
	return k, nil
}

// inNativeCode returns the kernel as a program has it, for a device with that back end.
func (k *Kernel) inNativeCode(d int, from *artifact.Program) nativeKernel {
	analysis := from.Kernel(k.Name)
	library, err := k.Program.library(d, from, analysis)
	return nativeKernel{variant: slices.Index(k.Variants, analysis), library: library, err: err}
}

func (p *Program) library(d int, from *artifact.Program, analysis *artifact.Kernel) (*native.Library, error) {
	if p.builds[d].forDriver && !p.machine.Devices[d].IsNative() {
		return nil, errors.New("its variant has options or a binary for the driver")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.libraries[analysis] == nil {
		library, err := p.machine.Builder.Library(from, analysis)
		if err != nil {
			return nil, err
		}
		p.libraries[analysis] = library
	}
	return p.libraries[analysis], nil
}

// onDriver returns the kernel as a device's driver has built it, for which it may have to wait.
func (k *Kernel) onDriver(d int) *driverKernel {
	own := &k.drivers[d]
	own.once.Do(func() {
		defer own.ended.Store(true)
		var built *device.Program
		built, own.err = k.Program.builds[d].run()
		if own.err == nil {
			own.kernel, own.err = built.Kernel(k.Name)
		}
	})
	return own
}

// ifBuilt is onDriver if that would not wait for a build, and otherwise nil.
func (k *Kernel) ifBuilt(d int) *driverKernel {
	if k.drivers[d].ended.Load() || k.Program.builds[d].built.Load() != nil {
		return k.onDriver(d)
	}
	return nil
}

// startBuild starts onDriver. It returns a channel that is closed when that has ended.
func (k *Kernel) startBuild(d int) <-chan struct{} {
	ended := make(chan struct{})
	k.Program.inBackground(func() {
		defer close(ended)
		k.onDriver(d)
	})
	return ended
}

// prepare starts a build that no launch waits for, and so logs its failure.
func (k *Kernel) prepare(d int) {
	if k.drivers[d].prepared.Swap(true) {
		return
	}
	p := k.Program
	p.inBackground(func() {
		if err := k.onDriver(d).err; err != nil {
			p.machine.Log.Printf("warning: %s: %s: %v", k.Name, p.machine.Described[d].Name, err)
		}
	})
}

// inBackground starts a build, which Release and the process's exit will wait for.
func (p *Program) inBackground(build func()) {
	p.preparing.Add(1)
	background.Go(func() {
		defer p.preparing.Done()
		build()
	})
}
