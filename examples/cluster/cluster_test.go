//go:build linux

package main

import (
	"bufio"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

func needNodes(t *testing.T) {
	t.Helper()
	if output, err := exec.Command("./nodes.sh", "-c").CombinedOutput(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s", output)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The cases give right results on four unequal nodes, and move the bytes that the
// model says they do.
func TestCasesOnFourNodes(t *testing.T) {
	const marker = "HPART_TEST_BESIDE_NODES"
	if os.Getenv(marker) == "" {
		needNodes(t)
		for _, peers := range []string{"HPART_PEERS=0", "HPART_PEERS=1"} {
			command := exec.Command("./nodes.sh", "-n", "4", "-o", "4", os.Args[0], "-test.timeout=3m", "-test.run=^"+t.Name()+"$")
			command.Env = append(os.Environ(), marker+"=1", "HPART_PROFILE=off", "HPART_CUT=", peers)
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", peers, err, output)
			}
		}
		return
	}
	split := []float64{40, 30, 20, 10}
	ctx, err := hpart.Open(hpart.Options{Devices: "remote", Split: split})
	must(t, err)
	defer func() { must(t, ctx.Close()) }()
	for _, kind := range []cases.Kind{cases.Wave, cases.Matrix, cases.NBody} {
		c, err := kind.New(ctx, 640)
		must(t, err)
		var report hpart.Report
		for range 4 {
			must(t, c.Step(ctx.With(hpart.Overrides{Report: &report})))
		}
		must(t, c.Check(ctx))

		p, err := c.Problem()
		must(t, err)
		p.Shares = split
		p.Platform, p.Devices, err = ctx.Platform()
		must(t, err)
		result, err := p.Platform.Evaluate(p.Communication(p.Cut()))
		must(t, err)
		modelled := map[string]float64{}
		for _, link := range result.Links {
			modelled[link.Name] = link.Bytes
		}
		for d, moved := range report.Devices {
			in, out := modelled["network -> "+p.Devices[d]], modelled[p.Devices[d]+" -> network"]
			if in == 0 || math.Abs(float64(moved.BytesIn)/in-1) > 0.05 || math.Abs(float64(moved.BytesOut)/out-1) > 0.05 {
				t.Errorf("%s: %s gets %d bytes a step and sends %d; the model says %.0f and %.0f", kind.Name, moved.Name, moved.BytesIn, moved.BytesOut, in, out)
			}
		}

		// The check is not blind: one step too many or an overwritten result fails it.
		if kind.Name != cases.Matrix.Name {
			must(t, c.Compute(ctx))
			must(t, c.Step(ctx))
		} else {
			c, err = kind.New(ctx, 64)
			must(t, err)
		}
		if c.Check(ctx) == nil {
			t.Errorf("%s passes its check with wrong results", kind.Name)
		}
	}
}

// processesIn counts the processes of a process namespace that have not ended.
func processesIn(namespace string) (count int) {
	links, _ := filepath.Glob("/proc/[0-9]*/ns/pid")
	for _, link := range links {
		stat, _ := os.ReadFile(filepath.Join(link, "../../stat"))
		if target, _ := os.Readlink(link); target == namespace && !strings.Contains(string(stat), ") Z ") {
			count++
		}
	}
	return count
}

func TestNodesEndWithTheScript(t *testing.T) {
	needNodes(t)
	for _, signal := range []syscall.Signal{0, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		command := exec.Command("./nodes.sh", "-o", "1", "sh", "-c", "readlink /proc/self/ns/pid; read line; exit 7")
		command.Env = append(os.Environ(), "NODE_HPART=/bin/false", "TMPDIR="+t.TempDir()) // nobody logs in
		input, err := command.StdinPipe()
		must(t, err)
		output, err := command.StdoutPipe()
		must(t, err)
		must(t, command.Start())
		line, err := bufio.NewReader(output).ReadString('\n')
		must(t, err)
		namespace := strings.TrimSpace(line)
		if count := processesIn(namespace); count < 4 {
			t.Errorf("only %d processes run", count)
		}
		if signal == 0 {
			must(t, input.Close())
		} else {
			must(t, command.Process.Signal(signal))
		}
		for start := time.Now(); processesIn(namespace) > 0; time.Sleep(20 * time.Millisecond) {
			if time.Since(start) > 30*time.Second {
				t.Errorf("signal %d leaves processes running", signal)
				must(t, input.Close())
				break
			}
		}
		_ = command.Wait()
		if signal == 0 && command.ProcessState.ExitCode() != 7 {
			t.Errorf("the command's status 7 comes back as %v", command.ProcessState)
		}
	}
}
