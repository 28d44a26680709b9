//go:build linux

package conformance

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/training/internal/conformance/bare"
	"github.com/hpart/hpart/training/internal/conformance/random"
)

var (
	oracleFlag = flag.String("oracle", "oclgrind", "the driver that native code is compared with: oclgrind or pocl")
	longFlag   = flag.String("long", "", "the test that TestLong runs, a batch of kernels to a process")
	batchFlag  = flag.Int("batch", 25, "how many kernels TestLong gives to each process")
	withinFlag = flag.Duration("within", 24*time.Hour, "how long TestLong goes on starting batches")
)

const nativeMatches = "kernels whose native code is right"

// builders build native code in several ways, which kernels take turns at.
type builders []*bare.Builder

func newBuilders(t *testing.T, commands ...string) (all builders) {
	for _, toolchain := range bare.Toolchains(commands...) {
		_, err := exec.LookPath(toolchain.Compiler[0])
		need(t, err)
		builder, err := bare.NewBuilder(toolchain, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, builder)
	}
	return all
}

// everyProcessor returns a command for each form of native code, with the widest twice.
func everyProcessor(cc string) (commands []string) {
	for _, flags := range bare.Processors() {
		commands = append(commands, cc+flags)
	}
	return append(commands, commands[0])
}

// sanitized has plain processors too, whose code has no assembly to hide accesses in.
func sanitized() []string {
	widest := bare.Processors()[0]
	return []string{"gcc" + bare.Sanitized, "clang" + bare.Sanitized, "gcc" + widest + bare.Sanitized, "clang" + widest + bare.Sanitized}
}

// run runs a launch that stays in bounds. The seed chooses the toolchain, the variant and the boxes.
func (all builders) run(compiled *artifact.Program, name string, seed uint64, r plain.Range, args []plain.Arg) error {
	builder, turn := all[seed%uint64(len(all))], seed/uint64(len(all))
	variant := abi.Variant{Proved: [...]uint64{0, 1<<64 - 1, seed * 0x9e3779b97f4a7c15}[turn%3]}
	if turn%2 == 1 && r.Local[0] != 0 {
		variant.Local = [3]int64{int64(r.Local[0]), int64(max(r.Local[1], 1)), int64(max(r.Local[2], 1))}
	}
	program, err := builder.Build(compiled, name, variant)
	if err != nil {
		return err
	}
	return errors.Join(program.Run(r, bare.Args(args...), int(turn)), program.Close())
}

// mixedLaunch returns a kernel's launch, on a copy of its memory.
func mixedLaunch(k *random.Mixed) (r plain.Range, args []plain.Arg, memory []byte) {
	l := k.Launch
	memory = slices.Clone(l.Memory)
	for _, arg := range l.Args {
		args = append(args, plain.Arg{Value: arg.Value, Buffer: memory[arg.Start:][:arg.Size]})
	}
	return plain.Range{Dims: l.Dims, Global: l.Global, Local: l.Local, Offset: l.Offset}, args, memory
}

func buildOracle(kernels ...*random.Mixed) (*plain.Program, error) {
	source := random.MixedHeader
	for _, k := range kernels {
		source += k.Source
	}
	return plain.Build(map[string]string{"oclgrind": oclgrind, "pocl": pocl}[*oracleFlag], source, "-cl-opt-disable")
}

// checkMixed returns a fault in native code, or else an error that prevents the comparison.
func (all builders) checkMixed(oracle *plain.Program, k *random.Mixed, seed uint64, counts tally) (fault, err error) {
	r, args, want := mixedLaunch(k)
	if err := errors.Join(oracle.Run(k.Name, r, args), complaints()); err != nil {
		return nil, err
	}
	compiled, err := compiler.CompileSource("mixed.cl", []byte(random.MixedHeader+k.Source), compiler.Options{})
	if err != nil {
		return err, nil
	}
	r, args, got := mixedLaunch(k)
	if err := all.run(compiled.Program, k.Name, seed, r, args); err != nil {
		return err, nil
	}
	if compiled.Program.Kernel(k.Name).Native.Scalar == nil {
		counts["kernels vectorised"]++
	}
	return k.Compare(got, want), nil
}

func (all builders) shrinkMixed(k *random.Mixed, seed uint64, fault error) error {
	// A shorter kernel must fail in the same way, since it may have no defined result.
	kind := func(err error) string { return digits.ReplaceAllString(fmt.Sprintf("%.12s", err), "") }
	k.Source = random.Shrink(k.Source, func(source string) bool {
		shorter := *k
		shorter.Source = source
		if _, err := compiler.CompileSource("mixed.cl", []byte(random.MixedHeader+source), compiler.Options{}); err != nil {
			return false
		}
		oracle, err := buildOracle(&shorter)
		if err != nil {
			return false
		}
		defer oracle.Close()
		other, _ := all.checkMixed(oracle, &shorter, seed, tally{})
		if other == nil || kind(other) != kind(fault) {
			return false
		}
		fault = other
		return true
	})
	return fault
}

var digits = regexp.MustCompile(`\d.*`)

func checkMixedKernels(t *testing.T, first uint64, usual int, commands []string) {
	probe, err := buildOracle(random.NewMixed(0))
	need(t, err)
	probe.Close()
	all := newBuilders(t, commands...)
	counts := tally{}
	if *kernelsFlag > 0 {
		usual = *kernelsFlag
	}
	first += *seedFlag
	var kernels []*random.Mixed
	for i := range usual {
		kernels = append(kernels, random.NewMixed(first+uint64(i)))
	}
	oracle, err := buildOracle(kernels...)
	if err != nil {
		t.Fatal(err)
	}
	defer oracle.Close()
	for i, k := range kernels {
		seed := first + uint64(i)
		fault, err := all.checkMixed(oracle, k, seed, counts)
		switch {
		case err != nil:
			counts["kernels that the oracle cannot run"]++
			t.Logf("seed %d: %v", seed, err)
		case fault == nil:
			counts[nativeMatches]++
		default:
			if *shrinkFlag {
				fault = all.shrinkMixed(k, seed, fault)
			}
			l := k.Launch
			t.Errorf("seed %d: %v\nglobal %v, local %v, offset %v, n = %d\n%s", seed, fault, l.Global, l.Local, l.Offset, l.Args[3].Value[0], k.Source)
		}
	}
	t.Log(counts)
	if 2*counts["kernels vectorised"] < usual {
		t.Error("too few kernels ran in vectors")
	}
}

func TestNativeMixed(t *testing.T) { checkMixedKernels(t, 0, 36, everyProcessor("gcc")) }

func TestNativeMixedSanitized(t *testing.T) { checkMixedKernels(t, 1_000_000, 8, sanitized()) }

// checkIndexKernels runs the kernels that are meant for the analysis, and compares with their traces.
func checkIndexKernels(t *testing.T, first uint64, usual int, commands []string) {
	c := newCampaign(t)
	all := newBuilders(t, commands...)
	c.options = random.Options{Modern: true, Pitfalls: true}
	c.batch = min(usual, 25)
	c.split = func(compiled *artifact.Program, samples []*sample, counts tally) (faults []fault) {
		for _, s := range samples {
			if refusal := compiled.Kernel(s.kernel.Name).Native.Refusal; refusal != nil && strings.Contains(refusal.Message, "differs between compilers") {
				counts["kernels left to a driver for a literal's size"]++
				continue
			}
			memory := slices.Clone(s.launch.Memory)
			args := make([]plain.Arg, len(s.launch.Args))
			for i, arg := range s.launch.Args {
				args[i] = plain.Arg{Value: arg.Value, Buffer: memory[arg.Start:][:arg.Size]}
				if s.kernel.Params[i].Kind == random.Local {
					args[i] = plain.Arg{Local: random.LocalBytes}
				}
			}
			err := all.run(compiled, s.kernel.Name, s.kernel.Seed, s.bounds(), args)
			if err == nil {
				err = s.compare(memory)
			}
			if err != nil {
				faults = append(faults, fault{s, err})
				continue
			}
			counts[nativeMatches]++
		}
		return faults
	}
	c.run(first, nativeMatches, usual)
}

func TestNativeIndices(t *testing.T) { checkIndexKernels(t, 3_000_000, 30, everyProcessor("gcc")) }

func TestNativeIndicesSanitized(t *testing.T) { checkIndexKernels(t, 4_000_000, 6, sanitized()) }

var tallyLine = regexp.MustCompile(`(?m)^ +(\d+) ([a-z].*)$`)

// TestLong shares a long campaign between processes, since a driver builds one kernel at a time, and may crash.
func TestLong(t *testing.T) {
	if *longFlag == "" {
		t.Skip("-long names no test")
	}
	var (
		group  errgroup.Group
		lock   sync.Mutex
		counts = tally{}
	)
	batch := *batchFlag
	group.SetLimit(runtime.GOMAXPROCS(0))
	end := time.Now().Add(*withinFlag)
	for done := 0; done < *kernelsFlag && time.Now().Before(end); done += batch {
		args := []string{
			"-test.v", "-test.run=^" + *longFlag + "$", fmt.Sprint("-seed=", *seedFlag+uint64(done)),
			fmt.Sprint("-kernels=", min(batch, *kernelsFlag-done)), fmt.Sprint("-faults=", batch),
		}
		for _, name := range []string{"oracle", "record", "cc", "emulator", "shrink"} {
			args = append(args, fmt.Sprintf("-%s=%s", name, flag.Lookup(name).Value))
		}
		group.Go(func() error {
			output, err := exec.Command(os.Args[0], args...).CombinedOutput()
			if err != nil {
				t.Errorf("%s: %v\n%s", strings.Join(args, " "), err, output)
			}
			lock.Lock()
			defer lock.Unlock()
			for _, match := range tallyLine.FindAllSubmatch(output, -1) {
				n, _ := strconv.Atoi(string(match[1])) // it is digits
				counts[string(match[2])] += n
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || len(counts) == 0 {
		t.Error("no kernel was checked")
	}
	t.Log(counts)
}
