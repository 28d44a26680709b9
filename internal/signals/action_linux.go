package signals

import (
	"syscall"
	"unsafe"
)

// An action is the kernel's struct sigaction. rest is its restorer and mask, whose
// layout depends on the architecture.
type action struct {
	handler, flags uintptr
	rest           [4]uint64
}

const (
	ignored = 1 // SIG_IGN; SIG_DFL is 0

	withInfo  = 0x4        // SA_SIGINFO
	onStack   = 0x08000000 // SA_ONSTACK
	resetHand = 0x80000000 // SA_RESETHAND

	maskBytes = 8
)

// None of the system calls here can fail for a signal that may be caught.

func actionOf(signal syscall.Signal) action {
	var a action
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&a)), maskBytes, 0, 0)
	return a
}

// install returns the action that it has replaced.
func (a *action) install(signal syscall.Signal) action {
	var old action
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(&old)), maskBytes, 0, 0)
	return old
}

// setMask sets the signals that the thread blocks, and returns those that it did.
func setMask(mask uint64) (old uint64) {
	const replace = 2 // SIG_SETMASK
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, replace, uintptr(unsafe.Pointer(&mask)), uintptr(unsafe.Pointer(&old)), maskBytes, 0, 0)
	return old
}

// A stack is a stack_t: where a thread's handlers run.
type stack [3]uintptr

func signalStack() stack {
	var s stack
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGALTSTACK, 0, uintptr(unsafe.Pointer(&s)), 0)
	return s
}

func (s *stack) install() {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGALTSTACK, uintptr(unsafe.Pointer(s)), 0, 0)
}
