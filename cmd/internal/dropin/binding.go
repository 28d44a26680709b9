package dropin

import (
	"bytes"
	"slices"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// A binding is a kernel's arguments as they were at some time. It does not change, and serves
// every launch until an argument does.
type binding struct {
	args     []argument
	indirect []uintptr
	// holds has what a launch must hold: the program, and then each memory.
	holds []resource
	// shares says that it has shared virtual memory, and fault why it cannot be launched.
	shares bool
	fault  error
}

func (k *kernel) set(index uint32, arg argument) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.args[index].equals(&arg) {
		arg.value = slices.Clone(arg.value)
		k.args[index] = arg
		k.bound = nil
	}
}

func (a *argument) equals(b *argument) bool {
	return a.kind == b.kind && a.size == b.size && a.memory == b.memory && a.sampler == b.sampler && a.shared == b.shared &&
		bytes.Equal(a.value, b.value)
}

// binding returns the arguments as they are now.
func (k *kernel) binding() *binding {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.bound != nil {
		return k.bound
	}
	b := &binding{args: slices.Clone(k.args), indirect: k.indirect, shares: len(k.indirect) > 0}
	b.holds = append(make([]resource, 0, len(b.args)+1), k.program)
	if k.localBytes(b.args) > machine.limits.localMemory {
		b.fault = cl.OutOfResources
	}
	for i := range b.args {
		switch a := &b.args[i]; a.kind {
		case unsetArgument:
			b.fault = cl.InvalidKernelArgs
		case sharedArgument:
			b.shares = true
		case memoryArgument:
			b.holds = append(b.holds, a.memory)
			b.shares = b.shares || isShared(a.memory.host)
		}
	}
	k.bound = b
	return b
}

// check returns why the arguments cannot be launched now, or nil.
func (b *binding) check() error {
	if b.fault == nil && slices.ContainsFunc(b.holds, func(r resource) bool { return r.base().holds.Load() <= 0 }) {
		return cl.InvalidMemObject
	}
	return b.fault
}
