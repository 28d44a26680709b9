package pool

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func yieldThread() { _, _ = unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// currentCore returns the number of the core on which the calling thread runs.
func currentCore() int32 {
	var core int32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	return core
}

// leaveCore moves the calling thread to any other core that it may use, if it is on that one.
// Linux on a virtual machine often wakes a thread on its waker's core though others are idle,
// and then leaves the two to take turns for milliseconds.
func leaveCore(core int32) {
	if currentCore() != core {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	others := allowed
	others.Clear(int(core))
	if unix.SchedSetaffinity(0, &others) == nil { // it refuses an empty set
		_ = unix.SchedSetaffinity(0, &allowed)
	}
}
