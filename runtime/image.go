package hpart

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/launch"
)

// An ImageLayout describes pixels that are packed row after row, with no
// padding. The kernel's parameter says what kind of image they make.
type ImageLayout struct {
	Order ChannelOrder
	Type  ChannelType
	// Width, Height and Depth are in pixels, and zero where the image has no such
	// dimension. The length of an array is the dimension after its images' last:
	// Height for image1d_array_t, Depth for image2d_array_t.
	Width, Height, Depth int
}

// A ChannelOrder is a cl_channel_order, with OpenCL's value.
type ChannelOrder uint32

// The channel orders.
const (
	OrderR ChannelOrder = 0x10B0 + iota
	OrderA
	OrderRG
	OrderRA
	OrderRGB
	OrderRGBA
	OrderBGRA
	OrderARGB
	OrderIntensity
	OrderLuminance
	OrderDepth ChannelOrder = 0x10BD
	OrderSRGBA ChannelOrder = 0x10C1
	OrderSBGRA ChannelOrder = 0x10C2
	OrderABGR  ChannelOrder = 0x10C3
)

// A ChannelType is a cl_channel_type, with OpenCL's value.
type ChannelType uint32

// The channel types.
const (
	SNormInt8 ChannelType = 0x10D0 + iota
	SNormInt16
	UNormInt8
	UNormInt16
	UNormShort565
	UNormShort555
	UNormInt101010
	SignedInt8
	SignedInt16
	SignedInt32
	UnsignedInt8
	UnsignedInt16
	UnsignedInt32
	HalfFloat
	Float
)

// PixelSize returns the bytes in a pixel, or 0 if the format is unknown.
func (l ImageLayout) PixelSize() int {
	channels := 0
	switch l.Order {
	case OrderR, OrderA, OrderIntensity, OrderLuminance, OrderDepth:
		channels = 1
	case OrderRG, OrderRA:
		channels = 2
	case OrderRGBA, OrderBGRA, OrderARGB, OrderABGR, OrderSRGBA, OrderSBGRA:
		channels = 4
	case OrderRGB:
		switch l.Type {
		case UNormShort565, UNormShort555:
			return 2
		case UNormInt101010:
			return 4
		}
	}
	switch l.Type {
	case SNormInt8, UNormInt8, SignedInt8, UnsignedInt8:
		return channels
	case SNormInt16, UNormInt16, SignedInt16, UnsignedInt16, HalfFloat:
		return 2 * channels
	case SignedInt32, UnsignedInt32, Float:
		return 4 * channels
	}
	return 0
}

// Image passes pixels as an image, which the kernel may read or write. The
// caller must leave them alone until the launch ends.
func Image[T any](layout ImageLayout, pixels []T) Arg {
	buffer := Buffer(pixels).arg
	return RawImage(layout, buffer.Data, int(buffer.Size))
}

// RawImage is [Image] for size bytes at p, which need not be Go memory.
func RawImage(layout ImageLayout, p unsafe.Pointer, size int) Arg {
	format := uint64(layout.Order)<<32 | uint64(layout.Type)
	return Arg{launch.Arg{
		Kind: launch.ImageArg, Data: p, Size: int64(size), PixelSize: uint8(layout.PixelSize()),
		Inline: [4]uint64{format, uint64(layout.Width), uint64(layout.Height), uint64(layout.Depth)},
	}}
}

// Addressing is a cl_addressing_mode, with OpenCL's value.
type Addressing uint32

// The addressing modes.
const (
	AddressNone Addressing = 0x1130 + iota
	AddressClampToEdge
	AddressClamp
	AddressRepeat
	AddressMirroredRepeat
)

// A Filter is a cl_filter_mode, with OpenCL's value.
type Filter uint32

// The filters.
const (
	FilterNearest Filter = 0x1140 + iota
	FilterLinear
)

// Sampler passes a sampler. Normalized coordinates run from 0 to 1.
func Sampler(normalized bool, addressing Addressing, filter Filter) Arg {
	a := launch.Sampler(normalized, uint32(addressing), uint32(filter))
	a.UnknownSampler = addressing < AddressNone || addressing > AddressMirroredRepeat || filter != FilterNearest && filter != FilterLinear
	return Arg{a}
}
