package sweep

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

// startTimeout is the least time that a worker gets to load its drivers.
const startTimeout = time.Minute

// A process is the sweep's end of a worker. It starts the worker when asked for
// something, and again after a crash or a hang.
type process struct {
	options *Options
	machine *Machine

	cmd     *exec.Cmd
	in      io.WriteCloser
	replies chan reply
	stderr  headWriter
}

// ensure starts the worker if it is not running.
func (p *process) ensure(ctx context.Context) error {
	if p.cmd != nil {
		return nil
	}
	cmd := p.options.Worker()
	p.stderr = headWriter{}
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
	p.cmd, p.in, p.replies = cmd, in, make(chan reply)
	go readReplies(out, p.replies)

	o := p.options
	r := request{Action: open, Runtime: runtimeOptions{o.Devices, o.Discrete, o.InPlace}}
	last, err := p.exchange(ctx, r, max(o.Timeout, startTimeout), nil)
	if err != nil {
		p.stop()
		return err
	}
	p.machine = last.Machine
	return nil
}

func readReplies(out io.Reader, replies chan<- reply) {
	defer close(replies)
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var r reply
		if text, ok := bytes.CutPrefix(line, []byte(replyMark)); ok && json.Unmarshal(text, &r) == nil {
			replies <- r
		}
	}
}

// exchange sends a request to the running worker, passes the rows that come back
// to onRow, and returns the last reply. A worker silent for timeout is killed.
func (p *process) exchange(ctx context.Context, r request, timeout time.Duration, onRow func(Row)) (reply, error) {
	if err := json.NewEncoder(p.in).Encode(r); err != nil {
		return reply{}, p.crash()
	}
	for {
		select {
		case <-ctx.Done():
			p.stop()
			return reply{}, ctx.Err()
		case <-time.After(timeout):
			p.stop()
			return reply{}, fmt.Errorf("a call did not return within %v", timeout)
		case answer, alive := <-p.replies:
			switch {
			case !alive:
				return reply{}, p.crash()
			case answer.Error != "":
				// A failed launch can leave a driver unusable.
				p.stop()
				return answer, errors.New(answer.Error)
			case answer.Last:
				return answer, nil
			case answer.Row != nil:
				onRow(*answer.Row)
			}
		}
	}
}

func (p *process) crash() error {
	cmd := p.cmd
	p.stop()
	cause, _, _ := strings.Cut(strings.TrimSpace(string(p.stderr.head)), "\n")
	return fmt.Errorf("the worker crashed (%v): %s", cmd.ProcessState, cause)
}

// stop kills the worker, if it is running, and waits until it has gone.
func (p *process) stop() {
	if p.cmd == nil {
		return
	}
	_ = p.cmd.Process.Kill() // it may have exited already
	_ = p.cmd.Wait()         // which closes the pipes
	for range p.replies {
	}
	p.cmd = nil
}

// A headWriter keeps the start of what is written to it.
type headWriter struct{ head []byte }

func (h *headWriter) Write(b []byte) (int, error) {
	const limit = 400
	h.head = append(h.head, b[:min(len(b), limit-len(h.head))]...)
	return len(b), nil
}
