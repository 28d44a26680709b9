package programs

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/hpart/hpart/internal/bench/timing"
	hpart "github.com/hpart/hpart/runtime"
)

// The contenders.
const (
	plainCPU      = "plain-cpu"
	plainGPU      = "plain-gpu"
	plainUnpinned = "plain-unpinned"
	hpartDefault  = "hpart"
	hpartGPU      = "hpart-gpu"
	hpartTuned    = "hpart-tuned"
	starPU        = "starpu"
)

var contenderNames = []string{plainCPU, plainGPU, plainUnpinned, starPU, hpartGPU, hpartTuned, hpartDefault}

// A Result is all that a run measured. Times are in seconds.
type Result struct {
	Cores int          `json:"cores"`
	CPU   hpart.Device `json:"cpu"`
	GPU   hpart.Device `json:"gpu"`
	// Planned is how many rows a whole run has.
	Planned int   `json:"planned"`
	Rows    []Row `json:"rows"`
}

// A Row is one program at one size.
type Row struct {
	Program string                    `json:"program"`
	Size    string                    `json:"size"`
	Problem string                    `json:"problem"`
	Timings map[string]*timing.Timing `json:"timings"`
	Halo    *Halo                     `json:"halo,omitempty"`
	Traffic *Traffic                  `json:"traffic,omitempty"`
	// NotCounted names what the timings' joules leave out.
	NotCounted []string `json:"not_counted,omitempty"`
	Error      string   `json:"error,omitempty"`
}

// speedUp returns how many times faster hpart was than the best of some contenders,
// or 0 if one of them failed or none was timed.
func (r *Row) speedUp(over ...string) float64 {
	ours, best := r.Timings[hpartDefault], math.Inf(1)
	for _, name := range over {
		if t := r.Timings[name]; t != nil && t.Error != "" {
			return 0
		} else if t != nil && t.Median > 0 {
			best = min(best, t.Median)
		}
	}
	if ours == nil || ours.Error != "" || ours.Median == 0 || math.IsInf(best, 1) {
		return 0
	}
	return best / ours.Median
}

// Failures returns a line for each row or contender that failed or gave a wrong result.
func (r *Result) Failures() (lines []string) {
	for _, row := range r.Rows {
		if row.Error != "" {
			lines = append(lines, fmt.Sprintf("%s, %s: %s", row.Program, row.Size, row.Error))
		}
		for _, name := range contenderNames {
			if t := row.Timings[name]; t != nil && t.Error != "" {
				lines = append(lines, fmt.Sprintf("%s, %s: %s: %s", row.Program, row.Size, name, t.Error))
			}
		}
	}
	return lines
}

// String returns the result as tables.
func (r *Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "CPU: %s, %d cores\nGPU: %s\n", r.CPU.Name, r.Cores, r.GPU.Name)
	if r.GPU.Type == "cpu" {
		text.WriteString("A CPU stands in for the GPU: this tests the benchmark and says nothing about speed.\n")
	}
	text.WriteString("\nWhole runs in ms: median, and half the distance between the quartiles.\n")
	lines := []string{"program\tproblem\t" + strings.Join(contenderNames, "\t") + "\tover plain\tover StarPU\tmoved"}
	for _, row := range r.Rows {
		cells := []string{row.Program, row.Problem}
		for _, name := range contenderNames {
			cells = append(cells, row.Timings[name].String())
		}
		cells = append(cells, timing.Ratio(row.speedUp(plainCPU, plainGPU, plainUnpinned)), timing.Ratio(row.speedUp(starPU)))
		moved := "-"
		if row.Traffic != nil {
			moved = fmt.Sprintf("%.2f", row.Traffic.factor(row.Traffic.Default))
		}
		cells = append(cells, moved)
		lines = append(lines, strings.Join(cells, "\t"))
	}
	text.WriteString(timing.Align(strings.Join(lines, "\n") + "\n"))
	fmt.Fprintf(&text, "The targets are 0.95 over plain, 1.00 over StarPU, and at most %.1f times the data and halos moved.\n", trafficTarget)
	if len(r.Rows) < r.Planned {
		fmt.Fprintf(&text, "Only %d of %d rows were measured.\n", len(r.Rows), r.Planned)
	}
	for _, row := range r.Rows {
		text.WriteString("\n" + row.details() + "\n")
	}
	for _, line := range r.Failures() {
		text.WriteString("\nFAILED " + line + "\n")
	}
	return text.String()
}

// details returns a line for each contender, with its setting.
func (r *Row) details() string {
	lines := []string{r.Program + ", " + r.Problem}
	for _, name := range contenderNames {
		t := r.Timings[name]
		if t == nil || t.Estimate > 0 {
			continue
		}
		line := fmt.Sprintf("  %-15s %v ms in %d runs; %s", name, t, len(t.Samples), cmp.Or(t.Error, t.Setting))
		if t.Joules > 0 {
			line += fmt.Sprintf("; %.1f J a run", t.Joules)
		}
		lines = append(lines, line)
	}
	if len(r.NotCounted) > 0 {
		lines = append(lines, "  the energy leaves out: "+strings.Join(r.NotCounted, "; "))
	}
	if r.Traffic != nil {
		lines = append(lines, "  "+r.Traffic.String())
	}
	if h := r.Halo; h != nil {
		lines = append(lines, fmt.Sprintf("  a steady step in halves moves %g bytes to the CPU and %g from it, %g to the GPU and %g from it; a row has %d",
			h.In[0], h.Out[0], h.In[1], h.Out[1], h.RowBytes))
	}
	return strings.Join(lines, "\n")
}
