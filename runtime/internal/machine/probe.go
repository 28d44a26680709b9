package machine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"time"

	"github.com/hpart/hpart/internal/probes"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

var errDisturbed = errors.New("the context has work again")

// A prober times a device through its driver alone. After an error it does nothing more.
type prober struct {
	chain   *opencl.Chain
	program opencl.Program
	// data is a buffer of dataBytes, a power of two, and pinned the host's end of transfers.
	data      opencl.Mem
	dataBytes int64
	pinned    []byte
	// isQuiet reports whether the context has had no work since the probes began.
	isQuiet func() bool
	err     error
}

// probe measures the rates of a device in which guesses are furthest off. It gives up with
// errDisturbed, within one call of some milliseconds, once isQuiet reports false.
func probe(d *device.Device, isQuiet func() bool) (model.Rates, error) {
	const mostData, mostPinned = 128 << 20, 16 << 20
	context, err := d.Context()
	if err != nil {
		return model.Rates{}, err
	}
	queue, err := d.Queue()
	if err != nil {
		return model.Rates{}, err
	}
	defer queue.Discard()
	p := &prober{chain: queue.Chain, isQuiet: isQuiet}
	p.dataBytes = min(mostData, int64(1)<<(bits.Len64(uint64(max(d.Info.MaxAllocation/4, 1<<20)))-1))
	p.program, err = context.NewProgram(probes.Source)
	if err != nil {
		return model.Rates{}, err
	}
	defer p.program.Release()
	if _, err := p.program.Build(d.Info, "-w"); err != nil {
		return model.Rates{}, err
	}
	p.data, err = context.NewBuffer(p.dataBytes)
	if err != nil {
		return model.Rates{}, err
	}
	defer p.data.Release()
	if !d.InPlace {
		p.pinned, err = queue.Staging(min(mostPinned, p.dataBytes))
	}
	if err != nil {
		return model.Rates{}, err
	}
	return p.rates()
}

func (p *prober) rates() (model.Rates, error) {
	const (
		trips, calls = 256, 16
		mostItems    = 1 << 28
		vectorBytes  = 16 // that a work-item of reload reads
	)
	never := math.Float32bits(-1)
	var r model.Rates
	p.time(func() error { return p.chain.Fill(p.data, p.dataBytes, 0) })
	r.Latency = p.least(func() error { return p.run("empty", 1, 0, never) })
	r.Flops = probes.LoopedOperations * trips * p.rate(mostItems, func(items int64) error {
		return p.run("looped", items, 1, never, trips)
	})
	r.Specials = probes.SpecialCalls * calls * p.rate(mostItems, func(items int64) error {
		return p.run("special", items, 1, never, calls)
	})
	vectors := p.dataBytes / vectorBytes
	r.Memory = vectorBytes * p.rate(mostItems, func(items int64) error {
		return p.run("reload", min(items, vectors), 2, never, uint32(vectors-1), uint32(max(items/vectors, 1)))
	})
	if size := int64(len(p.pinned)); size > 0 {
		r.Pinned = p.rate(size, func(bytes int64) error { return p.chain.Copy(opencl.ToDevice, p.data, 0, p.pinned[:bytes]) })
		r.PinnedDown = p.rate(size, func(bytes int64) error { return p.chain.Copy(opencl.ToHost, p.data, 0, p.pinned[:bytes]) })
	}
	if err := cmp.Or(p.err, r.Check()); err != nil {
		return model.Rates{}, err
	}
	return r, nil
}

// run enqueues a kernel whose arguments are so many buffers, and then some words.
func (p *prober) run(name string, items int64, buffers int, words ...uint32) error {
	kernel, err := p.program.NewKernel(name)
	if err != nil {
		return err
	}
	defer kernel.Release()
	for i := range buffers {
		err = cmp.Or(err, p.chain.SetHandle(kernel, i, uintptr(p.data)))
	}
	for i, word := range words {
		err = cmp.Or(err, p.chain.SetValue(kernel, buffers+i, binary.NativeEndian.AppendUint32(nil, word)))
	}
	if err != nil {
		return err
	}
	return p.chain.Kernel(kernel, 1, [3]int64{}, [3]int64{items}, [3]int64{})
}

// time returns the seconds until what enqueue starts has ended.
func (p *prober) time(enqueue func() error) float64 {
	if p.err != nil {
		return 1
	}
	start := time.Now()
	p.err = enqueue()
	p.err = cmp.Or(p.err, p.chain.Finish(p.chain.Queue))
	seconds := time.Since(start).Seconds()
	if p.err == nil && !p.isQuiet() {
		p.err = errDisturbed
	}
	return seconds
}

// least returns the shortest of a few times, since other work only ever adds to one.
func (p *prober) least(enqueue func() error) float64 {
	const repeats = 4
	seconds := math.Inf(1)
	for range repeats {
		seconds = min(seconds, p.time(enqueue))
	}
	return seconds
}

// rate returns the units of work done in a second, a call's fixed time apart. The amount grows
// by powers of two until it takes some milliseconds, or reaches most.
func (p *prober) rate(most int64, enqueue func(amount int64) error) float64 {
	const fewest, enough = 1 << 10, 2e-3
	timeOf := func(amount int64) float64 { return p.least(func() error { return enqueue(amount) }) }
	amount := int64(fewest)
	fixed := timeOf(amount)
	seconds := fixed
	for amount < most && seconds-fixed < enough {
		amount = min(4*amount, most)
		seconds = timeOf(amount)
	}
	return float64(amount-fewest) / max(seconds-fixed, seconds/10)
}
