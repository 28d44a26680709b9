package launches

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/hpart/hpart/internal/training/child"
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
	child.Process[reply]
	command func() *exec.Cmd
	setup   setup
}

func (p *process) start(ctx context.Context) error {
	if p.Running() || ctx.Err() != nil {
		return ctx.Err()
	}
	if err := p.Start(p.command()); err != nil {
		return err
	}
	_, err := p.ask(ctx, request{Action: open, Setup: p.setup}, nil)
	return err
}

// ask sends a request, passes the rows that come back to onRow, and returns the
// last reply. After an error the worker has gone.
func (p *process) ask(ctx context.Context, r request, onRow func(Row)) (last reply, err error) {
	if err := p.start(ctx); err != nil {
		return last, err
	}
	if err := p.Send(r); err != nil {
		return last, err
	}
	for !last.Done {
		timeout := turnTimeout
		if last.Running == "" || last.Running == StarPU {
			timeout = otherTimeout
		}
		next, err := p.Receive(ctx, timeout)
		if errors.Is(err, child.ErrSilent) {
			err = fmt.Errorf("no answer within %v", timeout)
		}
		if err != nil {
			return last, err
		}
		last = next
		if last.Error != "" {
			p.Stop()
			return last, errors.New(last.Error)
		}
		if last.Row != nil {
			onRow(*last.Row)
		}
	}
	return last, nil
}
