package signals

import (
	"syscall"
	"unsafe"
)

// kept leaves out the faults, such as SIGFPE and SIGSEGV: drivers handle those on purpose.
var kept = [...]syscall.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGUSR2,
	syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGXCPU, syscall.SIGXFSZ, syscall.SIGSYS,
}

// An action has room for the kernel's struct sigaction on every architecture.
type action [8]uint64

func sigaction(signal syscall.Signal, set, get *action) bool {
	const maskBytes = 8
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(get)), maskBytes, 0, 0)
	return errno == 0
}

// Preserve calls f, and then puts back the handlers that it replaced.
func Preserve(f func()) {
	for _, signal := range kept {
		if before := new(action); sigaction(signal, nil, before) {
			defer sigaction(signal, before, nil)
		}
	}
	f()
}
