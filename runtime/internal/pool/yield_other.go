//go:build !linux

package pool

import "runtime"

func yieldThread() { runtime.Gosched() }
