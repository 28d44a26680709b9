package hpart

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/drivers"
)

// A hostProgram plays an OpenCL program with objects of its own.
type hostProgram struct {
	*opencl.Chain
	device  *opencl.DeviceInfo
	number  int
	context opencl.Context
	given   int64 // events that it got from launches, and has released
}

func newHostProgram(t testing.TB) *hostProgram {
	_, second, _ := strings.Cut(testDevices(t), ",")
	number := numberOf(second)
	p := &hostProgram{Chain: opencl.NewChain(), device: must(drivers.List())[number], number: number}
	objects := opencl.Live()
	p.context = must(p.device.NewContext())
	p.Queue = must(p.context.NewQueue(p.device))
	t.Cleanup(func() {
		p.Queue.Release()
		if p.context.Release(); opencl.Live()+p.given != objects {
			t.Errorf("%d OpenCL objects are left", opencl.Live()+p.given-objects)
		}
	})
	return p
}

func (p *hostProgram) adopt(t *testing.T, opts Options) *Context {
	opts.CacheDir = "off"
	c := must(Adopt(uintptr(p.Queue), opts))
	t.Cleanup(func() { mustDo(c.Close()) })
	return c
}

// withHelper returns options for the program's device and another.
func (p *hostProgram) withHelper(t *testing.T) Options {
	first, _, _ := strings.Cut(testDevices(t), ",")
	return Options{CacheDir: "off", Devices: strconv.Itoa(p.number) + "," + strconv.Itoa(numberOf(first))}
}

func (p *hostProgram) buffer(t testing.TB, n int) opencl.Mem {
	mem := must(p.context.NewBuffer(int64(4 * n)))
	t.Cleanup(mem.Release)
	return mem
}

// copy enqueues a transfer of the whole buffer, and does not wait.
func (p *hostProgram) copy(t *testing.T, dir opencl.Direction, mem opencl.Mem, data []uint32) {
	pinner := new(runtime.Pinner)
	pinner.Pin(&data[0])
	t.Cleanup(pinner.Unpin)
	mustDo(p.Copy(dir, mem, 0, bytesOf(data)))
}

func counting(n, from int) []uint32 {
	values := make([]uint32, n)
	for i := range values {
		values[i] = uint32(from + i)
	}
	return values
}

func TestAdoptedLaunchesTakeTheirPlaceInTheProgramsQueue(t *testing.T) {
	const n = 1 << 14
	for _, setting := range []struct {
		devices int
		split   []float64
	}{{1, nil}, {2, nil}, {2, []float64{50, 50}}, {2, []float64{0, 100}}} {
		t.Run(fmt.Sprint(setting), func(t *testing.T) {
			p := newHostProgram(t)
			a, b, opts := p.buffer(t, n), p.buffer(t, n), Options{Split: setting.split}
			if setting.devices == 2 {
				opts.Devices = p.withHelper(t).Devices
			}
			c := p.adopt(t, opts).Async()
			x, y := twin{real: must(AdoptBuffer[uint32](c, uintptr(a)))}, twin{must(AdoptBuffer[uint32](c, uintptr(b))), counting(n, 5)}
			p.copy(t, opencl.ToDevice, b, slices.Clone(y.want))
			var got, want [][]uint32
			for round := range 4 {
				x.want = counting(n, 1000*round)
				p.copy(t, opencl.ToDevice, a, slices.Clone(x.want))
				mustDo(blend(c, x, y), blend(c, y.part(64, 128), y.part(0, 64)))
				got, want = append(got, make([]uint32, n)), append(want, slices.Clone(y.want))
				p.copy(t, opencl.ToHost, b, got[round])
			}
			mustDo(p.Finish(p.Queue), c.Wait())
			for round := range got {
				same(t, got[round], want[round])
			}
			if traffic := c.Traffic()[0]; (traffic.BytesIn+traffic.BytesOut == 0) != (setting.split == nil) {
				t.Errorf("the traffic is %+v", traffic)
			}
			y.verify(t, c)
		})
	}
}

// Adopted, managed and ordinary memory together give program order. With faults, the
// host gets that or an error.
func TestRandomProgramsOnAdoptedBuffers(t *testing.T) {
	for _, faulty := range []bool{false, true} {
		// A context that stayed open would disturb the next one's count of objects.
		t.Run(fmt.Sprint("faults ", faulty), func(t *testing.T) {
			host := newHostProgram(t)
			opts := host.withHelper(t)
			opts.Discrete = faulty
			c, good, lost := host.adopt(t, opts), 0, 0
			if faulty {
				failAtRandom(c, 1)
			}
			for seed := range uint64(*programSeeds) {
				p := newRandomProgram(t, c, seed, 1)
				if p.queuedOnly = true; faulty {
					p.tolerated = errPlanted
				}
				for b := range 1 + seed%2 {
					mem, own := host.buffer(t, twinSize), &p.buffers[b]
					host.copy(t, opencl.ToDevice, mem, slices.Clone(own.want))
					mustDo(Free(c, own.real))
					own.real = must(AdoptBuffer[uint32](c, uintptr(mem)))
				}
				p.run()
				good, lost = good+p.compared, lost+p.failed
			}
			if good == 0 || faulty && lost == 0 {
				t.Errorf("%d comparisons and %d failures", good, lost)
			}
		})
	}
}

func TestEventsTieAdoptedLaunchesToOtherQueues(t *testing.T) {
	const n = 1 << 20
	p := newHostProgram(t)
	mem, c := p.buffer(t, n), p.adopt(t, Options{})
	x, y := twin{must(AdoptBuffer[uint32](c, uintptr(mem))), counting(n, 1)}, numbered(c, n)
	adopted, other := p.Queue, must(p.context.NewQueue(p.device))
	defer other.Release()
	defer func() { p.Queue = adopted }()

	p.Queue, p.Record = other, true
	p.copy(t, opencl.ToDevice, mem, slices.Clone(x.want))
	mustDo(p.Flush(other))
	var done uintptr
	mustDo(blend(c.With(Overrides{Async: true, After: []uintptr{uintptr(p.Events[0])}, Done: &done}), y, x))
	p.ReleaseEvent(p.Events[0])
	got := make([]uint32, n)
	p.After, p.Record = []opencl.Event{opencl.Event(done)}, false
	p.copy(t, opencl.ToHost, mem, got)
	mustDo(p.Finish(other), c.Wait())
	same(t, got, x.want)
	p.ReleaseEvent(opencl.Event(done))
	p.given++
}

func TestATaskCanWriteAnAdoptedBuffer(t *testing.T) {
	p := newHostProgram(t)
	mem, c := p.buffer(t, 64), p.adopt(t, Options{})
	x, got := must(AdoptBuffer[uint32](c, uintptr(mem))), make([]uint32, 64)
	p.copy(t, opencl.ToDevice, mem, counting(64, 0))
	c.Go(func() error {
		x[1] += 100
		return nil
	}, Writes(x[1:2]))
	p.copy(t, opencl.ToHost, mem, got)
	mustDo(p.Finish(p.Queue), Free(c, x))
	same(t, got, append([]uint32{0, 101}, counting(62, 2)...))
}

func TestMisuseOfAdoption(t *testing.T) {
	p, stranger := newHostProgram(t), newHostProgram(t)
	mem, c := p.buffer(t, 64), p.adopt(t, Options{})
	adopt := func(c *Context, mem opencl.Mem) error {
		_, err := AdoptBuffer[uint32](c, uintptr(mem))
		return err
	}
	_, err := Adopt(0, Options{})
	wantError(t, err, "not a command queue")
	wantError(t, adopt(c, 0), "not a buffer")
	wantError(t, adopt(c, stranger.buffer(t, 1)), "another cl_context")
	wantError(t, adopt(open(t, Options{}), mem), "from Adopt")
	x := must(AdoptBuffer[uint32](c, uintptr(mem)))
	wantError(t, adopt(c, mem), "already adopted")
	wantError(t, c.Acquire(RawUse(unsafe.Pointer(&x[0]), 4, Write)), "for writing")
	wantError(t, stamp(c.With(Overrides{After: []uintptr{0}}), twin{x, make([]uint32, 64)}), "null")
	mustDo(Free(c, x), adopt(c, mem))
}

func TestAnEventOfAnotherContextIsRefusedAndLosesNothing(t *testing.T) {
	p, stranger := newHostProgram(t), newHostProgram(t)
	c := p.adopt(t, Options{})
	x := twin{must(AdoptBuffer[uint32](c, uintptr(p.buffer(t, 64)))), make([]uint32, 64)}
	mustDo(stamp(c, x))
	own, foreign := must(p.Mark(p.Queue)), must(stranger.Mark(stranger.Queue))
	defer p.ReleaseEvent(own)
	defer p.ReleaseEvent(foreign)
	for _, async := range []bool{false, true} {
		after := c.With(Overrides{Async: async, After: []uintptr{uintptr(own), uintptr(foreign)}})
		err := blend(after, x, twin{x.real, make([]uint32, 64)})
		wantError(t, err, "another cl_context")
		if errors.Is(err, ErrDataLost) {
			t.Errorf("got %v", err)
		}
		mustDo(c.Wait())
		x.verify(t, c)
	}
}
