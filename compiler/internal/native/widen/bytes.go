package widen

// Bytes that stay packed. Lowering gives each byte of a uchar4 a word of its own. Where a
// store's four bytes come from loaded words by the same steps, one step on words does all four.

import (
	"slices"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// A quartet is four values that may be the bytes of a word.
type quartet [4]*ir.Value

// A loadedByte is where in a loaded word a byte lay.
type loadedByte struct {
	word  *ir.Value
	index uint64
}

// args returns the ith operand of each value.
func (q quartet) args(i int) quartet {
	return quartet{q[0].Args[i], q[1].Args[i], q[2].Args[i], q[3].Args[i]}
}

func (q quartet) all(holds func(*ir.Value) bool) bool {
	return holds(q[0]) && holds(q[1]) && holds(q[2]) && holds(q[3])
}

// op returns the operation of all four values, or Undef.
func (q quartet) op() ir.Op {
	if !q.all(func(v *ir.Value) bool { return v.Op == q[0].Op && v.Type == q[0].Type }) {
		return ir.Undef
	}
	return q[0].Op
}

// withConstant reports whether all four values apply op to something and n.
func (q quartet) withConstant(op ir.Op, n uint64) bool {
	return q.all(func(v *ir.Value) bool { return v.Op == op && v.Args[1].IsConst(n) })
}

// A packedWord holds the low bytes of a quartet, unless it is nil. It is exact if the values have no other bits.
type packedWord struct {
	word  *ir.Value
	exact bool
}

// bytewise packs a quartet, if operations on whole words can.
func (j *joiner) bytewise(q quartet) packedWord {
	packed, known := j.packed[q]
	if !known && q[0].Type == ir.I32 {
		packed = j.findBytewise(q)
		j.packed[q] = packed
	}
	return packed
}

// exactly is bytewise for values that must be bytes. It returns nil if they may not be.
func (j *joiner) exactly(q quartet) *ir.Value {
	if packed := j.bytewise(q); packed.exact {
		return packed.word
	}
	return nil
}

// apply returns an operation on words, or nil if one of them is.
func (j *joiner) apply(op ir.Op, words ...*ir.Value) *ir.Value {
	if slices.Contains(words, nil) {
		return nil
	}
	return j.Op(op, words...)
}

var byteOps = map[ir.Op]ir.Op{
	ir.MinU: ir.MinBytes, ir.MinS: ir.MinBytes, ir.MaxU: ir.MaxBytes, ir.MaxS: ir.MaxBytes, ir.Add: ir.AddBytes, ir.Sub: ir.SubBytes,
}

func (j *joiner) findBytewise(q quartet) packedWord {
	if word := j.loadedWord(q); word != nil {
		return packedWord{word, true}
	}
	switch op := q.op(); {
	case op == ir.Const:
		var word, above uint64
		for i, v := range q {
			word |= v.Aux & 0xff << (8 * i)
			above |= v.Aux >> 8
		}
		return packedWord{j.Const(ir.I32, word), above == 0}
	case q.withConstant(ir.ShrS, 24) && q.args(0).withConstant(ir.Shl, 24): // a char's sign is extended
		return packedWord{j.bytewise(q.args(0).args(0)).word, false}
	case op == ir.And, op == ir.Or, op == ir.Xor:
		x, y := j.bytewise(q.args(0)), j.bytewise(q.args(1))
		return packedWord{j.apply(op, x.word, y.word), x.exact && y.exact || op == ir.And && (x.exact || y.exact)}
	case op == ir.Add, op == ir.Sub:
		return packedWord{j.apply(byteOps[op], j.bytewise(q.args(0)).word, j.bytewise(q.args(1)).word), false}
	case op >= ir.MinS && op <= ir.MaxU:
		return packedWord{j.apply(byteOps[op], j.exactly(q.args(0)), j.exactly(q.args(1))), true}
	case op == ir.Select:
		then, otherwise := j.bytewise(q.args(1)), j.bytewise(q.args(2))
		change := j.apply(ir.And, j.byteMask(q.args(0)), j.apply(ir.Xor, then.word, otherwise.word))
		return packedWord{j.apply(ir.Xor, change, otherwise.word), then.exact && otherwise.exact}
	}
	return packedWord{}
}

// loadedWord returns the word of four bytes that were loaded as one, in any order, or nil.
func (j *joiner) loadedWord(q quartet) *ir.Value {
	const inOrder = 0x03020100
	word := j.unpacked[q[0]].word
	if word == nil || !q.all(func(v *ir.Value) bool { return j.unpacked[v].word == word }) {
		return nil
	}
	var order uint64
	for i, v := range q {
		order |= j.unpacked[v].index << (8 * i)
	}
	if order == inOrder {
		return word
	}
	return j.Op(ir.PermuteBytes, word, j.Const(ir.I32, order))
}

// byteMask returns the word that has ones in the bytes for which four comparisons of bytes hold, or nil.
func (j *joiner) byteMask(q quartet) *ir.Value {
	op := q.op()
	if !op.IsComparison() {
		return nil
	}
	x, y, ones := j.exactly(q.args(0)), j.exactly(q.args(1)), j.Int(ir.I32, -1)
	switch op {
	case ir.Eq:
		return j.apply(ir.EqBytes, x, y)
	case ir.Ne:
		return j.apply(ir.Xor, j.apply(ir.EqBytes, x, y), ones)
	case ir.LeS, ir.LeU:
		return j.apply(ir.EqBytes, j.apply(ir.MinBytes, x, y), x)
	}
	return j.apply(ir.Xor, j.apply(ir.EqBytes, j.apply(ir.MaxBytes, x, y), x), ones)
}
