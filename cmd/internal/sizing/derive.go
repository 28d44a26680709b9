// Package sizing is the work of `hpart cost`: it derives a kernel's cost expression,
// and reports on the evaluation of any.
package sizing

import (
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/launch"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/explain"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/partition"
)

// A Spec is what the user asked to have derived.
type Spec struct {
	Launch launch.Spec
	// Devices is patterns separated by commas, or "" for all. Count, unless 0, keeps the first few.
	Devices string
	Count   int
	// Split is nil for shares that finish together.
	Split    []float64
	Cut      string
	Resident bool
	Feeds    []string // WRITTEN=READ
}

// A Derivation is a launch, divided among devices.
type Derivation struct {
	Kernel string `json:"kernel"`
	// Reason says why one device has all the work, if it must.
	Reason string    `json:"reason,omitempty"`
	Parts  []Part    `json:"parts"`
	Expr   cost.Expr `json:"-"`
}

// A Part is one device's work-items, from From up to but without To.
type Part struct {
	Device string  `json:"device"`
	Share  float64 `json:"share"`
	From   []int64 `json:"from"`
	To     []int64 `json:"to"`
}

// Derive divides a launch among a platform's devices.
func Derive(program *artifact.Program, platform *cost.Platform, spec Spec) (*Derivation, error) {
	call, shape, err := readSizes(program, spec.Launch)
	if err != nil {
		return nil, err
	}
	p := &partition.Problem{Kernel: call.Kernel, Launch: shape, Platform: platform, Resident: spec.Resident || len(spec.Feeds) > 0}
	p.Devices, err = selectDevices(platform, spec.Devices, spec.Count)
	if err != nil {
		return nil, err
	}
	p.Feeds, err = readFeeds(call, shape, spec.Feeds)
	if err != nil {
		return nil, err
	}
	if spec.Split != nil && len(spec.Split) != len(p.Devices) {
		return nil, cmdline.Misusef("--split has %d shares, but the devices in use number %d", len(spec.Split), len(p.Devices))
	}
	p.Shares = spec.Split
	if p.Shares == nil {
		p.Shares, err = p.Balance()
		if err != nil {
			return nil, err
		}
	}
	account, err := explain.Explain(call.Kernel, shape)
	if err != nil {
		return nil, err
	}
	d := &Derivation{Kernel: call.Kernel.Name}
	if !account.Splittable {
		best := slices.Index(p.Shares, slices.Max(p.Shares))
		p.Shares = make([]float64, len(p.Devices))
		d.Reason = account.Reason
		p.Shares[best] = 1
	}
	cut, known := map[string]func() []region.Slice{"auto": p.Cut, "slabs": p.Slabs, "tiles": p.Tiles}[spec.Cut]
	if !known {
		return nil, cmdline.Misusef("unknown cut %q: use auto, slabs or tiles", spec.Cut)
	}
	boxes := cut()
	for i, box := range boxes {
		if box.Items() > 0 {
			share := float64(box.Items()) / float64(shape.Whole().Items())
			d.Parts = append(d.Parts, Part{p.Devices[i], share, box.Lo[:shape.Dims], box.Hi[:shape.Dims]})
		}
	}
	d.Expr = p.Expr(boxes)
	return d, nil
}

// readSizes reads a launch without making the buffers that are given by a count, which
// may be larger than this machine's memory.
func readSizes(program *artifact.Program, spec launch.Spec) (*launch.Launch, *region.Launch, error) {
	counts := make(map[string]string)
	spec.Args = slices.Clone(spec.Args)
	for i, arg := range spec.Args {
		name, value, _ := strings.Cut(arg, "=")
		if fields := strings.Split(value, ":"); len(fields) > 1 && (fields[0] == "zeros" || fields[0] == "random") {
			counts[name] = fields[1]
			fields[1] = "1"
			spec.Args[i] = name + "=" + strings.Join(fields, ":")
		}
	}
	call, err := launch.Parse(program, spec)
	if err != nil {
		return nil, nil, err
	}
	shape := call.Region()
	for i, arg := range call.Args {
		owner := call.Args[arg.Owner]
		count, isCounted := counts[owner.Name]
		if !isCounted || !arg.IsBuffer() {
			continue
		}
		size, err := launch.BufferSize(count, owner.Type)
		if err == nil && size > math.MaxInt64>>8 {
			err = errors.New("its size in bytes overflows")
		}
		if err != nil {
			return nil, nil, fmt.Errorf("argument %s: %w", arg.Name, err)
		}
		shape.Args[i].Size = int64(size)
	}
	return call, shape, nil
}

func selectDevices(platform *cost.Platform, patterns string, count int) (names []string, err error) {
	if patterns == "" {
		patterns = "*"
	}
	taken := make(map[string]bool)
	for pattern := range strings.SplitSeq(patterns, ",") {
		found := false
		matches := matcher(strings.TrimSpace(pattern))
		for _, place := range platform.Places() {
			if place.Kind == cost.Device && matches(place.Name) {
				found = true
				if !taken[place.Name] {
					names = append(names, place.Name)
					taken[place.Name] = true
				}
			}
		}
		if !found {
			return nil, fmt.Errorf("the platform has no device that matches %q", pattern)
		}
	}
	switch {
	case count > len(names):
		return nil, fmt.Errorf("--count is %d, but the devices number %d", count, len(names))
	case count > 0:
		return names[:count], nil
	}
	return names, nil
}

var rangePattern = regexp.MustCompile(`^(.*)\[(\d{1,9})\.\.(\d{1,9})\](.*)$`)

// matcher returns a test for names. To a shell's pattern, n[1..4] would be n1 and n4
// alone, so a range is read as in a platform file.
func matcher(pattern string) func(name string) bool {
	m := rangePattern.FindStringSubmatch(pattern)
	if m == nil {
		return func(name string) bool {
			matches, _ := path.Match(pattern, name) // a malformed pattern matches nothing
			return matches
		}
	}
	first, _ := strconv.Atoi(m[2]) // the pattern allows only short numbers
	last, _ := strconv.Atoi(m[3])
	return func(name string) bool {
		digits, hasPrefix := strings.CutPrefix(name, m[1])
		digits, hasSuffix := strings.CutSuffix(digits, m[4])
		number, err := strconv.Atoi(digits)
		return hasPrefix && hasSuffix && err == nil && first <= number && number <= last
	}
}

// readFeeds returns nil for none, which leaves them to be guessed. A feed that can
// carry nothing is an error, since the step would seem to need no exchange.
func readFeeds(call *launch.Launch, shape *region.Launch, assignments []string) (feeds map[int]int, err error) {
	if len(assignments) == 0 {
		return nil, nil
	}
	feeds = make(map[int]int)
	traffic := region.New(call.Kernel, shape).Traffic(shape.Whole())
	for _, assignment := range assignments {
		written, read, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, cmdline.Misusef("--feed takes WRITTEN=READ, not %q", assignment)
		}
		var ends [2]int
		for i, name := range []string{written, read} {
			ends[i], err = call.Index(name)
			if err != nil {
				return nil, err
			}
			if kind := call.Args[ends[i]].Kind; kind != artifact.Image && !call.Args[ends[i]].IsBuffer() {
				return nil, cmdline.Misusef("--feed: %s is not a buffer", name)
			}
		}
		switch _, twice := feeds[ends[0]]; {
		case traffic[ends[0]].Out == 0:
			return nil, cmdline.Misusef("--feed takes WRITTEN=READ, and the kernel does not write %s", written)
		case traffic[ends[1]].In == 0:
			return nil, cmdline.Misusef("--feed takes WRITTEN=READ, and the kernel does not read %s", read)
		case twice:
			return nil, cmdline.Misusef("--feed: %s can feed only one parameter", written)
		}
		feeds[ends[0]] = ends[1]
	}
	return feeds, nil
}

// Text returns the expression as a file, with the parts as comments.
func (d *Derivation) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "hpart expression 1\n# kernel %s\n", d.Kernel)
	if d.Reason != "" {
		b.WriteString(Comment("one device: " + d.Reason))
	}
	for _, part := range d.Parts {
		var ranges []string
		for dim := range part.From {
			ranges = append(ranges, fmt.Sprint(part.From[dim], "-", part.To[dim]-1))
		}
		fmt.Fprintf(&b, "# %s has %.3g%%: work-items %s\n", part.Device, 100*part.Share, strings.Join(ranges, " by "))
	}
	return b.String() + d.Expr.String() + "\n"
}

// Comment returns text as comments of an expression.
func Comment(text string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", " ")) {
		b.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
	return b.String()
}
