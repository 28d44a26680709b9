package signals

import (
	"runtime"
	"sync"
	"syscall"
	"time"
)

// driverMask is what a driver's threads block: all but their own faults, the profiler's
// tick and the C library's two signals. So none of the host's signals reaches them. It also
// leaves out signal 16, which nothing sends, so that no other thread has this very mask.
const driverMask = ^uint64(1<<(syscall.SIGILL-1) | 1<<(syscall.SIGTRAP-1) | 1<<(syscall.SIGBUS-1) | 1<<(syscall.SIGFPE-1) |
	1<<(syscall.SIGSEGV-1) | 1<<(syscall.SIGSYS-1) | 1<<(syscall.SIGPROF-1) |
	1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGSTOP-1) | // which cannot be blocked
	1<<(32-1) | 1<<(33-1) | 1<<(16-1))

// AsDriver calls f on a thread that counts as a driver's, as do the threads that f starts.
func AsDriver(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer setMask(setMask(driverMask))
	f()
}

// Preserve calls f as [AsDriver] does, and puts back the handlers that a driver replaces
// meanwhile. Calls may overlap. A handler that the host installs meanwhile stays.
func Preserve(f func()) {
	host.enter()
	defer host.leave()
	AsDriver(func() {
		// LLVM also gives the calling thread another stack for handlers.
		own := signalStack()
		defer own.install()
		f()
	})
}

// standardSignals is one more than the last signal that is not a real-time one.
const standardSignals = 32

// A keeper holds the host's handlers while any call of Preserve lasts.
type keeper struct {
	mu       sync.Mutex
	calls    int
	watching bool
	actions  [standardSignals]action
	// code is what the process had loaded before any driver was.
	code func() segments
	// llvm has the indices in code of LLVM's libraries, once they have taken signals in these calls.
	llvm map[int]bool
}

var host = keeper{code: sync.OnceValue(loadedCode)}

func (k *keeper) enter() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.code()
	k.calls++
	if k.calls == 1 {
		k.actions = currentActions()
		k.llvm = map[int]bool{}
	}
	if !k.watching {
		k.watching = true
		go k.watch()
	}
}

func (k *keeper) leave() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.restore()
	k.calls--
}

// watch restores the handlers without waiting for the driver's call to end, which can take
// seconds. Nothing can stop a library from installing one, so that is as soon as can be.
func (k *keeper) watch() {
	pause := syscall.NsecToTimespec(int64(200 * time.Microsecond))
	for k.check() {
		_ = syscall.Nanosleep(&pause, nil) // Go's timers wait for a millisecond; an early end is harmless
	}
}

// check restores the handlers if one of those that matter most has changed. It reports
// whether there is still a call to watch.
func (k *keeper) check() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.watching = k.calls > 0
	changed := func(signal syscall.Signal) bool { return actionOf(signal) != k.actions[signal] }
	if k.watching && (changed(syscall.SIGSEGV) || changed(syscall.SIGUSR1) || changed(syscall.SIGFPE)) {
		k.restore()
	}
	return k.watching
}

func currentActions() (actions [standardSignals]action) {
	for signal := syscall.Signal(1); signal < standardSignals; signal++ {
		actions[signal] = actionOf(signal)
	}
	return actions
}

// restore puts back what drivers have replaced, and notes what the host has.
func (k *keeper) restore() {
	now := currentActions()
	k.findLLVM(&now)
	for signal := syscall.Signal(1); signal < standardSignals; signal++ {
		installed := now[signal]
		for wanted := k.judge(signal, installed); wanted != installed; {
			replaced := wanted.install(signal)
			if replaced == installed {
				break
			}
			// Another thread has installed one since now was read.
			installed = wanted
			wanted = k.judge(signal, replaced)
		}
	}
}

// judge returns the action that a signal should have, given one that was found on it.
func (k *keeper) judge(signal syscall.Signal, found action) action {
	kept := &k.actions[signal]
	once := found.flags&resetHand != 0
	switch {
	case found == *kept:
	case signal == syscall.SIGFPE && isBehindDispatcher(found):
		// LLVM's handler has run, and put back what it once found.
	case !k.isDrivers(signal, found) && once:
		return found // findLLVM may yet recognise it
	case !k.isDrivers(signal, found):
		*kept = found
	case signal == syscall.SIGFPE && !once:
		// A handler that serves once is there to report a crash, and this one to go on.
		*kept = dispatcher(*kept, found)
	}
	return *kept
}

// isDrivers reports whether a new action is a driver's: its code came with the drivers, or is
// LLVM's, or it takes SIGFPE in LLVM's wake, as PoCL does.
func (k *keeper) isDrivers(signal syscall.Signal, a action) bool {
	segment := k.code().find(a.handler)
	return a.handler > ignored && (segment < 0 || k.llvm[segment] || signal == syscall.SIGFPE && len(k.llvm) > 0)
}

// findLLVM notes the libraries that have just taken many signals for one use each. That
// tells a driver's from the host's where the host has loaded the driver itself.
func (k *keeper) findLLVM(now *[standardSignals]action) {
	const many = 10 // those that LLVM takes up to SIGSEGV
	taken := map[int]int{}
	for signal, a := range now {
		if a == k.actions[signal] || a.flags&resetHand == 0 {
			continue
		}
		segment := k.code().find(a.handler)
		taken[segment]++
		if taken[segment] == many {
			k.llvm[segment] = true
		}
	}
}
