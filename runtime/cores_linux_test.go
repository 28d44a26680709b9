package hpart

import (
	"runtime"
	"syscall"
	"testing"
	"time"
)

func processorTime(of int) time.Duration {
	var usage syscall.Rusage
	mustDo(syscall.Getrusage(of, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// On Intel's runtime a thread that waits for a kernel helps to run it, and would be a core too many.
func TestTheCallerLeavesAKernelToTheCoresThatItWasGiven(t *testing.T) {
	t.Setenv("HPART_CPU", "opencl")
	c := openCPU(t, Options{})
	if c.Devices()[0].ComputeUnits == 1 {
		t.Skip("the CPU has one core")
	}
	long := compile(t, `kernel void k(global float *x, int rounds) {
		float v = x[get_global_id(0)];
		for (int i = 0; i < rounds; i++) v = v * v * 0.25f + 0.5f;
		x[get_global_id(0)] = v;
	}`)
	var report Report
	one, x := c.With(Overrides{Cores: 1, Report: &report}), make([]float32, 1<<12)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var own, all time.Duration
	for rounds := int32(1); all < 200*time.Millisecond || rounds < 1<<12; rounds *= 4 {
		ownBefore, allBefore := processorTime(syscall.RUSAGE_THREAD), processorTime(syscall.RUSAGE_SELF)
		mustDo(one.Run(long, Range1D(len(x)).WithLocal(64), Buffer(x), Value(rounds)))
		own = processorTime(syscall.RUSAGE_THREAD) - ownBefore
		all = processorTime(syscall.RUSAGE_SELF) - allBefore
	}
	if report.Devices[0].Cores != 1 || own > all/10 {
		t.Errorf("the caller did %v of %v of work: %v", own, all, &report)
	}
}
