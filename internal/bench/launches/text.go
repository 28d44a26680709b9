package launches

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hpart/hpart/internal/bench/timing"
)

// String returns the tables that people read: every row, then the targets.
func (r *Result) String() string {
	var b strings.Builder
	m := &r.Machine
	fmt.Fprintf(&b, "hpart %s, %s\n", m.Build, r.Recorded.UTC().Format("2006-01-02 15:04 MST"))
	fmt.Fprintf(&b, "cpu: %s (%s, %d cores)\ngpu: %s (%s)\n", m.CPU.Name, m.CPU.Platform, m.Cores, m.GPU.Name, m.GPU.Platform)
	if m.standIn() {
		b.WriteString("A CPU with memory of its own stands in for the GPU: these figures say nothing of a real one.\n")
	}
	fmt.Fprintf(&b, "link: %.1f GB/s up, %.1f GB/s down; staging: %.1f GB/s\n", m.Up/1e9, m.Down/1e9, m.Staging/1e9)
	b.WriteString("Medians in ms, ± half the distance between the quartiles. ~ marks an estimate, of what was too slow to run.\n")
	for _, size := range sizes {
		for _, memory := range memories {
			b.WriteString(r.rowTable(size, memory))
		}
	}
	b.WriteString(r.coldTable())
	b.WriteString(r.summaryTable())
	if len(r.Rows) < r.Planned {
		fmt.Fprintf(&b, "\nThe run ended after %d of %d rows.\n", len(r.Rows), r.Planned)
	}
	if failures := r.Failures(); len(failures) > 0 {
		const most = 12
		b.WriteString("\nFailed, and left out of the means:\n")
		for _, line := range failures[:min(len(failures), most)] {
			fmt.Fprintf(&b, "  %s\n", line)
		}
		if len(failures) > most {
			fmt.Fprintf(&b, "  and %d more\n", len(failures)-most)
		}
	}
	return b.String()
}

func (r *Result) rowTable(size Size, memory Memory) string {
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Size != size || row.Memory != memory })
	if len(rows) == 0 {
		return ""
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return slices.Index(classes, a.Class) - slices.Index(classes, b.Class) })
	columns := slices.DeleteFunc(slices.Clone(contenders), func(c Contender) bool {
		return !slices.ContainsFunc(rows, func(row Row) bool { return row.Timings[c] != nil })
	})
	header := []string{fmt.Sprintf("%s, %s", size, memory), "bound", "MiB"}
	for _, c := range columns {
		header = append(header, string(c))
	}
	lines := [][]string{append(header, "floor", "speed-up")}
	for _, row := range rows {
		line := []string{row.Program, string(row.Class), timing.Digits(float64(row.Bytes) / (1 << 20))}
		for _, c := range columns {
			line = append(line, row.Timings[c].String())
		}
		switch speedup := over([]Contender{Auto}, plainOn[:])(&row); {
		case row.TooLong:
			line = append(line, "-", "too long")
		case row.Error != "":
			line = append(line, "-", "FAILED")
		case math.IsNaN(speedup):
			line = append(line, timing.Digits(1e3*row.Floor), "-")
		default:
			line = append(line, timing.Digits(1e3*row.Floor), fmt.Sprintf("%.2f", speedup))
		}
		lines = append(lines, line)
	}
	return "\n" + timing.Table(lines)
}

// coldTable gives each cold start's times in ms, for Auto and then for the better device.
func (r *Result) coldTable() string {
	lines := [][]string{{"new process, empty caches", "held to", "call 1", "held", "2 to 12", "held", "slowdown", "2 to 100", "held", "slowdown"}}
	for _, row := range r.Rows {
		c := row.Cold
		if c == nil {
			continue
		}
		line := []string{fmt.Sprintf("%s, %s, %s", row.Program, row.Size, row.Memory), string(c.Device), total(&c.Auto, 1, 1), total(&c.Held, 1, 1)}
		for _, last := range []int{earlyCalls, coldCalls} {
			line = append(line, total(&c.Auto, 2, last), total(&c.Held, 2, last), timing.Ratio(c.slowdown(last)))
		}
		lines = append(lines, line)
	}
	if len(lines) == 1 {
		return ""
	}
	return "\n" + timing.Table(lines)
}

// total writes the ms of the calls from first to last, which count from 1.
func total(t *timing.Timing, first, last int) string {
	switch {
	case t.Error != "":
		return "FAILED"
	case len(t.Samples) < last:
		return "too long"
	}
	return timing.Digits(1e3 * timing.Sum(t.Samples[first-1:last]))
}

func (r *Result) summaryTable() string {
	if len(r.Summary) == 0 {
		return ""
	}
	columns := []string{allClasses}
	for _, class := range classes {
		columns = append(columns, string(class))
	}
	lines := [][]string{slices.Concat([]string{"auto, geometric means", "rows"}, columns)}
	for _, f := range r.Summary {
		number := func(v float64) string { return fmt.Sprintf("%.2f", v) }
		if f.Share {
			number = func(v float64) string { return fmt.Sprintf("%.0f%%", 100*v) }
		}
		line := []string{f.Name, fmt.Sprint(f.Cells[allClasses].Rows)}
		for _, column := range columns {
			switch cell, ok := f.Cells[column]; {
			case !ok:
				line = append(line, "-")
			case cell.Target == 0:
				line = append(line, number(cell.Value))
			default:
				line = append(line, fmt.Sprintf("%s %s %s", number(cell.Value), timing.Verdict(cell.Value >= cell.Target), number(cell.Target)))
			}
		}
		lines = append(lines, line)
	}
	return "\n" + timing.Table(lines)
}
