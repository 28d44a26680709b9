package device

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A Kernel is one of a program's kernels. If a driver runs it, it hands out instances,
// since threads cannot share a cl_kernel.
type Kernel struct {
	// MaxGroup is the largest work-group that is sure to run.
	MaxGroup int64
	// Lock, if not nil, must be held from enqueuing the kernel until it has ended.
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

// Synchronous reports whether a run of the kernel has ended when it returns. On a CPU that has
// both back ends, that depends on the kernel.
func (k *Kernel) Synchronous() bool { return k.program.device.Info.Synchronous }

// MayRun reports whether a local size is not zeros, and smaller than any that was refused.
// The size can exceed MaxGroup, for which NVIDIA's driver says 256 whatever the kernel.
func (k *Kernel) MayRun(local [3]int64) bool {
	items := local[0] * local[1] * local[2]
	refused := k.refused.Load()
	return items > 0 && (refused == 0 || items < refused)
}

// Refuse notes that the driver would not enqueue a local size.
func (k *Kernel) Refuse(local [3]int64) { k.refused.Store(local[0] * local[1] * local[2]) }

// An Instance is a cl_kernel that remembers its arguments, so that only changed ones are set.
type Instance struct {
	handle opencl.Kernel
	// uses counts the times that the instance has been given back.
	uses int64
	// primed says that a driver that SkipsZeroArguments is sure to have sent arguments for it.
	primed bool
	values [][]byte
	// mems has the buffers that were set while opencl.MemEpoch was epoch.
	mems  []opencl.Mem
	epoch uint64
	// key is what getFor last gave the instance out for.
	key uint64
}

// Get returns an instance for the caller's sole use.
func (k *Kernel) Get() (*Instance, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.idle) == 0 {
		return k.newInstance(0)
	}
	return k.takeIdle(len(k.idle) - 1), nil
}

// maxKeyed instances serve a loop that takes a few sets of buffers in turn.
const maxKeyed = 4

// getFor is Get for a caller whose arguments hash to key, which is not 0. It prefers
// the instance that last had those arguments, in which nothing needs setting.
func (k *Kernel) getFor(key uint64) (*Instance, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.IndexFunc(k.idle, func(i *Instance) bool { return i.key == key })
	if i < 0 && len(k.idle) > 0 && (len(k.idle) >= maxKeyed || k.idle[0].key == 0) {
		i = 0
	}
	if i < 0 {
		return k.newInstance(key)
	}
	instance := k.takeIdle(i)
	instance.key = key
	return instance, nil
}

func (k *Kernel) newInstance(key uint64) (*Instance, error) {
	handle, err := k.program.handle.NewKernel(k.name)
	if err != nil {
		return nil, err
	}
	return &Instance{handle: handle, key: key}, nil
}

func (k *Kernel) takeIdle(i int) *Instance {
	instance := k.idle[i]
	k.idle = slices.Delete(k.idle, i, i+1)
	return instance
}

// Put gives an instance back.
func (k *Kernel) Put(instance *Instance) {
	k.mu.Lock()
	defer k.mu.Unlock()
	instance.uses++
	k.idle = append(k.idle, instance)
}

// enqueue runs one of this package's own kernels, in work-groups of one dimension, on an
// instance whose arguments setArgs has set.
func (k *Kernel) enqueue(chain *opencl.Chain, groups, groupSize int64, setArgs func(*Instance) error) error {
	instance, err := k.Get()
	if err != nil {
		return err
	}
	defer k.Put(instance)
	err = setArgs(instance)
	if err != nil {
		return err
	}
	return chain.Kernel(instance.handle, 1, [3]int64{}, [3]int64{groups * groupSize}, [3]int64{groupSize})
}

// setValue sets a by-value argument, unless it already has that value.
func (i *Instance) setValue(caller *opencl.Caller, index int, value []byte) error {
	for index >= len(i.values) {
		i.values = append(i.values, nil)
	}
	if len(value) > 0 && bytes.Equal(i.values[index], value) {
		return nil
	}
	i.values[index] = append(i.values[index][:0], value...)
	err := caller.SetValue(i.handle, index, i.values[index])
	if err != nil {
		i.values[index] = nil
	}
	return err
}

// setLongs sets an argument to a long, or to a vector of up to eight.
func (i *Instance) setLongs(caller *opencl.Caller, index int, longs ...int64) error {
	var value [64]byte
	for n, long := range longs {
		binary.LittleEndian.PutUint64(value[8*n:], uint64(long))
	}
	return i.setValue(caller, index, value[:8*len(longs)])
}

// setMem sets an argument to a buffer or an image, unless it already is that.
func (i *Instance) setMem(caller *opencl.Caller, index int, mem opencl.Mem) error {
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
	err := caller.SetHandle(i.handle, index, uintptr(mem))
	if err == nil {
		i.mems[index] = mem
	}
	return err
}
