package tunnel

import (
	"errors"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// runChild runs a command, which has a context, so that it cannot outlive this process. In a
// session of its own it has no terminal to ask on, and survives a Ctrl-C that this process survives.
func runChild(command *exec.Cmd) error {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Setsid = true
	command.SysProcAttr.Pdeathsig = syscall.SIGKILL
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second // its own children may keep its pipes open

	runtime.LockOSThread() // Pdeathsig comes when the thread ends
	defer runtime.UnlockOSThread()
	err := command.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
