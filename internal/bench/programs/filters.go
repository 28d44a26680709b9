package programs

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

//go:embed kernels/filters.cl
var filtersSource string

// filters takes a square picture through a chain of four image filters, several times.
//
// The picture is one tile, repeated. So is the result, away from the edges, and the
// host checks every pixel of it by filtering a small picture with the same edges.
type filters struct{ side, passes int }

// The arrays of filters.
const (
	pictureArray = iota
	firstScratchArray
	secondScratchArray
)

const (
	// tileSide is odd, so that no cut between devices falls on the same place in every tile.
	tileSide = 37
	// passReach is how many pixels away a pass's input can matter.
	passReach = 3
)

type pixel = [4]uint8

func (f filters) String() string { return fmt.Sprintf("%d^2 pixels, %d passes", f.side, f.passes) }

func (f filters) imageBytes() int { return 4 * f.side * f.side }

func (f filters) arrays() []int { return []int{f.imageBytes(), f.imageBytes(), f.imageBytes()} }

func (f filters) input() [][]byte {
	tile := make([]byte, 4*tileSide*tileSide)
	_, _ = rand.NewChaCha8([32]byte{}).Read(tile) // it never fails
	picture := make([]byte, f.imageBytes())
	from := numbers[pixel](tile)
	to := numbers[pixel](picture)
	for y := range f.side {
		for x := range f.side {
			to[y*f.side+x] = from[y%tileSide*tileSide+x%tileSide]
		}
	}
	return [][]byte{picture}
}

// A plane is a square picture on the host.
type plane struct {
	side   int
	pixels []pixel
}

// A neighbourhood gives one channel of the pixels around a place.
type neighbourhood func(p plane, dx, dy int) int

// filter returns a plane of p's size, each channel of which is what value makes of its neighbourhood.
func (p plane) filter(value func(at neighbourhood) int) plane {
	result := plane{p.side, make([]pixel, len(p.pixels))}
	clamp := func(coordinate int) int { return min(max(coordinate, 0), p.side-1) }
	for i := range result.pixels {
		for channel := range 4 {
			result.pixels[i][channel] = uint8(value(func(of plane, dx, dy int) int {
				return int(of.pixels[clamp(i/p.side+dy)*p.side+clamp(i%p.side+dx)][channel])
			}))
		}
	}
	return result
}

func (p plane) blur(dx, dy int) plane {
	return p.filter(func(at neighbourhood) int {
		return (at(p, -2*dx, -2*dy) + 4*at(p, -dx, -dy) + 6*at(p, 0, 0) + 4*at(p, dx, dy) + at(p, 2*dx, 2*dy) + 8) >> 4
	})
}

// pass does what the four kernels do.
func (p plane) pass() plane {
	blurred := p.blur(1, 0).blur(0, 1)
	sharp := p.filter(func(at neighbourhood) int { return min(max(2*at(p, 0, 0)-at(blurred, 0, 0), 0), 255) })
	return p.filter(func(at neighbourhood) int {
		around := []int{at(sharp, -1, 0), at(sharp, 1, 0), at(sharp, 0, -1), at(sharp, 0, 1)}
		return (2*at(sharp, 0, 0) + slices.Min(around) + slices.Max(around) + 2) >> 2
	})
}

func (f filters) checker([][]byte) func([][]byte) error {
	margin := passReach * f.passes
	small := filters{side: 2*margin + tileSide}
	small.side += (f.side - small.side) % tileSide
	want := plane{small.side, numbers[pixel](small.input()[0])}
	for range f.passes {
		want = want.pass()
	}
	// places has the small picture's coordinate for each of the whole one's.
	places := make([]int, f.side)
	for c := range places {
		switch {
		case c < margin:
			places[c] = c
		case c < f.side-margin:
			places[c] = margin + (c-margin)%tileSide
		default:
			places[c] = c - f.side + small.side
		}
	}
	return func(host [][]byte) error {
		got := numbers[pixel](host[pictureArray])
		return inParallel(f.side, func(from, to int) error {
			for y := from; y < to; y++ {
				for x, place := range places {
					if got, want := got[y*f.side+x], want.pixels[places[y]*small.side+place]; got != want {
						return fmt.Errorf("%w: pixel (%d, %d) is %v, not %v", timing.ErrWrong, x, y, got, want)
					}
				}
			}
			return nil
		})
	}
}

func (f filters) sample() (problem, float64) { return filters{f.side, 1}, float64(f.passes) }

// neededBytes counts the picture each way. In each pass, passReach rows cross the cut each way.
func (f filters) neededBytes() (data, halos int) {
	return 2 * f.imageBytes(), f.passes * 2 * passReach * 4 * f.side
}

func (f filters) onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error {
	q := newLauncher(ctx, p)
	layout := hpart.ImageLayout{Order: hpart.OrderRGBA, Type: hpart.UnsignedInt8, Width: f.side, Height: f.side}
	picture := hpart.Image(layout, host[pictureArray])
	first := hpart.Image(layout, host[firstScratchArray])
	second := hpart.Image(layout, host[secondScratchArray])
	grid := s.apply(0, hpart.Range2D(f.side, f.side))
	for range f.passes {
		q.run("blur_rows", grid, picture, first)
		q.run("blur_columns", grid, first, second)
		q.run("sharpen", grid, picture, second, first)
		q.run("despeckle", grid, first, picture)
	}
	return q.read(host[pictureArray])
}

func (f filters) buffers(d *plain.Device, host [][]byte, inPlace bool) (images []*plain.Buffer, err error) {
	for _, pixels := range host {
		layout := plain.Image{Order: uint32(hpart.OrderRGBA), Type: uint32(hpart.UnsignedInt8), Width: f.side, Height: f.side, Pixels: pixels}
		image, err := d.NewImage(&layout, inPlace)
		if err != nil {
			return images, err
		}
		images = append(images, image)
	}
	return images, nil
}

func (f filters) knobs() []knob {
	return []knob{{"local", [][3]int{{32, 8, 1}, {}, {16, 16, 1}, {16, 8, 1}, {32, 4, 1}, {64, 4, 1}, {128, 1, 1}, {32, 16, 1}}}}
}

// byHand sets every argument before the loop.
func (f filters) byHand(d *byHand, images []*plain.Buffer, _ [][]byte, s setting) error {
	picture := images[pictureArray]
	first := images[firstScratchArray]
	second := images[secondScratchArray]
	q := d.queues[0]
	q.Set(d.kernels[0], 0, picture, first)
	q.Set(d.kernels[1], 0, first, second)
	q.Set(d.kernels[2], 0, picture, second, first)
	q.Set(d.kernels[3], 0, first, picture)
	grid := square(f.side, s[0])
	q.Upload(picture)
	for range f.passes {
		for _, kernel := range d.kernels {
			q.Run(kernel, grid, nil)
		}
	}
	q.Download(picture)
	return q.Finish()
}
