package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// A Trial is a recorded launch to run again with no split given, so that a model chooses.
type Trial struct {
	Row   *sweepfile.Row
	Model *model.Model

	// RunTrials sets the rest, unless the budget ends first. Live has the times of the
	// model's choice and Oracle those of the row's best split, taken in turn.
	Live, Oracle sweepfile.Point
}

// RunTrials runs those trials that were recorded on a machine like this one. Of the
// options it uses Worker, Budget, Timeout, Progress and those that select devices.
func RunTrials(ctx context.Context, options Options, trials []*Trial) error {
	options.Timeout = cmp.Or(options.Timeout, 20*time.Second)
	s := &sweep{Options: options, start: time.Now()}
	s.worker.options = &s.Options
	defer s.worker.Stop()
	if err := s.worker.ensure(ctx); err != nil {
		return err
	}
	here := s.worker.machine.ID()
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool { return t.Row.Machine.ID() != here || t.Row.Workload == "" })
	if len(trials) == 0 {
		return fmt.Errorf("no launch was recorded on a machine like this one, which is %s", here)
	}
	dir, err := os.MkdirTemp("", "hpart-models")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	paths, err := writeModels(dir, trials)
	if err != nil {
		return err
	}
	// A model needs a context of its own. The largest size comes first, so that memory
	// is pinned once for each, and both kinds of memory share a size's data.
	slices.SortStableFunc(trials, func(a, b *Trial) int {
		return cmp.Or(cmp.Compare(paths[a.Model], paths[b.Model]), cmp.Compare(a.Row.Program, b.Row.Program),
			cmp.Compare(b.Row.Size, a.Row.Size), cmp.Compare(a.Row.Memory, b.Row.Memory))
	})
	s.weightLeft = float64(len(trials))
	for _, t := range trials {
		if s.Budget > 0 && s.left() <= 0 {
			break
		}
		s.report(fmt.Sprintf("%s at %d", t.Row.Program, t.Row.Size))
		r := request{Action: rerun, Row: *t.Row, Model: paths[t.Model], Allowance: time.Second}
		if s.Budget > 0 { // making the data takes about as long as timing
			r.Allowance = min(r.Allowance, s.left()/time.Duration(2*s.weightLeft))
		}
		last, err := s.worker.exchange(ctx, r, s.Timeout, nil)
		if err != nil {
			return fmt.Errorf("%s at size %d: %w", t.Row.Program, t.Row.Size, err)
		}
		t.Live, t.Oracle = last.Points[0], last.Points[1]
		s.measuring = time.Since(s.start)
		s.weightDone += 1
		s.weightLeft = s.weightLeft - 1
	}
	return nil
}

func writeModels(dir string, trials []*Trial) (map[*model.Model]string, error) {
	paths := map[*model.Model]string{}
	for _, t := range trials {
		if paths[t.Model] != "" {
			continue
		}
		paths[t.Model] = filepath.Join(dir, fmt.Sprintf("%04d.json", len(paths)))
		data, err := t.Model.Encode()
		if err == nil {
			err = os.WriteFile(paths[t.Model], data, 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// rerun times a row's launch as the model splits it, and at the row's best split.
func (w *worker) rerun(r request) (last reply, err error) {
	if r.Model != w.options.Model {
		w.options.Model = r.Model
		if w.ctx != nil {
			err = w.ctx.Close()
		}
		err = errors.Join(err, w.open())
		if err != nil {
			return last, err
		}
	}
	p, err := w.compile(&r.Row)
	if err != nil {
		return last, err
	}
	if w.last == nil || w.last.program != p || w.lastSize != r.Row.Size || w.lastMemory == sweepfile.Pinned {
		launch, err := p.workload.At(p.kernel, r.Row.Size)
		if err != nil {
			return last, err
		}
		w.last, err = w.prepareChecked(p, launch)
		if err != nil {
			return last, err
		}
	}
	c := w.last
	w.lastSize = r.Row.Size
	w.lastMemory = r.Row.Memory
	if r.Row.Memory == sweepfile.Pinned {
		if err := w.pin(c); err != nil {
			return last, err
		}
	}
	s := survey{subject: c, row: &sweepfile.Row{}, now: time.Now}
	last.Points = []sweepfile.Point{{}, {Split: r.Row.Best().Split}}
	return last, s.duel(&last.Points[0], &last.Points[1], r.Allowance)
}

// duel times two points in turn, each going first in every other round.
func (s *survey) duel(a, b *sweepfile.Point, allowance time.Duration) error {
	for _, p := range []*sweepfile.Point{b, a} {
		s.subject.reset()
		if _, _, err := s.subject.run(p.Split, model.NoTactic); err != nil {
			return err
		}
		if err := s.subject.check(); err != nil {
			return fmt.Errorf("wrong result: %w", err)
		}
	}
	start := s.now()
	for round := 0; round < finalRepeats; round++ {
		// A long call is steady, and two times of it will do.
		if spent := s.now().Sub(start); round >= 2 && spent > allowance && (round >= usualRepeats || spent > 4*allowance) {
			break
		}
		s.subject.reset()
		for _, p := range []*sweepfile.Point{a, b} {
			if err := s.take(p, round == 0 || p.Median() < short); err != nil {
				return err
			}
		}
		a, b = b, a
	}
	return nil
}
