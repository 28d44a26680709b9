// A program of the first release. With an argument, devices have memory of their own.
package main

import (
	"fmt"
	"os"
	"strings"

	hpart "github.com/hpart/hpart/runtime"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func show(values ...any) {
	fmt.Print(strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprintln(values...)))
}

func main() {
	ctx, err := hpart.Open(hpart.Options{Discrete: len(os.Args) > 1})
	check(err)

	by, add := FrozenItem{At: [4]float32{2: 2}, Range: [3]int16{2: 3}}, [4]float32{3: 4}
	x, y := []float32{1, 2, 3, 4}, []float32{10, 10, 10, 10}
	check(FrozenScale(ctx, hpart.Range1D(4), by, add, x, y))
	show("scale", y)

	out := make([]int32, 8)
	check(FrozenSmooth(ctx, hpart.Range2D(2, 4).WithLocal(2, 2), []int32{1, 2, 3, 4, 5, 6, 7, 8}, out, 2))
	show("smooth", out)

	bins := make([]uint32, 2)
	check(FrozenScatter(ctx, hpart.Range1D(8), []int32{3, 0, 6, 1, 7, 2, 5, 4}, out, bins, 4, []int32{100}))
	show("scatter", out, bins)

	layout := hpart.ImageLayout{Order: hpart.OrderR, Type: hpart.Float, Width: 2, Height: 2}
	edge := FrozenSampler{Addressing: hpart.AddressClampToEdge, Filter: hpart.FilterNearest}
	check(FrozenShift(ctx, hpart.Range2D(2, 2), x, layout, edge, y, layout))
	show("shift", y)

	kept, err := hpart.AllocManaged[float32](ctx, 4)
	check(err)
	for range 2 {
		check(FrozenScale(ctx.Async(), hpart.Range1D(4), by, add, x, kept))
	}
	check(ctx.Acquire(hpart.Reads(kept)))
	show("managed", kept)
	check(ctx.Close())
}
