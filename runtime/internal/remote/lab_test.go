//go:build linux

package remote_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hpart/hpart/compiler"
	hpart "github.com/hpart/hpart/runtime"
)

const (
	script = "../../../examples/cluster/nodes.sh"
	marker = "HPART_TEST_BESIDE_NODES"
	// The nodes that the script starts, and an address of its network that nobody has:
	first, second, third, vacant = "10.77.0.101", "10.77.0.102", "10.77.0.103", "10.77.0.199"
)

// programDir holds the nodes' hpart, once a test has needed it.
var programDir string

var buildProgram = sync.OnceValues(func() (string, error) {
	var err error
	programDir, err = os.MkdirTemp("", "hpart-test-")
	if err != nil {
		return "", err
	}
	program := filepath.Join(programDir, "hpart")
	output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "../../../cmd/hpart").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, nil
})

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(programDir) // the system clears its temporary files in the end
}

// bothWays runs a test beside nodes that ssh starts, and beside daemons on open ports.
func bothWays(t *testing.T, flags string, test func(*testing.T)) {
	t.Parallel()
	for name, way := range map[string]string{"ssh": "", "ports": " -o 99"} {
		t.Run(name, func(t *testing.T) {
			if beside(t, flags+way) {
				test(t)
			}
		})
	}
}

// withPeers returns the script's flags for a value of HPART_PEERS. Peers need open ports.
func withPeers(flags, peers string) string {
	if peers == "1" {
		return flags + " -o 99"
	}
	return flags
}

// beside reports whether the test runs beside nodes of its own. If not, it starts
// them with these flags, runs the test again there, and reports false.
func beside(t *testing.T, flags string, variables ...string) bool {
	t.Helper()
	if os.Getenv(marker) != "" {
		return true
	}
	t.Parallel()
	if output, err := exec.Command(script, "-c").CombinedOutput(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s", output)
	}
	program, err := buildProgram()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	pattern := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	command := exec.CommandContext(ctx, script, append(strings.Fields(flags), os.Args[0], "-test.v", "-test.timeout=150s", "-test.run", pattern)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "HPART_") && !strings.HasPrefix(v, "HPART_ENGINE=") || strings.HasPrefix(v, "POCL_DEVICES=")
	})
	command.Env = slices.Concat(command.Env, []string{marker + "=1", "NODE_HPART=" + program, "HPART_PROFILE=off", "HPART_NODE_TIMEOUT=2s"}, variables)
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

func open(t *testing.T, options hpart.Options) *hpart.Context {
	t.Helper()
	ctx, err := hpart.Open(options)
	must(t, err)
	t.Cleanup(func() { must(t, ctx.Close()) })
	return ctx
}

func kernel(t *testing.T, name string) *hpart.Kernel {
	t.Helper()
	compiled, err := compiler.Compile("testdata/kernels.cl", compiler.Options{})
	must(t, err)
	return hpart.NewProgram(compiled.Program).Kernel(name)
}

// server returns the process that the k-th node, from 1, started with: its sshd or its daemon.
func server(k int) string { return strings.Fields(os.Getenv("NODE_PIDS"))[k-1] }

// running returns the processes of a name that have not ended.
func running(name string) (pids []int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		if number, state, found := strings.Cut(string(stat), " ("+name+") "); found && state[0] != 'Z' {
			pid, _ := strconv.Atoi(number)
			pids = append(pids, pid)
		}
	}
	return pids
}

// daemons returns the k-th node's. One that ssh has started is known by its user's home.
func daemons(k int) []int {
	return slices.DeleteFunc(running("pocld"), func(pid int) bool {
		variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		return strconv.Itoa(pid) != server(k) && !strings.Contains(string(variables), "HOME="+home(k)+"\x00")
	})
}

// labFile returns the path of one of the files that the script has made.
func labFile(name string) string { return filepath.Join(os.Getenv("NODE_FILES"), name) }

func home(k int) string { return labFile(fmt.Sprint("node", k)) }

// signal sends a signal to the daemon of the k-th node, from 1.
func signal(k int, s syscall.Signal) error {
	pids := daemons(k)
	if len(pids) != 1 {
		return fmt.Errorf("node %d has %d daemons", k, len(pids))
	}
	pid := pids[0]
	if err := syscall.Kill(pid, s); err != nil {
		return err
	}
	// Until one thread gets a core and takes the signal, the others still answer.
	for s == syscall.SIGSTOP && !isStopped(pid) {
		time.Sleep(time.Millisecond)
	}
	return nil
}

func isStopped(pid int) bool {
	threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/stat")
	return !slices.ContainsFunc(threads, func(path string) bool {
		stat, _ := os.ReadFile(path)
		return !strings.Contains(string(stat), ") T ")
	})
}

// unplug takes the k-th node off the switch.
func unplug(k int) error {
	return exec.Command("nsenter", "--target", os.Getenv("SWITCH_PID"), "--net", "ip", "link", "set", "port"+strconv.Itoa(k), "down").Run()
}

// sent returns the bytes that the k-th node has put on its link, or for 0 this process.
func sent(k int) int {
	text, _ := os.ReadFile("/proc/" + os.Getenv("SWITCH_PID") + "/net/dev")
	_, line, _ := strings.Cut(string(text), "port"+strconv.Itoa(k)+":")
	bytes, _ := strconv.Atoi(strings.Fields(line)[0])
	return bytes
}

func counting(n int) []int32 {
	x := make([]int32, n)
	for i := range x {
		x[i] = int32(i)
	}
	return x
}
