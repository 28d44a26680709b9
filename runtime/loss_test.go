package hpart

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
)

// Each way to wait for the results of a failed launch must report it, until the wait
// that the failure was meant for has.
func TestAFailureReachesWhoeverNeedsOrdinaryOrAdoptedMemory(t *testing.T) {
	const n = 64
	errSpoilt := errors.New("spoilt")
	for _, kind := range []string{"ordinary", "adopted"} {
		t.Run(kind, func(t *testing.T) {
			p := newHostProgram(t)
			mem, c := p.buffer(t, n), p.adopt(t, Options{Discrete: true})
			x := twin{make([]uint32, n), make([]uint32, n)}
			if kind == "adopted" {
				x.real = must(AdoptBuffer[uint32](c, uintptr(mem)))
			}
			failing := func(submit func()) {
				var once atomic.Bool
				inject(c, 0, func(step devicetest.Step) error {
					if step == devicetest.Finish && once.CompareAndSwap(false, true) {
						return errSpoilt
					}
					return nil
				})
				submit()
			}
			wantLoss := func(err error) {
				t.Helper()
				if wantError(t, err, "spoilt"); !errors.Is(err, ErrDataLost) {
					t.Fatalf("%v does not wrap ErrDataLost", err)
				}
			}
			ordinary := func() twin { return twin{make([]uint32, n), make([]uint32, n)} }

			derived, independent, copied := numbered(c, n), numbered(c, n), ordinary()
			failing(func() { mustDo(stamp(c.Async(), x), blend(c.Async(), x, derived), blend(c.Async(), x, copied)) })
			for range 2 {
				wantLoss(c.Acquire(Reads(x.real)))
				wantLoss(c.Acquire(Reads(copied.real)))
			}
			wantLoss(blend(c, x, ordinary()))
			out := ordinary()
			wantLoss(c.Submit(steps().Kernel("blend"), line(n), Value(uint32(9)), Buffer(x.real), Buffer(out.real)).Wait())
			mustDo(stamp(c, out), blend(c, out, independent))
			independent.verify(t, c)

			mustDo(c.Acquire(Overwrites(copied.real[8:])), c.Acquire(Reads(copied.real[8:])))
			wantLoss(c.Acquire(Reads(copied.real[:9])))

			wantError(t, c.Wait(), "spoilt")
			mustDo(c.Acquire(Reads(x.real), Reads(copied.real)))
			wantLoss(c.Acquire(Reads(derived.real)))

			// A job's own wait ends its loss, but not for a launch that was queued before.
			hold := make(chan struct{})
			later := numbered(c, n)
			c.Go(func() error { <-hold; return nil }, Writes(later.real))
			job := c.Go(func() error { return errSpoilt }, Overwrites(x.real))
			mustDo(blend(c.Async(), x, later))
			wantError(t, job.Wait(), "spoilt")
			close(hold)
			wantLoss(c.Acquire(Reads(later.real)))
			mustDo(c.Acquire(Reads(x.real)))
			wantError(t, c.Wait(), "spoilt")

			// A blocking launch tells its caller, who may try again at once.
			failing(func() { wantError(t, stamp(c, x), "spoilt") })
			mustDo(c.Acquire(Reads(x.real)), stamp(c, x))
			x.verify(t, c)
		})
	}
}

func TestACopyLosesOnlyTheBytesThatWereLost(t *testing.T) {
	const n = 64
	errSpoilt := errors.New("spoilt")
	for _, peers := range []bool{false, true} {
		c := open(t, Options{Discrete: true})
		if devices := c.engine.Devices; peers && devices[0].Info.Platform == devices[1].Info.Platform {
			mustDo(device.ShareContext(devices...))
		}
		// add leaves to[i] = 3*to[i] + from[i] + 1 on one device.
		add := func(d int, from, to []uint32) error {
			split := make([]float64, 2)
			split[d] = 100
			return c.With(Overrides{Split: split}).Run(steps().Kernel("blend"), line(len(to)), Value(uint32(1)), Buffer(from), Buffer(to))
		}
		wantLoss := func(err error) {
			t.Helper()
			if !errors.Is(err, errSpoilt) {
				t.Fatalf("got %v, want the task's failure", err)
			}
		}
		fresh := func() []uint32 { return must(AllocManaged[uint32](c, n)) }
		a, b, result := fresh(), fresh(), fresh()

		c.Go(func() error { return errSpoilt }, Writes(a[:8]))
		wantLoss(add(0, a, fresh())) // all of a goes up
		mustDo(add(0, a[8:], b[8:]))
		wantLoss(add(0, a[:8], b[:8]))

		wantLoss(add(1, b, fresh())) // all of b goes across
		mustDo(add(1, b[8:], result[8:]))
		wantLoss(add(1, b[:8], result[:8]))

		wantLoss(c.Acquire(Reads(result))) // all of the result comes down
		wantLoss(c.Acquire(Reads(result[:8])))
		if mustDo(c.Acquire(Reads(result[8:]))); result[8] != 2 || result[n-1] != 2 {
			t.Errorf("the sound bytes are %v, want 2s", result[8:])
		}

		mustDo(c.Acquire(Overwrites(a[:8])), add(0, a, fresh()))
		wantLoss(c.Wait())
	}
}
