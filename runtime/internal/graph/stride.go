package graph

import (
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A run is bytes that a copy takes from one offset to another.
type run struct{ from, to, length int64 }

// A mapping is all the runs of a copy, which are in order on both sides.
type mapping []run

// A side is one of a copy's two.
type side bool

const (
	sourceSide side = false
	targetSide side = true
)

func (r run) span(s side) region.Span {
	if s == targetSide {
		return region.Span{Start: r.to, End: r.to + r.length}
	}
	return region.Span{Start: r.from, End: r.from + r.length}
}

// set returns the bytes on one side.
func (m mapping) set(s side) region.Set {
	spans := make([]region.Span, len(m))
	for i, r := range m {
		spans[i] = r.span(s)
	}
	return region.NewSet(spans...)
}

func (m mapping) bytes() (total int64) {
	for _, r := range m {
		total += r.length
	}
	return total
}

// only returns the part of the copy whose bytes on one side are in a set.
func (m mapping) only(s side, set region.Set) (part mapping) {
	for _, r := range m {
		own := r.span(s)
		for _, span := range within(set, own) {
			skipped, end := max(span.Start-own.Start, 0), min(span.End, own.End)-own.Start
			part = append(part, run{r.from + skipped, r.to + skipped, end - skipped})
		}
	}
	return part
}

// A stride is one command of a copy: as many rows, as wide, on both sides.
type stride struct{ from, to opencl.Rows }

func (s stride) bytes() int64 { return s.from.Width * s.from.Count }

// strides covers the copy exactly, with runs of one length and even steps taken together. Runs
// that repeat in a pattern, as some members of an array of structs do, make a stride for each.
func (m mapping) strides() (all []stride) {
	for len(m) > 0 {
		period, rows := m.pattern()
		for _, r := range m[:period] {
			s := stride{oneRow(r.from, r.length), oneRow(r.to, r.length)}
			if rows > 1 {
				s.from.Count, s.from.Pitch = int64(rows), m[period].from-m[0].from
				s.to.Count, s.to.Pitch = int64(rows), m[period].to-m[0].to
			}
			all = append(all, s)
		}
		m = m[period*rows:]
	}
	return all
}

// pattern returns how many leading runs make a pattern, and how often it comes.
func (m mapping) pattern() (period, rows int) {
	const minRows, manyRows, longestPattern = 3, 16, 16
	for period := 1; period <= longestPattern; period++ {
		rows := m.repeats(period)
		if rows >= manyRows {
			return period, rows
		}
	}
	rows = m.repeats(1)
	if rows < minRows {
		return 1, 1
	}
	return 1, rows
}

// repeats counts how often the first few runs come at even steps, from the start on.
func (m mapping) repeats(period int) int {
	const maxPitch = 1 << 30
	if len(m) <= period {
		return 1
	}
	from, to := m[period].from-m[0].from, m[period].to-m[0].to
	n := period
	for n < len(m) && max(from, to) <= maxPitch && m[n] == (run{m[n-period].from + from, m[n-period].to + to, m[n-period].length}) {
		n++
	}
	return n / period
}

func oneRow(offset, width int64) opencl.Rows {
	return opencl.Rows{Offset: offset, Width: width, Count: 1, Pitch: width}
}

// packedAt returns rows like r that lie end to end from an offset on.
func packedAt(offset int64, r opencl.Rows) opencl.Rows {
	return opencl.Rows{Offset: offset, Width: r.Width, Count: r.Count, Pitch: r.Width}
}

// strides returns those of a copy of the part between two memories of its buffer.
func (p *part) strides() []stride {
	if p.cachedStrides == nil {
		m := make(mapping, len(p.set))
		for i, span := range p.set {
			m[i] = run{span.Start, span.Start, span.Len()}
		}
		p.cachedStrides = m.strides()
	}
	return p.cachedStrides
}

func bytesOf(strides []stride) (total int64) {
	for _, s := range strides {
		total += s.bytes()
	}
	return total
}

// crop returns count of the rows from the first on, and width of their bytes from a column on.
func (s stride) crop(first, count, column, width int64) stride {
	for _, r := range [...]*opencl.Rows{&s.from, &s.to} {
		r.Offset += first*r.Pitch + column
		r.Count, r.Width = count, width
	}
	return s
}

// batches cuts a copy into parts of at most limit bytes.
func batches(strides []stride, limit int64) (all [][]stride) {
	room := int64(0)
	add := func(s stride) {
		if s.bytes() > room {
			all, room = append(all, nil), limit
		}
		all[len(all)-1] = append(all[len(all)-1], s)
		room -= s.bytes()
	}
	for _, s := range strides {
		count, width := s.from.Count, s.from.Width
		rows := max(limit/width, 1)
		for row := int64(0); row < count; row += rows {
			for column := int64(0); column < width; column += limit {
				add(s.crop(row, min(rows, count-row), column, min(limit, width-column)))
			}
		}
	}
	return all
}

// copyRows carries out a stride in the host's memory. With bypass, what it writes does not
// stay in the processor's caches.
func copyRows(to, from []byte, s stride, bypass bool) {
	for row := range s.from.Count {
		transfer.Move(to[s.to.Offset+row*s.to.Pitch:][:s.to.Width], from[s.from.Offset+row*s.from.Pitch:][:s.from.Width], bypass)
	}
}

// inParallel calls do for strides that make up the given ones, on as many threads as they are worth.
func (g *Graph) inParallel(strides []stride, do func(stride)) {
	all := batches(strides, measured.HostChunkBytes)
	if len(all) > 1 {
		g.Pool.Hold()
		defer g.releasePool()
	}
	g.threads().Each(bytesOf(strides), len(all), func(i int) {
		for _, s := range all[i] {
			do(s)
		}
	})
}

// releasePool ends a hold on the pool a little late, since a copy is seldom a program's last step.
func (g *Graph) releasePool() { time.AfterFunc(measured.WorkerLinger, g.Pool.Release) }

// uncachedBytes are too many to be found in the processor's caches again.
const uncachedBytes = 32 << 20
