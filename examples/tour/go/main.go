// Tour runs the kernels of tour.cl over a range of sizes and on both kinds of
// memory, with the model choosing the split. It checks each result against a run
// of the whole range on one device.
package main

//go:generate go run github.com/hpart/hpart/cmd/hpart compile ../tour.cl --lang go

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	hpart "github.com/hpart/hpart/runtime"
)

const (
	warmUp   = 2
	rounds   = 5
	smallest = 10
)

type launcher func(ctx *hpart.Context, r hpart.Range, a, b, out []float32) error

var kernels = []struct {
	name    string
	launch  launcher
	smaller int // its largest size is 2^smaller times less than the others'
}{{"minmod", TourMinmod, 0}, {"kepler", TourKepler, 0}, {"pendulum", TourPendulum, 8}}

func main() {
	largest := flag.Int("largest", 26, "the base-2 logarithm of the largest size")
	source := flag.String("plain", "", "the path of tour.cl, to time it on plain OpenCL too")
	flag.Parse()
	log.SetFlags(0)
	if *largest < smallest || *largest > 30 {
		log.Fatalf("-largest is from %d to 30", smallest)
	}
	if err := tour(*largest, *source); err != nil {
		log.Fatal(err)
	}
}

func tour(largest int, source string) (err error) {
	ctx, err := hpart.Open(hpart.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	single, err := hpart.Open(hpart.Options{Reference: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, single.Close()) }()
	for _, d := range ctx.Devices() {
		fmt.Printf("%s: %s\n", d.Type, d.Name)
	}

	// Each kind of memory holds the two inputs, then the output.
	most := 1 << largest
	ordinary := make([]float32, 3*most)
	want := make([]float32, most)
	for i := range ordinary {
		ordinary[i] = rand.Float32()
	}
	pinned, err := hpart.Alloc[float32](ctx, 3*most)
	if err != nil {
		return err
	}
	copy(pinned, ordinary)

	var baselines []baseline
	if source != "" {
		baselines, err = openBaselines(ctx, source, most)
		if err != nil {
			return err
		}
	}

	fmt.Printf("%-9s %-9s %-5s %10s  %s\n", "kernel", "memory", "size", "hpart ms", "split")
	for _, k := range kernels {
		for kind, memory := range [][]float32{ordinary, pinned} {
			for log2 := smallest; log2 <= max(smallest, largest-k.smaller); log2 += 4 {
				n := 1 << log2
				a := memory[:n]
				b := memory[most:][:n]
				out := memory[2*most:][:n]
				if err := k.launch(single, hpart.Range1D(n), a, b, want[:n]); err != nil {
					return err
				}
				took, split, err := measure(ctx, k.launch, a, b, out)
				if err != nil {
					return err
				}
				if err := compare(out, want[:n]); err != nil {
					return err
				}
				if baselines != nil {
					plainTook, err := bestPlain(baselines, k.name, kind == 1, a, b, out)
					if err != nil {
						return err
					}
					split += fmt.Sprintf(", %.2f times as fast as plain OpenCL", plainTook.Seconds()/took.Seconds())
				}
				fmt.Printf("%-9s %-9s 2^%-3d %10.3f  %s\n", k.name, []string{"ordinary", "pinned"}[kind], log2, 1e3*took.Seconds(), split)
			}
		}
	}
	fmt.Println("Every result matches one device's.")
	return nil
}

// measure returns the median time of a launch, and the last split.
func measure(ctx *hpart.Context, launch launcher, a, b, out []float32) (time.Duration, string, error) {
	var report hpart.Report
	reporting := ctx.With(hpart.Overrides{Report: &report})
	spoil := func() {
		for i := range out {
			out[i] = float32(math.NaN())
		}
	}
	took, err := medianTime(spoil, func() error { return launch(reporting, hpart.Range1D(len(out)), a, b, out) })
	if err != nil {
		return 0, "", err
	}
	var split []string
	for i, d := range ctx.Devices() {
		if share := report.Devices[i].Share; share > 0 {
			split = append(split, fmt.Sprintf("%s %.0f%%", d.Type, share))
		}
	}
	return took, strings.Join(split, " "), nil
}

// medianTime times warm calls, and not what prepares each.
func medianTime(prepare func(), call func() error) (time.Duration, error) {
	var times []time.Duration
	for range warmUp + rounds {
		prepare()
		start := time.Now()
		if err := call(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	return slices.Sorted(slices.Values(times[warmUp:]))[rounds/2], nil
}

func compare(got, want []float32) error {
	for i := range want {
		if x, y := float64(got[i]), float64(want[i]); !(math.Abs(x-y) <= 1e-4*(1+math.Abs(y))) {
			return fmt.Errorf("element %d is %g, but %g on one device", i, x, y)
		}
	}
	return nil
}
