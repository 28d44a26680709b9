package remote

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
)

// acceptClient waits for PoCL's call. Any user of this machine can call a local port, and
// would get the node. So it hangs up on every caller whose socket is not in this process.
func acceptClient(listener net.Listener) (net.Conn, error) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return nil, err
		}
		fd, err := otherEnd(conn)
		if fd >= 0 {
			removeTimeouts(fd)
			return conn, nil
		}
		discard(conn)
		if err != nil {
			return nil, fmt.Errorf("cannot tell PoCL's call from another user's: %w", err)
		}
	}
}

// otherEnd returns this process's descriptor for the far end of a connection, or -1.
func otherEnd(conn net.Conn) (int, error) {
	files, err := os.ReadDir("/proc/self/fd")
	for _, file := range files {
		fd, err := strconv.Atoi(file.Name())
		if err == nil && isAt(syscall.Getsockname, fd, conn.RemoteAddr()) && isAt(syscall.Getpeername, fd, conn.LocalAddr()) {
			return fd, nil
		}
	}
	return -1, err
}

// removeTimeouts lets PoCL's socket wait for ever. PoCL would otherwise take a pause of
// five seconds in a message for a broken connection.
func removeTimeouts(fd int) {
	const tcpUserTimeout = 18
	_ = syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &syscall.Timeval{})
	_ = syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &syscall.Timeval{})
	_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, tcpUserTimeout, 0)
}

func isAt(end func(int) (syscall.Sockaddr, error), fd int, want net.Addr) bool {
	address, _ := end(fd)
	got, ok := address.(*syscall.SockaddrInet4)
	return ok && (&net.TCPAddr{IP: got.Addr[:], Port: got.Port}).String() == want.String()
}
