package hpart

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/devicetest"
	"github.com/hpart/hpart/runtime/internal/dispatch"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// Each kernel adds to c, so a work-item that runs twice or never shows.
const tileSource = `
#define HEAD(name) kernel void name(int w, int h, global const int *a, global const int *b, global int *c)
#define XY int x = get_global_id(0), y = get_global_id(1), i = y * w + x
HEAD(product) { XY; int s = 0; for (int k = 0; k < h; k++) s += a[y * h + k] * b[k * w + x]; c[i] += s; }
HEAD(stencil) { XY; if (x > 0 && y > 0 && x < w - 1 && y < h - 1) c[i] += a[i - 1] + a[i + 1] + b[i - w] + b[i + w]; }
HEAD(transpose) { XY; c[x * h + y] += a[i] + get_group_id(0) + 1000 * get_group_id(1); }
HEAD(row_sums) { XY; atomic_add(&c[y], a[i] + b[x]); }
HEAD(scatter) { XY; c[(i * 7 + (a[0] & 3)) % (w * h)] += b[i]; }`

const tileWidth, tileHeight = 320, 256

func openFour(t *testing.T, opts Options) *Context {
	first, second, _ := strings.Cut(testDevices(t), ",")
	second = strconv.Itoa(numberOf(second)) // only a number opens a device again
	opts.Devices, opts.Discrete = strings.Join([]string{first, second, second, second}, ","), true
	opts.Split = []float64{20, 40, 10, 30}
	return shrinkPieces(open(t, opts))
}

var tileRange = Range2D(tileWidth, tileHeight).WithLocal(8, 4)

func tileArgs(result []int32) []Arg {
	n := len(result)
	return []Arg{Value(int32(tileWidth)), Value(int32(tileHeight)), Buffer(randomInts(1, n)), Buffer(randomInts(2, n)), Buffer(result)}
}

// runTiled returns a kernel's result, and the bytes that went to the devices.
func runTiled(c *Context, k *Kernel) (result []int32, bytesIn int64) {
	const n = tileWidth * tileHeight
	var report Report
	result = randomInts(3, n)
	mustDo(c.With(Overrides{Report: &report}).Run(k, tileRange, tileArgs(result)...))
	for _, d := range report.Devices {
		bytesIn += d.BytesIn
	}
	return result, bytesIn
}

// A planSpy is told of a call, and keeps its plan.
type planSpy struct{ plan *plan.Plan }

func (s *planSpy) Report(c *dispatch.Call) { s.plan = c.Decision.Plan }

func hasTiles(c *Context, k *Kernel) bool {
	var spy planSpy
	c.Forget()
	inject(c, 1, nil)
	call := must(c.bind(k, tileRange, tileArgs(make([]int32, tileWidth*tileHeight))))
	call.Reporter = &spy
	mustDo(call.Run())
	return slices.ContainsFunc(spy.plan.Pieces, func(p plan.Piece) bool { return p.Slice.Lo[0] > 0 && p.Slice.Lo[1] > 0 })
}

func TestTilesGiveTheResultOfOneDevice(t *testing.T) {
	program, reference := compile(t, tileSource).program, open(t, Options{Reference: true})
	forced, inPlace := openFour(t, Options{Cut: "tiles"}), openFour(t, Options{Cut: "tiles", InPlace: "first"})
	for _, name := range []string{"product", "stencil", "transpose", "row_sums", "scatter"} {
		want, _ := runTiled(reference, program.Kernel(name))
		for _, c := range []*Context{forced, inPlace} {
			for _, fault := range []bool{false, true} {
				t.Run(fmt.Sprint(name, "/", c.options.InPlace, "/", fault), func(t *testing.T) {
					c.Forget()
					inject(c, 1, nil)
					if fault {
						plant(c, 1, devicetest.Upload, 1)
					}
					got, _ := runTiled(c, program.Kernel(name))
					same(t, got, want)
					if name != "scatter" && !hasTiles(c, program.Kernel(name)) {
						t.Error("the plan has no tiles")
					}
				})
			}
		}
	}
}

func TestAProductMovesLessInTiles(t *testing.T) {
	k := compile(t, tileSource)
	want, slabs := runTiled(openFour(t, Options{Cut: "slabs"}), k)
	got, tiles := runTiled(openFour(t, Options{}), k)
	if !slices.Equal(got, want) || tiles > slabs*9/10 {
		t.Errorf("%d bytes went up by default, and %d in slabs", tiles, slabs)
	}
	_, err := Open(Options{Cut: "cubes"})
	wantError(t, err, `unknown cut "cubes"`)
}

// stepManaged runs a kernel three times on managed memory, each time on the last
// one's result. It returns the final result, and the bytes that went to the devices.
func stepManaged(c *Context, k *Kernel) (result []int32, bytesIn int64) {
	const n = tileWidth * tileHeight
	var grids [2][]int32
	for i := range grids {
		grids[i] = must(AllocManaged[int32](c, n))
		mustDo(c.Acquire(Overwrites(grids[i])))
		copy(grids[i], randomInts(uint64(i), n))
	}
	for range 3 {
		mustDo(c.Run(k, Range2D(tileWidth, tileHeight).WithLocal(8, 4),
			Value(int32(tileWidth)), Value(int32(tileHeight)), Buffer(grids[0]), Buffer(grids[0]), Buffer(grids[1])))
		grids[0], grids[1] = grids[1], grids[0]
	}
	mustDo(c.Acquire(Reads(grids[0])))
	for _, traffic := range c.Traffic() {
		bytesIn += traffic.BytesIn
	}
	return slices.Clone(grids[0]), bytesIn
}

func TestTilesOfManagedMemory(t *testing.T) {
	program := compile(t, tileSource).program
	for _, name := range []string{"product", "stencil", "transpose", "row_sums"} {
		k := program.Kernel(name)
		want, _ := stepManaged(open(t, Options{Reference: true}), k)
		_, slabs := stepManaged(openFour(t, Options{Cut: "slabs"}), k)
		got, tiles := stepManaged(openFour(t, Options{Cut: "tiles"}), k)
		same(t, got, want)
		if name == "product" && tiles >= slabs {
			t.Errorf("%d bytes went up in tiles, and %d in slabs", tiles, slabs)
		}
	}
}
