package hpart

import "github.com/hpart/hpart/compiler/region"

// Whether a launch certainly overruns a buffer can depend on what another holds, such as an
// offset. A plan need not: one for a single device serves whatever the contents. So the verdict
// is kept beside the plan, with the contents on which it rests.

// checkOverruns looks at buffers' contents too, and returns those that it has consulted.
// It leaves them hidden, so that no plan rests on them needlessly.
func (ch *chooser) checkOverruns() (consulted []region.Probes, err error) {
	if ch.ragged {
		return nil, nil
	}
	ch.showContents(true)
	defer ch.showContents(false)
	for _, evaluator := range ch.evaluators() {
		if err := evaluator.Check(); err != nil {
			return nil, err
		}
		if probes := evaluator.Probes(); probes.Len() > 0 {
			consulted = append(consulted, probes)
		}
	}
	return consulted, nil
}

// checkOverrunsAgain repeats the check for a call of a cached choice's shape, unless what it
// consulted is unchanged. Native code checks each access itself, so if it is to run all of the
// call, a few offsets are worth a look but an index array is not.
func (c *call) checkOverrunsAgain(old, next *choice) error {
	const fewValues = 1024
	checked := *old.checked.Load()
	if len(checked) == 0 || checked[0].Values() > fewValues && next.isNative() {
		return nil
	}
	defer c.showContents(false)
	if c.contains(checked) {
		return nil
	}
	ch := &chooser{call: c, choice: new(choice), launchShape: c.shape}
	ch.launchShape.Local = old.local
	consulted, err := ch.checkOverruns()
	if err == nil {
		old.checked.Store(&consulted)
	}
	return err
}
