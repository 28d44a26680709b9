package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/child"
)

// These are the least times that a worker gets to load its drivers and to build a program.
const (
	startTimeout = time.Minute
	buildTimeout = 5 * time.Minute
)

// A process is the sweep's end of a worker. It starts the worker when asked for
// something, and again after a crash or a hang.
type process struct {
	child.Process[reply]
	options *Options
	machine *sweepfile.Machine
}

// ensure starts the worker if it is not running.
func (p *process) ensure(ctx context.Context) error {
	if p.Running() {
		return nil
	}
	o := p.options
	if err := p.Start(o.Worker()); err != nil {
		return err
	}
	r := request{Action: open, Runtime: runtimeOptions{o.Devices, o.Discrete, o.InPlace}}
	last, err := p.exchange(ctx, r, max(o.Timeout, startTimeout), nil)
	if err != nil {
		return err
	}
	p.machine = last.Machine
	return nil
}

// exchange sends a request to the running worker, passes the rows that come back
// to onRow, and returns the last reply. It kills a worker whose call outlasts timeout.
func (p *process) exchange(ctx context.Context, r request, timeout time.Duration, onRow func(sweepfile.Row)) (reply, error) {
	if err := p.Send(r); err != nil {
		return reply{}, err
	}
	for building := false; ; {
		limit := timeout
		if building {
			limit = max(timeout, buildTimeout)
		}
		answer, err := p.Receive(ctx, limit+heartbeatEvery)
		switch {
		case errors.Is(err, child.ErrSilent) && building:
			return reply{}, fmt.Errorf("the build did not end within %v", limit)
		case errors.Is(err, child.ErrSilent):
			return reply{}, fmt.Errorf("a call did not return within %v; --timeout allows more", limit)
		case err != nil:
			return reply{}, err
		case answer.Error != "":
			// A failed launch can leave a driver unusable.
			p.Stop()
			return answer, errors.New(answer.Error)
		case answer.Last:
			return answer, nil
		case answer.Row != nil:
			onRow(*answer.Row)
		}
		building = answer.Building
	}
}
