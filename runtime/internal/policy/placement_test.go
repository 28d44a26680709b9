package policy

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

func TestKernelsThatShareDataShareALayout(t *testing.T) {
	const side, steps = 2048, 300
	for _, noise := range []float64{0.02, 0.3, 1} {
		m := newMachine(t, gpu, gpu)
		// Each kernel alone would like another split.
		speeds := map[string][]float64{"recurrence": {1 * ms, 1 * ms}, "stencil": {0.5 * ms, 1 * ms}, "scale": {0.9 * ms, 0.4 * ms}}
		m.noise = noise
		m.truth = func(l *launch.Launch, target Target, share float64) float64 {
			return m.taking(speeds[l.Kernel.Name]...)(l, target, share)
		}
		a, b, c := m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed")
		loop := []*call{m.on("recurrence", a, b), m.on("stencil", b, c), m.on("scale", c, a)}
		apart := 0
		for range steps {
			for _, call := range loop {
				call.run()
			}
			if !slices.Equal(loop[0].shares(), loop[1].shares()) || !slices.Equal(loop[0].shares(), loop[2].shares()) {
				apart++
			}
		}
		if data := int64(3 * len(a.data)); m.memory.moved > 8*data || apart > steps/20 {
			t.Errorf("noise %g: %.1f times the data moved, and the kernels were apart in %d steps", noise, float64(m.memory.moved)/float64(data), apart)
		}
	}
}

func TestLoopsThatShareNothingKeepTheirOwnLayouts(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	m.truth = func(l *launch.Launch, target Target, share float64) float64 {
		if l.Kernel.Name == "square" {
			return m.taking(200*ms, 2*ms)(l, target, share)
		}
		return m.taking(0.1*ms, 0.1*ms)(l, target, share)
	}
	large, small := m.call("square", 1024, "managed"), m.call("scale", 64, "managed")
	for range 50 {
		large.run()
		small.run()
	}
	if large.shares()[1] < 0.9 || small.shares()[0] != 1 {
		t.Errorf("got %v and %v", large.shares(), small.shares())
	}
}

// As in a factorisation, a kernel that the model has a little faster on the CPU works on tiles
// that the GPU has just written and will read again.
func TestATileDoesNotLeaveItsDeviceForASmallGain(t *testing.T) {
	const side = 192
	m := newMachine(t, cpu, gpu)
	m.truth = m.taking(1*ms, 1*ms)
	for range 40 {
		x, tile := m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed")
		update := m.on("square", x, tile)
		update.Split, update.Schedule = []float64{0, 100}, schedule.Static
		update.run()
		solve := m.on("scale", x, tile)
		solve.run()
		if fastest := solve.Decision.shape.modelled[0].targets[0].Device; fastest != 0 {
			t.Fatal("the model no longer prefers the CPU")
		}
		if solve.shares()[1] != 1 {
			t.Fatalf("the tile went to %v", solve.shares())
		}
	}
}

// The GPU has not been timed on the solve, which is no reason to take the tile from it.
func TestATaskStaysWithItsDataWhereMovingItCostsTheGain(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	m.truth = m.taking(1*ms, 1*ms)
	solve := m.load(compile(`kernel void solve(int at, global float *a) {
	float v = a[at + get_global_id(0)];
	for (int k = 0; k < 14000; k++) v = 3.5f * v * (1 - v);
	a[at + get_global_id(0)] = v; }`), "solve")
	tile := m.buffer(4*64, "managed")
	for _, split := range [][]float64{{0, 100}, nil} {
		task := m.bind(solve, launch.Range{Global: [3]int{64}}, intArg(0), tile.arg())
		task.Split = split
		task.run()
		if fastest := task.Decision.shape.modelled[0].targets[0].Device; split == nil && fastest != 0 {
			t.Fatal("the model no longer prefers the CPU")
		}
		if task.shares()[1] != 1 {
			t.Errorf("the tile went to %v", task.shares())
		}
	}
}

// Finding where strided bytes are takes longer than a brief kernel.
func TestASettledLoopSeldomAsksWhereItsDataIs(t *testing.T) {
	const side, steps = 1024, 320
	m := newMachine(t, cpu, gpu)
	m.truth = func(_ *launch.Launch, target Target, _ float64) float64 {
		return []float64{100 * us, 3 * us}[target.Device]
	}
	x, y := m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed")
	grid := launch.Range{Global: [3]int{side, side}}
	there := m.bind(m.load(kernels(), "scale"), grid, intArg(side), x.arg(), y.arg())
	back := m.bind(m.load(kernels(), "scale"), grid, intArg(side), y.arg(), x.arg())
	for range steps {
		there.run()
		back.run()
	}
	if m.memory.forecasts > steps/4 {
		t.Errorf("it asked %d times in %d steps", m.memory.forecasts, steps)
	}
}

func TestAShortLoopOnAFarBetterDeviceHasNoSearch(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	c := m.call("scale", 8192, "managed")
	curves := c.decide().shape.forecast.Devices
	m.truth = func(_ *launch.Launch, target Target, share float64) float64 {
		return curves[target.Device].Seconds(share)
	}
	for step := 0; c.Decision.shape.search == nil; step++ {
		if step > 100_000 {
			t.Fatal("the search never began")
		}
		c.run()
	}
	if m.now < 50*ms {
		t.Errorf("the search began after %.1f ms", m.now/ms)
	}
}

func TestALongLoopLeavesForItsBetterDeviceWithoutASearch(t *testing.T) {
	const side = 192
	m := newMachine(t, cpu, gpu)
	m.policy.Adapt = false
	m.truth = m.taking(1*ms, 1*ms)
	x, y := m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed")
	start := m.on("square", x, y)
	start.Split, start.Schedule = []float64{0, 100}, schedule.Static
	start.run()
	c := m.on("scale", x, y)
	c.run()
	if _, settled := c.repeat(500); settled[0] != 1 {
		t.Errorf("got %v", settled)
	}
}

func TestDevicesWithTheirOwnMemoryDoNotSlowEachOthersResidentLaunches(t *testing.T) {
	f := newMachine(t, gpu, gpu).call("scale", 1024, "managed").decide().shape.forecast
	if both, each := f.Seconds([]float64{0.5, 0.5}), f.Devices[0].Seconds(0.5); both > 1.001*(each+f.Join) {
		t.Errorf("halves take %g s apart, and %g s together", each, both)
	}
}

func TestAResidentIndexIsReadOnlyWhenItHasChanged(t *testing.T) {
	const groups, group = 1024, 256
	m := newMachine(t, gpu, gpu)
	m.truth = m.taking(1*ms, 1*ms)
	k := m.load(compile("kernel void k(global const int *start, global float *f) { f[start[get_group_id(0)] + get_local_id(0)] += 1; }"), "k")
	start, f := m.buffer(4*groups, "managed"), m.buffer(4*groups*group, "managed")
	fill := func(at func(g int) int) {
		for g := range groups {
			binary.LittleEndian.PutUint32(start.data[4*g:], uint32(at(g)*group))
		}
		start.version++
	}
	c := m.bind(k, launch.Range{Global: [3]int{groups * group}, Local: [3]int{group}}, start.arg(), f.arg())
	c.Split, c.Schedule = []float64{50, 50}, schedule.Static
	expect := func(when string, launches int, strategy plan.Strategy, firstByte int64, mostReads int) {
		t.Helper()
		reads := m.memory.reads
		c.repeat(launches)
		p := c.Decision.Plan
		if got := p.Buffers[1].Strategy; got != strategy || p.Pieces[0].Uses[1].Up[0].Start != firstByte || m.memory.reads-reads > mostReads {
			t.Errorf("%s: f is %v from byte %d, after %d reads", when, got, p.Pieces[0].Uses[1].Up[0].Start, m.memory.reads-reads)
		}
	}
	fill(func(g int) int { return g })
	expect("at first", 10, plan.Direct, 0, 1)
	start.version++
	expect("rewritten as it was", 10, plan.Direct, 0, 1)
	fill(func(g int) int { return groups - 1 - g })
	expect("just changed", 1, plan.Merge, 0, 1)
	expect("changed and left alone", 10, plan.Direct, 2*groups*group, 2)
	version := start.version
	start.version = 0
	expect("while a launch writes it", 10, plan.Merge, 0, 0)
	start.version = version
	for range 10 {
		fill(func(g int) int { return g })
		expect("changing at every launch", 1, plan.Merge, 0, 0)
	}
}

func TestForgetKeepsAShapesPlansAndDropsItsTimes(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	m.truth = m.taking(3*ms, 3*ms)
	c := m.call("scale", 64, "managed")
	s := c.decide().shape
	first := slices.Clone(s.placement.candidates)
	if c.repeat(20); slices.Equal(s.placement.candidates, first) {
		t.Fatal("nothing was measured")
	}
	m.policy.Forget()
	if c.decide().shape != s || !slices.Equal(s.placement.candidates, first) {
		t.Errorf("got %v, want %v", s.placement.candidates, first)
	}
}

func TestALargeResidentIndexIsReadOnceThatHasPaid(t *testing.T) {
	const rows, each = 1 << 18, 4
	m := newMachine(t, gpu, gpu)
	m.policy.Adapt = false
	m.truth = m.taking(1*ms, 1*ms)
	k := m.load(compile(`kernel void k(global const int *column, global const float *p, global float *q) {
		int row = get_global_id(0);
		float sum = 0;
		for (int k = 0; k < 4; k++)
			sum += p[column[4 * row + k]];
		for (int k = 0; k < 100000; k++)
			sum = sum * sum + 1;
		q[row] = sum; }`), "k")
	column := m.buffer(4*rows*each, "managed")
	for i := range rows * each {
		binary.LittleEndian.PutUint32(column.data[4*i:], uint32(i/each))
	}
	c := m.bind(k, launch.Range{Global: [3]int{rows}}, column.arg(), m.buffer(4*rows, "managed").arg(), m.buffer(4*rows, "managed").arg())
	for _, want := range []int64{4 * rows, 2 * rows} {
		c.repeat(3)
		if got := c.Decision.Plan.Pieces[0].Uses[1].Up.Bytes(); len(c.Decision.Targets) != 2 || got != want {
			t.Errorf("the first of %d devices needs %d bytes of p, want %d", len(c.Decision.Targets), got, want)
		}
		c.repeat(each)
	}
}

func TestALoopIsNotSplitForOneOfItsKernels(t *testing.T) {
	const side = 4096
	m := newMachine(t, gpu, gpu)
	m.policy.Adapt = false
	m.truth = m.taking(0.1*ms, 0.1*ms)
	x, y := m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed")
	long := m.on("recurrence", x, y)
	loop := []*call{long, m.on("prints", y, x)} // which cannot be split
	if len(long.decide().Targets) != 2 {
		t.Fatalf("alone, the long kernel is no longer split: %v", long.shares())
	}
	for range 100 {
		for _, c := range loop {
			c.run()
		}
	}
	if len(long.Decision.Targets) != 1 {
		t.Errorf("got %v", long.shares())
	}
}

func TestAReproducibleLaunchKeepsItsLayout(t *testing.T) {
	const side = 4096
	m := newMachine(t, gpu, gpu)
	m.policy.Reproducible = true
	m.truth = m.taking(0.1*ms, 0.1*ms)
	x, y := m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed")
	long := m.on("recurrence", x, y)
	loop := []*call{long, m.on("prints", y, x)} // which cannot be split
	var first []float64
	for step := range 20 {
		for _, c := range loop {
			c.Schedule = schedule.Static
			c.run()
		}
		if first == nil {
			first = long.shares()
		}
		if !slices.Equal(first, long.shares()) {
			t.Fatalf("step %d: %v, at first %v", step, long.shares(), first)
		}
	}
}

func TestIndependentChainsKeepTheirDevices(t *testing.T) {
	const side = 512
	m := newMachine(t, gpu, gpu)
	m.truth = m.taking(1*ms, 1*ms)
	var as, bs []*call
	for d := range 2 {
		x, y := m.buffer(4*side*side, "managed"), m.buffer(4*side*side, "managed")
		for _, start := range []*call{m.on("scale", x, y), m.on("scale", y, x)} {
			start.Split, start.Schedule = []float64{float64(1 - d), float64(d)}, schedule.Static
			start.run()
		}
		as, bs = append(as, m.on("recurrence", x, y)), append(bs, m.on("stencil", y, x))
	}
	before := m.memory.moved
	for range 50 {
		for _, c := range slices.Concat(as, bs) {
			c.run()
		}
	}
	if m.memory.moved != before {
		t.Errorf("%d bytes moved", m.memory.moved-before)
	}
}

// Each task has its own shape, since offsets are arguments, and all share one matrix.
func TestARepeatedTaskGraphKeepsItsDevices(t *testing.T) {
	const n, tile = 4096, 256
	m := newMachine(t, cpu, gpu)
	p := compile(`
kernel void panel(int at, global float *a) {
	float v = a[at + get_global_id(0)];
	for (int k = 0; k < 100000; k++) v = 3.5f * v * (1 - v);
	a[at + get_global_id(0)] = v; }
kernel void update(int at, global float *a) {
	int i = at + get_global_id(1) * 256 + get_global_id(0);
	float v = a[i];
	for (int k = 0; k < 512; k++) v = 3.5f * v * (1 - v);
	a[i] = v; }`)
	panel, update := m.load(p, "panel"), m.load(p, "update")
	m.truth = func(l *launch.Launch, target Target, share float64) float64 {
		if l.Kernel.Name == "panel" {
			return []float64{1 * ms, 4 * ms}[target.Device]
		}
		return 10*us + share*[]float64{400 * us, 10 * us}[target.Device]
	}
	a := m.buffer(4*n*n, "managed")
	var tasks []*call
	for i := range 256 {
		if i%64 == 0 {
			tasks = append(tasks, m.bind(panel, launch.Range{Global: [3]int{4}}, intArg(i*tile*tile), a.arg()))
		} else {
			tasks = append(tasks, m.bind(update, launch.Range{Global: [3]int{tile, tile}}, intArg(i*tile*tile), a.arg()))
		}
	}
	var times []float64
	for range 12 {
		seconds := 0.0
		for _, c := range tasks {
			seconds += c.run()
		}
		times = append(times, seconds)
	}
	if slices.Max(times[1:]) > 2*times[0] {
		t.Errorf("the rounds took %.3g s", times)
	}
}

func TestForgetForgetsNoRoom(t *testing.T) {
	m := newMachine(t, cpu, gpu)
	c := m.call("square", 1024, "managed")
	c.decide()
	first := c.shares()
	for c.shares()[1] > 0 {
		c.Decision.NoRoom()
		c.decide()
	}
	m.policy.Forget()
	if c.decide(); !slices.Equal(c.shares(), first) {
		t.Errorf("got %v, at first %v", c.shares(), first)
	}
}
