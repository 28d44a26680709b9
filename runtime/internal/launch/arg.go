package launch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// An Arg is one argument of a call, as the caller gave it.
type Arg struct {
	Kind ArgKind
	// PixelSize is an image's, or 0 if its format is unknown.
	PixelSize uint8
	// UnknownSampler marks a sampler whose addressing mode or filter does not exist.
	UnknownSampler bool
	Size           int64
	// Data is a buffer, pixels, or a value too large for Inline.
	Data unsafe.Pointer
	// Inline is a value; a sampler's three settings; or an image's channel order and type,
	// as the high and low half of one word, and then its width, height and depth.
	Inline [4]uint64
}

// An ArgKind is a kind of argument. The zero value is that of a missing one.
type ArgKind uint8

// The kinds of argument.
const (
	ValueArg ArgKind = iota + 1
	BufferArg
	LocalArg
	ImageArg
	SamplerArg
)

func (k ArgKind) String() string {
	return [...]string{"nothing", "a value", "a buffer", "local memory", "an image", "a sampler"}[k]
}

// samplerFlags is where a sampler's Inline has it as the analysis reads it.
const samplerFlags = 24

// Sampler returns the argument for a sampler, given OpenCL's values for its settings.
func Sampler(normalized bool, addressing, filter uint32) Arg {
	flags := region.Sampler(normalized, addressing, filter)
	a := Arg{Kind: SamplerArg, Size: samplerFlags + int64(len(flags))}
	a.Inline = [4]uint64{uint64(bit(normalized)), uint64(addressing), uint64(filter)}
	copy(a.Bytes()[samplerFlags:], flags)
	return a
}

// Bytes returns the contents of a value, a buffer or an image.
func (a *Arg) Bytes() []byte {
	if !a.IsMemory() && a.Data == nil {
		return unsafe.Slice((*byte)(unsafe.Pointer(&a.Inline)), a.Size)
	}
	return unsafe.Slice((*byte)(a.Data), a.Size)
}

// IsMemory reports whether the argument is a buffer or an image.
func (a *Arg) IsMemory() bool { return a.Kind == BufferArg || a.Kind == ImageArg }

// A Slot says where a parameter points, or holds a sampler's settings.
type Slot struct {
	// Buffer is an index into the launch's Buffers, or -1 for a null pointer.
	Buffer  int
	Offset  int64
	Sampler [3]uint32
}

func (l *Launch) bindArgs() error {
	params := l.Kernel.Params
	if len(l.Args) != len(params) {
		names := make([]string, len(params))
		for i := range params {
			names[i] = params[i].Name
		}
		return fmt.Errorf("it takes %d arguments (%s), and got %d", len(params), strings.Join(names, ", "), len(l.Args))
	}
	l.Range.Args = append(l.Range.Args[:0], make([]region.Arg, len(params))...)
	l.Slots = append(l.Slots[:0], make([]Slot, len(params))...)
	for i := range params {
		if err := l.bindArg(i); err != nil {
			return fmt.Errorf("argument %s: %w", params[i].Name, err)
		}
	}
	return nil
}

func wantedKind(p *artifact.Param) ArgKind {
	switch p.Kind {
	case artifact.Value:
		return ValueArg
	case artifact.Local:
		return LocalArg
	case artifact.Image:
		return ImageArg
	case artifact.Sampler:
		return SamplerArg
	}
	return BufferArg
}

func (l *Launch) bindArg(i int) error {
	param := &l.Kernel.Params[i]
	arg := &l.Args[i]
	switch want := wantedKind(param); {
	case arg.Kind != want:
		return fmt.Errorf("it must be %v, and got %v", want, arg.Kind)
	case arg.Size < 0 || arg.Size > MaxSize:
		return fmt.Errorf("%d is not a size", arg.Size)
	case arg.IsMemory() && arg.Size > 0 && arg.Data == nil:
		return fmt.Errorf("it is a null pointer to %d bytes", arg.Size)
	}
	bound := &l.Range.Args[i]
	bound.Size = arg.Size
	l.Slots[i].Buffer = -1
	switch arg.Kind {
	case ValueArg:
		if arg.Size != param.Type.Size {
			return fmt.Errorf("a %s has %d bytes, and got %d", cmp.Or(param.Type.Name, string(param.Type.Kind)), param.Type.Size, arg.Size)
		}
		bound.Data = arg.Bytes()
	case LocalArg:
		if arg.Size == 0 {
			return errors.New("local memory cannot be empty")
		}
	case SamplerArg:
		if arg.UnknownSampler {
			return errors.New("the sampler has an unknown addressing mode or filter")
		}
		l.Slots[i].Sampler = [3]uint32{uint32(arg.Inline[0]), uint32(arg.Inline[1]), uint32(arg.Inline[2])}
		bound.Data = arg.Bytes()[samplerFlags:]
	case ImageArg:
		image, err := l.image(i)
		bound.Image = [4]int64{image.Extent[0], image.Extent[1], image.Extent[2], image.PixelSize}
		return err
	}
	return nil
}
