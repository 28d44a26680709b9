package cost

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func fixture(t testing.TB) *Platform {
	t.Helper()
	p, err := LoadPlatform("testdata/v1.platform")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func platform(t testing.TB, text string) *Platform {
	t.Helper()
	p, err := ParsePlatform("p", []byte("hpart platform 1\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func evaluate(t testing.TB, model func(Expr) (*Result, error), text string) *Result {
	t.Helper()
	e, err := ParseExpr("e", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	r, err := model(e)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(a, b) }

// Every link moves 1 MB/s unless it says otherwise, so times can be worked out by hand.
const slowLinks = `
channel wire bandwidth 1MB/s
channel late overhead 1s bandwidth 1MB/s
channel trunk bandwidth 10MB/s
channel thin bandwidth 2MB/s
channel wide bandwidth 4MB/s stream 1MB/s
channel half bandwidth 1MB/s half-duplex
switch s
node relay
device cpu in host speed 1Gop/s memory 1GB/s launch 1s
device a
device b
device c
device w
device h
device fast
device slow
device far
device v[0..1] via host
link host a wire
link host b wire back thin
link host c late
link host w wide
link host h half
link host s trunk
link s fast trunk
link s slow thin
link s v[0..1] trunk
link host relay late
link relay far late
link a b thin
`

func TestTimesWorkedOutByHand(t *testing.T) {
	p := platform(t, slowLinks)
	for _, c := range []struct {
		text          string
		tauLop, plain float64
	}{
		{"host -> a 2MB", 2, 2},
		{"host -> c 2MB", 3, 3},
		{"host -> c 0B", 1, 1},
		{"b -> host 2MB", 1, 1},
		{"host -> cpu 1GB", 0, 0},
		{"host -> a 1MB; host -> a 2MB", 3, 3},
		{"host -> a 1MB || host -> b 3MB", 3, 3},
		{"host -> a 1MB || host -> a 3MB", 4, 3},
		{"host -> a 1MB || a -> host 1MB", 1, 1},
		{"host -> h 1MB || h -> host 1MB", 2, 1},
		{"copies 3 host -> c 1MB", 4, 2},
		{"copies 4 host -> w 1MB", 1, 1},
		{"copies 8 host -> w 1MB", 2, 1},
		// The second joins after 1 s, and they overlap for 2 s.
		{"host -> a 3MB || (wait 1s; host -> a 1MB; wait 5s)", 8, 7},
		{"host -> a 1MB || (wait 1s; host -> a 1MB)", 2, 2},
		// Stored at the node, but not at the switch.
		{"host -> far 1MB", 4, 4},
		{"host -> slow 2MB", 1, 1},
		// The slow node leaves 8 of the trunk's 10 MB/s.
		{"host -> slow 2MB || host -> fast 8MB", 1, 1},
		{"host -> slow 2MB || host -> fast 18MB", 2, 1.8},
		{"fast -> slow 2MB", 1, 1},
		{"v0 -> v1 10MB", 2, 2},
		{"a -> b 2MB", 1, 1},
		{"a -> c 1MB", 3, 3},
		{"compute cpu 2Gop", 3, 3},
		{"compute cpu 2Gop 5GB", 6, 6},
		{"compute a 1s || compute a 2s || compute b 1s", 3, 3},
		{"repeat 1e15 (host -> a 1MB || host -> a 1MB)", 2e15, 1e15},
		{"repeat 1e12 host -> a 1MB || repeat 1e12 host -> b 2MB", 2e12, 2e12},
		{"repeat 3 host -> a 1MB || host -> a 1MB", 4, 3},
		{"repeat 0 wait 1s; copies 0 wait 1s; ()", 0, 0},
	} {
		if got := evaluate(t, p.Evaluate, c.text).Seconds; !near(got, c.tauLop) {
			t.Errorf("%s takes %g s, want %g", c.text, got, c.tauLop)
		}
		if got := evaluate(t, p.LatencyBandwidth, c.text).Seconds; !near(got, c.plain) {
			t.Errorf("%s takes %g s by latency and bandwidth, want %g", c.text, got, c.plain)
		}
	}
}

func TestBreakdown(t *testing.T) {
	r := evaluate(t, platform(t, slowLinks).Evaluate, "repeat 2 (host -> c 1MB || host -> c 3MB)\n\ncompute c 2s; wait 3s")
	want := Result{
		Seconds:  15,
		Critical: Breakdown{Overhead: 2, Transfer: 6, Contention: 2, Compute: 2, Wait: 3},
		Steps:    []Step{{1, 10}, {3, 2}, {3, 3}},
		Links:    []Usage{{Name: "host -> c", Channel: "late", Bytes: 8e6, Busy: 8, Tau: 2}},
		Devices:  []Usage{{Name: "c", Busy: 2, Tau: 1}},
	}
	if got, want := fmt.Sprintf("%+.6v", *r), fmt.Sprintf("%+.6v", want); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestStoredFormats(t *testing.T) {
	e, err := LoadExpr("testdata/v1.cost")
	if err != nil {
		t.Fatal(err)
	}
	r, err := fixture(t).Evaluate(e)
	if err != nil {
		t.Fatal(err)
	}
	upload, step, gather := 20e-6+10e-3, 1008e-6+40e-6+2e-6+1e-6, 100e-6+18e-3
	if want := upload + 10*step + gather; !near(r.Seconds, want) {
		t.Errorf("got %g s, want %g", r.Seconds, want)
	}
}

// For transmissions that start together on one link, the model has a closed form:
// all move the smallest one's bytes with tau = n, the rest the next difference with
// tau = n-1, and so on.
func TestClosedFormOnOneLink(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	c := &Channel{Overhead: 1e-3, Transfers: []Level{{1, Table{{}, {1e6, 1}}}, {4, Table{{}, {1e6, 2}}}, {8, Table{{}, {1e6, 9}}}}}
	p, err := NewPlatform([]Place{{Name: "d", Kind: Device}}, []Link{{A: Host, B: "d", Channel: c}})
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range []int{1, 2, 3, 5, 9, 40, 2000} {
		sizes, terms := make([]float64, n), make([]Expr, n)
		for i := range sizes {
			sizes[i] = 1e6 * random.Float64()
			terms[i] = Send(Host, "d", sizes[i])
		}
		slices.Sort(sizes)
		want, moved := c.Overhead, 0.0
		for i, m := range sizes {
			want, moved = want+c.L(m-moved, n-i), m
		}
		r, err := p.Evaluate(Par(terms...))
		if err != nil {
			t.Fatal(err)
		}
		if !near(r.Seconds, want) && (n <= manyFlows || math.Abs(r.Seconds/want-1) > mergedEndError) {
			t.Errorf("%d transmissions take %g s, want %g", n, r.Seconds, want)
		}
	}
}

// Short steps of many flows stay short beside a long transfer.
func TestErrorsOfACrowdDoNotCompound(t *testing.T) {
	p := platform(t, "channel c bandwidth 1MB/s\ndevice d[0..300]\nlink host d[0..300] c")
	r := evaluate(t, p.Evaluate, "host -> d0 1MB || (host -> d0 0B; repeat 1000 compute d[1..300] 1ms)")
	if math.Abs(r.Seconds-1) > mergedEndError {
		t.Errorf("two concurrent terms of 1 s each take %g s", r.Seconds)
	}
}

func randomExpr(random *rand.Rand, depth int) Expr {
	names := strings.Fields("a b c w h fast slow far v0 v1 cpu")
	name := func() string { return names[random.IntN(len(names))] }
	switch kind := random.IntN(8); {
	case depth == 0 && kind == 0:
		return Compute(name(), float64(random.IntN(100))/16)
	case depth == 0:
		return Send(name(), name(), float64(random.IntN(4e6)))
	case kind == 0:
		return Repeat(random.Int64N(4), randomExpr(random, depth-1))
	default:
		terms := make([]Expr, 1+random.IntN(4))
		for i := range terms {
			terms[i] = randomExpr(random, random.IntN(depth))
		}
		return join(op(kind%2), terms)
	}
}

func TestRandomExpressions(t *testing.T) {
	p, random := platform(t, slowLinks), rand.New(rand.NewPCG(2, 2))
	for range 500 {
		e := randomExpr(random, 4)
		r, err := p.Evaluate(e)
		if err != nil {
			t.Fatal(err)
		}
		// Following every event must agree with the shortcuts for repeats and independent terms.
		followed, err := p.Evaluate(Expr{op: opCopies, count: 1, terms: []Expr{e}})
		if err != nil || !near(r.Seconds, followed.Seconds) {
			t.Fatalf("%s\ntakes %g s, but followed: %+v, %v", e, r.Seconds, followed, err)
		}
		if again := evaluate(t, p.Evaluate, "()\n"+e.String()); !near(again.Seconds, r.Seconds) {
			t.Fatalf("%s\ntakes %g s, but %g once printed", e, r.Seconds, again.Seconds)
		}
		for _, link := range r.Links {
			most := map[string]float64{"trunk": 10e6, "thin": 2e6, "wide": 4e6, "wire": 1e6, "late": 1e6, "half": 1e6}[link.Channel]
			if link.Bytes > most*link.Busy*(1+1e-9) {
				t.Fatalf("%s\nmoves more than the link can: %+v", e, link)
			}
		}
	}
}

func TestFit(t *testing.T) {
	truth := Channel{Overhead: 2e-4, Bandwidth: 100e6, Stream: 40e6}
	random := rand.New(rand.NewPCG(3, 3))
	var samples []Sample
	for _, tau := range []int{1, 2, 4} {
		// Concurrent transmissions are timed at fewer sizes.
		for m := math.Pow(64, float64(min(tau, 2))); m <= 16<<20/float64(tau); m *= 4 {
			for trial := range 5 {
				noise := 1 + 0.02*random.NormFloat64()
				if trial == 0 {
					noise = 5
				}
				samples = append(samples, Sample{m, tau, noise * (truth.O(m) + truth.L(m, tau))})
			}
		}
	}
	c, err := Fit("lan", samples)
	if err != nil {
		t.Fatal(err)
	}
	for _, tau := range []int{1, 2, 4, 9} {
		for _, m := range []float64{10, 3e4, 1e6, 1e8} {
			if got, want := c.O(m)+c.L(m, tau), truth.O(m)+truth.L(m, tau); math.Abs(got/want-1) > 0.08 {
				t.Errorf("%d transmissions of %g bytes take %g s, want %g", tau, m, got, want)
			}
		}
	}
	for _, bad := range [][]Sample{nil, {{1, 1, 1}}, {{1, 1, 2}, {2, 1, 1}}, {{1, 0, 1}, {2, 1, 2}}, {{1, 1, math.NaN()}, {2, 1, 2}}} {
		if _, err := Fit("lan", bad); err == nil {
			t.Errorf("%v gave a channel", bad)
		}
	}
}

func TestTableInverse(t *testing.T) {
	table := Table{{0, 1}, {10, 2}, {20, 2}, {30, 6}}
	for _, p := range []Point{{5, 1.5}, {20, 2}, {25, 4}, {40, 10}} {
		if seconds, size := table.Seconds(p.Size), table.Size(p.Seconds); !near(seconds, p.Seconds) || !near(size, p.Size) {
			t.Errorf("at %v: %g s, size %g", p, seconds, size)
		}
	}
	if size := table.Size(0.5); size != 0 {
		t.Errorf("size %g before the start", size)
	}
}

func BenchmarkEvaluate(b *testing.B) {
	for _, n := range []int{16, 1024} {
		b.Run(fmt.Sprint("halos of ", n), func(b *testing.B) {
			p := platform(b, fmt.Sprintf("channel c overhead 5us bandwidth 10GB/s\nswitch s[1..%d]\ndevice d[1..%d]\n"+
				"link host s[1..%[1]d] c\nlink s[1..%[1]d] d[1..%[2]d] c", n/4, n))
			var halos []Expr
			for i := 1; i < n; i++ {
				from, to := fmt.Sprint("d", i), fmt.Sprint("d", i+1)
				halos = append(halos, Send(from, to, float64(1e5+i)), Send(to, from, float64(1e5+i)))
			}
			e := Par(halos...)
			for b.Loop() {
				if _, err := p.Evaluate(e); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
