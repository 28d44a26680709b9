//go:build linux

package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/plain"
	hpart "github.com/hpart/hpart/runtime"
	"github.com/hpart/hpart/training/internal/conformance/random"
)

const (
	oclgrind = "Oclgrind"
	pocl     = "Portable Computing Language"

	runsChecked = "kernels with runs checked"
)

// A splitter runs samples over several openings of one device.
type splitter struct {
	*campaign
	platform string
	device   int
	splits   int // for each sample
}

func splitOn(c *campaign, platform string, splits int) {
	devices, err := hpart.Devices()
	need(c.t, err)
	i := slices.IndexFunc(devices, func(d hpart.Device) bool { return d.Platform == platform })
	if i < 0 {
		need(c.t, fmt.Errorf("%s is not installed", platform))
	}
	c.split = (&splitter{campaign: c, platform: platform, device: devices[i].Number, splits: splits}).check
}

func (p *splitter) check(compiled *artifact.Program, samples []*sample, counts tally) (faults []fault) {
	// Batches take turns at two devices and three, with and without one that works in place.
	turn := int(samples[0].kernel.Seed-1) / p.batch
	devices, number := 2+turn%2, fmt.Sprint(p.device)
	opts := hpart.Options{Devices: number + strings.Repeat(","+number, devices-1), Discrete: true, CacheDir: "off"}
	if turn/2%2 == 1 {
		opts.InPlace = number
	}
	ctx, err := hpart.Open(opts)
	if err != nil {
		p.t.Fatal(err)
	}
	defer func() {
		if err := ctx.Close(); err != nil {
			p.t.Error(err)
		}
	}()

	program := hpart.NewProgram(compiled)
	for _, s := range samples {
		seen := map[string]bool{runsChecked: true, "kernels run with overlapping arguments": s.overlaps()}
		dice := rand.New(rand.NewPCG(s.kernel.Seed, 0))
		for i := range p.splits {
			o := randomOverrides(dice, devices)
			err := s.runSplit(ctx.With(o), program)
			if err == nil && i == 0 && s.refilled != nil {
				// A plan that is kept from the first run must not rest on the old indices.
				seen["kernels run again with other indices"] = true
				err = s.refilled.runSplit(ctx.With(o), program)
				if err != nil {
					err = fmt.Errorf("run again with other indices: %w", err)
				}
			}
			if err == nil {
				counts["runs"]++
				describe(o.Report, seen)
				continue
			}
			if right, plainErr := p.runPlain(s); !right && plainErr == nil {
				p.t.Logf("seed %d: %s gets this kernel wrong without hpart too", s.kernel.Seed, p.platform)
				seen = map[string]bool{"kernels that the device alone gets wrong": true}
			} else {
				faults = append(faults, fault{s, fmt.Errorf("devices %s, in place %q, split %v, scheduler %s: %w\n%v %v",
					opts.Devices, opts.InPlace, o.Split, o.Scheduler, err, o.Report, o.Report.Buffers)})
			}
			break
		}
		for name, holds := range seen {
			if holds {
				counts[name]++
			}
		}
	}
	return faults
}

func randomOverrides(dice *rand.Rand, devices int) hpart.Overrides {
	schedulers := []hpart.Scheduler{hpart.Static, hpart.Static, hpart.Static, hpart.Auto, hpart.Dynamic, hpart.HGuided}
	o := hpart.Overrides{Scheduler: schedulers[dice.IntN(len(schedulers))], Report: new(hpart.Report), Split: make([]float64, devices)}
	for range 10 {
		o.Split[dice.IntN(devices)] += 10
	}
	return o
}

// describe notes how a run was split.
func describe(r *hpart.Report, seen map[string]bool) {
	busy := 0
	for _, d := range r.Devices {
		busy += min(1, int(d.WorkGroups))
	}
	if busy < 2 {
		return
	}
	seen["kernels split"], seen["kernels split by scheduler "+string(r.Scheduler)] = true, true
	for _, b := range r.Buffers {
		seen["kernels split with strategy "+b.Strategy] = true
	}
}

func (s *sample) bounds() plain.Range {
	l := s.launch
	r := plain.Range{Dims: l.Dims, Offset: l.Offset}
	copy(r.Global[:l.Dims], l.Global[:])
	if l.LocalGiven {
		copy(r.Local[:l.Dims], l.Local[:])
	}
	return r
}

func (s *sample) runSplit(ctx *hpart.Context, program *hpart.Program) error {
	defer s.watch().Stop()
	memory := slices.Clone(s.launch.Memory)
	args := make([]hpart.Arg, len(s.launch.Args))
	for i, arg := range s.launch.Args {
		switch s.kernel.Params[i].Kind {
		case random.Value:
			args[i] = hpart.RawValue(arg.Value)
		case random.Buffer:
			args[i] = hpart.Buffer(memory[arg.Start:][:arg.Size])
		case random.Local:
			args[i] = hpart.Local(random.LocalBytes)
		}
	}
	r := s.bounds()
	err := ctx.Run(program.Kernel(s.kernel.Name), hpart.Range{Global: r.Global, Local: r.Local, Offset: r.Offset}, args...)
	return errors.Join(err, s.compare(memory), complaints())
}

// compare checks the bytes between the buffers too.
func (s *sample) compare(memory []byte) error {
	want := s.trace.Result
	if bytes.Equal(memory, want) {
		return nil
	}
	at := 0
	for memory[at] == want[at] {
		at++
	}
	place := "outside all buffers"
	for i, arg := range s.launch.Args {
		if arg.Start <= at && at < arg.Start+arg.Size {
			place = fmt.Sprintf("byte %d of %s", at-arg.Start, s.kernel.Params[i].Name)
		}
	}
	return fmt.Errorf("memory[%d], %s, is %#x and not %#x; it was %#x", at, place, memory[at], want[at], s.launch.Memory[at])
}

// runPlain runs the sample's own source whole, without hpart, and reports whether
// the device gets it right.
func (p *splitter) runPlain(s *sample) (right bool, err error) {
	memory := slices.Clone(s.launch.Memory)
	args := make([]plain.Arg, len(s.launch.Args))
	moves := ""
	for i, arg := range s.launch.Args {
		switch param := s.kernel.Params[i]; {
		case param.Kind == random.Local:
			args[i].Local = random.LocalBytes
		case s.overlaps() && strings.HasPrefix(param.Type, "global"):
			// OpenCL has no overlapping buffers, so the kernel finds its place in one.
			args[i].Buffer = memory
			moves += fmt.Sprintf("%s = (%s)((global char *)%[1]s + %[3]d);", param.Name, param.Type, arg.Start)
		case strings.HasPrefix(param.Type, "constant"):
			args[i].Buffer = slices.Clone(memory[arg.Start:][:arg.Size])
		default:
			args[i] = plain.Arg{Value: arg.Value, Buffer: memory[arg.Start:][:arg.Size]}
		}
	}
	source := kernelHead.ReplaceAllString(s.kernel.Source, "${0}"+moves)
	program, err := plain.Build(p.platform, random.Header+source, strings.Join(buildOptions(p.options), " "))
	if err != nil {
		return false, err
	}
	defer program.Close()
	err = program.Run(s.kernel.Name, s.bounds(), args)
	return errors.Join(s.compare(memory), complaints()) == nil, err
}

var kernelHead = regexp.MustCompile(`(?m)^kernel .*\{$`)

// requireSplits fails a campaign in which little was split.
func (c *campaign) requireSplits(strategies ...string) {
	if split, all := c.counts["kernels split"], c.counts[runsChecked]; 2*split < all {
		c.t.Errorf("only %d of %d kernels were split", split, all)
	}
	for _, strategy := range strategies {
		if c.counts["kernels split with strategy "+strategy] == 0 {
			c.t.Errorf("no kernel was split with strategy %s", strategy)
		}
	}
}

func TestSplitRunsOnOclgrind(t *testing.T) {
	c := newCampaign(t)
	splitOn(c, oclgrind, 2)
	c.run(1_000_000, runsChecked, 200)
	c.requireSplits("read", "direct", "deferred", "merge", "partials")
}

func TestSplitRunsOnADriver(t *testing.T) {
	t.Setenv("HPART_CPU", "opencl")
	c := newCampaign(t)
	// PoCL inlines everything, and compiles each kernel again for each shape of launch.
	c.options = random.Options{Modern: true}
	c.batch = 4
	splitOn(c, cmp.Or(*platformFlag, pocl), 2)
	c.run(2_000_000, runsChecked, 10)
	c.requireSplits()
}

func TestPlantedFaultsInSplitRunsAreCaught(t *testing.T) {
	c := newCampaign(t)
	c.batch = 8
	splitOn(c, oclgrind, 1)
	split := c.split
	for want, tamper := range map[string]func(*artifact.Kernel){
		"; it was ":             plant(artifact.Write, shorten),
		"the simulator reports": plant(artifact.Read, shorten),
	} {
		// Only the runtime sees the change, so that it is the runs that must catch it.
		c.split = func(compiled *artifact.Program, samples []*sample, counts tally) []fault {
			for _, k := range compiled.Kernels {
				// A spoiled index could make a loop endless.
				if !slices.ContainsFunc(k.Params, func(p artifact.Param) bool { return len(p.Indexes) > 0 }) {
					tamper(k)
				}
			}
			return split(compiled, samples, counts)
		}
		// Only some kernels touch the last byte of a window, so batches follow until one does.
		var faults []fault
		says := func(f fault) bool { return strings.Contains(f.err.Error(), want) }
		for seed := uint64(1); seed < 100 && !slices.ContainsFunc(faults, says); seed += 8 {
			faults = c.check(c.generate(seed))
		}
		requireFault(t, faults, want)
	}
}

// A plain run that was always wrong would excuse every fault.
func TestPlainRunsAgreeWithNativeOnes(t *testing.T) {
	c := newCampaign(t)
	c.batch = 15
	splitOn(c, oclgrind, 0)
	p := &splitter{campaign: c, platform: oclgrind}
	c.split = func(_ *artifact.Program, samples []*sample, _ tally) []fault {
		if !slices.ContainsFunc(samples, (*sample).overlaps) {
			t.Error("no launch has overlapping arguments")
		}
		for _, s := range samples {
			if right, err := p.runPlain(s); !right || err != nil {
				t.Errorf("seed %d is wrong: %v", s.kernel.Seed, err)
			}
		}
		return nil
	}
	c.check(c.generate(1))
}
