package programs

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
)

// kmeans finds a palette for random pixels. After each round the host moves the
// palette's colours, so it waits for every launch.
type kmeans struct{ pixels, rounds int }

const colours = 64 // as in the kernel

// The arrays of kmeans.
const (
	pixelArray = iota
	paletteArray
	sumArray
	labelArray
)

func (k kmeans) String() string { return fmt.Sprintf("%d pixels, %d rounds", k.pixels, k.rounds) }

func (k kmeans) arrays() []int { return []int{4 * k.pixels, 16 * colours, 16 * colours, k.pixels} }

func (k kmeans) input() [][]byte {
	input := [][]byte{make([]byte, 4*k.pixels), make([]byte, 16*colours), make([]byte, 16*colours)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(input[pixelArray]) // it never fails
	palette := numbers[int32](input[paletteArray])
	for i := range palette {
		palette[i] = int32(input[pixelArray][i])
	}
	return input
}

// recentre moves each colour to the mean of its pixels, and clears the sums.
func recentre(host [][]byte) {
	palette := numbers[[4]int32](host[paletteArray])
	sums := numbers[[4]uint32](host[sumArray])
	for c, sum := range sums {
		for channel := 0; channel < 3 && sum[3] > 0; channel++ {
			palette[c][channel] = int32(sum[channel] / sum[3])
		}
	}
	clear(sums)
}

// checker repeats the last round of the first result on the host. The arithmetic is
// exact, so every later result must be the same, whoever made it.
func (k kmeans) checker([][]byte) func([][]byte) error {
	var first [][]byte
	return func(host [][]byte) error {
		if first != nil {
			if !slices.EqualFunc(host[paletteArray:], first, bytes.Equal) {
				return fmt.Errorf("%w: the palette, sums or labels differ from those of the first run", timing.ErrWrong)
			}
			return nil
		}
		if err := checkRound(host); err != nil {
			return err
		}
		for _, array := range host[paletteArray:] {
			first = append(first, slices.Clone(array))
		}
		return nil
	}
}

func checkRound(host [][]byte) error {
	pixels := numbers[[4]uint8](host[pixelArray])
	palette := numbers[[4]int32](host[paletteArray])
	labels := host[labelArray]
	err := inParallel(len(pixels), func(from, to int) error {
		for i := from; i < to; i++ {
			if want := nearest(pixels[i], palette); int(labels[i]) != want {
				return fmt.Errorf("%w: pixel %d has the label %d, not %d", timing.ErrWrong, i, labels[i], want)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var sums [colours][4]uint32
	for i, p := range pixels {
		sum := &sums[labels[i]]
		*sum = [4]uint32{sum[0] + uint32(p[0]), sum[1] + uint32(p[1]), sum[2] + uint32(p[2]), sum[3] + 1}
	}
	if !slices.Equal(sums[:], numbers[[4]uint32](host[sumArray])) {
		return fmt.Errorf("%w: the sums are not those of the labelled pixels", timing.ErrWrong)
	}
	return nil
}

func nearest(pixel [4]uint8, palette [][4]int32) (label int) {
	least := int32(math.MaxInt32)
	for c := range palette {
		r := int32(pixel[0]) - palette[c][0]
		g := int32(pixel[1]) - palette[c][1]
		b := int32(pixel[2]) - palette[c][2]
		if distance := r*r + g*g + b*b; distance < least {
			least, label = distance, c
		}
	}
	return label
}

func (k kmeans) sample() (problem, float64) { return kmeans{k.pixels, 1}, float64(k.rounds) }

func (k kmeans) onHpart(ctx *hpart.Context, p *hpart.Program, host [][]byte, s setting) error {
	kernel := p.Kernel("kmeans")
	queue := ctx.Async()
	all := s.apply(0, hpart.Range1D(k.pixels))
	pixels := host[pixelArray]
	palette := host[paletteArray]
	sums := host[sumArray]
	labels := host[labelArray]
	for range k.rounds {
		if err := ctx.Acquire(hpart.Writes(palette), hpart.Writes(sums)); err != nil {
			return err
		}
		recentre(host)
		if err := queue.Run(kernel, all, hpart.Buffer(pixels), hpart.Buffer(palette), hpart.Buffer(labels), hpart.Buffer(sums)); err != nil {
			return err
		}
	}
	return ctx.Acquire(hpart.Reads(sums), hpart.Reads(labels))
}

func (k kmeans) buffers(d *plain.Device, host [][]byte, inPlace bool) ([]*plain.Buffer, error) {
	return newBuffers(d, host, inPlace)
}

func (k kmeans) knobs() []knob { return []knob{{"local", lineSizes}} }

// byHand waits once in each round.
func (k kmeans) byHand(d *byHand, buffers []*plain.Buffer, host [][]byte, s setting) error {
	q := d.queues[0]
	all := line(k.pixels, s[0])
	q.Set(d.kernels[0], 0, buffers[pixelArray], buffers[paletteArray], buffers[labelArray], buffers[sumArray])
	q.Upload(buffers[pixelArray])
	for round := range k.rounds {
		recentre(host)
		q.Upload(buffers[paletteArray])
		q.Upload(buffers[sumArray])
		q.Run(d.kernels[0], all, nil)
		q.Download(buffers[sumArray])
		if round == k.rounds-1 {
			q.Download(buffers[labelArray])
		}
		if err := q.Finish(); err != nil {
			return err
		}
	}
	return nil
}
