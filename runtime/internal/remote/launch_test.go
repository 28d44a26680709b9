//go:build linux

package remote_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

func TestRectanglesAndImagesCrossTheNetwork(t *testing.T) {
	if !beside(t, "-n 2") {
		return
	}
	const n = 512
	ctx := open(t, hpart.Options{Devices: "0,remote", Split: []float64{20, 45, 35}})
	pinned, err := hpart.Alloc[int32](ctx, n*n)
	must(t, err)
	managed, err := hpart.AllocManaged[int32](ctx, n*n)
	must(t, err)
	in := counting(n * n)
	for name, out := range map[string][]int32{"ordinary": make([]int32, n*n), "pinned": pinned, "managed": managed} {
		must(t, ctx.Run(kernel(t, "transpose"), hpart.Range2D(n, n), hpart.Buffer(in), hpart.Buffer(out), hpart.Value(int32(n))))
		must(t, ctx.Acquire(hpart.Reads(out)))
		for i, got := range out {
			if want := in[i%n*n+i/n]; got != want {
				t.Fatalf("in %s memory, element %d is %d, want %d", name, i, got, want)
			}
		}
	}

	var report hpart.Report
	layout, out := hpart.ImageLayout{Width: n / 4, Height: n, Order: hpart.OrderRGBA, Type: hpart.SignedInt32}, make([]int32, n*n)
	must(t, ctx.With(hpart.Overrides{Report: &report}).Run(kernel(t, "mirror"), hpart.Range2D(n/4, n),
		hpart.Image(layout, in), hpart.Sampler(false, hpart.AddressNone, hpart.FilterNearest), hpart.Image(layout, out)))
	if report.Devices[1].Share == 0 || len(report.Warnings) > 0 {
		t.Errorf("the images did not reach a node: %v %q", &report, report.Warnings)
	}
	for i, got := range out {
		if want := in[i/n*n+(n/4-1-i%n/4)*4+i%4]; got != want {
			t.Fatalf("channel %d is %d, want %d", i, got, want)
		}
	}
}

func TestCopiesFillsAndManagedImagesWorkOnNodes(t *testing.T) {
	if !beside(t, "-n 2") {
		return
	}
	const n, value = 64, 0x04030201
	ctx := open(t, hpart.Options{Devices: "remote", Split: []float64{50, 50}})
	a, err := hpart.AllocManaged[int32](ctx, n*n)
	must(t, err)
	b, err := hpart.AllocManaged[int32](ctx, n*n)
	must(t, err)
	layout := hpart.ImageLayout{Width: n / 4, Height: n, Order: hpart.OrderRGBA, Type: hpart.SignedInt32}
	mirror := func(in, out []int32) {
		must(t, ctx.Run(kernel(t, "mirror"), hpart.Range2D(n/4, n),
			hpart.Image(layout, in), hpart.Sampler(false, hpart.AddressNone, hpart.FilterNearest), hpart.Image(layout, out)))
	}
	want, got := counting(n*n), make([]int32, n*n)
	must(t, ctx.Copy(hpart.RectOf(a), hpart.RectOf(want)).Wait())
	mirror(a, b)
	mirror(b, a)
	ctx.Copy(hpart.RectOfRows(a, 8, n), hpart.RectOfRows(a[16:], 8, n))
	ctx.Fill(hpart.RectOfRows(a[32:], 8, n), []byte{1, 2, 3, 4})
	mirror(a, b)
	mirror(b, a)
	must(t, ctx.Copy(hpart.RectOf(got), hpart.RectOf(a)).Wait())
	for row := range slices.Chunk(want, n) {
		copy(row[:8], row[16:])
		copy(row[32:], slices.Repeat([]int32{value}, 8))
	}
	if !slices.Equal(got, want) {
		t.Error("the result is wrong")
	}
	must(t, ctx.Wait())
	for d, moved := range ctx.Traffic() {
		if half := int64(4 * n * n / 2); moved.Kernels != 4 || moved.BytesIn != half || moved.BytesOut != half {
			t.Errorf("node %d has %+v", d, moved)
		}
	}
}

func TestOnlyHalosCrossTheNetwork(t *testing.T) {
	for name, peers := range map[string]string{"through_the_host": "0", "between_peers": "1"} {
		t.Run(name, func(t *testing.T) {
			if !beside(t, withPeers("-n 2", peers), "HPART_PEERS="+peers) {
				return
			}
			const width, height, steps, halo = 1 << 15, 32, 10, 4 << 15
			ctx, add := open(t, hpart.Options{Devices: "remote", Split: []float64{50, 50}}), kernel(t, "add_rows")
			var grids, want [2][]int32
			for i := range grids {
				var err error
				grids[i], err = hpart.AllocManaged[int32](ctx, width*(height+2))
				must(t, err)
				want[i] = counting(len(grids[i]))
				copy(grids[i], want[i])
			}
			// So few columns of groups leave no choice but to cut between rows.
			r := hpart.Range{Global: [3]int{width, height}, Local: [3]int{64, 1}}
			t.Setenv("HPART_CUT", "slabs")
			var host, node int
			for step := range 2 + steps {
				if step == 2 {
					host, node = sent(0), sent(1)
				}
				next, now := step%2, 1-step%2
				must(t, ctx.Run(add, r, hpart.Buffer(grids[next]), hpart.Buffer(grids[now]), hpart.Value(int32(width))))
				for i := width; i < width*(height+1); i++ {
					want[next][i] = want[now][i-width] + want[now][i+width]
				}
			}
			// Commands and packets' headers add a little.
			host, node = (sent(0)-host)/steps, (sent(1)-node)/steps
			if node < halo || node > halo*5/4 {
				t.Errorf("a node sends %d bytes a step, and its halo has %d", node, halo)
			}
			if direct := host < halo/4; direct != (peers == "1") {
				t.Errorf("the host sends %d bytes a step, and a halo has %d", host, halo)
			}
			must(t, ctx.Acquire(hpart.Reads(grids[1])))
			if !slices.Equal(grids[1], want[1]) {
				t.Error("the result is wrong")
			}
		})
	}
}

// likeCores has the local CPU run the code that the nodes run.
const likeCores = "HPART_CPU=opencl"

func TestNodesAreUsedOnlyWhereTheyPay(t *testing.T) {
	if !beside(t, "-n 2", likeCores) {
		return
	}
	var report hpart.Report
	ctx := open(t, hpart.Options{Devices: "0,remote", Threads: 1, Scheduler: hpart.Static}).With(hpart.Overrides{Report: &report})
	const n = 1 << 22
	must(t, ctx.Run(kernel(t, "triple"), hpart.Range1D(n), hpart.Buffer(counting(n))))
	if report.Devices[0].Share < 95 {
		t.Errorf("a copy's worth of work went over the network: %v", &report)
	}
	must(t, ctx.Run(kernel(t, "spin"), hpart.Range1D(4096), hpart.Buffer(make([]uint32, 4096)), hpart.Value(int32(50_000))))
	if report.Devices[1].Share < 20 || report.Devices[2].Share < 20 {
		t.Errorf("pure arithmetic was not shared: %v", &report)
	}
}

func TestKernelThatPrintsStaysHere(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	var report hpart.Report
	ctx := open(t, hpart.Options{Devices: "0,remote", Split: []float64{0, 100}}).With(hpart.Overrides{Report: &report})
	must(t, ctx.Run(kernel(t, "greet"), hpart.Range1D(1)))
	if report.Devices[0].Share != 100 {
		t.Error(&report)
	}
}

func TestLinksAreMeasured(t *testing.T) {
	if !beside(t, "-n 2 -r 16mbit,32mbit -h 36mbit", likeCores) {
		return
	}
	cluster, err := open(t, hpart.Options{}).MeasureLinks(6 * time.Second)
	must(t, err)
	// A busy machine only slows a link, so the lower bounds are loose.
	check := func(what string, limit float64, rates ...float64) {
		for _, rate := range rates {
			if rate < limit/2.5 || rate > limit*1.25 {
				t.Errorf("%s: %.3g bytes a second on a link of %.3g", what, rate, limit)
			}
		}
	}
	for node, limit := range map[string]float64{first: 2e6, second: 4e6} {
		up, down, _, err := cluster.Link(node).Rates()
		must(t, err)
		check(node, limit, up, down)
	}
	check("both", 4.5e6, cluster.Up, cluster.Down)

	// The planner takes work from the nodes once it knows their links.
	data, err := (&model.Profile{Cluster: cluster}).Encode()
	must(t, err)
	path := filepath.Join(t.TempDir(), "profile.json")
	must(t, os.WriteFile(path, data, 0o600))
	var shares [2]float64
	for i, profile := range []string{"off", path} {
		t.Setenv("HPART_PROFILE", profile)
		var report hpart.Report
		ctx := open(t, hpart.Options{Devices: "0,remote", Threads: 1, Scheduler: hpart.Static}).With(hpart.Overrides{Report: &report})
		must(t, ctx.Run(kernel(t, "spin"), hpart.Range1D(1<<18), hpart.Buffer(make([]uint32, 1<<18)), hpart.Value(int32(1000))))
		shares[i] = 100 - report.Devices[0].Share
	}
	if shares[1] >= 0.8*shares[0] {
		t.Errorf("the nodes get %.0f%% of the work before their slow links are known, and %.0f%% after", shares[0], shares[1])
	}
}

func TestPeersExchangesAreMeasured(t *testing.T) {
	if !beside(t, "-n 3 -o 3", "HPART_PEERS=1") {
		return
	}
	cluster, err := open(t, hpart.Options{}).MeasureLinks(time.Second / 2)
	must(t, err)
	// No exchange beats the quickest round trip by much.
	if !(cluster.Exchange > cluster.Links[0].Up[0].Seconds/20) {
		t.Errorf("a packed halo takes %g s, and a transfer %+v", cluster.Exchange, cluster.Links[0].Up[0])
	}
	must(t, cluster.Check())
}

// Unless answers wait for the sending thread, this crashes within a second or two. Unless
// queues are kept, it sometimes crashes a daemon.
func TestManyShortCalls(t *testing.T) {
	for _, peers := range []string{"0", "1"} {
		t.Run("peers="+peers, func(t *testing.T) {
			if beside(t, withPeers("-n 2 -t", peers), "HPART_PEERS="+peers) {
				churnAll(t)
			}
		})
	}
}

func churnAll(t *testing.T) {
	open(t, hpart.Options{})
	devices, err := opencl.Devices()
	must(t, err)
	var group sync.WaitGroup
	for _, d := range devices {
		if d.Node() != "" {
			group.Go(func() {
				if err := churn(d); err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
}

func churn(d *opencl.DeviceInfo) error {
	context, err := d.NewContext()
	if err != nil {
		return err
	}
	program, err := context.NewProgram("kernel void k(global int *a) { a[0] = 1; }")
	if err == nil {
		_, err = program.Build(d, "")
	}
	chain, host := opencl.NewChain(), make([]byte, 1<<17)[:64]
	for i := 0; i < 500 && err == nil; i++ {
		kernel, kernelErr := program.NewKernel("k")
		queue, queueErr := context.NewQueue(d)
		mem, memErr := context.NewBuffer(64)
		if err = errors.Join(kernelErr, queueErr, memErr); err == nil {
			chain.Queue = queue
			err = errors.Join(chain.Copy(opencl.ToDevice, mem, 0, host), chain.Copy(opencl.ToHost, mem, 0, host), chain.Finish(queue))
		}
		mem.Release()
		queue.Release()
		kernel.Release()
	}
	return err
}
