//go:build linux

package remote_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/nodelist"
	hpart "github.com/hpart/hpart/runtime"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/remote"
	"github.com/hpart/hpart/runtime/internal/remote/guard"
)

// inNetworkOf returns a command that runs in a process's network namespace.
func inNetworkOf(pid string, command ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--target", pid, "--net"}, command...)...)
}

// listeners returns the address of each socket that listens in a process's network namespace, of any family.
func listeners(t *testing.T, pid string) (addresses []string) {
	t.Helper()
	table, err := inNetworkOf(pid, "ss", "-Hln", "--tcp", "--udp", "--unix").Output()
	must(t, err)
	for line := range strings.Lines(string(table)) {
		addresses = append(addresses, strings.Fields(line)[4])
	}
	return addresses
}

func TestOthersCanConnectToNothing(t *testing.T) {
	if !beside(t, "-n 3 -o 1") {
		return
	}
	// The first node shows what can be reached of a daemon. The third is the outsider.
	wantWork(t, open(t, hpart.Options{Nodes: first + ",ssh://" + second, Devices: "remote", Split: []float64{50, 50}}))
	connects := func(from int, host string, port int) bool {
		return inNetworkOf(server(from), "bash", "-c", `exec 3<>"/dev/tcp/$0/$1"`, host, strconv.Itoa(port)).Run() == nil
	}
	for port := 10998; port <= 11000; port++ {
		if !connects(3, first, port) {
			t.Errorf("the outsider does not reach the open port %d", port)
		}
		if connects(3, second, port) || connects(2, second, port) || connects(2, "127.0.0.1", port) {
			t.Errorf("port %d is reached from another machine, or from the node itself", port)
		}
	}
	if got := listeners(t, server(2)); !slices.Equal(got, []string{second + ":2222"}) {
		t.Errorf("the node listens on %q, want sshd's port alone", got)
	}
	if got := listeners(t, strconv.Itoa(os.Getpid())); len(got) > 0 {
		t.Errorf("the host listens on %q", got)
	}
	interfaces, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/dev", daemons(2)[0]))
	must(t, err)
	if !strings.Contains(string(interfaces), "lo:") || strings.Contains(string(interfaces), "eth0:") {
		t.Errorf("the daemon has the interfaces\n%s", interfaces)
	}
}

func TestOtherProcessesCannotUseTheLocalEnd(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	specs, err := nodelist.Parse(os.Getenv("HPART_NODES"))
	must(t, err)
	nodes, err := remote.Dial(specs, false, 5*time.Second)
	must(t, err)
	addresses := listeners(t, strconv.Itoa(os.Getpid()))
	if len(addresses) != 2 {
		t.Fatalf("the host listens on %q, want two ports for PoCL", addresses)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for _, address := range addresses {
		call := exec.CommandContext(ctx, "bash", "-c", `exec cat <"/dev/tcp/${0/://}"`, address)
		if output, err := call.CombinedOutput(); err != nil || len(output) > 0 {
			t.Fatalf("a caller of %s is not hung up on: %v %q", address, err, output)
		}
	}

	// PoCL, which calls later, still gets the node.
	must(t, remote.Start(nodes, false, func() { _, _ = opencl.Devices() }))
	devices, err := opencl.Devices()
	must(t, err)
	must(t, guard.Attach(nodes, devices))
}

func TestDaemonIsRefusedWithoutANamespace(t *testing.T) {
	if !beside(t, "-n 3") {
		return
	}
	// Each limit is that of a user namespace made for it, and binds nothing else.
	for k, limit := range []string{"max_user_namespaces", "max_net_namespaces"} {
		replaceHpart(t, k+1, `exec unshare --map-root-user sh -c 'echo 0 >/proc/sys/user/`+limit+` && exec "$@"' sh "$real" "$@"`)
	}
	replaceHpart(t, 3, `exec "$real" "$@" --isolated`)
	_, err := hpart.Open(hpart.Options{})
	const refusal = ": the daemon is not started, since others could reach it"
	const cause = ": this user cannot make a network namespace (no more are allowed)"
	wantError(t, err, "node "+first+refusal+cause, "node "+second+refusal+cause, "node "+third+refusal+" through the interface")
}
