//go:build linux

package conformance

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/training/internal/conformance/native"
	"github.com/hpart/hpart/training/internal/conformance/random"
)

var (
	kernelsFlag  = flag.Int("kernels", 0, "how many random kernels each test checks, in place of its usual few")
	seedFlag     = flag.Uint64("seed", 1, "the seed of the first random kernel")
	faultsFlag   = flag.Int("faults", 1, "how many faulty kernels end a test")
	patienceFlag = flag.Duration("patience", 2*time.Minute, "how long one launch may take")
	shrinkFlag   = flag.Bool("shrink", false, "shorten each faulty kernel before it is reported")
)

const (
	launchesPerKernel = 4
	// One kernel in this many gets a large launch as well, for its regions only.
	largeEvery = 4
	// The basic blocks that a launch may run.
	smallSteps, largeSteps = 60_000, 3_000_000
)

// A tally counts what a campaign has seen, to show that its checks are not empty.
type tally map[string]int

func (c tally) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&text, "\n%9d %s", c[name], name)
	}
	return text.String()
}

// A campaign checks random kernels, a batch to a program.
type campaign struct {
	t       *testing.T
	builder *native.Builder
	options random.Options
	batch   int
	// tamper, if set, changes what the compiler found.
	tamper func(*artifact.Kernel)
	// split, if set, runs race-free samples of a batch's kernels through the runtime.
	split func(compiled *artifact.Program, samples []*sample, counts tally) []fault

	counts tally
}

// A fault is a sample on which a check failed.
type fault struct {
	*sample
	err error
}

// need skips a test that lacks a tool or a driver, unless CI is set.
func need(t *testing.T, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatal(err)
	default:
		t.Skip(err)
	}
}

func newCampaign(t *testing.T) *campaign {
	_, err := exec.LookPath("clang")
	need(t, err)
	builder, err := native.NewBuilder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &campaign{t: t, builder: builder, options: random.Options{Deep: true}, batch: 50, counts: tally{}}
}

// run checks kernels from a seed on, until the count of that name has reached
// usual or what the flag says. It fails the test for each fault.
func (c *campaign) run(seed uint64, name string, usual int) {
	if *kernelsFlag > 0 {
		usual = *kernelsFlag
	}
	seed += *seedFlag
	for faults := 0; c.counts[name] < usual && faults < *faultsFlag; seed += uint64(c.batch) {
		for _, f := range c.check(c.generate(seed)) {
			faults++
			if faults > *faultsFlag {
				break
			}
			if *shrinkFlag {
				f = c.shrink(f)
			}
			c.t.Errorf("seed %d: %v\n%v\n%s", f.kernel.Seed, f.err, f.sample, f.kernel.Source)
		}
		if c.counts["kernels generated"]%1000 == 0 {
			c.t.Logf("%d %s", c.counts[name], name)
		}
		if c.counts["kernels generated"] > 100+3*c.counts[name] {
			c.t.Fatalf("too few kernels are of use:%v", c.counts)
		}
	}
	c.t.Log(c.counts)
}

func (c *campaign) generate(seed uint64) []*random.Kernel {
	kernels := make([]*random.Kernel, c.batch)
	for i := range kernels {
		kernels[i] = random.New(seed+uint64(i), c.options)
	}
	c.counts["kernels generated"] += len(kernels)
	return kernels
}

func buildOptions(options random.Options) []string {
	if options.Modern {
		return []string{"-cl-std=CL3.0"}
	}
	return nil
}

func compile(options random.Options, kernels ...*random.Kernel) (*artifact.Program, error) {
	source := random.Header
	for _, k := range kernels {
		source += k.Source
	}
	result, err := compiler.CompileSource("random.cl", []byte(source), compiler.Options{BuildOptions: buildOptions(options)})
	if err != nil {
		return nil, err
	}
	// Launchers carry the stored form, so that is what is checked.
	return artifact.Decode(artifact.Encode(result.Program))
}

// check returns at most one fault for each kernel.
func (c *campaign) check(kernels []*random.Kernel) []fault {
	faults, err := c.try(kernels)
	if err != nil {
		c.t.Fatalf("seeds from %d: %v", kernels[0].Seed, err)
	}
	return faults
}

func (c *campaign) try(kernels []*random.Kernel) (faults []fault, err error) {
	compiled, err := compile(c.options, kernels...)
	if err != nil {
		return nil, err
	}
	program, err := c.builder.Build(kernels)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, program.Close()) }()

	var raceFree []*sample
	for _, k := range kernels {
		samples, err := c.samples(program, k)
		if err != nil {
			return nil, err
		}
		analysed := compiled.Kernel(k.Name)
		if c.tamper != nil {
			c.tamper(analysed)
		}
		if f := c.checkRegions(analysed, samples); f != nil {
			faults = append(faults, *f)
		} else if s := busiestRaceFree(samples); s != nil {
			raceFree = append(raceFree, s)
		}
	}
	if c.split != nil && len(raceFree) > 0 {
		faults = append(faults, c.split(compiled, raceFree, c.counts)...)
	}
	return faults, nil
}

// samples returns those of a kernel's launches that have a defined result.
func (c *campaign) samples(program *native.Program, k *random.Kernel) (samples []*sample, err error) {
	for number := range launchesPerKernel + 1 {
		large, steps := number == launchesPerKernel, smallSteps
		if large {
			steps = largeSteps
			if k.Seed%largeEvery != 0 || len(samples) == 0 {
				break
			}
		}
		launch := k.Launch(number, large)
		trace, err := program.Run(k, launch, steps)
		if rejection := native.Rejection(""); errors.As(err, &rejection) {
			c.counts["launches dropped: "+err.Error()]++
			continue
		} else if err != nil {
			return nil, err
		}
		s := &sample{kernel: k, number: number, launch: launch, trace: trace}
		needed := slices.Clone(trace.Needed)
		if other := k.Refill(launch); other != nil && c.split != nil && !large {
			if trace, err := program.Run(k, other, steps); err == nil && !trace.Racy {
				s.refilled = &sample{kernel: k, number: number, launch: other, trace: trace}
				for i := range needed {
					needed[i] = max(needed[i], trace.Needed[i])
				}
			}
		}
		k.Fit(launch, needed)
		samples = append(samples, s)
	}
	return samples, nil
}

func (c *campaign) checkRegions(k *artifact.Kernel, samples []*sample) *fault {
	if len(samples) > 0 {
		c.counts["kernels with regions checked"]++
	}
	for _, s := range samples {
		defer s.watch().Stop()
		c.counts["launches with regions checked"]++
		if err := s.checkRegions(k, c.counts); err != nil {
			return &fault{s, err}
		}
	}
	return nil
}

// watch ends the process if a sample hangs, naming it as go test's own timeout would not.
func (s *sample) watch() *time.Timer {
	return time.AfterFunc(*patienceFlag, func() {
		debug.SetTraceback("all")
		panic(fmt.Sprintf("seed %d hangs\n%v\n%s", s.kernel.Seed, s, s.kernel.Source))
	})
}

// busiestRaceFree prefers a launch with overlapping arguments, since few of those are race-free.
func busiestRaceFree(samples []*sample) (best *sample) {
	score := func(s *sample) int {
		if s.overlaps() {
			return 2 * len(s.trace.Accesses)
		}
		return len(s.trace.Accesses)
	}
	for _, s := range samples {
		if !s.trace.Racy && s.number < launchesPerKernel && (best == nil || score(s) > score(best)) {
			best = s
		}
	}
	return best
}

func (s *sample) overlaps() bool {
	for i, a := range s.launch.Args {
		for _, b := range s.launch.Args[:i] {
			if a.Start < b.Start+b.Size && b.Start < a.Start+a.Size {
				return true
			}
		}
	}
	return false
}

// shrink returns a fault in as little of the kernel as it can.
func (c *campaign) shrink(f fault) fault {
	quiet := *c
	quiet.counts = tally{}
	random.Shrink(f.kernel.Source, func(source string) bool {
		shorter := *f.kernel
		shorter.Source = source
		faults, err := quiet.try([]*random.Kernel{&shorter})
		if err != nil || len(faults) == 0 {
			return false
		}
		f = faults[0]
		return true
	})
	return f
}

func TestRegionsHoldWhatIsTouched(t *testing.T) {
	c := newCampaign(t)
	c.options.Modern = true
	c.run(0, "kernels with regions checked", 400)
}
