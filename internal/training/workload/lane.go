package workload

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/x448/float16"

	"github.com/hpart/hpart/compiler/artifact"
)

// A lane is one number within an element of a scalar, vector or struct type.
type lane struct {
	offset, size  int64
	float, signed bool
}

// lanesOf lists the numbers of t in order. A union has those of its first member,
// and a type without a layout counts as a byte.
func lanesOf(t *artifact.Type, offset int64) []lane {
	var lanes []lane
	switch t.Kind {
	case artifact.Scalar:
		float := t.Name == "half" || t.Name == "float" || t.Name == "double"
		lanes = append(lanes, lane{offset, t.Size, float, !strings.HasPrefix(t.Name, "u")})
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
		lanes = append(lanes, lane{offset: offset, size: 1})
	}
	return lanes
}

func (l lane) setBits(element []byte, bits uint64) {
	switch b := element[l.offset:]; l.size {
	case 1:
		b[0] = byte(bits)
	case 2:
		binary.NativeEndian.PutUint16(b, uint16(bits))
	case 4:
		binary.NativeEndian.PutUint32(b, uint32(bits))
	default:
		binary.NativeEndian.PutUint64(b, bits)
	}
}

func (l lane) bits(element []byte) uint64 {
	switch b := element[l.offset:]; l.size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.NativeEndian.Uint16(b))
	case 4:
		return uint64(binary.NativeEndian.Uint32(b))
	default:
		return binary.NativeEndian.Uint64(b)
	}
}

// set stores v, rounded down if the lane is an integer.
func (l lane) set(element []byte, v float64) {
	var bits uint64
	switch {
	case l.float && l.size == 4:
		bits = uint64(math.Float32bits(float32(v)))
	case l.float && l.size == 8:
		bits = math.Float64bits(v)
	case l.float:
		bits = uint64(float16.Fromfloat32(float32(v)).Bits())
	case v >= 0:
		bits = uint64(v)
	default:
		bits = uint64(int64(math.Floor(v)))
	}
	l.setBits(element, bits)
}

func (l lane) get(element []byte) float64 {
	bits := l.bits(element)
	switch {
	case l.float && l.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case l.float && l.size == 8:
		return math.Float64frombits(bits)
	case l.float:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case l.signed:
		unused := 64 - 8*l.size
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}

// setExactly stores a formula's value, which must fit if the lane is an integer.
func (l lane) setExactly(element []byte, value any) error {
	f, ok := asFloat(value)
	if !ok {
		return fmt.Errorf("want a number")
	}
	if l.float {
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
