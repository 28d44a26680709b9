package launch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/element"
	hpart "github.com/hpart/hpart/runtime"
)

// The names are OpenCL's, in lower case and without CL_, CL_ADDRESS_ or CL_FILTER_.
var (
	channelOrders = map[string]hpart.ChannelOrder{
		"r": hpart.OrderR, "a": hpart.OrderA, "rg": hpart.OrderRG, "ra": hpart.OrderRA,
		"rgb": hpart.OrderRGB, "rgba": hpart.OrderRGBA, "bgra": hpart.OrderBGRA,
		"argb": hpart.OrderARGB, "abgr": hpart.OrderABGR, "srgba": hpart.OrderSRGBA,
		"sbgra": hpart.OrderSBGRA, "intensity": hpart.OrderIntensity,
		"luminance": hpart.OrderLuminance, "depth": hpart.OrderDepth,
	}
	channelTypes = map[string]hpart.ChannelType{
		"snorm_int8": hpart.SNormInt8, "snorm_int16": hpart.SNormInt16,
		"unorm_int8": hpart.UNormInt8, "unorm_int16": hpart.UNormInt16,
		"unorm_short_565": hpart.UNormShort565, "unorm_short_555": hpart.UNormShort555,
		"unorm_int_101010": hpart.UNormInt101010,
		"signed_int8":      hpart.SignedInt8, "signed_int16": hpart.SignedInt16, "signed_int32": hpart.SignedInt32,
		"unsigned_int8": hpart.UnsignedInt8, "unsigned_int16": hpart.UnsignedInt16, "unsigned_int32": hpart.UnsignedInt32,
		"half_float": hpart.HalfFloat, "float": hpart.Float,
	}
	addressingModes = map[string]hpart.Addressing{
		"none": hpart.AddressNone, "clamp_to_edge": hpart.AddressClampToEdge, "clamp": hpart.AddressClamp,
		"repeat": hpart.AddressRepeat, "mirrored_repeat": hpart.AddressMirroredRepeat,
	}
	filters = map[string]hpart.Filter{"nearest": hpart.FilterNearest, "linear": hpart.FilterLinear}
)

func lookUp[T any](what, name string, table map[string]T) (T, error) {
	value, ok := table[strings.ToLower(name)]
	if !ok {
		return value, cmdline.Misusef("unknown %s %q: use %s", what, name, strings.Join(slices.Sorted(maps.Keys(table)), ", "))
	}
	return value, nil
}

// parseImage reads image:SIZE:ORDER:TYPE[:CONTENTS].
func (a *Arg) parseImage(text string) (err error) {
	parts := strings.SplitN(text, ":", 5)
	if len(parts) < 4 || parts[0] != "image" {
		return cmdline.Misusef("%s takes image:SIZE:ORDER:TYPE[:CONTENTS], such as image:64x48:rgba:float:random, not %q",
			a.Type.Name, text)
	}
	extent, err := a.parseImageSize(parts[1])
	if err != nil {
		return err
	}
	a.Image.Order, err = lookUp("channel order", parts[2], channelOrders)
	if err != nil {
		return err
	}
	a.Image.Type, err = lookUp("channel type", parts[3], channelTypes)
	if err != nil {
		return err
	}
	if a.Image.PixelSize() == 0 {
		return cmdline.Misusef("the channel order %s does not go with the type %s", parts[2], parts[3])
	}
	if err := a.allocate(append(extent, a.Image.PixelSize())...); err != nil {
		return err
	}
	if len(parts) == 4 {
		return nil
	}
	return a.parsePixels(parts[4])
}

func (a *Arg) parseImageSize(text string) ([]int, error) {
	form := []string{"WIDTH", "HEIGHT", "DEPTH"}
	switch name := a.Type.Name; {
	case strings.HasPrefix(name, "image1d"):
		form = form[:1]
	case strings.HasPrefix(name, "image2d"):
		form = form[:2]
	}
	if strings.Contains(a.Type.Name, "array") {
		form = append(form, "LAYERS")
	}
	sides, err := parseExtent(text, len(form), 1)
	if err != nil {
		return nil, err
	}
	if len(sides) != len(form) {
		return nil, cmdline.Misusef("the size of an %s is %s, not %q", a.Type.Name, strings.Join(form, "x"), text)
	}
	var extent [3]int
	copy(extent[:], sides)
	a.Image.Width = extent[0]
	a.Image.Height = extent[1]
	a.Image.Depth = extent[2]
	return sides, nil
}

func (a *Arg) parsePixels(text string) (err error) {
	size := len(a.Data)
	switch form, rest, _ := strings.Cut(text, ":"); {
	case text == "zeros":
	case form == "random":
		err = a.randomize(a.Element(), rest)
	case form == "values":
		err = a.parseValues(rest, a.Element())
	case isFile(text):
		err = a.load(text, a.Element())
	default:
		err = cmdline.Misusef("an image's contents are @FILE, zeros, random or values:LIST, not %q", text)
	}
	if err == nil && len(a.Data) != size {
		return fmt.Errorf("the contents have %d bytes, but the image takes %d", len(a.Data), size)
	}
	return err
}

// Element returns the type of a buffer's elements or of an image's pixels.
func (a *Arg) Element() *artifact.Type {
	if a.Kind != artifact.Image {
		return a.Type
	}
	pixel := a.Image.PixelSize()
	channel := element.Scalar{Class: element.Unsigned, Size: pixel} // as in the packed formats
	if a.Image.Order != hpart.OrderRGB {
		channel.Size = hpart.ImageLayout{Order: hpart.OrderR, Type: a.Image.Type}.PixelSize()
	}
	switch a.Image.Type {
	case hpart.SNormInt8, hpart.SNormInt16, hpart.SignedInt8, hpart.SignedInt16, hpart.SignedInt32:
		channel.Class = element.Signed
	case hpart.HalfFloat, hpart.Float:
		channel.Class = element.Float
	}
	return channel.Type(pixel / channel.Size)
}

// parseSampler reads sampler:ADDRESSING:FILTER[:normalized].
func (a *Arg) parseSampler(text string) error {
	modes, normalized := strings.CutSuffix(text, ":normalized")
	parts := strings.Split(modes, ":")
	if len(parts) != 3 || parts[0] != "sampler" {
		return cmdline.Misusef("a sampler takes sampler:ADDRESSING:FILTER[:normalized], such as sampler:clamp:nearest, not %q", text)
	}
	addressing, err := lookUp("addressing mode", parts[1], addressingModes)
	if err != nil {
		return err
	}
	filter, err := lookUp("filter", parts[2], filters)
	a.sampler = hpart.Sampler(normalized, addressing, filter)
	a.samplerData = region.Sampler(normalized, uint32(addressing), uint32(filter))
	return err
}
