package workload

import (
	"fmt"
	"math"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
)

// A lane is one number within an element of a scalar, vector or struct type.
type lane struct {
	element.Scalar
	offset int64
	// normalised marks a byte of an image, in which 255 stands for 1.
	normalised bool
}

// lanesOf lists the numbers of t in order. A union has those of its first member,
// and a type without a layout counts as a byte.
func lanesOf(t *artifact.Type, offset int64) []lane {
	var lanes []lane
	switch t.Kind {
	case artifact.Scalar:
		lanes = append(lanes, lane{Scalar: element.ScalarOf(t), offset: offset})
	case artifact.Vector, artifact.Array:
		for i := range t.Len {
			lanes = append(lanes, lanesOf(t.Elem, offset+i*t.Elem.Size)...)
		}
	case artifact.Struct, artifact.Union:
		for _, field := range t.Fields {
			lanes = append(lanes, lanesOf(field.Type, offset+field.Offset)...)
			if t.Kind == artifact.Union {
				break
			}
		}
	default:
		lanes = append(lanes, lane{Scalar: element.Byte, offset: offset})
	}
	return lanes
}

func (l lane) isFloat() bool { return l.Class == element.Float || l.normalised }

func (l lane) setBits(data []byte, bits uint64) { l.SetBits(data[l.offset:], bits) }

func (l lane) bits(data []byte) uint64 { return l.Bits(data[l.offset:]) }

// set stores v, rounded down if the lane is an integer.
func (l lane) set(data []byte, v float64) {
	switch {
	case l.normalised:
		l.setBits(data, uint64(math.Round(v*math.MaxUint8)))
	case l.isFloat():
		l.SetFloat(data[l.offset:], v)
	case v >= 0:
		l.setBits(data, uint64(v))
	default:
		l.setBits(data, uint64(int64(math.Floor(v))))
	}
}

func (l lane) get(data []byte) float64 {
	if l.normalised {
		return float64(l.bits(data)) / math.MaxUint8
	}
	switch l.Class {
	case element.Float:
		return l.Float(data[l.offset:])
	case element.Signed:
		return float64(l.Int(data[l.offset:]))
	}
	return float64(l.bits(data))
}

// setExactly stores a formula's value, which must fit if the lane is an integer.
func (l lane) setExactly(element []byte, value any) error {
	f, ok := asFloat(value)
	if !ok {
		return fmt.Errorf("want a number")
	}
	if l.isFloat() {
		l.set(element, f)
		return nil
	}
	whole, ok := value.(int)
	l.setBits(element, uint64(whole))
	if !ok || l.get(element) != f {
		return fmt.Errorf("%v does not fit the parameter's integer type", value)
	}
	return nil
}
