package remote

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
)

// listen opens two consecutive ports for the client, which can call nothing but TCP.
func (n *Node) listen() (err error) {
	for range 100 {
		n.listeners[0], err = net.Listen("tcp4", "127.0.0.1:0")
		if err != nil {
			break
		}
		n.listeners[1], err = net.Listen("tcp4", fmt.Sprintf("127.0.0.1:%d", n.localPort()+1))
		if err == nil {
			return nil
		}
		discard(n.listeners[0])
	}
	return fmt.Errorf("no local port for the client: %w", err)
}

func (n *Node) localPort() int { return n.listeners[0].Addr().(*net.TCPAddr).Port }

const (
	relayBytes = 256 << 10
	// bulkBytes is more than a command has.
	bulkBytes = 4 << 10
)

// relay accepts the client's first call to a listener, and no other, and passes what the
// client sends on to the daemon.
func (n *Node) relay(socket int) {
	client, err := acceptClient(n.listeners[socket])
	discard(n.listeners[socket])
	if err != nil {
		n.Lose(err.Error())
		return
	}
	if socket == CommandPort { // the first that the client calls
		n.threads.claim(fmt.Sprint("pocl-", n.localPort()))
	}
	daemon := n.daemon[socket]
	context.AfterFunc(n.ctx, func() { discard(daemon) })
	go n.deliver(daemon, client)

	buffer := make([]byte, relayBytes)
	for {
		size, err := client.Read(buffer)
		if err != nil {
			n.Lose("PoCL closed the connection")
			discard(client)
			return
		}
		n.asked.Store(sequence.Add(1))
		n.threads.sent.Store(true)
		_, err = daemon.Write(buffer[:size])
		if err != nil {
			n.broke(err)
		} else if size > bulkBytes {
			n.traffic.Add(1) // a long upload gets no answer until it ends
		}
	}
}

// sequence orders the traffic of all nodes.
var sequence atomic.Int64

// deliver passes the daemon's replies on to the client, until the connection breaks.
func (n *Node) deliver(daemon, client net.Conn) {
	buffer, replies := make([]byte, relayBytes), replyScanner{refusals: &n.Refusals}
	for {
		size, err := daemon.Read(buffer)
		if err == nil {
			n.traffic.Add(1)
			n.answered.Store(sequence.Add(1))
			if n.started.Load() {
				replies.scan(buffer[:size])
			}
			n.threads.await(&n.callers)
			_, err = client.Write(buffer[:size])
		}
		if err != nil {
			n.broke(err)
			return
		}
	}
}
