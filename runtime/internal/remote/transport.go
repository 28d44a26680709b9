package remote

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/hpart/hpart/internal/nodelist"
	"github.com/hpart/hpart/internal/tunnel"
)

// A transport carries connections to a daemon's sockets, which are counted from its first port.
type transport interface {
	Dial(socket int) (net.Conn, error)
	// CloseWrite ends what a connection sends, and leaves it open for reading.
	CloseWrite(net.Conn) error
	// Describe names a socket in a message.
	Describe(socket int) string
	// Err says why all connections have broken, if they have or do within the wait.
	Err(wait time.Duration) error
	// Close may be called more than once.
	Close()
}

// openTransport calls progress when an upload advances, if probes cannot show that.
func openTransport(address nodelist.Address, timeout time.Duration, progress func()) (transport, error) {
	if !address.SSH {
		return direct{address, timeout}, nil
	}
	t, err := tunnel.Open(address, timeout, progress)
	if err != nil {
		return nil, err
	}
	return tunnelled{t}, nil
}

// tunnelled reaches a daemon that ssh has started for this process.
type tunnelled struct{ *tunnel.Tunnel }

func (tunnelled) CloseWrite(conn net.Conn) error { return conn.Close() }

func (tunnelled) Describe(int) string { return "the tunnel" }

// direct reaches a daemon that someone else has started, on its ports.
type direct struct {
	address nodelist.Address
	timeout time.Duration
}

func (d direct) Dial(socket int) (net.Conn, error) {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(d.address.Host, strconv.Itoa(d.address.Port+socket)), d.timeout)
	if err == nil {
		return conn, nil
	}
	if os.IsTimeout(err) {
		err = fmt.Errorf("no answer in %v", d.timeout)
	}
	return nil, fmt.Errorf("cannot reach pocld on %s: %w; ssh://%s would start one", d.Describe(socket), cause(err), d.address.Host)
}

func (direct) CloseWrite(conn net.Conn) error { return conn.(*net.TCPConn).CloseWrite() }

func (d direct) Describe(socket int) string { return fmt.Sprint("port ", d.address.Port+socket) }

func (direct) Err(time.Duration) error { return nil }

func (direct) Close() {}
