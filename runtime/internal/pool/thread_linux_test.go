package pool

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAThreadLeavesACoreAndMayStillUseIt(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		t.Fatal(err)
	}
	const tries = 100
	moves := 0
	for range tries {
		core := currentCore()
		leaveCore(core)
		if currentCore() != core {
			moves++
		}
	}
	if before.Count() > 1 && moves < tries/4 { // the system may move it back at any time
		t.Errorf("it moved %d times in %d", moves, tries)
	}
	if err := unix.SchedGetaffinity(0, &after); err != nil || after != before {
		t.Errorf("it had %d cores, and has %d (%v)", before.Count(), after.Count(), err)
	}
}
