package hpart

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// PoCL never runs a command behind an event that has failed, and aborts if one fails later.
func TestAFailedEventFailsTheLaunchesThatWaitForIt(t *testing.T) {
	const n = 1 << 12
	for _, inOrder := range []bool{true, false} {
		for _, split := range [][]float64{{100, 0}, {50, 50}} {
			t.Run(fmt.Sprint(inOrder, split), func(t *testing.T) {
				p := newHostProgram(t)
				queue, mem := p.queue(t, inOrder), p.buffer(t, n)
				c := must(Adopt(uintptr(queue), p.withHelper(t)))
				adopted, ordinary := twin{must(AdoptBuffer[uint32](c, uintptr(mem))), make([]uint32, n)}, twin{counting(n, 1), counting(n, 1)}
				for _, x := range []twin{adopted, ordinary, numbered(c, n)} {
					for _, early := range []bool{true, false} {
						gate, y := must(p.context.NewEvent()), numbered(c, n)
						if p.RetainEvent(gate); early {
							p.SetUserEvent(gate, false)
						}
						var first, second uintptr
						mustDo(stamp(c.With(Overrides{Async: true, Split: split, After: []uintptr{uintptr(gate)}, Done: &first}), x))
						mustDo(stamp(c.With(Overrides{Async: true, Split: split, After: []uintptr{first}, Done: &second}), y))
						p.ReleaseEvent(gate)
						if p.ReleaseEvent(opencl.Event(first)); !early {
							p.SetUserEvent(gate, false)
						}
						wantError(t, c.Acquire(Reads(x.real)), "an event that it waits for has failed")
						wantError(t, c.Acquire(Reads(y.real)), "an event that it waits for has failed")
						wantError(t, c.Wait(), "an event that it waits for has failed")
						_, err := p.Ended(opencl.Event(second))
						wantError(t, err, "failed")
						p.ReleaseEvent(opencl.Event(second))
						p.given += 2
						mustDo(p.Finish(queue), stamp(on(c, split...), x))
						x.verify(t, c)
					}
				}
				mustDo(c.Close())
			})
		}
	}
}

func TestAJobsWaitEndsOnlyItsOwnLoss(t *testing.T) {
	p := newHostProgram(t)
	mem, c := p.buffer(t, 64), p.adopt(t, Options{})
	x := must(AdoptBuffer[uint32](c, uintptr(mem)))
	fail := func(text string, part []uint32) *Job {
		job := c.Go(func() error { return errors.New(text) }, Overwrites(part))
		wantError(t, c.Acquire(Reads(part)), text)
		return job
	}
	first := fail("first", x[:32])
	fail("second", x[32:])
	wantError(t, first.Wait(), "first")
	mustDo(c.Acquire(Reads(x[:32])))
	wantError(t, c.Acquire(Reads(x[32:])), "second")

	fail("third", x[:32])
	wantError(t, first.Wait(), "first")
	wantError(t, c.Acquire(Reads(x[:32])), "third")
	wantError(t, c.Wait(), "first")
	mustDo(c.Acquire(Reads(x)))
}
