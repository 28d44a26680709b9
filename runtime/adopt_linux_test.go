package hpart

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// openCL returns a function that programs call and the runtime does not.
func openCL[F any](name string) (function F) {
	purego.RegisterLibFunc(&function, must(purego.Dlopen("libOpenCL.so.1", purego.RTLD_NOW)), name)
	return function
}

// queue returns a further queue of the program's.
func (p *hostProgram) queue(t *testing.T, inOrder bool) opencl.Queue {
	const queueDevice = 0x1091
	var id uintptr
	properties := map[bool]uint64{false: 1}[inOrder]
	openCL[func(opencl.Queue, uint32, uintptr, *uintptr, uintptr)]("clGetCommandQueueInfo")(p.Queue, queueDevice, 8, &id, 0)
	queue := openCL[func(opencl.Context, uintptr, uint64, uintptr) opencl.Queue]("clCreateCommandQueue")(p.context, id, properties, 0)
	t.Cleanup(func() { openCL[func(opencl.Queue)]("clReleaseCommandQueue")(queue) })
	return queue
}

// A call that waited for the event would never return, since the same thread sets it.
func TestAnAdoptedLaunchDoesNotWaitForTheProgramsEvents(t *testing.T) {
	const n = 1 << 12
	for _, inOrder := range []bool{true, false} {
		for _, split := range [][]float64{{100, 0}, {50, 50}, {0, 100}} {
			t.Run(fmt.Sprint(inOrder, split), func(t *testing.T) {
				p := newHostProgram(t)
				queue, gate := p.queue(t, inOrder), must(p.context.NewEvent())
				mems, c := []opencl.Mem{p.buffer(t, n), p.buffer(t, n)}, must(Adopt(uintptr(queue), p.withHelper(t)))
				x := twin{must(AdoptBuffer[uint32](c, uintptr(mems[0]))), counting(n, 3)}
				y := twin{must(AdoptBuffer[uint32](c, uintptr(mems[1]))), make([]uint32, n)}
				input, ordinary := slices.Clone(x.want), twin{counting(n, 7), counting(n, 7)}

				var done uintptr
				home := c.With(Overrides{Async: true, Split: []float64{100, 0}})
				mustDo(blend(c.With(Overrides{Async: true, Split: split, After: []uintptr{uintptr(gate)}}), x, x))
				mustDo(stamp(home, y), blend(home, x, ordinary), blend(home, ordinary, y))
				y.want[0]++
				c.Go(func() error {
					y.real[0]++
					return nil
				}, Writes(y.real[:1]))
				mustDo(blend(c.With(Overrides{Async: true, Split: split, Done: &done}), y, x))

				p.copy(t, opencl.ToDevice, mems[0], input) // through another queue, while the launches are held up
				mustDo(p.Finish(p.Queue))
				own, got := p.Queue, make([]uint32, n)
				p.Queue = queue
				p.copy(t, opencl.ToHost, mems[0], got)
				p.Queue = own
				p.SetUserEvent(gate, true)
				mustDo(p.Await(opencl.Event(done)), p.Finish(queue))
				same(t, got, x.want)
				y.verify(t, c)
				ordinary.verify(t, c)
				p.ReleaseEvent(opencl.Event(done))
				p.given++
				mustDo(c.Close())
			})
		}
	}
}

func TestAFailureReachesTheProgramsEventAndFreesItsQueue(t *testing.T) {
	p := newHostProgram(t)
	mem, c, errSpoilt := p.buffer(t, 64), p.adopt(t, Options{}), errors.New("spoilt")
	x, proceed := twin{must(AdoptBuffer[uint32](c, uintptr(mem))), make([]uint32, 64)}, make(chan struct{})
	c.Go(func() error {
		<-proceed
		return errSpoilt
	}, Overwrites(x.real))
	var done uintptr
	mustDo(blend(c.With(Overrides{Async: true, Done: &done}), x, x))
	close(proceed)
	mustDo(p.Finish(p.Queue))
	_ = p.Await(opencl.Event(done)) // some drivers report the failure here too
	_, err := p.Ended(opencl.Event(done))
	wantError(t, err, "failed")
	p.ReleaseEvent(opencl.Event(done))
	p.given++
	wantError(t, c.Wait(), "spoilt")
}

func TestAnAdoptedBufferThatTheHostMayNotTouch(t *testing.T) {
	const n, hostNoAccess = 1 << 12, 1 << 9
	p := newHostProgram(t)
	mem := openCL[func(opencl.Context, uint64, uintptr, uintptr, uintptr) uintptr]("clCreateBuffer")(p.context, hostNoAccess, 4*n, 0, 0)
	defer openCL[func(uintptr)]("clReleaseMemObject")(mem)
	opts := p.withHelper(t)
	opts.Split = []float64{30, 70}
	c := p.adopt(t, opts)
	x := twin{must(AdoptBuffer[uint32](c, mem)), make([]uint32, n)}
	mustDo(stamp(c, x), blend(c, x.part(0, n/2), x.part(n/2, n)))
	host := numberedOrdinary(64)
	mustDo(copyTwin(c, x.part(8, 72), host).Wait(), fillTwin(c, x.part(0, 16), 7).Wait(), copyTwin(c, host, x.part(0, 64)).Wait())
	same(t, host.real, host.want)
	x.verify(t, c)
}

func TestAdoptingSubBuffersAndReadOnlyOnes(t *testing.T) {
	const readOnly, byRegion, n = 1 << 2, 0x1220, 1024
	p := newHostProgram(t)
	whole, c := p.buffer(t, 2*n), p.adopt(t, Options{})
	all := counting(2*n, 0)
	p.copy(t, opencl.ToDevice, whole, slices.Clone(all))
	half := func(i uintptr, flags uint64) twin {
		region := [2]uintptr{4 * n * i, 4 * n}
		mem := openCL[func(opencl.Mem, uint64, uint32, *[2]uintptr, uintptr) uintptr]("clCreateSubBuffer")(whole, flags, byRegion, &region, 0)
		defer openCL[func(uintptr)]("clReleaseMemObject")(mem)
		return twin{must(AdoptBuffer[uint32](c, mem)), all[n*i:][:n]}
	}
	in, out := half(0, readOnly), half(1, 0)
	mustDo(blend(c, in, out))
	got := make([]uint32, 2*n)
	p.copy(t, opencl.ToHost, whole, got)
	mustDo(p.Finish(p.Queue))
	same(t, got, all)
	wantError(t, blend(c, out, in), "read-only")
	_, err := AdoptBuffer[uint32](c, uintptr(whole))
	wantError(t, err, "shares memory")
}
