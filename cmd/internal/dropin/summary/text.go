package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxKernels is how many kernels a text lists.
const maxKernels = 8

// Text returns a few lines for a terminal.
func (s *Summary) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "hpart: %s, %d split, %d passed through; %s\n", launches(s.Launches), s.Split, s.PassedThrough, s.traffic())
	for _, k := range s.Kernels[:min(len(s.Kernels), maxKernels)] {
		fmt.Fprintf(&text, "  %s: %s in %v, %d split; %s%s", k.Name, launches(k.Launches), k.Time.Round(time.Microsecond), k.Split, k.shares(), k.traffic())
		if reason := k.mainReason(""); reason != "" && !strings.HasPrefix(reason, PassedPrefix) {
			fmt.Fprintf(&text, "; %s", reason)
		}
		text.WriteString("\n")
	}
	if more := len(s.Kernels) - maxKernels; more > 0 {
		fmt.Fprintf(&text, "  and %d more; --summary FILE has all\n", more)
	}
	return text.String() + s.PassedText()
}

// PassedText returns a line for each kernel that was passed through.
func (s *Summary) PassedText() string {
	var text strings.Builder
	for _, k := range s.Kernels {
		if k.PassedThrough > 0 {
			fmt.Fprintf(&text, "hpart: %s: %s %s\n", k.Name, launches(k.PassedThrough), k.mainReason(PassedPrefix))
		}
	}
	return text.String()
}

func launches(n int64) string {
	if n == 1 {
		return "1 launch"
	}
	return fmt.Sprintf("%d launches", n)
}

func (c *Counts) traffic() string {
	return fmt.Sprintf("%.1f MB in, %.1f out", float64(c.BytesIn)/1e6, float64(c.BytesOut)/1e6)
}

// shares returns each device's part of the work-items.
func (k *Kernel) shares() string {
	var all int64
	for _, d := range k.Devices {
		all += d.WorkItems
	}
	var text strings.Builder
	for _, d := range k.Devices {
		fmt.Fprintf(&text, "%s (%s) %.0f%%; ", d.Name, d.Backend, 100*float64(d.WorkItems)/float64(max(all, 1)))
	}
	return text.String()
}

// mainReason returns the first line of the most frequent reason that has a prefix, or "".
func (k *Kernel) mainReason(prefix string) string {
	reasons := slices.SortedFunc(maps.Keys(k.Reasons), func(a, b string) int {
		return cmp.Or(cmp.Compare(k.Reasons[b], k.Reasons[a]), cmp.Compare(a, b))
	})
	for _, reason := range reasons {
		if strings.HasPrefix(reason, prefix) {
			line, _, _ := strings.Cut(reason, "\n")
			return line
		}
	}
	return ""
}
