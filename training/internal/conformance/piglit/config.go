// Package piglit reads the tests that piglit's OpenCL programs declare in a
// comment, and its own test runs them through hpart:
//
//	/*!
//	[config]
//	kernel_name: twice
//	[test]
//	global_size: 2 0 0
//	arg_in: 1 buffer int[2] 3 4
//	arg_out: 0 buffer int[2] 6 8
//	!*/
package piglit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/internal/element"
)

// A File is the tests of one program.
type File struct {
	Options []string
	Tests   []Test
}

// A Test is one launch.
type Test struct {
	Name, Kernel          string
	Dims                  int
	Global, Local, Offset [3]int
	// In and Out are by parameter. A buffer may be in both.
	In, Out map[int]*Arg
}

var (
	configComment = regexp.MustCompile(`(?s)/\*!(.*?)!\*/`)
	lineComment   = regexp.MustCompile(`#.*`)
	continuation  = regexp.MustCompile(`\\[ \t\r]*\n`)
)

// Parse reads the configuration in a program's source. Keys that only say which
// devices should try are ignored: a test counts wherever the plain driver passes it.
func Parse(source string) (*File, error) {
	comment := configComment.FindStringSubmatch(source)
	if comment == nil {
		return nil, errors.New("there is no /*! !*/ comment")
	}
	file, defaults := new(File), Test{Dims: 1, Global: [3]int{1, 1, 1}}
	test := &defaults
	for line := range strings.Lines(continuation.ReplaceAllString(lineComment.ReplaceAllString(comment[1], ""), " ")) {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		var err error
		switch key {
		case "[test]":
			file.Tests = append(file.Tests, defaults)
			test = &file.Tests[len(file.Tests)-1]
			test.In, test.Out = map[int]*Arg{}, map[int]*Arg{}
		case "name":
			test.Name = value
		case "kernel_name":
			test.Kernel = value
		case "build_options":
			file.Options = append(file.Options, strings.Fields(value)...)
		case "clc_version_min":
			if len(value) == 2 && value >= "20" {
				file.Options = append(file.Options, fmt.Sprintf("-cl-std=CL%c.%c", value[0], value[1]))
			}
		case "dimensions":
			test.Dims, err = strconv.Atoi(value)
			if err == nil && (test.Dims < 1 || test.Dims > 3) {
				err = errors.New("a range has 1 to 3 dimensions")
			}
		case "global_size":
			test.Global, err = parseSizes(value)
		case "local_size":
			test.Local, err = parseSizes(value)
		case "global_offset":
			test.Offset, err = parseSizes(value)
		case "arg_in":
			err = addArg(test.In, value)
		case "arg_out":
			err = addArg(test.Out, value)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %.40s: %w", key, value, err)
		}
	}
	for i := range file.Tests {
		t := &file.Tests[i]
		clear(t.Global[t.Dims:])
		clear(t.Local[t.Dims:])
		clear(t.Offset[t.Dims:])
	}
	return file, nil
}

func parseSizes(text string) (sizes [3]int, err error) {
	if text == "NULL" {
		return sizes, nil
	}
	words := strings.Fields(text)
	if len(words) > len(sizes) {
		return sizes, errors.New("there are more than three sizes")
	}
	for i, word := range words {
		sizes[i], err = strconv.Atoi(word)
		if err != nil {
			break
		}
	}
	return sizes, err
}

// Kind says what an argument is.
type Kind string

// The kinds of argument.
const (
	Value   Kind = "value"
	Buffer  Kind = "buffer"
	Image   Kind = "image"
	Sampler Kind = "sampler"
)

// An Arg is an input, or an expected output.
type Arg struct {
	Kind Kind
	// Data has the device's layout.
	Data []byte
	// Null says that a buffer is local memory or a null pointer.
	Null bool
	// Settings describe an image or a sampler, with OpenCL's constants for names.
	Settings map[string]int

	scalar    element.Scalar
	lanes     int
	tolerance float64
	ulps      bool
}

var (
	argType = regexp.MustCompile(`^([a-z]+)(2|3|4|8|16)?(?:\[(\d+)\])?$`)

	settingKeys = []string{
		"image_type", "image_width", "image_height", "image_channel_order", "image_channel_data_type",
		"normalized_coords", "addressing_mode", "filter_mode",
	}
	settingValues = map[string]int{
		"2d": 0x10F1, "R": 0x10B0, "RG": 0x10B2, "RGBA": 0x10B5, "BGRA": 0x10B6,
		"SNORM_INT8": 0x10D0, "SNORM_INT16": 0x10D1, "UNORM_INT8": 0x10D2, "UNORM_INT16": 0x10D3,
		"SIGNED_INT8": 0x10D7, "SIGNED_INT16": 0x10D8, "SIGNED_INT32": 0x10D9,
		"UNSIGNED_INT8": 0x10DA, "UNSIGNED_INT16": 0x10DB, "UNSIGNED_INT32": 0x10DC, "HALF_FLOAT": 0x10DD, "FLOAT": 0x10DE,
		"NONE": 0x1130, "CLAMP_TO_EDGE": 0x1131, "CLAMP": 0x1132, "REPEAT": 0x1133, "MIRRORED_REPEAT": 0x1134,
		"NEAREST": 0x1140, "LINEAR": 0x1141,
	}
)

// addArg reads "INDEX [KIND] TYPE [repeat] VALUE... [SETTING VALUE]... [tolerance T [ulp]]".
func addArg(args map[int]*Arg, text string) error {
	words := strings.Fields(text)
	if args == nil || len(words) < 3 {
		return errors.New("an argument belongs to a test, and has an index, a type and a value")
	}
	index, err := strconv.Atoi(words[0])
	if err != nil {
		return err
	}
	a := &Arg{Kind: Value, Settings: map[string]int{}}
	args[index], words = a, words[1:]
	if kind := Kind(words[0]); kind == Buffer || kind == Image || kind == Sampler {
		a.Kind, words = kind, words[1:]
	}
	if i := slices.Index(words, "tolerance"); i > 0 && i+1 < len(words) {
		a.tolerance, err = strconv.ParseFloat(words[i+1], 64)
		if err != nil {
			return err
		}
		// A whole number is taken to count units in the last place, which is the stricter reading.
		a.ulps = !strings.Contains(words[i+1], ".") || words[len(words)-1] == "ulp"
		words = words[:i]
	}
	for n := len(words); n >= 2 && slices.Contains(settingKeys, words[n-2]); n = len(words) {
		value, ok := settingValues[words[n-1]]
		if !ok {
			value, err = strconv.Atoi(words[n-1])
			if err != nil {
				return err
			}
		}
		a.Settings[words[n-2]] = value
		words = words[:n-2]
	}
	if a.Kind == Sampler {
		return nil
	}
	if len(words) < 2 {
		return errors.New("there is no value")
	}
	return a.fill(words[0], words[1:])
}

// fill lays out the values of a type such as "int4[2]".
func (a *Arg) fill(typ string, values []string) error {
	parts := argType.FindStringSubmatch(typ)
	if parts == nil {
		return fmt.Errorf("unknown type %s", typ)
	}
	scalar, ok := element.Named(parts[1])
	if !ok {
		return fmt.Errorf("unknown type %s", typ)
	}
	lanes, _ := strconv.Atoi(parts[2])
	length, _ := strconv.Atoi(parts[3])
	a.scalar, a.lanes = scalar, max(1, lanes)
	length = max(1, length, a.Settings["image_width"]*a.Settings["image_height"])
	a.Data = make([]byte, length*a.storedLanes()*a.scalar.Size)

	switch count := length * a.lanes; {
	case values[0] == "NULL":
		a.Null = true
		return nil
	case values[0] == "repeat" && len(values) > 1:
		values = values[1:]
	case len(values) != count:
		return fmt.Errorf("%s has %d values, not %d", typ, count, len(values))
	}
	for i := range length * a.lanes {
		if err := put(a.scalar, a.Data[a.offset(i):], values[i%len(values)]); err != nil {
			return err
		}
	}
	return nil
}

func (a *Arg) storedLanes() int {
	if a.lanes == 3 {
		return 4
	}
	return a.lanes
}

// offset returns where the i-th value is in Data.
func (a *Arg) offset(i int) int { return (i/a.lanes*a.storedLanes() + i%a.lanes) * a.scalar.Size }

// Check compares what a kernel left with an expected output.
func (a *Arg) Check(data []byte) error {
	for i := 0; !a.Null && a.offset(i) < len(a.Data); i++ {
		got, want := data[a.offset(i):][:a.scalar.Size], a.Data[a.offset(i):][:a.scalar.Size]
		if !near(a.scalar, got, want, a.tolerance, a.ulps) {
			return fmt.Errorf("value %d is %#x, not %#x", i, a.scalar.Bits(got), a.scalar.Bits(want))
		}
	}
	return nil
}
