package device

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// Source is what a device builds: Binary if there is one, and otherwise Text.
type Source struct {
	Text, Options string
	Binary        []byte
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

// Build builds a program, from the cache if it can. An entry that is damaged, or
// that the driver no longer takes, is built again and replaced.
func (d *Device) Build(source Source) (*Program, error) {
	if err := d.Try(Build); err != nil {
		return nil, err
	}
	context, err := d.open()
	if err != nil {
		return nil, err
	}
	build := func(handle opencl.Program, err error) (*Program, error) {
		log := ""
		if err == nil {
			log, err = handle.Build(d.Info, source.Options)
		}
		if err != nil {
			handle.Release()
			return nil, &BuildError{Cause: err, Log: log, Obstacle: d.Info.BuildObstacle()}
		}
		return &Program{device: d, handle: handle, kernels: map[string]*Kernel{}}, nil
	}
	if source.Binary != nil {
		return build(context.NewProgramFromBinary(d.Info, source.Binary))
	}
	if d.Cache == nil {
		return build(context.NewProgram(source.Text))
	}
	entry := d.Cache.entry(cacheKey(d.Info, source))
	if binary := entry.read(); binary != nil {
		if p, err := build(context.NewProgramFromBinary(d.Info, binary)); err == nil {
			return p, nil
		}
	}
	p, err := build(context.NewProgram(source.Text))
	if err == nil {
		if binary, err := p.Binary(); err == nil {
			entry.write(binary)
		}
	}
	return p, err
}

// Binary returns the program in the driver's own form.
func (p *Program) Binary() ([]byte, error) { return p.handle.Binary() }

// Release frees the program and its kernels, none of which may be in use.
func (p *Program) Release() {
	for _, k := range p.kernels {
		for _, instance := range k.idle {
			instance.Handle.Release()
		}
	}
	p.handle.Release()
}

// A Kernel hands out instances of one of a program's kernels, since threads
// cannot share a cl_kernel.
type Kernel struct {
	// MaxGroup is the largest work-group that is sure to run.
	MaxGroup int64
	// Turn, if not nil, must be held from enqueuing the kernel until it has ended.
	Lock *KernelLock
	// Native, if not nil, runs in place of any instance, on up to Cores threads.
	Native *native.Kernel
	Cores  int

	program *Program
	name    string
	mu      sync.Mutex
	idle    []*Instance
	// refused is the work-items of a group that the driver would not enqueue, or 0.
	refused atomic.Int64
}

// MayRun reports whether a local size is not zeros, and smaller than any that was refused.
// It can exceed MaxGroup, for which NVIDIA's driver says 256 whatever the kernel.
func (k *Kernel) MayRun(local [3]int64) bool {
	items, refused := local[0]*local[1]*local[2], k.refused.Load()
	return items > 0 && (refused == 0 || items < refused)
}

// Refuse notes that the driver would not enqueue a local size.
func (k *Kernel) Refuse(local [3]int64) { k.refused.Store(local[0] * local[1] * local[2]) }

// PoCL's CPU driver counts the users of a kernel's compiled variants without
// telling the variants apart, and aborts the process if one kernel runs twice at
// once with different sizes, even in two contexts. Kernels of one name therefore
// take turns, which costs little: each uses every core.
var turns sync.Map // a *Turn for each name

// A Lock is a lock whose holder can tell that it is wanted.
type KernelLock struct {
	sync.Mutex
	waiting atomic.Int32
}

// Lock waits for the turn.
func (t *KernelLock) Lock() {
	if !t.TryLock() {
		t.waiting.Add(1)
		t.Mutex.Lock()
		t.waiting.Add(-1)
	}
}

// Wanted reports whether anyone is waiting for the turn.
func (t *KernelLock) Wanted() bool { return t.waiting.Load() > 0 }

// Kernel returns the kernel of that name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if k := p.kernels[name]; k != nil {
		return k, nil
	}
	k := &Kernel{program: p, name: name}
	if p.device.Info.NeedsKernelLock {
		turn, _ := turns.LoadOrStore(name, new(KernelLock))
		k.Lock = turn.(*KernelLock)
	}
	instance, err := k.Get()
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	if k.MaxGroup = instance.Handle.MaxGroup(p.device.Info); k.MaxGroup == 0 {
		k.MaxGroup = p.device.Info.MaxGroup
	}
	k.Put(instance)
	p.kernels[name] = k
	return k, nil
}

// An Instance is a cl_kernel that remembers the values of its arguments.
type Instance struct {
	Handle opencl.Kernel
	// Uses counts the times that it has been given back.
	Uses int64
	// Primed says that its node is sure to have got arguments for it.
	Primed bool
	values [][]byte
	// mems has the buffers that were set in epoch.
	mems  []opencl.Mem
	epoch uint64
	// key is what GetFor last gave it out for.
	key uint64
}

// Get returns an instance for the caller's sole use.
func (k *Kernel) Get() (*Instance, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if n := len(k.idle); n > 0 {
		instance := k.idle[n-1]
		k.idle = k.idle[:n-1]
		return instance, nil
	}
	handle, err := k.program.handle.NewKernel(k.name)
	if err != nil {
		return nil, err
	}
	return &Instance{Handle: handle}, nil
}

// maxKeyed instances serve a loop that takes a few sets of buffers in turn.
const maxKeyed = 4

// GetFor is Get for a caller whose arguments hash to key, which is not 0. It prefers
// the instance that last had them, in which nothing needs setting.
func (k *Kernel) GetFor(key uint64) (*Instance, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.IndexFunc(k.idle, func(i *Instance) bool { return i.key == key })
	if i < 0 && len(k.idle) > 0 && (len(k.idle) >= maxKeyed || k.idle[0].key == 0) {
		i = 0
	}
	if i < 0 {
		handle, err := k.program.handle.NewKernel(k.name)
		if err != nil {
			return nil, err
		}
		return &Instance{Handle: handle, key: key}, nil
	}
	instance := k.idle[i]
	instance.key, k.idle = key, slices.Delete(k.idle, i, i+1)
	return instance, nil
}

// Put gives an instance back.
func (k *Kernel) Put(instance *Instance) {
	k.mu.Lock()
	defer k.mu.Unlock()
	instance.Uses++
	k.idle = append(k.idle, instance)
}

// SetValue sets a by-value argument, unless it already has that value.
func (i *Instance) SetValue(caller *opencl.Caller, index int, value []byte) error {
	for index >= len(i.values) {
		i.values = append(i.values, nil)
	}
	if len(value) > 0 && bytes.Equal(i.values[index], value) {
		return nil
	}
	i.values[index] = append(i.values[index][:0], value...)
	err := caller.SetValue(i.Handle, index, i.values[index])
	if err != nil {
		i.values[index] = nil
	}
	return err
}

// SetMem sets an argument to a buffer or an image, unless it already is that.
func (i *Instance) SetMem(caller *opencl.Caller, index int, mem opencl.Mem) error {
	if epoch := opencl.MemEpoch(); epoch != i.epoch {
		i.epoch = epoch
		clear(i.mems)
	}
	for index >= len(i.mems) {
		i.mems = append(i.mems, 0)
	}
	if mem != 0 && i.mems[index] == mem {
		return nil
	}
	i.mems[index] = 0
	err := caller.SetHandle(i.Handle, index, uintptr(mem))
	if err == nil {
		i.mems[index] = mem
	}
	return err
}
