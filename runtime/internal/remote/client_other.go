//go:build !linux

package remote

import (
	"errors"
	"net"
	"sync/atomic"
)

func acceptClient(net.Listener) (net.Conn, error) {
	return nil, errors.New("the host must run Linux")
}

// threads holds answers back only on Linux, the one system on which the engine runs.
type threads struct{ sent atomic.Bool }

func (*threads) claim(string) {}

func (*threads) await(*callers) {}

type callers struct{}

// Call runs a call of PoCL's that may send these nodes a request.
func (*Health) Call(call func()) { call() }

func asLoader(load func()) { load() }
