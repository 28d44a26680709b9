//go:build !linux

package node

import (
	"net"
	"sync/atomic"
)

func removeTimeouts(net.Conn) {}

// threads holds answers back only on Linux, the one system on which the engine runs.
type threads struct{ sent atomic.Bool }

func (*threads) claim(string) {}

func (*threads) await() {}

func asLoader(load func()) { load() }
