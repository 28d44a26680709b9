package device

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// An ImageCopy is a copy between whole pixels of an image and a buffer of the same device.
type ImageCopy struct {
	Image, Buffer *Memory
	// Pixels counts the image's bytes row after row. They lie in the buffer from Offset on.
	Pixels  region.Span
	Offset  int64
	ToImage bool
}

// CopyImage starts a copy on a driver. Native code has no image objects.
func CopyImage(chain *opencl.Chain, c ImageCopy) error {
	format := &c.Image.format.image
	for done := int64(0); done < c.Pixels.Len(); {
		origin, extent := transfer.Box(format.Extent, (c.Pixels.Start+done)/format.PixelSize, (c.Pixels.Len()-done)/format.PixelSize)
		err := chain.CopyImage(c.Image.Mem, origin, extent, c.Buffer.Mem, c.Offset+done, c.ToImage)
		if err != nil {
			return err
		}
		done += extent[0] * extent[1] * extent[2] * format.PixelSize
	}
	return nil
}
