package launches

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/bench/timing"
)

// A CPUResult is what the suite "cpu" measured. Times are in seconds.
type CPUResult struct {
	Processor string   `json:"processor"`
	Cores     int      `json:"cores"`
	Drivers   []string `json:"drivers"`
	// Planned is how many rows a whole run has.
	Planned int      `json:"planned"`
	Rows    []CPURow `json:"rows"`
	// WarmLaunch is saxpy on 1,024 work-items.
	WarmLaunch float64 `json:"warm_launch"`
}

// A CPURow is one program.
type CPURow struct {
	Program string        `json:"program"`
	N       int64         `json:"n"`
	Native  timing.Timing `json:"native"`
	// Drivers is in the order of the result's.
	Drivers []timing.Timing `json:"drivers"`
	// FirstStart is a process's first launch with an empty cache, and LaterStart that of the next process.
	FirstStart float64 `json:"first_start,omitempty"`
	LaterStart float64 `json:"later_start,omitempty"`
}

// speedUp returns how many times as fast native code is as a driver, or NaN if either failed.
func (r *CPURow) speedUp(driver int) float64 { return ratio(r.Drivers[driver].Median, r.Native.Median) }

// Failures describes the calls that failed, and the results on which native code and a driver disagree.
func (r *CPUResult) Failures() (failures []string) {
	for _, row := range r.Rows {
		names := append([]string{string(Native)}, r.Drivers...)
		for i, t := range append([]timing.Timing{row.Native}, row.Drivers...) {
			if t.Error != "" {
				failures = append(failures, fmt.Sprintf("%s, %s: %s", row.Program, names[i], t.Error))
			}
		}
	}
	return failures
}

func (r *CPUResult) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %d cores\n", r.Processor, r.Cores)
	head := []string{"program", "n", "native, ms"}
	for i, name := range r.Drivers {
		fmt.Fprintf(&text, "driver %d: %s\n", i+1, name)
		head = append(head, fmt.Sprintf("over driver %d", i+1))
	}
	lines := [][]string{append(head, "first start, ms", "later start, ms")}
	var firsts, laters []float64
	for _, row := range r.Rows {
		line := []string{row.Program, fmt.Sprint(row.N), timing.Digits(1e3 * row.Native.Median)}
		for i := range r.Drivers {
			line = append(line, timing.Digits(row.speedUp(i)))
		}
		lines = append(lines, append(line, timing.Digits(1e3*row.FirstStart), timing.Digits(1e3*row.LaterStart)))
		firsts = append(firsts, row.FirstStart)
		laters = append(laters, row.LaterStart)
	}
	fmt.Fprintf(&text, "\n%s\n", timing.Table(lines))
	for i := range r.Drivers {
		text.WriteString(r.summary(i))
	}
	if len(r.Rows) > 0 {
		fmt.Fprintf(&text, "median start: %s ms with an empty cache, %s ms later\n", timing.Digits(1e3*timing.Median(firsts)), timing.Digits(1e3*timing.Median(laters)))
	}
	fmt.Fprintf(&text, "warm launch of 1,024 work-items: %s us\n", timing.Digits(1e6*r.WarmLaunch))
	if len(r.Rows) < r.Planned {
		fmt.Fprintf(&text, "The run ended after %d of %d programs.\n", len(r.Rows), r.Planned)
	}
	for _, failure := range r.Failures() {
		fmt.Fprintln(&text, "failed:", failure)
	}
	return text.String()
}

func (r *CPUResult) summary(driver int) string {
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row CPURow) bool { return math.IsNaN(row.speedUp(driver)) })
	if len(rows) == 0 {
		return ""
	}
	logs, worst := 0.0, rows[0]
	for _, row := range rows {
		logs += math.Log(row.speedUp(driver))
		if row.speedUp(driver) < worst.speedUp(driver) {
			worst = row
		}
	}
	return fmt.Sprintf("over driver %d: %s times on the geometric mean of %d programs; least %s, for %s\n",
		driver+1, timing.Digits(math.Exp(logs/float64(len(rows)))), len(rows), timing.Digits(worst.speedUp(driver)), worst.Program)
}
