package dropin

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/x448/float16"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	hpart "github.com/hpart/hpart/runtime"
)

// An imageFormat is a cl_image_format.
type imageFormat struct {
	order   hpart.ChannelOrder
	channel hpart.ChannelType
}

// isValid reports whether OpenCL defines the order and the type.
func (f imageFormat) isValid() bool {
	return f.order >= hpart.OrderR && f.order <= hpart.OrderABGR && f.channel >= hpart.SNormInt8 && f.channel <= cl.UnormInt1010102
}

var (
	byteChannels = []hpart.ChannelType{hpart.UNormInt8, hpart.SNormInt8, hpart.SignedInt8, hpart.UnsignedInt8}
	realChannels = []hpart.ChannelType{hpart.UNormInt8, hpart.SNormInt8, hpart.UNormInt16, hpart.SNormInt16, hpart.HalfFloat, hpart.Float}
	allChannels  = append(slices.Clip(realChannels),
		hpart.SignedInt8, hpart.SignedInt16, hpart.SignedInt32, hpart.UnsignedInt8, hpart.UnsignedInt16, hpart.UnsignedInt32)
)

// A storage is how the pixels of one order lie.
type storage struct {
	order hpart.ChannelOrder
	// colours has the component, counted in RGBA, of each channel.
	colours  []int
	channels []hpart.ChannelType
}

var storages = []storage{
	{hpart.OrderR, []int{0}, allChannels},
	{hpart.OrderA, []int{3}, allChannels},
	{hpart.OrderRG, []int{0, 1}, allChannels},
	{hpart.OrderRA, []int{0, 3}, allChannels},
	{hpart.OrderRGBA, []int{0, 1, 2, 3}, allChannels},
	{hpart.OrderBGRA, []int{2, 1, 0, 3}, byteChannels},
	{hpart.OrderARGB, []int{3, 0, 1, 2}, byteChannels},
	{hpart.OrderIntensity, []int{0}, realChannels},
	{hpart.OrderLuminance, []int{0}, realChannels},
}

var knownFormats = sync.OnceValue(func() (formats []imageFormat) {
	for _, s := range storages {
		for _, channel := range s.channels {
			formats = append(formats, imageFormat{s.order, channel})
		}
	}
	return formats
})

// supportedFormats returns those of a kind of image that native code takes, or else the best device.
func supportedFormats(kind uint32) []imageFormat {
	if machine.limits.native || machine.best == nil {
		return knownFormats()
	}
	listed, _ := machine.best.ImageFormats(cl.MemReadWrite, kind) // a device that fails has none
	return slices.DeleteFunc(slices.Clone(knownFormats()), func(f imageFormat) bool {
		return !slices.Contains(listed, [2]uint32{uint32(f.order), uint32(f.channel)})
	})
}

func getSupportedImageFormats(a struct {
	context handle
	flags   uint64
	kind    uint32
	room    list[imageFormat]
	count   *uint32
}) error {
	if _, err := find[*context](a.context); err != nil {
		return err
	}
	extent, _ := (&imageDesc{kind: a.kind}).extent()
	if extent == nil || !validFlags(a.flags&^cl.MemKernelReadAndWrite) || a.room.first != nil && a.room.count == 0 {
		return cl.InvalidValue
	}
	var formats []imageFormat
	if machine.limits.images && a.flags&cl.MemKernelReadAndWrite == 0 {
		formats = supportedFormats(a.kind)
	}
	if a.room.first != nil {
		copy(a.room.items(), formats)
	}
	store(a.count, uint32(len(formats)))
	return nil
}

// pixel returns a colour as write_image would store it. Its components are floats or integers, by the format.
func (f imageFormat) pixel(colour [4]uint32) []byte {
	size := hpart.ImageLayout{Order: hpart.OrderR, Type: f.channel}.PixelSize()
	s := storages[slices.IndexFunc(storages, func(s storage) bool { return s.order == f.order })]
	var pixel []byte
	for _, component := range s.colours {
		stored := binary.LittleEndian.AppendUint32(nil, convert(colour[component], f.channel, 8*size))
		pixel = append(pixel, stored[:size]...)
	}
	return pixel
}

// convert rounds to the nearest even, and saturates.
func convert(component uint32, channel hpart.ChannelType, bits int) uint32 {
	unsigned, signed := int64(1)<<bits-1, int64(1)<<(bits-1)-1
	scale := func(least, most int64) uint32 {
		scaled := float64(math.Float32frombits(component) * float32(most))
		if math.IsNaN(scaled) {
			return 0
		}
		return uint32(int64(min(max(math.RoundToEven(scaled), float64(least)), float64(most))))
	}
	switch channel {
	case hpart.UNormInt8, hpart.UNormInt16:
		return scale(0, unsigned)
	case hpart.SNormInt8, hpart.SNormInt16:
		return scale(-signed-1, signed)
	case hpart.SignedInt8, hpart.SignedInt16:
		return uint32(min(max(int64(int32(component)), -signed-1), signed))
	case hpart.UnsignedInt8, hpart.UnsignedInt16:
		return uint32(min(int64(component), unsigned))
	case hpart.HalfFloat:
		return uint32(float16.Fromfloat32(math.Float32frombits(component)).Bits())
	}
	return component
}
