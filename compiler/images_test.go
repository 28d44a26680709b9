package compiler_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hpart/hpart/compiler/region"
)

// A coordinate is a float expression in OpenCL C, with its value in the work-item's row y.
type coordinate struct {
	text string
	at   func(y int, scale float32) float32
}

func randomCoordinate(dice *rand.Rand, depth int) coordinate {
	if depth == 0 {
		c := float32(dice.IntN(64)-16) / 8
		return []coordinate{
			{"(float)y", func(y int, _ float32) float32 { return float32(y) }},
			{"(y + 0.5f)", func(y int, _ float32) float32 { return float32(y) + 0.5 }},
			{"scale", func(_ int, scale float32) float32 { return scale }},
			{fmt.Sprintf("(%ff)", c), func(int, float32) float32 { return c }},
		}[dice.IntN(4)]
	}
	forms := []struct {
		format string
		apply  func(a, b float64) float64
	}{
		{"(%s + %s)", func(a, b float64) float64 { return a + b }},
		{"(%s - %s)", func(a, b float64) float64 { return a - b }},
		{"(%s * -%s)", func(a, b float64) float64 { return a * -b }},
		{"(%s / %s)", func(a, b float64) float64 { return a / b }},
		{"mad(%s, 0.5f, %s)", func(a, b float64) float64 { return a/2 + b }},
		{"clamp(%s, -64.0f, fmax(%s, 0.0f))", func(a, b float64) float64 { return min(max(a, -64), max(b, 0)) }},
		{"(floor(%s) + ceil(%s))", func(a, b float64) float64 { return math.Floor(a) + math.Ceil(b) }},
		{"((int)%s + %s)", func(a, b float64) float64 { return float64(int32(a)) + b }},
	}
	form := forms[dice.IntN(len(forms))]
	a, b := randomCoordinate(dice, depth-1), randomCoordinate(dice, dice.IntN(depth))
	return coordinate{fmt.Sprintf(form.format, a.text, b.text), func(y int, scale float32) float32 {
		return float32(form.apply(float64(a.at(y, scale)), float64(b.at(y, scale))))
	}}
}

const addressNone, addressEdge, addressBorder, addressRepeat, addressMirror = 0x1130, 0x1131, 0x1132, 0x1133, 0x1134

// rowsRead follows the formulas of the OpenCL specification's section on addressing and filtering.
func rowsRead(t float64, height int, normalized bool, addressing uint32, linear bool) (rows []int) {
	switch addressing {
	case addressRepeat:
		t -= math.Floor(t)
	case addressMirror:
		t = math.Abs(t - 2*math.RoundToEven(t/2))
	}
	if normalized {
		t *= float64(height)
	}
	reached := []float64{math.Floor(t)}
	if linear {
		reached = []float64{math.Floor(t - 0.5), math.Floor(t-0.5) + 1}
	}
	for _, j := range reached {
		switch addressing {
		case addressRepeat:
			j = math.Mod(j+float64(height), float64(height))
		case addressEdge, addressMirror:
			j = min(max(j, 0), float64(height-1))
		}
		if 0 <= j && j < float64(height) {
			rows = append(rows, int(j))
		}
	}
	return rows
}

func TestRandomReadsOfImagesFallInsideTheirRegions(t *testing.T) {
	const width, height, kernels, launches = 4, 50, 150, 40
	dice := rand.New(rand.NewPCG(1, 2))
	narrowed := 0
	for range kernels {
		c := randomCoordinate(dice, dice.IntN(4))
		k := compile(t, `kernel void k(read_only image2d_t in, sampler_t s, float scale, float unit, global float4 *out)
			{ int y = get_global_id(0); out[y] = read_imagef(in, s, (float2)(0, `+c.text+` * unit)); }`).Kernels[0]
		for range launches {
			addressing := uint32(addressNone + dice.IntN(5))
			normalized := addressing >= addressRepeat || dice.IntN(2) == 0
			filter := uint32(dice.IntN(2))
			scale, unit := 4*dice.Float32()-1, float32(1)
			if normalized {
				unit = 1.0 / height
			}
			launch := parseLaunch(t, k, fmt.Sprintf("64 in[%dx%d] scale=%v unit=%v", width, height, scale, unit))
			launch.Args[1].Data = region.Sampler(normalized, addressing, 0x1140+filter)
			slice := launch.Whole()
			slice.Lo[0] = dice.Int64N(56)
			slice.Hi[0] = slice.Lo[0] + 1 + dice.Int64N(8)
			read := region.New(k, launch).Footprints(slice)[0].Read
			if read.Bytes() < launch.Args[0].Size/2 {
				narrowed++
			}
			for y := slice.Lo[0]; y < slice.Hi[0]; y++ {
				for _, row := range rowsRead(float64(c.at(int(y), scale)*unit), height, normalized, addressing, filter == 1) {
					pixels := region.Set{{Start: int64(row) * width * pixelSize, End: int64(row+1) * width * pixelSize}}
					if len(pixels.Subtract(read)) > 0 {
						t.Fatalf("%s with y=%d, scale=%v and sampler %x reads row %d, outside %v", c.text, y, scale, launch.Args[1].Data, row, read)
					}
				}
			}
		}
	}
	if narrowed < kernels*launches*3/4 {
		t.Errorf("only %d of %d regions are less than half of the image", narrowed, kernels*launches)
	}
}

func TestRowsWidenPixelsToWholeRows(t *testing.T) {
	image := region.Arg{Size: 400, Image: [4]int64{10, 10, 1, 4}}
	got := image.Rows(region.Set{{Start: 44, End: 48}, {Start: 60, End: 84}, {Start: 200, End: 240}})
	if want := (region.Set{{Start: 40, End: 120}, {Start: 200, End: 240}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
