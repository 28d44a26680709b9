package node

import (
	"net"
	"os"
	"strconv"
	"syscall"
)

// removeTimeouts finds PoCL's end of a local connection, and lets it wait for ever.
// It would otherwise take a pause of five seconds in a message for a broken
// connection. Without /proc that is what it does.
func removeTimeouts(ours net.Conn) {
	const tcpUserTimeout = 18
	files, _ := os.ReadDir("/proc/self/fd")
	for _, file := range files {
		fd, err := strconv.Atoi(file.Name())
		if err != nil || !isAt(syscall.Getsockname, fd, ours.RemoteAddr()) || !isAt(syscall.Getpeername, fd, ours.LocalAddr()) {
			continue
		}
		_ = syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &syscall.Timeval{})
		_ = syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &syscall.Timeval{})
		_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, tcpUserTimeout, 0)
	}
}

func isAt(end func(int) (syscall.Sockaddr, error), fd int, want net.Addr) bool {
	address, _ := end(fd)
	got, ok := address.(*syscall.SockaddrInet4)
	return ok && (&net.TCPAddr{IP: got.Addr[:], Port: got.Port}).String() == want.String()
}
