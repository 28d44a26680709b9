package device

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// Source is what a device builds. A driver takes Binary if there is one, and otherwise Text.
type Source struct {
	Text, Options string
	Binary        []byte
	// Native is all that a native device takes.
	Native *native.Kernel
}

// A Program is built for one device. It is safe for concurrent use.
type Program struct {
	device *Device
	handle opencl.Program

	mu      sync.Mutex
	kernels map[string]*Kernel
}

// A BuildError is a build that the driver refused.
type BuildError struct {
	Cause error
	Log   string
	// Obstacle, if not nil, may be the true cause, which the driver does not report.
	Obstacle error
}

func (e *BuildError) Error() string {
	text := "the build failed:\n" + e.Log
	if e.Log == "" {
		text = fmt.Sprintf("the build failed: %v", e.Cause)
	}
	if e.Obstacle != nil {
		text = strings.TrimSpace(text) + "\n" + e.Obstacle.Error()
	}
	return text
}

// Build builds a program.
func (d *Device) Build(source Source) (*Program, error) { return d.Backend.Build(d, source) }

// Binary returns the program in the driver's own form.
func (p *Program) Binary() ([]byte, error) { return p.handle.Binary() }

// Kernel returns the kernel of that name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if k := p.kernels[name]; k != nil {
		return k, nil
	}
	info := p.device.Info
	k := &Kernel{program: p, name: name}
	if info.NeedsKernelLock {
		k.Lock = kernelLockFor(name)
	}
	instance, err := k.Get()
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	k.MaxGroup = cmp.Or(instance.handle.MaxGroup(info), info.MaxGroup)
	k.Put(instance)
	p.kernels[name] = k
	return k, nil
}

// Release frees the program and its kernels, none of which may be in use.
func (p *Program) Release() {
	for _, k := range p.kernels {
		for _, instance := range k.idle {
			instance.handle.Release()
		}
	}
	p.handle.Release()
}
