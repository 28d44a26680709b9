//go:build linux

package hpart

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/toolchain"
	"github.com/hpart/hpart/runtime/internal/device/devicetest"
)

const moveSource = `kernel void move(global const int *from, global const int *to, global const int *in, global int *out, int add, global int *notes) {
	size_t i = get_global_id(0);
	int x = in[from[i]];
	out[to[i]] = x + add;
	if (i == 0) notes[0] = -1;
}`

//go:embed testdata/contract.c
var contractSource string

// The bits of move's parameters whose accesses depend on no data.
const moveProved = 1<<0 | 1<<1 | 1<<5

// moveProgram has C that tells in its notes which variant ran. A driver leaves -1 there.
func moveProgram(tb testing.TB) *artifact.Program {
	tb.Helper()
	if _, err := toolchain.Find(); err != nil && os.Getenv("CI") == "" {
		tb.Skip(err)
	}
	p := must(compiler.CompileSource("move.cl", []byte(moveSource), compiler.Options{})).Program
	p.Kernels[0].Native = &artifact.Native{Source: contractSource, Sites: []artifact.Site{
		{Memory: "in", Pos: artifact.Pos{File: "move.cl", Line: 3}}, {Memory: "out", Pos: artifact.Pos{File: "move.cl", Line: 4}},
	}}
	return p
}

// A mover launches move on buffers of its own. out has an element on either side that is no argument.
type mover struct {
	c                        *Context
	kernel                   *Kernel
	from, to, in, out, notes []int32
	report                   Report
}

type allocator func(c *Context, n int) ([]int32, error)

var memoryKinds = map[string]allocator{
	"ordinary": func(_ *Context, n int) ([]int32, error) { return make([]int32, n), nil },
	"pinned":   Alloc[int32], "managed": AllocManaged[int32],
}

func newMover(c *Context, p *artifact.Program, memory string, n int) *mover {
	alloc := func(n int) []int32 { return must(memoryKinds[memory](c, n)) }
	m := &mover{c: c, kernel: NewProgram(p).Kernel("move"), from: alloc(n), to: alloc(n), in: alloc(n), out: alloc(n + 2), notes: alloc(1)}
	copy(m.from, permutation(n))
	for i := range n {
		m.to[i], m.in[i] = int32(n-1-i), int32(7*i)
	}
	return m
}

func (m *mover) launch(o Overrides, add int32) error {
	o.Report = &m.report
	return m.c.With(o).Run(m.kernel, Range1D(len(m.in)), Buffer(m.from), Buffer(m.to), Buffer(m.in), Buffer(m.out[1:len(m.in)+1]), Value(add), Buffer(m.notes))
}

// run launches, checks the results and returns the notes.
func (m *mover) run(t *testing.T, o Overrides, add int32) int32 {
	t.Helper()
	if err := errors.Join(m.launch(o, add), m.c.Acquire(Reads(m.out), Reads(m.notes))); err != nil {
		t.Fatal(err)
	}
	want := make([]int32, len(m.out))
	for i, from := range m.from {
		if want[1+m.to[i]] = add; int(from) < len(m.in) {
			want[1+m.to[i]] += m.in[from]
		}
	}
	same(t, m.out, want)
	return m.notes[0]
}

func TestNativeCodeRunsOnEveryKindOfMemory(t *testing.T) {
	p := moveProgram(t)
	for name, opts := range map[string]Options{
		"in place": {}, "apart": {Discrete: true, CPU: BackendNative}, "beside a driver": {Discrete: true, InPlace: "first"},
	} {
		opts.Devices = twoCPUs(t)
		c := open(t, opts)
		for memory := range memoryKinds {
			t.Run(name+"/"+memory, func(t *testing.T) {
				for _, n := range []int{40, 50_001} {
					m := newMover(c, p, memory, n)
					for i, split := range [][]float64{{100, 0}, {30, 70}, {100, 0}} {
						if notes := m.run(t, Overrides{Split: split, Async: i == 2}, int32(i)); notes != moveProved {
							t.Errorf("split %v: the variant is %#x", split, notes)
						}
						first, second := m.report.Devices[0], m.report.Devices[1]
						if i == 1 && (first.Backend != BackendNative || (second.Backend == BackendOpenCL) != (opts.InPlace != "") || second.Share == 0) {
							t.Errorf("the report is %+v", m.report.Devices)
						}
					}
				}
			})
		}
	}
}

func TestStrayAccessesAreCaught(t *testing.T) {
	p := moveProgram(t)
	for _, discrete := range []bool{false, true} {
		for memory := range memoryKinds {
			t.Run(fmt.Sprint(memory, "/", discrete), func(t *testing.T) {
				c := open(t, Options{Devices: twoCPUs(t), CPU: BackendNative, Discrete: discrete})
				m, split := newMover(c, p, memory, 5000), Overrides{Split: []float64{50, 50}}
				m.run(t, split, 1)
				mustDo(c.Acquire(Writes(m.from), Writes(m.to)))
				m.from[17] = 5000
				m.run(t, split, 2)
				if !slices.ContainsFunc(m.report.Warnings, func(w string) bool { return strings.Contains(w, "move.cl:3: it reads outside in") }) {
					t.Errorf("the warnings are %q", m.report.Warnings)
				}
				mustDo(c.Acquire(Writes(m.to)))
				m.to[4000], m.to[4001] = 5000, -1
				for _, split.Async = range []bool{false, true} {
					mustDo(c.Acquire(Overwrites(m.out), Overwrites(m.notes)))
					clear(m.out)
					err := errors.Join(m.launch(split, 3), c.Wait())
					wantError(t, err, "move.cl:4: it writes outside out")
					mustDo(c.Acquire(Reads(m.out[:1]), Reads(m.out[5001:])))
					if !errors.Is(err, ErrDataLost) || m.out[0] != 0 || m.out[5001] != 0 {
						t.Errorf("the neighbours are %d and %d after %v", m.out[0], m.out[5001], err)
					}
				}
			})
		}
	}
}

// gateCompiler makes CC a compiler that starts work only once open has been called.
func gateCompiler(t *testing.T) (open func(), runs func() int) {
	dir := t.TempDir()
	gate, log, script := filepath.Join(dir, "gate"), filepath.Join(dir, "log"), filepath.Join(dir, "cc")
	text := fmt.Sprintf("#!/bin/sh\necho >>%q\nwhile [ -d %q ] && [ ! -e %q ]; do sleep 0.02; done\nexec %s \"$@\"\n", log, dir, gate, strings.Join(must(toolchain.Find()), " "))
	mustDo(os.WriteFile(script, []byte(text), 0o700))
	t.Setenv("CC", script)
	return func() { mustDo(os.WriteFile(gate, nil, 0o600)) }, func() int {
		lines, _ := os.ReadFile(log)
		return len(lines)
	}
}

func TestTheDriverServesWhileNativeCodeIsBuilt(t *testing.T) {
	p := moveProgram(t)
	for _, memory := range []string{"ordinary", "managed"} {
		t.Run(memory, func(t *testing.T) {
			openGate, runs := gateCompiler(t)
			learned := filepath.Join(t.TempDir(), "learned.jsonl")
			m := newMover(open(t, Options{Devices: oneCPU(t), CacheDir: "off"}), p, memory, 1000)
			m.c.engine.Options.WaitForBuilds = false
			var rows []byte
			for i := int32(0); len(rows) == 0 && i < 5000; i++ {
				notes, d := m.run(t, Overrides{}, i), m.report.Devices[0]
				if notes != -1 || d.Backend != BackendOpenCL || d.NotNative != "its native code is being built" {
					t.Fatalf("with the compiler held up, the notes are %d and the report %+v", notes, d)
				}
				mustDo(m.c.SaveLearned(learned))
				rows, _ = os.ReadFile(learned) // there is no file until there are times
			}
			if len(rows) == 0 || strings.Contains(string(rows), `"platform":"`+abi.Platform) {
				t.Error("the driver's times were not saved as its own")
			}
			openGate()
			for deadline := time.Now().Add(2 * time.Minute); m.run(t, Overrides{}, 5) == -1; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("native code never took over")
				}
			}
			if d := m.report.Devices[0]; d.Backend != BackendNative || d.NotNative != "" || runs() != 1 {
				t.Errorf("after %d builds, the report is %+v", runs(), d)
			}
		})
	}
}

func TestNativeCodeServesWhileTheDriverBuilds(t *testing.T) {
	p := moveProgram(t)
	for _, memory := range []string{"ordinary", "managed"} {
		t.Run(memory, func(t *testing.T) {
			openGate, _ := gateCompiler(t)
			m := newMover(open(t, Options{Devices: oneCPU(t), CacheDir: "off"}), p, memory, 1000)
			m.c.engine.Options.WaitForBuilds = false
			launched := make(chan struct{})
			defer close(launched)
			devicetest.Inject(m.c.engine.Devices[0], func(step devicetest.Step) error {
				if step == devicetest.Build {
					openGate()
					<-launched
				}
				return nil
			})
			if m.run(t, Overrides{}, 1) == -1 {
				t.Error("the driver ran the launch before its build had ended")
			}
		})
	}
}

func TestWhatNativeCodeCannotRunGoesToTheDriver(t *testing.T) {
	for reason, spoil := range map[string]func(*testing.T, *artifact.Kernel){
		"earlier hpart":         func(_ *testing.T, k *artifact.Kernel) { k.Native = nil },
		":0: too odd":           func(_ *testing.T, k *artifact.Kernel) { k.Native.Refusal = &artifact.Note{Message: "too odd"} },
		"no C compiler":         func(t *testing.T, _ *artifact.Kernel) { t.Setenv("CC", "/no/such/cc") },
		"error: #error in vain": func(t *testing.T, _ *artifact.Kernel) { failCompiler(t, "error: #error in vain") },
		"loading native code":   func(_ *testing.T, k *artifact.Kernel) { k.Native.Source = "int other;" },
	} {
		t.Run(reason, func(t *testing.T) {
			p := moveProgram(t)
			spoil(t, p.Kernels[0])
			for _, memory := range []string{"ordinary", "managed"} {
				m := newMover(open(t, Options{Devices: oneCPU(t), CacheDir: "off"}), p, memory, 100)
				if notes := m.run(t, Overrides{}, 1); notes != -1 || !strings.Contains(m.report.Devices[0].NotNative, reason) {
					t.Errorf("the notes are %d, and the report %+v", notes, m.report.Devices[0])
				}
				m = newMover(open(t, Options{Devices: oneCPU(t), CPU: BackendNative, CacheDir: "off"}), p, memory, 100)
				err := m.launch(Overrides{}, 1)
				wantError(t, err, "pinned to native")
				wantError(t, err, reason)
			}
		})
	}
}

func failCompiler(t *testing.T, message string) {
	script := filepath.Join(t.TempDir(), "cc")
	mustDo(os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\necho %q >&2\nexit 1\n", message), 0o700))
	t.Setenv("CC", script)
}

func TestTheBestEmbeddedObjectServesWithoutACompiler(t *testing.T) {
	p, cc := moveProgram(t), must(toolchain.Find())
	supported, n := toolchain.Supported(), p.Kernels[0].Native
	n.Objects = map[string][]byte{"z80": []byte("for another processor")}
	for rank, name := range supported[:min(2, len(supported))] {
		n.Objects[name] = must(cc.Build(fmt.Sprintf("#define MARK %d\n%s", 1000*(rank+1), n.Source), must(toolchain.ParseTargets(name))[0]))
	}
	p = must(artifact.Decode(artifact.Encode(p)))
	t.Setenv("CC", "/no/such/cc")
	m := newMover(open(t, Options{Devices: oneCPU(t)}), p, "ordinary", 100)
	if notes := m.run(t, Overrides{}, 1); notes != 1000 || m.report.Devices[0].Backend != BackendNative {
		t.Errorf("the notes are %d, and the report %+v", notes, m.report.Devices[0])
	}
}

// The test runs itself where the loader finds no driver.
func TestTheCPUNeedsNoDriver(t *testing.T) {
	p := moveProgram(t)
	if os.Getenv("TEST_WITHOUT_DRIVERS") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TEST_WITHOUT_DRIVERS=1", "OCL_ICD_VENDORS="+t.TempDir(), "OCL_ICD_FILENAMES=", "HPART_TEST_DEVICES=", "HPART_CACHE="+t.TempDir())
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	if all := must(Devices()); len(all) != 1 || all[0].Backend != BackendNative || all[0].Type != "cpu" {
		t.Fatalf("the devices are %+v", all)
	}
	for _, opts := range []Options{{}, {Devices: "0,0", Discrete: true, Split: []float64{40, 60}}, {Reference: true}} {
		c := must(Open(opts))
		for memory := range memoryKinds {
			m := newMover(c, p, memory, 3000)
			m.run(t, Overrides{}, 4)
			if d := m.report.Devices[0]; d.Backend != BackendNative || opts.Discrete && d.BytesIn == 0 {
				t.Errorf("%+v: the report is %+v", opts, d)
			}
		}
		mustDo(c.Close())
	}
	_, err := Open(Options{CPU: BackendOpenCL})
	wantError(t, err, "pocl-opencl-icd")
	t.Setenv("CC", "/no/such/cc")
	wantError(t, newMover(open(t, Options{}), p, "ordinary", 10).launch(Overrides{}, 1), "no C compiler")
}

func TestNativeCodeTakesUnalignedVectorsInPlace(t *testing.T) {
	moveProgram(t) // it skips without a compiler
	k := compile(t, "kernel void k(global int16 *x) { x[get_global_id(0)] += 1; }")
	memory, report := make([]int32, 16*64+4), new(Report)
	c := open(t, Options{Devices: oneCPU(t)}).With(Overrides{Report: report})
	for _, start := range []int{0, 2} { // at least one is not at a multiple of 64 bytes
		clear(memory)
		x := memory[start:][:16*64]
		mustDo(c.Run(k, Range1D(64), Buffer(x)))
		same(t, x, slices.Repeat([]int32{1}, len(x)))
		if d := report.Devices[0]; d.Backend != BackendNative || d.BytesIn != 0 {
			t.Errorf("the report is %+v", d)
		}
	}
}

func TestARaggedLaunchRunsNatively(t *testing.T) {
	const n, group = 91, 40
	k := compile(t, "kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }", "-cl-std=CL2.0")
	c := open(t, Options{Devices: oneCPU(t), CPU: BackendNative})
	want := slices.Concat(slices.Repeat([]int32{group}, 2*group), slices.Repeat([]int32{n % group}, n%group))
	for _, out := range [][]int32{make([]int32, n), must(AllocManaged[int32](c, n))} {
		var report Report
		mustDo(c.With(Overrides{Report: &report}).Run(k, Range1D(n).WithLocal(group), Buffer(out)), c.Acquire(Reads(out)))
		same(t, out, want)
		if d := report.Devices[0]; d.Backend != BackendNative || d.WorkGroups != 3 {
			t.Errorf("got %+v", d)
		}
	}
}
