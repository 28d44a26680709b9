package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/pipeline"
)

// giveUpAfter is how many launches in a row must see a device fail before their
// shape stops being offered to it.
const giveUpAfter = 3

// execute returns the choice that ran, or nil for an empty range.
func (c *call) execute() (ch *choice, err error) {
	if c.shape.Dims == 0 {
		return nil, nil
	}
	ch, lesson, err := c.decide()
	if err != nil {
		return nil, err
	}
	warnings := len(c.warnings)
	banned, err := c.attempt(ch)
	lesson.end(c, banned == nil && err == nil && len(c.warnings) == warnings)
	defer c.warnOfStrayRead()
	if banned == nil {
		ch.failures.Store(0)
		return ch, err
	}
	// Nothing has changed yet, so the others can have a plan that suits them.
	persistent := ch.failures.Add(1) >= giveUpAfter
	for banned != nil {
		if ch, err = c.choose(banned); err != nil {
			return nil, err
		}
		banned, err = c.attempt(ch)
	}
	if persistent && err == nil {
		c.remember(ch)
	}
	return ch, err
}

// warnOfStrayRead is not a part of attempt, since it says nothing against the call's time.
func (c *call) warnOfStrayRead() {
	if warning := c.launch.Strays.Warning(); warning != "" {
		c.warnings = append(c.warnings, warning)
	}
}

// decide returns the choice for this call: what has been learned for its shape, or
// else the model's.
func (c *call) decide() (*choice, lesson, error) {
	c.makeKey()
	old := c.cached()
	if old != nil && !old.backends.outdated() {
		c.backends = old.backends
		ch, next := old.learner.next(c)
		if ch == nil && c.holds(old) {
			ch, next = old, lesson{learner: old.learner}
		}
		if ch != nil {
			return ch, next, c.checkOverrunsAgain(old, ch)
		}
	}
	ch, err := c.choose(nil)
	if err != nil {
		return nil, lesson{}, err
	}
	c.remember(ch)
	c.warnings = append(c.warnings, ch.buildFailures...)
	return ch, lesson{learner: ch.learner}, nil
}

// isNative reports whether all of a choice's pieces run in native code.
func (ch *choice) isNative() bool {
	return !slices.ContainsFunc(ch.kernels, func(k *device.Kernel) bool { return k != nil && k.Native == nil })
}

// attempt runs a choice. If a device fails before the caller's memory has changed,
// it returns each device's reason to be left out of the next attempt.
func (c *call) attempt(ch *choice) (banned []string, err error) {
	e, l := c.engine, &c.launch
	if len(ch.plan.Pieces) > len(e.devices) {
		e.pipelines <- struct{}{}
		defer func() { <-e.pipelines }()
	}
	given := c.shape.Local
	defer func() { c.shape.Local = given }()
	c.shape.Local = ch.local
	l.Plan, l.Kernel, l.Range, l.Local, l.Blocks, l.Tuning = ch.plan, c.kernel.Kernel, &c.shape, ch.localChoice, e.blocks, &e.tuning
	l.Pool = &e.crew
	l.ImageAlias = c.imageAlias
	for d := range l.Targets {
		t := &l.Targets[d]
		t.Device, t.Kernel, t.Outcome = c.backends.devices[d], ch.kernels[d], pipeline.Outcome{}
		if ch.parts != nil && ch.parts[d] != nil {
			t.Device = ch.parts[d]
		}
	}
	defer l.Release()
	l.Run()
	if !l.Complete() && l.Changed() && l.Strays.Write == nil && !e.options.Reproducible {
		c.resume(ch)
	}

	var failures []error
	for d := range l.Targets {
		if err := l.Targets[d].Err; err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", e.described[d].Name, err))
			c.warnings = append(c.warnings, fmt.Sprintf("%s failed: %v", e.described[d].Name, err))
		}
	}
	switch {
	case l.Strays.Write != nil: // on a driver, the same write would do harm
		return nil, fmt.Errorf("%w; %w", l.Strays.Err(), ErrDataLost)
	case l.Complete():
		l.Merge()
		return nil, nil
	case l.Changed() || len(failures) == 0:
		return nil, fmt.Errorf("%w: %w", ErrDataLost, errors.Join(failures...))
	case e.options.Reproducible:
		return nil, errors.Join(failures...)
	}
	banned = slices.Clone(ch.leftOut)
	for d := range l.Targets {
		if err := l.Targets[d].Err; err != nil {
			banned[d] = "it failed: " + err.Error()
		} else if banned[d] == c.backends.notNative[d] {
			banned[d] = "" // its native code may be worth waiting for now
		}
	}
	return banned, nil
}

// resume offers the unfinished pieces to each sound device in turn: those that
// have done most of this launch first.
func (c *call) resume(ch *choice) {
	if c.kernel.KeepsState || c.imageAlias {
		return // its inputs are on the failed device, or have been overwritten
	}
	l := &c.launch
	var order []int
	for d := range l.Targets {
		if ch.leftOut[d] == "" {
			order = append(order, d)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(l.Targets[b].Items, l.Targets[a].Items) })
	for _, d := range order {
		if t := &l.Targets[d]; t.Err == nil && !l.Lost() && !l.Complete() {
			if t.Kernel, t.Err = c.kernelOn(d); t.Err == nil {
				l.Resume(d)
			}
		}
	}
}
