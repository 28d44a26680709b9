package telemetry

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestRAPLCountsPackagesAndMemoryOnce(t *testing.T) {
	dir := t.TempDir()
	write := func(zone, file, text string) {
		t.Helper()
		if err := os.MkdirAll(filepath.Join(dir, zone), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, zone, file), []byte(text+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := raplCounters(dir); err == nil {
		t.Error("an empty folder has counters")
	}
	for zone, name := range map[string]string{
		"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:0:1": "dram", "intel-rapl:1": "psys", "intel-rapl-mmio:0": "package-0",
	} {
		write(zone, "name", name)
		write(zone, "energy_uj", "9000000")
		write(zone, "max_energy_range_uj", "10000000")
	}
	counters, err := raplCounters(dir)
	if err != nil || len(counters) != 2 || counters[0].Name != "CPU package-0 (RAPL)" {
		t.Fatalf("got %v, %v", counters, err)
	}
	before, _ := counters[0].Joules()
	write("intel-rapl:0", "energy_uj", "2000000")
	if now, err := counters[0].Joules(); err != nil || counters[0].Since(before, now) != 3 {
		t.Errorf("across a wrap: %g J, %v", counters[0].Since(before, now), err)
	}
	write("intel-rapl:0", "energy_uj", "many")
	if _, err := raplCounters(dir); err == nil {
		t.Error("a counter with no number was taken")
	}
}

func TestNVML(t *testing.T) {
	library := filepath.Join(t.TempDir(), "libnvml.so")
	if _, err := nvmlGPUs(library); err == nil {
		t.Error("a missing library has GPUs")
	}
	if _, err := exec.LookPath("cc"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if output, err := exec.Command("cc", "-shared", "-fPIC", "-o", library, "testdata/nvml.c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	gpus, err := nvmlGPUs(library)
	if err != nil || len(gpus) != 2 || gpus[0].Model != "New GPU" || gpus[1].Joules != nil {
		t.Fatalf("got %v, %v", gpus, err)
	}
	before, _ := gpus[0].Joules()
	if now, err := gpus[0].Joules(); err != nil || math.Abs(gpus[0].Since(before, now)-1.5) > 1e-3 {
		t.Errorf("got %g J, %v", now-before, err)
	}
}
