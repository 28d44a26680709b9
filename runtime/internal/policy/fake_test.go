package policy

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

const us, ms = 1e-6, 1e-3

var (
	cpu = model.Device{Type: model.CPU, ComputeUnits: 16, ClockMHz: 2100, Lanes: 16, HostMemory: true, HostCores: 16}
	gpu = model.Device{Type: model.GPU, ComputeUnits: 132, ClockMHz: 1980, HostCores: 16}

	// The fixture, unlike the default model, does not change with each sweep.
	fixedModel = sync.OnceValues(func() (*model.Model, error) { return model.Load("../../../model/testdata/v2.json") })
	kernels    = sync.OnceValue(func() *artifact.Program { return compile(string(must(os.ReadFile("testdata/kernels.cl")))) })
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func compile(source string) *artifact.Program {
	return must(compiler.CompileSource("test.cl", []byte(source), compiler.Options{})).Program
}

// A fakeMachine is a policy with devices that run nothing, and a clock that its launches advance.
type fakeMachine struct {
	tb      testing.TB
	policy  *Policy
	devices []Device
	kernels map[string]*Kernel
	// stored has the lessons of an earlier process, by kernel.
	stored map[string][]byte

	now float64
	// truth returns the seconds of a target's share of a launch, and noise is their spread.
	truth  func(l *launch.Launch, t Target, share float64) float64
	noise  float64
	random *rand.Rand
	// planSeconds is what a search's new layout on several devices takes to plan.
	planSeconds float64
	// joinSeconds is what several devices add to a call.
	joinSeconds float64

	// A device's build takes buildSeconds, and ends at builtAt if it has begun. waits counts
	// the launches that have waited for one.
	buildSeconds float64
	builtAt      map[int]float64
	waits        int
	failing      map[int]bool
	// native, unless nil, takes the first device's place at nativeAt.
	native   *Device
	nativeAt float64

	memory fakeMemory
}

func newMachine(tb testing.TB, devices ...model.Device) *fakeMachine {
	m := &fakeMachine{tb: tb, kernels: map[string]*Kernel{}, builtAt: map[int]float64{}, failing: map[int]bool{}, random: rand.New(rand.NewPCG(1, 2))}
	m.joinSeconds = 50 * us
	var calibrations []model.Calibration
	var numbers []int
	for d, device := range devices {
		calibrations = append(calibrations, model.Calibration{Identity: model.Identity{Name: string(device.Type)}, Device: device})
		numbers = append(numbers, d)
		m.devices = append(m.devices, Device{
			Calibration: calibrations[d],
			Limits:      plan.Device{InPlace: device.HostMemory, Memory: 14 << 30, MaxAllocation: 4 << 30, ConstantMemory: 1 << 20},
			Memory:      16 << 30, Capacity: 12 << 30, Units: device.ComputeUnits, MaxGroup: 1024, MaxLocal: [3]int64{1024, 1024, 64},
		})
	}
	platform, places, err := (*model.Cluster)(nil).Platform(calibrations, numbers, false)
	if err != nil {
		tb.Fatal(err)
	}
	network := &Network{Platform: platform, Places: places}
	for _, place := range places {
		network.Routes = append(network.Routes, must(platform.Route(cost.Host, place)))
	}
	m.policy = &Policy{Tuning: plan.DefaultTuning(16), Adapt: true, Search: tune.Rank, Network: func() *Network { return network }}
	m.memory.machine = m
	return m
}

// kernel returns one of testdata/kernels.cl. The devices after the first run variants, if any are given.
func (m *fakeMachine) kernel(name string, variants ...*artifact.Kernel) *Kernel {
	if m.kernels[name] == nil {
		m.kernels[name] = m.load(kernels(), name, variants...)
	}
	return m.kernels[name]
}

func (m *fakeMachine) load(p *artifact.Program, name string, variants ...*artifact.Kernel) *Kernel {
	return &Kernel{
		Policy: m.policy, Program: &Program{Model: fixedModel},
		Analysis: must(launch.NewKernel(p, p.Kernel(name), variants...)),
		Stored:   func() []byte { return m.stored[name] },
		NewCode: func(*Request, bool) Code {
			code := &fakeCode{m, slices.Clone(m.devices)}
			if m.native != nil && m.now >= m.nativeAt {
				code.devices[0] = *m.native
			} else {
				code.devices[0].Awaited = m.native
			}
			for d := range code.devices {
				code.devices[d].Variant = min(d, len(variants))
				if m.failing[d] && m.builtAt[d] > 0 {
					code.devices[d].Failed = "the build failed"
				}
			}
			return code
		},
	}
}

type fakeCode struct {
	*fakeMachine
	devices []Device
}

func (c *fakeCode) Devices() []Device { return c.devices }
func (c *fakeCode) Err() error        { return nil }
func (c *fakeCode) CouldWait() bool   { return false }
func (c *fakeCode) Outdated() bool    { return c.devices[0].Awaited != nil && c.now >= c.nativeAt }

func (c *fakeCode) AwaitNative(*Request) bool {
	c.now = min(c.nativeAt, c.now+c.buildSeconds)
	return c.Outdated()
}

func (c *fakeCode) UseVariant(d, variant int) { c.devices[d].Variant = variant }

func (c *fakeCode) Specialise(*Request, [3]int64, []*region.Evaluator, []string) bool { return false }

func (c *fakeCode) Ready(d int) bool {
	at, begun := c.builtAt[d]
	return !c.failing[d] && (c.buildSeconds == 0 || c.devices[d].Native() || begun && at <= c.now)
}

func (c *fakeCode) Prepare(d int) {
	if _, begun := c.builtAt[d]; !begun {
		c.builtAt[d] = c.now + c.buildSeconds + 1e-9
	}
}

func (c *fakeCode) Build(_ *Request, targets []Target) bool {
	ok := true
	for _, t := range targets {
		if !c.Ready(t.Device) {
			c.Prepare(t.Device)
			c.now = max(c.now, c.builtAt[t.Device])
			c.waits++
		}
		ok = ok && !c.failing[t.Device]
	}
	return ok
}

func (c *fakeCode) Setup(d int) (build, firstRun float64) {
	if c.Ready(d) {
		return 0, 0
	}
	return c.buildSeconds, 0
}

func (c *fakeCode) MaxGroup(d int) int64 {
	if c.Ready(d) {
		return 256
	}
	return 0
}

func (c *fakeCode) OwnLocal(int, region.Slice) [3]int64 { return [3]int64{64, 4, 1} }

func (c *fakeCode) CoreCounts(d int) []int {
	if c.devices[d].isHost() {
		return []int{1, 2, 4, 8, 12}
	}
	return nil
}

func (c *fakeCode) LimitCores(d, most int) int {
	if c.devices[d].isHost() && most < c.devices[d].Units {
		return most
	}
	return 0
}

// A buffer is memory that no test touches unless it is an index, so it may be large.
type buffer struct {
	data  []byte
	place launch.Place
	// valid has the bytes that the host has, and then each device.
	valid   []region.Set
	version uint64
}

// fakeMemory is the Locator and the Residency of a machine's launches.
type fakeMemory struct {
	machine *fakeMachine
	buffers []*buffer
	bound   []*buffer
	outlook Outlook
	// moved counts the bytes that have crossed a link, and reads the calls of ReadContents.
	moved int64
	reads int
	// forecasts counts the calls of Foresee.
	forecasts int
}

func (m *fakeMachine) buffer(bytes int, memory string) *buffer {
	b := &buffer{data: make([]byte, bytes), valid: make([]region.Set, 1+len(m.devices)), version: 1}
	b.valid[0] = region.Set{{End: int64(bytes)}}
	b.place.Pinned = memory == "pinned"
	if memory == "managed" {
		b.place.Kind = launch.Managed
		b.place.Allocation = uintptr(len(m.memory.buffers) + 1)
	}
	m.memory.buffers = append(m.memory.buffers, b)
	return b
}

func (b *buffer) arg() launch.Arg {
	return launch.Arg{Kind: launch.BufferArg, Data: unsafe.Pointer(&b.data[0]), Size: int64(len(b.data))}
}

func intArg(n int) launch.Arg {
	return launch.Arg{Kind: launch.ValueArg, Size: 4, Inline: [4]uint64{uint64(n)}}
}

func (f *fakeMemory) Locate(host []byte) (launch.Place, error) {
	for _, b := range f.buffers {
		if &b.data[0] == &host[0] {
			f.bound = append(f.bound, b)
			return b.place, nil
		}
	}
	return launch.Place{}, errors.New("no such buffer")
}

// at returns the place in a buffer's valid of the memory in which a device works.
func (f *fakeMemory) at(d int) int {
	if f.machine.devices[d].Limits.InPlace {
		return 0
	}
	return d + 1
}

func (f *fakeMemory) Foresee(p *plan.Plan, targets []Target) *Outlook {
	f.forecasts++
	f.outlook = Outlook{Missing: f.outlook.Missing[:0], Elsewhere: f.outlook.Elsewhere[:0]}
	for i, t := range targets {
		var missing, elsewhere int64
		for b, use := range p.Pieces[i].Uses {
			lacking := use.Up.Subtract(f.bound[b].valid[f.at(t.Device)])
			missing += lacking.Bytes()
			elsewhere += lacking.Subtract(f.bound[b].valid[0]).Bytes()
		}
		f.outlook.Missing = append(f.outlook.Missing, missing)
		f.outlook.Elsewhere = append(f.outlook.Elsewhere, elsewhere)
	}
	return &f.outlook
}

func (f *fakeMemory) Unsound(int) string    { return "" }
func (f *fakeMemory) Version(b int) uint64  { return f.bound[b].version }
func (f *fakeMemory) ReadContents(int) bool { f.reads++; return true }

// apply moves what a resident decision reads, books what it writes, and returns the seconds of the moves.
func (f *fakeMemory) apply(d *Decision) (seconds float64) {
	const rate = 20e9
	before := f.moved
	for i, t := range d.Targets {
		for b, use := range d.Plan.Pieces[i].Uses {
			valid, at := f.bound[b].valid, f.at(t.Device)
			lacking := use.Up.Subtract(valid[at])
			f.moved += lacking.Subtract(valid[0]).Bytes()
			valid[0] = valid[0].Union(lacking)
			if at != 0 {
				f.moved += lacking.Bytes()
			}
			valid[at] = valid[at].Union(lacking)
		}
	}
	for i, t := range d.Targets {
		for b, use := range d.Plan.Pieces[i].Uses {
			for at, set := range f.bound[b].valid {
				f.bound[b].valid[at] = set.Subtract(use.Down)
				if at == f.at(t.Device) {
					f.bound[b].valid[at] = set.Union(use.Down)
				}
			}
		}
	}
	return float64(f.moved-before) / rate
}

// A call is a launch that can be decided again and again.
type call struct {
	machine *fakeMachine
	kernel  *Kernel
	bound   []*buffer
	Request
	Decision Decision
}

func (m *fakeMachine) bind(k *Kernel, r launch.Range, args ...launch.Arg) *call {
	c := &call{machine: m, kernel: k, Request: Request{Launch: new(launch.Launch), Schedule: schedule.Steal}}
	m.memory.bound = nil
	if err := c.Launch.Bind(k.Analysis, &r, args, launch.Options{}, &m.memory); err != nil {
		m.tb.Fatal(err)
	}
	m.tb.Cleanup(c.Launch.Release)
	c.bound = m.memory.bound
	if slices.ContainsFunc(c.bound, func(b *buffer) bool { return b.place.Kind == launch.Managed }) {
		c.Resident = &m.memory
	}
	return c
}

// on binds a kernel of testdata/kernels.cl to two buffers of side * side elements.
func (m *fakeMachine) on(name string, x, y *buffer) *call {
	side := int(math.Sqrt(float64(len(x.data) / 4)))
	return m.bind(m.kernel(name), launch.Range{Global: [3]int{side, side}}, intArg(side), x.arg(), y.arg())
}

func (m *fakeMachine) call(name string, side int, memory string) *call {
	return m.on(name, m.buffer(4*side*side, memory), m.buffer(4*side*side, memory))
}

func (c *call) tryDecide() error {
	c.machine.memory.bound = c.bound
	c.Now = time.Duration(c.machine.now * 1e9)
	return c.kernel.Decide(&c.Request, &c.Decision)
}

func (c *call) decide() *Decision {
	c.machine.tb.Helper()
	if err := c.tryDecide(); err != nil {
		c.machine.tb.Fatal(err)
	}
	return &c.Decision
}

// shares returns each device's part of the latest decision.
func (c *call) shares() []float64 {
	shares := make([]float64, len(c.machine.devices))
	for i, t := range c.Decision.Targets {
		shares[t.Device] = c.Decision.layout.shares[i]
	}
	return shares
}

// run decides, lets the true time pass, and returns that time, builds aside.
func (c *call) run() float64 {
	m, d := c.machine, c.decide()
	sample := Sample{Shares: d.layout.shares, Allocated: make([]bool, len(d.Targets))}
	for i, t := range d.Targets {
		sample.Times = append(sample.Times, m.truth(c.Launch, t, d.layout.shares[i])*math.Exp(m.noise*m.random.NormFloat64()))
	}
	seconds := slices.Max(sample.Times)
	if len(d.Targets) > 1 {
		seconds += m.joinSeconds
	}
	if c.Resident != nil {
		seconds += m.memory.apply(d)
	}
	sample.Seconds = seconds
	if d.Planned && len(d.Targets) > 1 {
		sample.Overhead = m.planSeconds
	}
	seconds += sample.Overhead
	m.now += seconds
	sample.End = m.now
	d.Succeed()
	if d.Timed {
		d.Observe(&sample)
	}
	return seconds
}

// repeat runs calls, and returns their time and the shares of the last that was no trial.
func (c *call) repeat(n int) (seconds float64, settled []float64) {
	for range n {
		seconds += c.run()
		if !c.Decision.Trial {
			settled = c.shares()
		}
	}
	return seconds, settled
}

// taking returns a truth in which each device takes so many seconds for a million work-items,
// after a fixed 5 us on a CPU and 20 us on a GPU.
func (m *fakeMachine) taking(seconds ...float64) func(*launch.Launch, Target, float64) float64 {
	return func(l *launch.Launch, t Target, share float64) float64 {
		device := &m.devices[t.Device]
		fixed := 20 * us
		if device.Type == model.CPU {
			fixed = 5 * us
		}
		slower := float64(device.Units) / float64(cmp.Or(t.Cores, device.Units))
		return fixed + seconds[t.Device]*share*slower*float64(l.Range.Whole().Items())/(1<<20)
	}
}
