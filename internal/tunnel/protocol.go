// Package tunnel starts a node's daemon through the user's OpenSSH, and carries its connections.
//
//	host                        node
//	Open -> ssh ~~~~~~~~~~~~~~> sshd -> Isolate -> [ Serve -> pocld ]
//
// The brackets are a network namespace that has nothing but a loopback interface of its
// own. The only way in is Serve's standard input and output, and when they close it ends
// the daemon. On them, after a line of greeting, is a yamux session. The host opens every
// stream, and its first byte is a request.
package tunnel

import (
	"io"
	"math"
	"time"

	"github.com/hashicorp/yamux"
)

// The greeting says that the daemon is listening. A change to anything in this file
// needs a new version.
const (
	greeting = "hpart node protocol "
	version  = "1"
)

// A request says what a stream is for. The requests below sockets connect it to one of the
// daemon's sockets, which are counted from its first port.
type request byte

const (
	sockets = 3
	// pulseRequest asks for a byte at each pulseInterval: whether an upload has advanced.
	// The pulse is also how a node's TCP finds out that the host has vanished.
	pulseRequest request = 'p'
	// outputRequest asks for what kernels print.
	outputRequest request = 'o'
)

const (
	pulseInterval = 500 * time.Millisecond
	// uploadBytes is more than the probes of one pulseInterval have.
	uploadBytes = 4 << 10

	idle, advanced byte = 0, 1
)

// sessionConfig turns all of yamux's timeouts off. The runtime judges whether a node is
// lost, and a host may be stopped in a debugger for any time.
func sessionConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = math.MaxInt64
	config.StreamOpenTimeout = 0
	config.StreamCloseTimeout = 0
	config.MaxStreamWindowSize = 4 << 20 // twice ssh's own
	config.LogOutput = io.Discard
	return config
}

// A duplex is two pipes as one connection.
type duplex struct {
	io.Reader
	io.WriteCloser
}
