package partition

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model/cost"
)

// The bodies of `kernel void k(global float *a, global float *b, global float *c, int n)`.
const (
	product = "float s = 0; for (int k = 0; k < n; k++) s += a[y*n+k] * b[k*n+x]; c[y*n+x] = s;"
	wave    = "int i = y*n+x; if (x > 0 && y > 0 && x < n-1 && y < n-1) c[i] = b[i-1] + b[i+1] + b[i-n] + b[i+n] - a[i];"
	sum     = "c[y*n+x] = a[y*n+x] + b[y*n+x];"
	bodies  = "float s = 0; for (int k = 0; k < n; k++) s += b[k] - b[x]; c[x] = s;"
)

// problem returns a launch on n by n floats, or on n for bodies, with devices d0, d1 and so on.
func problem(t testing.TB, body string, n int64, platform string, shares ...float64) *Problem {
	t.Helper()
	source := "kernel void k(global float *a, global float *b, global float *c, int n) {\n" +
		"int x = get_global_id(0), y = get_global_id(1);\n" + body + "\n}"
	result, err := compiler.CompileSource("k.cl", []byte(source), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	launch := &region.Launch{Dims: 2, Global: [3]int64{n, n, 1}, Local: [3]int64{8, 8, 1}}
	if body == bodies {
		launch.Dims, launch.Global[1], launch.Local[1] = 1, 1, 1
	}
	buffer := region.Arg{Size: 4 * n * launch.Global[1]}
	launch.Args = []region.Arg{buffer, buffer, buffer, {Data: binary.LittleEndian.AppendUint32(nil, uint32(n))}}
	p := &Problem{Kernel: result.Program.Kernels[0], Launch: launch, Shares: shares}
	for d := range shares {
		p.Devices = append(p.Devices, fmt.Sprint("d", d))
	}
	if platform != "" {
		if p.Platform, err = cost.ParsePlatform("p", []byte("hpart platform 1\n"+platform)); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// star is n devices and the host on one switch.
func star(n int, options string) string {
	return fmt.Sprintf("channel c bandwidth 1GB/s\nswitch s\ndevice d[0..%d] speed 1Gop/s %s\nlink host s c\nlink s d[0..%[1]d] c\n", n-1, options)
}

func communicate(t testing.TB, p *Problem, boxes []region.Slice) (seconds float64, bytes map[string]float64) {
	t.Helper()
	r, err := p.Platform.Evaluate(p.Communication(boxes))
	if err != nil {
		t.Fatal(err)
	}
	bytes = make(map[string]float64)
	for _, link := range r.Links {
		bytes[link.Name] = link.Bytes
	}
	return r.Seconds, bytes
}

func tiled(boxes []region.Slice) bool {
	return slices.ContainsFunc(boxes, func(b region.Slice) bool { return b.Lo[0] > 0 }) &&
		slices.ContainsFunc(boxes, func(b region.Slice) bool { return b.Lo[1] > 0 })
}

func TestBalanceCountsCaches(t *testing.T) {
	// Of 12 MiB, the first device's first 4 cost nothing, and then both are as fast.
	const platform = "device d0 in host speed 1Pop/s memory 0B=0s 4MiB=0s 12MiB=8s\ndevice d1 in host speed 1Pop/s memory 1MiB/s"
	if shares, err := problem(t, sum, 1024, platform, 1, 1).Balance(); err != nil || math.Abs(shares[0]-8.0/12) > 1e-3 {
		t.Errorf("the shares are %v (%v), want two thirds for the first", shares, err)
	}
}

func TestPeersPackEachHalo(t *testing.T) {
	seconds := func(options string) float64 {
		p := problem(t, bodies, 1024, star(4, options), 1, 1, 1, 1)
		p.Resident = true
		seconds, _ := communicate(t, p, p.Slabs())
		return seconds
	}
	if added := seconds("pack 1ms") - seconds(""); math.Abs(added-3e-3) > 1e-9 {
		t.Errorf("three halos add %g s", added)
	}
	if seconds("pack 1ms via host") != seconds("via host") {
		t.Error("halos through the host are packed")
	}
}

func TestBalanceCountsSizeAndLinks(t *testing.T) {
	const platform = "channel c bandwidth 1GB/s\nchannel slow bandwidth 1kB/s\ndevice d0 in host speed 1Gop/s\n" +
		"device d1 speed 0op=0s 10Mop=10ms 1Gop=10s\ndevice d2 speed 1Top/s\nlink host d1 c\nlink host d2 slow"
	for n, want := range map[int64][2]float64{128: {0.45, 0.5}, 1024: {0.08, 0.1}} {
		shares, err := problem(t, product, n, platform, 1, 1, 1).Balance()
		if err != nil || shares[1] < want[0] || shares[1] > want[1] || shares[2] != 0 {
			t.Errorf("for size %d the shares are %v (%v), want the second in %v and no third", n, shares, err, want)
		}
	}
}

func TestBoxesCoverTheRangeOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	kernels := []*Problem{problem(t, product, 64, star(40, "")), problem(t, wave, 64, star(40, ""))}
	for range 200 {
		p, launch := *kernels[random.IntN(2)], *kernels[0].Launch
		launch.Dims = 1 + random.IntN(3)
		for d := range 3 {
			if launch.Local[d], launch.Global[d] = 1, 1; d < launch.Dims {
				launch.Local[d] = 1 + random.Int64N(4)
				launch.Global[d] = launch.Local[d] * (1 + random.Int64N(16))
			}
		}
		p.Launch, p.Resident = &launch, random.IntN(2) == 0
		for d := range 1 + random.IntN(20) {
			p.Devices, p.Shares = append(p.Devices, fmt.Sprint("d", d)), append(p.Shares, max(0, random.Float64()-0.1))
		}
		for _, boxes := range [][]region.Slice{p.Slabs(), p.Tiles(), p.Cut()} {
			items := int64(0)
			for i, box := range boxes {
				items += box.Items()
				for d := range 3 {
					if box.Lo[d]%launch.Local[d] != 0 || box.Hi[d]%launch.Local[d] != 0 || box.Hi[d] > launch.Global[d] {
						t.Fatalf("%+v: %v is not whole work-groups", launch, box)
					}
				}
				for _, other := range boxes[:i] {
					for d := range 3 {
						other.Lo[d], other.Hi[d] = max(other.Lo[d], box.Lo[d]), min(other.Hi[d], box.Hi[d])
					}
					if other.Items() > 0 {
						t.Fatalf("%+v: boxes overlap in %v", launch, boxes)
					}
				}
				if p.Shares[i] == 0 && slices.Max(p.Shares) > 0 && box.Items() > 0 {
					t.Fatalf("a device without a share has %v", box)
				}
			}
			if items != launch.Whole().Items() {
				t.Fatalf("%+v: %v hold %d work-items", launch, boxes, items)
			}
		}
	}
}

func TestProductIsTiledInProportion(t *testing.T) {
	const n, matrix = 800, 4 * 800 * 800
	p := problem(t, product, n, star(4, ""), 1, 4, 2, 3)
	boxes := p.Cut()
	for d, box := range boxes {
		if got := float64(box.Items()) / (n * n); math.Abs(got-p.Shares[d]/10) > 0.01 {
			t.Errorf("device %d has %.3f of the range", d, got)
		}
	}
	slabTime, slabs := communicate(t, p, p.Slabs())
	tileTime, tiles := communicate(t, p, boxes)
	if slabs["host -> s"] != 5*matrix || tiles["host -> s"] != 4*matrix || tiles["s -> host"] != matrix || tileTime >= slabTime {
		t.Errorf("slabs move %v in %g s, and tiles %v in %g s", slabs, slabTime, tiles, tileTime)
	}
}

func TestTilesOnlyWhereTheyMoveLess(t *testing.T) {
	for _, c := range []struct {
		body, platform  string
		resident, tiles bool
	}{
		{product, "", false, true},
		{sum, "", false, false},
		{sum, star(9, ""), true, false},
		{wave, star(9, ""), false, false},
		{wave, star(9, ""), true, true},
		// A halo of many short rows costs a copy engine more than it saves.
		{wave, "", true, false},
	} {
		p := problem(t, c.body, 720, c.platform, slices.Repeat([]float64{1}, 9)...)
		if c.platform == "" {
			p.RunBytes = 128
		}
		if p.Resident = c.resident; tiled(p.Cut()) != c.tiles {
			t.Errorf("%+v: got %v", c, p.Cut())
		}
	}
}

// Every way to end the columns is tried against the search, which skips most.
func TestColumnsAreTheBest(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	p := problem(t, product, 1024, "")
	for range 50 {
		p.Shares = nil
		for range 3 + random.IntN(8) {
			p.Shares = append(p.Shares, math.Exp(2*random.NormFloat64()))
		}
		a := p.analyse()
		perimeters := func(l *layout) (sum float64) {
			for i := range l.ends {
				sum++
				for _, d := range l.column(i) {
					sum += a.shares[d] * float64(len(l.column(i)))
				}
			}
			return sum
		}
		best := a.columns(0, 1)
		for cuts := range 1 << (len(p.Shares) - 1) {
			other := &layout{order: best.order}
			for i := range p.Shares {
				if cuts>>i&1 == 1 || i == len(p.Shares)-1 {
					other.ends = append(other.ends, i+1)
				}
			}
			if perimeters(other) < perimeters(best)-1e-9 {
				t.Fatalf("shares %v: columns %v beat %v", a.shares, other.ends, best.ends)
			}
		}
	}
}

func TestSteadyStepsSendHalos(t *testing.T) {
	p := problem(t, wave, 64, star(2, ""), 1, 1)
	p.Resident = true
	if got, want := p.Communication(p.Slabs()).String(), "d0 -> d1 248B ||\nd1 -> d0 248B"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if p.Feeds = map[int]int{2: 0}; p.Communication(p.Slabs()).String() != "" {
		t.Errorf("a buffer that is read point by point has halos: %s", p.Communication(p.Slabs()))
	}
	// Through the host, a halo goes on while the next comes down.
	p = problem(t, wave, 96, star(3, "via host"), 1, 1, 1)
	p.Resident = true
	if got, want := p.Communication(p.Slabs()).String(), "(d1 -> host 376B; (host -> d0 376B || (d1 -> host 376B; host -> d2 376B)))"; !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwithout\n%s", got, want)
	}
	// Each part comes home once and goes out to both others.
	p = problem(t, bodies, 3000, star(3, "via host"), 1, 1, 1)
	p.Resident = true
	if _, bytes := communicate(t, p, p.Slabs()); bytes["s -> host"] != 12000 || bytes["host -> s"] != 24000 {
		t.Errorf("the links carry %v", bytes)
	}
}

func TestIncompleteProblems(t *testing.T) {
	for _, shares := range [][]float64{nil, {0, 0}, {1, 1, 1, 1}, {math.Inf(1), 1, math.NaN(), -1, math.Inf(1)}} {
		for _, resident := range []bool{false, true} {
			p := problem(t, wave, 64, star(4, ""), shares...)
			p.Devices, p.Resident = nil, resident
			boxes, items := p.Cut(), int64(0)
			for _, box := range boxes {
				items += box.Items()
			}
			if _, err := p.Platform.Evaluate(p.Expr(boxes)); shares != nil && (err == nil || items != 64*64) {
				t.Errorf("shares %v of unnamed devices have %d work-items, and the error %v", shares, items, err)
			}
			p.Platform, p.Devices = nil, []string{"d0"}
			if _, err := p.Balance(); err == nil {
				t.Error("shares were found without a platform")
			}
		}
	}
}

// racks is nodes of four devices, whose numbers alternate between the nodes.
func racks(nodes int) string {
	text := fmt.Sprintf("channel bus bandwidth 20GB/s\nchannel net overhead 5us bandwidth 1GB/s\nswitch s\nswitch n[0..%d]\n"+
		"device d[0..%d] speed 0op=10us 1Mop=11us 1Gop=1ms 10Gop=20ms\nlink host s net\nlink s n[0..%[1]d] net\n", nodes-1, 4*nodes-1)
	for i := range 4 {
		text += fmt.Sprintf("link n[0..%d] d[%d..%d] bus\n", nodes-1, i*nodes, (i+1)*nodes-1)
	}
	return text
}

func TestPlacementKeepsNeighboursOnOneNode(t *testing.T) {
	for nodes, n := range map[int]int64{4: 512, 64: 2048} {
		p := problem(t, wave, n, racks(nodes), slices.Repeat([]float64{1}, 4*nodes)...)
		p.Resident = true
		a := p.analyse()
		tiles, _ := a.tiles()
		before, _ := communicate(t, p, a.boxes(tiles))
		after, bytes := communicate(t, p, p.Cut())
		// A block of two by two has at most four sides.
		if block := 4 * 4 * float64(n) / math.Sqrt(float64(nodes)); after >= before || bytes["s -> n1"] > block {
			t.Errorf("%d nodes: %g s, and %g s unplaced; a node receives %g bytes", nodes, after, before, bytes["s -> n1"])
		}
	}
}

func TestASlowLinkGetsACompactTile(t *testing.T) {
	const platform = "channel c bandwidth 1GB/s\nchannel slow bandwidth 10MB/s\ndevice d[0..2]\nlink host d0 slow\nlink host d[1..2] c"
	for slow := range 3 {
		p := problem(t, product, 960, platform, 1, 1, 1)
		p.Devices[0], p.Devices[slow] = p.Devices[slow], p.Devices[0]
		// Of three equal tiles, one is a whole column.
		if box := p.Cut()[slow]; box.Hi[0]-box.Lo[0] == 960 || box.Hi[1]-box.Lo[1] == 960 {
			t.Errorf("the device on the slow link has %v", box)
		}
	}
}

// BenchmarkPlan1024 finds shares, tiles and places for 256 simulated nodes of four
// unequal devices. The platform is new each time, so that its routes count.
func BenchmarkPlan1024(b *testing.B) {
	for name, body := range map[string]string{"product": product, "wave": wave, "bodies": bodies} {
		b.Run(name, func(b *testing.B) {
			p := problem(b, body, 16384, racks(256), make([]float64, 1024)...)
			p.Resident = body != product
			random, places := rand.New(rand.NewPCG(3, 3)), slices.Clone(p.Platform.Places())
			for i := range places {
				places[i].Times = slices.Clone(places[i].Times)
				for j, factor := 0, 1+3*random.Float64(); j < len(places[i].Times); j++ {
					places[i].Times[j].Size *= factor
				}
			}
			for b.Loop() {
				var err error
				if p.Platform, err = cost.NewPlatform(places, p.Platform.Links()); err != nil {
					b.Fatal(err)
				}
				if p.Shares, err = p.Balance(); err != nil || slices.Min(p.Shares) == 0 {
					b.Fatal("a device has no share", err)
				}
				if boxes := p.Cut(); tiled(boxes) != (body != bodies) {
					b.Fatal("the wrong kind of cut")
				}
			}
		})
	}
}
