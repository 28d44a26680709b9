package hpart

import (
	"testing"
)

const loopSource = `
kernel void heavy(global const uint *x, global uint *y, int n) {
	int i = get_global_id(0);
	uint v = x[max(i - 1, 0)] + x[min(i + 1, n - 1)];
	for (int k = 0; k < 32; k++)
		v = (v ^ v >> 15) * 0x2c1b3c6du + 1;
	y[i] = v;
}
kernel void light(global uint *y) { y[get_global_id(0)] += 1; }`

// slowVariant computes the same, but takes many times longer than its analysis says.
const slowVariant = `
uint spin(uint v) {
	volatile uint laps = 600;
	for (uint k = 0; k < laps; k++)
		v = (v ^ v >> 15) * 0x2c1b3c6du + 1;
	return v;
}
kernel void heavy(global const uint *x, global uint *y, int n) {
	int i = get_global_id(0);
	uint v = x[max(i - 1, 0)] + x[min(i + 1, n - 1)];
	volatile uint waste = spin(v);
	for (int k = 0; k < 32; k++)
		v = (v ^ v >> 15) * 0x2c1b3c6du + 1;
	y[i] = v;
}
kernel void light(global uint *y) { y[get_global_id(0)] += 1; }`

// A stepper runs a loop of two kernels on managed memory, and the same on the host.
type stepper struct {
	c       *Context
	program *Program
	x, y    []uint32
	want    []uint32
}

// newStepper makes the kernel slow on a device, unless that is negative. The result is
// checked when the test ends.
func newStepper(t *testing.T, opts Options, slow int) *stepper {
	const n = 1 << 13
	c := open(t, opts)
	s := &stepper{c: c, program: compile(t, loopSource).program, want: make([]uint32, n)}
	s.x, s.y = must(AllocManaged[uint32](c, n)), must(AllocManaged[uint32](c, n))
	mustDo(c.Load(s.program))
	if slow >= 0 {
		c.engine.Described[slow].Name = "slow"
		binary := must(c.Binary(compile(t, slowVariant).program, slow)) // so that the model does not know
		mustDo(c.Load(s.program, Variant{Devices: "slow", Binary: binary}))
	}
	t.Cleanup(func() {
		mustDo(c.Wait(), c.Acquire(Reads(s.x)))
		same(t, s.x, s.want)
	})
	return s
}

// run returns the reports of the last step that was not a trial, and how many were.
func (s *stepper) run(async bool, steps int) (heavy, light Report, trials int) {
	n := len(s.x)
	for range steps {
		var first, second Report
		mustDo(s.c.With(Overrides{Async: async, Report: &first}).Run(s.program.Kernel("heavy"), Range1D(n).WithLocal(32), Buffer(s.x), Buffer(s.y), Value(int32(n))))
		mustDo(s.c.With(Overrides{Async: async, Report: &second}).Run(s.program.Kernel("light"), Range1D(n).WithLocal(32), Buffer(s.y)))
		if s.x, s.y = s.y, s.x; first.Trial {
			trials++
		} else {
			heavy, light = first, second
		}
		next := make([]uint32, n)
		for i := range next {
			v := s.want[max(i-1, 0)] + s.want[min(i+1, n-1)]
			for range 32 {
				v = (v^v>>15)*0x2c1b3c6d + 1
			}
			next[i] = v + 1
		}
		s.want = next
	}
	return heavy, light, trials
}

func TestLoopLeavesADeviceThatIsSlowerThanPredicted(t *testing.T) {
	for _, async := range []bool{false, true} {
		// On a GPU even the slow kernel would be the fastest.
		opts := Options{Devices: twoCPUs(t), Discrete: true, InPlace: "first", CPU: BackendOpenCL}
		first, _, _ := newStepper(t, opts, -1).run(async, 1)
		slow := 0
		if first.Devices[1].Share > 50 {
			slow = 1
		}
		s := newStepper(t, opts, slow)
		if heavy, _, _ := s.run(async, 80); heavy.Devices[slow].Share > 20 {
			t.Errorf("async %t: got %v", async, &heavy)
		}
		// Whichever device the light kernel prefers, the data must not go back and forth.
		const steps = 60
		apart := 0
		for range steps {
			if heavy, light, trials := s.run(async, 1); trials == 0 && heavy.Devices[slow].Share == 0 && light.Devices[slow].Share > 0 {
				apart++
			}
		}
		if apart > steps/5 {
			t.Errorf("async %t: in %d of %d steps the kernels ran on different devices", async, apart, steps)
		}
	}
}

func TestLoopWithoutAdaptationMakesNoTrial(t *testing.T) {
	for _, opts := range []Options{{Adapt: AdaptOff}, {Scheduler: Static}, {Reproducible: true}} {
		if _, _, trials := newStepper(t, opts, 0).run(true, 12); trials > 0 {
			t.Errorf("%+v: %d trials", opts, trials)
		}
	}
}

func TestManagedLaunchOnOneCore(t *testing.T) {
	c := openCPU(t, Options{})
	x := must(AllocManaged[int32](c, 1024))
	var report Report
	mustDo(c.With(Overrides{Cores: 1, Report: &report}).Run(compile(t, countSource), Range1D(len(x)), Buffer(x), Value(int32(0))), c.Acquire(Reads(x)))
	if want := min(1, c.Devices()[0].ComputeUnits-1); report.Devices[0].Cores != want || x[1023] != 1 {
		t.Errorf("got %v", &report)
	}
}

// A window starts on an aligned byte, so a layout that fits one place may not fit another.
func TestLoopGoesOnWhenItsLayoutHasNoRoom(t *testing.T) {
	const n = 1 << 13
	c := open(t, Options{Discrete: true, ManagedBytes: 4 * n})
	k := compile(t, `kernel void churn(global uint *x) {
		uint v = x[get_global_id(0)];
		for (int k = 0; k < 256; k++)
			v = v * 3 + 1;
		x[get_global_id(0)] = v;
		if (get_global_size(0) == 1)
			printf("this keeps it on one device");
	}`)
	x, want := must(AllocManaged[uint32](c, 2*n)), make([]uint32, 2*n)
	for _, from := range []int{0, 1} {
		for range 12 {
			mustDo(c.Run(k, Range1D(n), Buffer(x[from:][:n])))
			for i := range 256 * n {
				want[from+i/256] = want[from+i/256]*3 + 1
			}
		}
	}
	mustDo(c.Acquire(Reads(x)))
	same(t, x, want)
}

func TestUnloadLeavesNoSamples(t *testing.T) {
	c := open(t, Options{})
	k := compile(t, "kernel void k(global int *a) { a[get_global_id(0)] += 1; }")
	a := must(AllocManaged[int32](c, 1<<16))
	for range 3 {
		mustDo(c.Async().Run(k, Range1D(len(a)), Buffer(a)))
	}
	mustDo(c.Wait())
	mustDo(c.Run(k, Range1D(len(a)), Buffer(a)))
	c.Unload(k.program)
	if left := c.engine.Graph.Samples(nil); len(left) > 0 {
		t.Errorf("%d samples of the unloaded program await the next launch", len(left))
	}
}
