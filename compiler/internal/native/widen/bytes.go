package widen

import "github.com/hpart/hpart/compiler/internal/native/ir"

// bytewise returns the word whose bytes are four values, if one operation on whole
// words gives it, or nil. That keeps a minimum of uchar4 pixels a single instruction.
func (j *joiner) bytewise(bytes [4]*ir.Value) *ir.Value {
	word, known := j.packed[bytes]
	if !known {
		word = j.findBytewise(bytes)
		j.packed[bytes] = word
	}
	return word
}

var byteOps = map[ir.Op]ir.Op{
	ir.MinU: ir.MinBytes, ir.MinS: ir.MinBytes, ir.MaxU: ir.MaxBytes, ir.MaxS: ir.MaxBytes, ir.And: ir.And, ir.Or: ir.Or, ir.Xor: ir.Xor,
}

func (j *joiner) findBytewise(bytes [4]*ir.Value) *ir.Value {
	if word := j.unpacked[bytes]; word != nil {
		return word
	}
	op := bytes[0].Op
	var left, right [4]*ir.Value
	var constant uint64
	for i, v := range bytes {
		switch {
		case v.Op != op || op == ir.Const && v.Aux > 0xff || op != ir.Const && byteOps[op] == 0:
			return nil
		case op == ir.Const:
			constant |= v.Aux << (8 * i)
		default:
			left[i], right[i] = v.Args[0], v.Args[1]
		}
	}
	if op == ir.Const {
		return j.Const(ir.I32, constant)
	}
	if x, y := j.bytewise(left), j.bytewise(right); x != nil && y != nil {
		return j.Op(byteOps[op], x, y)
	}
	return nil
}
