//go:build linux

package piglit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

const pocl = "Portable Computing Language"

// A mode is a way to run a test.
type mode string

const (
	oneDevice  mode = "on one device"
	twoDevices mode = "on two discrete devices"
	nativeCode mode = "as native code"
	plainPoCL  mode = "on plain PoCL"
)

// A runner runs one of a file's tests with spare bytes after each buffer, and
// reports whether several devices took part.
type runner func(test Test, spare int) (split bool, err error)

func (m mode) open(path string, file *File) (runner, error) {
	if m != plainPoCL {
		return m.openHpart(path, file)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	program, err := plain.Build(pocl, string(source), strings.Join(file.Options, " "))
	return func(test Test, spare int) (bool, error) {
		args := test.arguments(spare)
		r := plain.Range{Dims: test.Dims, Global: test.Global, Local: test.Local, Offset: test.Offset}
		if err := program.Run(test.Kernel, r, args); err != nil {
			return false, err
		}
		return false, test.check(args)
	}, err
}

func findPoCL() (number string, err error) {
	devices, err := hpart.Devices()
	if i := slices.IndexFunc(devices, func(d hpart.Device) bool { return d.Platform == pocl }); i >= 0 {
		return fmt.Sprint(devices[i].Number), nil
	}
	return "", errors.Join(errors.New("PoCL is not installed"), err)
}

func (m mode) openHpart(path string, file *File) (runner, error) {
	compiled, err := compiler.Compile(path, compiler.Options{BuildOptions: file.Options})
	if err != nil {
		return nil, err
	}
	number, err := findPoCL()
	if err != nil {
		return nil, err
	}
	opts := hpart.Options{Devices: number, CPU: hpart.BackendOpenCL}
	switch m {
	case twoDevices:
		opts = hpart.Options{Devices: number + "," + number, Discrete: true, Split: []float64{50, 50}}
	case nativeCode:
		opts.CPU = hpart.BackendNative
	}
	ctx, err := hpart.Open(opts)
	program := hpart.NewProgram(compiled.Program)
	return func(test Test, spare int) (bool, error) {
		args := test.arguments(spare)
		passed := make([]hpart.Arg, len(args))
		for i, arg := range args {
			passed[i] = convert(arg)
		}
		var report hpart.Report
		r := hpart.Range{Global: test.Global, Local: test.Local, Offset: test.Offset}
		if err := ctx.With(hpart.Overrides{Report: &report}).Run(program.Kernel(test.Kernel), r, passed...); err != nil {
			return false, err
		}
		idle := func(d hpart.DeviceReport) bool { return d.WorkGroups == 0 }
		return len(report.Devices) > 1 && !slices.ContainsFunc(report.Devices, idle), test.check(args)
	}, err
}

// arguments returns fresh copies of the inputs. What is only an output starts as filler.
func (t Test) arguments(spare int) (args []plain.Arg) {
	for i := 0; t.In[i] != nil || t.Out[i] != nil; i++ {
		a := t.In[i]
		var data []byte
		if a != nil {
			data = slices.Clone(a.Data)
		} else {
			a = t.Out[i]
			data = bytes.Repeat([]byte{0x6d}, len(a.Data))
		}
		var arg plain.Arg
		switch s := a.Settings; {
		case a.Null:
			arg.Local = len(data)
		case a.Kind == Value:
			arg.Value = data
		case a.Kind == Buffer:
			arg.Buffer = append(data, make([]byte, spare)...)
		case a.Kind == Image:
			arg.Image = &plain.Image{
				Order: uint32(s["image_channel_order"]), Type: uint32(s["image_channel_data_type"]),
				Width: s["image_width"], Height: s["image_height"], Pixels: data,
			}
		default:
			arg.Sampler = &plain.Sampler{
				Normalized: uint32(s["normalized_coords"]), Addressing: uint32(s["addressing_mode"]), Filter: uint32(s["filter_mode"]),
			}
		}
		args = append(args, arg)
	}
	return args
}

func convert(arg plain.Arg) hpart.Arg {
	switch image, sampler := arg.Image, arg.Sampler; {
	case arg.Value != nil:
		return hpart.RawValue(arg.Value)
	case arg.Local > 0:
		return hpart.Local(arg.Local)
	case image != nil:
		return hpart.Image(hpart.ImageLayout{
			Order: hpart.ChannelOrder(image.Order), Type: hpart.ChannelType(image.Type), Width: image.Width, Height: image.Height,
		}, image.Pixels)
	case sampler != nil:
		return hpart.Sampler(sampler.Normalized != 0, hpart.Addressing(sampler.Addressing), hpart.Filter(sampler.Filter))
	}
	return hpart.Buffer(arg.Buffer)
}

func (t Test) check(args []plain.Arg) error {
	for i, want := range t.Out {
		if i >= len(args) {
			return fmt.Errorf("an argument before %d is missing", i)
		}
		data := args[i].Buffer
		if args[i].Image != nil {
			data = args[i].Image.Pixels
		}
		if len(data) < len(want.Data) && !want.Null {
			return fmt.Errorf("argument %d has less room than its output", i)
		}
		if err := want.Check(data); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	return nil
}
