// Package npy reads and writes NumPy's array files, versions 1 to 3, as buffers
// of a kernel's types. The data is never converted: its dtype must be the type's.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
)

const magic = "\x93NUMPY"

// Named reports whether a file's name says that it is an array file.
func Named(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".npy") }

// Is reports whether a file's contents say so.
func Is(file []byte) bool { return bytes.HasPrefix(file, []byte(magic)) }

// Decode returns the data of an array file that holds elements of type t, and
// the header, with which the same array can be written back.
func Decode(file []byte, t *artifact.Type) (header, data []byte, err error) {
	text, data, err := cut(file)
	if err != nil {
		return nil, nil, err
	}
	dict, err := parseHeader(text)
	if err != nil {
		return nil, nil, err
	}
	item, err := parseDtype(dict.descr, len(data))
	if err != nil {
		return nil, nil, err
	}

	size, axes := float64(item.size), 0 // a float cannot wrap around
	for _, n := range dict.shape {
		size *= float64(n)
		if n > 1 {
			axes++
		}
	}
	switch {
	case size != float64(len(data)):
		return nil, nil, fmt.Errorf("the header announces %.0f bytes of data, but %d follow", size, len(data))
	case dict.fortran && axes > 1:
		return nil, nil, errors.New("the array is in Fortran order; save numpy.ascontiguousarray of it")
	case !item.fits(t):
		return nil, nil, fmt.Errorf("the dtype is %s, but %s needs %s", item.name, element.Name(t), dtypeName(t))
	case t.Kind == artifact.Vector && t.Len == 3 && t.Size == 4*t.Elem.Size && item.size != int(t.Size) &&
		len(dict.shape) > 1 && dict.shape[len(dict.shape)-1] == 3:
		return nil, nil, fmt.Errorf("the rows have 3 values, but a %s takes the room of 4; pad them", t.Name)
	}
	if err := item.checkOrder(t); err != nil {
		return nil, nil, err
	}
	return file[:len(file)-len(data)], data, nil
}

// cut separates the header's text from the data.
func cut(file []byte) (text string, data []byte, err error) {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok || len(rest) < 6 {
		return "", nil, errors.New("it is not a .npy file")
	}
	var length int64
	switch version := rest[0]; version {
	case 1:
		length = int64(binary.LittleEndian.Uint16(rest[2:]))
		rest = rest[4:]
	case 2, 3:
		length = int64(binary.LittleEndian.Uint32(rest[2:]))
		rest = rest[6:]
	default:
		return "", nil, fmt.Errorf("version %d of the .npy format is unknown", version)
	}
	if length > int64(len(rest)) {
		return "", nil, errors.New("the .npy header is cut short")
	}
	return string(rest[:length]), rest[length:], nil
}

// A description is what a header says.
type description struct {
	descr   any
	fortran bool
	shape   []int64
}

func parseHeader(text string) (description, error) {
	literal, err := parseLiteral(text)
	dict, _ := literal.(map[string]any)
	shape, hasShape := parseShape(dict["shape"])
	if err != nil || !hasShape {
		return description{}, errHeader
	}
	return description{dict["descr"], dict["fortran_order"] == true, shape}, nil
}

func parseShape(literal any) (shape []int64, ok bool) {
	axes, ok := literal.([]any)
	for _, axis := range axes {
		length, isInteger := axis.(int64)
		shape, ok = append(shape, length), ok && isInteger
	}
	return shape, ok
}

// Header returns what precedes the data of an array of elements of type t.
// The lanes of a vector add an axis to the shape.
func Header(t *artifact.Type, shape ...int64) []byte {
	descr, inner := describe(t)
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }", descr, tuple(append(shape, inner...)))

	const alignment = 64
	header, lengthSize := []byte(magic+"\x01\x00"), 2
	if len(text) >= 1<<16-alignment || strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		header, lengthSize = []byte(magic+"\x03\x00"), 4
	}
	text += strings.Repeat(" ", alignment-1-(len(header)+lengthSize+len(text))%alignment) + "\n"
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(text)))
	return append(append(header, length[:lengthSize]...), text...)
}

func tuple(values []int64) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ", ")
	if len(values) == 1 {
		text += ","
	}
	return "(" + text + ")"
}
