package isolate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hpart/hpart/cmd/internal/interrupt"
	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/obstacle"
)

const (
	// marker is set in the child's environment. Turning it off by hand, for a
	// debugger's sake, keeps the command in one process.
	marker = "HPART_ISOLATED"
	// ownStatus is added to the statuses that the child chose, to tell them from
	// those of Go's runtime or of a driver that gives up.
	ownStatus = 64
	// tidyTime is how long an interrupted child has to end, before it is killed.
	tidyTime = 3 * time.Second
)

// IsChild reports whether this is the second process.
func IsChild() bool { return os.Getenv(marker) == "child" }

// Run calls command in a second process with the same command line, and returns
// its exit status, or an error if that process crashed.
func Run(command func() int) (int, error) {
	if IsChild() {
		return ownStatus + command(), nil
	}
	isolated, err := env.Switch(marker, true)
	if err != nil {
		return 0, err
	}
	if !isolated {
		return command(), nil
	}
	self, err := os.Executable()
	if err != nil {
		return command(), nil
	}
	child := &exec.Cmd{
		Path: self, Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout,
		Env:         append(os.Environ(), marker+"=child"),
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	}
	runtime.LockOSThread() // the child dies with the thread that started it
	defer runtime.UnlockOSThread()
	messages, err := child.StderrPipe()
	if err != nil || child.Start() != nil {
		return command(), nil
	}
	// The child may have staged files to remove, so the parent must outlive it.
	ended := make(chan struct{})
	stop := interrupt.Before(func(s os.Signal) {
		_ = child.Process.Signal(s) // it may have ended already
		select {
		case <-ended:
		case <-time.After(tidyTime):
		}
	})
	relay(os.Stderr, messages)
	close(ended)
	stop()
	var exit *exec.ExitError
	if err := child.Wait(); !errors.As(err, &exit) {
		return 0, errors.Join(errors.New("the OpenCL driver ended the process"), err)
	}
	if status := exit.ExitCode() - ownStatus; 0 <= status && status <= 2 {
		return status, nil
	}
	return 0, explain(exit)
}

var signalDump = regexp.MustCompile(`^SIG(ABRT|SEGV|BUS|ILL|FPE|TRAP): `)

// relay copies the child's messages, up to the stacks and registers that Go dumps
// when C code crashes: they say nothing of the kernel. A panic's stack is kept.
func relay(to io.Writer, from io.Reader) {
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadBytes('\n')
		if signalDump.Match(line) {
			to = io.Discard
		}
		_, _ = to.Write(line) // there is nowhere to report a failure, and the child must not block
		if err != nil {
			return
		}
	}
}

func explain(exit *exec.ExitError) error {
	status, _ := exit.Sys().(syscall.WaitStatus)
	switch status.Signal() {
	case syscall.SIGKILL:
		return errors.New("the process was killed, perhaps for lack of memory")
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE:
		return fmt.Errorf("stopped (%w)", exit)
	}
	// Drivers abort when they run out of room.
	if cause := errors.Join(obstacle.LowAddressSpace(), obstacle.FullCache()); cause != nil {
		return fmt.Errorf("the OpenCL driver or the kernel crashed (%w)\n%w", exit, cause)
	}
	return fmt.Errorf("the kernel or its OpenCL driver crashed (%w); the usual cause is an index outside a buffer, "+
		"which oclgrind can locate", exit)
}

// Stdout returns a private handle on standard output, and sends to standard
// error whatever else the process prints from now on.
func Stdout() (*os.File, error) {
	fd, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.Dup2(unix.Stderr, unix.Stdout)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot set standard output aside: %w", err)
	}
	return os.NewFile(uintptr(fd), "standard output"), nil
}
