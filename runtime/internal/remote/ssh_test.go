//go:build linux

package remote_test

import (
	"fmt"
	"os"
	"os/exec"
	ossignal "os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	hpart "github.com/hpart/hpart/runtime"
)

// eventually waits for a condition.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("it never happens that %s", what)
		}
	}
}

func noneLeft() bool {
	return len(slices.Concat(running("pocld"), running("ssh"), running("hpart"), running("exe"))) == 0
}

// wantWork checks that the context's nodes compute.
func wantWork(t *testing.T, ctx *hpart.Context) {
	t.Helper()
	var report hpart.Report
	x := counting(1024)
	must(t, ctx.With(hpart.Overrides{Report: &report}).Run(kernel(t, "triple"), hpart.Range1D(len(x)), hpart.Buffer(x)))
	if x[1] != 3 || x[1023] != 3*1023 || len(report.Warnings) > 0 {
		t.Errorf("the last element is %d, and the report %v", x[1023], &report)
	}
}

// configure puts lines at the top of the ssh configuration, where they prevail.
func configure(t *testing.T, lines string) {
	t.Helper()
	rest, err := os.ReadFile(labFile("ssh_config"))
	must(t, err)
	must(t, os.WriteFile(labFile("ssh_config"), append([]byte(lines+"\nHost *\n"), rest...), 0o600))
}

// replaceHpart gives the k-th node a script for its hpart. The real one is then $real.
func replaceHpart(t *testing.T, k int, script string) {
	t.Helper()
	path := filepath.Join(home(k), ".local/bin/hpart")
	must(t, os.Remove(path))
	must(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\nreal='%s'\n%s\n", os.Getenv("NODE_HPART"), script), 0o700))
}

func TestUsersConfigurationIsFollowed(t *testing.T) {
	if !beside(t, "-n 3 -o 1") {
		return
	}
	configure(t, "Host behind\nHostName "+third+"\nProxyJump node@"+second+":2222\nRequestTTY force\nRemoteCommand tmux\n"+
		"Host "+second+"\nUser nobody\nPort 1")
	replaceHpart(t, 3, `printf 'Welcome, says a login script'; exec "$real" "$@"`)
	ctx := open(t, hpart.Options{Nodes: first + ",ssh://node@" + second + ":2222,ssh://behind", Devices: "remote", Split: []float64{30, 30, 40}})
	if got, want := nodesOf(ctx.Devices()), first+","+second+":2222,behind"; got != want {
		t.Errorf("the devices are on %q, want %q", got, want)
	}
	wantWork(t, ctx)
}

func TestBadKeysAndAbsentNodesAreNamed(t *testing.T) {
	if !beside(t, "-n 4") {
		return
	}
	const fourth = "10.77.0.104"
	must(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", labFile("other")).Run())
	other, err := os.ReadFile(labFile("other.pub"))
	must(t, err)
	must(t, os.WriteFile(labFile("changed_hosts"), append([]byte("* "), other...), 0o600))
	config, err := os.ReadFile(labFile("ssh_config"))
	must(t, err)
	// Keys add up, so the right one is taken from the second node.
	must(t, os.WriteFile(labFile("ssh_config"), []byte(strings.Replace(string(config), "IdentityFile", "#", 1)), 0o600))
	configure(t, fmt.Sprintf("Host %s\nIdentityFile %q\nHost * !%[1]s\nIdentityFile %[3]q\n", second, labFile("other"), labFile("key"))+
		fmt.Sprintf("Host %s\nUserKnownHostsFile /dev/null\nHost %s\nUserKnownHostsFile %q", third, fourth, labFile("changed_hosts")))

	_, err = hpart.Open(hpart.Options{Nodes: os.Getenv("HPART_NODES") + ",ssh://" + first + ":7000,ssh://" + vacant})
	wantError(t, err, "node ")
	lines := strings.Split(err.Error(), "\n")
	wants := [][2]string{
		{second, "Permission denied"}, {third, "Host key verification failed"}, {fourth, "has changed"},
		{first + ":7000", "refused"}, {vacant, "connect to host"},
	}
	if len(lines) != len(wants) {
		t.Fatalf("want a line for each of %d nodes, got %v", len(wants), err)
	}
	for i, want := range wants {
		if !strings.Contains(lines[i], "node "+want[0]+": ssh failed: ") || !strings.Contains(lines[i], want[1]) {
			t.Errorf("got %q, want %q", lines[i], want)
		}
	}
	eventually(t, "the sound node's daemon ends", noneLeft)
	wantWork(t, open(t, hpart.Options{Nodes: "ssh://" + first, Devices: "remote"}))
}

func TestNodesThatCannotServeSayWhy(t *testing.T) {
	if !beside(t, "-n 5") {
		return
	}
	replaceHpart(t, 1, `HPART_ENGINE=$HOME exec "$real" "$@"`)
	replaceHpart(t, 2, `echo; echo hpart node protocol 99; exec cat`)
	replaceHpart(t, 3, `exec "$real" absent`)
	replaceHpart(t, 4, `echo waiting for a disk >&2; exec cat`)
	replaceHpart(t, 5, `mkdir -p bin lib/pocl; : >lib/pocl/libpocl-devices-remote.so; ln -s /bin/false bin/pocld; echo libgpu.so >gpu.icd
		HPART_ENGINE=$HOME OCL_ICD_VENDORS=$HOME exec "$real" "$@"`)
	_, err := hpart.Open(hpart.Options{})
	wantError(t, err, "node "+first+": "+home(1)+" has no lib/pocl",
		"node "+second+`: its hpart speaks protocol "99"`, "hpart node install ssh://"+second,
		"node "+third+": it is not set up", "hpart node install ssh://"+third,
		"node 10.77.0.104: ssh started no daemon in 6s. waiting for a disk",
		"node 10.77.0.105: its daemon has ended (exit status 1); it served gpu.icd, pocl.icd")

	_, err = hpart.Open(hpart.Options{Peers: true})
	wantError(t, err, "node "+first+" cannot be a peer")
	t.Setenv("PATH", t.TempDir())
	_, err = hpart.Open(hpart.Options{})
	wantError(t, err, "node "+first+": ssh is not on the PATH")
}

func TestNodeIsSetUpFromTheHost(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	must(t, os.RemoveAll(filepath.Join(home(1), ".local")))
	_, err := hpart.Open(hpart.Options{})
	wantError(t, err, "node "+first+": it is not set up", "hpart node install ssh://"+first)

	install := exec.Command(os.Getenv("NODE_HPART"), "node", "install", "ssh://"+first+":7000", "ssh://"+first)
	install.Dir = t.TempDir()
	output, err := install.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "node "+first+":7000: ssh failed") || !strings.Contains(string(output), "node "+first+" is ready") {
		t.Fatalf("%v\n%s", err, output)
	}
	if files, _ := filepath.Glob(filepath.Join(home(1), ".cache/hpart/bin/*")); len(files) != 1 {
		t.Errorf("the node has %q", files)
	}
	wantWork(t, open(t, hpart.Options{Devices: "remote"}))
}

// processorTicks returns the time that a process has run in user mode, in hundredths of a second.
func processorTicks(pid int) (ticks int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat)); len(fields) > 13 {
		_, _ = fmt.Sscan(fields[13], &ticks)
	}
	return ticks
}

func TestKernelEndsWithItsProgram(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	ossignal.Notify(make(chan os.Signal, 1), syscall.SIGINT) // or children inherit the script's ignoring of it
	spin := func(trips string) *exec.Cmd {
		return exec.Command(os.Getenv("NODE_HPART"), "run", "testdata/kernels.cl", "--kernel", "spin", "--devices", "remote",
			"--global", "65536", "--arg", "x=zeros:65536", "--arg", "trips="+trips)
	}
	output, err := spin("1").CombinedOutput() // after which nothing is left to build
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	eventually(t, "all ends after the program", noneLeft)
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		program := spin("2000000000") // for a day or more
		program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		must(t, program.Start())
		eventually(t, "the kernel runs", func() bool {
			return slices.ContainsFunc(daemons(1), func(pid int) bool { return processorTicks(pid) > 50 })
		})
		must(t, syscall.Kill(-program.Process.Pid, s)) // as a terminal does
		wantError(t, program.Wait(), "")
		eventually(t, fmt.Sprint("all ends after ", s), noneLeft)
	}
	if files, _ := filepath.Glob(filepath.Join(home(1), "hpart-*")); len(files) > 0 {
		t.Errorf("the node is left with %q", files)
	}
}

func TestNodeOutlivesAnInterruptThatIsCaught(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	must(t, syscall.Setpgid(0, 0))
	caught := make(chan os.Signal, 1)
	ossignal.Notify(caught, syscall.SIGINT)
	ctx := open(t, hpart.Options{Devices: "remote"})
	must(t, syscall.Kill(-os.Getpid(), syscall.SIGINT))
	<-caught
	wantWork(t, ctx)

	// Without its ssh the node is lost, and its daemon ends.
	must(t, syscall.Kill(running("ssh")[0], syscall.SIGKILL))
	wantError(t, ctx.Run(kernel(t, "triple"), hpart.Range1D(64), hpart.Buffer(counting(64))), "node "+first+" is lost: ssh has ended")
	eventually(t, "the daemon ends", noneLeft)
}

func TestLostNodesDaemonIsEnded(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	ctx := open(t, hpart.Options{Devices: "remote"})
	must(t, signal(1, syscall.SIGSTOP))
	wantError(t, ctx.Run(kernel(t, "triple"), hpart.Range1D(64), hpart.Buffer(counting(64))), "node "+first+" is lost: it gave no answer")
	eventually(t, "the frozen daemon ends", noneLeft)
}

// Probes wait behind an upload, here for twice the timeout.
func TestSlowUploadIsNoLoss(t *testing.T) {
	if beside(t, "-n 1 -r 4mbit") {
		ctx := open(t, hpart.Options{Devices: "remote"})
		in, out := counting(640*1024), make([]int32, 1)
		must(t, ctx.Run(kernel(t, "sum"), hpart.Range1D(1), hpart.Buffer(in), hpart.Value(int32(len(in))), hpart.Buffer(out)))
		if want := int64(len(in)) * int64(len(in)-1) / 2; out[0] != int32(want) {
			t.Errorf("the sum is %d, want %d", out[0], int32(want))
		}
	}
}

func TestNodesKernelPrintsOnTheHost(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	printed, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	must(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = printed
	ctx := open(t, hpart.Options{Devices: "remote"})
	// The engine would not send arguments that are all zeros, as those of the first two are.
	must(t, ctx.Run(kernel(t, "greet"), hpart.Range1D(1)))
	for _, n := range []int32{0, 7} {
		must(t, ctx.Run(kernel(t, "print"), hpart.Range1D(1), hpart.Value(n)))
	}
	eventually(t, "the lines arrive", func() bool {
		text, _ := os.ReadFile(printed.Name())
		return string(text) == "hello\nnumber 0\nnumber 7\n"
	})
}
