package calibrate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/probes"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	hpart "github.com/hpart/hpart/runtime"
)

// speeds times arithmetic and reading at many sizes. The data is managed, and made on
// the device, so that no link shows in the times, however slow it is.
func (p *prober) speeds() (*model.Speeds, error) {
	// Larger groups cost a CPU less beside so little work.
	readers := min(4*groupSize, p.device.MaxWorkGroup)
	if readers < groupSize || readers&(readers-1) != 0 {
		return nil, nil
	}
	out := p.managed(4 * len(p.results))
	defer p.free(out)
	s := &model.Speeds{ItemOperations: probes.LoopedOperations * trips}
	s.Arithmetic = p.table(groupSize, mostItems, 4, func(items int) float64 {
		return p.launch("looped", items, groupSize, hpart.Buffer(out), hpart.Value(never), hpart.Value(int32(trips)))
	})

	var data []byte
	defer func() { p.free(data) }()
	s.Memory = p.table(16*readers, p.largest(), 2, func(bytes int) float64 {
		if len(data) != bytes {
			p.free(data)
			data = p.managed(bytes)
			p.launch("store", bytes/16, readers, hpart.Buffer(data))
		}
		return p.launch("load", bytes/16, readers, hpart.Buffer(data), hpart.Buffer(out), hpart.Value(never))
	})
	return s, cmp.Or(p.err, s.Check())
}

// uncached returns the bytes a second at the largest size, or 0 if a cache may hold that.
func uncached(s *model.Speeds) float64 {
	if s == nil || len(s.Memory) == 0 {
		return 0
	}
	last := s.Memory[len(s.Memory)-1]
	if last.Size < fewestBytes {
		return 0
	}
	return rounded(last.Size / last.Seconds)
}

func (p *prober) managed(bytes int) (memory []byte) {
	if p.err == nil {
		memory, p.err = hpart.AllocManaged[byte](p.ctx, bytes)
	}
	return memory
}

func (p *prober) free(memory []byte) {
	if memory != nil {
		p.err = cmp.Or(p.err, hpart.Free(p.ctx, memory))
	}
}

// table times sizes from least on, each growth times the last, until one takes a
// sixth of the slot or the next would be beyond most.
func (p *prober) table(least, most, growth int, call func(size int) float64) cost.Table {
	const fewest, enough = 5, 15
	var timings cost.Table
	for size := least; size <= most && p.err == nil; size *= growth {
		call(size) // it may build, and it fills the caches
		var times []float64
		for start := time.Now(); len(times) < fewest || len(times) < enough && time.Since(start).Seconds() < p.slot/16; {
			times = append(times, call(size))
		}
		slices.Sort(times)
		seconds := times[(len(times)-1)/3] // other work only ever adds time
		timings = append(timings, cost.Point{Size: float64(size), Seconds: seconds})
		if fixed := timings[0].Seconds; seconds-fixed > max(p.slot/6, 4*fixed) {
			break
		}
	}
	return tidy(timings)
}

// tidy makes a table of timings by rising size. It takes off the first one's time, lets
// none fall, and keeps only the points that bend the line by more than their noise:
//
//	size     1   2   4   8  16  32        0   8  32
//	time    10  11  10  10  20  40   ->   0   0  30
//
// It returns nil if the time never rises clear of that noise.
func tidy(timings cost.Table) cost.Table {
	const noise = 0.08
	if len(timings) < 2 {
		return nil
	}
	points := slices.Clone(timings)
	for i := len(points) - 2; i >= 0; i-- {
		points[i].Seconds = min(points[i].Seconds, points[i+1].Seconds)
	}
	fixed := points[0].Seconds
	if points[len(points)-1].Seconds < (1+4*noise)*fixed {
		return nil
	}
	points[0].Size = 0
	// straight reports whether the points between two lie on the line through those.
	straight := func(a, b int) bool {
		line := cost.Table{points[a], points[b]}
		return !slices.ContainsFunc(points[a:b], func(p cost.Point) bool { return math.Abs(line.Seconds(p.Size)-p.Seconds) > noise*p.Seconds })
	}
	table := cost.Table{{}}
	for kept, i := 0, 1; i < len(points); i++ {
		if i == len(points)-1 || !straight(kept, i+1) {
			table = append(table, cost.Point{Size: points[i].Size, Seconds: rounded(points[i].Seconds - fixed)})
			kept = i
		}
	}
	return table
}
