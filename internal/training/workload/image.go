package workload

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
	hpart "github.com/hpart/hpart/runtime"
)

// imageDimensions has the types of image that a workload can pass.
var imageDimensions = map[string]int{"image1d_t": 1, "image2d_t": 2, "image3d_t": 3}

// randomImage returns the function that makes an image of one format from its width,
// height and depth. Its channels are random, from 0 up to 1.
func randomImage(order hpart.ChannelOrder, channel hpart.ChannelType) func([]float64) any {
	return func(extent []float64) any {
		pixels := uniform(int64(min(extent[0]*extent[1]*extent[2], 2*maxCount)), 0, 1)
		pixels.image = &hpart.ImageLayout{
			Order: order, Type: channel,
			Width: int(extent[0]), Height: int(extent[1]), Depth: int(extent[2]),
		}
		return pixels
	}
}

// setImage makes a an image, whose elements are its pixels.
func (a *Arg) setImage(layout *hpart.ImageLayout) error {
	if layout == nil {
		return errors.New("an image wants pixels, such as rgba8_image(n, n) or float_image(n, n)")
	}
	name := a.Param.Type.Name
	dimensions, ok := imageDimensions[name]
	if !ok {
		return fmt.Errorf("a workload cannot pass an %s", name)
	}
	image := *layout
	for _, extent := range []*int{&image.Width, &image.Height, &image.Depth}[dimensions:] {
		if *extent != 1 {
			return fmt.Errorf("an %s has %d dimensions", name, dimensions)
		}
		*extent = 0
	}
	a.Image = &image
	a.stride = int64(image.PixelSize())
	channel := lane{Scalar: element.Scalar{Class: element.Float, Size: 4}}
	if image.Type == hpart.UNormInt8 {
		channel = lane{Scalar: element.Byte, normalised: true}
	}
	a.lanes = nil
	for ; channel.offset < a.stride; channel.offset += int64(channel.Size) {
		a.lanes = append(a.lanes, channel)
	}
	return nil
}

// Extent returns an image's width, height, depth and bytes a pixel, or zeros for any other argument.
func (a *Arg) Extent() [4]int64 {
	if a.Param.Kind != artifact.Image {
		return [4]int64{}
	}
	return [4]int64{int64(a.Image.Width), int64(max(a.Image.Height, 1)), int64(max(a.Image.Depth, 1)), a.stride}
}
