package region

import (
	"encoding/binary"
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// A probe is a look at index data: the range of count integers, stride bytes apart.
type probe struct {
	param                int
	typ                  sym.Type
	start, stride, count int64
}

func (p probe) end() int64 { return p.start + (p.count-1)*p.stride + int64(p.typ.Bits+7)/8 }

func (p probe) scan(data []byte) interval {
	data = data[p.start:p.end()]
	r := interval{math.MaxInt64, math.MinInt64}
	if p.typ.Bits == 32 && p.stride == 4 {
		// Flipping the sign bit orders signed values as unsigned ones.
		var bias uint32
		if p.typ.Signed {
			bias = 1 << 31
		}
		lo, hi := uint32(math.MaxUint32), uint32(0)
		for ; len(data) >= 4; data = data[4:] {
			v := binary.LittleEndian.Uint32(data) ^ bias
			lo, hi = min(lo, v), max(hi, v)
		}
		return interval{int64(lo) - int64(bias), int64(hi) - int64(bias)}
	}
	for i := range p.count {
		v, ok := p.typ.Read(data[i*p.stride:])
		if !ok {
			v = infinity
		}
		r = r.hull(interval{v, v})
	}
	return interval{saturate(r.lo), saturate(r.hi)}
}

// A scanner bounds the values that a kernel loads from buffers that it does not write.
type scanner struct {
	kernel *artifact.Kernel
	launch *Launch
	found  map[probe]interval
}

// WorthScanning reports whether reading all of an index buffer costs less than
// it can save on the buffers that it indexes.
func WorthScanning(k *artifact.Kernel, l *Launch, param int) bool {
	const small, saving = 4096, 3
	size := l.Args[param].Size
	var indexed int64
	for _, i := range k.Params[param].Indexes {
		indexed += l.Args[i].Size
	}
	return indexed > 0 && (l.ScanAll || size <= small || size*saving <= indexed)
}

func (w *walker) load(x *sym.Expr) linear {
	param := int(x.Index)
	w.loaded = true
	if w.scans == nil || w.launch.Args[param].Data == nil {
		return w.within(x, typeRange(x.Type))
	}
	uniform := x.X.Uses&(sym.UsesItems|sym.UsesIter|sym.UsesUnknown) == 0
	worthwhile := WorthScanning(w.scans.kernel, w.launch, param)
	if !worthwhile && (!uniform || len(w.scans.kernel.Params[param].Indexes) == 0) {
		return w.within(x, typeRange(x.Type))
	}
	offset := w.eval(x.X)
	if worthwhile && w.unroll(offset) {
		return w.within(x, typeRange(x.Type))
	}
	at, ok := locate(w.rangeOf(offset), offset, x, int64(len(w.launch.Args[param].Data)))
	if !ok || w.requested() || at.count > 1 && !worthwhile {
		return w.within(x, typeRange(x.Type))
	}
	found, ok := w.scans.found[at]
	if !ok {
		found = at.scan(w.launch.Args[param].Data)
		if w.scans.found == nil {
			w.scans.found = make(map[probe]interval)
		}
		w.scans.found[at] = found
	}
	return w.within(x, found)
}

// locate returns the probe that covers the loads at offset, which lies in r, as
// far as they are inside a buffer of the given size.
func locate(r interval, offset linear, load *sym.Expr, size int64) (probe, bool) {
	if !r.finite() {
		return probe{}, false
	}
	stride := max(offset.step(), 1)
	r = r.meet(interval{0, size - int64(load.Type.Bits+7)/8})
	start := r.lo + arith.FloorMod(offset.constant-r.lo, stride)
	if start > r.hi {
		return probe{}, false
	}
	return probe{int(load.Index), load.Type, start, stride, (r.hi-start)/stride + 1}, true
}
