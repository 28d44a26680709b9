// Package interrupt lets a command tidy up before Ctrl-C, or a like signal, ends it.
package interrupt

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Before has tidy called if a signal to end the process comes before stop. The signal
// then takes its course, and stop does not return.
func Before(tidy func(os.Signal)) (stop func()) {
	signals, stopped := make(chan os.Signal, 1), make(chan struct{})
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		defer close(stopped)
		s, signalled := <-signals
		if signalled {
			tidy(s)
			signal.Reset(s) // not before: a child gets Ctrl-C from the terminal, and again from its parent
			raise(s)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
		<-stopped
	}
}

// raise ends the process by a signal, which is how a shell knows to stop its script too.
func raise(s os.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err == nil && self.Signal(s) == nil {
		time.Sleep(time.Second) // another thread may take it
	}
	os.Exit(1)
}
