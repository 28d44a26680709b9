package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/pipeline"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// maxItems keeps every product of sizes far from overflow.
const maxItems = 1 << 56

// bindRange checks a range against the kernel. It leaves Dims 0 for an empty one.
func (c *call) bindRange(r Range) error {
	k, s := c.kernel, &c.shape
	s.Dims, s.Global, s.Local, s.Offset = 0, [3]int64{1, 1, 1}, [3]int64{1, 1, 1}, [3]int64{}
	c.localChoice, c.ragged = launch.Free, false
	for s.Dims < 3 && r.Global[s.Dims] != 0 {
		s.Dims++
	}
	given, items := r.Local != [3]int{}, uint64(1)
	for dim := range 3 {
		global, local, offset := int64(r.Global[dim]), int64(r.Local[dim]), int64(r.Offset[dim])
		switch {
		case global < 0 || local < 0 || offset < 0:
			return errors.New("the range has a negative size or offset")
		case dim >= s.Dims && global != 0:
			return fmt.Errorf("the range's global size is 0 in dimension %d, but not in dimension %d", s.Dims, dim)
		case dim >= s.Dims && s.Dims > 0 && (local > 1 || offset != 0):
			return fmt.Errorf("the range has a local size or offset in dimension %d, but no global size", dim)
		case dim >= s.Dims:
			continue
		case given && local == 0:
			return fmt.Errorf("the range has a global size in dimension %d, but no local size", dim)
		}
		high, low := bits.Mul64(items, uint64(global))
		if items = low; high != 0 || items > maxItems || offset > maxItems || local > 1<<20 {
			return errors.New("the range is too large")
		}
		s.Global[dim], s.Local[dim], s.Offset[dim] = global, max(local, 1), offset
	}
	if s.Dims == 0 {
		return nil
	}
	switch required := k.RequiredLocal; {
	case required != [3]int64{}:
		if given && s.Local != required || slices.ContainsFunc(required[s.Dims:], func(n int64) bool { return n != 1 }) {
			return fmt.Errorf("it requires work-groups of %s", sizeText(required, 3))
		}
		s.Local, c.localChoice = required, launch.Fixed
	case given && (k.SeesGroups || c.engine.options.Reproducible):
		c.localChoice = launch.Fixed
	case given:
		c.localChoice = launch.Preferred
	}
	for dim := range s.Dims {
		if s.Global[dim]%s.Local[dim] == 0 {
			continue
		}
		if k.program.compiled.Language < 200 || slices.Contains(k.program.compiled.Options, "-cl-uniform-work-group-size") {
			return fmt.Errorf("the global size %s is not a multiple of the local size %s", sizeText(s.Global, s.Dims), sizeText(s.Local, s.Dims))
		}
		if c.ragged = c.localChoice == launch.Fixed; !c.ragged {
			s.Local, c.localChoice = [3]int64{1, 1, 1}, launch.Free
		}
	}
	return nil
}

// bindArgs checks the arguments against the parameters, and keeps a copy.
func (c *call) bindArgs(args []Arg) error {
	params := c.kernel.Params
	if len(args) != len(params) {
		names := make([]string, len(params))
		for i := range params {
			names[i] = params[i].Name
		}
		return fmt.Errorf("it takes %d arguments (%s), and got %d", len(params), strings.Join(names, ", "), len(args))
	}
	c.args = append(c.args[:0], args...)
	c.shape.Args = append(c.shape.Args[:0], make([]region.Arg, len(args))...)
	c.launch.Args = append(c.launch.Args[:0], make([]launch.Slot, len(args))...)
	for i := range c.args {
		if err := c.bindArg(i); err != nil {
			return fmt.Errorf("argument %s: %w", params[i].Name, err)
		}
	}
	return nil
}

func wantedKind(p *artifact.Param) argKind {
	switch p.Kind {
	case artifact.Value:
		return valueArg
	case artifact.Local:
		return localArg
	case artifact.Image:
		return imageArg
	case artifact.Sampler:
		return samplerArg
	}
	return bufferArg
}

func (c *call) bindArg(i int) error {
	param, a, bound := &c.kernel.Params[i], &c.args[i], &c.shape.Args[i]
	switch want := wantedKind(param); {
	case a.kind != want:
		return fmt.Errorf("it must be %v, and got %v", want, a.kind)
	case a.size < 0 || a.size > maxItems:
		return fmt.Errorf("%d is not a size", a.size)
	case (want == bufferArg || want == imageArg) && a.size > 0 && a.data == nil:
		return fmt.Errorf("it is a null pointer to %d bytes", a.size)
	}
	bound.Size, c.launch.Args[i].Buffer = a.size, -1
	switch a.kind {
	case valueArg:
		if a.size != param.Type.Size {
			return fmt.Errorf("a %s has %d bytes, and got %d", cmp.Or(param.Type.Name, string(param.Type.Kind)), param.Type.Size, a.size)
		}
		bound.Data = a.bytes()
	case localArg:
		if a.size == 0 {
			return errors.New("local memory cannot be empty")
		}
	case samplerArg:
		addressing, filter := Addressing(a.inline[1]), Filter(a.inline[2])
		if addressing < AddressNone || addressing > AddressMirroredRepeat || filter != FilterNearest && filter != FilterLinear {
			return errors.New("the sampler has an unknown addressing mode or filter")
		}
		c.launch.Args[i].Sampler = [3]uint32{uint32(a.inline[0]), uint32(addressing), uint32(filter)}
	case imageArg:
		image, err := c.image(i)
		bound.Image = [4]int64{image.Extent[0], image.Extent[1], image.Extent[2], image.PixelSize}
		return err
	}
	return nil
}

var imageKinds = map[string]struct {
	kind opencl.ImageKind
	dims int
}{
	"image1d_t": {opencl.Image1D, 1}, "image1d_buffer_t": {opencl.Image1DBuffer, 1}, "image1d_array_t": {opencl.Image1DArray, 2},
	"image2d_t": {opencl.Image2D, 2}, "image2d_depth_t": {opencl.Image2D, 2},
	"image2d_array_t": {opencl.Image2DArray, 3}, "image2d_array_depth_t": {opencl.Image2DArray, 3}, "image3d_t": {opencl.Image3D, 3},
}

// image describes the i-th argument.
func (c *call) image(i int) (opencl.Image, error) {
	param, layout, facts := &c.kernel.Params[i], c.args[i].layout(), &c.kernel.facts[i]
	kind, ok := imageKinds[param.Type.Name]
	image := opencl.Image{
		Kind: kind.kind, Order: uint32(layout.Order), Type: uint32(layout.Type), PixelSize: int64(layout.PixelSize()),
		Read: param.ReadOnly || facts.read, Written: !param.ReadOnly,
	}
	if !ok {
		return image, fmt.Errorf("an %s cannot be made from host memory", param.Type.Name)
	} else if image.PixelSize == 0 {
		return image, fmt.Errorf("channel order %#x with type %#x is not an image format", image.Order, image.Type)
	}
	size := float64(image.PixelSize)
	for dim, n := range [3]int{layout.Width, layout.Height, layout.Depth} {
		if n < 0 || dim < kind.dims && n == 0 || dim >= kind.dims && n > 1 {
			return image, fmt.Errorf("an %s has %d dimensions, and got %dx%dx%d", param.Type.Name, kind.dims, layout.Width, layout.Height, layout.Depth)
		}
		image.Extent[dim] = int64(max(n, 1))
		size *= float64(image.Extent[dim])
	}
	if size != float64(c.args[i].size) {
		return image, fmt.Errorf("an image of %s has %.0f bytes, and got %d", sizeText(image.Extent, kind.dims), size, c.args[i].size)
	}
	return image, nil
}

// bindBuffers joins arguments that overlap into one buffer, so that a device sees
// through one what it wrote through another. Buffers are numbered by their first
// parameter, which makes the result independent of where they lie.
func (c *call) bindBuffers() error {
	c.members = c.members[:0]
	for i := range c.args {
		if a := &c.args[i]; (a.kind == bufferArg || a.kind == imageArg) && a.size > 0 {
			c.members = append(c.members, plan.Member{Param: i})
			c.pinner.Pin(a.data)
		}
	}
	start := func(m plan.Member) uintptr { return uintptr(c.args[m.Param].data) }
	isImage := func(m plan.Member) bool { return c.args[m.Param].kind == imageArg }
	slices.SortFunc(c.members, func(a, b plan.Member) int {
		if isImage(a) != isImage(b) {
			return int(c.args[a.Param].kind) - int(c.args[b.Param].kind)
		}
		return cmp.Or(cmp.Compare(start(a), start(b)), a.Param-b.Param)
	})
	c.buffers = c.buffers[:0]
	for rest := c.members; len(rest) > 0; {
		n, size := 1, c.args[rest[0].Param].size
		for ; n < len(rest) && !isImage(rest[n]) && start(rest[n]) < start(rest[0])+uintptr(size); n++ {
			rest[n].Offset = int64(start(rest[n]) - start(rest[0]))
			size = max(size, rest[n].Offset+c.args[rest[n].Param].size)
		}
		c.buffers, rest = append(c.buffers, plan.Buffer{Size: size, Members: rest[:n]}), rest[n:]
	}
	slices.SortFunc(c.buffers, func(a, b plan.Buffer) int { return a.Members[0].Param - b.Members[0].Param })

	c.launch.Buffers = append(c.launch.Buffers[:0], make([]pipeline.Buffer, len(c.buffers))...)
	c.views = append(c.views[:0], make([]graph.View, len(c.buffers))...)
	for b := range c.buffers {
		if err := c.bindBuffer(b); err != nil {
			return err
		}
	}
	return c.bindImageOverlaps()
}

func (c *call) bindBuffer(b int) (err error) {
	k, buffer, data := c.kernel, &c.buffers[b], &c.launch.Buffers[b]
	first := buffer.Members[0].Param
	data.Host = unsafe.Slice((*byte)(c.args[first].data), buffer.Size)
	if c.views[b], err = c.engine.graph.Find(data.Host); err != nil {
		return fmt.Errorf("argument %s: %w", k.Params[first].Name, err)
	}
	c.views[b].Written, buffer.Pinned = c.writes(b), c.views[b].Pinned
	if c.args[first].kind == imageArg {
		data.Image, _ = c.image(first) // bindArg has checked it
		buffer.PixelSize, c.launch.Args[first].Buffer = data.Image.PixelSize, b
		data.SuitsNative, c.views[b].Image = true, data.Image
		return nil
	}
	buffer.Aligned = true
	data.SuitsNative = true
	strictest := buffer.Members[0]
	for _, m := range buffer.Members {
		c.launch.Args[m.Param] = launch.Slot{Buffer: b, Offset: m.Offset}
		buffer.Aligned = buffer.Aligned && uintptr(c.args[m.Param].data)%uintptr(k.facts[m.Param].align) == 0
		data.SuitsNative = data.SuitsNative && c.suitsNative(m.Param)
		if k.facts[m.Param].align > k.facts[strictest.Param].align {
			strictest = m
		}
	}
	// A copy keeps the members' distances, so it can align only those that agree.
	if buffer.Anchor = strictest.Offset; c.aligns(buffer) {
		return nil
	}
	buffer.Anchor = -int64(address(data.Host) % maxAlign)
	if !c.aligns(buffer) {
		return fmt.Errorf("argument %s overlaps another at a distance that its type's alignment does not allow", k.Params[strictest.Param].Name)
	}
	return nil
}

// suitsNative reports whether native code can use an argument where it lies. It aligns no
// vector, but a kernel may look at an address, and an atomic needs its own alignment.
func (c *call) suitsNative(param int) bool {
	const widestAtomic = 8
	return !c.kernel.Params[param].Whole && uintptr(c.args[param].data)%uintptr(min(c.kernel.facts[param].align, widestAtomic)) == 0
}

func (c *call) aligns(buffer *plan.Buffer) bool {
	for _, m := range buffer.Members {
		if (m.Offset-buffer.Anchor)%max(c.kernel.Params[m.Param].Type.Align, 1) != 0 {
			return false
		}
	}
	return true
}

// writes reports whether the kernel may write a buffer.
func (c *call) writes(b int) bool {
	for _, m := range c.buffers[b].Members {
		if c.kernel.facts[m.Param].written || c.engine.options.Reference && !c.kernel.Params[m.Param].ReadOnly {
			return true
		}
	}
	return false
}

func address(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

func overlap(a, b []byte) bool {
	return address(a) < address(b)+uintptr(len(b)) && address(b) < address(a)+uintptr(len(a))
}

// bindImageOverlaps looks for an image that shares memory with another argument.
// It cannot be joined to it, so the kernel sees two copies.
func (c *call) bindImageOverlaps() error {
	c.imageAlias = false
	for b, image := range c.launch.Buffers {
		for other := 0; image.Image.Kind != 0 && other < len(c.buffers); other++ {
			if other == b || !overlap(image.Host, c.launch.Buffers[other].Host) {
				continue
			}
			if c.writes(b) && c.writes(other) {
				return fmt.Errorf("image %s shares memory with %s, and both are written",
					c.kernel.Params[c.buffers[b].Members[0].Param].Name, c.kernel.Params[c.buffers[other].Members[0].Param].Name)
			}
			c.imageAlias = c.imageAlias || c.writes(b) || c.writes(other)
		}
	}
	return nil
}

// showContents lets the analysis read the buffers that the launch cannot change.
func (c *call) showContents(show bool) {
	for b := range c.buffers {
		for _, m := range c.buffers[b].Members {
			if c.shape.Args[m.Param].Data = nil; show && c.buffers[b].PixelSize == 0 && !c.writes(b) {
				c.shape.Args[m.Param].Data = c.args[m.Param].bytes()
			}
		}
	}
}
