// Package child runs a worker process that answers requests in lines of JSON, so
// that a kernel or driver that hangs or crashes takes only the worker with it.
package child

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// mark begins a reply's line, since kernels and drivers can print too.
const mark = "\x1ehpart "

// ErrSilent is the error of a worker that does not reply in time.
var ErrSilent = errors.New("no reply")

// Reply is how a worker writes a reply to its standard output.
func Reply(out io.Writer, reply any) error {
	text, err := json.Marshal(reply)
	if err == nil {
		_, err = fmt.Fprintf(out, "\n%s%s\n", mark, text)
	}
	return err
}

// Serve is a worker's loop: it calls handle for each request that it reads, in turn.
// It returns when in ends, even while handle runs; the process must then exit.
func Serve[Q any](in io.Reader, handle func(request Q)) error {
	requests := make(chan Q, 1)
	defer close(requests)
	go func() {
		for request := range requests {
			handle(request)
		}
	}()
	decoder := json.NewDecoder(in)
	for {
		var request Q
		err := decoder.Decode(&request)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading a worker's request: %w", err)
		}
		requests <- request
	}
}

// A Process is the parent's end of a worker whose replies have type R. The zero
// Process is not running. After an error from any method, it is not running either.
type Process[R any] struct {
	cmd     *exec.Cmd
	in      io.Writer
	replies chan R
	stderr  head
}

// Running reports whether the worker has been started and not stopped.
func (p *Process[R]) Running() bool { return p.cmd != nil }

// Start runs cmd as the worker.
func (p *Process[R]) Start(cmd *exec.Cmd) error {
	p.stderr = nil
	cmd.Stderr, cmd.WaitDelay = &p.stderr, time.Second
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting a worker: %w", err)
	}
	p.cmd = cmd
	p.in = in
	p.replies = make(chan R)
	go read(out, p.replies)
	return nil
}

func read[R any](out io.Reader, replies chan<- R) {
	defer close(replies)
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var reply R
		if text, ok := bytes.CutPrefix(line, []byte(mark)); ok && json.Unmarshal(text, &reply) == nil {
			replies <- reply
		}
	}
}

// Send writes a request.
func (p *Process[R]) Send(request any) error {
	if json.NewEncoder(p.in).Encode(request) != nil {
		return p.crash()
	}
	return nil
}

// Receive waits for the next reply.
func (p *Process[R]) Receive(ctx context.Context, timeout time.Duration) (reply R, err error) {
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(timeout):
		err = ErrSilent
	case next, alive := <-p.replies:
		if !alive {
			return reply, p.crash()
		}
		return next, nil
	}
	p.Stop()
	return reply, err
}

func (p *Process[R]) crash() error {
	cmd := p.cmd
	p.Stop()
	cause, _, _ := strings.Cut(strings.TrimSpace(string(p.stderr)), "\n")
	return fmt.Errorf("the worker crashed (%v): %s", cmd.ProcessState, cause)
}

// Stop kills the worker, if it is running, and waits until it has gone.
func (p *Process[R]) Stop() {
	if p.cmd == nil {
		return
	}
	_ = p.cmd.Process.Kill() // it may have exited already
	_ = p.cmd.Wait()         // which closes the pipes
	for range p.replies {
	}
	p.cmd = nil
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(b []byte) (int, error) {
	const limit = 600
	*h = append(*h, b[:min(len(b), limit-len(*h))]...)
	return len(b), nil
}
