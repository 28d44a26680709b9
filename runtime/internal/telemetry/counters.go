package telemetry

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A counter of energy only ever rises, but for starting again from zero at Wrap.
type counter struct {
	Name string
	// Wrap is zero for a counter that is too wide to wrap.
	Wrap   float64
	Joules func() (float64, error)
}

// Since returns the joules between two readings, if the counter wrapped at most once.
func (c *counter) Since(before, now float64) float64 {
	if now < before {
		return max(now+c.Wrap-before, 0)
	}
	return now - before
}

// powercapDir is where Linux shows RAPL, on AMD's processors too.
const powercapDir = "/sys/class/powercap"

// raplCounters returns a counter for each package and for its memory. The zones of cores
// and of the whole platform overlap with those, and are left out.
func raplCounters(dir string) ([]counter, error) {
	entries, _ := os.ReadDir(dir) // no folder is no counter
	var counters []counter
	for _, entry := range entries {
		zone := filepath.Join(dir, entry.Name())
		number, isRAPL := strings.CutPrefix(entry.Name(), "intel-rapl:")
		text, _ := os.ReadFile(filepath.Join(zone, "name"))
		name := strings.TrimSpace(string(text))
		socket, _, _ := strings.Cut(number, ":")
		switch {
		case isRAPL && strings.HasPrefix(name, "package"):
			name = "CPU " + name
		case isRAPL && name == "dram":
			name = "memory of zone " + socket
		default:
			continue
		}
		c := counter{Name: name + " (RAPL)", Joules: func() (float64, error) { return microjoules(filepath.Join(zone, "energy_uj")) }}
		_, err := c.Joules()
		if errors.Is(err, fs.ErrPermission) {
			return nil, errors.New("this user may not read its RAPL counters")
		}
		if err != nil {
			return nil, err
		}
		c.Wrap, _ = microjoules(filepath.Join(zone, "max_energy_range_uj"))
		counters = append(counters, c)
	}
	if len(counters) == 0 {
		return nil, errors.New("the machine shows no RAPL counter")
	}
	return counters, nil
}

func microjoules(path string) (float64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s holds no number", path)
	}
	return float64(n) / 1e6, nil
}

// An nvmlGPU is a GPU that NVML lists.
type nvmlGPU struct {
	Model string
	// counter has no Joules if the GPU is too old to have one.
	counter
}
