package merge

import (
	"encoding/binary"

	"github.com/hpart/hpart/compiler/artifact"
)

// An Operator is a commutative atomic on integers of 4 or 8 bytes. Each piece
// applies it to a partial that starts as its identity, and the partials are then
// combined with the buffer's own value.
type Operator struct {
	Combiner artifact.Combiner
	Size     int64
	// Signed is set only for Min and Max, where it matters.
	Signed bool
}

// sign returns the bit to flip to make unsigned order the operator's order.
func (o Operator) sign() uint64 {
	if o.Signed {
		return 1 << (8*o.Size - 1)
	}
	return 0
}

// Reset fills partial with the operator's identity.
func (o Operator) Reset(partial []byte) {
	var identity uint64
	switch o.Combiner {
	case artifact.And, artifact.Min:
		identity = ^o.sign()
	case artifact.Max:
		identity = o.sign()
	}
	o.store(partial, identity)
	for done := int(o.Size); done < len(partial); done *= 2 {
		copy(partial[done:], partial[:done])
	}
}

// Combine folds partial into total.
func (o Operator) Combine(total, partial []byte) {
	sign := o.sign()
	for i := 0; i < len(total); i += int(o.Size) {
		a, b := o.load(total[i:]), o.load(partial[i:])
		switch o.Combiner {
		case artifact.Sum:
			a += b
		case artifact.Min:
			a = min(a^sign, b^sign) ^ sign
		case artifact.Max:
			a = max(a^sign, b^sign) ^ sign
		case artifact.And:
			a &= b
		case artifact.Or:
			a |= b
		case artifact.Xor:
			a ^= b
		}
		o.store(total[i:], a)
	}
}

func (o Operator) load(data []byte) uint64 {
	if o.Size == 4 {
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

func (o Operator) store(data []byte, value uint64) {
	if o.Size == 4 {
		binary.LittleEndian.PutUint32(data, uint32(value))
	} else {
		binary.LittleEndian.PutUint64(data, value)
	}
}
