package widen

// The interior. Most gangs are full, and far from the edges for which a kernel tests. A
// stretch is neighbouring work-items over which no such test changes, and it runs a copy
// of the kernel that has no masks for them. In that copy Item and LocalID are those of the
// stretch's first work-item, and whatever steps is its value there plus a multiple of Along:
//
//	if (x < n) a[min(x + 1, n - 1)]++;    is    if (x0 < n) (a + x0 + 1)[along]++;
//
// for as long as x + 1 stays below n - 1. The other gangs run the kernel as it was.

import (
	"math"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

const (
	// minPeriod is the fewest work-items over which x / n must be constant to be worth a stretch.
	minPeriod = 64
	// maxCopied bounds the operations on vectors in a kernel that is copied. An access counts as accessWeight of them.
	maxCopied    = 600
	accessWeight = 6
	// With more than maxOperationsPerAccess, masks are too little of the work to matter.
	maxOperationsPerAccess = 40
	// maxAddend bounds the constants that move out of an extended word.
	maxAddend = 1 << 20
)

// A linear value is start + stride * Along over a stretch.
type linear struct {
	start  *ir.Value
	stride int64
}

type interior struct {
	*ir.Func
	dim    uint64
	linear map[*ir.Value]linear // by the original value
	// further is how many work-items may follow the first, if holds is true of that one.
	further, holds *ir.Value
}

// GainsByInterior reports whether a second copy of a kernel is worth the time that it takes to build.
func GainsByInterior(f *ir.Func, shapes *uniform.Info) bool {
	if f.Body.Contains(ir.Barrier) {
		return false
	}
	whole := measure(f.Body, shapes)
	busiest, _ := busiestPart(f, shapes)
	return whole.operations+accessWeight*whole.accesses <= maxCopied && busiest.accesses*maxOperationsPerAccess >= busiest.operations
}

// Interior returns the copy of f for stretches along dim, and the number of work-items
// that may follow a stretch's first. f has no barrier.
func Interior(f *ir.Func, live []bool, dim int) (copied *ir.Func, further *ir.Value) {
	in := &interior{Func: new(ir.Func), dim: uint64(dim), linear: map[*ir.Value]linear{}}
	in.further = in.Int(ir.I64, math.MaxInt32)
	in.holds = in.Bool(true)
	ir.Copy(in.Func, f, live, in.rewrite)
	return in.Func, in.Op(ir.Select, in.holds, in.further, in.Int(ir.I64, 0))
}

func (in *interior) rewrite(v *ir.Value, args ...*ir.Value) *ir.Value {
	form, isLinear := in.linearForm(v)
	if !isLinear {
		return in.Like(v, args...)
	}
	if form.stride == 0 {
		in.linear[v] = form
		return form.start
	}
	form.stride = ir.Signed(v.Type, uint64(form.stride))
	in.linear[v] = form
	along := in.Typed(ir.ConvertU, v.Type, in.Leaf(ir.Along, ir.I64, 0))
	return in.Op(ir.Add, form.start, in.OpInt(ir.Mul, along, form.stride))
}

// linearForm returns v as a linear value, and ends the stretch where that would stop being true.
func (in *interior) linearForm(v *ir.Value) (linear, bool) {
	switch {
	case v.Op == ir.Lane, v.Op == ir.Frame, v.Op == ir.Undef:
		return linear{}, false
	case (v.Op == ir.Item || v.Op == ir.LocalID) && v.Aux == in.dim:
		return linear{in.Like(v), 1}, true
	}
	var args []linear
	var starts []*ir.Value
	steps := false
	for _, arg := range v.Args {
		form, isLinear := in.linear[arg]
		if !isLinear || form.stride < -maxStride || form.stride > maxStride {
			return linear{}, false
		}
		args = append(args, form)
		starts = append(starts, form.start)
		steps = steps || form.stride != 0
	}
	switch {
	case !steps:
		return linear{in.Like(v, starts...), 0}, true
	case v.Word() != nil:
		return in.extension(v.Op, args[0]), true
	case v.Op == ir.Select:
		return in.selection(starts[0], args[1], args[2])
	case v.Op >= ir.MinS && v.Op <= ir.MaxU:
		return in.extreme(v.Op, args[0], args[1])
	}
	stride, isLinear := in.strideOf(v, args[0], args[len(args)-1])
	if !isLinear {
		return linear{}, false
	}
	return linear{in.Like(v, starts...), stride}, true
}

// strideOf returns the stride of an operation on x and y, which is its last operand.
func (in *interior) strideOf(v *ir.Value, x, y linear) (int64, bool) {
	byConstant := y.start.Op == ir.Const && y.stride == 0
	switch {
	case v.Op == ir.Add:
		return x.stride + y.stride, true
	case v.Op == ir.Sub:
		return x.stride - y.stride, true
	case v.Op == ir.Mul && byConstant:
		return x.stride * y.start.Int(), true
	case v.Op == ir.Shl && byConstant:
		return x.stride << y.start.Aux, true
	case v.Op == ir.ConvertU && v.Type == ir.I32:
		return x.stride, true
	case v.Op.IsComparison():
		return 0, in.fixOrder(v.Op, x, y)
	case v.Op == ir.DivS, v.Op == ir.DivU:
		return 0, in.fixQuotient(v.Op, x, y)
	case (v.Op == ir.ShrS || v.Op == ir.ShrU) && y.stride == 0:
		return 0, in.stayInBlock(x, in.OpInt(ir.Add, in.Op(ir.Shl, in.Int(v.Type, 1), y.start), -1))
	case (v.Op == ir.And || v.Op == ir.Xor) && x.stride == 0:
		return in.bitwise(v.Op, y, x.start)
	case (v.Op == ir.And || v.Op == ir.Xor) && y.stride == 0:
		return in.bitwise(v.Op, x, y.start)
	}
	return 0, false
}

func (in *interior) require(cond *ir.Value) { in.holds = in.Op(ir.And, in.holds, cond) }

// limit ends the stretch before x has moved by more than room.
func (in *interior) limit(x linear, room *ir.Value) {
	steps := in.OpInt(ir.DivU, room, max(x.stride, -x.stride))
	in.further = in.Op(ir.MinU, in.further, in.Typed(ir.ConvertU, ir.I64, steps))
}

// stopAt ends the stretch before x passes between edge - 1 and edge, in either direction.
func (in *interior) stopAt(x linear, edge *ir.Value) {
	if x.stride > 0 {
		in.limit(x, in.OpInt(ir.Add, in.Op(ir.Sub, edge, x.start), -1))
	} else {
		in.limit(x, in.Op(ir.Sub, x.start, edge))
	}
}

func (in *interior) stopAtWrap(x linear, signed bool) {
	lowest := uint64(0)
	if signed {
		lowest = 1 << (x.start.Type.Bits() - 1)
	}
	in.stopAt(x, in.Const(x.start.Type, lowest))
}

// fixOrder ends the stretch before a comparison changes, and reports whether it could.
func (in *interior) fixOrder(op ir.Op, x, y linear) bool {
	signed := op == ir.LtS || op == ir.LeS
	strict := op == ir.LtS || op == ir.LtU
	switch {
	case x.stride == y.stride:
		in.stopAtWrap(x, signed)
		in.stopAtWrap(y, signed)
		return true
	case x.stride == 0:
		x, y = y, x
		strict = !strict
	case y.stride != 0:
		return false
	}
	beyond := in.OpInt(ir.Add, y.start, 1)
	switch {
	case op == ir.Eq, op == ir.Ne:
		in.stopAt(x, y.start)
		in.stopAt(x, beyond)
		return true
	case strict:
		in.stopAt(x, y.start)
	default:
		in.stopAt(x, beyond)
	}
	in.stopAtWrap(x, signed)
	return true
}

// fixQuotient ends the stretch before x / y changes, and reports whether it could.
func (in *interior) fixQuotient(op ir.Op, x, y linear) bool {
	if x.stride < 0 || y.stride != 0 || y.start.Op == ir.Const && y.start.Int() < minPeriod*x.stride {
		return false
	}
	zero := in.Int(x.start.Type, 0)
	in.require(in.Op(ir.LeS, zero, x.start))
	in.require(in.Op(ir.LtS, zero, y.start))
	in.stopAtWrap(x, true)
	multiple := in.Op(ir.Mul, in.Op(op, x.start, y.start), y.start)
	in.stopAt(x, in.Op(ir.Add, multiple, y.start))
	return true
}

// stayInBlock ends the stretch before x changes outside low, a mask of low bits. It reports whether it could.
func (in *interior) stayInBlock(x linear, low *ir.Value) bool {
	if x.stride < 0 || low.Op == ir.Const && low.Aux < uint64(minPeriod*x.stride-1) {
		return false
	}
	in.limit(x, in.Op(ir.Sub, low, in.Op(ir.And, x.start, low)))
	return true
}

// bitwise returns the stride of x & mask or x ^ mask, while x moves within mask's low run of equal bits.
func (in *interior) bitwise(op ir.Op, x linear, mask *ir.Value) (int64, bool) {
	_, addend := mask.SplitConstant()
	endsInOnes := addend == -1 || mask.Op == ir.Const && mask.Aux%2 == 1
	if op == ir.And && endsInOnes {
		return x.stride, in.stayInBlock(x, in.lowZeros(in.OpInt(ir.Xor, mask, -1)))
	}
	if op == ir.And {
		return 0, in.stayInBlock(x, in.lowZeros(mask))
	}
	return x.stride, in.stayInBlock(x, in.lowZeros(mask))
}

// lowZeros returns the bits below the lowest one of v.
func (in *interior) lowZeros(v *ir.Value) *ir.Value {
	return in.Op(ir.And, in.OpInt(ir.Add, v, -1), in.OpInt(ir.Xor, v, -1))
}

// extreme takes a minimum or a maximum to be the operand that steps.
func (in *interior) extreme(op ir.Op, x, y linear) (linear, bool) {
	if x.stride == 0 {
		x, y = y, x
	}
	if y.stride != 0 {
		return linear{}, false
	}
	order, lesser, greater := ir.LeU, x, y
	if op == ir.MinS || op == ir.MaxS {
		order = ir.LeS
	}
	if op == ir.MaxS || op == ir.MaxU {
		lesser, greater = y, x
	}
	in.require(in.Op(order, lesser.start, greater.start))
	return x, in.fixOrder(order, lesser, greater)
}

// selection takes a choice between a value that steps and one that does not to be the first.
func (in *interior) selection(cond *ir.Value, then, otherwise linear) (linear, bool) {
	switch {
	case then.stride == otherwise.stride:
		return linear{in.Op(ir.Select, cond, then.start, otherwise.start), then.stride}, true
	case otherwise.stride == 0:
		in.require(cond)
		return then, true
	case then.stride == 0:
		in.require(in.Op(ir.Not, cond))
		return otherwise, true
	}
	return linear{}, false
}

// extension returns a word as an I64. Its addend moves out, so that neighbouring accesses share a base.
func (in *interior) extension(op ir.Op, word linear) linear {
	rest, addend := word.start.SplitConstant()
	if word.stride < 0 || addend <= -maxAddend || addend >= maxAddend {
		in.stopAtWrap(word, op == ir.ConvertS)
		return linear{in.Typed(op, ir.I64, word.start), word.stride}
	}
	height := rest // above the lowest value at which no addend wraps
	if op == ir.ConvertS {
		height = in.OpInt(ir.Add, rest, 1<<31-maxAddend)
	} else if addend < 0 {
		in.require(in.Op(ir.LeU, in.Int(ir.I32, -addend), rest))
	}
	top := in.Const(ir.I32, 1<<32-2*maxAddend)
	in.limit(word, in.Op(ir.Sub, top, in.Op(ir.MinU, height, top)))
	return linear{in.OpInt(ir.Add, in.Typed(op, ir.I64, rest), addend), word.stride}
}
