package graph

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A driver's kernel needs an image object for an image, and everything else works on
// windows. So an image is a write-back cache of its window, and the two count as one memory.
// Rows are copied between them on the device, and only when the other one is used:
//
//	upload -> window --load--> image -> filter -> image -> filter -> image --store--> window -> download
//
// Invariant: a row that is current has the memory's bytes in the image. One that is
// not dirty has them in the window. Every dirty row is current.

// An image is some bytes of a buffer, seen as pixels. Native code uses them where they lie,
// so its images have only a format.
type image struct {
	format opencl.Image
	window *window
	span   region.Span
	memory device.Memory

	current, dirty ledger
	// used is the last submission that needed it.
	used int64
}

// maxImages bounds those of one buffer on one device, each of which every operation has to look at.
const maxImages = 8

// rowsOf returns the image's rows that have some byte of a set.
func (im *image) rowsOf(set region.Set) region.Set {
	pitch, start := im.format.Extent[0]*im.format.PixelSize, im.span.Start
	var rows []region.Span
	for _, span := range common(set, region.Set{im.span}) {
		rows = append(rows, region.Span{Start: span.Start - (span.Start-start)%pitch, End: start + (span.End-start+pitch-1)/pitch*pitch})
	}
	return region.NewSet(rows...)
}

// findImage gives a use, which has its window, an image object.
func (g *Graph) findImage(u *use, v *View) (err error) {
	w := u.window
	span := region.Span{Start: u.offset, End: u.offset + int64(len(v.Host))}
	i := slices.IndexFunc(w.images, func(im *image) bool {
		return im.span == span && (im.format == forAnyUse(v.Image) || im.format == v.Image)
	})
	if i >= 0 {
		u.image = w.images[i]
	} else {
		u.image, err = g.newImage(w, span, v.Image)
	}
	if err == nil {
		u.image.used = g.submission.number
	}
	return err
}

func forAnyUse(format opencl.Image) opencl.Image {
	format.Read, format.Written = true, true
	return format
}

// newImage makes an image that any kernel may use, unless the driver has the format only for this use.
func (g *Graph) newImage(w *window, span region.Span, format opencl.Image) (*image, error) {
	dev := w.device
	err := dev.handle.CheckImage(forAnyUse(format))
	if err == nil {
		format = forAnyUse(format)
	} else {
		err = dev.handle.CheckImage(format)
	}
	if err != nil {
		return nil, fmt.Errorf("%w for an image: %w", ErrNoRoom, err)
	}
	if len(w.images) >= maxImages && w.images[0].used != g.submission.number && !g.awaitsUser() {
		g.dropImage(w.images[0])
	}
	err = g.makeRoom(dev, func() int64 { return span.Len() })
	if err != nil {
		return nil, fmt.Errorf("%w for an image of %d bytes", err, span.Len())
	}
	memory, err := dev.handle.Image(format)
	if err != nil {
		return nil, err
	}
	im := &image{format: format, window: w, span: span, memory: memory}
	dev.Held += memory.Size()
	w.images = append(w.images, im)
	w.buffer.hasImages = true
	return im, nil
}

// dropImage stores an image's dirty rows, waits for all that use it, and frees it.
func (g *Graph) dropImage(im *image) {
	w := im.window
	g.storeRows(im, region.Set{im.span})
	g.settle(w.buffer, im.span, w.at())
	w.images = slices.DeleteFunc(w.images, func(other *image) bool { return other == im })
	w.device.freeMemory(im.memory, true)
}

// loadImage brings up to date the rows that a kernel reads, and those that it writes in part.
func (g *Graph) loadImage(u *use) {
	im := u.image
	var rows region.Set
	if u.in != nil {
		rows = im.rowsOf(u.in.set)
	}
	if g.awaitsUser() { // a later store would follow the kernel, and hold up other readers with it
		g.storeRows(im, rows)
	}
	if u.out != nil {
		rows = rows.Union(im.rowsOf(im.rowsOf(u.out.set).Subtract(u.out.set)))
	}
	rows = im.current.missing(rows)
	g.copyImage(im, rows, true)
	im.current.add(rows)
}

// storeRows brings the window up to date in some rows.
func (g *Graph) storeRows(im *image, rows region.Set) {
	rows = im.dirty.common(rows)
	im.dirty.remove(rows)
	g.copyImage(im, rows, false)
}

func (g *Graph) copyImage(im *image, rows region.Set, toImage bool) {
	w := im.window
	p := w.buffer.part(rows)
	if p == nil {
		return
	}
	op := g.newOp(w.device, imageStep)
	op.name = string(imageStep)
	op.amount = rows.Bytes()
	op.command = &imageCopy{im, p.set, toImage}
	op.access(access{region: p, at: w.at(), write: true, image: im})
	op.copy = g.free.copies.take()
	op.copy.booking = booking{p, host, w.at()} // after a failure, the host's bytes can be sent again
	g.submit(op)
}

// syncImages keeps the invariant for an operation on a device that is about to be submitted.
func (g *Graph) syncImages(op *Op) {
	// All stores come first: each is an operation too, and would store rows that op has yet to write.
	for a, im := range op.images {
		if im != a.image {
			g.storeRows(im, im.rowsOf(a.region.set))
		}
	}
	for a, im := range op.images {
		switch {
		case !a.write || op.step == imageStep:
		case im != a.image:
			im.current.remove(im.rowsOf(a.region.set))
		default:
			rows := im.rowsOf(a.region.set)
			im.current.add(rows)
			im.dirty.add(rows)
		}
	}
}

// images yields each of the operation's accesses with each image of the windows that it touches.
func (op *Op) images(yield func(access, *image) bool) {
	for _, a := range op.accesses {
		b := a.region.buffer
		if !b.hasImages || a.at == host {
			continue
		}
		for _, w := range b.windowsIn(a.at-1, a.region.hull) {
			for _, im := range w.images {
				if !yield(a, im) {
					return
				}
			}
		}
	}
}

// An imageCopy moves whole rows between an image and its window.
type imageCopy struct {
	image   *image
	rows    region.Set
	toImage bool
}

func (c *imageCopy) run(chain *opencl.Chain, _ *stream) error {
	im, w := c.image, c.image.window
	for _, span := range c.rows {
		pixels := region.Span{Start: span.Start - im.span.Start, End: span.End - im.span.Start}
		err := device.CopyImage(chain, device.ImageCopy{Image: &im.memory, Buffer: &w.memory, Pixels: pixels, Offset: span.Start - w.origin, ToImage: c.toImage})
		if err != nil {
			return err
		}
	}
	return nil
}
