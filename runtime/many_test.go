package hpart

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
)

// BenchmarkPlan1024 times a call from checking its arguments to having its plan. One
// device is opened 1,024 times, and the model is told that those are unequal nodes.
func BenchmarkPlan1024(b *testing.B) {
	const devices, side = 1024, 4096
	first, _, _ := strings.Cut(testDevices(b), ",")
	c := open(b, Options{Devices: strings.Repeat(first+",", devices-1) + first, Discrete: true})
	e := c.engine
	for d := range devices {
		e.described[d].Node = fmt.Sprint("n", d)
		described := &e.profile.devices[d]
		described.Node, described.Type = e.described[d].Node, model.GPU
		described.Rates = model.Rates{Flops: 1e6 * float64(4+d%5), Pinned: 1e10, Ordinary: 1e10, Latency: 1e-5, Transfer: 1e-5}
		described.Speeds = &model.Speeds{
			ItemOperations: 2048, Arithmetic: cost.Table{{}, {Size: 1 << 10, Seconds: 1e-4}, {Size: 1 << 14, Seconds: 1e-3}, {Size: 1 << 20, Seconds: 0.1}},
			Memory: cost.Table{{}, {Size: 1 << 16, Seconds: 1e-5}, {Size: 1 << 22, Seconds: 1e-3}, {Size: 1 << 28, Seconds: 0.1}},
		}
	}
	mustDo(e.openNetwork(nil))
	program := compile(b, choiceSource).program
	x, y := must(AllocManaged[float32](c, side*side)), must(AllocManaged[float32](c, side*side))
	for _, name := range []string{"stencil", "square"} {
		prepare := func(x, y []float32) *call {
			args := []Arg{Value(int32(side)), Value(float32(2)), Buffer(x), Buffer(y)}
			return must(c.prepare(program.Kernel(name), Range2D(side, side), args))
		}
		b.Run(name+"/ordinary", func(b *testing.B) {
			x, y := make([]float32, side*side), make([]float32, side*side)
			for b.Loop() {
				ch := &chooser{call: prepare(x, y), choice: new(choice)}
				for d, unfit := range ch.fitBackends(false) {
					if unfit == "" {
						ch.usable = append(ch.usable, d)
					}
				}
				ch.chooseLocal(commonGroup)
				mustDo(ch.makePlan())
				b.ReportMetric(float64(len(slices.DeleteFunc(ch.planned(ch.usable), func(s float64) bool { return s == 0 }))), "devices")
				ch.release()
			}
		})
		b.Run(name+"/managed", func(b *testing.B) {
			for b.Loop() {
				call := prepare(x, y)
				e.graph.Lock()
				all := must(call.candidates(must(call.findShape(false)), slices.Repeat([]bool{true}, devices)))
				e.graph.Unlock()
				b.ReportMetric(float64(len(all[0].parts)), "devices")
				call.release()
			}
		})
	}
}

func TestDevicesWithTheirOwnMemoryDoNotSlowEachOthersResidentLaunches(t *testing.T) {
	c := open(t, Options{Discrete: true})
	x := must(AllocManaged[int32](c, 1<<20))
	call := must(c.prepare(compile(t, "kernel void k(global int *a) { a[get_global_id(0)]++; }"), Range1D(len(x)), []Arg{Buffer(x)}))
	defer call.release()
	c.engine.graph.Lock()
	defer c.engine.graph.Unlock()
	f := must(call.residentForecast(must(call.findShape(false))))
	if both, each := f.Seconds([]float64{0.5, 0.5}), max(f.Devices[0].Seconds(0.5), f.Devices[1].Seconds(0.5)); both > 1.001*(each+f.Join) {
		t.Errorf("halves take %g s apart, and %g s together", each, both)
	}
}
