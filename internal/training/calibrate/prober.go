package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/hpart/hpart/internal/probes"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

const (
	// slots is the most times that a prober measures for one device.
	slots = 13
	// A time is the median of leastRepeats calls, or up to mostRepeats as time allows.
	leastRepeats, mostRepeats = 3, 41
	// mostBytes is well beyond any cache, and fewestBytes beyond most.
	mostBytes, fewestBytes = 256 << 20, 32 << 20

	// trips is those of the loop in the kernel looped.
	trips, mostItems = 256, 1 << 30

	groupSize = 64
	never     = float32(-1)
)

// A prober measures one device. After an error it does nothing more.
type prober struct {
	ctx     *hpart.Context // gives the device all the work
	report  hpart.Report
	index   int
	device  hpart.Device
	program *hpart.Program
	memory  *hostMemory
	// slot is the seconds for one probe.
	slot float64
	// results is for the probes' outputs, and out is its first element.
	results []float32
	out     hpart.Arg
	err     error
}

func newProber(ctx *hpart.Context, d int, program *hpart.Program, memory *hostMemory, budget time.Duration) *prober {
	p := &prober{
		index: d, device: ctx.Devices()[d], program: program, memory: memory,
		slot: budget.Seconds() / slots, results: make([]float32, 1+mostBytes>>16),
	}
	p.out = hpart.Buffer(p.results[:1])
	split := make([]float64, len(ctx.Devices()))
	split[d] = 100
	p.ctx = ctx.With(hpart.Overrides{Split: split, Scheduler: hpart.Static, Report: &p.report})
	return p
}

func (p *prober) rates() (model.Rates, error) {
	const calls = 16
	var r model.Rates
	empty := func() float64 { return p.call("empty", groupSize, hpart.Value(never)) }
	r.Latency = p.typical(empty)

	arithmetic := func(kernel string, args ...hpart.Arg) float64 {
		args = append([]hpart.Arg{p.out, hpart.Value(never)}, args...)
		rate, _ := p.rate(groupSize, mostItems, func(items int) float64 { return p.call(kernel, items, args...) })
		return rate
	}
	r.Flops = probes.LoopedOperations * trips * arithmetic("looped", hpart.Value(int32(trips)))
	r.FlatFlops = 256 * arithmetic("flat")
	r.Specials = probes.SpecialCalls * calls * arithmetic("special", hpart.Value(int32(calls)))

	most := p.largest()
	const least = 64 * groupSize
	ordinary, bytes := p.rate(least, most, p.loader(false))
	if p.device.HostMemory {
		r.Memory = ordinary
		return r, cmp.Or(p.err, r.Check())
	}
	r.Ordinary = ordinary
	r.OrdinaryDown, _ = p.rate(least, most, p.storer(false))
	r.Pinned, _ = p.rate(least, most, p.loader(true))
	r.PinnedDown, _ = p.rate(least, most, p.storer(true))
	r.OrdinaryBoth, _ = p.rate(least, most, p.copier(false))
	r.PinnedBoth, _ = p.rate(least, most, p.copier(true))
	// The input goes up, and the output both ways. Both times are taken anew, side by side.
	load := p.loader(true)
	r.Transfer = rounded(max(p.typical(func() float64 { return load(least) - empty() })/3, r.Latency/100))
	// Over a slow link there is no time to send more than a cache holds.
	if bytes >= fewestBytes {
		in := p.buffer(bytes, true)
		passes, _ := p.rate(1, 512, func(passes int) float64 {
			return p.call("reload", bytes/16, in, p.out, hpart.Value(never), hpart.Value(uint32(bytes/16-1)), hpart.Value(int32(passes)))
		})
		r.Memory = passes * float64(bytes)
	}
	return r, cmp.Or(p.err, r.Check())
}

// largest returns the bytes of the largest buffer to use, a power of two.
func (p *prober) largest() int {
	return min(mostBytes, 1<<(bits.Len64(uint64(max(p.device.MaxAllocation/2, 1<<20)))-1))
}

func (p *prober) loader(pinned bool) func(bytes int) float64 {
	return func(bytes int) float64 {
		return p.call("load", bytes/16, p.buffer(bytes, pinned), hpart.Buffer(p.results[:1+bytes>>16]), hpart.Value(never))
	}
}

func (p *prober) storer(pinned bool) func(bytes int) float64 {
	return func(bytes int) float64 { return p.call("store", bytes/16, p.buffer(bytes, pinned)) }
}

// copier's calls send half of the bytes, and get the other half back.
func (p *prober) copier(pinned bool) func(bytes int) float64 {
	return func(bytes int) float64 {
		both, err := p.memory.get(bytes, pinned)
		p.err = cmp.Or(p.err, err)
		if err != nil {
			return 1
		}
		return p.call("copy", bytes/32, hpart.Buffer(both[:bytes/2]), hpart.Buffer(both[bytes/2:]))
	}
}

func (p *prober) buffer(bytes int, pinned bool) hpart.Arg {
	buffer, err := p.memory.get(bytes, pinned)
	p.err = cmp.Or(p.err, err)
	return hpart.Buffer(buffer)
}

// call returns the seconds of one launch.
func (p *prober) call(kernel string, items int, args ...hpart.Arg) float64 {
	return p.launch(kernel, items, 0, args...)
}

// launch is call with a local size, unless that is 0.
func (p *prober) launch(kernel string, items, local int, args ...hpart.Arg) float64 {
	if p.err != nil {
		return 1
	}
	k := p.program.Kernel(kernel)
	r := hpart.Range{Global: [3]int{items}, Local: [3]int{local}}
	start := time.Now()
	p.err = p.ctx.Run(k, r, args...)
	elapsed := time.Since(start)
	if p.err == nil && p.report.Devices[p.index].Share < 100 {
		p.err = errors.New("another device ran the probe: " + p.report.String())
	}
	if p.err == nil && p.report.Devices[p.index].Backend != p.device.Backend {
		p.err = fmt.Errorf("the probe did not run on the %s back end: %s", p.device.Backend, p.report.Devices[p.index].NotNative)
	}
	return elapsed.Seconds()
}

// typical returns the median of a call's warm times.
func (p *prober) typical(call func() float64) float64 {
	call()
	var times []float64
	for start := time.Now(); len(times) < leastRepeats || len(times) < mostRepeats && time.Since(start).Seconds() < p.slot/2; {
		times = append(times, call())
	}
	slices.Sort(times)
	return rounded(times[len(times)/2])
}

// rate returns the units of work that a call does in a second, its fixed time
// apart, and the amount at which that was measured. The amount grows from least,
// by powers of two, until the work takes a twelfth of the slot or reaches most.
// If 1 unit takes 2 ms and 65 units take 34 ms, the rate is 2,000 a second.
func (p *prober) rate(least, most int, call func(amount int) float64) (rate float64, amount int) {
	// A first call may build, or make room.
	warm := func(amount int) float64 { return min(call(amount), call(amount), call(amount)) }
	fixed, enough := warm(least), p.slot/12
	amount = least
	for extra := 0.0; amount < most && extra < max(enough, fixed) && p.err == nil; extra = warm(amount) - fixed {
		if extra < enough/8 {
			amount *= 4
		}
		amount = min(2*amount, most)
	}
	seconds := p.typical(func() float64 { return call(amount) })
	return rounded(float64(amount-least) / max(seconds-fixed, seconds/10)), amount
}

// rounded keeps the three digits that a measurement has at best.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return x
}
