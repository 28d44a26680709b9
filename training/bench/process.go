package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// A worker that is silent for so long has hung: in a contender's turn, or while it
// opens devices, builds, or waits for the StarPU harness, which has a limit of its own.
const (
	turnTimeout  = 10 * time.Second
	otherTimeout = time.Minute
)

// A process is the run's end of a worker. It starts the worker when asked for
// something, and again after a failure.
type process struct {
	command func() *exec.Cmd
	setup   setup

	cmd     *exec.Cmd
	in      io.Writer
	replies chan reply
	stderr  head
}

func (p *process) start(ctx context.Context) error {
	if p.cmd != nil || ctx.Err() != nil {
		return ctx.Err()
	}
	cmd := p.command()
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
	replies := make(chan reply)
	p.cmd, p.in, p.replies = cmd, in, replies
	go func() {
		defer close(replies)
		lines := bufio.NewScanner(out)
		for lines.Buffer(nil, 16<<20); lines.Scan(); {
			// Drivers print too.
			if r := new(reply); json.Unmarshal(lines.Bytes(), r) == nil {
				replies <- *r
			}
		}
	}()
	_, err = p.ask(ctx, request{Action: open, Setup: p.setup}, nil)
	return err
}

// ask sends a request, passes the rows that come back to onRow, and returns the
// last reply. After an error the worker has gone.
func (p *process) ask(ctx context.Context, r request, onRow func(Row)) (last reply, err error) {
	if err := p.start(ctx); err != nil {
		return last, err
	}
	_ = json.NewEncoder(p.in).Encode(r) // if this fails, the replies end
	for err == nil && !last.Done {
		timeout := turnTimeout
		if last.Running == "" || last.Running == StarPU {
			timeout = otherTimeout
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(timeout):
			err = fmt.Errorf("no answer within %v", timeout)
		case next, alive := <-p.replies:
			if !alive {
				return last, p.crash()
			}
			if last = next; last.Error != "" {
				err = errors.New(last.Error)
			} else if last.Row != nil {
				onRow(*last.Row)
			}
		}
	}
	if err != nil {
		p.stop()
	}
	return last, err
}

func (p *process) crash() error {
	cmd := p.cmd
	p.stop()
	return fmt.Errorf("the worker crashed (%v): %s", cmd.ProcessState, strings.Join(strings.Fields(string(p.stderr)), " "))
}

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

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(b []byte) (int, error) {
	const limit = 600
	*h = append(*h, b[:min(len(b), limit-len(*h))]...)
	return len(b), nil
}
