package dropin

import (
	"encoding/binary"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

// The types here stand for runs of parameters that many functions have. A size_t is an
// int, so one that is too large for any memory is negative.

// A list is a count and an array.
type list[T any] struct {
	count uint32
	first *T
}

// isSound reports whether the list has both a count and an array, or neither.
func (l list[T]) isSound() bool { return (l.count == 0) == (l.first == nil) }

// isFilled reports whether it has both.
func (l list[T]) isFilled() bool { return l.count > 0 && l.first != nil }

func (l list[T]) items() []T { return unsafe.Slice(l.first, l.count) }

// A callback is a function of the program's, and its last argument.
type callback struct{ function, data uintptr }

func (c callback) isSound() bool { return c.function != 0 || c.data == 0 }

//go:uintptrescapes
func (c callback) call(args ...uintptr) {
	if c.function != 0 {
		purego.SyscallN(c.function, append(args, c.data)...)
	}
}

// A query is the parameters of most clGet*Info functions.
type query struct {
	object handle
	question
}

// A deviceQuery asks about an object on a device.
type deviceQuery struct {
	object, device handle
	question
}

// A question names a property, and says where to put it.
type question struct {
	name  uint32
	room  uint
	value *byte
	size  *int
}

// answer gives a property its C form: an int is a size_t, a bool a cl_bool, and a string ends
// in a zero. Anything else has a fixed size, or is a slice of such. Nil stands for an unknown name.
func (q question) answer(value any) error {
	switch v := value.(type) {
	case nil:
		return cl.InvalidValue
	case int:
		value = uint64(v)
	case bool:
		value = boolean(v)
	case string:
		value = append([]byte(v), 0)
	}
	data, err := binary.Append(nil, binary.NativeEndian, value)
	if err != nil {
		return err
	}
	if q.value != nil && q.room < uint(len(data)) {
		return cl.InvalidValue
	}
	if q.value != nil {
		copy(unsafe.Slice(q.value, len(data)), data)
	}
	store(q.size, len(data))
	return nil
}

func boolean(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// store gives the program a result, if it has asked for it.
func store[T any](place *T, value T) {
	if place != nil {
		*place = value
	}
}

func bytesAt(p unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(p), size) }

// pointerTo returns the address of memory that is not Go's as a function's result.
func pointerTo(p unsafe.Pointer) handle { return handle(uintptr(p)) }

// goString copies a C string. A null pointer is an empty one.
func goString(first *byte) string {
	n := 0
	for first != nil && *(*byte)(unsafe.Add(unsafe.Pointer(first), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(first, n))
}

// readProperties copies names and their values, with the zero that ends them.
func readProperties(first *uint64) []uint64 {
	properties := []uint64{}
	if first == nil {
		return properties
	}
	n := 0
	for unsafe.Slice(first, n+1)[n] != 0 {
		n += 2
	}
	return append(properties, unsafe.Slice(first, n+1)...)
}

// byName returns what readProperties did as a map, or nil if a name is repeated or not among those known.
func byName(properties []uint64, known ...uint64) map[uint64]uint64 {
	values := map[uint64]uint64{}
	for _, name := range known {
		for i := 0; i+1 < len(properties); i += 2 {
			if properties[i] == name {
				values[name] = properties[i+1]
			}
		}
	}
	if len(values) != len(properties)/2 {
		return nil
	}
	return values
}

// atMostOne reports whether flags has no two of the bits in a mask.
func atMostOne(flags, mask uint64) bool {
	set := flags & mask
	return set&(set-1) == 0
}
