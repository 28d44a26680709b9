package program

import (
	"testing"
	"time"

	"github.com/hpart/hpart/runtime/internal/policy"
)

func TestAProgramsKernelsShareOneWaitForNativeCode(t *testing.T) {
	longestBuild.Store(int64(time.Millisecond))
	defer longestBuild.Store(0)
	p := new(Program)
	var requests [2]policy.Request
	for i := range requests {
		code := &Code{kernel: &Kernel{Program: p}}
		if code.AwaitNative(&requests[i]) {
			t.Fatal("native code came with no build")
		}
	}
	if requests[0].Waited < time.Millisecond || requests[1].Waited != 0 {
		t.Errorf("the kernels waited for %v and %v", requests[0].Waited, requests[1].Waited)
	}
}
