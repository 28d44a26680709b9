package device

import (
	"runtime"
	"testing"
)

func TestAKernelLockBelongsToOneQueueUntilAllItsKernelsHaveEnded(t *testing.T) {
	var l KernelLock
	for range 2 * fairAcquisitions {
		if !l.TryAcquire(1) {
			t.Fatal("the owner was refused a lock that nobody waits for")
		}
	}
	for range 2 * fairAcquisitions {
		if l.TryAcquire(2) {
			t.Fatal("a second queue got the lock")
		}
		l.Release()
	}
	if !l.TryAcquire(2) {
		t.Error("the lock is not free")
	}
}

func TestABusyQueueLetsAWaitingOneHaveTheKernelLock(t *testing.T) {
	var l KernelLock
	l.Acquire(1)
	acquired := make(chan struct{})
	go func() {
		l.Acquire(2)
		close(acquired)
	}()
	for !l.Wanted() {
		runtime.Gosched()
	}
	held := 1
	for held <= fairAcquisitions && l.TryAcquire(1) {
		held++
	}
	if held != fairAcquisitions {
		t.Errorf("the owner acquired the lock %d times", held)
	}
	for range held {
		l.Release()
	}
	<-acquired
	if l.TryAcquire(1) {
		t.Error("the earlier owner still has the lock")
	}
}
