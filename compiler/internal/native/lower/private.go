package lower

// Private memory. A word of one work-item lies beside the same word of the others in
// its gang, so that an index which they share gives a plain vector access. Whatever
// is not an aligned word is made of words here.

import (
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// wordAccess emits an access to the word that holds a private address.
func (l *lowering) wordAccess(kind ir.Kind, address *ir.Value, key accessKey, operands ...*ir.Value) *ir.Stmt {
	l.spilled++
	word := l.OpInt(ir.ShrS, l.narrow(address), 2)
	slot := l.Op(ir.Add, l.Op(ir.Mul, word, l.Leaf(ir.Gang, ir.I32, 0)), l.Leaf(ir.Lane, ir.I32, 0))
	physical := l.advance(l.Leaf(ir.Frame, ir.I64, 0), slot, types.Basic(types.Int), 4)
	s := l.access(kind, place{address: physical, space: types.Private, key: key}, 4, operands...)
	l.accesses[len(l.accesses)-1].pointer = address
	return s
}

func (l *lowering) loadWord(address *ir.Value, key accessKey) *ir.Value {
	return l.Result(l.wordAccess(ir.Load, address, key), ir.I32)
}

func (l *lowering) storeWord(address, word *ir.Value, key accessKey) {
	l.wordAccess(ir.Store, address, key, word)
}

// pieceSize returns the size of pieces of a private scalar that surely lie within words.
func (l *lowering) pieceSize(p place, size int64) int64 {
	size = min(size, 4)
	base, offset := p.address.SplitConstant()
	loose := l.loose
	if o := baseObject(p.address); o != nil {
		loose = l.byObject[o].loose
	}
	if base.Op == ir.Address && offset%size != 0 || base.Op != ir.Address && loose {
		return 1
	}
	return size
}

// bitInWord returns where in its word the byte at a private address lies.
func (l *lowering) bitInWord(address *ir.Value) *ir.Value {
	if base, offset := address.SplitConstant(); base.Op == ir.Address {
		return l.Int(ir.I32, offset&3*8)
	}
	return l.OpInt(ir.Shl, l.OpInt(ir.And, l.narrow(address), 3), 3)
}

func (l *lowering) loadPrivate(p place, size int64) *ir.Value {
	var values []*ir.Value
	pieces := appendWords(nil, 0, size, l.pieceSize(p, size))
	for _, piece := range pieces {
		address := l.OpInt(ir.Add, p.address, piece.offset)
		word := l.loadWord(address, p.key)
		if piece.size() < 4 {
			word = l.wrap(l.Op(ir.ShrU, word, l.bitInWord(address)), piece.typ)
		}
		values = append(values, word)
	}
	return l.extract(values, pieces, part{0, unsignedOf(size)})
}

func (l *lowering) storePrivate(p place, size int64, bits *ir.Value) {
	for _, piece := range appendWords(nil, 0, size, l.pieceSize(p, size)) {
		address := l.OpInt(ir.Add, p.address, piece.offset)
		word := l.extract([]*ir.Value{bits}, []part{{0, unsignedOf(size)}}, piece)
		if piece.size() < 4 {
			bit := l.bitInWord(address)
			replaced := l.Op(ir.Shl, l.Int(ir.I32, 1<<(8*piece.size())-1), bit)
			kept := l.Op(ir.And, l.loadWord(address, p.key), l.OpInt(ir.Xor, replaced, -1))
			word = l.Op(ir.Or, kept, l.Op(ir.Shl, word, bit))
		}
		l.storeWord(address, word, p.key)
	}
}
