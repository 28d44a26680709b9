package tunnel

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Isolate runs this program again with arguments that make it call Serve, in a new network
// namespace, and returns its exit status. The user namespace around that one needs no
// privileges, and the user is the same inside it.
func Isolate(args ...string) (int, error) {
	server := exec.CommandContext(context.Background(), "/proc/self/exe", args...)
	server.Args[0] = os.Args[0]
	server.Stdin = os.Stdin
	server.Stdout = os.Stdout
	server.Stderr = os.Stderr
	server.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
	err := runChild(server)
	switch {
	case server.ProcessState == nil:
		return 0, refusal(err)
	case !server.ProcessState.Exited():
		return 0, err
	}
	return server.ProcessState.ExitCode(), nil
}

func refusal(err error) error {
	var errno syscall.Errno
	if errors.As(err, &errno) {
		err = errno
	}
	if errno == syscall.ENOSPC { // whose usual words speak of a disk
		err = errors.New("no more are allowed")
	}
	return fmt.Errorf("the daemon is not started, since others could reach it: this user cannot make a network namespace (%w); "+
		"see the sysctls user.max_user_namespaces, user.max_net_namespaces and kernel.apparmor_restrict_unprivileged_userns, "+
		"or a container's seccomp profile", err)
}

// raiseLoopback starts the loopback interface. It fails unless the namespace is a new
// one, in which no interface is up, so that Serve is safe whoever calls it.
func raiseLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 {
			return fmt.Errorf("the daemon is not started, since others could reach it through the interface %s", i.Name)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }() // it carried nothing
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
	if err != nil {
		return refusal(err) // AppArmor grants the namespace, and no rights in it
	}
	return nil
}
