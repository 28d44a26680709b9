package tune

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// A recorded launch is the part of a sweep's row that a replay needs.
type recorded struct {
	Program, Memory, Unsplit, Error string
	Size                            int64
	Points                          []recordedPoint
	// least, unless zero, is a device's time for the least share.
	least [2]float64
}

type recordedPoint struct {
	Seconds []float64
	Devices []struct {
		Share   float64
		Seconds []float64
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// readSweep returns the launches on a CPU and a GPU that were measured at every split.
func readSweep(t *testing.T, name string) (rows []recorded) {
	file, err := os.Open("../../../datasets/sweeps/" + name + ".jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(unzipped)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		var row recorded
		if err := json.Unmarshal(lines.Bytes(), &row); err != nil {
			t.Fatal(err)
		}
		if row.Error == "" && len(row.Points) >= 11 && !slices.ContainsFunc(row.Points, func(p recordedPoint) bool { return len(p.Seconds) < 3 }) {
			slices.SortFunc(row.Points, func(a, b recordedPoint) int { return int(math.Copysign(1, a.Devices[1].Share-b.Devices[1].Share)) })
			rows = append(rows, row)
		}
	}
	if lines.Err() != nil || len(rows) < 100 {
		t.Fatalf("read %d complete rows: %v", len(rows), lines.Err())
	}
	return rows
}

// between interpolates a value of the points at the GPU's share. A device that has
// no time at an end of the grid has the time of its last point, less a third.
func (r *recorded) between(gpu float64, value func(p *recordedPoint) float64) float64 {
	i := 1
	for i < len(r.Points)-1 && r.Points[i].Devices[1].Share < gpu {
		i++
	}
	a, b := &r.Points[i-1], &r.Points[i]
	x, y := value(a), value(b)
	if x == 0 {
		x = y / 1.5
	} else if y == 0 {
		y = x / 1.5
	}
	return x + (y-x)*(gpu-a.Devices[1].Share)/max(b.Devices[1].Share-a.Devices[1].Share, 1e-9)
}

// call draws one of the recorded repeats, or with no random takes their median.
func (r *recorded) call(shares []float64, random *rand.Rand) *Sample {
	pick := median
	if random != nil {
		repeat := random.IntN(1 << 20)
		pick = func(values []float64) float64 { return values[repeat%len(values)] }
	}
	s := &Sample{Shares: shares, Times: make([]float64, 2)}
	for d := range s.Times {
		if shares[d] > 0 {
			s.Times[d] = r.between(shares[1], func(p *recordedPoint) float64 {
				if len(p.Devices[d].Seconds) == 0 {
					return r.least[d]
				}
				return pick(p.Devices[d].Seconds)
			})
		}
	}
	s.Seconds = max(slices.Max(s.Times), r.between(shares[1], func(p *recordedPoint) float64 { return pick(p.Seconds) }))
	return s
}

// oracle returns the best split on the grid. Being the least of several noisy
// medians, its time is somewhat better than the truth.
func (r *recorded) oracle() (shares []float64, seconds float64) {
	best := slices.MinFunc(r.Points, func(a, b recordedPoint) int { return int(math.Copysign(1, median(a.Seconds)-median(b.Seconds))) })
	return []float64{best.Devices[0].Share, best.Devices[1].Share}, median(best.Seconds)
}

// curves returns a right model.
func (r *recorded) curves() []Device {
	devices := make([]Device, 2)
	for d, shares := range [][]float64{{0.1, 0.9}, {0.9, 0.1}} {
		whole := r.call([]float64{float64(1 - d), float64(d)}, nil).Seconds
		work := min(max((whole-r.call(shares, nil).Times[d])/0.9, whole/20), whole*0.98)
		devices[d] = Device{Fixed: whole - work, Work: work}
	}
	return devices
}

func TestReplayOfRecordedSweep(t *testing.T) {
	var brief, long []recorded
	for _, row := range readSweep(t, "h100") {
		if _, seconds := row.oracle(); seconds < ms {
			brief = append(brief, row)
		} else {
			long = append(long, row)
		}
	}
	for _, c := range []struct {
		name            string
		rows            []recorded
		wrong           float64 // how much slower than the other the faster device is predicted
		at10, at50, all float64 // the least shares of the oracle
	}{
		{"under 1 ms, slightly wrong model", brief, 1.3, 0.96, 0.97, 0.85},
		{"under 1 ms, right model", brief, 1, 0.97, 0.97, 0.96},
		{"under 1 ms, wrong model", brief, 20, 0.85, 0.9, 0.75},
		{"longer, right model", long, 1, 0.92, 0.94, 0.92},
		{"longer, wrong model", long, 20, 0.92, 0.93, 0.87},
	} {
		var first, at10, at50, all float64
		for i, row := range c.rows {
			shares, oracle := row.oracle()
			devices := row.curves()
			if fast := min(int(devices[0].at(1)/devices[1].at(1)), 1); c.wrong > 1 {
				devices[fast].Work = c.wrong*devices[1-fast].at(1) - devices[fast].Fixed
				shares = []float64{float64(fast), float64(1 - fast)}
			}
			random, tuner := rand.New(rand.NewPCG(uint64(i), 1)), New(Config{Devices: devices, Shares: shares, JoinSeconds: 40e-6, Staged: row.Memory == "ordinary"})
			quality := func(step *Step) float64 { return math.Log(oracle / row.call(step.Shares, nil).Seconds) }
			first += quality(tuner.Next())
			total := 0.0
			for call := 2; call <= 100; call++ {
				step := tuner.Next()
				total += math.Exp(-quality(step))
				tuner.Observe(step, row.call(step.Shares, random))
				switch call {
				case 10:
					at10 += quality(tuner.Best())
				case 50:
					at50 += quality(tuner.Best())
				}
			}
			all += math.Log(99 / total)
		}
		mean := func(sum float64) float64 { return math.Exp(sum / float64(len(c.rows))) }
		t.Logf("%s, %d launches: %.3f of the oracle at first, %.3f after 10 calls, %.3f after 50, %.3f over 100 with the trials",
			c.name, len(c.rows), mean(first), mean(at10), mean(at50), mean(all))
		if mean(at10) < c.at10 || mean(at50) < c.at50 || mean(all) < c.all {
			t.Errorf("%s: want at least %.2f, %.2f and %.2f", c.name, c.at10, c.at50, c.all)
		}
	}
}

// The model has each device's time wrong by a random factor, and has chosen the better device alone,
// in a process with cold caches.
// Whatever the tuner then tries must be paid for.
func TestReplayLosesLittleToTheBetterDevice(t *testing.T) {
	const spread = 0.5 // of the factors' logarithms
	const gpuBuild = 0.3
	var early, total, rows, steady float64
	for i, row := range readSweep(t, "h100") {
		random := rand.New(rand.NewPCG(uint64(i), 2))
		devices := row.curves()
		shares := []float64{1, 0}
		if devices[1].at(1) < devices[0].at(1) {
			shares = []float64{0, 1}
		}
		held := row.call(shares, nil).Seconds
		for d := range devices {
			factor := math.Exp(spread * random.NormFloat64())
			devices[d].Fixed *= factor
			devices[d].Work *= factor
		}
		// Native code is built during the GPU's first call, but not the other way round.
		elapsed, builtAt := 3*held, math.Inf(1)
		setup := func(d int) (build, firstRun float64) {
			if d == 1 && elapsed < builtAt {
				build = gpuBuild
			}
			return build, 0
		}
		tuner := New(Config{
			Devices: devices, Shares: shares, JoinSeconds: 40e-6, Staged: row.Memory == "ordinary",
			Setup: setup, Prepare: func(int) { builtAt = min(builtAt, elapsed+gpuBuild) },
		})
		run := func(calls int) (ratio float64) {
			for range calls {
				step := tuner.Next()
				if elapsed += held; (Past{int(elapsed / held), elapsed, held, held}).IsWorthTuning() {
					tuner.Observe(step, row.call(step.Shares, random))
				}
				ratio += row.call(step.Shares, nil).Seconds / held / float64(calls)
			}
			return ratio
		}
		rows++
		first := run(11)
		if first <= 1.1 {
			early++
		}
		if (11*first+88*run(88))/99 <= 1.1 {
			total++
		}
		run(300)
		steady += math.Log(max(run(200), 1))
	}
	early, total, steady = early/rows, total/rows, math.Exp(steady/rows)
	t.Logf("within 1.1 times: %.3f of the rows in calls 2 to 12, and %.3f in 2 to 100; later calls lose %.4f times", early, total, steady)
	if early < 0.95 || total < 0.95 || steady > 1.015 {
		t.Error("want 0.95, 0.95 and 1.015")
	}
}
