// Package remote connects the PoCL-Remote client in this process to daemons on other
// machines, and says when one of them is lost. It sends them nothing of its own.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/internal/nodelist"
)

// A Node is a connection to a daemon.
//
// The client of PoCL 6.0 does not survive a broken connection: its calls wait for
// ever, and it tries to reconnect each second, leaking two descriptors every time.
// So it is given sockets on this machine that never break, and their bytes are
// passed on unchanged. Once the node is lost, the client hears nothing more from
// it, even if it wakes up, and what the client sends is dropped.
type Node struct {
	nodelist.Spec
	*Health
	// Timeout is how long the node may be silent while it is waited for.
	Timeout time.Duration
	// Refusals are counted from the end of Start on, before the client sees them.
	Refusals Refusals

	transport transport
	// One of each for commands, and one for data:
	daemon    [2]net.Conn
	listeners [2]net.Listener

	threads threads
	started atomic.Bool
	traffic atomic.Int64
	// asked is when the client last sent something, and answered when the daemon did.
	asked, answered atomic.Int64
}

// A Health says whether a node is lost. Nodes that talk to each other have one
// between them, since a daemon ends its session when a peer goes away.
type Health struct {
	ctx  context.Context
	lose context.CancelCauseFunc

	callers callers
}

func newHealth() *Health {
	ctx, lose := context.WithCancelCause(context.Background())
	return &Health{ctx: ctx, lose: lose}
}

// Lost is closed when the node is lost, which is for good.
func (h *Health) Lost() <-chan struct{} { return h.ctx.Done() }

// Err names the node that was lost and says why, or is nil.
func (h *Health) Err() error { return context.Cause(h.ctx) }

// Lose gives the node up.
func (n *Node) Lose(why string) { n.lose(fmt.Errorf("node %s is lost: %s", n.Name(), why)) }

// Traffic returns a count that grows with the session's traffic.
func (n *Node) Traffic() int64 { return n.traffic.Load() }

// Dial connects to all the nodes at once, or to none. Its error names each node that
// does not answer within the timeout.
func Dial(specs []nodelist.Spec, peers bool, timeout time.Duration) ([]*Node, error) {
	for _, spec := range specs {
		if peers && spec.SSH {
			return nil, fmt.Errorf("node %s cannot be a peer: a daemon that ssh starts has no port for other nodes to reach; "+
				"turn HPART_PEERS off", spec.Name())
		}
	}
	nodes, failures := make([]*Node, len(specs)), make([]error, len(specs))
	health := newHealth()
	var group sync.WaitGroup
	for i, spec := range specs {
		if !peers {
			health = newHealth()
		}
		nodes[i] = &Node{Spec: spec, Health: health, Timeout: timeout}
		group.Go(func() {
			if err := nodes[i].dial(); err != nil {
				failures[i] = fmt.Errorf("node %s: %w", spec.Name(), err)
			}
		})
	}
	group.Wait()
	if err := errors.Join(failures...); err != nil {
		Drop(nodes)
		return nil, err
	}
	for _, n := range nodes {
		go n.relay(0)
		go n.relay(1)
	}
	return nodes, nil
}

// Drop ends the connections.
func Drop(nodes []*Node) {
	for _, n := range nodes {
		n.Lose("it was disconnected")
		if n.transport != nil {
			n.transport.Close()
		}
		for socket := range n.daemon {
			discard(n.daemon[socket])
			discard(n.listeners[socket])
		}
	}
}

// discard closes a socket, if there is one, that has nothing left to deliver.
func discard(socket io.Closer) {
	if socket != nil {
		_ = socket.Close()
	}
}

func (n *Node) dial() (err error) {
	n.transport, err = openTransport(n.Address, n.Timeout, func() { n.traffic.Add(1) })
	if err != nil {
		return err
	}
	context.AfterFunc(n.ctx, n.transport.Close)
	err = n.Probe(CommandPort)
	if err != nil {
		return err
	}
	for socket := range n.daemon {
		n.daemon[socket], err = n.transport.Dial(socket)
		if err != nil {
			return err
		}
	}
	return n.listen()
}

// cause strips a network error of the addresses and calls that it passed through.
func cause(err error) error {
	if failure := (*net.OpError)(nil); errors.As(err, &failure) {
		err = failure.Err
	}
	if failure := (*os.SyscallError)(nil); errors.As(err, &failure) {
		err = failure.Err
	}
	return err
}

// broke gives the node up for an error on one of its connections.
func (n *Node) broke(err error) {
	closed := n.transport.Err(time.Second) // a tunnel tells how its daemon ended, a moment after its sockets
	switch {
	case closed != nil:
		n.Lose(closed.Error())
	case errors.Is(err, io.EOF):
		n.Lose("its daemon closed the connection")
	default:
		n.Lose(cause(err).Error())
	}
}

// A daemon's ports, as offsets from its first. The thread behind the first two can be
// held up for as long as a kernel runs. The third has a thread of its own.
const (
	CommandPort = 0
	PeerPort    = 2
)

// Probe tests that the daemon serves a port. Its machine accepts connections even if
// it is stopped, but only a running daemon hangs up on a caller that has hung up.
func (n *Node) Probe(port int) error {
	deadline := time.Now().Add(n.Timeout)
	conn, err := n.transport.Dial(port)
	if err != nil {
		return err
	}
	defer discard(conn)
	err = errors.Join(conn.SetDeadline(deadline), n.transport.CloseWrite(conn))
	if err != nil {
		return err
	}
	read, err := conn.Read(make([]byte, 1))
	switch {
	case read > 0:
		return fmt.Errorf("what listens on %s is not pocld", n.transport.Describe(port))
	case os.IsTimeout(err):
		return fmt.Errorf("%s is open, but gave no answer in %v: the daemon is frozen, or busy with another program",
			n.transport.Describe(port), n.Timeout)
	}
	return n.transport.Err(0)
}
