//go:build linux

package remote_test

import (
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	hpart "github.com/hpart/hpart/runtime"
)

func nodesOf(devices []hpart.Device) string {
	var nodes []string
	for _, d := range devices {
		if d.Node != "" || len(nodes) == 0 {
			nodes = append(nodes, d.Node)
		}
	}
	return strings.Join(nodes, ",")
}

func TestNodesThatDoNotAnswerAreNamed(t *testing.T) {
	if !beside(t, "-n 2 -o 2") {
		return
	}
	must(t, signal(2, syscall.SIGSTOP))
	_, err := hpart.Open(hpart.Options{Nodes: first + "," + first + ":7000," + second + "," + vacant})
	wantError(t, err, "node "+first+":7000: ", "refused", "node "+second+": ", "no answer", "node "+vacant+": ")
	if strings.Contains(err.Error(), "node "+first+": ") {
		t.Errorf("a sound node is blamed: %v", err)
	}

	// Nothing has been settled, so another list can be tried.
	must(t, os.Unsetenv("HPART_NODES"))
	if got := nodesOf(open(t, hpart.Options{Nodes: first}).Devices()); got != ","+first {
		t.Errorf("the devices are on %q, want here and on %s", got, first)
	}
	if got := nodesOf(open(t, hpart.Options{}).Devices()); got != "" {
		t.Errorf("a context that names no node has %q", got)
	}
	if got := nodesOf(open(t, hpart.Options{Nodes: first, Devices: first}).Devices()); got != first {
		t.Errorf("a node's name selects %q", got)
	}
	_, err = hpart.Open(hpart.Options{Nodes: second})
	wantError(t, err, "settled")
	if os.Getenv("POCL_DEVICES") != "" {
		t.Error("PoCL's variables are left for child processes")
	}
}

func TestAnotherServerIsNamed(t *testing.T) {
	if !beside(t, "-n 1", "HPART_NODE_TIMEOUT=1s") {
		return
	}
	for _, address := range []string{"127.0.0.1:7000", "127.0.0.1:7001"} {
		listener, err := net.Listen("tcp", address)
		must(t, err)
		go func() { // it hangs up as pocld does, but says nothing
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go func() {
					_, _ = io.Copy(io.Discard, conn)
					_ = conn.Close()
				}()
			}
		}()
	}
	_, err := hpart.Open(hpart.Options{Nodes: "127.0.0.1:7000"})
	wantError(t, err, "node 127.0.0.1:7000 did not answer")
}

func TestMissingDeviceIsNamed(t *testing.T) {
	if beside(t, "-n 3") {
		_, err := hpart.Open(hpart.Options{Nodes: "ssh://" + first + ",ssh://" + second + "/5,ssh://" + third})
		wantError(t, err, "node "+second, "[5]")
	}
}

func TestMissingEngineIsExplained(t *testing.T) {
	if beside(t, "-n 1") {
		t.Setenv("HPART_ENGINE", t.TempDir())
		_, err := hpart.Open(hpart.Options{})
		wantError(t, err, "HPART_ENGINE", "pocl-remote=6.0")
	}
}

func TestPoCLsOwnVariablesNameNodes(t *testing.T) {
	if !beside(t, "-n 2 -o 2", "POCL_DEVICES=remote remote", "POCL_REMOTE0_PARAMETERS="+second+":10998/0", "POCL_REMOTE1_PARAMETERS="+first+"/0") {
		return
	}
	t.Setenv("OCL_ICD_VENDORS", os.Getenv("HPART_ENGINE")+"/etc/OpenCL/vendors")
	t.Setenv("HPART_ENGINE", "")
	t.Setenv("HPART_NODES", "")
	if got := nodesOf(open(t, hpart.Options{}).Devices()); got != second+","+first {
		t.Errorf("the devices are on %q", got)
	}
}
