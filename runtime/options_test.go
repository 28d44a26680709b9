package hpart

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/devicetest"
)

func TestThreadsCapACPUDevice(t *testing.T) {
	t.Setenv("HPART_THREADS", "1")
	c := open(t, Options{})
	if units := c.Devices()[0].ComputeUnits; units != 1 || !c.Devices()[0].HostMemory {
		t.Errorf("got %+v", c.Devices()[0])
	}
	must(named("histogram").run(t, c, Overrides{Split: []float64{50, 50}}, false))

	t.Setenv("HPART_THREADS", "many")
	_, err := Open(Options{})
	wantError(t, err, "HPART_THREADS")
}

func TestReproducibleLaunches(t *testing.T) {
	var shares []float64
	for _, threads := range []int{1, 64} {
		c := open(t, Options{Reproducible: true, Discrete: true, Threads: threads})
		report := must(named("in place").run(t, c, Overrides{}, false))
		if shares = append(shares, report.Devices[0].Share); report.Scheduler != Static || shares[0] != report.Devices[0].Share {
			t.Errorf("the scheduler is %s, and the first device got %v", report.Scheduler, shares)
		}
		_, err := named("in place").run(t, c, Overrides{Scheduler: Dynamic}, false)
		wantError(t, err, "need the static scheduler")
		plant(c, 1, devicetest.Run, 1)
		if _, err := named("in place").run(t, c, Overrides{Split: []float64{0, 100}}, false); !errors.Is(err, errPlanted) {
			t.Errorf("work moved to another device; the error is %v", err)
		}
	}
}

func TestTheTraceIsCompleteAfterEveryLaunch(t *testing.T) {
	dir := t.TempDir()
	want := map[string]int64{}
	for range 2 {
		c := shrinkPieces(open(t, Options{Discrete: true, Trace: filepath.Join(dir, "%p.json")}))
		for _, d := range must(named("histogram").run(t, c, Overrides{Split: []float64{50, 50}}, false)).Devices {
			want["upload"] += d.BytesIn
			want["kernel"] += d.WorkGroups
			want["download"] += d.BytesOut
		}
		want["merge"] += 65 * 4

		var events []struct {
			Cat  string
			Args struct {
				Bytes  int64
				Groups int64 `json:"work_groups"`
			}
		}
		mustDo(json.Unmarshal(must(os.ReadFile(filepath.Join(dir, strconv.Itoa(os.Getpid())+".json"))), &events))
		got := map[string]int64{}
		for _, e := range events {
			got[e.Cat] += e.Args.Bytes + e.Args.Groups
		}
		for step, amount := range want {
			if got[step] != amount {
				t.Errorf("the trace has %d for %s, and the reports %d", got[step], step, amount)
			}
		}
	}
}

func TestVariablesAsPeopleTypeThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"HPART_SPLIT": "30%,70%", "HPART_MANAGED_BYTES": "4GiB", "HPART_THREADS": "2e0", "HPART_SCHEDULER": "Static", "HPART_CUT": "Slabs",
		"HPART_DISCRETE": "yes", "HPART_REPRODUCIBLE": "On", "HPART_ADAPT": "0", "HPART_CACHE": "OFF", "HPART_ZERO_COPY": "off",
		"HPART_LOG": "off", "HPART_TRACE": "off", "HPART_LEARNED": "no", "HPART_MODEL": "none", "HPART_PROFILE": "0", "HPART_CPU": "Auto",
		"HPART_PLATFORM": "false", "HPART_NODES": "off",
	} {
		t.Setenv(name, value)
	}
	c := must(Open(Options{Devices: testDevices(t)}))
	o := c.options
	mustDo(c.Close())
	if o.Split[1] != 70 || o.ManagedBytes != 4<<30 || o.Threads != 2 || o.Scheduler != Static || o.Cut != "slabs" ||
		!o.Discrete || !o.Reproducible || o.Adapt != AdaptOff || o.CacheDir != "off" {
		t.Errorf("got %+v", o)
	}
	if files := must(os.ReadDir(".")); len(files) > 0 {
		t.Errorf("a switch was taken for a file: %v", files)
	}
	t.Setenv("HPART_TRACE", "on")
	_, err := Open(Options{})
	wantError(t, err, `HPART_TRACE: "on" does not say which file`)
	t.Setenv("HPART_TRACE", "stderr")
	_, err = Open(Options{})
	wantError(t, err, `HPART_TRACE: "stderr" names no file`)
	t.Setenv("HPART_TRACE", "off")
	_, err = Open(Options{Nodes: "on"})
	wantError(t, err, `"on" does not say which nodes`)
}
