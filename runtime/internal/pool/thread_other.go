//go:build !linux

package pool

import "runtime"

func yieldThread() { runtime.Gosched() }

func currentCore() int32 { return 0 }

func leaveCore(int32) {}
