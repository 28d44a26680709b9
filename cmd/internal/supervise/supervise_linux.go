// Package supervise runs a program so that its caller can hardly tell that a process lies between.
package supervise

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An Ending is how a program ended.
type Ending struct {
	status int
	signal syscall.Signal
}

// A shell's statuses.
const (
	cannotRun = 126
	notFound  = 127
	signalled = 128
)

// relayed has the signals that would end this process and leave the program running.
var relayed = []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM}

// Run runs a command line with more variables, each as NAME=VALUE. If the program cannot
// be started, the ending is what a shell would give.
func Run(args, settings []string) (Ending, error) {
	runtime.LockOSThread() // the child dies with the thread that started it
	defer runtime.UnlockOSThread()

	caught := make(chan os.Signal, len(relayed))
	for _, s := range relayed {
		if !signal.Ignored(s) { // as under nohup, which the child must inherit
			signal.Notify(caught, s)
		}
	}
	defer signal.Stop(caught)
	child, err := start(args, settings)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Ending{status: notFound}, err
	}
	if err != nil {
		return Ending{status: cannotRun}, err
	}
	go func() {
		for s := range caught {
			if !isFromKeyboard(s) {
				_ = child.Process.Signal(s) // it may have ended
			}
		}
	}()
	_ = child.Wait() // its state says more
	status := child.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return Ending{status: signalled + int(status.Signal()), signal: status.Signal()}, nil
	}
	return Ending{status: status.ExitStatus()}, nil
}

// start finds and starts a program as execvp does.
func start(args, settings []string) (*exec.Cmd, error) {
	child := exec.Command(args[0], args[1:]...)
	if errors.Is(child.Err, exec.ErrDot) {
		child.Err = nil
	}
	child.Env = append(os.Environ(), settings...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err := child.Start()
	if errors.Is(err, syscall.ENOEXEC) && args[0] != shell {
		return start(append([]string{shell, child.Path}, args[1:]...), settings)
	}
	return child, err
}

const shell = "/bin/sh"

// isFromKeyboard reports whether a terminal may have sent a signal, and so to the program too.
func isFromKeyboard(s os.Signal) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}

// Repeat ends this process in the same way.
func (e Ending) Repeat() {
	if e.signal != 0 {
		// This process's core would replace the program's, and Go's handlers print stacks.
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
		var byDefault [4]uint64 // a struct sigaction
		const maskBytes = 8
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(e.signal), uintptr(unsafe.Pointer(&byDefault)), 0, maskBytes, 0, 0)
		runtime.LockOSThread()
		_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), e.signal) // failing that, the status says it
	}
	os.Exit(e.status)
}
