package policy

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// Failures, shortages, late samples and changing indexes must neither keep a launch from being
// decided, nor leave it a plan for an index that has changed.
func TestRandomPrograms(t *testing.T) {
	names := []string{"scale", "stencil", "square", "recurrence", "histogram", "prints"}
	indexed := compile("kernel void k(global const int *start, global float *f) { float v = f[start[get_group_id(0)] + get_local_id(0)]; for (int i = 0; i < 5000; i++) v = sin(v); f[start[get_group_id(0)] + get_local_id(0)] = v; }")
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 7))
		devices := [][]model.Device{{cpu, gpu}, {gpu, gpu}, {cpu, gpu, gpu}, {gpu}, {cpu}}[seed%5]
		m := newMachine(t, devices...)
		m.buildSeconds = []float64{0, 0.01}[random.IntN(2)]
		var speeds []float64
		for range devices {
			speeds = append(speeds, ms*math.Exp(2*random.NormFloat64()))
		}
		truth := m.taking(speeds...)
		memory := []string{"managed", "managed", "ordinary"}[random.IntN(3)]
		side := []int{256, 1024}[random.IntN(2)]
		b := []*buffer{m.buffer(4*side*side, memory), m.buffer(4*side*side, memory), m.buffer(4*side*side, memory)}
		var calls []*call
		for range 1 + random.IntN(3) {
			i := random.IntN(3)
			calls = append(calls, m.on(names[random.IntN(len(names))], b[i], b[(i+1)%3]))
		}
		groups := side * side / 256
		start := m.buffer(4*groups, memory)
		shift := 0
		fill := func() {
			shift++
			for g := range groups {
				binary.LittleEndian.PutUint32(start.data[4*g:], uint32((g+shift*7)%groups*256))
			}
			start.version = uint64(shift + 1)
		}
		fill()
		ic := m.bind(m.load(indexed, "k"), launch.Range{Global: [3]int{groups * 256}, Local: [3]int{256}}, start.arg(), b[0].arg())
		calls = append(calls, ic)
		var late []func()
		for step := range 400 {
			c := calls[step%len(calls)]
			switch random.IntN(100) {
			case 0:
				m.policy.Forget()
			case 1, 2, 3:
				fill()
			}
			c.Failed = nil
			full := random.IntN(400) == 0
			var d Decision
			for attempt := 0; ; attempt++ {
				if attempt > 50 {
					t.Fatalf("seed %d: endless", seed)
				}
				if c.tryDecide() != nil {
					d = Decision{}
					break
				}
				d = c.Decision
				if d.Plan == nil {
					break
				}
				if full && c.Resident != nil && slices.ContainsFunc(d.Targets, func(t Target) bool { return !m.devices[t.Device].isHost() }) {
					d.NoRoom()
					continue
				}
				if random.IntN(100) == 0 {
					if c.Failed == nil {
						c.Failed = make([]string, len(devices))
					}
					c.Failed[d.Targets[0].Device] = "x"
					d.Fail(d.Targets[0].Device, "x")
					continue
				}
				break
			}
			if d.Plan == nil {
				continue
			}
			if c == ic && c.Resident != nil {
				for _, p := range d.Plan.Pieces {
					for g := p.Slice.Lo[0] / 256; g < p.Slice.Hi[0]/256; g += 17 {
						at := 4 * int64(binary.LittleEndian.Uint32(start.data[4*g:]))
						if w := p.Uses[1].Window; at < w.Start || at >= w.End {
							t.Fatalf("seed %d: stale plan", seed)
						}
					}
				}
			}
			sample := Sample{Shares: d.layout.shares, Allocated: make([]bool, len(d.Targets))}
			for i, target := range d.Targets {
				sample.Times = append(sample.Times, truth(c.Launch, target, d.layout.shares[i])*math.Exp(0.3*random.NormFloat64()))
				if c.Resident != nil && !(d.Seconds(i) >= 0) {
					t.Fatalf("seed %d: %g seconds", seed, d.Seconds(i))
				}
			}
			sample.Seconds = slices.Max(sample.Times)
			m.now += sample.Seconds
			sample.End = m.now
			if c.Resident != nil {
				m.memory.apply(&d)
			}
			d.Succeed()
			if d.Timed {
				late = append(late, func() { d.Observe(&sample) })
			}
			for len(late) > 0 && random.IntN(3) > 0 {
				late[0]()
				late = late[1:]
			}
		}
	}
}
