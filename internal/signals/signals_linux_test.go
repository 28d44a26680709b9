package signals

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// unknownCode stands for a handler in a library that came with a driver. It is never run.
const unknownCode = 0x1000

func TestADriversHandlersAreReplacedWhileItsCallLasts(t *testing.T) {
	before := currentActions()
	Preserve(func() {
		for _, taken := range []syscall.Signal{syscall.SIGXFSZ, syscall.SIGTRAP, syscall.SIGUSR1} {
			(&action{handler: unknownCode, flags: resetHand}).install(taken)
		}
		for deadline := time.Now().Add(time.Minute); currentActions() != before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the driver's handlers stayed")
			}
		}
		(&action{handler: unknownCode}).install(syscall.SIGXCPU)
	})
	if currentActions() != before {
		t.Error("a handler that came last stayed")
	}
}

func TestALibraryOfTheHostsIsKnownByTheSignalsThatItTakes(t *testing.T) {
	before := currentActions()
	llvm := action{handler: before[syscall.SIGSEGV].handler, flags: resetHand | onStack | withInfo}
	Preserve(func() {
		for _, taken := range []syscall.Signal{1, 2, 3, 4, 5, 6, 12, 15, 24, 25} {
			llvm.install(taken)
		}
	})
	if currentActions() != before {
		t.Error("its handlers stayed")
	}
}

func TestWhatTheHostDoesMeanwhileStays(t *testing.T) {
	signal.Ignore(syscall.SIGUSR1, syscall.SIGUSR2)
	defer signal.Reset(syscall.SIGUSR1, syscall.SIGUSR2)
	caught := make(chan os.Signal, 1)
	Preserve(func() { signal.Notify(caught, syscall.SIGUSR1) })
	if got, want := actionOf(syscall.SIGUSR1).handler, actionOf(syscall.SIGSEGV).handler; got != want {
		t.Errorf("the handler is at %#x, and Go's at %#x", got, want)
	}
}

func TestAThreadHasTheDriversMaskOnlyDuringTheCall(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	mask := func() uint64 {
		own := setMask(driverMask)
		setMask(own)
		return own
	}
	before := mask()
	AsDriver(func() {
		if got := mask(); got != driverMask {
			t.Errorf("the mask is %#x, want %#x", got, driverMask)
		}
	})
	if after := mask(); after != before || after == driverMask {
		t.Errorf("the mask was %#x, and is %#x", before, after)
	}
}
