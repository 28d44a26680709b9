package launch

import "fmt"

// An Image describes an image argument.
type Image struct {
	// TypeName is the parameter's, such as image2d_t. It is "" for a buffer.
	TypeName string
	// Order and Type are the cl_channel_order and the cl_channel_type.
	Order, Type uint32
	// Extent has an array's length as the dimension after its images' last, and 1 in
	// unused dimensions.
	Extent    [3]int64
	PixelSize int64
	// Read and Written say what the kernel does to it.
	Read, Written bool
}

// imageDims has the image types that can be made from host memory.
var imageDims = map[string]int{
	"image1d_t": 1, "image1d_buffer_t": 1,
	"image1d_array_t": 2, "image2d_t": 2, "image2d_depth_t": 2,
	"image2d_array_t": 3, "image2d_array_depth_t": 3, "image3d_t": 3,
}

// image checks and describes the i-th argument.
func (l *Launch) image(i int) (Image, error) {
	param := &l.Kernel.Params[i]
	arg := &l.Args[i]
	image := Image{
		TypeName:  param.Type.Name,
		Order:     uint32(arg.Inline[0] >> 32),
		Type:      uint32(arg.Inline[0]),
		Extent:    [3]int64{int64(arg.Inline[1]), int64(arg.Inline[2]), int64(arg.Inline[3])},
		PixelSize: int64(arg.PixelSize),
		Read:      param.ReadOnly || l.Kernel.params[i].read,
		Written:   !param.ReadOnly,
	}
	dims, ok := imageDims[image.TypeName]
	if !ok {
		return image, fmt.Errorf("an %s cannot be made from host memory", image.TypeName)
	}
	if image.PixelSize == 0 {
		return image, fmt.Errorf("channel order %#x with type %#x is not an image format", image.Order, image.Type)
	}
	given := image.Extent
	size := float64(image.PixelSize)
	for dim, n := range given {
		if n < 0 || dim < dims && n == 0 || dim >= dims && n > 1 {
			return image, fmt.Errorf("an %s has %d dimensions, and got %s", image.TypeName, dims, SizeText(given, 3))
		}
		image.Extent[dim] = max(n, 1)
		size *= float64(image.Extent[dim])
	}
	if size != float64(arg.Size) {
		return image, fmt.Errorf("an image of %s has %.0f bytes, and got %d", SizeText(image.Extent, dims), size, arg.Size)
	}
	return image, nil
}

// findImageAliases looks for an image that shares memory with another argument. The two
// cannot be joined into one buffer, so the kernel sees two copies.
func (l *Launch) findImageAliases() error {
	l.ImageAlias = false
	for b := range l.Memory {
		image := &l.Memory[b]
		if !image.IsImage() {
			continue
		}
		for o := range l.Memory {
			other := &l.Memory[o]
			if o == b || !overlap(image.Host, other.Host) {
				continue
			}
			if image.Written && other.Written {
				return fmt.Errorf("image %s shares memory with %s, and both are written", l.name(b), l.name(o))
			}
			l.ImageAlias = l.ImageAlias || image.Written || other.Written
		}
	}
	return nil
}
