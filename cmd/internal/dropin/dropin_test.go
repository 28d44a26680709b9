//go:build linux

package dropin

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hpart/hpart/internal/icd"
)

var seeds = flag.Int("seeds", 12, "how many random sequences of calls to compare")

// refusedSource makes hpart pass a program through.
const refusedSource = "kernel void odd(global int *x) { x[0] = (_BitInt(7))x[0]; }"

func TestRandomCallsGiveWhatPoCLGives(t *testing.T) {
	prepare(t)
	line := []string{built("random"), "1", strconv.Itoa(*seeds), "300"}
	want := strings.Split(setup{}.succeed(t, line...).stdout, "\n")
	for name, c := range map[string]struct {
		setup          setup
		splits, passes bool
	}{
		"usual":     {usual.with("MORE_SOURCE=" + refusedSource), false, true},
		"halves":    {halves.with("MORE_SOURCE=" + refusedSource), true, true},
		"no driver": {noDriver, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			o, total := c.setup.exec(t, line...)
			got, seed := strings.Split(o.stdout, "\n"), ""
			for i := range want {
				if strings.HasPrefix(want[i], "seed") {
					seed = want[i]
				}
				if got[i] != want[i] {
					t.Fatalf("%s, line %d: got %q, want %q", seed, i+1, got[i], want[i])
				}
			}
			if (total.Split > total.Launches/2) != c.splits || (total.PassedThrough > 0) != c.passes || total.Failed > 0 {
				t.Errorf("the summary is %+v", total.Counts)
			}
		})
	}
}

func TestScenes(t *testing.T) {
	prepare(t)
	for _, scene := range []string{"user_events", "callbacks", "profiling", "binaries", "linking", "linking_macros", "included", "host_pointers", "overreading", "reusing", "threads", "forking"} {
		t.Run(scene, func(t *testing.T) {
			for _, s := range []setup{usual, noDriver} {
				if _, total := s.exec(t, built("scenes"), scene); total.Launches == 0 || total.PassedThrough > 0 {
					t.Errorf("with %q, the summary is %+v", s, total.Counts)
				}
			}
			if _, total := halves.exec(t, built("scenes"), scene); total.Split != total.Launches || total.BytesIn == 0 {
				t.Errorf("in halves, the summary is %+v", total.Counts)
			}
		})
	}
	for _, s := range []setup{usual, halves, noDriver} {
		s.exec(t, built("scenes"), "build_errors", "images", "beyond_an_image")
	}
	noDriver.exec(t, built("scenes"), "reusing_lost", "unbacked")
	setup{"HPART_CPU=native"}.exec(t, built("scenes"), "unbacked")
	usual.exec(t, built("scenes"), "assembly", "included_earlier", "lending_again", "no_signal_stack")
}

func TestWhatHpartCannotTakeIsPassedThroughAndTold(t *testing.T) {
	prepare(t)
	foreign := halves.with("BINARY=" + filepath.Join(t.TempDir(), "binary"))
	foreign.succeed(t, built("scenes"), "save")
	for scene, reason := range map[string]string{
		"refused": `source\.cl:2:`, "refused_binary": `source\.cl:2:`, "linking_types": `\S*source\.cl:1:14: error: redefinition of 'T'`,
		"load": "the program gave a driver's binary", "shared_memory": "it uses shared virtual memory",
	} {
		o, total := foreign.exec(t, built("scenes"), scene)
		if total.PassedThrough != 1 || !regexp.MustCompile("hpart: add: 1 launch passed through: "+reason).MatchString(o.stderr) {
			t.Errorf("%s: the summary is %+v, after\n%s", scene, total.Counts, o.stderr)
		}
	}
}

func TestLaunchesThatArePassedThroughLeaveTheirDataOnTheDevice(t *testing.T) {
	prepare(t)
	const size, slack = 4096, 128
	const number, image = 4, 8 * 4 * 3 * 4
	for scene, want := range map[string][2]int64{
		"refused_loop":   {size + slack, 2 * size},
		"refused_maps":   {2*size + slack + 3*number, 4 * number},
		"refused_images": {2 * image, image},
	} {
		if _, total := halves.exec(t, built("scenes"), scene); [2]int64{total.BytesIn, total.BytesOut} != want {
			t.Errorf("%s: the summary is %+v, want the bytes %d", scene, total.Counts, want)
		}
	}
	halves.exec(t, built("scenes"), "refused_turns")
	usual.exec(t, built("scenes"), "refused_turns", "refused_maps", "refused_images")
}

func TestKernelThatStraysRunsAsOnItsDriver(t *testing.T) {
	prepare(t)
	setup{}.succeed(t, built("scenes"), "straying")
	for _, s := range []setup{usual, halves} {
		if _, total := s.exec(t, built("scenes"), "straying"); total.PassedThrough != 3 {
			t.Errorf("with %q, the summary is %+v", s, total.Counts)
		}
	}
	usual.exec(t, built("scenes"), "refused_straying")
}

func TestEmptyWaitListIsAnsweredAsTheDriverDoes(t *testing.T) {
	prepare(t)
	want := setup{}.succeed(t, built("scenes"), "empty_wait_list").stdout
	if o, _ := usual.exec(t, built("scenes"), "empty_wait_list"); o.stdout != want {
		t.Errorf("got %q, want %q", o.stdout, want)
	}
}

func TestBufferMayExceedTheLeastDevicesLimit(t *testing.T) {
	prepare(t)
	const oclgrind = "/usr/lib/oclgrind/liboclgrind-rt-icd.so" // whose limit is far below PoCL's
	if _, err := os.Stat(oclgrind); err != nil && os.Getenv("CI") == "" {
		t.Skip("Oclgrind is missing")
	}
	usual.with("OCL_ICD_VENDORS="+besidePoCL(t, oclgrind)).exec(t, built("scenes"), "beyond_the_limit")
}

func TestProgramThatIsKilledHasStillToldWhatWasPassedThrough(t *testing.T) {
	prepare(t)
	o := usual.run(t, built("hpart"), "exec", built("scenes"), "refused", "killed")
	if o.state.String() != "signal: killed" || !strings.Contains(o.stderr, "add: 1 launch passed through") {
		t.Errorf("%v\n%s", o.state, o.stderr)
	}
}

func TestBinaryOfVersion1KeepsItsSplit(t *testing.T) {
	prepare(t)
	path, err := filepath.Abs("testdata/add-v1.bin")
	if err != nil {
		t.Fatal(err)
	}
	if _, total := halves.with("BINARY="+path).exec(t, built("scenes"), "load"); total.Split != 1 {
		t.Errorf("the summary is %+v", total.Counts)
	}
}

func TestPrintedLinesKeepTheirOrderUpToTheExit(t *testing.T) {
	prepare(t)
	want := setup{}.succeed(t, built("scenes"), "printing", "finish").stdout
	for _, s := range []setup{usual, halves} {
		if o, _ := s.exec(t, built("scenes"), "printing"); o.stdout != want {
			t.Errorf("with %q, got %q, want %q", s, o.stdout, want)
		}
	}
}

func TestSummaryCoversChildren(t *testing.T) {
	prepare(t)
	o, total := halves.exec(t, "sh", "-c", `"$0" plain && "$0" plain && ! "$0" killed`, built("scenes"))
	if total.Split != 2 || len(total.Kernels) != 1 || !strings.Contains(o.stderr, "1 of 3 processes have not called exit") {
		t.Fatalf("the summary is %+v, after\n%s", total, o.stderr)
	}
	if k := total.Kernels[0]; k.Name != "add" || k.Time <= 0 || len(k.Devices) != 2 || k.Devices[0].WorkItems != 1024 || total.BytesOut < 8192 {
		t.Errorf("the kernel is %+v, and the totals %+v", k, total.Counts)
	}
}

func TestLearnedTimesTrainAModel(t *testing.T) {
	prepare(t)
	sweep := filepath.Join(t.TempDir(), "learned.jsonl")
	_, total := usual.with("HPART_DEVICES=0,0", "HPART_LEARNED="+sweep, "HPART_CACHE="+t.TempDir()).exec(t, built("scenes"), "repeating")
	if total.Launches != 600 {
		t.Errorf("the summary is %+v", total.Counts)
	}
	usual.succeed(t, built("hpart"), "train", sweep, "-o", "model.json")
}

// The benchmark checks its hand-written programs, which share the process with a runtime of its own.
func TestHandWrittenLoopsBesideASecondRuntime(t *testing.T) {
	prepare(t)
	usual.with(halves...).exec(t, built("hpart"), "bench", "programs", "--devices", "0,0", "--sizes", "tiny", "--budget", "1s", "jacobi")
}

func TestExecEndsAsTheProgramDoes(t *testing.T) {
	prepare(t)
	for want, line := range map[string][]string{
		"exit status 7":              {"sh", "-c", `[ "$1" = --help ] && exit 7`, "sh", "--help"},
		"exit status 9":              {"--", "sh", "-c", `trap 'exit 9' TERM; kill $PPID; while :; do sleep 0.01; done`},
		"exit status 3":              {built("scenes"), "exit_in_handler"},
		"exit status 4":              {built("scenes"), "exit_in_callback"},
		"exit status 5":              {"sh", "-c", `echo exit 5 >bare; chmod +x bare; PATH=.:$PATH "$0" exec bare`, built("hpart")},
		"exit status 127":            {"./missing"},
		"exit status 2":              {},
		"exit status 1":              {"--summary", "missing/summary.json", "true"},
		"signal: terminated":         {"sh", "-c", "kill $$"},
		"signal: segmentation fault": {"sh", "-c", "ulimit -c 0; kill -" + fmt.Sprint(int(syscall.SIGSEGV)) + " $$"},
	} {
		if o := usual.run(t, append([]string{built("hpart"), "exec"}, line...)...); o.state.String() != want || strings.Contains(o.stderr, "goroutine") {
			t.Errorf("%q: got %v, want %s\n%s", line, o.state, want, o.stderr)
		}
	}
}

func TestWrongSettingIsNamed(t *testing.T) {
	prepare(t)
	o := usual.with("HPART_SPLIT=half").run(t, built("hpart"), "exec", built("scenes"), "plain")
	if o.state.Success() || !strings.Contains(o.stderr, "hpart: error: HPART_SPLIT") {
		t.Errorf("%v\n%s", o.state, o.stderr)
	}
}

func TestRegisteredForTheMachine(t *testing.T) {
	prepare(t)
	vendors := besidePoCL(t, built(icd.Shim))
	registered := halves.with("OCL_ICD_VENDORS="+vendors, "PLATFORM=hpart", "HPART_LOG=on")
	o := registered.succeed(t, built("scenes"), "plain", "refused")
	if strings.Count(o.stderr, " 50% ") != 2 || !strings.Contains(o.stderr, "1 launch passed through") {
		t.Errorf("the log is\n%s", o.stderr)
	}
	// The runtime sees the real devices, and never the drop-in.
	want := usual.succeed(t, built("hpart"), "devices").stdout
	for _, line := range [][]string{{"devices"}, {"exec", built("hpart"), "devices"}} {
		if got := registered.succeed(t, append([]string{built("hpart")}, line...)...).stdout; got != want {
			t.Errorf("%q lists\n%s\nwant\n%s", line, got, want)
		}
	}
}

func TestEntriesTakeTheirFunctionsArguments(t *testing.T) {
	served := entries()
	for _, f := range icd.Functions() {
		want := f.Arguments
		if f.Result == "OBJECT" {
			want--
		}
		if e := served[f.Name]; e.arguments != 0 && e.arguments != want {
			t.Errorf("%s takes %d arguments, want %d", f.Name, e.arguments, want)
		}
		delete(served, f.Name)
	}
	for name := range served {
		t.Errorf("%s is not in the dispatch table", name)
	}
}
