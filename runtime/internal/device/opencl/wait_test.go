package opencl

import (
	"errors"
	"testing"
)

func TestAWaitThatReturnsTooSoonIsRepeated(t *testing.T) {
	waits := 0
	err := untilEnded(func() error { waits++; return nil }, func() bool { return waits == 5 })
	if err != nil || waits != 5 {
		t.Errorf("it waited %d times, with error %v", waits, err)
	}
	failure := errors.New("the device has gone")
	if err := untilEnded(func() error { return failure }, func() bool { return false }); err != failure {
		t.Errorf("got %v", err)
	}
}
