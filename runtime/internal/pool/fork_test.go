//go:build unix

package pool

import (
	"syscall"
	"testing"
	"time"
)

// A process that forks leaves its child a copy of each pipe's ends, as Dup does here.
func TestCloseDoesNotWaitForAForkedChild(t *testing.T) {
	var c Pool
	c.Each(2, 2, func(int) {})
	inherited, err := syscall.Dup(int(c.workers[0].wakeWriter.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Close(inherited) }()
	closed := make(chan struct{})
	go func() {
		c.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(5 * time.Second):
		t.Error("Close waits for the last copy of a pipe")
	}
}
