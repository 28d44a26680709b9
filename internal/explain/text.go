package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
)

var strategies = map[string]string{
	"unused":   "not used",
	"read":     "read only",
	"direct":   "each device writes its own part",
	"deferred": "each device writes its own part, which goes back once all have read",
	"partials": "each device keeps a partial result, and these are combined",
	"merge":    "the devices' changes are merged",
	"single":   "keeps the kernel on one device",
}

// Text returns the report for a person to read.
func (r Report) Text() string {
	var text strings.Builder
	line := func(indent int, format string, args ...any) {
		fmt.Fprintf(&text, "%*s"+format+"\n", append([]any{2 * indent, ""}, args...)...)
	}
	notes := func(indent int, label string, list []artifact.Note) {
		for _, note := range list {
			line(indent, "%s: %s", label, note)
			if note.Remedy != "" {
				line(indent+1, "to change that, %s", note.Remedy)
			}
		}
	}
	if len(r.Kernels) == 0 {
		line(0, "no kernels")
	}
	for i, k := range r.Kernels {
		if i > 0 {
			line(0, "")
		}
		verdict := "can be split"
		if !k.Splittable {
			verdict = "runs on one device"
		}
		line(0, "kernel %s (%s): %s", k.Name, k.Pos, verdict)
		notes(1, "blocked", k.Blockers)
		for _, b := range k.Buffers {
			line(1, "%s: %s (%s)", b.Name, b.Strategy, strategies[b.Strategy])
			for _, region := range abridge(b.Regions) {
				line(2, "line %-4d %-6s %s", region.Pos.Line, region.Kind, region.Formula)
			}
			if n := b.Bytes; n != nil {
				line(2, "of %d bytes, this launch may read %d, may write %d and must write %d", n.Size, n.Read, n.Write, n.MustWrite)
			}
			notes(2, "slow", b.Notes)
		}
		line(1, "on the CPU: %s", k.Native)
		notes(2, "slow", k.Native.Notes)
		if len(k.Counts) > 0 {
			line(1, "a work-item that takes every branch does:")
		}
		for _, c := range k.Counts {
			line(2, "%-17s %s", c.Name, c.Formula)
		}
		if k.Features != nil {
			line(1, "features of this launch:")
		}
		for _, name := range slices.Sorted(maps.Keys(k.Features)) {
			if value := k.Features[name]; value != 0 {
				line(2, "%-17s %.6g", name, value)
			}
		}
		for _, p := range k.Predictions {
			line(1, "predicted on %s memory, in percent for %s:", p.Memory, strings.Join(k.Devices, " and "))
			for _, s := range p.Splits {
				line(2, "%s", s)
			}
			line(2, "%s  the model's choice", p.Chosen)
			line(2, "the features that weigh most: %s", strings.Join(p.Weightiest, ", "))
		}
		for _, doubt := range k.Doubts {
			line(1, "%s; run `hpart calibrate`", doubt)
		}
	}
	for _, a := range r.Assumptions {
		line(0, "%s", assumes(a))
	}
	for _, b := range r.Branches {
		line(0, "other devices with OpenCL C %d.%d run a branch, which has %s", b.Language/100, b.Language/10%10, strings.Join(b.Kernels, ", "))
		for _, a := range b.Assumptions {
			line(1, "%s", assumes(a))
		}
	}
	return text.String()
}

// abridge keeps the first and the last of many regions of one kind on one line, such as a filter's taps.
func abridge(regions []Region) (kept []Region) {
	const few = 4
	for len(regions) > 0 {
		first, n := regions[0], 1
		for n < len(regions) && regions[n].Pos == first.Pos && regions[n].Kind == first.Kind {
			n++
		}
		if n <= few {
			kept = append(kept, regions[:n]...)
		} else {
			kept = append(kept, first, Region{first.Kind, fmt.Sprintf("(%d more)", n-2), first.Pos}, regions[n-1])
		}
		regions = regions[n:]
	}
	return kept
}

func assumes(a artifact.Assumption) string {
	switch {
	case !a.Defined:
		return fmt.Sprintf("%s: assumes devices that do not define %s", a.Pos, a.Macro)
	case a.Max != 0:
		return fmt.Sprintf("%s: assumes devices whose %s is at least %d", a.Pos, a.Macro, a.Min)
	}
	return fmt.Sprintf("%s: assumes devices that define %s", a.Pos, a.Macro)
}

// String gives the split as --split takes it, and its time.
func (s Split) String() string {
	percents := make([]string, len(s.Percent))
	for i, percent := range s.Percent {
		percents[i] = fmt.Sprintf("%.0f", percent)
	}
	return fmt.Sprintf("%-11s %10.3f ms", strings.Join(percents, ","), 1e3*s.Seconds)
}
