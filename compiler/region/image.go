package region

import (
	"encoding/binary"

	"github.com/hpart/hpart/internal/arith"
	"github.com/hpart/hpart/internal/sym"
)

// The flags of a sampler, with the values of OpenCL C's CLK_ constants.
const (
	normalizedCoordinates = 0x01
	addressingMode        = 0x0e
	addressRepeat         = 0x06
	addressMirroredRepeat = 0x08
	filterNearest         = 0x10
	filterLinear          = 0x20
)

// Sampler returns the Data of a sampler argument, given its cl_addressing_mode and
// cl_filter_mode. Without Data, a read with that sampler may reach the whole image.
func Sampler(normalized bool, addressing, filter uint32) []byte {
	const clAddressNone, clFilterNearest = 0x1130, 0x1140
	flags := (addressing-clAddressNone)<<1 | filterNearest<<(filter-clFilterNearest)
	if normalized {
		flags |= normalizedCoordinates
	}
	return binary.LittleEndian.AppendUint32(nil, flags)
}

// Rows returns the whole rows of an image argument that hold a set of its bytes.
// An image of one row is left as it is.
func (a *Arg) Rows(bytes Set) Set {
	pitch := a.Image[0] * a.Image[3]
	if pitch == a.Size {
		return bytes
	}
	var rows Set
	for _, span := range bytes {
		rows = rows.extend(Span{arith.FloorDiv(span.Start, pitch) * pitch, -arith.FloorDiv(-span.End, pitch) * pitch}, 0)
	}
	return rows
}

// farOutside is the distance from an image at which a coordinate may overflow a device's
// integers or fixed point before it is clamped. PoCL reads the first row for 1e10.
const farOutside = 1 << 22

// sample evaluates a Sample. What lies outside the image and is not repeated is taken to
// be read at the edge, which also covers a border colour and no addressing mode.
func (w *walker) sample(x *sym.Expr) linear {
	size, sampler := w.rangeOf(w.eval(x.Y)), w.rangeOf(w.eval(x.Z))
	axis := interval{0, size.hi - 1}
	if !size.point() || !sampler.point() {
		return w.within(x, axis)
	}
	n, flags := size.lo, sampler.lo
	index := w.unaddressed(x, n, flags)
	r := w.rangeOf(index)
	mode := flags & addressingMode
	repeats := mode == addressRepeat || mode == addressMirroredRepeat
	switch {
	case repeats && flags&normalizedCoordinates == 0:
		return w.within(x, axis) // OpenCL leaves it undefined
	case r.within(axis):
		return index
	case !r.within(interval{-farOutside, n + farOutside}):
		return w.within(x, axis)
	case !repeats:
		return w.within(x, interval{min(max(r.lo, 0), axis.hi), min(max(r.hi, 0), axis.hi)})
	case r.hi-r.lo >= n:
		return w.within(x, axis)
	}
	periods := r.floorDiv(n)
	if !periods.point() {
		w.cut(index.plus(1 - periods.hi*n))
		return w.within(x, axis)
	}
	index = index.plus(-periods.lo * n)
	if mode == addressMirroredRepeat && periods.lo&1 != 0 {
		return index.negated().plus(n - 1)
	}
	return index
}

// unaddressed returns an index that a Sample can reach on an axis of n pixels, before
// the sampler's addressing mode brings it inside.
func (w *walker) unaddressed(x *sym.Expr, n, flags int64) linear {
	var at floatRange
	switch {
	case x.Type.Float:
		at = w.floatRangeOf(x.X)
	case flags&(normalizedCoordinates|filterLinear) != 0:
		at = anyFloat // OpenCL leaves integers with such a sampler undefined, and drivers differ
	default:
		return w.eval(x.X)
	}
	if flags&normalizedCoordinates != 0 {
		at = floatArithmetic(sym.FloatMul, at, floatRange{float64(n), float64(n)})
	}
	// Texture units compute in fixed point, with a precision that OpenCL does not state.
	reach := 0.25
	if flags&filterLinear != 0 {
		reach += 0.5
	}
	return w.variable(name{expr: x, step: 1, unaddressed: true}, floatRange{at.lo - reach, at.hi + reach}.integers())
}
